//! Whether robots can serve the equipment: what is needed, and each access point.

use atelier_api::{
    AccessPoint, Area, Capability, Detector, DeviceId, DeviceKind, Layout, LayoutCheck, Piece,
};
use glam::Vec2;

use super::{Fault, Survey, fault};
use crate::{standard, traffic::Cell};

/// The cells that a robot can get to.
struct Range {
    robot: DeviceId,
    cells: Vec<bool>,
    /// If the other robots started elsewhere.
    alone: Vec<bool>,
}

impl Survey<'_> {
    pub(super) fn check_equipment(&mut self) {
        use DeviceKind::{Balance, Dispenser, Reactor, Robot, Store};
        let layout = self.layout;
        let mut missing = |piece, cause, remedy: &str| {
            self.report(piece, fault(LayoutCheck::Equipment, cause, remedy), None)
        };
        for kind in [Store, Dispenser, Balance, Reactor] {
            if !layout.served().any(|device| layout.model(device).kind == kind) {
                let (unserved, noun) =
                    (layout.of_kind(kind).next().map(Piece::Device), format!("{kind:?}").to_lowercase());
                missing(
                    unserved,
                    format!("No {noun} has robot service."),
                    if unserved.is_some() { "Turn it on." } else { "Add one." },
                );
            }
        }
        for name in
            Detector::BOTH.into_iter().filter(|&it| layout.detector(it).is_none()).map(Layout::detector_name)
        {
            let remedy = "Campaigns check one detector against the other. Add it, rename one, or turn its robot service on.";
            missing(None, format!("No detector with robot service is called {name}."), remedy);
        }
        if layout.of_kind(Robot).next().is_none() {
            missing(None, "There is no robot.".into(), "Add one.");
        }
        for device in layout.served() {
            let (piece, name) = (Some(Piece::Device(device)), layout.name(device));
            let is_named = Detector::BOTH.map(Layout::detector_name).contains(&name);
            if layout.model(device).kind == DeviceKind::Detector && !is_named {
                missing(
                    piece,
                    format!("Campaigns use only Detector A and Detector B, so not {name}."),
                    "Rename it, or turn its robot service off.",
                );
            }
            for (capability, input, usual) in [
                (Capability::Dispense, "ml", standard::DISPENSE_ML),
                (Capability::React, "minutes", standard::REACT_MINUTES),
            ] {
                let mut limits =
                    layout.ability(device, capability).into_iter().flat_map(|ability| &ability.limits);
                if limits.any(|limit| limit.input == input && !(limit.min..=limit.max).contains(&usual)) {
                    missing(
                        piece,
                        format!("{name}'s limits do not allow the standard {usual} {input}."),
                        "Widen them in its model, or use another.",
                    );
                }
            }
        }
    }

    pub(super) fn check_service(&mut self) {
        let layout = self.layout;
        let robots: Vec<_> = layout.of_kind(DeviceKind::Robot).collect();
        // A robot's starting place is closed to the others for good.
        let range = |&robot: &DeviceId| {
            let others: Vec<_> =
                robots.iter().filter(|&&other| other != robot).map(|&other| self.dock(other)).collect();
            let [cells, alone] =
                [&others[..], &[]].map(|closed| self.grid.reachable(self.dock(robot), closed));
            Range { robot, cells, alone }
        };
        let ranges: Vec<_> = robots.iter().map(range).filter(|range| range.cells.contains(&true)).collect();
        let placed: Vec<_> = layout.served().filter(|device| !self.misplaced.contains(device)).collect();
        placed.into_iter().for_each(|device| self.check_points(device, &ranges));
        // Otherwise these would only repeat what has been said.
        if self
            .blockers
            .iter()
            .all(|blocker| matches!(blocker.check, LayoutCheck::Bounds | LayoutCheck::Clearance))
        {
            layout.served().for_each(|device| self.check_legs(device));
        }
    }

    /// Points in one place move together, so they are reported and repaired together.
    fn check_points(&mut self, device: DeviceId, ranges: &[Range]) {
        let (layout, points) = (self.layout, &self.layout.devices[device.index()].access);
        let is_first_there =
            |point: &&AccessPoint| points.iter().find(|other| other.offset == point.offset) == Some(point);
        for first in points.iter().filter(is_first_there) {
            let robots: Vec<_> =
                points.iter().filter(|point| point.offset == first.offset).map(|point| point.robot).collect();
            let at = layout.place_of(device, first);
            let Some((robot, fault)) = self.point_fault(device, &robots, at, ranges) else { continue };
            let repair = self.repair(Layout::stop_for(at), |place| {
                self.point_fault(device, &robots, place, ranges).is_none()
            });
            self.report(Some(Piece::Access(device, robot)), fault, repair);
        }
    }

    /// With the first of the robots that it is about.
    fn point_fault(
        &self,
        device: DeviceId,
        robots: &[DeviceId],
        at: Vec2,
        ranges: &[Range],
    ) -> Option<(DeviceId, Fault)> {
        let (layout, name, stop) = (self.layout, self.layout.name(device), Layout::stop_for(at));
        let edge = layout.footprint(device).nearest(stop);
        let first = |is_it: &dyn Fn(DeviceId) -> bool| robots.iter().copied().find(|&robot| is_it(robot));
        let access = |robot, cause, remedy: &str| Some((robot, fault(LayoutCheck::Access, cause, remedy)));
        if let Some(robot) = first(&|robot| !layout.can_serve(robot, device)) {
            return access(
                robot,
                format!("{}'s model cannot serve {name}.", layout.name(robot)),
                "Remove its access point.",
            );
        }
        let reach = |robot| layout.model(robot).reach_m.unwrap_or_default();
        if let Some(robot) = first(&|robot| stop.distance(edge) > reach(robot) + 0.002) {
            let cause = format!(
                "{} would stop {:.2} m from {name}, and its reach is {} m.",
                layout.name(robot),
                stop.distance(edge),
                reach(robot)
            );
            return access(robot, cause, "Move the access point closer.");
        }
        if let Some(why) = self.hindrance(at) {
            return access(
                robots[0],
                format!("An access point of {name} {why}."),
                "Move the point, so that a robot has room to stand.",
            );
        }
        let arm = Area::between(stop, edge, 0.01);
        let mut solid = self
            .obstacles
            .iter()
            .filter(|(piece, _)| *piece != Piece::Device(device) && !matches!(piece, Piece::Zone(_)));
        if let Some((piece, _)) = solid.find(|(_, area)| area.overlaps(&arm)) {
            let cause = format!("{} is between {name} and its access point.", layout.title(*piece));
            return access(robots[0], cause, "Move the point to an open side.");
        }
        let cell = self.grid.index(Cell::at(at.into()));
        let cut_off: Vec<_> =
            ranges.iter().filter(|range| robots.contains(&range.robot) && !range.cells[cell]).collect();
        let &Range { robot, ref alone, .. } = *cut_off.first()?;
        let who = match cut_off[1..] {
            [] => format!("{} has", layout.name(robot)),
            [other] => format!("{} and {} have", layout.name(robot), layout.name(other.robot)),
            ref others => format!("{} and {} other robots have", layout.name(robot), others.len()),
        };
        let remedy = match alone[cell] {
            true => "Another robot's starting place closes the way. Move that robot.",
            false => "Open a gap of a whole grid square in what closes it off, or move the point.",
        };
        Some((robot, fault(LayoutCheck::Reachability, format!("{who} no way to {name}."), remedy)))
    }
}
