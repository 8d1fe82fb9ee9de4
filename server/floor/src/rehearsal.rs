//! A dry run: the real scheduler on a copy of the floor, with expected times and no readings.

use std::sync::Arc;

use atelier_api::{Authority, Blocker, Capability, Detector, Fault, Forecast, Stock, TaskId};
use serde::{Deserialize, Serialize};

use crate::{Event, Floor, Operation, RunSpec, World, floor::Health, traffic::Path};

/// A copy of the floor with a run on it. Nothing done here reaches the lab.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fork {
    floor: Floor,
    faults: Vec<Fault>,
}

impl Floor {
    /// The rest of the run, if it is on the floor. Otherwise the whole of it, as if the lab were free now.
    pub fn fork(&self, run: Option<TaskId>, spec: &Arc<RunSpec>, faults: Vec<Fault>) -> Fork {
        let mut floor = self.clone();
        floor.log.retain(|row| self.job.as_ref().is_some_and(|job| row.id >= job.first_operation));
        if run.and_then(|run| self.job_of(run)).is_none() {
            (floor.frozen, floor.running, floor.log) = Default::default();
            floor
                .health
                .iter_mut()
                .filter(|health| **health != Health::OutOfService)
                .for_each(|health| *health = Health::InService);
            for (robot, _) in self.fleet().filter(|&(_, id)| !self.is_out(id)) {
                floor.robots[robot].path = Path::at(floor.robots[robot].dock, floor.clock);
            }
            floor.apply(&Event::Loaded { run: run.unwrap_or(TaskId(0)), spec: spec.clone() });
        }
        Fork { floor, faults }
    }
}

impl Fork {
    pub fn forecast(&self) -> Forecast {
        self.play(|_, _| {})
    }

    /// `watch` sees the floor after each event. It ends, since every fault strikes once.
    pub fn play(&self, mut watch: impl FnMut(&Floor, &crate::Applied)) -> Forecast {
        let (start, mut floor) = (&self.floor, self.floor.clone());
        let (mut travel_m, mut interruptions) = (0.0, 0);
        while let Some(event) = self.next(&floor) {
            match &event {
                Event::Heard { at, .. } | Event::Rested { at } => {
                    travel_m +=
                        floor.robots.iter().map(|robot| robot.path.metres(floor.clock, *at)).sum::<f32>();
                }
                Event::Started(operation) => {
                    interruptions += u32::from(operation.row.capability == Capability::Ask)
                }
                _ => {}
            }
            let applied = floor.apply(&event);
            watch(&floor, &applied);
        }
        let consumables = floor.used.minus(start.used);
        let short = Some(consumables.minus(start.stock())).filter(|short| *short != Stock::default());
        let spent = floor.recovery_is_spent().then_some(Blocker::RecoverySpent);
        let blockers: Vec<_> = [short.map(|short| Blocker::OutOfStock { short }), floor.stall(), spent]
            .into_iter()
            .flatten()
            .collect();
        let busy_ms = |device| {
            floor
                .log
                .iter()
                .filter(|row| row.device == Some(device) && row.ends > start.clock)
                .map(|row| row.ends.0 - row.started.0)
                .sum::<u64>()
        };
        let busiest = floor.layout.ids().min_by_key(|&device| std::cmp::Reverse(busy_ms(device)));
        let duration_ms = floor.clock.0 - start.clock.0;
        Forecast {
            duration_s: duration_ms.div_ceil(1_000),
            bottleneck_busy: busiest
                .map_or(0.0, |device| (100 * busy_ms(device) / duration_ms.max(1)).min(100) as f32 / 100.0),
            bottleneck: busiest.map(|device| floor.layout.name(device).into()).unwrap_or_default(),
            consumables,
            travel_m: travel_m.round(),
            interruptions: interruptions + blockers.len() as u32,
            blockers,
            authority: Authority::Predicted,
        }
    }

    fn next(&self, floor: &Floor) -> Option<Event> {
        let started = || floor.next_operation().map(Event::Started);
        let answered = || {
            let operation = floor.running.iter().find(|operation| operation.waits_for_a_person())?;
            Some(floor.as_expected(operation.row.id, operation.row.ends.max(floor.clock)))
        };
        let heard = || match (floor.next_report(self), answered()) {
            (Some(report), Some(answer)) => Some(std::cmp::min_by_key(report, answer, Event::time)),
            (report, answer) => report.or(answer),
        };
        floor.reset().or_else(|| floor.revision()).or_else(started).or_else(|| floor.park()).or_else(heard)
    }
}

/// Each injected fault strikes one rack once, and nothing else goes wrong.
impl World for Fork {
    fn strikes(&self, fault: Fault, operation: &Operation) -> bool {
        let (Some(index), Some(job)) =
            (self.faults.iter().position(|&injected| injected == fault), &self.floor.job)
        else {
            return false;
        };
        let first = |capability| job.spec.steps.iter().position(|call| call.capability() == capability);
        let step = match fault {
            Fault::BlockedAisle | Fault::FailedDispense => first(Capability::Dispense),
            Fault::LostStatus => first(Capability::Weigh),
            Fault::DeadRobot => first(Capability::Measure),
            _ => first(Capability::React),
        };
        let target = job.racks[index % job.racks.len()].id;
        let is_a_retry = operation.row.capability == Capability::Carry && operation.attempt > 0;
        operation.row.rack == Some(target) && Some(operation.step) == step && !is_a_retry
    }

    fn persists(&self, _: Fault, _: &Operation) -> bool {
        false
    }

    fn pace(&self, _: &Operation) -> f64 {
        1.0
    }

    fn reading(&self, _: usize, _: Detector) -> Option<crate::Observation> {
        None
    }
}
