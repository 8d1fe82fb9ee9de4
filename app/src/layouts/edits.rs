//! Each edit, as a change to a layout. Numbers are kept within what the server will store.

use std::ops::RangeInclusive;

use atelier_api::{AccessPoint, Area, Detector, DeviceId, DeviceKind, Layout, Metres, Piece, Placement};
use atelier_scene::Vec2;

const WALL_M: f32 = 0.12;

/// Walls and areas snap to half of the robots' grid.
const FINE_M: f32 = Layout::CELL_M / 2.0;

#[derive(Clone, Copy)]
pub enum Addition {
    Device { model: usize },
    Wall,
    Occupied,
    Zone,
}

/// To the millimetre, so that files stay readable.
pub fn tidy(value: f32, range: RangeInclusive<f32>) -> f32 {
    (value.clamp(*range.start(), *range.end()) * 1_000.0).round() / 1_000.0 + 0.0
}

pub fn tidy_place(place: Vec2) -> Metres {
    place.to_array().map(|value| tidy(value, Layout::PLACE_M))
}

pub fn fine(point: Vec2) -> Vec2 {
    (point / FINE_M).round() * FINE_M
}

/// A device keeps its model's size. An access point takes along any others in the same place.
pub fn reshape(layout: &mut Layout, piece: Piece, Area { at, size, turn_deg }: Area) {
    let area = Area {
        at: tidy_place(at.into()),
        size: size.map(|side| tidy(side, Layout::SIDE_M)),
        turn_deg: tidy(180.0 - (180.0 - turn_deg).rem_euclid(360.0), -180.0..=180.0),
    };
    match piece {
        Piece::Device(device) => {
            let placed = &mut layout.devices[device.index()];
            (placed.at, placed.turn_deg) = (area.at, area.turn_deg);
        }
        Piece::Access(device, robot) => {
            let (from, to) = (
                layout.access(device, robot).map(|point| point.offset),
                offset_for(layout, device, at.into()),
            );
            layout.devices[device.index()]
                .access
                .iter_mut()
                .filter(|point| Some(point.offset) == from)
                .for_each(|point| point.offset = to);
        }
        Piece::Wall(index) => layout.walls[index] = area,
        Piece::Zone(index) => layout.zones[index] = area,
        Piece::Occupied(index) => layout.occupied[index] = area,
    }
}

pub fn offset_for(layout: &Layout, device: DeviceId, place: Vec2) -> Metres {
    tidy_place(layout.footprint(device).local_from_floor(place))
}

pub fn move_to(layout: &mut Layout, piece: Piece, to: Vec2) {
    if let Some(area) = layout.area(piece) {
        reshape(layout, piece, Area { at: to.into(), ..area });
    }
}

/// The nearest place on the grid. Equipment is placed so that a robot can stop squarely in front of it.
pub fn snapped(layout: &Layout, piece: Piece, to: Vec2) -> Vec2 {
    let Some(area) = layout.area(piece).map(|area| Area { at: to.into(), ..area }) else { return to };
    let (anchor, snap): (Vec2, fn(Vec2) -> Vec2) = match piece {
        Piece::Device(device) if !layout.is_robot(device) => {
            (area.floor_from_local(front(&area).into()), Layout::stop_for)
        }
        Piece::Device(_) | Piece::Access(..) => (to, Layout::stop_for),
        Piece::Wall(_) => (area.ends()[0], fine),
        Piece::Zone(_) | Piece::Occupied(_) => (area.bounds()[0], fine),
    };
    to + snap(anchor) - anchor
}

/// Where a robot would stand, as an offset.
fn front(footprint: &Area) -> Metres {
    [0.0, (footprint.size[1] + Layout::CELL_M) / 2.0]
}

pub fn rotate(layout: &mut Layout, piece: Piece, snaps: bool) {
    let Some(area) = layout.area(piece) else { return };
    reshape(layout, piece, Area { turn_deg: area.turn_deg + 90.0, ..area });
    if snaps {
        // A quarter turn leaves it midway between two places. Leaning each way in turn brings it back after four.
        let lean = Vec2::splat(0.01 * (2.0 * area.turn_deg).to_radians().cos().signum());
        move_to(layout, piece, snapped(layout, piece, Vec2::from(area.at) + lean));
    }
}

pub fn remove(layout: &mut Layout, piece: Piece) {
    match piece {
        Piece::Device(gone) => {
            layout.devices.remove(gone.index());
            for access in layout.devices.iter_mut().map(|placed| &mut placed.access) {
                access.retain(|point| point.robot != gone);
                access.iter_mut().filter(|point| point.robot > gone).for_each(|point| point.robot.0 -= 1);
            }
        }
        Piece::Access(device, robot) => {
            layout.devices[device.index()].access.retain(|point| point.robot != robot)
        }
        Piece::Wall(index) => _ = layout.walls.remove(index),
        Piece::Zone(index) => _ = layout.zones.remove(index),
        Piece::Occupied(index) => _ = layout.occupied.remove(index),
    }
}

/// It starts beside the equipment's other points, or else at its front, and for every use.
pub fn give_access(layout: &mut Layout, device: DeviceId, robot: DeviceId) {
    if layout.access(device, robot).is_none() && layout.can_serve(robot, device) {
        let (usual, access) = (front(&layout.footprint(device)), &mut layout.devices[device.index()].access);
        let offset = access.first().map_or(usual, |point| point.offset);
        access.push(AccessPoint { robot, offset, delivery: true, operation: true, pickup: true });
    }
}

/// Equipment that has no points gets one for each robot that can serve it.
pub fn set_service(layout: &mut Layout, device: DeviceId, served: bool) {
    layout.devices[device.index()].served = served;
    if served && layout.devices[device.index()].access.is_empty() {
        layout
            .of_kind(DeviceKind::Robot)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|robot| give_access(layout, device, robot));
    }
}

pub fn is_taken(layout: &Layout, name: &str) -> bool {
    layout.devices.iter().any(|placed| placed.name.to_lowercase() == name.to_lowercase())
}

/// On the open floor nearest to `near`.
pub fn add(layout: &mut Layout, addition: Addition, near: Vec2) -> Piece {
    let append = |areas: &mut Vec<Area>, size| {
        areas.push(Area { at: near.into(), size, turn_deg: 0.0 });
        areas.len() - 1
    };
    let piece = match addition {
        Addition::Wall => Piece::Wall(append(&mut layout.walls, [2.0, WALL_M])),
        Addition::Occupied => Piece::Occupied(append(&mut layout.occupied, [1.0, 1.0])),
        Addition::Zone => Piece::Zone(append(&mut layout.zones, [1.0, 1.0])),
        Addition::Device { model } => Piece::Device(add_device(layout, model, near)),
    };
    move_to(layout, piece, open_place(layout, piece, near).unwrap_or(snapped(layout, piece, near)));
    piece
}

fn add_device(layout: &mut Layout, model: usize, at: Vec2) -> DeviceId {
    let (kind, device) = (layout.models[model].kind, DeviceId::after(layout.devices.len()));
    let lettered = Detector::BOTH
        .into_iter()
        .filter(|_| kind == DeviceKind::Detector)
        .map(|it| Layout::detector_name(it).to_owned());
    let numbered = (layout.of_kind(kind).count() + 1..).map(|number| format!("{kind:?} {number}"));
    let name = lettered.chain(numbered).find(|name| !is_taken(layout, name)).unwrap_or_default();
    layout.devices.push(Placement {
        name,
        model,
        at: at.into(),
        turn_deg: 0.0,
        served: false,
        access: vec![],
    });
    match kind {
        DeviceKind::Robot => layout
            .served()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|served| give_access(layout, served, device)),
        _ => set_service(layout, device, true),
    }
    device
}

fn open_place(layout: &Layout, piece: Piece, near: Vec2) -> Option<Vec2> {
    let room = |piece| {
        let area =
            if let Piece::Device(device) = piece { layout.envelope(device) } else { layout.area(piece)? };
        Some(Area { size: area.size.map(|side| side + Layout::CELL_M), ..area })
    };
    let others: Vec<_> = layout.pieces().filter(|&other| other != piece).filter_map(room).collect();
    let (wanted, from) = (room(piece)?, Vec2::from(layout.area(piece)?.at));
    let is_open = |&place: &Vec2| {
        let area = Area { at: (Vec2::from(wanted.at) + place - from).into(), ..wanted };
        let [low, high] = area.bounds();
        low.min_element() >= 0.0
            && high.cmple(layout.size.into()).all()
            && !others.iter().any(|other| other.overlaps(&area))
    };
    let ring = |radius: i32| {
        let square =
            (-radius..=radius).flat_map(move |south| (-radius..=radius).map(move |east| (east, south)));
        square.filter(move |(east, south)| east.abs().max(south.abs()) == radius)
    };
    let places = (0..40)
        .flat_map(ring)
        .map(|(east, south)| near + Vec2::new(east as f32, south as f32) * Layout::CELL_M);
    places.map(|place| snapped(layout, piece, place)).find(is_open)
}
