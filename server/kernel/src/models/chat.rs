//! The conversation. A person's note to the Assistant opens a turn, and turns are answered in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use atelier_api::{
    Halt, Invite, Ledgers, MemberId, Nature, NoteId, NoteTag, ProposalId, Role, RowKey, TaskId, VersionId,
    WallTime,
    command::{Say, StopReply, Verdict},
    wording,
};
use serde::{Deserialize, Serialize};

use super::{Event, Proposal, author_or_owner};
use crate::{
    Changes, Goal, OWNER, Refusal, access,
    decision::{Decided, Decision},
    goal::Course,
    limits,
    team::{self, NoteRecord, Team},
};

const ASSISTANT: &str = "Assistant";
const QUEUE: usize = 20;

/// How many of its notes the Assistant can be reminded of.
const REMEMBERED: usize = 40;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Chat {
    pub assistant: Option<MemberId>,
    pub turns: VecDeque<Turn>,
    pub proposals: BTreeMap<ProposalId, Proposal>,
    pub proposals_made: usize,
    pub ledgers: Option<Ledgers>,
    recent: VecDeque<NoteId>,
    last_speaker: Option<MemberId>,
    /// Those that came from a proposal.
    tasks: BTreeSet<TaskId>,
    /// Accepted work that the conversation has yet to hear of.
    unreported: VecDeque<VersionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub note: NoteId,
    pub by: MemberId,
    pub since: WallTime,
    /// A person has asked for its reply to end.
    pub stopping: bool,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub turn: NoteId,
    pub text: String,
    pub tag: Option<NoteTag>,
    pub ledgers: Option<Ledgers>,
}

pub(crate) fn say(goal: &Goal, by: MemberId, Say { text }: Say) -> Decided {
    let (team, chat) = (&goal.team, &goal.models.chat);
    if !goal.is_an_active_person(by) {
        return Err(Refusal::NotYours { who: "a person" });
    }
    limits::at_most("messages waiting for a reply", chat.turns.len() + 1, QUEUE)?;
    let text = limits::prose("text", &text, limits::TEXT_CHARS)?;
    let assistant = chat.assistant.unwrap_or(MemberId::after(team.members.len()));
    let before = match (chat.assistant, chat.turns.front()) {
        (None, _) => arrival(goal, assistant),
        // A new message moves on from a reply that waits to be continued.
        (_, Some(turn)) if goal.models.halt(assistant).is_some() && turn.by == by => drop_turn(goal, turn),
        _ => Decision::default(),
    };
    let notes =
        before.events.iter().filter(|event| matches!(event, crate::Event::Team(team::Event::Noted(_))));
    let id = team.next_note().0 + notes.count() as u32;
    Ok(before
        .then(team::Event::Noted(NoteRecord { to: Some(assistant), ..NoteRecord::plain(by, text) }))
        .creating(id))
}

fn arrival(goal: &Goal, member: MemberId) -> Decision {
    let is_free = |name: &String| {
        access::namesake(goal, &Invite { name: name.clone(), ..Default::default() }) == Ok(None)
    };
    let names = [ASSISTANT.to_owned()].into_iter().chain((2..).map(|number| format!("{ASSISTANT} {number}")));
    let name = names.into_iter().find(is_free).unwrap_or_default();
    Decision::of(team::Event::Joined { name, nature: Nature::Model, role: Role::Assistant, judges: false })
        .then(Event::Hosted { member, profile: ASSISTANT.into(), may: BTreeSet::new() })
}

pub(crate) fn stop_reply(goal: &Goal, by: MemberId, StopReply { note }: StopReply) -> Decided {
    let chat = &goal.models.chat;
    let turn = chat.turns.iter().find(|turn| turn.note == note && !turn.stopping);
    let turn = turn.ok_or(Refusal::NotNow("That reply has already ended."))?;
    turn.is_up_to(goal, by)?;
    Ok(end(goal, turn))
}

fn end(goal: &Goal, turn: &Turn) -> Decision {
    let chat = &goal.models.chat;
    // Whoever is writing it closes it, with the words that it has so far.
    let is_running =
        chat.turns.front() == Some(turn) && chat.assistant.and_then(|it| goal.hosted(it)).is_some();
    if is_running { Decision::of(Event::StopAsked) } else { drop_turn(goal, turn) }
}

fn drop_turn(goal: &Goal, turn: &Turn) -> Decision {
    match turn.halt(goal).filter(|halt| !halt.at_budget) {
        Some(failure) => goal.models.chat.close(turn, failure.reason.clone(), Some(NoteTag::Failed)),
        None => goal.models.chat.close(turn, String::new(), Some(NoteTag::Stopped)),
    }
}

pub(super) fn reply(goal: &Goal, Reply { turn, text, tag, ledgers }: Reply) -> Decided {
    let chat = &goal.models.chat;
    let turn = chat.turns.front().filter(|first| first.note == turn);
    let turn = turn.ok_or(Refusal::NotNow("That reply has already ended."))?;
    Ok(chat.close(turn, text, tag).then_all(ledgers.map(Event::Metered)))
}

pub(crate) fn consequence(goal: &Goal) -> Option<Decision> {
    let (team, chat) = (&goal.team, &goal.models.chat);
    if let Some(orphan) = chat.turns.iter().rfind(|turn| !turn.stopping && !team[turn.by].presence.is_in()) {
        return Some(end(goal, orphan));
    }
    let id = *chat.unreported.front()?;
    let (version, name) = (&team[id], |member: MemberId| &team[member].name);
    let accepted = version.review.as_ref().map(|review| format!("{} accepted it", name(review.by)));
    let adopted = version.adoption.map(|adoption| format!("{} adopted it", name(adoption.by)));
    let standing = accepted.into_iter().chain(adopted).collect::<Vec<_>>().join(", and ");
    let text = format!("{}\n{} wrote it. {standing}.", version.record.summary, name(version.record.author));
    Some(Decision::of(team::Event::Noted(NoteRecord {
        to: chat.last_speaker,
        cites: Some(id),
        tag: Some(NoteTag::Result),
        ..NoteRecord::plain(chat.assistant?, text)
    })))
}

impl Turn {
    pub(crate) fn halt<'a>(&self, goal: &'a Goal) -> Option<&'a Halt> {
        let assistant = goal.models.chat.assistant.filter(|&it| goal.turn_of(it) == Some(*self))?;
        Some(&goal.models.halt(assistant)?.0)
    }

    /// One that has halted is also up to whoever waits behind it.
    pub(super) fn is_up_to(&self, goal: &Goal, by: MemberId) -> Result<(), Refusal> {
        let is_held_up = self.halt(goal).is_some() && goal.models.chat.turns.iter().any(|turn| turn.by == by);
        if is_held_up { Ok(()) } else { author_or_owner(self.by, by) }
    }
}

impl Goal {
    /// The message that a member is to answer now, if it is the Assistant.
    pub fn turn_of(&self, member: MemberId) -> Option<Turn> {
        self.models.chat.turns.front().copied().filter(|_| self.models.chat.assistant == Some(member))
    }

    /// The conversation's recent notes, with each message just before its reply.
    pub fn conversation(&self) -> Vec<NoteId> {
        self.models.chat.recent.iter().copied().collect()
    }
}

impl Chat {
    /// The first turn, if it is this one and is to go on.
    pub(super) fn answering(&self, note: NoteId) -> Result<&Turn, Refusal> {
        let turn = self.turns.front().filter(|turn| turn.note == note && !turn.stopping);
        turn.ok_or(Refusal::NotNow("That reply has already ended."))
    }

    fn close(&self, turn: &Turn, text: String, tag: Option<NoteTag>) -> Decision {
        let text = if text.chars().nth(limits::TEXT_CHARS).is_some() {
            wording::excerpt(&text, limits::TEXT_CHARS - 1)
        } else {
            text
        };
        let plain = NoteRecord::plain(self.assistant.unwrap_or(OWNER), text);
        Decision::of(team::Event::Noted(NoteRecord {
            to: Some(turn.by),
            reply_to: Some(turn.note),
            tag,
            ..plain
        }))
        .then(Event::TurnClosed { note: turn.note })
    }

    pub(super) fn apply(
        &mut self,
        event: &crate::Event,
        at: WallTime,
        (team, course): (&Team, &Course),
        changes: &mut Changes,
    ) {
        let is_asked_here =
            |version: VersionId| team[version].record.task.is_some_and(|task| self.tasks.contains(&task));
        match event {
            crate::Event::Team(team::Event::Joined { role: Role::Assistant, .. }) => {
                self.assistant = team.member_ids().last()
            }
            _ if self.assistant.is_none() => return,
            crate::Event::Team(team::Event::Noted(record)) => self.hear(record, at, team),
            crate::Event::Team(team::Event::Reviewed { version, verdict: Verdict::Accept, .. })
                if is_asked_here(*version) =>
            {
                self.unreported.push_back(*version)
            }
            crate::Event::Team(team::Event::Adopted { version, .. }) if !is_asked_here(*version) => {
                let changed =
                    course.conclusion.as_ref().is_some_and(|conclusion| conclusion.changed_by == *version);
                self.unreported.extend(changed.then_some(*version))
            }
            crate::Event::Models(event) => {
                self.apply_own(event.clone(), at);
                changes.touch(RowKey::Chat);
            }
            _ => {}
        }
        // Whether these can be confirmed or stopped depends on the rest of the goal.
        if !self.turns.is_empty() || !self.proposals.is_empty() {
            changes.touch(RowKey::Chat);
        }
    }

    fn hear(&mut self, record: &NoteRecord, at: WallTime, team: &Team) {
        let note = NoteId(team.next_note().0 - 1);
        if record.to == self.assistant && record.tag.is_none() {
            self.turns.push_back(Turn { note, by: record.by, since: at, stopping: false });
            self.last_speaker = Some(record.by);
            return;
        }
        if record.tag == Some(NoteTag::Result) {
            self.unreported.pop_front();
        }
        // A message that was stopped before any reply is taken back.
        if (record.to == self.assistant || Some(record.by) == self.assistant) && !record.text.is_empty() {
            self.recent.extend(record.reply_to.into_iter().chain([note]));
            self.recent.drain(..self.recent.len().saturating_sub(REMEMBERED));
        }
    }

    fn apply_own(&mut self, event: Event, at: WallTime) {
        let first = self.turns.front().map(|turn| turn.note);
        match event {
            Event::Metered(ledgers) => self.ledgers = Some(ledgers),
            Event::StopAsked => self.turns.iter_mut().take(1).for_each(|turn| turn.stopping = true),
            Event::TurnClosed { note } => {
                self.turns.retain(|turn| turn.note != note);
                self.turns.iter_mut().take(usize::from(first == Some(note))).for_each(|next| next.since = at);
            }
            Event::Continued { member } if Some(member) == self.assistant => {
                self.turns.iter_mut().take(1).for_each(|turn| turn.since = at)
            }
            Event::Proposed(proposal) => {
                self.proposals.insert(ProposalId::after(self.proposals_made), proposal);
                self.proposals_made += 1;
            }
            Event::ProposalClosed { proposal, task } => {
                self.proposals.remove(&proposal);
                self.tasks.extend(task);
            }
            Event::Hosted { .. } | Event::Halted { .. } | Event::Continued { .. } => {}
        }
    }
}
