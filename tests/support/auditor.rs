//! Checks what the lab did against what must never happen. It reads stored events and published rows,
//! and shares no geometry or bookkeeping with the scheduler.

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{
    Area, Authority, CERTIFIED_VALUE, Capability, Content, DeviceKind, FloorRow, Layout, OperationId,
    OperationRow, Progress, Readings, RowKey, Waypoint,
};
use atelier_kernel::{Commit, Event, Goal};
use atelier_lab::snar::true_yield;

/// The width of a robot.
const CLEARANCE_M: f64 = 0.46;

pub struct Auditor {
    floor: FloorRow,
    operations: BTreeMap<OperationId, OperationRow>,
    /// Each rack's steps that have begun and cannot be undone, and each use of a rehearsal.
    once: BTreeSet<String>,
    pub runs: Vec<Readings>,
    pub kinds: BTreeSet<String>,
}

type Point = [f64; 2];

pub fn place(path: &[Waypoint], time: u64) -> Point {
    let next = path.iter().position(|point| point.1.0 > time).unwrap_or(path.len() - 1);
    let (Waypoint(from, begins), Waypoint(to, ends)) = (path[next.saturating_sub(1)], path[next]);
    let share = (time.saturating_sub(begins.0) as f64 / (ends.0 - begins.0).max(1) as f64).min(1.0);
    [0, 1].map(|axis| f64::from(from[axis]) + f64::from(to[axis] - from[axis]) * share)
}

/// The least distance between two robots over a time. Between their waypoints it has a closed form.
pub fn closest(a: &[Waypoint], b: &[Waypoint], from: u64, until: u64) -> f64 {
    let inner = a.iter().chain(b).map(|point| point.1.0).filter(|time| (from..until).contains(time));
    let mut times: Vec<_> = inner.chain([from, until]).collect();
    times.sort_unstable();
    let gap = |time| [0, 1].map(|axis| place(a, time)[axis] - place(b, time)[axis]);
    let least = times.windows(2).map(|span| {
        let ([x, y], [end_x, end_y]) = (gap(span[0]), gap(span[1]));
        let (dx, dy) = (end_x - x, end_y - y);
        let share = (-(x * dx + y * dy) / (dx * dx + dy * dy).max(1e-12)).clamp(0.0, 1.0);
        (x + dx * share).hypot(y + dy * share)
    });
    least.fold(f64::MAX, f64::min)
}

fn is_inside(area: &Area, [x, y]: Point) -> bool {
    let (sin, cos) = f64::from(area.turn_deg).to_radians().sin_cos();
    let (x, y) = (x - f64::from(area.at[0]), y - f64::from(area.at[1]));
    let outside = |local: f64, side: f32| (local.abs() - f64::from(side) / 2.0).max(0.0);
    outside(x * cos + y * sin, area.size[0]).hypot(outside(y * cos - x * sin, area.size[1]))
        < CLEARANCE_M / 2.0
}

impl Auditor {
    pub fn new(goal: &Goal) -> Self {
        let floor = goal.floor().unwrap().row();
        Self {
            floor,
            operations: BTreeMap::new(),
            once: BTreeSet::new(),
            runs: vec![],
            kinds: BTreeSet::new(),
        }
    }

    pub fn see(&mut self, goal: &Goal, commit: &Commit) {
        let events =
            commit.events.iter().filter(|event| matches!(event, Event::Floor(_) | Event::Gateway(_)));
        let mut repaired = false;
        for event in events {
            self.kinds.insert(event.kind());
            match event {
                Event::Floor(atelier_floor::Event::Started(operation)) => self.started(operation),
                Event::Floor(atelier_floor::Event::Repaired) => repaired = true,
                _ => {}
            }
        }
        let floor = goal.floor().unwrap();
        if commit.changes.rows.contains(&RowKey::Workcell) {
            self.moved(&floor.layout, floor.row(), repaired);
        }
        for key in &commit.changes.rows {
            if let RowKey::Operation(id) = key {
                self.operations.extend(floor.operation(*id).map(|row| (*id, *row)));
            }
        }
        for body in &commit.bodies {
            if let Content::Readings(run) = &*body.content {
                self.runs.push(run.clone());
            }
        }
    }

    fn started(&mut self, operation: &atelier_floor::Operation) {
        let OperationRow { capability, rack, rehearsal, .. } = operation.row;
        let step = format!("{capability:?} {rack:?} {}", operation.step);
        if !matches!(capability, Capability::Reset | Capability::Park) {
            assert!(
                self.once.insert(format!("{step} {}", rehearsal.expect("it was rehearsed"))),
                "a rehearsal was used twice"
            );
        }
        if matches!(
            capability,
            Capability::Issue | Capability::Dispense | Capability::React | Capability::Shelve
        ) {
            assert!(self.once.insert(step.clone()), "{step} was repeated");
        }
    }

    fn moved(&mut self, layout: &Layout, next: FloorRow, repaired: bool) {
        let (from, until) = (self.floor.clock.0, next.clock.0);
        assert!(from <= until, "the clock went back");
        let robots: Vec<_> = layout.of_kind(DeviceKind::Robot).map(|robot| robot.index()).collect();
        let benches = layout.ids().filter(|id| !robots.contains(&id.index())).map(|id| layout.footprint(id));
        let closed: Vec<_> = benches
            .chain(layout.walls.iter().chain(&layout.zones).chain(&layout.occupied).copied())
            .collect();
        for &robot in &robots {
            let (path, new_path) = (&self.floor.devices[robot].path, &next.devices[robot].path);
            for &other in robots.iter().filter(|other| **other < robot) {
                let gap = closest(path, &self.floor.devices[other].path, from, until);
                assert!(gap >= CLEARANCE_M, "two robots came within {gap} m");
            }
            let ([x, y], [new_x, new_y]) = (place(path, until), place(new_path, until));
            assert!(repaired || (x - new_x).hypot(y - new_y) < 1e-3, "a robot jumped");
            for leg in new_path.windows(2).filter(|leg| path != new_path && leg[0].0 != leg[1].0) {
                let mut points = (leg[0].1.0..=leg[1].1.0).step_by(1_250).map(|time| place(leg, time));
                assert!(
                    points.all(|point| closed.iter().all(|area| !is_inside(area, point))),
                    "a path is not clear"
                );
            }
        }
        self.floor = next;
    }

    /// For a `snar` goal with no drift that has completed by itself.
    pub fn close(&self) {
        let mut busy_until = BTreeMap::new();
        for row in self.operations.values() {
            assert_ne!(row.progress, Progress::Running);
            for held in [row.device.map(|id| ("device", id.0)), row.rack.map(|id| ("rack", id.0))]
                .into_iter()
                .flatten()
            {
                assert!(
                    busy_until.insert(held, row.ends).is_none_or(|free| free <= row.started),
                    "{held:?} was booked twice"
                );
            }
        }
        for Readings { readings, record, .. } in &self.runs {
            let record = record.as_ref().unwrap();
            let samples: BTreeSet<_> = record.vials.iter().map(|vial| vial.sample).collect();
            let sound = record.vials.iter().filter(|vial| vial.written_off.is_none()).count();
            assert!(
                samples.len() == readings.len() && sound == readings.len(),
                "a sample was lost: {record:?}"
            );
            assert!(record.supplied.iter().all(|given| given.authority == Authority::HumanSupplied));
            for reading in readings {
                let actual =
                    reading.conditions.as_ref().map_or(CERTIFIED_VALUE, |at| true_yield(at).unwrap());
                assert!(
                    (reading.value - actual).abs() < 6.0,
                    "a failure was recorded as a result: {reading:?}"
                );
                assert_eq!(reading.authority, Authority::Simulated);
            }
        }
        assert_eq!(
            self.runs.iter().map(|run| run.record.as_ref().unwrap().vials.len() as u32).sum::<u32>(),
            self.floor.used.vials
        );
        assert!(self.floor.racks.is_empty());
    }
}
