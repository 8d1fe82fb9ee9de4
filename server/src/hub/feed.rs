//! Frames for each audience that is listening, and the memory that lets a stream resume.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use atelier_api::{Cursor, Destination, Frame, Gap, MemberId, MomentId, Reset, RowKey};
use atelier_kernel::{Changes, Goal};
use serde::Serialize;
use tokio::sync::broadcast;

/// How many commits back a stream can resume.
const JOURNAL: usize = 1_024;

/// How many frames a reader may fall behind before it gets a new snapshot instead.
const BACKLOG: usize = 256;

/// One event of the stream, serialised once for all who get it.
#[derive(Clone, Debug)]
pub struct Message {
    pub name: &'static str,
    pub cursor: Option<String>,
    pub data: Arc<str>,
}

impl Message {
    pub fn new(name: &'static str, data: &impl Serialize) -> Self {
        let data = serde_json::to_string(data).expect("wire types have string keys, and so always serialise");
        Self { name, cursor: None, data: data.into() }
    }

    fn frame(frame: &Frame) -> Self {
        Self { cursor: Some(frame.to.to_string()), ..Self::new("frame", frame) }
    }
}

#[derive(Clone, Debug)]
pub enum Resume {
    After(Cursor),
    /// With a new snapshot, and the reason for it if the client had one.
    Afresh(Option<Gap>),
}

pub struct Subscription {
    /// What brings the client up to now.
    pub first: Option<Message>,
    pub frames: broadcast::Receiver<Message>,
}

#[derive(Default)]
pub(super) struct Feeds {
    /// For each recent commit, the sequence number that it followed and the rows that it changed.
    journal: VecDeque<(u64, Vec<RowKey>)>,
    audiences: BTreeMap<MemberId, broadcast::Sender<Message>>,
}

impl Feeds {
    pub fn remember(&mut self, from: u64, rows: BTreeSet<RowKey>) {
        if self.journal.len() == JOURNAL {
            self.journal.pop_front();
        }
        self.journal.push_back((from, rows.into_iter().collect()));
    }

    pub fn publish(&mut self, goal: &Goal, from: u64, Changes { rows, moments, .. }: Changes) {
        let delivered = moments.iter().filter(|moment| moment.to != Destination::Nowhere);
        self.tell(goal, from, &rows, delivered.map(|moment| moment.id).collect());
        self.remember(from, rows);
    }

    /// Takes over the audiences of a state that has been dropped, which had been told as far as `from`.
    pub fn inherit(&mut self, dropped: Self, from: u64, goal: &Goal) {
        if let Some(rows) = self.changed_since(from) {
            self.audiences = dropped.audiences;
            if from < goal.seq() {
                self.tell(goal, from, &rows, vec![]);
            }
        }
    }

    fn tell(&mut self, goal: &Goal, from: u64, rows: &BTreeSet<RowKey>, cues: Vec<MomentId>) {
        self.audiences.retain(|&audience, feed| {
            let frame = || goal.view(audience).frame(from, rows.iter().copied(), cues.clone());
            feed.receiver_count() > 0 && feed.send(Message::frame(&frame())).is_ok()
        });
    }

    pub fn subscribe(&mut self, goal: &Goal, audience: MemberId, resume: Resume) -> Subscription {
        let view = goal.view(audience);
        let now = view.cursor();
        let reset = |gap| Message {
            cursor: Some(now.to_string()),
            ..Message::new("snapshot", &Reset { gap, snapshot: view.snapshot() })
        };
        let first = match resume {
            Resume::Afresh(gap) => Some(reset(gap)),
            Resume::After(cursor) if cursor == now => None,
            Resume::After(cursor)
                if cursor.goal != now.goal || cursor.audience != audience || cursor.seq > now.seq =>
            {
                Some(reset(Some(Gap::Foreign)))
            }
            Resume::After(cursor) => Some(match self.changed_since(cursor.seq) {
                Some(rows) => Message::frame(&view.frame(cursor.seq, rows, vec![])),
                None => reset(Some(Gap::Expired)),
            }),
        };
        let feed = self.audiences.entry(audience).or_insert_with(|| broadcast::Sender::new(BACKLOG));
        Subscription { first, frames: feed.subscribe() }
    }

    fn changed_since(&self, seq: u64) -> Option<BTreeSet<RowKey>> {
        let first = self.journal.partition_point(|(from, _)| *from <= seq).checked_sub(1)?;
        Some(self.journal.range(first..).flat_map(|(_, rows)| rows).copied().collect())
    }
}
