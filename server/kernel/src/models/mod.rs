//! The language models that the server runs: who they are, and when they wait for a person.
//!
//! Their runs are kept outside the log. What they do to the goal comes in as any member's commands.

mod chat;
mod proposals;

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{
    Halt, Invite, Ledgers, MemberId, Nature, NoteId, Permission, Presence, ProposalId, Role, RowKey, TaskId,
    WallTime, command::Continue,
};
pub use chat::{Reply, Turn};
pub(crate) use chat::{consequence, say, stop_reply};
pub use proposals::Change;
pub(crate) use proposals::{Proposal, confirm, dismiss};
use serde::{Deserialize, Serialize};

use crate::{
    Changes, Goal, OWNER, Refusal, access,
    decision::{Decided, Decision},
    goal::Course,
    limits,
    team::{self, Team},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Models {
    pub hosted: BTreeMap<MemberId, Hosted>,
    pub chat: chat::Chat,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hosted {
    pub profile: String,
    pub may: BTreeSet<Permission>,
    /// The sequence number at which it was last added.
    pub added: u64,
    /// With the sequence number at which it arose.
    pub halt: Option<(Halt, u64)>,
    /// How often a person has let it go on.
    pub continued: u32,
}

/// What the server tells the kernel about its models.
#[derive(Clone, Debug)]
pub enum ModelInput {
    Add(Recruit),
    /// For the Assistant, `turn` is the message that it was answering.
    Halt {
        member: MemberId,
        turn: Option<NoteId>,
        halt: Halt,
        ledgers: Option<Ledgers>,
    },
    Reply(Reply),
    Propose {
        turn: NoteId,
        change: Change,
    },
}

#[derive(Clone, Debug)]
pub struct Recruit {
    pub by: MemberId,
    pub name: Option<String>,
    pub profile: String,
    pub role: Role,
    pub may: BTreeSet<Permission>,
    /// Whether reviews may go to it.
    pub judges: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Hosted {
        member: MemberId,
        profile: String,
        may: BTreeSet<Permission>,
    },
    Halted {
        member: MemberId,
        halt: Halt,
    },
    Continued {
        member: MemberId,
    },
    Metered(Ledgers),
    StopAsked,
    TurnClosed {
        note: NoteId,
    },
    Proposed(Proposal),
    /// `task` is the one that confirming it created.
    ProposalClosed {
        proposal: ProposalId,
        task: Option<TaskId>,
    },
}

pub(crate) fn receive(goal: &Goal, input: ModelInput, now: WallTime) -> Decided {
    match input {
        ModelInput::Add(recruit) => add(goal, recruit),
        ModelInput::Reply(reply) => chat::reply(goal, reply),
        ModelInput::Propose { turn, change } => proposals::propose(goal, turn, change, now),
        ModelInput::Halt { member, turn, halt, ledgers } => {
            turn.map(|turn| goal.models.chat.answering(turn)).transpose()?;
            goal.hosted(member).ok_or(Refusal::NotNow("That model is not running."))?;
            Ok(Decision::of(Event::Halted { member, halt }).then_all(ledgers.map(Event::Metered)))
        }
    }
}

fn add(goal: &Goal, Recruit { by, name, profile, role, may, judges }: Recruit) -> Decided {
    team::owner_only(by)?;
    goal.course.still_open()?;
    if matches!(role, Role::Lab | Role::Assistant) {
        return Err(Refusal::invalid(
            format!("{profile} is not for a seat in the team."),
            "Choose another profile.",
        ));
    }
    let (leads, has_seats) = (role == Role::Scientist, goal.course.campaign().is_some());
    let role = if has_seats { role } else { Role::Contributor };
    let name = name.unwrap_or_else(|| if has_seats { format!("Model {profile}") } else { profile.clone() });
    let name = limits::line("name", &name, limits::NAME_CHARS)?;
    let taken = || Refusal::invalid(format!("A member is already called {name}."), "Give it another name.");
    let known =
        access::namesake(goal, &Invite { name: name.clone(), ..Default::default() }).map_err(|_| taken())?;
    let member = known.unwrap_or(MemberId::after(goal.team.members.len()));
    let arrival = match known.map(|known| &goal.team[known]) {
        None => Decision::of(team::Event::Joined { name, nature: Nature::Model, role, judges }),
        Some(former) if (former.nature, former.role) != (Nature::Model, role) => return Err(taken()),
        Some(_) => Decision::of(team::Event::PresenceChanged { member, presence: Presence::Active })
            .then(team::Event::Entrusted { member, judges }),
    };
    Ok(arrival
        .then(Event::Hosted { member, profile, may })
        .then_all(leads.then_some(team::Event::LeadChanged { to: member }))
        .creating(member.0))
}

pub(crate) fn go_on(goal: &Goal, by: MemberId, Continue { member }: Continue) -> Decided {
    match goal.turn_of(member) {
        Some(turn) => turn.is_up_to(goal, by)?,
        None => team::owner_only(by).and(goal.course.still_open())?,
    }
    let halted = goal.models.halt(member).filter(|_| goal.team[member].presence.is_in());
    halted.ok_or(Refusal::NotNow("That member is not waiting to be continued."))?;
    Ok(Decision::of(Event::Continued { member }))
}

impl Goal {
    /// The models that should be running now.
    pub fn running_models(&self) -> impl Iterator<Item = MemberId> {
        self.models.hosted.keys().copied().filter(|&member| self.hosted(member).is_some())
    }

    /// None unless it should be running now.
    pub fn hosted(&self, member: MemberId) -> Option<&Hosted> {
        let hosted = self.models.hosted.get(&member).filter(|hosted| hosted.halt.is_none())?;
        match self.team[member].role {
            Role::Assistant => !self.models.chat.turns.is_empty(),
            _ => self.course.ending.is_none() && self.team[member].presence.is_in(),
        }
        .then_some(hosted)
    }

    /// Such a member may spend the endpoint's tokens.
    pub fn is_an_active_person(&self, member: MemberId) -> bool {
        (self.team[member].nature, self.team[member].presence) == (Nature::Person, Presence::Active)
            && self.team.works(member)
    }

    /// Whether tasks can be put to a member.
    pub(crate) fn takes_tasks(&self, member: MemberId) -> bool {
        self.team.works(member)
            && self.models.hosted.get(&member).is_none_or(|model| model.may.contains(&Permission::Work))
    }
}

impl Models {
    pub fn halt(&self, member: MemberId) -> Option<&(Halt, u64)> {
        self.hosted.get(&member)?.halt.as_ref()
    }

    pub fn apply(
        &mut self,
        event: &crate::Event,
        (seq, at): (u64, WallTime),
        others: (&Team, &Course),
        changes: &mut Changes,
    ) {
        let was_answering = self.chat.turns.front().map(|turn| turn.note);
        self.chat.apply(event, at, others, changes);
        let mut edit = |member: MemberId, change: &dyn Fn(&mut Hosted)| {
            change(self.hosted.entry(member).or_default());
            changes.touch(RowKey::Member(member));
        };
        if let Some(assistant) = self.chat.assistant
            && was_answering != self.chat.turns.front().map(|turn| turn.note)
        {
            edit(assistant, &|hosted| hosted.halt = None);
        }
        match event {
            crate::Event::Models(Event::Hosted { member, profile, may }) => edit(*member, &|hosted| {
                *hosted = Hosted {
                    profile: profile.clone(),
                    may: may.clone(),
                    added: seq,
                    halt: None,
                    continued: 0,
                }
            }),
            crate::Event::Models(Event::Halted { member, halt }) => {
                edit(*member, &|hosted| hosted.halt = Some((halt.clone(), seq)))
            }
            crate::Event::Models(Event::Continued { member }) => {
                edit(*member, &|hosted| (hosted.halt, hosted.continued) = (None, hosted.continued + 1))
            }
            _ => {}
        }
    }
}

fn author_or_owner(author: MemberId, by: MemberId) -> Result<(), Refusal> {
    if by != author && by != OWNER {
        return Err(Refusal::NotYours { who: "the person who asked, or the owner," });
    }
    Ok(())
}
