//! From a goal as someone wrote it to a charter and a hidden truth. Nothing is created here.

mod file;
mod policy;

use std::sync::Arc;

use atelier_api::{
    Digest, Direction, GoalFile, LabSection, Model, Objective, ObjectiveSection, Reference, Space, Stock,
    wording,
};
use atelier_kernel::{
    Campaign, Charter, Lab, Refusal,
    limits::{self, MOST_STOCK},
};
use atelier_lab::{Chemistry, Truth, snar, table};
pub use file::{example, read};

const DEFAULT_EXPERIMENTS: u32 = 60;
const DEFAULT_BATCH: u32 = 5;
const DEFAULT_SEED: u64 = 1;
const DEFAULT_SPEED: f64 = 1_000.0;

/// Above this, a robot would seldom get anywhere.
const MOST_FAULT_RATE: f64 = 20.0;

/// All that it takes to create a goal.
#[derive(Clone, Debug)]
pub struct Founding {
    pub charter: Charter,
    pub truth: Option<Truth>,
}

#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem} {remedy}")]
pub struct Mistake {
    pub place: Place,
    pub problem: String,
    pub remedy: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Place {
    #[error("`{0}`")]
    Key(&'static str),
    #[error("{name}{}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
    File { name: String, line: Option<u64> },
}

fn mistake<T>(
    key: &'static str,
    problem: impl Into<String>,
    remedy: impl Into<String>,
) -> Result<T, Mistake> {
    Err(Mistake { place: Place::Key(key), problem: problem.into(), remedy: remedy.into() })
}

pub fn found(file: &GoalFile) -> Result<Founding, Mistake> {
    let (campaign, truth) = match &file.lab {
        Some(lab) => campaign(file, lab).map(Some)?.unzip(),
        None if file.objective.is_some() || file.budget.is_some() || file.policy.is_some() => {
            let key = if file.objective.is_some() {
                "objective"
            } else if file.budget.is_some() {
                "budget"
            } else {
                "policy"
            };
            let remedy =
                "Add a [lab] with `table = \"FILE.csv\"` or `model = \"snar\"`, or remove this section.";
            return mistake(key, format!("The {key} is for experiments, and the goal has no lab."), remedy);
        }
        None => (None, None),
    };
    let charter = Charter {
        title: words("title", limits::line("title", &file.title, limits::TITLE_CHARS))?,
        purpose: words("purpose", limits::optional("purpose", &file.purpose, limits::TEXT_CHARS))?,
        success: words("success", limits::optional("success", &file.success, limits::TEXT_CHARS))?,
        synthetic: file.synthetic,
        references: references(&file.references)?,
        campaign,
    };
    Ok(Founding { charter, truth })
}

fn references(given: &[Reference]) -> Result<Vec<Reference>, Mistake> {
    if given.len() > limits::REFERENCES {
        return mistake(
            "references",
            format!("There are more than {} references.", limits::REFERENCES),
            "Name fewer.",
        );
    }
    let check = |Reference { name, format, digest }: &Reference| {
        if hex::decode(&digest.0).map_or(true, |bytes| bytes.len() != 32) {
            return mistake(
                "references",
                format!("The digest of “{name}” is not a SHA-256."),
                "Give its 64 hexadecimal digits.",
            );
        }
        let line = |field, text| words("references", limits::line(field, text, limits::TITLE_CHARS));
        Ok(Reference {
            name: line("name", name)?,
            format: line("format", format)?,
            digest: Digest(digest.0.to_lowercase()),
        })
    };
    given.iter().map(check).collect()
}

fn words<T>(key: &'static str, checked: Result<T, Refusal>) -> Result<T, Mistake> {
    checked.or_else(|refusal| match refusal {
        Refusal::TooMany { .. } => mistake(key, refusal.to_string(), "Shorten it."),
        _ => mistake(key, refusal.to_string(), refusal.remedy()),
    })
}

fn campaign(file: &GoalFile, lab: &LabSection) -> Result<(Campaign, Truth), Mistake> {
    let wanted = file.objective.clone().unwrap_or_default();
    if wanted.target.is_some_and(|target| !target.is_finite()) {
        return mistake(
            "objective.target",
            "The target is not a finite number.",
            "Give a number, or remove it.",
        );
    }
    let Bench { mut space, mut chemistry, mut objective, source } = match (lab.model, &lab.table) {
        (Some(Model::Snar), None) if lab.table_text.is_none() => snar_bench(&wanted, lab),
        (None, Some(name)) => table_bench(name, &wanted, lab),
        (None, None) => mistake(
            "lab",
            "The lab has no source of results.",
            "Add `table = \"FILE.csv\"` or `model = \"snar\"`.",
        ),
        (Some(_), _) => mistake("lab.model", "The lab has both a model and a table.", "Keep one of them."),
    }?;
    if let Some(unit) = &wanted.unit {
        objective.unit = Some(words("objective.unit", limits::line("unit", unit, 20))?);
    }
    let budget = file.budget.clone().unwrap_or_default();
    let speed = words("lab.speed", limits::speed(lab.speed.unwrap_or(DEFAULT_SPEED)))?;
    let standard = Lab::default();
    let procedure = lab.procedure.clone().unwrap_or(standard.procedure);
    let setup = Lab {
        policy: policy::checked(file.policy.clone().unwrap_or_default(), &space, &procedure)?,
        procedure,
        stock: Stock {
            vials: within("lab.vials", lab.vials.unwrap_or(standard.stock.vials).into(), MOST_STOCK)? as u32,
            reagent_ml: within(
                "lab.reagent_ml",
                lab.reagent_ml.unwrap_or(standard.stock.reagent_ml),
                MOST_STOCK,
            )?,
        },
        ..standard
    };
    policy::narrow(&setup.policy, &mut space, &mut chemistry)?;
    let truth = Truth {
        seed: file.seed.unwrap_or(DEFAULT_SEED),
        chemistry,
        faults: lab.faults.clone(),
        fault_rate: within("lab.fault_rate", lab.fault_rate.unwrap_or(1.0), MOST_FAULT_RATE)?,
    };
    let campaign = Campaign {
        objective,
        experiments: count(
            "budget.experiments",
            budget.experiments.unwrap_or(DEFAULT_EXPERIMENTS),
            limits::EXPERIMENTS,
        )?,
        batch: count("budget.batch", budget.batch.unwrap_or(DEFAULT_BATCH), limits::BATCH)?,
        space: Arc::new(space),
        source,
        disclosure: truth.disclosure(),
        speed,
        lab: setup.into(),
    };
    words("lab.procedure", campaign.check_procedure(&campaign.lab.procedure))?;
    Ok((campaign, truth))
}

fn within(key: &'static str, value: f64, most: f64) -> Result<f64, Mistake> {
    if !(0.0..=most).contains(&value) {
        return mistake(key, format!("`{key}` is {value}."), format!("Use a number from 0 to {most}."));
    }
    Ok(value)
}

fn count(key: &'static str, value: u32, most: u32) -> Result<u32, Mistake> {
    if !(1..=most).contains(&value) {
        return mistake(key, format!("`{key}` is {value}."), format!("Use a number from 1 to {most}."));
    }
    Ok(value)
}

/// What a model or a table gives a campaign.
struct Bench {
    space: Space,
    chemistry: Chemistry,
    objective: Objective,
    source: String,
}

fn snar_bench(wanted: &ObjectiveSection, lab: &LabSection) -> Result<Bench, Mistake> {
    if let Some(measure) =
        wanted.measure.as_ref().filter(|measure| !measure.trim().eq_ignore_ascii_case("yield"))
    {
        return mistake(
            "objective.measure",
            format!("The snar model does not measure “{measure}”."),
            "Use \"yield\".",
        );
    }
    if !lab.ignore.is_empty() {
        return mistake(
            "lab.ignore",
            "`ignore` names a table's columns, and this lab uses a model.",
            "Remove it.",
        );
    }
    let direction = wanted.direction.unwrap_or(Direction::Maximize);
    let objective =
        Objective { measure: "yield".into(), unit: Some("%".into()), direction, target: wanted.target };
    Ok(Bench { space: snar::space(), chemistry: Chemistry::Snar, objective, source: snar::SOURCE.into() })
}

fn table_bench(name: &str, wanted: &ObjectiveSection, lab: &LabSection) -> Result<Bench, Mistake> {
    let Some(text) = &lab.table_text else {
        let remedy =
            "Put the file's content in `lab.table_text`, or use `atelier goal create`, which uploads it.";
        return mistake("lab.table", "The server reads no file by its path.", remedy);
    };
    let Some(measure) = &wanted.measure else {
        let remedy = "Under [objective], set `measure` to that column's name.";
        return mistake("objective.measure", "The goal does not say which column holds the result.", remedy);
    };
    let Some(direction) = wanted.direction else {
        let remedy = "Under [objective], set `direction` to \"maximize\" or \"minimize\".";
        return mistake(
            "objective.direction",
            format!("The goal does not say whether more {measure} is better."),
            remedy,
        );
    };
    let table::Table { space, results, measure, unit } =
        table::read(text, measure, &lab.ignore).map_err(|error| Mistake {
            place: Place::File { name: name.into(), line: error.line },
            problem: error.problem,
            remedy: error.remedy,
        })?;
    let file_name = wording::excerpt(name.rsplit(['/', '\\']).next().unwrap_or(name), 100);
    let rows = wording::count(results.iter().map(Vec::len).sum::<usize>(), "row");
    Ok(Bench {
        space,
        source: format!(
            "The table {file_name}, with {rows}. The lab adds no noise; the time that each step takes is an assumption."
        ),
        chemistry: Chemistry::Table { results, replicates: lab.replicates },
        objective: Objective { measure, unit, direction, target: wanted.target },
    })
}

/// The fix for a message of serde's, such as "unknown field `tilte`, expected one of `title`, `lab`".
pub fn remedy_for(message: &str) -> Option<String> {
    if message.ends_with("expected a sequence") {
        return Some("Put it in square brackets, as in [\"entry\"].".into());
    }
    let mut quoted = message.split('`').skip(1).step_by(2);
    let named = quoted.next()?;
    if message.starts_with("missing field") {
        return Some(format!("Add `{named}`."));
    }
    message.starts_with("unknown ").then(|| match wording::nearest(named, quoted) {
        Some(near) => format!("Did you mean `{near}`?"),
        None if message.starts_with("unknown variant") => "Use one of those.".into(),
        None => "Use one of those, or check that it is under the right heading.".into(),
    })
}

/// A message of serde's, without Rust's names for types.
pub fn in_plain_words(message: &str) -> String {
    let names = [
        ("u16", "a whole number"),
        ("u32", "a whole number"),
        ("u64", "a whole number"),
        ("f64", "a number"),
        ("a sequence", "a list"),
    ];
    names.iter().fold(message.trim_end().into(), |message, (rust, plain)| {
        message.replace(&format!("expected {rust}"), &format!("expected {plain}"))
    })
}
