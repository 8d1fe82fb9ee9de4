//! Checking a goal's policy, and keeping its search out of what the policy denies.

use atelier_api::{Capability, Domain, Policy, ProcedureStep, Rule, Ruling, Space, wording};
use atelier_kernel::limits;
use atelier_lab::Chemistry;

use super::{Mistake, mistake, space::keep_rows};

const KEY: &str = "policy.rules";
const DEVICE_INPUTS: [&str; 3] = ["ml", "celsius", "minutes"];

/// A rule that could never apply is a mistake, since its author would believe themselves protected.
pub(super) fn checked(policy: Policy, space: &Space, procedure: &[ProcedureStep]) -> Result<Policy, Mistake> {
    if policy.rules.len() > limits::REFERENCES {
        return mistake(KEY, format!("There are more than {} rules.", limits::REFERENCES), "Write fewer.");
    }
    for (index, rule) in policy.rules.iter().enumerate() {
        if let Some((problem, remedy)) =
            flaw(rule, space).or_else(|| futility(rule, &policy, space, procedure))
        {
            return mistake(KEY, format!("Rule {} {problem}.", index + 1), remedy);
        }
    }
    Ok(policy)
}

fn flaw(rule: &Rule, space: &Space) -> Option<(String, String)> {
    let bounds = || rule.above.into_iter().chain(rule.below);
    let (problem, remedy) = match (&rule.parameter, rule.capability, rule.spend) {
        _ if rule.then == Ruling::Allow => {
            ("allows, which is what happens with no rule", "Use \"ask\" or \"deny\".")
        }
        _ if bounds().any(|bound| !bound.is_finite()) => {
            ("has a limit that is not a finite number", "Give a number.")
        }
        _ if rule.above.zip(rule.below).is_some_and(|(above, below)| below > above) => {
            ("meets every value, since `below` is more than `above`", "Swap them.")
        }
        (Some(_), None, None) if bounds().next().is_none() => {
            ("has no limit", "Give `above`, `below` or both.")
        }
        (Some(name), None, None) => return unknown(name, space),
        (None, Some(_), None) if bounds().next().is_some() => {
            ("limits a capability, which has no value", "Limit one of its inputs, with `parameter`.")
        }
        (None, Some(capability), None) if !Capability::DIRECT.contains(&capability) => {
            ("names what is not a device's work on a vial", "Use dispense, weigh, react or measure.")
        }
        (None, None, Some(_)) if rule.above.is_none() || rule.below.is_some() => {
            ("needs `above` alone", "Give the most that may be spent.")
        }
        (None, Some(_), None) | (None, None, Some(_)) => return None,
        _ => ("must be about one thing", "Give one of `parameter`, `capability` and `spend`."),
    };
    Some((problem.into(), remedy.into()))
}

/// A rule that would stop every round, or that would seem to limit a table's rows and not.
fn futility(
    rule: &Rule,
    policy: &Policy,
    space: &Space,
    procedure: &[ProcedureStep],
) -> Option<(String, String)> {
    let meets = |step: &ProcedureStep| {
        let input = match (rule.parameter.as_deref(), step.capability) {
            (Some("ml"), Capability::Dispense) => step.ml,
            (Some("celsius"), Capability::React) => step.celsius,
            (Some("minutes"), Capability::React) => step.minutes,
            _ => None,
        };
        rule.capability == Some(step.capability) || input.is_some_and(|value| rule.is_passed_by(value))
    };
    let names_a_column = |rule: &Rule| space.parameters.iter().any(|parameter| rule.limits(parameter));
    let (problem, remedy) = match rule.parameter.as_deref() {
        _ if rule.then == Ruling::Deny && procedure.iter().any(meets) => {
            ("denies a step of the goal's own procedure", "Change one or the other.")
        }
        Some("celsius" | "minutes") if space.rows.is_some() && !policy.rules.iter().any(names_a_column) => (
            "limits the reactor's setting, which a table's rows do not go through",
            "Add a rule on the table's own column.",
        ),
        _ => return None,
    };
    Some((problem.into(), remedy.into()))
}

fn unknown(name: &str, space: &Space) -> Option<(String, String)> {
    let numeric = space.parameters.iter().filter(|parameter| parameter.domain.is_numeric());
    let known: Vec<_> = numeric.map(|parameter| parameter.label.name.as_str()).chain(DEVICE_INPUTS).collect();
    let remedy = match wording::nearest(name, known.iter().copied()) {
        Some(near) => format!("Did you mean `{near}`?"),
        None => format!("Use one of: {}.", known.join(", ")),
    };
    (!known.contains(&name))
        .then(|| (format!("limits “{}”, which is no numeric parameter", wording::excerpt(name, 60)), remedy))
}

/// So that no planner proposes what could only be refused.
pub(super) fn narrow(policy: &Policy, space: &mut Space, chemistry: &mut Chemistry) -> Result<(), Mistake> {
    for rule in policy.rules.iter().filter(|rule| rule.then == Ruling::Deny) {
        let Some(index) = space.parameters.iter().position(|parameter| rule.limits(parameter)) else {
            continue;
        };
        let domain = space.parameters[index].domain.clone();
        let allowed = |level: u32| domain.at(level).number().is_none_or(|value| !rule.is_passed_by(value));
        keep_rows(space, chemistry, |row| allowed(row[index]));
        let mut left =
            (0..domain.size()).filter(|&level| allowed(level)).filter_map(|level| domain.at(level).number());
        let anything_left = match (&mut space.parameters[index].domain, left.next().zip(left.next_back())) {
            (Domain::Range { min, max, .. }, ends) => ends.map(|ends| (*min, *max) = ends).is_some(),
            _ => space.rows.as_ref().is_none_or(|rows| !rows.is_empty()),
        };
        if !anything_left {
            let name = &space.parameters[index].label.name;
            return mistake(KEY, format!("The rules leave no {name} to search."), "Widen a limit.");
        }
    }
    Ok(())
}
