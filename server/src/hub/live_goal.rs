//! One goal in memory, and the ways to read it. Readers only ever see what is durable.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use atelier_api::{
    Content, ContentKind, Film, GoalId, LiveReply, MemberId, MomentId, MomentPage, NoteId, NotePage, SeatId,
    TaskId, VersionId, WallTime,
};
use atelier_kernel::{Changes, Door, Duty, Event, Goal, OWNER, Past, Refusal};
use atelier_lab::Truth;
use parking_lot::Mutex as PlainMutex;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard, watch};
use tokio_util::sync::CancellationToken;

use super::{
    Failure, Post,
    feed::{Feeds, Resume, Subscription},
    watcher::Watcher,
    writing::Pending,
};
use crate::{
    intake::Founding,
    store::{Append, Checkpoint, Store, StoreError},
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
    pub(super) post: Arc<Post>,
    /// Those of its drivers that are this process's to run.
    pub(super) duties: watch::Sender<BTreeSet<Duty>>,
    /// For when it is deleted.
    pub gone: CancellationToken,
    /// These two mirror the state, for those who must not wait for its lock. `seq` is 0 while there is none.
    pub(super) seq: AtomicU64,
    pub(super) is_chatting: AtomicBool,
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
    pub(super) fn new(id: GoalId, store: Store, post: Arc<Post>) -> Arc<Self> {
        Arc::new(Self {
            id,
            store,
            state: Mutex::default(),
            queue: PlainMutex::default(),
            driving: Arc::default(),
            watcher: Watcher::default(),
            commits: watch::Sender::default(),
            duties: watch::Sender::new(Duty::ALL.into_iter().filter(|_| post.sharing.is_none()).collect()),
            post,
            gone: CancellationToken::new(),
            seq: AtomicU64::default(),
            is_chatting: AtomicBool::default(),
            reply: watch::Sender::default(),
            door: watch::Sender::default(),
            heard: PlainMutex::default(),
            shelf: PlainMutex::default(),
        })
    }

    pub(super) async fn load(&self) -> Result<Loaded, StoreError> {
        let head = self.store.head_of(&self.id).await.inspect_err(|error| {
            if matches!(error, StoreError::Gone) {
                self.gone.cancel();
            }
        })?;
        let Checkpoint { mut goal, mut next } =
            self.store.checkpoint(&self.id, head.saturating_sub(RESUMABLE_EVENTS)).await?;
        // An upgrade or an import leaves no checkpoints, and only the first load should pay for that.
        let lacks_checkpoints = head - goal.seq() > 3 * (next - goal.seq());
        let (mut feeds, mut checkpoints, span) = (Feeds::default(), Append::to(&self.id), (goal.seq(), head));
        let apply = |event: Event, at| {
            let (from, mut changes) = (goal.seq(), Changes::default());
            goal.apply(&event, at, &mut changes);
            feeds.remember(from, changes.rows);
            if lacks_checkpoints {
                next = checkpoints.checkpoint(&mut goal, next);
            }
        };
        self.store.replay(&self.id.0, span, apply).await?;
        // It was being deleted meanwhile.
        (goal.seq() == head).then_some(()).ok_or(StoreError::Gone)?;
        if !checkpoints.is_empty() {
            let _ = self.store.append(checkpoints).await;
        }
        let truth = self.store.truth(&self.id).await?;
        self.mirror(&goal, true);
        Ok(Loaded { goal, truth, feeds, next_checkpoint: next })
    }

    pub(super) fn mirror(&self, goal: &Goal, door_changed: bool) {
        if door_changed {
            self.door.send_replace(Some(goal.door().into()));
        }
        self.is_chatting.store(goal.is_chatting(), Ordering::Relaxed);
        self.seq.store(goal.seq(), Ordering::Release);
    }

    pub(super) async fn lock(&self) -> Result<MappedMutexGuard<'_, Loaded>, Failure> {
        let mut state = self.state.lock().await;
        let loaded = match state.take() {
            _ if self.gone.is_cancelled() => return Err(Failure::NoSuchGoal),
            Some(loaded) => loaded,
            None => self.load().await?,
        };
        Ok(MutexGuard::map(state, |state| state.insert(loaded)))
    }

    /// Takes in what other servers have committed, up to `head`.
    pub(super) async fn follow(self: &Arc<Self>, head: u64) -> Result<(), Failure> {
        if self.post.sharing.is_some() && self.seq.load(Ordering::Acquire) < head {
            let mut loaded = self.lock().await?;
            self.catch_up(&mut loaded, head).await?;
            self.stir(&loaded.goal);
        }
        Ok(())
    }

    pub(super) async fn catch_up(
        &self,
        Loaded { goal, feeds, .. }: &mut Loaded,
        head: u64,
    ) -> Result<(), StoreError> {
        let (from, mut events, mut changes) = (goal.seq(), vec![], Changes::default());
        if from < head {
            // All are read before any is applied, so that no failure leaves half of a commit.
            self.store.replay(&self.id.0, (from, head), |event: Event, at| events.push((event, at))).await?;
            (from + events.len() as u64 == head).then_some(()).ok_or(StoreError::Gone)?;
            events.iter().for_each(|(event, at)| goal.apply(event, *at, &mut changes));
            self.mirror(goal, changes.door);
            feeds.publish(goal, from, changes);
        }
        Ok(())
    }

    /// Tells whoever acts on the state that it has changed.
    pub(super) fn stir(self: &Arc<Self>, goal: &Goal) {
        if goal.is_driven() {
            self.drive();
        }
        if goal.running_models().next().is_some() {
            let _ = self.post.summons.send(self.id.clone());
        }
        self.commits.send_replace(());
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
        Ok(self.store.artifact(&self.id, &digest).await?)
    }

    pub async fn content(&self, version: VersionId) -> Result<Arc<Content>, Failure> {
        let shelf = || self.shelf.lock();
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
    pub async fn as_it_was(&self, moment: MomentId, audience: MemberId) -> Result<Past, Failure> {
        let seq = self
            .store
            .seq_of(&self.id, moment)
            .await?
            .ok_or(Refusal::Unknown { what: "moment", id: moment.0 })?;
        let earlier = self.replay((seq, seq), |_, _| {}).await?;
        self.read(|goal| goal.recall(earlier, audience)).await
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
        self.read(|goal| goal.view(audience).may_listen()).await??;
        let (notes, next) = paged(self.store.notes(&self.id, after, PAGE + 1).await?, |note| note.id);
        let notes =
            self.read(|goal| notes.iter().map(|note| goal.view(audience).note_row(note)).collect()).await?;
        Ok(NotePage { notes, next })
    }

    pub async fn moments(&self, audience: MemberId, after: MomentId) -> Result<MomentPage, Failure> {
        let (moments, next) = paged(self.store.moments(&self.id, after, PAGE + 1).await?, |moment| moment.id);
        let moments = self
            .read(|goal| moments.iter().map(|moment| goal.view(audience).moment_row(moment)).collect())
            .await?;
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
