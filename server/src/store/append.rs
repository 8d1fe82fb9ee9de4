//! The rows that one append writes.

use std::collections::BTreeSet;

use atelier_api::{Digest, GoalId, WallTime};
use atelier_kernel::{
    Commit, Duty, EVENT_FORMAT, Goal, OWNER,
    checkpoint::{BUILD, Saved},
    digest, workspace,
};
use atelier_lab::Truth;
use serde::Serialize;

use super::read::WORKSPACE_LOG;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Table {
    Events,
    Artifacts,
    Truths,
    Receipts,
    Goals,
    Notes,
    Moments,
    Checkpoints,
    CheckpointPages,
}

impl Table {
    /// The table's name, and what to do about a row that is already there.
    pub fn sql(self) -> (&'static str, &'static str) {
        match self {
            Self::Events => ("events", "ON CONFLICT DO NOTHING"),
            Self::Artifacts => ("artifacts", "ON CONFLICT DO NOTHING"),
            Self::Truths => ("truths", ""),
            Self::Receipts => ("receipts", "ON CONFLICT DO NOTHING"),
            Self::Goals => (
                "goals",
                "ON CONFLICT (id) DO UPDATE SET seq = excluded.seq, due = excluded.due, needs = excluded.needs, observed = excluded.observed, summary = excluded.summary",
            ),
            Self::Notes => ("notes", ""),
            Self::Moments => ("moments", ""),
            Self::Checkpoints => ("checkpoints", "ON CONFLICT DO NOTHING"),
            Self::CheckpointPages => ("checkpoint_pages", "ON CONFLICT DO NOTHING"),
        }
    }
}

pub(super) enum Cell {
    Text(String),
    Number(i64),
    Bytes(Vec<u8>),
}

fn text(text: impl ToString) -> Cell {
    Cell::Text(text.to_string())
}

fn number(number: impl Into<u64>) -> Cell {
    Cell::Number(number.into() as i64)
}

fn json(value: &impl Serialize) -> Cell {
    Cell::Text(serde_json::to_string(value).expect("stored types have string keys, and so always serialise"))
}

/// An idempotency key, and the request that it was first used for.
#[derive(Clone, Debug)]
pub struct KeyedRequest {
    pub key: Digest,
    pub request: Digest,
}

/// Consecutive events of one log, and what is derived from them. It is written whole or not at all.
pub struct Append {
    pub(super) log: String,
    /// The leases that its steps were taken under, each with its holder.
    pub(super) fences: BTreeSet<(Duty, String)>,
    pub(super) rows: Vec<(Table, Vec<Cell>)>,
}

impl Append {
    pub fn to(goal: &GoalId) -> Self {
        Self { log: goal.0.clone(), fences: BTreeSet::new(), rows: vec![] }
    }

    pub fn to_workspace(seq: u64, at: WallTime, event: &workspace::Event) -> Self {
        let mut append = Self::to(&GoalId(WORKSPACE_LOG.into()));
        append.event(seq, at, format!("workspace.{}", <&str>::from(event)), event);
        append
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn fence(&mut self, duty: Duty, holder: &str) {
        self.fences.insert((duty, holder.into()));
    }

    pub fn commit(&mut self, commit: Commit, keyed: Option<&KeyedRequest>) {
        for (seq, event) in (commit.follows() + 1..).zip(&commit.events) {
            self.event(seq, commit.at, event.kind(), event);
        }
        for body in commit.bodies {
            self.row(Table::Artifacts, [Cell::Text(body.digest.0), Cell::Bytes(body.bytes)]);
        }
        for note in &commit.changes.notes {
            self.row(Table::Notes, [number(note.id.0), json(note)]);
        }
        for moment in &commit.changes.moments {
            self.row(Table::Moments, [number(moment.id.0), number(commit.receipt.seq), json(moment)]);
        }
        if let Some(KeyedRequest { key, request }) = keyed {
            self.row(Table::Receipts, [text(&key.0), text(&request.0), json(&commit.receipt)]);
        }
    }

    /// A signed request is kept by digest, as an artifact is.
    pub fn proof(&mut self, proof: Option<&[u8]>) {
        if let Some(bytes) = proof {
            self.row(Table::Artifacts, [Cell::Text(digest(bytes).0), Cell::Bytes(bytes.into())]);
        }
    }

    pub fn truth(&mut self, truth: Option<&Truth>) {
        if let Some(truth) = truth {
            self.row(Table::Truths, [json(truth)]);
        }
    }

    /// Ends the append with the goal's index row, and with a checkpoint if one is due. Gives the
    /// sequence number at which the next one is.
    pub fn close(&mut self, goal: &mut Goal, checkpoint_at: u64) -> u64 {
        let view = goal.view(OWNER);
        let summary = view.summary();
        let counts = [
            summary.created.0,
            goal.seq(),
            goal.needs_a_server().into(),
            view.needs().len() as u64,
            goal.observed_through(),
        ];
        self.row(Table::Goals, counts.map(number).into_iter().chain([json(&summary)]));
        self.checkpoint(goal, checkpoint_at)
    }

    /// Gives the sequence number at which the next is due.
    pub fn checkpoint(&mut self, goal: &mut Goal, due_at: u64) -> u64 {
        if goal.seq() < due_at {
            return due_at;
        }
        let Saved { root, new_pages } = goal.save();
        let next = super::Checkpoint::next_after(goal.seq(), root.len());
        self.row(Table::Checkpoints, [text(BUILD), number(goal.seq()), Cell::Bytes(root)]);
        for (digest, bytes) in new_pages {
            self.row(
                Table::CheckpointPages,
                [text(BUILD), Cell::Text(digest.0), Cell::Bytes(bytes.to_vec())],
            );
        }
        next
    }

    fn event(&mut self, seq: u64, at: WallTime, kind: String, event: &impl Serialize) {
        self.row(
            Table::Events,
            [number(seq), number(at.0), Cell::Text(kind), number(EVENT_FORMAT), json(event)],
        );
    }

    fn row(&mut self, table: Table, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push((table, [text(&self.log)].into_iter().chain(cells).collect()));
    }
}
