//! Notes. They carry words, and never decide anything.

use atelier_api::{MemberId, NoteId, NoteStatus, Role, command};

use super::{Event, Note, NoteRecord, Team};
use crate::{
    Refusal,
    decision::{Decided, Decision},
    limits,
};

pub(crate) fn note(
    team: &Team,
    by: MemberId,
    command::Note { text, to, cites, reply_to }: command::Note,
) -> Decided {
    if to.map(|to| team.member(to)).transpose()?.is_some_and(|addressee| addressee.role == Role::Assistant) {
        return Err(Refusal::invalid(
            "The Assistant reads only the chat.",
            "Send `say`, or write on the Chat page.",
        ));
    }
    cites.map(|version| team.version(version)).transpose()?;
    reply_to.map(|note| team.has_note(note)).transpose()?;
    let text = limits::prose("text", &text, limits::TEXT_CHARS)?;
    Ok(Decision::of(Event::Noted(NoteRecord { by, text, to, cites, reply_to, tag: None }))
        .creating(team.next_note().0))
}

pub(crate) fn mark_read(
    team: &Team,
    by: MemberId,
    command::MarkRead { through }: command::MarkRead,
) -> Decided {
    team.has_note(through)?;
    let through = team[by].read_through.map_or(through, |before| before.max(through));
    Ok(Decision::of(Event::NotesRead { by, through }))
}

/// The event that records that an act cites a note.
pub(super) fn applying(team: &Team, note: Option<NoteId>) -> Result<Option<Event>, Refusal> {
    note.map(|note| team.has_note(note).map(|()| Event::NoteApplied { note })).transpose()
}

impl Team {
    pub fn next_note(&self) -> NoteId {
        NoteId(self.recent_notes.back().map_or(1, |note| note.id.0 + 1))
    }

    fn has_note(&self, note: NoteId) -> Result<(), Refusal> {
        if !(NoteId(1)..self.next_note()).contains(&note) {
            return Err(Refusal::Unknown { what: "note", id: note.0 });
        }
        Ok(())
    }

    pub fn note_status(&self, Note { id, record, .. }: &Note) -> NoteStatus {
        let has_read = |member: MemberId| self[member].read_through >= Some(*id);
        let by_anyone = || self.member_ids().any(|member| member != record.by && has_read(member));
        if self.applied_notes.contains(id) {
            NoteStatus::Applied
        } else if record.to.map_or_else(by_anyone, has_read) {
            NoteStatus::Read
        } else {
            NoteStatus::Delivered
        }
    }
}
