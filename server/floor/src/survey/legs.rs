//! The legs of a rack's way. One robot must take it the whole of each.

use atelier_api::{AccessPoint, Capability, Detector, DeviceId, DeviceKind, Layout, LayoutCheck, Piece};

use super::{Survey, fault};

/// Names a leg that the steps need and no robot has. With `direct`, that device does whichever steps it can.
pub fn missing_leg(layout: &Layout, steps: &[Capability], direct: Option<DeviceId>) -> Option<String> {
    let stops = |step| {
        let named = direct.filter(|&device| layout.ability(device, step).is_some());
        layout.offering(step).filter(move |&device| named.is_none_or(|named| named == device))
    };
    let all: Vec<_> =
        [Capability::Issue].iter().chain(steps).copied().filter(|&step| stops(step).count() > 0).collect();
    // A standard skips the reactor.
    let unheated: Vec<_> = all.iter().copied().filter(|&step| step != Capability::React).collect();
    all.windows(2).chain(unheated.windows(2)).find_map(|leg| {
        let targets: Vec<_> = stops(leg[1]).collect();
        // A sample names its detector, and may go to any one of another kind.
        let choices = || targets.chunks(if leg[1] == Capability::Measure { 1 } else { targets.len() });
        stops(leg[0]).find_map(|from| {
            let lost =
                choices().find(|choice| !choice.iter().any(|&to| to == from || leads(layout, from, to)))?;
            Some(no_way(layout.name(from), layout.name(lost[0])))
        })
    })
}

pub(crate) fn leads(layout: &Layout, from: DeviceId, to: DeviceId) -> bool {
    let collects = |point: &AccessPoint| layout.access(from, point.robot).is_some_and(|start| start.pickup);
    layout.devices[to.index()].access.iter().any(|point| layout.receives(to, point) && collects(point))
}

fn no_way(from: &str, to: &str) -> String {
    format!("No robot can take a rack from {from} to {to}.")
}

impl Survey<'_> {
    /// To the standard procedure's next step, and back to the store if the rack is written off.
    pub(super) fn check_legs(&mut self, from: DeviceId) {
        use Capability::{Dispense, React, Shelve, Weigh};
        let (layout, name) = (self.layout, self.layout.name(from));
        let any = |capability, noun: &'static str| (noun, layout.offering(capability).collect::<Vec<_>>());
        let detectors = || {
            Detector::BOTH.map(|it| (Layout::detector_name(it), layout.detector(it).into_iter().collect()))
        };
        let mut legs = match layout.model(from).kind {
            DeviceKind::Store => vec![any(Dispense, "a dispenser")],
            DeviceKind::Dispenser => vec![any(Weigh, "a balance")],
            DeviceKind::Balance => [any(React, "a reactor")].into_iter().chain(detectors()).collect(),
            DeviceKind::Reactor => detectors().into(),
            _ => vec![],
        };
        legs.extend((layout.model(from).kind != DeviceKind::Store).then(|| any(Shelve, "a store")));
        let is_missing = |targets: &[DeviceId]| !targets.iter().any(|&to| leads(layout, from, to));
        let (cause, remedy) = if !layout.devices[from.index()]
            .access
            .iter()
            .any(|point| layout.receives(from, point))
        {
            let uses = layout.model(from).loading_seconds.map_or("delivery", |_| "delivery and operation");
            (
                format!("No robot can bring a rack to {name}."),
                format!("Give a robot a point there for {uses}."),
            )
        } else if let Some((target, _)) = legs.iter().find(|(_, targets)| is_missing(targets)) {
            (no_way(name, target), "Give one robot pickup at the first, and delivery at the second.".into())
        } else {
            return;
        };
        self.report(Some(Piece::Device(from)), fault(LayoutCheck::Reachability, cause, remedy), None);
    }
}
