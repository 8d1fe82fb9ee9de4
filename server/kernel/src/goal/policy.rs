//! ALLOW, ASK or DENY, for a run that has been rehearsed.

use std::collections::BTreeSet;

use atelier_api::{Autonomy, Forecast, MemberId, Parameter, Rule, Ruling, Space, Spend, Value};
use atelier_floor::RunSpec;
use serde::{Deserialize, Serialize};

use crate::{Goal, OWNER};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub(crate) ruling: Ruling,
    pub(crate) reason: String,
    /// Those that the ruling is about.
    pub(crate) samples: BTreeSet<usize>,
    /// The places of the rules that gave it. None stands for the autonomy level.
    pub(crate) rules: BTreeSet<Option<usize>>,
    pub(crate) on_spend: bool,
}

impl Judgement {
    pub(crate) fn allowing() -> Self {
        Self {
            ruling: Ruling::Allow,
            reason: String::new(),
            samples: BTreeSet::new(),
            rules: BTreeSet::new(),
            on_spend: false,
        }
    }
}

pub(crate) fn judge(goal: &Goal, spec: &RunSpec, requester: MemberId, forecast: &Forecast) -> Judgement {
    let policy = goal.course.campaign().map(|campaign| &campaign.lab.policy);
    let about_all = |ruling, reason: &str| Judgement {
        ruling,
        reason: reason.into(),
        samples: (0..spec.samples.len()).collect(),
        rules: [None].into(),
        on_spend: false,
    };
    let own_action = spec.direct.is_some() && requester == OWNER;
    let by_autonomy = match policy.map(|policy| policy.autonomy).filter(|_| !own_action) {
        Some(Autonomy::Supervised) => Some(about_all(Ruling::Ask, "Every run needs the owner's approval.")),
        Some(Autonomy::Planned) => {
            spec.direct.map(|_| about_all(Ruling::Ask, "A single action needs the owner's approval."))
        }
        _ => None,
    };
    let rules = policy.into_iter().flat_map(|policy| policy.rules.iter().enumerate());
    // Once the owner has allowed a limit on spend to be passed, nobody is asked about it again.
    let rules =
        rules.filter(|(index, rule)| rule.spend.is_none() || !goal.runs.allowed.contains(&Some(*index)));
    let by_rules = rules.filter_map(|(index, rule)| {
        let whole = |reason: String| about_all(rule.then, &reason);
        let used = rule.capability.filter(|&named| spec.steps.iter().any(|call| call.capability() == named));
        let used = used.map(|capability| whole(format!("It uses `{}`.", capability.name())));
        let met = used
            .or_else(|| overspent(goal, rule, spec, forecast).map(whole))
            .or_else(|| beyond_a_limit(rule, spec, &goal.course.campaign()?.space))?;
        Some(Judgement { rules: [Some(index)].into(), on_spend: rule.spend.is_some(), ..met })
    });
    let mut met: Vec<_> = by_rules.chain(by_autonomy).collect();
    let ruling = met.iter().map(|judgement| judgement.ruling).max().unwrap_or(Ruling::Allow);
    met.retain(|judgement| judgement.ruling == ruling);
    Judgement {
        ruling,
        reason: met.iter().map(|judgement| judgement.reason.as_str()).collect::<Vec<_>>().join(" "),
        rules: met.iter().flat_map(|judgement| judgement.rules.clone()).collect(),
        on_spend: met.iter().any(|judgement| judgement.on_spend),
        samples: met.into_iter().flat_map(|judgement| judgement.samples).collect(),
    }
}

fn beyond_a_limit(rule: &Rule, spec: &RunSpec, space: &Space) -> Option<Judgement> {
    let name = rule.parameter.as_deref()?;
    // A limit on the search's temperature holds for a single action's too.
    let input_name = space
        .parameters
        .iter()
        .find(|parameter| rule.limits(parameter))
        .and_then(Parameter::reactor_input)
        .unwrap_or(name);
    let passing = |sample: usize| {
        let condition =
            match spec.samples[sample].conditions.as_ref().and_then(|conditions| conditions.get(name)) {
                Some(Value::Number(value)) => Some(*value),
                _ => None,
            };
        let inputs =
            spec.steps.iter().flat_map(|call| call.inputs(sample)).filter(|(input, _)| *input == input_name);
        let value = condition
            .into_iter()
            .chain(inputs.map(|(_, value)| value))
            .find(|&value| rule.is_passed_by(value))?;
        Some((sample, value))
    };
    let (samples, values): (BTreeSet<_>, Vec<_>) = (0..spec.samples.len()).filter_map(passing).unzip();
    let first = *values.first()?;
    let (side, limit) = rule
        .above
        .filter(|&limit| first > limit)
        .map_or(("below", rule.below), |limit| ("above", Some(limit)));
    let others = match values.len() - 1 {
        0 => String::new(),
        more => format!(", and {more} more pass that limit"),
    };
    let reason = format!("A sample has {name} {first}, which is {side} {}{others}.", limit?);
    Some(Judgement { ruling: rule.then, reason, samples, ..Judgement::allowing() })
}

fn overspent(goal: &Goal, rule: &Rule, spec: &RunSpec, forecast: &Forecast) -> Option<String> {
    let (floor, limit) = (goal.floor()?, rule.above?);
    let (before, more, what) = match rule.spend? {
        Spend::Experiments => (f64::from(goal.runs.recorded), f64::from(spec.readings()), "experiments"),
        Spend::ReagentMl => (floor.used.reagent_ml, forecast.consumables.reagent_ml, "mL of reagent"),
        Spend::LabHours => (floor.clock.0 as f64 / 3.6e6, forecast.duration_s as f64 / 3.6e3, "lab hours"),
    };
    let passed = more > 0.0 && before + more > limit;
    passed.then(|| {
        format!(
            "It would take the goal to {} {what}, above {limit}.",
            ((before + more) * 100.0).ceil() / 100.0
        )
    })
}
