//! The draft of the next layout: its pieces, what stands in its way, and how it compares.

use glam::Vec2;

use crate::{Area, DeviceId, Forecast, Layout, Metres, wire::*};

/// One thing on a floor. An area's number is its place in its list, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Device(DeviceId),
    /// The equipment, and then the robot whose point it is.
    Access(DeviceId, DeviceId),
    Wall(usize),
    Zone(usize),
    Occupied(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Draft {
    pub layout: Layout,
    #[serde(flatten)]
    pub standing: DraftStanding,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DraftStanding {
    /// Rises with each save. It is 0 before the first.
    pub save: u64,
    /// The revision that new goals get.
    pub current: u32,
    /// Whether the draft differs from that.
    pub changed: bool,
    /// With any, it cannot be published.
    pub blockers: Vec<LayoutBlocker>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SaveDraft {
    /// The save that this one follows. If there has been another since, it is refused.
    pub follows: u64,
    pub layout: Layout,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LayoutBlocker {
    pub check: LayoutCheck,
    /// Null if it is about something that is missing.
    pub piece: Option<Piece>,
    pub cause: String,
    pub remedy: String,
    /// A place where the piece would pass this check. Nothing moves unless you move it.
    pub repair: Option<Metres>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LayoutCheck {
    Bounds,
    Collision,
    Clearance,
    Start,
    Access,
    Reachability,
    Equipment,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Publish {
    /// The save that was reviewed. If there has been another since, it is refused.
    pub save: u64,
}

/// A plan of the standard procedure, to rehearse on the draft and on the current revision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TrialPlan {
    pub samples: u32,
    /// Of each reaction.
    pub minutes: f64,
}

impl Default for TrialPlan {
    fn default() -> Self {
        Self { samples: 24, minutes: 3.0 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LayoutComparison {
    pub plan: TrialPlan,
    /// The draft's save, and the revision, that were compared.
    pub save: u64,
    pub revision: u32,
    pub current: Forecast,
    pub draft: Forecast,
}

impl LayoutComparison {
    pub fn verdict(&self) -> String {
        let gain = (self.current.duration_s as f64 / self.draft.duration_s as f64 - 1.0) * 100.0;
        let change = match gain {
            1.0.. => format!("{gain:.0} % more"),
            ..=-1.0 => format!("{:.0} % less", -gain),
            _ => "about the same".into(),
        };
        format!(
            "The draft delivers {change}. To get more, relieve its busiest device, {}.",
            self.draft.bottleneck
        )
    }

    /// Each measure's name, for the current revision and for the draft.
    pub fn rows(&self) -> [(&'static str, [String; 2]); 5] {
        let both = |words: &dyn Fn(&Forecast) -> String| [&self.current, &self.draft].map(words);
        [
            (
                "Samples an hour",
                both(&|it| format!("{:.1}", f64::from(self.plan.samples) * 3_600.0 / it.duration_s as f64)),
            ),
            ("Lab time", both(&|it| crate::wording::duration(it.duration_s))),
            ("Bottleneck", both(&|it| it.bottleneck.clone())),
            ("Bottleneck in use", both(&|it| format!("{:.0} %", 100.0 * it.bottleneck_busy))),
            ("Robot travel", both(&|it| format!("{} m", it.travel_m))),
        ]
    }
}

impl Piece {
    /// For an access point, its equipment.
    pub fn whole(self) -> Self {
        if let Self::Access(device, _) = self { Self::Device(device) } else { self }
    }
}

impl Layout {
    /// All but the access points.
    pub fn pieces(&self) -> impl Iterator<Item = Piece> + use<> {
        self.ids()
            .map(Piece::Device)
            .chain((0..self.walls.len()).map(Piece::Wall))
            .chain((0..self.occupied.len()).map(Piece::Occupied))
            .chain((0..self.zones.len()).map(Piece::Zone))
    }

    /// An access point's has no size. None if there is no such piece.
    pub fn area(&self, piece: Piece) -> Option<Area> {
        match piece {
            Piece::Device(device) => self.devices.get(device.index()).map(|_| self.footprint(device)),
            Piece::Access(device, robot) => Some(Area {
                at: self.place_of(device, self.access(device, robot)?).into(),
                size: [0.0; 2],
                turn_deg: 0.0,
            }),
            Piece::Wall(index) => self.walls.get(index).copied(),
            Piece::Zone(index) => self.zones.get(index).copied(),
            Piece::Occupied(index) => self.occupied.get(index).copied(),
        }
    }

    pub fn title(&self, piece: Piece) -> String {
        match piece {
            Piece::Device(device) => self.name(device).into(),
            Piece::Access(device, robot) => {
                format!("{}'s access point at {}", self.name(robot), self.name(device))
            }
            Piece::Wall(index) => format!("Wall {}", index + 1),
            Piece::Zone(index) => format!("Keep-out zone {}", index + 1),
            Piece::Occupied(index) => format!("Occupied area {}", index + 1),
        }
    }

    /// The pieces that a robot must go around.
    pub fn obstacles(&self) -> impl Iterator<Item = (Piece, Area)> {
        let fixed =
            self.pieces().filter(|piece| !matches!(piece, Piece::Device(device) if self.is_robot(*device)));
        fixed.filter_map(|piece| Some((piece, self.area(piece)?)))
    }

    /// The middle of the square in which a robot stops for a point.
    pub fn stop_for(point: Vec2) -> Vec2 {
        ((point / Self::CELL_M).floor() + 0.5) * Self::CELL_M
    }
}
