//! What the lab would find. No member can see it.

use std::fmt::Display;

use atelier_api::{CERTIFIED_VALUE, Conditions, Detector, Fault, Repeats, Replicates, Space};
use atelier_floor::Observation;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::snar;

const DRIFT: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Truth {
    pub seed: u64,
    pub chemistry: Chemistry,
    pub faults: Vec<Fault>,
    /// Multiplies the chance of each fault.
    pub fault_rate: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Chemistry {
    /// People do the experiments, so there is no truth to hide.
    Bench,
    /// The goal's measures, as places in `snar::MEASURES`.
    Snar(Vec<usize>),
    /// The replicates of each of the space's rows, each with every measure.
    Table { results: Vec<Vec<Vec<f64>>>, replicates: Replicates },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drift {
    pub detector: Detector,
    pub gain: f64,
}

impl Truth {
    /// Chance is a function of the seed, run and step, never of the log's position.
    pub(crate) fn dice(&self, purpose: &str, run: u32, step: impl Display) -> ChaCha8Rng {
        ChaCha8Rng::from_seed(Sha256::digest(format!("{}/{purpose}/{run}/{step}", self.seed)).into())
    }

    /// A seed for the built-in members, from which the lab's own chance cannot be worked out.
    pub fn team_seed(&self) -> u64 {
        self.dice("team", 0, 0).random()
    }

    pub fn drift(&self) -> Option<Drift> {
        let mut dice = self.dice("drift", 0, 0);
        self.faults.contains(&Fault::DetectorDrift).then(|| Drift {
            detector: if dice.random() { Detector::A } else { Detector::B },
            gain: if dice.random() { 1.0 + DRIFT } else { 1.0 - DRIFT },
        })
    }

    pub fn repeats(&self) -> Repeats {
        match &self.chemistry {
            Chemistry::Table { results, replicates: Replicates::Draw }
                if results.iter().any(|row| row.len() > 1) =>
            {
                Repeats::Drawn
            }
            Chemistry::Table { .. } => Repeats::Identical,
            _ => Repeats::Fresh,
        }
    }

    /// The seed and faults, in words for the owner.
    pub fn disclosure(&self) -> String {
        let drift =
            self.drift().map(|_| " An injected fault makes one detector read 10 % off; no member is told.");
        let others: Vec<_> = self
            .faults
            .iter()
            .filter(|fault| **fault != Fault::DetectorDrift)
            .map(|fault| fault.label())
            .collect();
        let others = match (others.is_empty(), drift) {
            (true, None) => " No fault is injected.".into(),
            (true, _) => String::new(),
            _ => format!(" These may strike: {}.", others.join(", ")),
        };
        format!("Seed {}.{}{others}", self.seed, drift.unwrap_or_default())
    }

    /// What a detector reports for these conditions, objective first, or for the standard. None outside the space.
    pub(crate) fn measure(
        &self,
        space: &Space,
        conditions: Option<&Conditions>,
        detector: Detector,
        dice: &mut ChaCha8Rng,
    ) -> Option<Observation> {
        let gain = self.drift().filter(|drift| drift.detector == detector).map_or(1.0, |drift| drift.gain);
        let (values, stored) = match (&self.chemistry, conditions) {
            (Chemistry::Bench, _) => return None,
            (Chemistry::Snar(wanted), _) => {
                let actual = conditions.map_or(Some(CERTIFIED_VALUE), snar::true_yield)?;
                let noisy = actual * gain + snar::NOISE_SD * dice.sample::<f64, _>(StandardNormal);
                let read = (noisy.max(0.0) * 100.0).round() / 100.0;
                let measures = conditions.and_then(|conditions| snar::measures(conditions, read));
                (
                    measures.map_or(vec![read], |all| wanted.iter().map(|&measure| all[measure]).collect()),
                    None,
                )
            }
            (Chemistry::Table { .. }, None) => (vec![CERTIFIED_VALUE * gain], None),
            (Chemistry::Table { results, replicates }, Some(conditions)) => {
                let rows = results.get(space.row_of(conditions)?)?;
                let drawn =
                    (*replicates == Replicates::Draw).then(|| dice.random_range(0..rows.len() as u32));
                let rows = drawn.map_or(&rows[..], |drawn| &rows[drawn as usize..][..1]);
                let mean =
                    |measure: usize| rows.iter().map(|row| row[measure]).sum::<f64>() / rows.len() as f64;
                ((0..rows[0].len()).map(|measure| gain * mean(measure)).collect(), drawn.or(Some(0)))
            }
        };
        Some(Observation { values, stored, ..Observation::AS_EXPECTED })
    }
}
