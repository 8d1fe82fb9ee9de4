//! Seeded `snar` campaigns, scored against the truth that their members could not see.

use atelier::{
    headless::{Headless, Report},
    intake,
};
use atelier_api::{Conditions, Content, Fault, GoalFile};
use atelier_lab::snar::true_yield;

pub struct Trial {
    pub report: Report,
    /// The injected gain.
    pub gain: Option<f64>,
    /// The winner of the first analysis.
    pub first_claim: Conditions,
    /// The winners before and after the first objection.
    pub correction: Option<[Conditions; 2]>,
}

impl Trial {
    pub fn of_example(seed: Option<u64>, faults: &[Fault]) -> Self {
        let mut file = intake::example();
        file.lab.as_mut().unwrap().faults = faults.into();
        let (mut run, _) =
            Headless::start(intake::found(&GoalFile { seed: seed.or(file.seed), ..file }).unwrap());
        let mut claims: Vec<(Conditions, bool)> = vec![];
        while let Some(commit) = run.advance().unwrap() {
            for body in commit.bodies {
                if let Content::Analysis(analysis) = &*body.content {
                    claims.push((analysis.ranking[0].conditions.clone(), !analysis.corrections.is_empty()));
                }
            }
        }
        let correction =
            claims.windows(2).find(|pair| pair[1].1).map(|pair| [pair[0].0.clone(), pair[1].0.clone()]);
        let gain = run.truth.as_ref().unwrap().drift().map(|drift| drift.gain);
        Self { report: run.report(), gain, first_claim: claims.swap_remove(0).0, correction }
    }

    /// Of the first claimed winner, and of the one adopted at the end.
    pub fn true_yields(&self) -> [f64; 2] {
        [&self.first_claim, &self.report.conclusion.as_ref().unwrap().conditions]
            .map(|winner| true_yield(winner).unwrap())
    }
}
