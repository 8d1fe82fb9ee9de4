//! What the audience may do now. An action is offered only if deciding it would succeed, so the
//! buttons and the rules cannot disagree. An offer is the member's: an agent's grant may allow less.

use atelier_api::{
    Action, Brief, Command, MemberId, Nature, Role, TaskId, TaskState, VersionId,
    command::{
        Adopt, Cancel, Complete, HandOver, Object, OpenRound, Pause, Reanalyse, Recover, Restrict, Resume,
        Review, Stop, Take, TakeOver, Verdict, Withdraw,
    },
    wording,
};

use super::View;
use crate::team::{Party, Quoted, Task};

impl View<'_> {
    /// The effect goes on with whatever deciding the command reports about members and devices.
    pub(super) fn offer(
        &self,
        label: &str,
        effect: &str,
        prompt: Option<&str>,
        command: impl Into<Command>,
    ) -> Option<Action> {
        if self.historical || self.team.member(self.audience).ok()?.nature == Nature::BuiltIn {
            return None;
        }
        let command = command.into();
        let mut trial = command.clone();
        if let Some(words) = trial.words_mut() {
            words.push('…');
        }
        let decision =
            self.goal.decide(&self.audience.into(), trial, &Quoted::new(), self.goal.updated).ok()?;
        let effect = [effect.to_owned()].into_iter().chain(decision.effects).collect::<Vec<_>>().join("\n");
        Some(Action { label: label.into(), effect, prompt: prompt.map(Into::into), command })
    }

    pub(super) fn goal_actions(&self) -> Vec<Action> {
        let scientist = self.team.in_role(Role::Scientist).ok();
        let resume = if self.goal.course.paused { "Resume" } else { "Try again" };
        let offers = [
            self.offer("Pause", "No new work starts until you resume.", None, Pause {}),
            self.offer(resume, "Work starts again.", None, Resume {}),
            self.offer("Take over", "You lead until you hand back.", None, TakeOver {}),
            scientist
                .and_then(|to| self.offer("Hand back", "The Scientist leads again.", None, HandOver { to })),
            self.completion(),
            self.offer("Stop", "The goal ends for good, and its record stays.", None, Stop {}),
        ];
        offers.into_iter().flatten().collect()
    }

    pub(super) fn completion(&self) -> Option<Action> {
        let effect = "The conclusion becomes final, and work that is still owed is cancelled.";
        let prompt = "How does the conclusion meet the goal's success criteria?";
        self.offer("Complete", effect, Some(prompt), Complete { summary: String::new() })
    }

    pub(super) fn closing(&self) -> Option<Action> {
        let effect = "The Critic orders the last checks and repeats of the winner, and every reading is analysed. Then you can complete the goal.";
        self.offer("Run the closing checks", effect, None, Reanalyse {})
    }

    pub(super) fn next_round(&self) -> Option<Action> {
        let budget = self.goal.budget(self.goal.course.campaign()?);
        let experiments = budget.batch.min(budget.searchable);
        let effect = format!("The Planner proposes {}.", wording::count(experiments, "experiment"));
        self.offer("Start the next round", &effect, None, OpenRound { experiments })
    }

    pub(super) fn member_actions(&self, to: MemberId) -> Vec<Action> {
        self.offer("Make lead", "The lead changes.", None, HandOver { to }).into_iter().collect()
    }

    pub(super) fn task_actions(&self, id: TaskId, task: &Task) -> Vec<Action> {
        match task.request.brief {
            Brief::Work { .. } => [
                self.offer("Start", "The team sees that you are working on it.", None, Take::plainly(id)),
                self.offer("Recover", "It is offered to the whole team again.", None, Recover { task: id }),
                self.offer("Cancel task", "Nobody owes it any more.", None, Cancel { task: id }),
            ]
            .into_iter()
            .flatten()
            .collect(),
            Brief::Run => self
                .offer("Cancel", "The action is given up.", None, Cancel { task: id })
                .into_iter()
                .collect(),
            _ => self.offer("Recover", "It is owed again.", None, Recover { task: id }).into_iter().collect(),
        }
    }

    pub(super) fn version_actions(&self, version: VersionId) -> Vec<Action> {
        let restrictions = [
            self.offer(
                "Restrict",
                "Viewers and share links see its title and standing, and none of its words.",
                None,
                Restrict { version, lift: false },
            ),
            self.offer(
                "Lift the restriction",
                "Viewers and share links can read it.",
                None,
                Restrict { version, lift: true },
            ),
        ];
        self.judgements(version).into_iter().chain(restrictions.into_iter().flatten()).collect()
    }

    pub(super) fn judgements(&self, version: VersionId) -> Vec<Action> {
        let team = self.team;
        let Some(task) = team.task_of(version).filter(|_| !team[version].superseded) else { return vec![] };
        let review = |verdict| Review { version, verdict, check: String::new() };
        let object = Object { version, reason: String::new(), evidence: vec![], applies: None };
        let adoption = match task.request.brief {
            Brief::Plan { .. } if self.goal.floor().is_none() => "It becomes the next run sheet.",
            Brief::Plan { .. } => "The lab rehearses this plan, then runs it.",
            _ if task.request.requester == Party::Lead => "This exact version enters the conclusion.",
            _ => "It is recorded that you used this exact version.",
        };
        let offers = [
            self.offer("Adopt", adoption, None, Adopt { version }),
            self.offer(
                "Accept",
                "You vouch for this exact version, and its requester can adopt it.",
                Some("What did you check?"),
                review(Verdict::Accept),
            ),
            self.offer(
                "Reject",
                "It goes back to its author, and can never be adopted.",
                Some("What did you check, and what failed?"),
                review(Verdict::Reject),
            ),
            self.offer(
                "Object",
                "It goes back to its author. No version can be accepted until you withdraw.",
                Some("What is wrong, and what shows it?"),
                object,
            ),
        ];
        let withdrawals = team.open_objections(task).map(|(objection, open)| {
            let mut label = match open.record.by == self.audience {
                true => "Withdraw objection".into(),
                false => format!("Withdraw {}'s objection", team[open.record.by].name),
            };
            if open.record.version != version {
                label += &format!(" to v{}", team[open.record.version].record.number);
            }
            let effect =
                "The objection stays on the record with your reason, and no longer blocks acceptance.";
            self.offer(
                &label,
                effect,
                Some("Why does it no longer hold?"),
                Withdraw { objection, reason: String::new() },
            )
        });
        offers.into_iter().chain(withdrawals).flatten().collect()
    }

    /// Whether nothing is under way, so that the lead must ask for something or complete the goal.
    pub(super) fn lead_has_a_free_hand(&self) -> bool {
        let only_the_question = || self.team.live().all(|(_, task)| task.request.brief == Brief::Question);
        self.goal.awaits_decision() || only_the_question()
    }

    pub(super) fn recovery(&self, id: TaskId, task: &Task) -> Vec<Action> {
        let retry = self.offer("Try again", "The task is owed again.", None, Resume {});
        retry
            .filter(|_| task.state == TaskState::Failed)
            .into_iter()
            .chain(self.task_actions(id, task))
            .collect()
    }
}
