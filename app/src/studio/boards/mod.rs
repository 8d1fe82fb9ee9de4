//! The Work and Evidence scales: rows as cards, with their words.

mod evidence;
mod work;

use atelier_api::{Brief, Replica, RowKey, Standing, TaskId, TaskRow, TaskState};
use atelier_scene::{
    Sign, Vec2,
    board::{Board, Card, Link},
};
pub use evidence::evidence;
pub use work::work;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spread {
    pub board: Board,
    /// For each of the board's cards.
    pub faces: Vec<Face>,
    /// The cell to look at first.
    pub focus: Vec2,
    /// What it shows, and what it leaves out.
    pub remark: String,
    /// With no cards: why, and what to do.
    pub vacancy: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Face {
    pub opens: RowKey,
    pub title: String,
    /// Each with its tone.
    pub lines: Vec<(&'static str, String)>,
}

impl Spread {
    fn new(card_size: [f32; 2], column_gap: f32) -> Self {
        Self {
            board: Board { card_size: card_size.into(), column_gap, ..Default::default() },
            ..Default::default()
        }
    }

    fn add(&mut self, card: Card, opens: RowKey, title: String, lines: Vec<(&'static str, String)>) -> usize {
        self.board.cards.push(card);
        self.faces.push(Face { opens, title, lines });
        self.faces.len() - 1
    }

    fn link(&mut self, from: usize, to: usize, sign: Option<Sign>, lit: bool) {
        self.board.links.push(Link { from, to, sign, lit });
    }
}

pub fn sign_of(standing: Standing) -> Option<Sign> {
    match standing {
        Standing::Contested | Standing::Stale | Standing::Doubted => Some(Sign::Alarm),
        Standing::Rejected => Some(Sign::Cross),
        Standing::Accepted => Some(Sign::Tick),
        Standing::Adopted => Some(Sign::Square),
        Standing::Unreviewed => Some(Sign::Diamond),
        Standing::Recorded | Standing::Draft | Standing::Superseded => None,
    }
}

fn has_failed(task: &TaskRow) -> bool {
    matches!(task.state, TaskState::Failed | TaskState::Lapsed)
}

/// A challenge or a review is shown on the task whose result it checks.
fn host_of(rows: &Replica, task: &TaskRow) -> TaskId {
    match task.brief {
        Brief::Challenge { version } | Brief::Review { version } => {
            rows.version(version).and_then(|version| version.task)
        }
        _ => None,
    }
    .unwrap_or(task.id)
}

fn task_in_focus(rows: &Replica, subject: Option<RowKey>) -> Option<TaskId> {
    match subject? {
        RowKey::Task(id) => rows.task(id).map(|task| host_of(rows, task)),
        RowKey::Version(id) => rows.version(id)?.task,
        RowKey::Member(id) => {
            let theirs =
                rows.tasks.iter().filter(|task| task.assignee == Some(id) && task.brief != Brief::Question);
            theirs.max_by_key(|task| (has_failed(task), task.state.is_owed())).map(|task| host_of(rows, task))
        }
        RowKey::Conclusion => rows.version(rows.conclusion.as_ref()?.findings.last()?.version)?.task,
        _ => None,
    }
}
