//! What the lab would find. No member can see it.

use std::fmt::Display;

use atelier_api::{CERTIFIED_VALUE, Conditions, Detector, Fault, Replicates, Space};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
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
    Snar,
    /// The results of each of the space's rows.
    Table {
        results: Vec<Vec<f64>>,
        replicates: Replicates,
    },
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

    /// What a detector reports for these conditions, or for the standard. None outside the space.
    pub(crate) fn measure(
        &self,
        space: &Space,
        conditions: Option<&Conditions>,
        detector: Detector,
        dice: &mut ChaCha8Rng,
    ) -> Option<f64> {
        let gain = self.drift().filter(|drift| drift.detector == detector).map_or(1.0, |drift| drift.gain);
        Some(match (&self.chemistry, conditions) {
            (Chemistry::Snar, _) => {
                let actual = conditions.map_or(Some(CERTIFIED_VALUE), snar::true_yield)?;
                let noisy = actual * gain + snar::NOISE_SD * dice.sample::<f64, _>(StandardNormal);
                (noisy.max(0.0) * 100.0).round() / 100.0
            }
            (Chemistry::Table { .. }, None) => CERTIFIED_VALUE * gain,
            (Chemistry::Table { results, replicates }, Some(conditions)) => {
                let values = results.get(space.row_of(conditions)?)?;
                gain * match replicates {
                    Replicates::Draw => *values.choose(dice)?,
                    Replicates::Mean => values.iter().sum::<f64>() / values.len() as f64,
                }
            }
        })
    }
}
