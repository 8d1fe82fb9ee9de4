//! What outside members ask of a goal: whether they may come in, and whether anything is new.

use std::{pin::pin, sync::Arc, time::Duration};

use atelier_api::{GrantId, Inbox, MemberId, NoteId, Roster, SeatId};
use atelier_kernel::{Consumed, Credential, Door, Refusal, View};

use super::{Failure, LiveGoal};

/// How many notes are read at a time for a member who is far behind.
const BACKLOG_PAGE: usize = 500;

impl LiveGoal {
    /// It does not wait for a write in progress. The kernel has the last word on commands.
    pub async fn door(&self) -> Result<Arc<Door>, Failure> {
        let known = self.door.borrow().clone();
        match known {
            Some(door) => Ok(door),
            None => self.read(|goal| Arc::new(goal.door())).await,
        }
    }

    /// Completes when the member is put out, or the grant is revoked or expires.
    pub async fn shuts_out(&self, member: MemberId, credential: Option<&Credential>) -> Refusal {
        let mut doors = self.door.subscribe();
        loop {
            let now = (self.post.clock)();
            let verdict = doors
                .borrow_and_update()
                .as_ref()
                .map(|door| door.admits(member, credential.map(|c| c.grant), now));
            if let Some(Err(refusal)) = verdict {
                return refusal;
            }
            let left_ms = credential
                .map_or(u32::MAX.into(), |credential| credential.expires.0.saturating_sub(now.0) + 1);
            let waited = tokio::time::timeout(Duration::from_millis(left_ms), doors.changed());
            if self.gone.run_until_cancelled(waited).await.is_none() {
                return Refusal::NoLongerAMember;
            }
        }
    }

    pub fn hear(&self, seat: SeatId) {
        self.heard.lock().insert(seat, (self.post.clock)());
    }

    pub async fn roster(&self, audience: MemberId) -> Result<Roster, Failure> {
        let heard = self.heard.lock().clone();
        let roster = |view: View| view.may_listen().map(|()| view.roster(|seat| heard.get(&seat).copied()));
        Ok(self.read(|goal| roster(goal.view(audience))).await??)
    }

    /// The inbox, as soon as it has news or `patience` runs out.
    pub async fn wait(
        &self,
        member: MemberId,
        grant: Option<GrantId>,
        after: Option<Consumed>,
        direct: bool,
        patience: Option<impl Future<Output = ()>>,
    ) -> Result<Inbox, Failure> {
        let (mut commits, mut patience) =
            (self.commits.subscribe(), pin!(futures::future::OptionFuture::from(patience)));
        let mut after = self
            .read(|goal| goal.view(member).may_listen().map(|()| goal.view(member).consumed(after)))
            .await??;
        loop {
            commits.mark_unchanged();
            let recent = self.read(|goal| {
                goal.view(member)
                    .notes_after(NoteId(after.note))
                    .map(|notes| goal.view(member).inbox(grant, after, &notes, direct))
            });
            let (inbox, behind) = match recent.await? {
                Some(inbox) => (inbox, false),
                None => {
                    let notes = self.store.notes(&self.id, NoteId(after.note), BACKLOG_PAGE).await?;
                    (
                        self.read(|goal| goal.view(member).inbox(grant, after, &notes, direct)).await?,
                        notes.len() == BACKLOG_PAGE,
                    )
                }
            };
            if inbox.news || (behind && !inbox.notes.is_empty()) {
                return Ok(inbox);
            }
            // Notes to others need not be read again.
            if inbox.notes.is_empty() {
                after.note = Consumed::parse(&inbox.cursor).map_or(after.note, |reached| reached.note);
            }
            if !behind {
                tokio::select! {
                    biased;
                    _ = &mut patience => return Ok(inbox),
                    _ = commits.changed() => {}
                }
            }
        }
    }
}
