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
    /// How much longer the robot stays where it sets the rack down.
    pub loading_ms: u64,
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

    /// Each free robot has access points of its own. Gives the one that can deliver soonest.
    pub fn cheapest(
        &self,
        free: impl Iterator<Item = (usize, Delivery)>,
        last_carrier: Option<usize>,
    ) -> Option<(usize, Trip)> {
        let penalty =
            |robot| if last_carrier.is_some_and(|last| last != robot) { CHANGE_PENALTY_MS } else { 0 };
        let at_best = |(robot, Delivery { from, to, handling_ms, loading_ms })| {
            let pickup = from.map(|cell| Errand { cell, dwell_ms: handling_ms });
            let errands: Vec<_> =
                pickup.into_iter().chain([Errand { cell: to, dwell_ms: handling_ms + loading_ms }]).collect();
            let Stop(cell, at) = self.start(robot).last();
            Some((at.0 + search::unhindered_ms(self.grid, cell, &errands)? + penalty(robot), robot, errands))
        };
        let mut candidates: Vec<_> = free.filter_map(at_best).collect();
        candidates.sort_unstable_by_key(|(bound, robot, _)| (*bound, *robot));

        let mut best: Option<(u64, usize, Trip)> = None;
        for (bound, robot, errands) in candidates {
            if best.as_ref().is_some_and(|(cost, ..)| *cost <= bound) {
                break;
            }
            let Some((path, done)) = self.route(robot, &errands) else { continue };
            let (picked, dropped) =
                (if errands.len() > 1 { done[0] } else { self.now }, done[errands.len() - 1]);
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
