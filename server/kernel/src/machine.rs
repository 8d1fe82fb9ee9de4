//! The goal's state machine: decide, apply, and then whatever follows by itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use atelier_api::{
    Command, Content, Digest, GoalId, GrantId, Invite, MemberId, Moment, Nature, PublicKey, Readings,
    Receipt, RowKey, Share, VersionId, WallTime,
};
use atelier_floor as floor;
use serde::{Deserialize, Serialize};

use crate::{
    Body, Charter, Entrant, LabReport, ModelInput, Note, Refusal, access, analysis, bench,
    decision::{Decided, Decision},
    gateway, goal, models, observed, plan,
    projection::Chronicle,
    run, team,
};

/// The version that is stored with each event.
pub const EVENT_FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
    pub(crate) id: GoalId,
    pub(crate) seq: u64,
    pub(crate) updated: WallTime,
    pub(crate) course: goal::Course,
    pub(crate) team: team::Team,
    pub(crate) access: access::Access,
    pub(crate) plans: plan::Plans,
    pub(crate) runs: run::Runs,
    pub(crate) gateway: gateway::Gateway,
    pub(crate) bench: bench::Bench,
    pub(crate) analyses: analysis::Analyses,
    pub(crate) models: models::Models,
    pub(crate) watched: observed::Watched,
    pub(crate) chronicle: Chronicle,
}

#[derive(Clone, Debug)]
pub enum Input {
    Command {
        by: Actor,
        command: Command,
        /// The bodies that the command quotes. The kernel reads nothing itself.
        quoted: BTreeMap<VersionId, Arc<Content>>,
    },
    Lab(LabReport),
    Model(ModelInput),
    Observed(observed::Report),
    /// This and the next are the owner's acts.
    Share {
        token: Digest,
        share: Share,
    },
    OpenIngest {
        token: Digest,
        name: Option<String>,
    },
    Invite {
        by: MemberId,
        token: Digest,
        invite: Invite,
    },
    Join {
        invitation: Digest,
        entrant: Entrant,
    },
    Knock {
        name: String,
        key: PublicKey,
    },
    Renew {
        link: GrantId,
        token: Digest,
    },
    /// Time has passed.
    Tick,
}

/// Who sent a command.
#[derive(Clone, Debug)]
pub struct Actor {
    pub member: MemberId,
    /// For an outside agent.
    pub grant: Option<GrantId>,
    /// The digest of the signed request, which the store keeps.
    pub proof: Option<Digest>,
}

impl From<MemberId> for Actor {
    fn from(member: MemberId) -> Self {
        Self { member, grant: None, proof: None }
    }
}

impl Input {
    pub fn command(by: MemberId, command: impl Into<Command>) -> Self {
        Self::Command { by: by.into(), command: command.into(), quoted: BTreeMap::new() }
    }
}

macro_rules! events {
    ($($variant:ident => $module:ident,)*) => {
        /// A stored fact. Events never cross the wire.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Event {
            $($variant($module::Event),)*
        }

        impl Event {
            /// As in `team.returned`.
            pub fn kind(&self) -> String {
                match self {
                    $(Self::$variant(event) => format!("{}.{}", stringify!($module), <&str>::from(event)),)*
                }
            }
        }

        $(impl From<$module::Event> for Event {
            fn from(event: $module::Event) -> Self {
                Self::$variant(event)
            }
        })*
    };
}

events! {
    Goal => goal,
    Team => team,
    Access => access,
    Plan => plan,
    Run => run,
    Gateway => gateway,
    Floor => floor,
    Bench => bench,
    Analysis => analysis,
    Models => models,
    Observed => observed,
}

impl Event {
    /// The digest of the body that it stores, if any.
    pub fn artifact(&self) -> Option<&Digest> {
        if let Self::Team(team::Event::Returned(record)) = self { Some(&record.digest) } else { None }
    }

    /// If it opens a seat's act: the grant, and the digest of the signed request.
    pub fn witness(&self) -> Option<(GrantId, Option<&Digest>)> {
        if let Self::Access(access::Event::Witnessed { grant, proof }) = self {
            Some((*grant, proof.as_ref()))
        } else {
            None
        }
    }
}

/// The events of one input and of its consequences. They are stored together or not at all.
#[derive(Clone, Debug)]
pub struct Commit {
    pub at: WallTime,
    pub events: Vec<Event>,
    pub bodies: Vec<Body>,
    pub changes: Changes,
    pub receipt: Receipt,
}

impl Commit {
    /// The sequence number that its first event follows.
    pub fn follows(&self) -> u64 {
        self.receipt.seq - self.events.len() as u64
    }
}

/// What applying events changed.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub rows: BTreeSet<RowKey>,
    pub moments: Vec<Moment>,
    pub notes: Vec<Note>,
    /// Whether the goal's `Door` is out of date.
    pub door: bool,
}

impl Changes {
    pub(crate) fn touch(&mut self, key: RowKey) {
        self.rows.insert(key);
    }
}

impl Goal {
    /// The state before the first event.
    pub fn blank(id: GoalId) -> Self {
        Self {
            id,
            seq: 0,
            updated: WallTime::default(),
            course: Default::default(),
            team: Default::default(),
            access: Default::default(),
            plans: Default::default(),
            runs: Default::default(),
            gateway: Default::default(),
            bench: Default::default(),
            analyses: Default::default(),
            models: Default::default(),
            watched: Default::default(),
            chronicle: Default::default(),
        }
    }

    pub fn create(id: GoalId, charter: Charter, history: Option<Readings>, now: WallTime) -> (Self, Commit) {
        let mut goal = Self::blank(id);
        let commit = goal.commit(goal::found(charter, history), now);
        (goal, commit)
    }

    /// Whether an event is the word of a member whose every seat signs.
    pub fn must_be_signed(&self, event: &Event) -> bool {
        let speaker = if let Event::Team(event) = event { event.speaker() } else { None };
        let mut seats = self.access.seats.iter().filter(|seat| Some(seat.member) == speaker).peekable();
        seats.peek().is_some() && seats.all(|seat| seat.key.is_some())
    }

    /// Decides and applies. A refusal changes nothing. If the commit cannot be stored, drop the goal.
    pub fn execute(&mut self, input: Input, now: WallTime) -> Result<Commit, Refusal> {
        let decision = match input {
            Input::Command { by, command, quoted } => {
                self.decide(&by, command, &quoted, now).map(|mut decision| {
                    let witnessed =
                        by.grant.map(|grant| access::Event::Witnessed { grant, proof: by.proof }.into());
                    decision.events.splice(0..0, witnessed);
                    decision
                })
            }
            Input::Lab(report) => gateway::receive(self, report),
            Input::Model(input) => models::receive(self, input, now),
            Input::Observed(report) => observed::receive(self, report, now),
            Input::OpenIngest { token, name } => access::open_ingest(self, token, name),
            Input::Share { token, share } => access::share(self, token, share, now),
            Input::Invite { by, token, invite } => access::invite(self, by, token, invite, now),
            Input::Join { invitation, entrant } => access::join(self, invitation, entrant, now),
            Input::Knock { name, key } => access::knock(self, &name, key, now),
            Input::Renew { link, token } => access::renew(self, link, token, now),
            Input::Tick => Ok(gateway::expire(self, now)
                .unwrap_or_else(|| team::lapse(&self.team, now).and(observed::lapse(&self.watched, now)))),
        }?;
        Ok(self.commit(decision, now))
    }

    pub(crate) fn decide(
        &self,
        actor: &Actor,
        command: Command,
        quoted: &team::Quoted,
        now: WallTime,
    ) -> Decided {
        access::authorise(self, actor, &command, now)?;
        let by = actor.member;
        let seat = actor.grant.and_then(|grant| self.access.seat_of(grant)).map(|(seat, _)| seat);
        let hand = team::Hand { member: by, seat };
        if self.team[by].nature == Nature::BuiltIn && self.course.paused {
            return Err(Refusal::NotNow("The goal is paused."));
        }
        if let Command::Done(done) = &command
            && let Some(draft) = team::draft_if_late(&self.team, hand, done, now)
        {
            return draft;
        }
        if !outlives_the_goal(&command) {
            self.course.still_open()?;
        }
        match command {
            Command::Note(body) => team::note(&self.team, by, body),
            Command::MarkRead(body) => team::mark_read(&self.team, by, body),
            Command::Say(body) => models::say(self, by, body),
            Command::StopReply(body) => models::stop_reply(self, by, body),
            Command::Continue(body) => models::go_on(self, by, body),
            Command::Confirm(body) => models::confirm(self, actor, body, now),
            Command::Dismiss(body) => models::dismiss(self, by, body),
            Command::Ask(body) => team::ask(self, by, body),
            Command::Take(body) => team::take(self, hand, body, now),
            Command::Recover(body) => team::recover(&self.team, by, body),
            Command::Agree(body) => access::agree(self, actor, body),
            Command::Leave(_) => access::leave(self, by),
            Command::SetPresence(body) => access::set_presence(self, by, body),
            Command::SetRank(body) => access::set_rank(self, by, body),
            Command::Restrict(body) => team::restrict(&self.team, by, body),
            Command::SetTeam(body) => access::set_team(self, by, body),
            Command::Revoke(body) => access::revoke(self, by, body),
            Command::RevokeIngest(body) => access::revoke_ingest(self, by, body),
            Command::Answer(body) => access::answer(self, by, body, now),
            Command::Done(body) => team::done(self, hand, body, quoted),
            Command::Fail(body) => team::fail(&self.team, hand, body),
            Command::Cancel(body) => match self.runs.get(body.task) {
                Some(run) => run::cancel(self, by, run),
                None => team::cancel(self, by, body),
            },
            Command::Operate(body) => plan::operate(self, by, body),
            Command::Rehearse(body) => plan::rehearse(self, by, body, quoted),
            Command::Decide(body) => run::decide(self, by, body),
            Command::ClaimTask(body) => gateway::claim(self, by, body),
            Command::SubmitTask(body) => gateway::submit(self, by, body, now),
            Command::RejectTask(body) => gateway::reject(self, by, body),
            Command::Enter(body) => bench::enter(self, by, body),
            Command::Annotate(body) => analysis::annotate(self, by, body),
            Command::MarkReviewed(body) => analysis::mark_reviewed(self, by, body),
            Command::AskAgain(body) => analysis::ask_again(self, by, body),
            Command::Repair(_) => gateway::repair(self, by),
            Command::SetSpeed(body) => goal::set_speed(self, by, body),
            Command::Attach(body) => team::attach(&self.team, hand, body),
            Command::OrderChecks(body) => plan::order_checks(self, by, body),
            Command::Pass(body) => team::pass(&self.team, by, body),
            Command::Object(body) => team::object(self, by, body),
            Command::Withdraw(body) => team::withdraw(&self.team, by, body),
            Command::Review(body) => team::review(&self.team, by, body),
            Command::Adopt(body) => team::adopt(&self.team, by, body),
            Command::OpenRound(body) => goal::open_round(self, by, body),
            Command::Reanalyse(_) => goal::reanalyse(self, by),
            Command::Complete(body) => goal::complete(self, by, body),
            Command::Pause(_) => goal::pause(self, by),
            Command::Resume(_) => goal::resume(self, by),
            Command::Stop(_) => goal::stop(self, by, now),
            Command::TakeOver(_) => goal::change_lead(self, by, by),
            Command::HandOver(body) => goal::change_lead(self, by, body.to),
            Command::Revise(body) => goal::revise(self, by, body),
        }
    }

    fn commit(&mut self, mut decision: Decision, now: WallTime) -> Commit {
        let mut commit = Commit {
            at: now,
            events: vec![],
            bodies: vec![],
            changes: Changes::default(),
            receipt: Receipt {
                id: decision.created,
                seq: 0,
                kept_as_draft: decision.kept_as_draft,
                effects: std::mem::take(&mut decision.effects),
            },
        };
        let mut next = Some(decision);
        while let Some(Decision { events, bodies, .. }) = next {
            events.iter().for_each(|event| self.apply(event, now, &mut commit.changes));
            commit.events.extend(events);
            commit.bodies.extend(bodies);
            next = self.consequence();
        }
        commit.receipt.seq = self.seq;
        commit
    }

    /// The next thing that follows from the state with nobody's say.
    fn consequence(&self) -> Option<Decision> {
        let teamwork = || team::consequence(&self.team).or_else(|| plan::consequence(self));
        let teamwork = self.course.ending.is_none().then(teamwork).flatten();
        teamwork
            .or_else(|| bench::consequence(self))
            .or_else(|| run::consequence(self))
            .or_else(|| gateway::raise_or_withdraw(self))
            .or_else(|| models::consequence(self))
    }

    /// Folds one event into the state, and reports the rows that it changed. It cannot fail.
    pub fn apply(&mut self, event: &Event, at: WallTime, changes: &mut Changes) {
        self.seq += 1;
        self.updated = at;
        match event {
            Event::Team(event) => self.team.apply(event, (self.seq, at), changes),
            Event::Access(event) => {
                self.access.apply(event, (self.seq, at), changes);
                if let access::Event::Witnessed { grant, .. } = event
                    && let Some((_, seat)) = self.access.seat_of(*grant)
                {
                    self.team.heard_from(seat.member);
                }
            }
            Event::Analysis(event) => self.analyses.apply(event, at),
            Event::Bench(event) => self.bench.apply(event, changes),
            Event::Observed(event) => self.watched.apply(event, changes),
            Event::Goal(goal::Event::Ended { .. }) => changes.door = true,
            _ => {}
        }
        self.plans.apply(event, self.course.campaign());
        self.runs.apply(
            event,
            self.seq,
            self.floor().and_then(|floor| floor.job.as_ref()).map(|job| job.run),
        );
        self.gateway.apply(
            event,
            (self.seq, at),
            gateway::Others { runs: &self.runs, team: &self.team },
            changes,
        );
        self.course.apply(event, at, (&self.team, &self.analyses), changes);
        self.models.apply(event, (self.seq, at), (&self.team, &self.course), changes);
        self.report(event, at, changes);
    }

    pub fn id(&self) -> &GoalId {
        &self.id
    }

    pub fn seq(&self) -> u64 {
        self.seq
    }

    pub fn charter(&self) -> &Charter {
        &self.course.charter
    }
}

/// Whether a completed goal leaves it to the command's own rule.
fn outlives_the_goal(command: &Command) -> bool {
    use Command::*;
    matches!(
        command,
        Note(_)
            | MarkRead(_)
            | Leave(_)
            | Revoke(_)
            | Restrict(_)
            | SetRank(_)
            | RevokeIngest(_)
            | SetPresence(_)
            | Rehearse(_)
            | Operate(_)
            | Annotate(_)
            | MarkReviewed(_)
            | Say(_)
            | StopReply(_)
            | Continue(_)
            | Confirm(_)
            | Dismiss(_)
    )
}
