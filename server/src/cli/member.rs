//! A member's verbs on the command line, and over MCP on standard input and output.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::Result;
use atelier_api::wording;
use clap::Args;
use rmcp::ServiceExt;
use serde_json::Value;

use super::{
    identity::Identity,
    print, print_either,
    verbs::{AsMember, Call, Verbs},
};
use crate::{
    agent::{Reply, Tools, tools},
    problem::Refused,
};

/// A hook runs before every prompt, so it must never hold one up for long.
const HOOK_PATIENCE: Duration = Duration::from_millis(1_500);

pub async fn call(
    Call { verb, common: AsMember { json, line, identity }, mut body, .. }: Call<Verbs>,
) -> Result<()> {
    if line && verb == "inbox" {
        let line = tokio::time::timeout(HOOK_PATIENCE, hook_line(&identity)).await;
        return line.ok().flatten().map_or(Ok(()), |line| print(&line));
    }
    if let Some(text) = body.get_mut("text").filter(|text| *text == "-") {
        *text = std::io::read_to_string(std::io::stdin())?.into();
    }
    let reply = async { anyhow::Ok(identity.agent()?.call(&verb, body.into()).await?) }.await;
    if let (true, Some(refused)) =
        (json, reply.as_ref().err().and_then(|error| error.downcast_ref::<Refused>()))
    {
        print_either(true, &refused.0, String::new)?;
    }
    let reply = reply?;
    print_either(json, &reply, || words(&reply))
}

/// A count and the senders' names, which the owner chose. Never anything that a member wrote.
async fn hook_line(identity: &Identity) -> Option<String> {
    let agent = identity.agent().ok()?;
    let inbox = agent.peek(agent.cursor().ok()?, 0, false).await.ok()?;
    let count = inbox.needs.len() + inbox.notes.len();
    let senders: BTreeSet<_> = inbox
        .needs
        .iter()
        .filter_map(|need| need.from)
        .chain(inbox.notes.iter().map(|note| note.by))
        .collect();
    let names: Vec<_> = senders.into_iter().map(|sender| inbox.name(sender)).collect();
    let from = if names.is_empty() { String::new() } else { format!(" from {}", names.join(", ")) };
    (count > 0).then(|| format!("Atelier: {}{from}. Call inbox to read.", wording::count(count, "item")))
}

fn words(Reply { said, facts, next }: &Reply) -> String {
    let each = |list: &str| facts[list].as_array().into_iter().flatten();
    let text =
        |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.replace('\n', "\n    "));
    let needs = each("needs").map(|need| {
        let about =
            need["about"].as_object().into_iter().flatten().map(|(kind, id)| format!("{kind} {id}: "));
        format!("  {}{}\n    {}", about.collect::<String>(), text(&need["reason"]), text(&need["detail"]))
    });
    let notes = each("notes")
        .map(|note| format!("  note {} from {}: {}", note["id"], text(&note["from"]), text(&note["text"])));
    let options = next.arguments.as_object().into_iter().flatten().map(|(name, value)| match value {
        Value::Bool(true) => format!(" --{name}"),
        Value::Bool(false) => String::new(),
        Value::Object(_) => format!(" --{name} '{value}'"),
        value => format!(" --{name} {}", text(value)),
    });
    let call = next.tool.map(|tool| {
        format!("Next: atelier {tool}{}{}\n  ", options.collect::<String>(), blanks(tool, &next.arguments))
    });
    let lines: Vec<_> = [said.clone()].into_iter().chain(needs).chain(notes).collect();
    format!("{}\n\n{}{}", lines.join("\n"), call.unwrap_or_default(), next.why)
}

/// The options that only the member can fill in.
fn blanks(tool: &str, given: &Value) -> String {
    let Some(entry) = tools::catalogue().into_iter().find(|entry| entry.name == tool) else {
        return String::new();
    };
    let fields =
        entry.schema["properties"].as_object().into_iter().flatten().map(|(field, _)| field.as_str());
    let wanted = fields
        .filter(|&field| (entry.requires(field) || entry.main == Some(field)) && given.get(field).is_none());
    wanted.map(|field| format!(" --{field} {}", field.to_uppercase())).collect()
}

#[derive(Args)]
pub struct Mcp {
    /// How long a task stays this agent's if its process dies.
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    lease: u32,
    #[command(flatten)]
    identity: Identity,
}

impl Mcp {
    pub async fn run(self) -> Result<()> {
        let agent = Arc::new(self.identity.agent()?.attended(self.lease));
        tokio::spawn(agent.clone().keep_leases_for_ever());
        Tools(Ok(agent)).serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    }
}
