//! A timed path, kept as its corners and its waits.

use atelier_api::{LabTime, Waypoint};
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop(pub Cell, pub LabTime);

/// Never empty. From one stop to the next the robot waits, or goes straight at an even speed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Path(Vec<Stop>);

fn heading(Stop(from, _): Stop, Stop(to, _): Stop) -> (i16, i16) {
    ((to.0 - from.0).signum(), (to.1 - from.1).signum())
}

impl Path {
    pub fn at(cell: Cell, time: LabTime) -> Self {
        Self(vec![Stop(cell, time)])
    }

    pub fn stops(&self) -> &[Stop] {
        &self.0
    }

    pub fn last(&self) -> Stop {
        self.0[self.0.len() - 1]
    }

    pub(super) fn push(&mut self, stop: Stop) {
        match self.0[..] {
            [.., last] if last == stop => {}
            [.., before, ref mut last] if heading(before, *last) == heading(*last, stop) => *last = stop,
            _ => self.0.push(stop),
        }
    }

    /// Each wait, and each step from one cell to the next.
    pub(crate) fn steps(&self) -> impl Iterator<Item = [Stop; 2]> {
        self.0.windows(2).flat_map(|leg| {
            let (Stop(from, begins), Stop(to, ends), (east, south)) =
                (leg[0], leg[1], heading(leg[0], leg[1]));
            let count = (to.0 - from.0).abs().max((to.1 - from.1).abs()).max(1);
            let stop = move |step: i16| {
                let time = begins.0 + (ends.0 - begins.0) * step as u64 / count as u64;
                Stop(Cell(from.0 + east * step, from.1 + south * step), LabTime(time))
            };
            (0..count).map(move |step| [stop(step), stop(step + 1)])
        })
    }

    /// What is left if the robot stops as soon after `now` as it can. It held those cells already.
    pub(crate) fn halted(&self, now: LabTime) -> Self {
        match self.steps().find(|[_, to]| to.1 > now) {
            Some([from, to]) if from.0 != to.0 && from.1 < now => Self(vec![from, to]),
            Some([from, _]) => Self::at(from.0, now),
            None => Self::at(self.last().0, now),
        }
    }

    /// How far it goes between two times.
    pub fn metres(&self, from: LabTime, until: LabTime) -> f32 {
        let length = |[a, b]: [Stop; 2]| Vec2::from(a.0.middle()).distance(b.0.middle().into());
        self.steps().filter(|[_, to]| to.1 > from && to.1 <= until).map(length).sum()
    }

    pub(crate) fn waypoints(&self) -> Vec<Waypoint> {
        self.0.iter().map(|&Stop(cell, time)| Waypoint(cell.middle(), time)).collect()
    }
}
