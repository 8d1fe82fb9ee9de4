//! What a goal sets out to do.

use std::sync::Arc;

use atelier_api::{Label, Layout, Objective, Policy, ProcedureStep, Reference, Repeats, Space, Stock};
use atelier_floor::standard;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Charter {
    pub title: String,
    pub purpose: String,
    pub success: String,
    pub synthetic: bool,
    pub references: Vec<Reference>,
    /// None for a goal with no lab.
    pub campaign: Option<Campaign>,
}

/// The part of a lab goal that is not its hidden truth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Campaign {
    pub objective: Objective,
    pub experiments: u32,
    pub batch: u32,
    pub space: Arc<Space>,
    /// Where results come from, in words.
    pub source: String,
    /// Whatever in its files was not read just as it was written.
    pub notes: Vec<String>,
    /// Whether people do the experiments. There is then no floor, and `lab` is not used.
    pub bench: bool,
    pub repeats: Repeats,
    /// The seed and faults in words, for the owner alone.
    pub disclosure: String,
    /// Lab seconds for each wall second, when the goal is paced.
    pub speed: f64,
    pub lab: Arc<Lab>,
}

/// How a goal's lab is set up. None of it changes afterwards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lab {
    pub layout: Arc<Layout>,
    pub procedure: Vec<ProcedureStep>,
    pub policy: Policy,
    pub stock: Stock,
}

impl Default for Lab {
    fn default() -> Self {
        Self {
            layout: standard::layout().into(),
            procedure: standard::procedure(),
            policy: Policy::default(),
            stock: standard::STOCK,
        }
    }
}

impl Campaign {
    /// Readings kept for the end: a standard on each detector, a repeat of the leader, and the repeats that
    /// confirm the winner. A tiny budget keeps none, or it would leave no search.
    pub(crate) fn reserve(&self) -> u32 {
        match self.experiments {
            ..8 => 0,
            _ if self.repeats == Repeats::Identical => 2,
            _ if self.bench => 3,
            8..20 => 4,
            _ => 6,
        }
    }

    pub(crate) fn labels(&self) -> Vec<Label> {
        self.space.parameters.iter().map(|parameter| parameter.label.clone()).collect()
    }
}
