//! Timed paths that never meet.
//!
//! Each robot's path is its reservation, and every path ends at that robot's own dock, which no other
//! may enter. So a robot can always wait until the others are home and then go, and none can deadlock.

mod grid;
mod path;
mod search;

use atelier_api::LabTime;
pub use grid::{Cell, Grid};
pub use path::{Path, Stop};
use search::{Errand, Reservations};
use serde::{Deserialize, Serialize};

/// A rack stays with its last robot unless another would deliver it this much sooner.
const CHANGE_PENALTY_MS: u64 = 5_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Robot {
    pub dock: Cell,
    pub path: Path,
}

/// A path that ends at the robot's dock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trip {
    pub path: Path,
    /// When the rack is aboard.
    pub picked: LabTime,
    /// When it has been set down.
    pub dropped: LabTime,
}

#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    /// None if the rack is aboard already.
    pub from: Option<Cell>,
    pub to: Cell,
    pub handling_ms: u64,
    pub last_carrier: Option<usize>,
}

/// Everything that a new path must keep clear of.
pub struct Traffic<'a> {
    grid: &'a Grid,
    robots: &'a [Robot],
    reserved: Reservations,
    now: LabTime,
}

impl<'a> Traffic<'a> {
    /// Each obstacle closes its cell until its time.
    pub fn new(grid: &'a Grid, robots: &'a [Robot], obstacles: &[(Cell, LabTime)], now: LabTime) -> Self {
        Self { grid, robots, reserved: Reservations::new(grid, robots, obstacles, now), now }
    }

    /// Of the `free` robots, the one that can deliver soonest.
    pub fn cheapest(&self, free: impl Iterator<Item = usize>, delivery: Delivery) -> Option<(usize, Trip)> {
        let Delivery { from, to, handling_ms, last_carrier } = delivery;
        let errands: Vec<_> =
            from.into_iter().chain([to]).map(|cell| Errand { cell, dwell_ms: handling_ms }).collect();
        let penalty =
            |robot| if last_carrier.is_some_and(|last| last != robot) { CHANGE_PENALTY_MS } else { 0 };
        let at_best = |robot: usize| {
            let Stop(cell, at) = self.start(robot).last();
            Some((at.0 + search::unhindered_ms(self.grid, cell, &errands)? + penalty(robot), robot))
        };
        let mut candidates: Vec<_> = free.filter_map(at_best).collect();
        candidates.sort_unstable();

        let mut best: Option<(u64, usize, Trip)> = None;
        for (bound, robot) in candidates {
            if best.as_ref().is_some_and(|(cost, ..)| *cost <= bound) {
                break;
            }
            let Some((path, done)) = self.route(robot, &errands) else { continue };
            let (picked, dropped) = (from.map_or(self.now, |_| done[0]), done[errands.len() - 1]);
            let cost = dropped.0 + penalty(robot);
            if best.as_ref().is_none_or(|(least, ..)| cost < *least) {
                best = Some((cost, robot, Trip { path, picked, dropped }));
            }
        }
        best.map(|(_, robot, trip)| (robot, trip))
    }

    pub fn home(&self, robot: usize) -> Option<Path> {
        self.route(robot, &[]).map(|(path, _)| path)
    }

    /// A robot between two cells first finishes that step.
    fn start(&self, robot: usize) -> Path {
        self.robots[robot].path.halted(self.now)
    }

    fn route(&self, robot: usize, errands: &[Errand]) -> Option<(Path, Vec<LabTime>)> {
        let errands = [errands, &[Errand { cell: self.robots[robot].dock, dwell_ms: 0 }]].concat();
        search::route(self.grid, &self.reserved, robot, self.start(robot), &errands)
    }
}
