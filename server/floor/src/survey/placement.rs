//! Whether each piece has room: bounds, collisions, clearance and starting places.

use atelier_api::{Area, DeviceId, DeviceKind, Layout, LayoutCheck, Piece};
use glam::Vec2;

use super::{Fault, Survey, fault};
use crate::traffic::Cell;

/// How far a wall may stand outside the floor, and how far anything else may.
const WALL_MARGIN_M: f32 = 0.3;
const MARGIN_M: f32 = 0.002;

impl Survey<'_> {
    pub(super) fn check_places(&mut self) {
        let layout = self.layout;
        let envelopes: Vec<_> = layout.equipment().map(|device| (device, layout.envelope(device))).collect();
        let docks: Vec<_> =
            layout.of_kind(DeviceKind::Robot).map(|robot| self.dock(robot).square()).collect();
        let mut clashes = vec![];
        for piece in layout.pieces() {
            let Some(area) = layout.area(piece) else { continue };
            let at = Vec2::from(area.at);
            let (fault, repair) = match piece {
                Piece::Device(robot) if layout.is_robot(robot) => {
                    let Some(fault) = self.start_fault(robot, at, &envelopes) else { continue };
                    let is_unused = |place: Vec2| !self.is_a_stop(place);
                    (
                        fault,
                        self.repair(Layout::stop_for(at), |place| {
                            self.start_fault(robot, place, &envelopes).is_none() && is_unused(place)
                        }),
                    )
                }
                Piece::Device(device) => {
                    let Some((fault, with)) = self.equipment_fault(device, Vec2::ZERO) else { continue };
                    self.misplaced.extend((fault.check != LayoutCheck::Clearance).then_some(device));
                    clashes.push((piece, with, fault.check));
                    // Two that are in each other's way are one blocker.
                    if with != piece && clashes.contains(&(with, piece, fault.check)) {
                        continue;
                    }
                    let intrudes = |place: Vec2| {
                        let own = layout.envelope(device);
                        let own = Area { at: (Vec2::from(own.at) + place - at).into(), ..own };
                        let moved = Area { at: place.into(), ..area };
                        docks.iter().any(|dock| dock.overlaps(&own))
                            || envelopes
                                .iter()
                                .any(|(other, envelope)| *other != device && envelope.overlaps(&moved))
                    };
                    (
                        fault,
                        self.repair(at, |place| {
                            !intrudes(place) && self.equipment_fault(device, place - at).is_none()
                        }),
                    )
                }
                _ => {
                    let Some(fault) = self.bounds_fault(piece, area) else { continue };
                    (
                        fault,
                        self.repair(at, |place| {
                            self.bounds_fault(piece, Area { at: place.into(), ..area }).is_none()
                        }),
                    )
                }
            };
            self.report(Some(piece), fault, repair);
        }
    }

    fn bounds_fault(&self, piece: Piece, area: Area) -> Option<Fault> {
        let margin = if matches!(piece, Piece::Wall(_)) { WALL_MARGIN_M } else { MARGIN_M };
        let [low, high] = area.bounds();
        let sticks_out =
            low.min_element() < -margin || (high - Vec2::from(self.layout.size)).max_element() > margin;
        sticks_out.then(|| {
            let cause = format!("{} goes beyond the floor.", self.layout.title(piece));
            fault(LayoutCheck::Bounds, cause, "Move it in, or make the floor larger.")
        })
    }

    /// As it would be, moved by `shift`. With what is in its way, or else itself.
    fn equipment_fault(&self, device: DeviceId, shift: Vec2) -> Option<(Fault, Piece)> {
        let (layout, piece) = (self.layout, Piece::Device(device));
        let moved = |area: Area| Area { at: (Vec2::from(area.at) + shift).into(), ..area };
        let met_by = |area: Area| {
            let mut solid = self
                .obstacles
                .iter()
                .filter(|(other, _)| *other != piece && !matches!(other, Piece::Zone(_)));
            solid.find(|(_, other)| other.overlaps(&area)).map(|(other, _)| *other)
        };
        let (name, footprint) = (layout.name(device), moved(layout.footprint(device)));
        let collision = || {
            let other = met_by(footprint)?;
            let cause = format!("{name} overlaps {}.", layout.title(other));
            Some((fault(LayoutCheck::Collision, cause, "Move one of them."), other))
        };
        let clearance = || {
            let other = met_by(moved(layout.envelope(device)))?;
            let cause = format!("{} is inside {name}'s safety envelope.", layout.title(other));
            let remedy =
                format!("Leave {} m clear at its sides and front.", layout.model(device).clearance_m);
            Some((fault(LayoutCheck::Clearance, cause, remedy), other))
        };
        self.bounds_fault(piece, footprint).map(|fault| (fault, piece)).or_else(collision).or_else(clearance)
    }

    fn start_fault(&self, robot: DeviceId, at: Vec2, envelopes: &[(DeviceId, Area)]) -> Option<Fault> {
        let (layout, cell) = (self.layout, Cell::at(at.into()));
        let shared = || {
            let other = layout
                .of_kind(DeviceKind::Robot)
                .find(|&other| other != robot && self.dock(other) == cell)?;
            Some(format!("is also {}'s", layout.name(other)))
        };
        let unsafe_place = || {
            let (device, _) = envelopes.iter().find(|(_, envelope)| envelope.overlaps(&cell.square()))?;
            Some(format!("is inside {}'s safety envelope", layout.name(*device)))
        };
        let why = self.hindrance(at).or_else(shared).or_else(unsafe_place)?;
        Some(fault(
            LayoutCheck::Start,
            format!("{}'s starting place {why}.", layout.name(robot)),
            "Move the robot to open floor.",
        ))
    }

    pub(super) fn dock(&self, robot: DeviceId) -> Cell {
        Cell::at(self.layout.devices[robot.index()].at)
    }

    /// Whether any robot stops there to serve equipment.
    fn is_a_stop(&self, place: Vec2) -> bool {
        let (layout, cell) = (self.layout, Cell::at(place.into()));
        let has_it = |device: DeviceId| {
            layout.devices[device.index()]
                .access
                .iter()
                .any(|point| Cell::at(layout.place_of(device, point).into()) == cell)
        };
        layout.served().filter(|&device| layout.footprint(device).distance(place) < 3.0).any(has_it)
    }
}
