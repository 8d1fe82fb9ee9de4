//! Checking a procedure, and compiling it with its samples into a run spec.

use std::collections::BTreeSet;

use atelier_api::{
    Capability, DeviceId, Domain, HumanInput, InputKind, Layout, ProcedureStep, Purpose, Sample, Space, Value,
};
use atelier_floor::{
    Call, Heat, RunSpec,
    standard::{DISPENSE_ML, REACT_MINUTES},
    survey::{self, VIAL_ML},
};

use crate::{Campaign, Refusal, decision::canonical, digest, limits};

const STEPS: usize = 20;
const INPUTS: usize = 10;

/// Thirty days, for a wait and for a person's step.
const LONGEST_MINUTES: f64 = 43_200.0;

impl Campaign {
    /// Refuses a procedure that could not give a verified reading of a sample's conditions.
    pub fn check_procedure(&self, steps: &[ProcedureStep]) -> Result<(), Refusal> {
        limits::at_most("steps", steps.len(), STEPS)?;
        for (index, step) in steps.iter().enumerate() {
            let varied = |given: Option<f64>, input| {
                given.and(varied(&self.space, input)).filter(|_| step.capability == Capability::React)
            };
            let checked = match varied(step.celsius, "celsius").or(varied(step.minutes, "minutes")) {
                Some(name) => Err(Refusal::invalid(
                    format!("The search varies {name}, so the step cannot set it."),
                    "Remove it.",
                )),
                None => check_step(step, &self.lab.layout, None),
            };
            checked.map_err(|refusal| {
                Refusal::invalid(format!("Step {}: {refusal}", index + 1), refusal.remedy())
            })?;
        }
        let places =
            |wanted| (0..steps.len()).filter(|&index| steps[index].capability == wanted).collect::<Vec<_>>();
        let [dispenses, weighings, reactions, measures] = Capability::DIRECT.map(places);
        let ml: f64 = dispenses.iter().map(|&index| steps[index].ml.unwrap_or(DISPENSE_ML)).sum();
        let (problem, remedy) = match () {
            () if steps.is_empty() || measures != [steps.len() - 1] => {
                ("It does not end with its one `measure`.", "Make that the last step.")
            }
            () if reactions.len() != 1 => {
                ("It must `react` exactly once.", "The result is that of one reaction.")
            }
            () if dispenses.first().is_none_or(|first| *first > reactions[0]) => {
                ("It reacts an empty vial.", "Put a `dispense` first.")
            }
            () if weighings.last() < dispenses.last() => {
                ("A `dispense` is never checked.", "Put a `weigh` after it.")
            }
            () if ml > VIAL_ML => ("It dispenses more than the 8 mL that a vial holds.", "Dispense less."),
            () => return check_legs(&self.lab.layout, steps.iter().map(|step| step.capability), None),
        };
        Err(Refusal::invalid(problem, remedy))
    }

    /// Refuses a search that would set any reactor beyond its limits.
    pub fn check_search(&self) -> Result<(), Refusal> {
        for parameter in &self.space.parameters {
            let (Some(input), Domain::Range { min, max, .. }) =
                (parameter.reactor_input(), &parameter.domain)
            else {
                continue;
            };
            for end in [*min, *max] {
                let setting = |name| (name == input).then_some(end);
                let step = ProcedureStep {
                    celsius: setting("celsius"),
                    minutes: setting("minutes"),
                    ..ProcedureStep::plainly(Capability::React)
                };
                check_step(&step, &self.lab.layout, None).map_err(|refusal| {
                    Refusal::invalid(
                        format!("The search varies {}, and {refusal}", parameter.label.name),
                        "Narrow it, or use another layout.",
                    )
                })?;
            }
        }
        Ok(())
    }

    pub(crate) fn compile(&self, steps: &[ProcedureStep], purpose: Purpose, samples: Vec<Sample>) -> RunSpec {
        let heat = |step: &ProcedureStep, sample: &Sample| {
            let conditions = sample.conditions.as_ref()?;
            let setting = |input| match conditions.get(varied(&self.space, input)?) {
                Some(Value::Number(value)) => Some(*value),
                _ => None,
            };
            let minutes = setting("minutes").or(step.minutes).unwrap_or(REACT_MINUTES);
            Some(Heat { celsius: setting("celsius").or(step.celsius), minutes })
        };
        let calls =
            steps.iter().map(|step| call(step, || samples.iter().map(|sample| heat(step, sample)).collect()));
        seal(purpose, calls.collect(), samples, None)
    }
}

pub(super) fn check_legs(
    layout: &Layout,
    steps: impl Iterator<Item = Capability>,
    direct: Option<DeviceId>,
) -> Result<(), Refusal> {
    let missing = survey::missing_leg(layout, &steps.collect::<Vec<_>>(), direct);
    missing.map_or(Ok(()), |cause| Err(Refusal::invalid(cause, "Use a layout in which one can.")))
}

/// Refuses a reaction time that one of the layout's reactors cannot keep to.
pub fn check_reaction(layout: &Layout, minutes: f64) -> Result<(), Refusal> {
    check_step(
        &ProcedureStep { minutes: Some(minutes), ..ProcedureStep::plainly(Capability::React) },
        layout,
        None,
    )
}

/// One capability, with the readback that it declares, on a vial of the standard.
pub(super) fn compile_direct(step: &ProcedureStep, device: DeviceId, sample: Sample) -> RunSpec {
    let heat = Heat { celsius: step.celsius, minutes: step.minutes.unwrap_or(REACT_MINUTES) };
    let readback = (step.capability == Capability::Dispense).then_some(Call::Weigh);
    let calls = [call(step, || vec![Some(heat)])].into_iter().chain(readback);
    seal(Purpose::Check, calls.collect(), vec![sample], Some(device))
}

fn seal(purpose: Purpose, calls: Vec<Call>, samples: Vec<Sample>, direct: Option<DeviceId>) -> RunSpec {
    let steps = [vec![Call::Issue], calls, vec![Call::Shelve]].concat();
    RunSpec { digest: digest(&canonical(&(&samples, &steps, direct))), purpose, samples, steps, direct }
}

fn call(step: &ProcedureStep, wells: impl FnOnce() -> Vec<Option<Heat>>) -> Call {
    match step.capability {
        Capability::Dispense => Call::Dispense { ml: step.ml.unwrap_or(DISPENSE_ML) },
        Capability::Weigh => Call::Weigh,
        Capability::React => Call::React(wells()),
        Capability::Wait => Call::Wait { minutes: step.minutes.unwrap_or_default() },
        Capability::Ask => Call::Ask {
            instructions: step.instructions.clone().unwrap_or_default(),
            inputs: step.inputs.clone(),
            expires_minutes: step.minutes,
        },
        _ => Call::Measure,
    }
}

/// The name of the parameter that sets one of the reactor's inputs.
fn varied<'a>(space: &'a Space, input: &str) -> Option<&'a str> {
    let setting = space.parameters.iter().find(|parameter| parameter.reactor_input() == Some(input));
    setting.map(|parameter| parameter.label.name.as_str())
}

/// Against the limits of one device or, with none, of every device that offers it.
pub(super) fn check_step(
    step: &ProcedureStep,
    layout: &Layout,
    device: Option<DeviceId>,
) -> Result<(), Refusal> {
    let name = step.capability.name();
    let takes: &[&str] = match step.capability {
        Capability::Dispense => &["ml"],
        Capability::React => &["celsius", "minutes"],
        Capability::Wait => &["minutes"],
        Capability::Ask => &["instructions", "inputs", "minutes"],
        Capability::Weigh | Capability::Measure => &[],
        _ => {
            return Err(Refusal::invalid(
                format!("The lab does `{name}` by itself."),
                "Use dispense, weigh, react, wait, ask or measure.",
            ));
        }
    };
    let numbers = [("ml", step.ml), ("celsius", step.celsius), ("minutes", step.minutes)];
    let others = [("instructions", step.instructions.is_some()), ("inputs", !step.inputs.is_empty())];
    let mut given = numbers.map(|(input, value)| (input, value.is_some())).into_iter().chain(others);
    if let Some((stray, _)) = given.find(|(input, is_given)| *is_given && !takes.contains(input)) {
        return Err(Refusal::invalid(format!("`{name}` takes no `{stray}`."), "Remove it."));
    }
    for device in
        layout.offering(step.capability).filter(|&offering| device.is_none_or(|device| device == offering))
    {
        for limit in layout.ability(device, step.capability).into_iter().flat_map(|ability| &ability.limits) {
            let value = numbers.iter().find(|(input, _)| *input == limit.input).and_then(|(_, value)| *value);
            if let Some(value) = value.filter(|value| !(limit.min..=limit.max).contains(value)) {
                let problem = format!(
                    "{} takes `{}` from {} to {}, not {value}.",
                    layout.name(device),
                    limit.input,
                    limit.min,
                    limit.max
                );
                return Err(Refusal::invalid(problem, "Keep within its limits."));
            }
        }
    }
    let is_a_time = |minutes: f64| minutes > 0.0 && minutes <= LONGEST_MINUTES;
    if !step.minutes.map_or(step.capability != Capability::Wait, is_a_time) {
        return Err(Refusal::invalid(
            format!("`{name}` needs `minutes` above 0, and up to {LONGEST_MINUTES}."),
            "Give that.",
        ));
    }
    if step.capability == Capability::Ask {
        limits::prose("instructions", step.instructions.as_deref().unwrap_or_default(), limits::CLAIM_CHARS)?;
        check_inputs(&step.inputs)?;
    }
    Ok(())
}

fn check_inputs(inputs: &[HumanInput]) -> Result<(), Refusal> {
    limits::at_most("inputs", inputs.len(), INPUTS)?;
    let mut names = BTreeSet::new();
    for input in inputs {
        limits::at_most("choices", input.choices.len(), limits::REFERENCES)?;
        let mut words = [&input.name].into_iter().chain(&input.unit).chain(&input.choices);
        words.try_for_each(|word| limits::line("inputs", word, limits::NAME_CHARS).map(drop))?;
        let is_a_number = matches!(input.kind, InputKind::Number | InputKind::Integer);
        let bounds = [input.min, input.max];
        let problem = match () {
            () if !names.insert(&input.name) => "appears twice",
            () if (input.kind == InputKind::Choice) == input.choices.is_empty() => {
                "must have `choices` if, and only if, it is a choice"
            }
            () if bounds.iter().flatten().any(|bound| !is_a_number || !bound.is_finite()) => {
                "has a bound that it cannot use"
            }
            () if input.min.zip(input.max).is_some_and(|(min, max)| min > max) => "has `min` above `max`",
            () => continue,
        };
        return Err(Refusal::invalid(format!("The input “{}” {problem}.", input.name), "Correct it."));
    }
    Ok(())
}
