//! From a goal as someone wrote it to a charter and a hidden truth. Nothing is created here.

mod campaign;
mod expression;
mod file;
mod history;
mod layout_file;
mod policy;
mod space;

use std::sync::Arc;

use atelier_api::{Digest, GoalFile, Layout, Readings, Reference, wording};
use atelier_floor::standard;
use atelier_kernel::{Charter, Refusal, limits};
use atelier_lab::Truth;
pub use campaign::in_file;
pub use file::{example, read, read_table, read_toml};
pub use layout_file::{Import, read_layout, write_layout};

/// All that it takes to create a goal.
#[derive(Clone, Debug)]
pub struct Founding {
    pub charter: Charter,
    pub truth: Option<Truth>,
    pub history: Option<Readings>,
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

/// On the standard floor.
pub fn found(file: &GoalFile) -> Result<Founding, Mistake> {
    found_on(file, standard::layout().into())
}

/// A simulated lab gets `floor`, unless the file names a layout of its own.
pub fn found_on(file: &GoalFile, floor: Arc<Layout>) -> Result<Founding, Mistake> {
    let sections = [
        ("objective", file.objective.is_some()),
        ("budget", file.budget.is_some()),
        ("policy", file.policy.is_some()),
        ("parameters", !file.parameters.is_empty()),
    ];
    if let Some((key, _)) = sections.into_iter().find(|(_, given)| *given && file.lab.is_none()) {
        let remedy = "Add a [lab] with `bench = true`, `table = \"FILE.csv\"` or `model = \"snar\"`, or remove this section.";
        return mistake(
            key,
            format!("The section {key} is for experiments, and the goal has no lab."),
            remedy,
        );
    }
    let founded = file.lab.as_ref().map(|lab| campaign::found(file, lab, floor)).transpose()?;
    let (campaign, truth, history) = founded
        .map_or((None, None, None), |(campaign, truth, history)| (Some(campaign), Some(truth), history));
    let charter = Charter {
        title: words("title", limits::line("title", &file.title, limits::TITLE_CHARS))?,
        purpose: words("purpose", limits::optional("purpose", &file.purpose, limits::TEXT_CHARS))?,
        success: words("success", limits::optional("success", &file.success, limits::TEXT_CHARS))?,
        synthetic: file.synthetic,
        references: references(&file.references)?,
        campaign,
    };
    Ok(Founding { charter, truth, history })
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
        ("f32", "a number"),
        ("an array of length 2", "two numbers in square brackets"),
        ("a sequence", "a list"),
    ];
    names.iter().fold(message.trim_end().into(), |message, (rust, plain)| {
        message.replace(&format!("expected {rust}"), &format!("expected {plain}"))
    })
}
