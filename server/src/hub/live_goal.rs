//! One goal in memory, and the ways to read it. Readers only ever see what is durable.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex as PlainMutex, PoisonError},
};

use atelier_api::{
    Content, ContentKind, Film, GoalId, LiveReply, MemberId, MomentId, MomentPage, NoteId, NotePage, SeatId,
    TaskId, VersionId, WallTime,
};
use atelier_kernel::{Changes, Door, Event, Goal, OWNER, Refusal};
use atelier_lab::Truth;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, broadcast, watch};

use super::{
    Failure,
    feed::{Feeds, Resume, Subscription},
    watcher::Watcher,
    writing::Pending,
};
use crate::{
    intake::Founding,
    store::{Checkpoint, Store, StoreError},
};

/// Loading replays at least this many events, so that streams can resume across a restart.
const RESUMABLE_EVENTS: u64 = 300;

const PAGE: usize = MomentPage::SIZE;

pub struct LiveGoal {
    pub id: GoalId,
    pub(super) store: Store,
    /// None until it is needed, and after a write that may have failed.
    pub(super) state: Mutex<Option<Loaded>>,
    pub(super) queue: PlainMutex<Vec<Pending>>,
    /// Held by the driver, so that there is only one.
    pub(super) driving: Arc<Mutex<()>>,
    pub(super) watcher: Watcher,
    /// Changes after each write.
    pub(super) commits: watch::Sender<()>,
    pub(super) summons: broadcast::Sender<GoalId>,
    /// The chat's reply in progress.
    pub reply: watch::Sender<Option<LiveReply>>,
    pub(super) door: watch::Sender<Option<Arc<Door>>>,
    /// When each seat last made any request. Reads leave nothing in the log.
    pub(super) heard: PlainMutex<HashMap<SeatId, WallTime>>,
    /// The space and the readings, which members read on every turn.
    shelf: PlainMutex<HashMap<VersionId, Arc<Content>>>,
}

pub(super) struct Loaded {
    pub goal: Goal,
    pub truth: Option<Truth>,
    pub feeds: Feeds,
    pub next_checkpoint: u64,
}

impl LiveGoal {
    pub(super) fn new(id: GoalId, store: Store, summons: broadcast::Sender<GoalId>) -> Arc<Self> {
        Arc::new(Self {
            id,
            store,
            state: Mutex::default(),
            queue: PlainMutex::default(),
            driving: Arc::default(),
            watcher: Watcher::default(),
            commits: watch::Sender::default(),
            summons,
            reply: watch::Sender::default(),
            door: watch::Sender::default(),
            heard: PlainMutex::default(),
            shelf: PlainMutex::default(),
        })
    }

    pub(super) async fn load(&self) -> Result<Loaded, StoreError> {
        let head = self.store.head(&self.id.0).await?;
        let Checkpoint { mut goal, next } =
            self.store.checkpoint(&self.id, head.saturating_sub(RESUMABLE_EVENTS)).await?;
        let mut feeds = Feeds::default();
        let span = (goal.seq(), head);
        let apply = |event: Event, at| {
            let (from, mut changes) = (goal.seq(), Changes::default());
            goal.apply(&event, at, &mut changes);
            feeds.remember(from, changes.rows);
        };
        self.store.replay(&self.id.0, span, apply).await?;
        self.door.send_replace(Some(goal.door().into()));
        Ok(Loaded { goal, truth: self.store.truth(&self.id).await?, feeds, next_checkpoint: next })
    }

    pub(super) async fn lock(&self) -> Result<MappedMutexGuard<'_, Loaded>, Failure> {
        let mut state = self.state.lock().await;
        let loaded = match state.take() {
            Some(loaded) => loaded,
            None => self.load().await?,
        };
        Ok(MutexGuard::map(state, |state| state.insert(loaded)))
    }

    pub async fn read<T>(&self, look: impl FnOnce(&Goal) -> T) -> Result<T, Failure> {
        Ok(look(&self.lock().await?.goal))
    }

    /// Completes once the goal is so.
    pub async fn until(&self, holds: impl Fn(&Goal) -> bool) {
        let mut commits = self.commits.subscribe();
        while !self.read(&holds).await.unwrap_or(false) {
            let _ = commits.changed().await;
        }
    }

    pub async fn subscribe(&self, audience: MemberId, resume: Resume) -> Result<Subscription, Failure> {
        let Loaded { goal, feeds, .. } = &mut *self.lock().await?;
        Ok(feeds.subscribe(goal, audience, resume))
    }

    /// What it would take to run the goal again.
    pub async fn founding(&self) -> Result<Founding, Failure> {
        let lab = self.read(|goal| goal.view(OWNER).goal_row().lab).await?;
        let history = match lab.and_then(|lab| lab.history) {
            Some(version) => self.content(version).await?.readings().cloned(),
            None => None,
        };
        let loaded = self.lock().await?;
        Ok(Founding { charter: loaded.goal.charter().clone(), truth: loaded.truth.clone(), history })
    }

    /// The exact bytes that the version's digest names.
    pub async fn bytes(&self, version: VersionId) -> Result<Vec<u8>, Failure> {
        let digest = self.read(|goal| goal.digest_of(version).cloned()).await??;
        Ok(self.store.artifact(&digest).await?)
    }

    pub async fn content(&self, version: VersionId) -> Result<Arc<Content>, Failure> {
        let shelf = || self.shelf.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(content) = shelf().get(&version) {
            return Ok(content.clone());
        }
        let content: Arc<Content> =
            serde_json::from_slice(&self.bytes(version).await?).map_err(StoreError::from)?;
        if matches!(content.kind(), ContentKind::Space | ContentKind::Readings) {
            shelf().insert(version, content.clone());
        }
        Ok(content)
    }

    /// What was known at a moment. It uses `apply` alone, so it starts nothing.
    pub async fn as_it_was(&self, moment: MomentId) -> Result<Goal, Failure> {
        let seq = self
            .store
            .seq_of(&self.id, moment)
            .await?
            .ok_or(Refusal::Unknown { what: "moment", id: moment.0 })?;
        self.replay((seq, seq), |_, _| {}).await
    }

    pub async fn film(&self, run: TaskId) -> Result<Film, Failure> {
        let mut filming = self.read(|goal| goal.filming(run)).await??;
        let (first, last) = filming.span;
        self.replay((first - 1, last), |goal, changes| filming.see(goal, changes)).await?;
        Ok(filming.finish())
    }

    /// Gives the goal at `last`. `watch` sees it after each event since `after`, and maybe some before.
    async fn replay(
        &self,
        (after, last): (u64, u64),
        mut watch: impl FnMut(&Goal, &Changes) + Send,
    ) -> Result<Goal, Failure> {
        let mut goal = self.store.checkpoint(&self.id, after).await?.goal;
        let span = (goal.seq(), last);
        let apply = |event: Event, at| {
            let mut changes = Changes::default();
            goal.apply(&event, at, &mut changes);
            watch(&goal, &changes);
        };
        self.store.replay(&self.id.0, span, apply).await?;
        Ok(goal)
    }

    pub async fn notes(&self, audience: MemberId, after: NoteId) -> Result<NotePage, Failure> {
        let (notes, next) = paged(self.store.notes(&self.id, after, PAGE + 1).await?, |note| note.id);
        let notes =
            self.read(|goal| notes.iter().map(|note| goal.view(audience).note_row(note)).collect()).await?;
        Ok(NotePage { notes, next })
    }

    pub async fn moments(&self, after: MomentId) -> Result<MomentPage, Failure> {
        let (moments, next) = paged(self.store.moments(&self.id, after, PAGE + 1).await?, |moment| moment.id);
        Ok(MomentPage { moments, next })
    }
}

/// `items` holds one more than a page if there is another page.
fn paged<T, Id>(mut items: Vec<T>, id: fn(&T) -> Id) -> (Vec<T>, Option<Id>) {
    let more = items.len() > PAGE;
    items.truncate(PAGE);
    let next = items.last().filter(|_| more).map(id);
    (items, next)
}
