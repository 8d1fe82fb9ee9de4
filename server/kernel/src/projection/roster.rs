//! The Team page, and an outside agent's inbox. Both are reads of their own, beside the snapshot.

use atelier_api::{
    GrantId, Inbox, MemberId, Nature, NeedKind, NoteId, Phase, Presence, Rank, Roster, RosterEntry, SeatId,
    SeatRow, WallTime,
    command::{Leave, Revoke, SetPresence, SetRank},
};

use super::View;
use crate::{Note, OWNER, access::Seat, terms_digest};

const INBOX_NOTES: usize = 50;

/// How much of an inbox has been consumed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Consumed {
    pub seq: u64,
    pub note: u32,
}

impl Consumed {
    pub fn parse(cursor: &str) -> Option<Self> {
        let (seq, note) = cursor.split_once('.')?;
        Some(Self { seq: seq.parse().ok()?, note: note.parse().ok()? })
    }
}

impl View<'_> {
    /// `heard` knows of reads, which leave nothing in the log.
    pub fn roster(&self, heard: impl Fn(SeatId) -> Option<WallTime>) -> Roster {
        let terms = self.goal.terms();
        let digest = terms_digest(&terms);
        let seat_row = |(id, seat): (SeatId, &Seat)| {
            let grants = &self.goal.access.grants;
            let newest = grants.iter().rposition(|grant| grant.seat == id)?;
            let grant = GrantId::after(newest);
            Some(SeatRow {
                id,
                key: seat.key.clone(),
                may: seat.may.clone(),
                grant,
                expires: grants[newest].expires,
                renewable_until: seat.renewable_until,
                revoked: seat.revoked,
                agreed: seat.agreed == digest || self.team[seat.member].nature == Nature::Link,
                last_heard: heard(id).unwrap_or_default().max(seat.last_act),
                actions: self
                    .offer("Revoke", "Its whole chain of grants ends.", None, Revoke { grant })
                    .into_iter()
                    .collect(),
            })
        };
        let entry = |id: MemberId| {
            let mut member = self.member_row(id);
            let changes = [
                ("Pause", "They can read, and not act.", Presence::Paused),
                ("Resume", "They can act again.", Presence::Active),
                ("Kick", "They are out, and can be invited again. Their work stays.", Presence::Kicked),
                ("Block", "They are out, and their keys are refused. Their work stays.", Presence::Blocked),
            ];
            let offer = |(label, effect, presence)| {
                let (label, effect) = match (self.team[id].nature, presence) {
                    (Nature::Model, Presence::Blocked) => return None,
                    (Nature::Model, Presence::Kicked) => ("Remove", "It leaves, and its work stays."),
                    _ => (label, effect),
                };
                self.offer(label, effect, None, SetPresence { member: id, presence })
            };
            let ranks = Rank::ALL.map(|rank| {
                self.offer(
                    &format!("Make {}", format!("{rank:?}").to_lowercase()),
                    rank.meaning(),
                    None,
                    SetRank { member: id, rank },
                )
            });
            member.actions.extend(ranks.into_iter().flatten().chain(changes.into_iter().filter_map(offer)));
            member.actions.extend(
                self.offer("Leave", "You are out. Your work stays.", None, Leave {})
                    .filter(|_| id == self.audience),
            );
            RosterEntry {
                member,
                seats: self.goal.access.seats_of(id).filter_map(seat_row).collect(),
                sign_ins: vec![],
            }
        };
        Roster {
            members: self.team.member_ids().map(entry).collect(),
            requests: self.requests().collect(),
            ingests: self.ingest_rows(),
            invites: self.audience == OWNER && self.goal.course.ending.is_none(),
            has_lab: self.goal.course.campaign().is_some(),
            profiles: vec![],
            request_url: None,
            terms_digest: digest.clone(),
            terms,
        }
    }

    /// With no cursor, it is what the member has marked read.
    pub fn consumed(&self, cursor: Option<Consumed>) -> Consumed {
        let newest = self.team.next_note().0 - 1;
        let marked =
            Consumed { seq: 0, note: self.team[self.audience].read_through.map_or(0, |note| note.0) };
        cursor.filter(|cursor| cursor.seq <= self.goal.seq && cursor.note <= newest).unwrap_or(marked)
    }

    /// The notes after `after`, if the snapshot's window still holds them all.
    pub fn notes_after(&self, after: NoteId) -> Option<Vec<Note>> {
        let recent = &self.team.recent_notes;
        let covered = recent.front().is_none_or(|oldest| oldest.id.0 <= after.0 + 1);
        covered.then(|| recent.iter().filter(|note| note.id > after).cloned().collect())
    }

    /// `notes` follow the cursor in order. With `direct`, those to the whole team do not count as news.
    pub fn inbox(&self, grant: Option<GrantId>, after: Consumed, notes: &[Note], direct: bool) -> Inbox {
        let me = self.audience;
        let mine =
            notes.iter().filter(|note| note.record.by != me && note.record.to.is_none_or(|to| to == me));
        let mine: Vec<_> = mine.take(INBOX_NOTES).map(|note| self.note_row(note)).collect();
        let through = if mine.len() == INBOX_NOTES {
            mine.last().map(|note| note.id)
        } else {
            notes.last().map(|note| note.id)
        };
        let needs = self.needs();
        let phase = self.phase(needs.first().map(|need| need.reason.clone())).0;
        Inbox {
            cursor: format!("{}.{}", self.goal.seq, through.map_or(after.note, |note| note.0)),
            news: phase == Phase::Completed
                || mine.len() == INBOX_NOTES
                || mine.iter().any(|note| !direct || note.to.is_some())
                || needs.iter().any(|need| need.seq > after.seq && need.kind != NeedKind::Finish),
            phase,
            notice: self.goal.hindrance(me, grant),
            paused: self.goal.course.paused,
            you: me,
            names: self.team.members.iter().map(|member| member.name.clone()).collect(),
            needs,
            notes: mine,
        }
    }
}
