//! Whether robots can serve the equipment: what is needed, each access point, and each leg of a rack's way.

use atelier_api::{
    AccessPoint, Area, Capability, Detector, DeviceId, DeviceKind, Layout, LayoutCheck, Piece,
};
use glam::Vec2;

use super::{Fault, Survey, fault};
use crate::{standard, traffic::Cell};

/// For each robot, the cells that it can get to.
type Ranges = Vec<(DeviceId, Vec<bool>)>;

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
            (robot, self.grid.reachable(self.dock(robot), &others))
        };
        let ranges: Ranges = robots.iter().map(range).filter(|(_, range)| range.contains(&true)).collect();
        let is_misplaced = |piece| {
            self.blockers
                .iter()
                .any(|blocker| blocker.piece == Some(piece) && blocker.check != LayoutCheck::Clearance)
        };
        let placed: Vec<_> = layout.served().filter(|&device| !is_misplaced(Piece::Device(device))).collect();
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
    fn check_points(&mut self, device: DeviceId, ranges: &Ranges) {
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
        ranges: &Ranges,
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
        let cell = Cell::at(at.into());
        let cut_off =
            ranges.iter().filter(|(robot, range)| robots.contains(robot) && !range[self.grid.index(cell)]);
        let cut_off: Vec<_> = cut_off.map(|(robot, _)| *robot).collect();
        let &robot = cut_off.first()?;
        let who = match cut_off[1..] {
            [] => format!("{} has", layout.name(robot)),
            [other] => format!("{} and {} have", layout.name(robot), layout.name(other)),
            ref others => format!("{} and {} other robots have", layout.name(robot), others.len()),
        };
        let remedy = match self.grid.reachable(self.dock(robot), &[])[self.grid.index(cell)] {
            true => "Another robot's starting place closes the way. Move that robot.",
            false => "Open a gap of a whole grid square in what closes it off, or move the point.",
        };
        Some((robot, fault(LayoutCheck::Reachability, format!("{who} no way to {name}."), remedy)))
    }

    /// One robot must take a rack the whole way to its next step, and back to the store if it is written off.
    fn check_legs(&mut self, from: DeviceId) {
        use Capability::{Dispense, React, Shelve, Weigh};
        let (layout, name) = (self.layout, self.layout.name(from));
        let points = |device: DeviceId| layout.devices[device.index()].access.iter();
        let any = |capability, noun: &'static str| (noun, layout.offering(capability).collect::<Vec<_>>());
        let detectors = || {
            Detector::BOTH.map(|it| (Layout::detector_name(it), layout.detector(it).into_iter().collect()))
        };
        let mut legs = match layout.model(from).kind {
            DeviceKind::Store => vec![any(Dispense, "a dispenser")],
            DeviceKind::Dispenser => vec![any(Weigh, "a balance")],
            // A standard skips the reactor.
            DeviceKind::Balance => [any(React, "a reactor")].into_iter().chain(detectors()).collect(),
            DeviceKind::Reactor => detectors().into(),
            _ => vec![],
        };
        legs.extend((layout.model(from).kind != DeviceKind::Store).then(|| any(Shelve, "a store")));
        let leads_to = |&to: &DeviceId| {
            let collects =
                |point: &AccessPoint| layout.access(from, point.robot).is_some_and(|start| start.pickup);
            points(to).any(|point| layout.receives(to, point) && collects(point))
        };
        let (cause, remedy) = if !points(from).any(|point| layout.receives(from, point)) {
            let uses = if layout.model(from).loading_seconds.is_some() {
                "delivery and operation"
            } else {
                "delivery"
            };
            (
                format!("No robot can bring a rack to {name}."),
                format!("Give a robot a point there for {uses}."),
            )
        } else if let Some((target, _)) = legs.iter().find(|(_, targets)| !targets.iter().any(leads_to)) {
            (
                format!("No robot can take a rack from {name} to {target}."),
                "Give one robot pickup at the first, and delivery at the second.".into(),
            )
        } else {
            return;
        };
        self.report(Some(Piece::Device(from)), fault(LayoutCheck::Reachability, cause, remedy), None);
    }
}
