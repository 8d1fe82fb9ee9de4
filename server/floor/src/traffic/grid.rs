//! The planning grid. A robot has eight neighbours, and cuts no corner.

use std::{f64::consts::SQRT_2, sync::OnceLock};

use atelier_api::{Area, DeviceKind, Layout, Metres};
use pathfinding::prelude::dijkstra_reach;
use serde::{Deserialize, Serialize};

/// A robot fits inside one cell, and a cell is free only if all of it is.
const CELL_M: f32 = Layout::CELL_M;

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

    pub(crate) fn square(self) -> Area {
        Area { at: self.middle(), size: [CELL_M; 2], turn_deg: 0.0 }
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
        let speeds = layout.of_kind(DeviceKind::Robot).filter_map(|robot| layout.model(robot).speed_m_s);
        let step_ms = (CELL_M / speeds.fold(f32::MAX, f32::min) * 1_000.0).round() as u64;
        let mut grid = Self::new(Cell::at(layout.size), |_| true, step_ms);
        for (_, area) in layout.obstacles() {
            let [Cell(west, north), Cell(east, south)] = area.bounds().map(|corner| Cell::at(corner.into()));
            let (columns, rows) =
                (west.max(0)..=east.min(grid.columns - 1), north.max(0)..=south.min(grid.rows - 1));
            for cell in rows.flat_map(|y| columns.clone().map(move |x| Cell(x, y))) {
                let index = grid.index(cell);
                grid.free[index] = grid.free[index] && !area.overlaps(&cell.square());
            }
        }
        grid
    }

    /// By index, the cells that a robot can get to without entering any that are `closed`.
    pub(crate) fn reachable(&self, from: Cell, closed: &[Cell]) -> Vec<bool> {
        let (mut open, mut reached) = (self.free.clone(), vec![false; self.len()]);
        closed.iter().filter(|&&cell| self.is_free(cell)).for_each(|&cell| open[self.index(cell)] = false);
        let mut frontier = vec![from];
        while let Some(cell) = frontier.pop() {
            if self.is_free(cell) && std::mem::take(&mut open[self.index(cell)]) {
                reached[self.index(cell)] = true;
                // A diagonal step needs both cells beside it, so it leads nowhere new.
                frontier
                    .extend(HEADINGS[..4].iter().map(|(east, south)| Cell(cell.0 + east, cell.1 + south)));
            }
        }
        reached
    }

    pub(super) fn len(&self) -> usize {
        self.free.len()
    }

    pub(crate) fn index(&self, Cell(x, y): Cell) -> usize {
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
