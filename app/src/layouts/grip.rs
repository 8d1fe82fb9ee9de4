//! What the pointer holds, and what moving it does.

use atelier_api::{Area, DeviceId, Layout, Piece};
use atelier_scene::Vec2;

use super::edits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gesture {
    Idle,
    /// The pointer is down on something, and has not moved it yet. `from` is in metres.
    Holding {
        grip: Grip,
        from: Vec2,
    },
    Dragging {
        grip: Grip,
        from: Vec2,
    },
    /// The next click puts this robot's access point there.
    Placing {
        device: DeviceId,
        robot: DeviceId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grip {
    Whole(Piece),
    WallEnd { wall: usize, end: usize },
}

impl Grip {
    pub fn piece(self) -> Piece {
        match self {
            Self::Whole(piece) => piece,
            Self::WallEnd { wall, .. } => Piece::Wall(wall),
        }
    }

    /// What can be dragged on its own while a piece is selected, and where each is.
    pub fn handles(layout: &Layout, selected: Option<Piece>) -> Vec<(Self, Vec2)> {
        match selected.map(Piece::whole).and_then(|piece| Some((piece, layout.area(piece)?))) {
            Some((Piece::Wall(wall), area)) => {
                (0..2).map(|end| (Self::WallEnd { wall, end }, area.ends()[end])).collect()
            }
            Some((Piece::Device(device), _)) => {
                let placed = &layout.devices[device.index()];
                let points = placed.access.iter().filter(|_| placed.served);
                points
                    .map(|point| {
                        (Self::Whole(Piece::Access(device, point.robot)), layout.place_of(device, point))
                    })
                    .collect()
            }
            _ => vec![],
        }
    }

    /// `slack` is how near counts as on it. Of several pieces, it takes the smallest.
    pub fn at(layout: &Layout, selected: Option<Piece>, point: Vec2, slack: f32) -> Option<Self> {
        let handle =
            Self::handles(layout, selected).into_iter().find(|(_, at)| at.distance(point) <= 0.13 + slack);
        let under = layout
            .pieces()
            .filter_map(|piece| Some((piece, layout.area(piece)?)))
            .filter(|(_, area)| area.distance(point) <= slack);
        let side = |area: &Area| area.size[0].min(area.size[1]);
        handle
            .map(|(grip, _)| grip)
            .or_else(|| Some(Self::Whole(under.min_by(|a, b| side(&a.1).total_cmp(&side(&b.1)))?.0)))
    }

    pub fn drag(self, layout: &mut Layout, shift: Vec2, snaps: bool) {
        let (piece, floor) = (self.piece(), Vec2::from(layout.size));
        let Some(area) = layout.area(piece) else { return };
        match self {
            Self::Whole(_) => {
                let to = (Vec2::from(area.at) + shift).clamp(Vec2::ZERO, floor);
                edits::move_to(layout, piece, if snaps { edits::snapped(layout, piece, to) } else { to });
            }
            Self::WallEnd { end, .. } => {
                let mut ends = area.ends();
                let to = (ends[end] + shift).clamp(Vec2::ZERO, floor);
                ends[end] = if snaps { edits::fine(to) } else { to };
                edits::reshape(layout, piece, Area::between(ends[0], ends[1], area.size[1]));
            }
        }
    }
}
