//! The earliest way through a list of errands, by A* over safe intervals (Phillips and Likhachev, 2011).
//!
//! A step holds both of its cells, and a diagonal's two corners, for as long as it lasts. So two robots
//! are never closer than one cell.

use std::{cmp::Reverse, collections::BinaryHeap};

use atelier_api::LabTime;

use super::{Cell, Grid, Path, Robot, Stop};

const FOREVER: u64 = u64::MAX;

/// An obstacle belongs to no robot.
const NOBODY: usize = usize::MAX;

#[derive(Clone, Copy)]
pub(super) struct Errand {
    pub cell: Cell,
    pub dwell_ms: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hold {
    cell: usize,
    from: u64,
    until: u64,
    robot: usize,
}

pub(super) struct Reservations {
    /// By cell, then time.
    holds: Vec<Hold>,
    /// Where each cell's holds begin.
    firsts: Vec<u32>,
}

impl Reservations {
    pub fn new(grid: &Grid, robots: &[Robot], obstacles: &[(Cell, LabTime)], now: LabTime) -> Self {
        let mut holds = vec![];
        let mut hold =
            |cell, from, until, robot| holds.push(Hold { cell: grid.index(cell), from, until, robot });
        for (robot, Robot { dock, path }) in robots.iter().enumerate() {
            for [Stop(from, begins), Stop(to, ends)] in path.steps().filter(|[_, to]| to.1 > now) {
                let corners = from.corners(to).into_iter().filter(|corner| ![from, to].contains(corner));
                [from, to].into_iter().chain(corners).for_each(|cell| hold(cell, begins.0, ends.0, robot));
            }
            let Stop(rest, since) = path.last();
            hold(rest, since.0, FOREVER, robot);
            hold(*dock, 0, FOREVER, robot);
        }
        obstacles.iter().for_each(|&(cell, until)| hold(cell, 0, until.0, NOBODY));
        holds.sort_unstable();
        let mut firsts = vec![0; grid.len() + 1];
        holds.iter().for_each(|hold| firsts[hold.cell + 1] += 1);
        (0..grid.len()).for_each(|cell| firsts[cell + 1] += firsts[cell]);
        Self { holds, firsts }
    }

    /// The times at which other robots leave a cell free.
    fn gaps(&self, cell: usize, robot: usize) -> impl Iterator<Item = (u64, u64)> {
        let holds = &self.holds[self.firsts[cell] as usize..self.firsts[cell + 1] as usize];
        let others = holds.iter().filter(move |hold| hold.robot != robot).map(|hold| (hold.from, hold.until));
        let gaps = others.chain([(FOREVER, FOREVER)]).scan(0, |free_from, (from, until)| {
            let gap = (*free_from, from);
            *free_from = until.max(*free_from);
            Some(gap)
        });
        gaps.filter(|(from, until)| from < until)
    }

    /// The first time, from `earliest`, at which both cells are free for `lasting`.
    fn first_clear(&self, cells: [usize; 2], robot: usize, mut earliest: u64, lasting: u64) -> Option<u64> {
        loop {
            let clear = |cell| {
                let mut starts = self.gaps(cell, robot).map(|(from, until)| (from.max(earliest), until));
                starts.find(|(start, until)| start.saturating_add(lasting) <= *until).map(|(start, _)| start)
            };
            match clear(cells[0])?.max(clear(cells[1])?) {
                later if later > earliest => earliest = later,
                _ => return Some(earliest),
            }
        }
    }
}

/// With no other robot on the floor.
pub(super) fn unhindered_ms(grid: &Grid, mut from: Cell, errands: &[Errand]) -> Option<u64> {
    let leg = |errand: &Errand| {
        Some(grid.time_ms(std::mem::replace(&mut from, errand.cell), errand.cell)? + errand.dwell_ms)
    };
    errands.iter().map(leg).sum()
}

#[derive(Clone, Copy)]
struct Node {
    cell: Cell,
    /// How many errands are done.
    stage: usize,
    /// When the robot left its parent's cell, arrived here, and must be gone.
    left: u64,
    arrived: u64,
    gone_by: u64,
    parent: usize,
}

/// Extends `start`. The last errand is where the robot stays. Also gives the time at which each is done.
pub(super) fn route(
    grid: &Grid,
    reserved: &Reservations,
    robot: usize,
    start: Path,
    errands: &[Errand],
) -> Option<(Path, Vec<LabTime>)> {
    let Stop(cell, LabTime(now)) = start.last();
    let after_errand = (0..errands.len())
        .map(|stage| unhindered_ms(grid, errands[stage].cell, &errands[stage..]))
        .collect::<Option<Vec<_>>>()?;
    let (_, gone_by) =
        reserved.gaps(grid.index(cell), robot).find(|&(from, until)| from <= now && now <= until)?;
    let mut nodes = vec![Node { cell, stage: 0, left: now, arrived: now, gone_by, parent: 0 }];
    // Of equal estimates the furthest on goes first, so that a clear floor is crossed with no search.
    let mut open = BinaryHeap::from([(Reverse(0), 0, Reverse(0))]);
    // For each stage and cell, the ends of the gaps that have been entered.
    let mut entered = vec![Vec::new(); grid.len() * errands.len()];

    while let Some((_, _, Reverse(parent))) = open.pop() {
        let node @ Node { cell, stage, arrived, gone_by, .. } = nodes[parent];
        let seen = &mut entered[stage * grid.len() + grid.index(cell)];
        if seen.contains(&gone_by) {
            continue;
        }
        seen.push(gone_by);
        let mut visit = |next: Node| {
            let Some(ahead) = grid.time_ms(next.cell, errands[next.stage].cell) else { return };
            let to_go = ahead + after_errand[next.stage];
            open.push((Reverse(next.arrived + to_go), u64::MAX - to_go, Reverse(nodes.len())));
            nodes.push(next);
        };
        let Errand { cell: errand, dwell_ms } = errands[stage];
        if cell == errand && stage + 1 == errands.len() && gone_by == FOREVER {
            return Some(retrace(&nodes, parent, start));
        }
        if cell == errand && stage + 1 < errands.len() && arrived + dwell_ms <= gone_by {
            visit(Node { stage: stage + 1, left: arrived, arrived: arrived + dwell_ms, parent, ..node });
        }
        for (to, step_ms) in grid.steps(cell) {
            let corners = cell.corners(to).map(|corner| grid.index(corner));
            for (from, until) in reserved.gaps(grid.index(to), robot).filter(|&(_, until)| until > arrived) {
                if entered[stage * grid.len() + grid.index(to)].contains(&until) {
                    continue;
                }
                let left = reserved.first_clear(corners, robot, from.max(arrived), step_ms);
                if let Some(left) = left.filter(|left| left + step_ms <= until.min(gone_by)) {
                    visit(Node { cell: to, stage, left, arrived: left + step_ms, gone_by: until, parent });
                }
            }
        }
    }
    None
}

fn retrace(nodes: &[Node], last: usize, mut path: Path) -> (Path, Vec<LabTime>) {
    let mut chain: Vec<_> =
        std::iter::successors(Some(last), |&at| (at > 0).then(|| nodes[at].parent)).collect();
    chain.reverse();
    let mut done = vec![];
    for pair in chain.windows(2) {
        let (from, to) = (nodes[pair[0]], nodes[pair[1]]);
        path.push(Stop(from.cell, LabTime(to.left)));
        path.push(Stop(to.cell, LabTime(to.arrived)));
        done.extend((to.stage > from.stage).then_some(LabTime(to.arrived)));
    }
    (path, done)
}
