//! A fleet on a map in the Moving AI format, in which `.` is free.

use atelier_api::{LabTime, Waypoint};
use atelier_floor::traffic::{Cell, Delivery, Grid, Path, Robot, Stop, Traffic};

use super::auditor::closest;

/// 2786/1970 is the square root of two to seven figures, so the quickest path is the shortest.
const STEP_MS: u64 = 1_970;

pub struct Warehouse {
    grid: Grid,
    free: Vec<Cell>,
}

impl Warehouse {
    pub fn new(rows: &[&str]) -> Self {
        let is_free = |Cell(x, y)| rows[y as usize].as_bytes()[x as usize] == b'.';
        let size = Cell(rows[0].len() as i16, rows.len() as i16);
        let free =
            (0..size.0).flat_map(|x| (0..size.1).map(move |y| Cell(x, y))).filter(|&cell| is_free(cell));
        Self { free: free.collect(), grid: Grid::new(size, is_free, STEP_MS) }
    }

    /// Of a lone robot's path, in cells.
    pub fn length(&self, from: Cell, to: Cell) -> Option<f64> {
        let robots = [Robot { dock: to, path: Path::at(from, LabTime(0)) }];
        let path = Traffic::new(&self.grid, &robots, &[], LabTime(0)).home(0)?;
        let leg = |leg: &[Stop]| f64::from(leg[1].0.0 - leg[0].0.0).hypot(f64::from(leg[1].0.1 - leg[0].0.1));
        Some(path.stops().windows(2).map(leg).sum())
    }

    /// Docks line the west wall. It panics at a collision or a deadlock, and gives the lab time taken.
    pub fn deliver(&self, robots: usize, deliveries: usize, mut seed: u64) -> LabTime {
        let (docks, floor) = self.free.split_at(robots * 2);
        let robot = |&dock| Robot { dock, path: Path::at(dock, LabTime(0)) };
        let mut fleet: Vec<_> = docks.iter().step_by(2).map(robot).collect();
        let mut somewhere = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            floor[(seed >> 33) as usize % floor.len()]
        };
        let (mut now, mut busy_until) = (LabTime(0), vec![LabTime(0); robots]);
        for _ in 0..deliveries {
            let next = now.max(*busy_until.iter().min().unwrap());
            keep_apart(&fleet, now, next);
            now = next;
            let delivery =
                Delivery { from: Some(somewhere()), to: somewhere(), handling_ms: 10_000, loading_ms: 0 };
            let free = (0..robots).filter(|&robot| busy_until[robot] <= now);
            let (robot, trip) = Traffic::new(&self.grid, &fleet, &[], now)
                .cheapest(free.map(|robot| (robot, delivery)), None)
                .expect("no deadlock");
            for (cell, time) in [(delivery.from.unwrap(), trip.picked), (delivery.to, trip.dropped)] {
                assert_eq!(
                    super::auditor::place(&waypoints(&trip.path), time.0),
                    cell.middle().map(f64::from)
                );
            }
            (busy_until[robot], fleet[robot].path) = (trip.dropped, trip.path);
        }
        keep_apart(&fleet, now, fleet.iter().map(|robot| robot.path.last().1).max().unwrap());
        *busy_until.iter().max().unwrap()
    }
}

fn waypoints(path: &Path) -> Vec<Waypoint> {
    path.stops().iter().map(|&Stop(cell, time)| Waypoint(cell.middle(), time)).collect()
}

fn keep_apart(fleet: &[Robot], from: LabTime, until: LabTime) {
    let paths: Vec<_> = fleet.iter().map(|robot| waypoints(&robot.path)).collect();
    for (index, path) in paths.iter().enumerate().filter(|_| from < until) {
        assert!(
            paths[..index].iter().all(|other| closest(path, other, from.0, until.0) > 0.499),
            "a collision"
        );
    }
}
