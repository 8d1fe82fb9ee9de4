//! The search space: declared, taken from past results, or a narrower part of a lab's own.

use std::collections::BTreeSet;

use atelier_api::{
    Domain, Label, Parameter, ParameterSection, Space, Value,
    cell::{LARGEST, same_name},
    wording,
};
use atelier_kernel::limits;
use atelier_lab::{Chemistry, table};
use atelier_members::optimiser::Sampler;
use rand::SeedableRng;

use super::{Mistake, expression, mistake, words};

const KEY: &str = "parameters";
const MOST_STEPS: f64 = 100_000.0;
const MOST_VALUES: usize = 10_000;

/// `seen` is each parameter's column of past results. What is declared comes before what they show.
pub(super) fn declared(
    sections: &[ParameterSection],
    seen: &[(Label, Vec<Value>)],
) -> Result<Space, Mistake> {
    let observed: Vec<_> =
        seen.iter().map(|(label, values)| table::observed(label.clone(), values)).collect();
    let complete = |section: &ParameterSection| {
        let shown = observed.iter().find(|shown| same_name(&shown.name, &section.name));
        let (section, shown) = (section.clone(), shown.cloned().unwrap_or_default());
        let unit = section.unit.clone().or(shown.unit);
        match (&section.values, section.min.zip(section.max)) {
            (None, None) => ParameterSection {
                min: section.min.or(shown.min),
                max: section.max.or(shown.max),
                step: section.step.or(shown.step.filter(|_| !section.integer)),
                values: shown.values.filter(|_| section.min.or(section.max).is_none()),
                unit,
                ..section
            },
            _ => ParameterSection { unit, ..section },
        }
    };
    let sections =
        if sections.is_empty() { observed.clone() } else { sections.iter().map(complete).collect() };
    if sections.is_empty() {
        return mistake(
            "lab.bench",
            "The goal has nothing to vary.",
            "Declare [[parameters]], or give past results in `lab.history`.",
        );
    }
    Ok(Space {
        parameters: sections.iter().map(parameter).collect::<Result<_, _>>()?,
        constraints: vec![],
        rows: None,
    })
}

pub(super) fn check_names(sections: &[ParameterSection]) -> Result<(), Mistake> {
    if sections.len() > table::MAX_PARAMETERS {
        return mistake(
            KEY,
            format!("There are more than {} parameters.", table::MAX_PARAMETERS),
            "Vary fewer.",
        );
    }
    match (1..sections.len()).find(|&index| {
        sections[..index].iter().any(|earlier| same_name(&earlier.name, &sections[index].name))
    }) {
        Some(index) => mistake(
            KEY,
            format!("Two parameters are called “{}”.", sections[index].name),
            "Rename or remove one.",
        ),
        None => Ok(()),
    }
}

fn parameter(section: &ParameterSection) -> Result<Parameter, Mistake> {
    let name = words(KEY, limits::line("name", &section.name, limits::TITLE_CHARS))?;
    let unit = section
        .unit
        .as_ref()
        .map(|unit| words(KEY, limits::line("unit", unit, limits::UNIT_CHARS)))
        .transpose()?;
    let domain =
        domain(section).or_else(|(problem, remedy)| mistake(KEY, format!("“{name}” {problem}."), remedy))?;
    Ok(Parameter { label: Label { name, unit }, domain })
}

fn domain(
    &ParameterSection { min, max, step, integer, ref values, .. }: &ParameterSection,
) -> Result<Domain, (&str, &str)> {
    let numbers =
        || [min, max, step].into_iter().flatten().chain(values.iter().flatten().filter_map(Value::number));
    if !numbers().all(|number| number.abs() <= LARGEST) {
        return Err(("has a number that is not finite", "Give an ordinary number."));
    }
    if integer && numbers().any(|number| number.fract() != 0.0) {
        return Err(("is an integer, and has a number that is not whole", "Change one or the other."));
    }
    match (values, min, max) {
        (Some(values), None, None) if step.is_none() => {
            let are_names = values.iter().any(|value| value.number().is_none());
            let level = |value: &Value| {
                if are_names { Value::Text(value.to_string().trim().into()) } else { value.clone() }
            };
            let levels: BTreeSet<Value> = values.iter().map(level).collect();
            if !(1..=MOST_VALUES).contains(&levels.len()) || levels.contains(&Value::Text(String::new())) {
                return Err(("needs 1 to 10,000 values, none of them empty", "List them."));
            }
            Ok(Domain::Levels(levels.into_iter().collect()))
        }
        (Some(_), ..) => Err(("has both a list of values and a range", "Keep one of them.")),
        (None, Some(min), Some(max)) if min < max => {
            let usual = table::default_step(min, max);
            let step = step.unwrap_or(if integer { usual.max(1.0) } else { usual });
            if !(step > 0.0 && (1.0 - 1e-6..=MOST_STEPS).contains(&((max - min) / step))) {
                return Err(("has a step that does not part its range into 1 to 100,000", "Change `step`."));
            }
            Ok(Domain::Range { min, max, step, whole: integer })
        }
        (None, Some(_), Some(_)) => {
            Err(("has a `min` that is not below its `max`", "For a fixed setting, give one value."))
        }
        _ => Err(("has no range and no values", "Give `min` and `max`, or `values`.")),
    }
}

/// For a table or a model, a declaration can only add a unit, or leave part of the space out.
pub(super) fn narrow(
    sections: &[ParameterSection],
    space: &mut Space,
    chemistry: &mut Chemistry,
) -> Result<(), Mistake> {
    for section in sections {
        let names = || space.parameters.iter().map(|parameter| parameter.label.name.as_str());
        let Some(index) = names().position(|name| same_name(name, &section.name)) else {
            let remedy = format!("Use one of {}.", names().collect::<Vec<_>>().join(", "));
            return mistake(
                KEY,
                format!("The lab has no parameter “{}”.", wording::excerpt(&section.name, 60)),
                remedy,
            );
        };
        let Parameter { label, domain: own } = &mut space.parameters[index];
        if let &mut Domain::Range { min, max, step, .. } = own {
            let asked = ParameterSection {
                min: section.min.or(Some(min)),
                max: section.max.or(Some(max)),
                step: section.step.or(Some(step)),
                ..section.clone()
            };
            if asked.min < Some(min)
                || asked.max > Some(max)
                || section.values.is_some()
                || section.unit.as_ref().is_some_and(|unit| Some(unit) != label.unit.as_ref())
            {
                let unit = label.unit.as_deref().unwrap_or_default();
                return mistake(
                    KEY,
                    format!("The model has {} from {min} to {max} {unit}.", label.name),
                    "Give a `min` and `max` within that.",
                );
            }
            *own = parameter(&asked)?.domain;
            continue;
        }
        label.unit = section
            .unit
            .as_ref()
            .map(|unit| words(KEY, limits::line("unit", unit, limits::UNIT_CHARS)))
            .transpose()?
            .or(label.unit.take());
        let is_listed = |value: &Value| {
            section.values.as_ref().is_none_or(|values| {
                values.iter().any(|wanted| same_name(&wanted.to_string(), &value.to_string()))
            })
        };
        let is_within = |number: f64| {
            section.min.is_none_or(|min| number >= min) && section.max.is_none_or(|max| number <= max)
        };
        let kept: Vec<bool> = (0..own.size())
            .map(|level| own.at(level))
            .map(|value| is_listed(&value) && value.number().is_none_or(is_within))
            .collect();
        keep_rows(space, chemistry, |row| kept[row[index] as usize]);
    }
    Ok(())
}

pub(super) fn keep_rows(space: &mut Space, chemistry: &mut Chemistry, keep: impl Fn(&[u32]) -> bool) {
    if let (Some(rows), Chemistry::Table { results, .. }) = (&mut space.rows, chemistry) {
        (*rows, *results) = rows.drain(..).zip(results.drain(..)).filter(|(row, _)| keep(row)).unzip();
    }
}

/// Adds the constraints, and lists a space that a campaign could exhaust.
pub(super) fn constrain(
    written: &[String],
    space: &mut Space,
    chemistry: &mut Chemistry,
) -> Result<(), Mistake> {
    const KEY: &str = "lab.constraints";
    if written.len() > limits::REFERENCES {
        return mistake(
            KEY,
            format!("There are more than {} constraints.", limits::REFERENCES),
            "Write fewer.",
        );
    }
    for text in written {
        let text = words(KEY, limits::line("constraint", text, limits::TEXT_CHARS))?;
        let parsed = expression::constraint(&text, &space.parameters);
        space.constraints.push(parsed.or_else(|(problem, remedy)| {
            mistake(KEY, format!("In “{}”, {problem}.", wording::excerpt(&text, 80)), remedy)
        })?);
    }
    let unlisted =
        Space { parameters: space.parameters.clone(), constraints: space.constraints.clone(), rows: None };
    let sampler = Sampler::new(&unlisted);
    if !written.is_empty() {
        keep_rows(space, chemistry, |row| unlisted.allows(&unlisted.conditions_at(row)));
    }
    space.rows = space.rows.take().or_else(|| sampler.all(limits::EXPERIMENTS as usize));
    let is_empty = match &space.rows {
        Some(rows) => rows.is_empty(),
        None => sampler.anywhere(100, &mut rand_chacha::ChaCha8Rng::seed_from_u64(0)).is_empty(),
    };
    if is_empty {
        let key = if written.is_empty() { "parameters" } else { KEY };
        return mistake(
            key,
            "No conditions were found that meet the ranges, steps and constraints.",
            "Widen a range, use a finer step, or loosen a constraint.",
        );
    }
    Ok(())
}
