//! The planning grid. A robot has eight neighbours, and cuts no corner.

use std::{f64::consts::SQRT_2, sync::OnceLock};

use atelier_api::{Area, DeviceKind, Layout, Metres};
use glam::{Vec2, vec2};
use pathfinding::prelude::dijkstra_reach;
use serde::{Deserialize, Serialize};

/// A robot fits inside one cell.
const CELL_M: f32 = 0.5;

const HEADINGS: [(i16, i16); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell(pub i16, pub i16);

impl Cell {
    pub fn at([x, y]: Metres) -> Self {
        Self((x / CELL_M).floor() as i16, (y / CELL_M).floor() as i16)
    }

    pub fn middle(self) -> Metres {
        [self.0, self.1].map(|index| (f32::from(index) + 0.5) * CELL_M)
    }

    /// The two cells beside a diagonal step. For a straight one, they are its own ends.
    pub(super) fn corners(self, to: Self) -> [Self; 2] {
        [Self(self.0, to.1), Self(to.0, self.1)]
    }
}

#[derive(Debug)]
pub struct Grid {
    columns: i16,
    rows: i16,
    free: Vec<bool>,
    straight_ms: u64,
    diagonal_ms: u64,
    /// For each destination that has been asked for, the time to it from every cell.
    times_to: Vec<OnceLock<Vec<u32>>>,
}

impl Grid {
    pub fn new(Cell(columns, rows): Cell, is_free: impl Fn(Cell) -> bool, step_ms: u64) -> Self {
        let free: Vec<_> =
            (0..rows).flat_map(|y| (0..columns).map(move |x| Cell(x, y))).map(is_free).collect();
        let diagonal_ms = (step_ms as f64 * SQRT_2).round() as u64;
        Self {
            columns,
            rows,
            times_to: vec![OnceLock::new(); free.len()],
            free,
            straight_ms: step_ms,
            diagonal_ms,
        }
    }

    /// The fleet moves at the speed of its slowest robot.
    pub fn of(layout: &Layout) -> Self {
        let fixed = layout.ids().filter(|&device| layout.model(device).kind != DeviceKind::Robot);
        let closed: Vec<Area> = fixed
            .map(|device| layout.footprint(device))
            .chain([&layout.walls[..], &layout.zones].concat())
            .collect();
        let robots = || layout.of_kind(DeviceKind::Robot).map(|robot| layout.model(robot));
        let radius = robots().map(|model| model.size[0].max(model.size[1]) / 2.0).fold(0.0, f32::max);
        let speed = robots().filter_map(|model| model.speed_m_s).fold(f32::MAX, f32::min);
        let is_free = |cell: Cell| closed.iter().all(|area| distance(area, cell.middle().into()) >= radius);
        Self::new(Cell::at(layout.size), is_free, (CELL_M / speed * 1_000.0).round() as u64)
    }

    pub(super) fn len(&self) -> usize {
        self.free.len()
    }

    pub(super) fn index(&self, Cell(x, y): Cell) -> usize {
        y as usize * self.columns as usize + x as usize
    }

    pub fn is_free(&self, cell: Cell) -> bool {
        (0..self.columns).contains(&cell.0) && (0..self.rows).contains(&cell.1) && self.free[self.index(cell)]
    }

    /// Each neighbour, with the time that the step takes.
    pub(super) fn steps(&self, from: Cell) -> impl Iterator<Item = (Cell, u64)> {
        HEADINGS.into_iter().filter_map(move |(east, south)| {
            let to = Cell(from.0 + east, from.1 + south);
            let open = self.is_free(to) && from.corners(to).into_iter().all(|corner| self.is_free(corner));
            open.then_some((to, if east * south == 0 { self.straight_ms } else { self.diagonal_ms }))
        })
    }

    /// On an empty floor. None if there is no way.
    pub(super) fn time_ms(&self, from: Cell, to: Cell) -> Option<u64> {
        (self.is_free(from) && self.is_free(to)).then_some(())?;
        let times = self.times_to[self.index(to)].get_or_init(|| {
            let mut times = vec![u32::MAX; self.len()];
            for reached in dijkstra_reach(&to, |&cell| self.steps(cell)) {
                times[self.index(reached.node)] = reached.total_cost as u32;
            }
            times
        });
        Some(times[self.index(from)]).filter(|&time| time != u32::MAX).map(u64::from)
    }
}

fn distance(area: &Area, point: Vec2) -> f32 {
    let local = Vec2::from_angle(-area.turn_deg.to_radians()).rotate(point - Vec2::from(area.at));
    (local.abs() - Vec2::from(area.size) / 2.0).max(vec2(0.0, 0.0)).length()
}
