//! A dry run: the real scheduler with nominal times, and no sight of the truth.

use std::collections::{BTreeMap, BTreeSet};

use atelier_kernel::{Device, Forecast, RunSpec, Schedule};

use crate::devices::nominal_seconds;

pub fn rehearse(spec: &RunSpec) -> Forecast {
    let mut schedule = Schedule::new(spec);
    let (mut now, mut finishing, mut busy) = (0, BTreeSet::new(), BTreeMap::<Device, u64>::new());
    loop {
        while let Some((step, device)) = schedule.next_start(spec) {
            let seconds = nominal_seconds(device.offers());
            schedule.start(step, device);
            finishing.insert((now + seconds, step));
            *busy.entry(device).or_default() += seconds;
        }
        let Some((at, step)) = finishing.pop_first() else { break };
        now = at;
        schedule.finish(step);
    }
    let busiest = busy.into_iter().rev().max_by_key(|(_, seconds)| *seconds);
    Forecast { duration_s: now, bottleneck: busiest.map_or(Device::Dispenser, |(device, _)| device) }
}

#[cfg(test)]
mod tests {
    use atelier_api::{Conditions, Detector, Purpose, Sample};

    use super::*;

    #[test]
    fn samples_share_the_devices() {
        let sample = |detector| Sample { conditions: Some(Conditions::new()), detector };
        let samples = [Detector::A, Detector::B, Detector::A, Detector::B].map(sample);
        // The fourth vial waits for the second reactor until 420 s, reacts for 300 and is read for 180.
        let forecast = rehearse(&RunSpec::compile(Purpose::Search, samples.into()));
        assert_eq!(forecast, Forecast { duration_s: 900, bottleneck: Device::Reactor1 });
    }
}
