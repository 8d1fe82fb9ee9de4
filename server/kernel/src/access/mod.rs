//! Invitations, seats and grants. Only a token's digest is ever stored.

mod door;
mod ingest;
mod joining;
mod people;
mod presence;

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{
    Digest, GrantId, IngestId, Invite, MemberId, Permission, PublicKey, RequestId, SeatId, Terms, WallTime,
};
pub(crate) use door::authorise;
pub use door::{Credential, Door};
pub use ingest::Ingest;
pub(crate) use ingest::{open_ingest, revoke_ingest};
pub use joining::{Entrant, ticket};
pub(crate) use joining::{answer, invite, join, knock, namesake, renew, set_team};
pub(crate) use people::{set_rank, share};
pub(crate) use presence::{agree, leave, revoke, set_presence};
use serde::{Deserialize, Serialize};

use crate::{Changes, Goal, decision::canonical, digest};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Access {
    /// By their token's digest or, for an admitted request, by their key.
    invitations: BTreeMap<Digest, Invitation>,
    pub requests: BTreeMap<RequestId, Request>,
    requests_made: usize,
    blocked: BTreeSet<PublicKey>,
    pub seats: Vec<Seat>,
    pub grants: Vec<Grant>,
    tokens: BTreeMap<Digest, GrantId>,
    pub ingests: BTreeMap<Digest, Ingest>,
    pub ingests_made: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invitation {
    invite: Invite,
    expires: WallTime,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    pub name: String,
    pub key: PublicKey,
    pub seq: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seat {
    pub member: MemberId,
    /// None for a bearer-only seat.
    pub key: Option<PublicKey>,
    pub may: BTreeSet<Permission>,
    pub agreed: Digest,
    pub grant_ms: u64,
    pub renewable_until: Option<WallTime>,
    pub revoked: bool,
    pub last_act: WallTime,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub seat: SeatId,
    pub expires: WallTime,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Invited {
        token: Digest,
        invitation: Invitation,
    },
    Redeemed {
        token: Digest,
    },
    Knocked {
        name: String,
        key: PublicKey,
    },
    Answered {
        request: RequestId,
    },
    KeyBlocked {
        key: PublicKey,
    },
    Seated(Seat),
    Granted {
        seat: SeatId,
        token: Digest,
        expires: WallTime,
    },
    Agreed {
        seat: SeatId,
        terms: Digest,
    },
    Revoked {
        seat: SeatId,
    },
    IngestOpened {
        token: Digest,
        ingest: Ingest,
    },
    IngestRevoked {
        ingest: IngestId,
    },
    /// The rest of this commit is a seat's act. `proof` is the digest of its signed request.
    Witnessed {
        grant: GrantId,
        proof: Option<Digest>,
    },
}

impl Goal {
    pub fn terms(&self) -> Terms {
        let charter = &self.course.charter;
        Terms {
            goal: self.id.clone(),
            title: charter.title.clone(),
            purpose: charter.purpose.clone(),
            success: charter.success.clone(),
            references: charter.references.clone(),
        }
    }
}

pub fn terms_digest(terms: &Terms) -> Digest {
    digest(&canonical(terms))
}

impl Access {
    pub fn seat_of(&self, grant: GrantId) -> Option<(SeatId, &Seat)> {
        let id = self.grants.get(grant.index())?.seat;
        Some((id, &self.seats[id.index()]))
    }

    pub fn seats_of(&self, member: MemberId) -> impl Iterator<Item = (SeatId, &Seat)> {
        let seats = self.seats.iter().enumerate().filter(move |(_, seat)| seat.member == member);
        seats.map(|(index, seat)| (SeatId::after(index), seat))
    }

    pub fn apply(&mut self, event: &Event, (seq, at): (u64, WallTime), changes: &mut Changes) {
        changes.door |= !matches!(event, Event::Witnessed { .. });
        match event.clone() {
            Event::Invited { token, invitation } => drop(self.invitations.insert(token, invitation)),
            Event::Redeemed { token } => drop(self.invitations.remove(&token)),
            Event::Knocked { name, key } => {
                self.requests.insert(RequestId::after(self.requests_made), Request { name, key, seq });
                self.requests_made += 1;
            }
            Event::Answered { request } => drop(self.requests.remove(&request)),
            Event::KeyBlocked { key } => drop(self.blocked.insert(key)),
            Event::Seated(seat) => self.seats.push(seat),
            Event::Granted { seat, token, expires } => {
                self.tokens.insert(token, GrantId::after(self.grants.len()));
                self.grants.push(Grant { seat, expires });
            }
            Event::Agreed { seat, terms } => self.seats[seat.index()].agreed = terms,
            Event::Revoked { seat } => self.seats[seat.index()].revoked = true,
            Event::IngestOpened { token, ingest } => {
                self.ingests.insert(token, ingest);
                self.ingests_made += 1;
            }
            Event::IngestRevoked { ingest } => self.ingests.retain(|_, known| known.id != ingest),
            Event::Witnessed { grant, .. } => {
                self.seats[self.grants[grant.index()].seat.index()].last_act = at
            }
        }
    }
}
