//! Subcommands made from a catalogue, with an option for each field.

use std::{marker::PhantomData, path::Path};

use atelier_api::{
    File, Invite,
    command::{self, Verb, VerbVisitor},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Subcommand, error::ErrorKind};
use serde_json::{Map, Value, json};

use super::identity::Identity;
use crate::{agent::tools, catalogue::Entry};

/// The prefix of the ids of fields' arguments, which sets them apart from a command's own.
const FIELD: &str = "field:";
const MAIN: &str = "main:";

pub trait Catalogue {
    /// The arguments that each of its commands has besides its fields.
    type Common: Args + FromArgMatches;

    fn entries() -> Vec<Entry>;
}

pub struct Call<C: Catalogue> {
    pub verb: String,
    pub common: C::Common,
    pub body: Map<String, Value>,
    catalogue: PhantomData<C>,
}

/// The commands of the API, sent as the owner.
pub struct Commands(Vec<Entry>);

#[derive(Args)]
pub struct OnGoal {
    /// The goal's id.
    pub goal: String,
}

impl Catalogue for Commands {
    type Common = OnGoal;

    fn entries() -> Vec<Entry> {
        let mut all = Self(vec![]);
        command::visit_verbs(&mut all);
        all.0
    }
}

impl VerbVisitor for Commands {
    fn visit<V: Verb>(&mut self) {
        self.0.push(Entry::of::<V>(V::NAME, V::SUMMARY));
    }
}

pub struct Inviting;

#[derive(Args)]
pub struct AsOwner {
    /// The goal's id.
    pub goal: String,
    /// Prints JSON, for scripts.
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub connection: super::Connection,
}

impl Catalogue for Inviting {
    type Common = AsOwner;

    fn entries() -> Vec<Entry> {
        vec![Entry::of::<Invite>("invite", "Prints a link with which one person or agent can join a goal.")]
    }
}

/// A member's verbs.
pub struct Verbs;

#[derive(Args)]
pub struct AsMember {
    /// Prints JSON, for scripts.
    #[arg(long)]
    pub json: bool,
    /// With `inbox`: prints one line for a prompt hook, or nothing.
    #[arg(long)]
    pub line: bool,
    #[command(flatten)]
    pub identity: Identity,
}

impl Catalogue for Verbs {
    type Common = AsMember;

    fn entries() -> Vec<Entry> {
        tools::catalogue()
    }
}

fn subcommand<C: Catalogue>(entry: Entry) -> Command {
    let Entry { name, summary, ref schema, main } = entry;
    let mut command =
        C::Common::augment_args(Command::new(name)).about(summary.trim_end_matches('.')).long_about(None);
    for (field, form) in schema["properties"].as_object().into_iter().flatten() {
        let mut option = argument(format!("{FIELD}{field}"), form)
            .long(field.replace('_', "-"))
            .required(entry.requires(field));
        if main == Some(field) {
            command = command.arg(
                argument(format!("{MAIN}{field}"), form)
                    .value_name(field.to_uppercase())
                    .conflicts_with(option.get_id()),
            );
            option = option.required(false).hide(true);
        }
        command = command.arg(option);
    }
    command
}

fn is(form: &Value, kind: &str) -> bool {
    let nested = form["anyOf"].as_array().or(form["oneOf"].as_array());
    form["type"] == kind
        || form["type"].as_array().is_some_and(|kinds| kinds.iter().any(|other| other == kind))
        || nested.is_some_and(|forms| forms.iter().any(|form| is(form, kind)))
}

/// Text is taken as it is, and everything else as JSON, which numbers already are.
fn argument(id: String, form: &Value) -> Arg {
    let help = form["description"].as_str().unwrap_or_default().trim_end_matches('.').replace('\n', " ");
    let choices = form["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let choices = choices.collect::<Vec<_>>().join(", ");
    let help = if choices.is_empty() { help } else { format!("{help} [one of: {choices}]") };
    let (argument, list) = (Arg::new(id).help(help), is(form, "array"));
    if is(form, "boolean") {
        return argument
            .action(ArgAction::Set)
            .num_args(0)
            .default_missing_value("true")
            .value_parser(|_: &str| Ok::<_, String>(Value::Bool(true)));
    }
    if form["properties"].get("base64").is_some() {
        return argument.action(ArgAction::Set).value_name("PATH").value_parser(file);
    }
    let item = if list { &form["items"] } else { form };
    let (text, name) = match () {
        () if is(item, "string") => (true, "TEXT"),
        () if is(item, "object") => (false, "JSON"),
        () => (false, "NUMBER"),
    };
    let parse = move |given: &str| {
        let one = |given: &str| if text { Ok(Value::from(given)) } else { serde_json::from_str(given) };
        match list {
            true if given.starts_with('[') => serde_json::from_str(given),
            true if name == "JSON" => serde_json::from_str(&format!("[{given}]")),
            true => given.split(',').map(str::trim).map(one).collect(),
            false => one(given),
        }
    };
    argument
        .action(ArgAction::Set)
        .allow_negative_numbers(true)
        .value_name(if list { format!("{name},…") } else { name.into() })
        .value_parser(move |given: &str| {
            parse(given)
                .map_err(|_| if name == "JSON" { "it takes JSON; see --help" } else { "it takes a number" })
        })
}

fn file(path: &str) -> std::io::Result<Value> {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(json!(File { name, base64: BASE64_STANDARD.encode(std::fs::read(path)?) }))
}

impl<C: Catalogue> FromArgMatches for Call<C> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (verb, given) = matches.subcommand().ok_or(clap::Error::new(ErrorKind::MissingSubcommand))?;
        let field = |id: &clap::Id| {
            let name = id.as_str().strip_prefix(FIELD).or(id.as_str().strip_prefix(MAIN))?;
            Some((name.to_owned(), given.get_one::<Value>(id.as_str())?.clone()))
        };
        Ok(Self {
            verb: verb.into(),
            common: C::Common::from_arg_matches(given)?,
            body: given.ids().filter_map(field).collect(),
            catalogue: PhantomData,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|call| *self = call)
    }
}

impl<C: Catalogue> Subcommand for Call<C> {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(C::entries().into_iter().map(subcommand::<C>))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        C::entries().iter().any(|entry| entry.name == name)
    }
}
