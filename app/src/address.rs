//! What the URL holds beyond the goal: the selection and the replay position.

use std::fmt;

use atelier_api::{MemberId, MomentId, RowKey, TaskId, VersionId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub selected: Option<RowKey>,
    pub at: Option<MomentId>,
}

impl Address {
    /// From a query such as `select=version-12&at=40`. What makes no sense is left out.
    pub fn parse(query: &str) -> Self {
        let pairs = || query.trim_start_matches('?').split('&').filter_map(|pair| pair.split_once('='));
        let value = |name| pairs().find(|(key, _)| *key == name).map(|(_, value)| value);
        Self {
            selected: value("select").and_then(selection),
            at: value("at").and_then(|at| at.parse().ok()).map(MomentId),
        }
    }
}

fn selection(text: &str) -> Option<RowKey> {
    let (kind, id) = text.split_once('-').unwrap_or((text, "0"));
    let id = id.parse().ok()?;
    Some(match kind {
        "conclusion" => RowKey::Conclusion,
        "member" => RowKey::Member(MemberId(id)),
        "task" => RowKey::Task(TaskId(id)),
        "version" => RowKey::Version(VersionId(id)),
        "moment" => RowKey::Moment(MomentId(id)),
        _ => return None,
    })
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let selected = self.selected.and_then(|selected| match selected {
            RowKey::Conclusion => Some("select=conclusion".into()),
            RowKey::Member(id) => Some(format!("select=member-{id}")),
            RowKey::Task(id) => Some(format!("select=task-{id}")),
            RowKey::Version(id) => Some(format!("select=version-{id}")),
            RowKey::Moment(id) => Some(format!("select=moment-{id}")),
            RowKey::Goal | RowKey::Round(_) | RowKey::Note(_) => None,
        });
        let parts: Vec<String> = selected.into_iter().chain(self.at.map(|at| format!("at={at}"))).collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "?{}", parts.join("&")) }
    }
}
