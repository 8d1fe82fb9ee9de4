//! One subcommand for each declared command, with an option for each of its fields.

use atelier_api::command::{self, Verb, VerbVisitor};
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand, error::ErrorKind};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

const GOAL: &str = "ID";

pub struct Call {
    pub verb: String,
    pub goal: String,
    pub body: Map<String, Value>,
}

#[derive(Default)]
struct Subcommands(Vec<Command>);

impl Subcommands {
    fn all() -> Vec<Command> {
        let mut all = Self::default();
        command::visit_verbs(&mut all);
        all.0
    }
}

impl VerbVisitor for Subcommands {
    fn visit<V: Verb>(&mut self) {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<V>().to_value();
        let required =
            |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|n| n == name));
        let fields = schema["properties"].as_object().into_iter().flatten();
        let options = fields.map(|(name, field)| option(name, field).required(required(name)));
        let goal = Arg::new(GOAL).required(true).help("The goal's id");
        self.0.push(Command::new(V::NAME).about(V::SUMMARY.trim_end_matches('.')).arg(goal).args(options));
    }
}

/// Text is taken as it is, and everything else as JSON, which numbers already are.
fn option(name: &str, field: &Value) -> Arg {
    let is = |kind: &str| {
        field["type"] == kind || field["type"].as_array().is_some_and(|kinds| kinds.iter().any(|k| k == kind))
    };
    let option = Arg::new(name.to_owned())
        .long(name.replace('_', "-"))
        .action(ArgAction::Set)
        .allow_hyphen_values(true);
    let option =
        option.help(field["description"].as_str().unwrap_or_default().trim_end_matches('.').to_owned());
    if is("string") {
        return option.value_name("TEXT").value_parser(|text: &str| Ok::<_, String>(Value::from(text)));
    }
    let name = if is("integer") || is("number") { "NUMBER" } else { "JSON" };
    option.value_name(name).value_parser(|json: &str| serde_json::from_str::<Value>(json))
}

impl FromArgMatches for Call {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (verb, given) = matches.subcommand().ok_or(clap::Error::new(ErrorKind::MissingSubcommand))?;
        let field = |name: &clap::Id| {
            Some((name.to_string(), given.try_get_one::<Value>(name.as_str()).ok()??.clone()))
        };
        let goal = given.get_one::<String>(GOAL).cloned().unwrap_or_default();
        Ok(Self { verb: verb.into(), goal, body: given.ids().filter_map(field).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|call| *self = call)
    }
}

impl Subcommand for Call {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(Subcommands::all())
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Subcommands::all().iter().any(|command| command.get_name() == name)
    }
}
