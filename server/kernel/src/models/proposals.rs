//! The Assistant's proposals. Confirming one is the person's own command, under the person's own authority.

use atelier_api::{
    Command, GoalFile, GoalId, MemberId, NoteId, NoteTag, ParameterSection, ProposalId, TaskId, WallTime,
    command::{Ask, Confirm, Dismiss, Revise},
    wording,
};
use serde::{Deserialize, Serialize};

use super::{Event, author_or_owner};
use crate::{
    Actor, Goal, OWNER, Refusal,
    decision::{Decided, Decision},
    limits,
    team::{self, NoteRecord, Quoted},
};

const MOST_OPEN: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    /// The message that it answers, and its author.
    pub turn: NoteId,
    pub asker: MemberId,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Revise(Revise),
    Ask(Ask),
    /// The server has checked the file, and creates the goal before it passes a confirmation on.
    Create {
        id: GoalId,
        file: Box<GoalFile>,
    },
}

pub(super) fn propose(goal: &Goal, turn: NoteId, change: Change, now: WallTime) -> Decided {
    let chat = &goal.models.chat;
    let asker = chat.answering(turn)?.by;
    change.made_by(goal, &OWNER.into(), now)?;
    let facts = change.facts(goal);
    if chat.proposals.values().any(|open| open.change.facts(goal) == facts) {
        return Ok(Decision::default());
    }
    limits::at_most("proposals waiting for a person", chat.proposals.len() + 1, MOST_OPEN)?;
    Ok(Decision::of(Event::Proposed(Proposal { turn, asker, change })))
}

pub(crate) fn confirm(goal: &Goal, actor: &Actor, Confirm { proposal }: Confirm, now: WallTime) -> Decided {
    let Proposal { change, .. } = goal.proposal(proposal)?;
    if !goal.is_an_active_person(actor.member) {
        return Err(Refusal::NotYours { who: "a person" });
    }
    let made = change.made_by(goal, actor, now)?;
    let tag = if let Change::Create { id, .. } = change {
        NoteTag::Created(id.clone())
    } else {
        NoteTag::Confirmed
    };
    let task = made.created.map(TaskId);
    Ok(made.then(Event::ProposalClosed { proposal, task }).then(change.noted(goal, actor.member, tag)))
}

pub(crate) fn dismiss(goal: &Goal, by: MemberId, Dismiss { proposal }: Dismiss) -> Decided {
    let Proposal { asker, change, .. } = goal.proposal(proposal)?;
    author_or_owner(*asker, by)?;
    Ok(Decision::of(Event::ProposalClosed { proposal, task: None }).then(change.noted(
        goal,
        by,
        NoteTag::Dismissed,
    )))
}

impl Goal {
    pub fn proposal(&self, id: ProposalId) -> Result<&Proposal, Refusal> {
        self.models.chat.proposals.get(&id).ok_or(Refusal::Unknown { what: "open proposal", id: id.0 })
    }
}

impl Change {
    fn made_by(&self, goal: &Goal, actor: &Actor, now: WallTime) -> Decided {
        let command: Command = match self.clone() {
            Self::Revise(revise) => revise.into(),
            Self::Ask(ask) => ask.into(),
            Self::Create { .. } => return team::owner_only(actor.member).map(|()| Decision::default()),
        };
        goal.decide(actor, command, &Quoted::new(), now)
    }

    fn noted(&self, goal: &Goal, by: MemberId, tag: NoteTag) -> team::Event {
        let facts = self.facts(goal).into_iter().map(|(name, value)| format!("\n{name}: {value}"));
        let plain = NoteRecord::plain(by, [self.title().to_owned()].into_iter().chain(facts).collect());
        team::Event::Noted(NoteRecord { to: goal.models.chat.assistant, tag: Some(tag), ..plain })
    }

    pub(crate) fn title(&self) -> &'static str {
        match self {
            Self::Revise(_) => "Change this goal",
            Self::Ask(_) => "Ask for work",
            Self::Create { .. } => "Start a new goal",
        }
    }

    pub(crate) fn effect(&self) -> &'static str {
        match self {
            Self::Revise(_) => "The goal changes. If its words do, outside agents must agree to them again.",
            Self::Ask(_) => "The task is created in your name. Once accepted, its result comes back here.",
            Self::Create { .. } => "A separate goal is created and started. This one is unchanged.",
        }
    }

    pub(crate) fn facts(&self, goal: &Goal) -> Vec<(String, String)> {
        let (team, charter, mut facts) = (&goal.team, goal.charter(), vec![]);
        let mut tell =
            |name: &str, value: Option<String>| facts.extend(value.map(|value| (name.to_owned(), value)));
        let words = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        match self {
            Self::Revise(Revise { title, purpose, success, experiments, target, no_target }) => {
                let mut change = |name, new: Option<String>, old: String| {
                    let shown = |text: &String| words(text).unwrap_or("None".into());
                    tell(
                        name,
                        new.map(|new| {
                            format!("{}\nWas: {}", shown(&new), wording::excerpt(&shown(&old), 200))
                        }),
                    )
                };
                let (campaign, number) =
                    (charter.campaign.as_ref(), |value: Option<f64>| value.map(|value| value.to_string()));
                change("Title", title.clone(), charter.title.clone());
                change("Purpose", purpose.clone(), charter.purpose.clone());
                change("Success", success.clone(), charter.success.clone());
                change(
                    "Experiments",
                    number(experiments.map(f64::from)),
                    number(campaign.map(|it| it.experiments.into())).unwrap_or_default(),
                );
                change(
                    "Target",
                    number(*target).or(no_target.then(String::new)),
                    number(campaign.and_then(|it| it.objective.target)).unwrap_or_default(),
                );
            }
            Self::Ask(Ask { to, title, detail, after, scope, .. }) => {
                let earlier: Vec<_> = after.iter().map(|&task| team[task].request.title.as_str()).collect();
                tell("Task", Some(title.clone()));
                tell("For", Some(to.map_or("Whoever takes it".into(), |to| team[to].name.clone())));
                tell("Detail", words(detail));
                tell("After", words(&earlier.join("; ")));
                tell("Paths", words(&scope.join(", ")));
            }
            Self::Create { file, .. } => {
                tell("Title", Some(file.title.clone()));
                tell("Purpose", words(&file.purpose));
                tell("Success", words(&file.success));
                let lab = |bench| if bench { "At the bench" } else { "Simulated" };
                tell("Lab", Some(file.lab.as_ref().map_or("None", |section| lab(section.bench)).into()));
                if let Some(objective) = &file.objective {
                    let unit = objective.unit.as_ref().map(|unit| format!("({unit})"));
                    let parts =
                        [objective.direction.map(|way| format!("{way:?}")), objective.measure.clone(), unit];
                    tell("Objective", words(&parts.into_iter().flatten().collect::<Vec<_>>().join(" ")));
                    tell("Target", objective.target.map(|target| target.to_string()));
                    tell("Limits", words(&objective.limits.join("; ")));
                    tell("Also recorded", words(&objective.also.join(", ")));
                }
                file.parameters.iter().for_each(|parameter| tell(&parameter.name, Some(range(parameter))));
                tell(
                    "Constraints",
                    file.lab.as_ref().and_then(|lab| words(&lab.constraints.as_ref()?.join("; "))),
                );
                tell(
                    "Experiments",
                    file.budget.as_ref().and_then(|budget| Some(budget.experiments?.to_string())),
                );
                tell("In a round", file.budget.as_ref().and_then(|budget| Some(budget.batch?.to_string())));
            }
        }
        facts
    }
}

fn range(ParameterSection { unit, min, max, step, integer, values, .. }: &ParameterSection) -> String {
    let values =
        values.as_ref().map(|values| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
    let parts = [
        values,
        min.map(|min| format!("from {min}")),
        max.map(|max| format!("to {max}")),
        unit.clone(),
        step.map(|step| format!("in steps of {step}")),
        integer.then(|| "in whole numbers".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
