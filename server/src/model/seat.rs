//! When a model member runs, and what follows when a run does not end well.

use std::sync::Arc;

use anyhow::Result;
use atelier_api::{
    Command, Inbox, NeedKind, Phase, RowKey, TaskRow, TaskState,
    command::{Fail, Review, Verdict},
    wording,
};
use serde_json::json;

use super::{Ending, Host, Profile, Run, Runtime, toolbox};
use crate::{
    agent::{Agent, GLANCE, LONG_POLL_S, Reply},
    problem::Refused,
};

pub struct Seat<'a, H> {
    agent: &'a Arc<Agent>,
    host: &'a H,
    last: Option<Run>,
    /// What the last run was woken by. The same needs do not wake another, or a model that ignores one would never rest.
    shown: Vec<(NeedKind, RowKey, u64)>,
}

/// What a person should hear of.
pub enum Setback {
    /// `tasks_failed` says whether the goal already shows it as a problem.
    Failed {
        reason: String,
        tasks_failed: bool,
    },
    /// Work that woke the run has outlasted it, and will wake no other.
    Undone(String),
    Paused,
}

impl<'a, H: Host> Seat<'a, H> {
    pub fn new(agent: &'a Arc<Agent>, host: &'a H, last: Option<Run>) -> Self {
        Self { agent, host, last, shown: vec![] }
    }

    /// What its last run declined does not wake another. Without this, starting is a reason to look again.
    pub fn resting(self) -> Self {
        let answered = self.last.as_ref().filter(|run| matches!(run.ending, Some(Ending::Answered(_))));
        Self { shown: answered.map(|run| run.woken_by.clone()).unwrap_or_default(), ..self }
    }

    /// Resumes the last run, or waits for a reason to open another. None once the goal has ended.
    pub async fn next(
        &mut self,
        profile: impl Fn() -> Result<Profile>,
    ) -> Result<Option<(Run, Option<Setback>)>> {
        let run = loop {
            match self.finish_one(&profile).await {
                Err(error) if error.downcast_ref().is_some_and(Refused::is_passing) => {
                    tokio::time::sleep(GLANCE).await
                }
                Err(error) => return Err(error),
                Ok(None) => return Ok(None),
                Ok(Some(run)) => break run,
            }
        };
        let setback = match &run.ending {
            Some(Ending::Failed(why)) => Some(self.give_up(why).await?),
            Some(Ending::Paused) => Some(Setback::Paused),
            Some(Ending::Answered(_)) => self.left_undone().await?,
            _ => None,
        };
        if matches!(setback, Some(Setback::Failed { tasks_failed: true, .. })) {
            // That task is now the owner's to see to, and the rest of its work must still wake it.
            self.shown.clear();
        }
        Ok(Some((run, setback)))
    }

    async fn finish_one(&mut self, profile: impl Fn() -> Result<Profile>) -> Result<Option<Run>> {
        let Self { agent, host, last, shown } = self;
        let run = match last {
            Some(run) if run.ending.is_none() => {
                run.retune(&profile()?);
                run
            }
            _ => {
                let is_new = |inbox: &Inbox| {
                    inbox.notes.iter().any(|note| note.to == Some(inbox.you))
                        || needs(inbox).iter().any(|need| !shown.contains(need))
                };
                let Some(after) = until(agent, is_new).await? else { return Ok(None) };
                let (profile, inbox) = (profile()?, agent.look(after, 0, false).await?);
                let opening = opening(agent, &profile, &inbox).await?;
                let run = Run::open(last.as_ref().map_or(1, |run| run.number + 1), profile, opening);
                let run = Run { woken_by: needs(&inbox), ..run };
                host.save(&run).await?;
                agent.consume(&inbox).await?;
                last.insert(run)
            }
        };
        shown.clone_from(&run.woken_by);
        while run.ending.is_none() {
            // A paused member spends nothing.
            if until(agent, |_| true).await?.is_none() {
                run.ending = Some(Ending::GoalEnded);
                host.save(run).await?;
            } else {
                Runtime { run: &mut *run, host: *host }.step().await?;
            }
        }
        Ok(Some(run.clone()))
    }

    /// What it holds fails, so that the goal shows a problem and no one waits on it.
    async fn give_up(&self, why: &str) -> Result<Setback, Refused> {
        let (reason, mut tasks_failed) = (wording::excerpt(why, 300), false);
        for need in self.agent.peek(None, 0, true).await?.needs {
            if let (NeedKind::Finish, RowKey::Task(task)) = (need.kind, need.subject) {
                self.agent.send(Fail { task, reason: reason.clone() }).await?;
                tasks_failed = true;
            }
        }
        Ok(Setback::Failed { reason, tasks_failed })
    }

    async fn left_undone(&self) -> Result<Option<Setback>, Refused> {
        let (inbox, mut undone) = (self.agent.peek(None, 0, true).await?, vec![]);
        for need in
            inbox.needs.iter().filter(|need| self.shown.contains(&(need.kind, need.subject, need.seq)))
        {
            let is_mine = match (need.kind, need.subject) {
                (NeedKind::Finish, _) => {
                    return self.give_up("The model left its task unfinished.").await.map(Some);
                }
                (NeedKind::Take, RowKey::Task(task)) => {
                    self.agent.get::<TaskRow>(&format!("/tasks/{task}")).await?.assignee == Some(inbox.you)
                }
                (NeedKind::Attend, RowKey::Task(task)) => {
                    self.agent.get::<TaskRow>(&format!("/tasks/{task}")).await?.state == TaskState::Blocked
                }
                // While an objection is open, waiting for the revision is a fair answer.
                (NeedKind::Review, _) => need.choices.iter().any(|choice| {
                    matches!(choice.command, Command::Review(Review { verdict: Verdict::Accept, .. }))
                }),
                (kind, _) => !matches!(kind, NeedKind::Recover | NeedKind::Attend),
            };
            undone.extend(is_mine.then_some(need.reason.as_str()));
        }
        // A need that is new wakes another run, which may yet see to the rest.
        let rests = needs(&inbox).iter().all(|need| self.shown.contains(need));
        Ok((rests && !undone.is_empty()).then(|| Setback::Undone(undone.join("; "))))
    }
}

/// Waits until the member may act, and gives the `after` of the wanted inbox. None if the goal ends first.
async fn until(agent: &Agent, is_wanted: impl Fn(&Inbox) -> bool) -> Result<Option<Option<String>>, Refused> {
    let mut after = agent.cursor()?;
    loop {
        let inbox = agent.peek(after.clone(), 0, false).await?;
        if inbox.phase == Phase::Completed {
            return Ok(None);
        } else if inbox.paused || inbox.notice.is_some() {
            // The end of a pause is not news, so a long poll would miss it.
            tokio::time::sleep(GLANCE).await;
        } else if is_wanted(&inbox) {
            return Ok(Some(after));
        } else if agent.peek(Some(inbox.cursor.clone()), 0, false).await?.notes.is_empty() {
            agent.peek(Some(inbox.cursor), LONG_POLL_S, true).await?;
        } else {
            // Notes to the whole team have filled a page.
            after = Some(inbox.cursor);
        }
    }
}

async fn opening(agent: &Agent, profile: &Profile, inbox: &Inbox) -> Result<String, Refused> {
    let (goal, inbox) =
        (agent.call("read", json!({})).await?, toolbox::shown(Reply::of(inbox), agent, profile).await);
    Ok(format!("Your inbox: {inbox}\nThe goal: {}\n{}", goal.said, goal.facts))
}

fn needs(inbox: &Inbox) -> Vec<(NeedKind, RowKey, u64)> {
    inbox.needs.iter().map(|need| (need.kind, need.subject, need.seq)).collect()
}
