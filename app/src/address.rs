//! What the URL holds beyond the goal: the view, the selection and the replay position.

use std::fmt;

use atelier_api::{
    DeviceId, HumanTaskId, MemberId, MomentId, RackId, RehearsalId, RowKey, TaskId, VersionId,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub selected: Option<RowKey>,
    pub at: Option<MomentId>,
    pub reel: Option<Reel>,
    pub scale: Scale,
    /// Whether the Work scale shows settled tasks too.
    pub everything: bool,
    /// A member of the cluster that is open.
    pub open: Option<MemberId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Scale {
    #[default]
    Team,
    Work,
    Evidence,
}

impl Scale {
    pub const ALL: [Self; 3] = [Self::Team, Self::Work, Self::Evidence];

    pub fn label(self) -> &'static str {
        ["Team", "Work", "Evidence"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tab {
    Studio,
    Lab,
    Bench,
    Evidence,
    Chat,
}

/// A film that the lab's page shows in place of the goal's own floor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reel {
    Rehearsal(RehearsalId),
    Run(TaskId),
    Tour(TaskId),
}

impl Tab {
    /// What follows the goal's id.
    pub fn path(self) -> &'static str {
        match self {
            Self::Studio => "",
            Self::Lab => "/lab",
            Self::Bench => "/bench",
            Self::Evidence => "/evidence",
            Self::Chat => "/chat",
        }
    }

    pub fn label(self) -> &'static str {
        ["Studio", "Lab", "Bench", "Evidence", "Chat"][self as usize]
    }

    /// `bench` is None for a goal with no lab.
    pub fn of_lab(bench: Option<bool>) -> Option<Self> {
        bench.map(|bench| if bench { Self::Bench } else { Self::Lab })
    }
}

impl Address {
    /// A selected member holds their cluster open, so closing it lets go of them.
    pub fn opening(self, open: Option<MemberId>) -> Self {
        Self {
            open,
            selected: self.selected.filter(|key| open.is_some() || !matches!(key, RowKey::Member(_))),
            ..self
        }
    }

    /// From a query such as `select=version-12&at=40`. What makes no sense is left out.
    pub fn parse(query: &str) -> Self {
        let pairs = || query.trim_start_matches('?').split('&').filter_map(|pair| pair.split_once('='));
        let value = |name| pairs().find(|(key, _)| *key == name).map(|(_, value)| value);
        let id = |name| value(name).and_then(|id| id.parse().ok());
        let rehearsal = id("rehearsal").map(RehearsalId).map(Reel::Rehearsal);
        let [run, tour] = [id("run"), id("tour")].map(|task| task.map(TaskId));
        Self {
            selected: value("select").and_then(selection),
            scale: Scale::ALL
                .into_iter()
                .find(|scale| value("scale").is_some_and(|name| name.eq_ignore_ascii_case(scale.label())))
                .unwrap_or_default(),
            everything: value("show") == Some("all"),
            open: id("open").map(MemberId),
            at: id("at").map(MomentId),
            reel: rehearsal.or(run.map(Reel::Run)).or(tour.map(Reel::Tour)),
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
        "device" => RowKey::Device(DeviceId(id)),
        "rack" => RowKey::Rack(RackId(id)),
        "human" => RowKey::HumanTask(HumanTaskId(id)),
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
            RowKey::Device(id) => Some(format!("select=device-{id}")),
            RowKey::Rack(id) => Some(format!("select=rack-{id}")),
            RowKey::HumanTask(id) => Some(format!("select=human-{id}")),
            _ => None,
        });
        let reel = self.reel.map(|reel| match reel {
            Reel::Rehearsal(id) => format!("rehearsal={id}"),
            Reel::Run(task) => format!("run={task}"),
            Reel::Tour(task) => format!("tour={task}"),
        });
        let scale =
            (self.scale != Scale::Team).then(|| format!("scale={}", self.scale.label().to_ascii_lowercase()));
        let studio = [
            scale,
            self.everything.then(|| "show=all".into()),
            self.open.map(|member| format!("open={member}")),
        ];
        let parts: Vec<String> = selected
            .into_iter()
            .chain(self.at.map(|at| format!("at={at}")))
            .chain(reel)
            .chain(studio.into_iter().flatten())
            .collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "?{}", parts.join("&")) }
    }
}
