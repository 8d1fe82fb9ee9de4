//! Ingest tokens. Each lets telemetry into one goal, and permits nothing else.

use atelier_api::{Digest, IngestId, MemberId, command::RevokeIngest};
use serde::{Deserialize, Serialize};

use super::Event;
use crate::{
    Goal, Refusal,
    decision::{Decided, Decision},
    limits, team,
};

const MOST_IN_FORCE: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ingest {
    pub id: IngestId,
    /// The member that is credited with work that names no agent.
    pub name: Option<String>,
}

pub(crate) fn open_ingest(goal: &Goal, token: Digest, name: Option<String>) -> Decided {
    goal.course.still_open()?;
    limits::at_most("ingest tokens in force", goal.access.ingests.len() + 1, MOST_IN_FORCE)?;
    let name = name.map(|name| limits::line("name", &name, limits::NAME_CHARS)).transpose()?;
    let id = IngestId::after(goal.access.ingests_made);
    Ok(Decision::of(Event::IngestOpened { token, ingest: Ingest { id, name } }).creating(id.0))
}

pub(crate) fn revoke_ingest(goal: &Goal, by: MemberId, RevokeIngest { ingest }: RevokeIngest) -> Decided {
    team::owner_only(by)?;
    match goal.access.ingests.values().any(|known| known.id == ingest) {
        true => Ok(Decision::of(Event::IngestRevoked { ingest })),
        false => Err(Refusal::Unknown { what: "ingest token", id: ingest.0 }),
    }
}
