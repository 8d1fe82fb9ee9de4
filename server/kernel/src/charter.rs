//! What a goal sets out to do.

use std::sync::Arc;

use atelier_api::{Label, Layout, Objective, Policy, ProcedureStep, Reference, Space, Stock};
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
    /// Readings kept for the closing checks: a repeat of the winner and a standard on each detector.
    /// A tiny budget keeps none, or it would leave no search.
    pub(crate) fn reserve(&self) -> u32 {
        if self.experiments >= 8 { 3 } else { 0 }
    }

    pub(crate) fn labels(&self) -> Vec<Label> {
        self.space.parameters.iter().map(|parameter| parameter.label.clone()).collect()
    }
}
