//! What a model may call: the verbs of any agent, the optimiser, the statistics, and its own record.

use std::sync::Arc;

use atelier_api::{
    Analysis, Brief, BudgetSection, Command, Content, GoalFile, LabSection, Model, Nature, ObjectiveSection,
    ParameterSection, Replica, TaskId, TaskRow, TaskState, VersionId,
    command::{Done, Revise},
};
use atelier_members::{Desk, Shelf, Stumble};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::runtime::Handle;

use super::{
    Host, Profile, Run, context,
    record::{Call, CallState},
};
use crate::{
    agent::{Agent, Reply, tools},
    catalogue::Entry,
    problem::Refused,
};

const REST: &str = "If you have nothing more to do, give your answer. You will be woken when there is news.";

/// The fields of `done` that would have git read this machine.
const LOCAL_FIELDS: [&str; 3] = ["commit", "base", "repository"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Analyse {
    /// With it, the analysis is returned as this task's result.
    task: Option<TaskId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recall {
    call: usize,
    #[serde(default)]
    from: usize,
}

/// A goal file, less all that names a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGoal {
    title: String,
    /// The question, and why it matters.
    #[serde(default)]
    purpose: String,
    /// What a good enough answer looks like.
    #[serde(default)]
    success: String,
    /// Leave it out for a goal with no experiments.
    lab: Option<Place>,
    objective: Option<ObjectiveSection>,
    budget: Option<BudgetSection>,
    #[serde(default)]
    parameters: Vec<ParameterSection>,
    /// Linear, such as "a + 2 * b <= 10".
    constraints: Option<Vec<String>>,
}

/// At the `bench`, people do the experiments. `snar` simulates one aromatic substitution, with its own parameters.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Place {
    Bench,
    Snar,
}

impl From<NewGoal> for GoalFile {
    fn from(
        NewGoal { title, purpose, success, lab, objective, budget, parameters, constraints }: NewGoal,
    ) -> Self {
        let lab = lab.map(|place| LabSection {
            bench: place == Place::Bench,
            model: (place == Place::Snar).then_some(Model::Snar),
            constraints,
            ..Default::default()
        });
        Self { title, purpose, success, lab, objective, budget, parameters, ..Default::default() }
    }
}

pub(super) fn catalogue() -> Vec<Entry> {
    let own = [
        Entry::of::<tools::Results>(
            "suggest",
            "In a campaign, gives the optimiser's plan, the checks that a claim needs, or the lead's usual next step. It does nothing.",
        ),
        Entry::of::<Analyse>(
            "analyse",
            "Computes the gains, means, ranking and interval from every reading so far.",
        ),
        Entry::of::<Revise>(
            "propose_change",
            "Proposes new words, a new budget or a new target for this goal. Give only what changes.",
        ),
        Entry::of::<tools::Ask>(
            "propose_task",
            "Proposes a task for the team. Its accepted result comes back to the chat.",
        ),
        Entry::of::<NewGoal>(
            "propose_goal",
            "Proposes a separate goal. Use it when the lab or the parameters would differ.",
        ),
        Entry::of::<Recall>("recall", "Reads on in a result that was cut or left out."),
    ];
    // The seat does the waiting, at no cost in tokens.
    tools::catalogue().into_iter().filter(|entry| entry.name != "wait").chain(own).collect()
}

pub(super) fn declared(profile: &Profile) -> Vec<Value> {
    let declare = |Entry { name, summary, mut schema, .. }: Entry| {
        if let Some(Value::Object(fields)) = schema.get_mut("properties") {
            fields.retain(|field, _| !LOCAL_FIELDS.contains(&field.as_str()));
            if name == "act" {
                fields.insert("verb".into(), json!({"type": "string", "enum": profile.acts}));
            }
        }
        json!({"type": "function", "function": {"name": name, "description": summary, "parameters": schema}})
    };
    catalogue().into_iter().filter(|entry| profile.allows(entry.name)).map(declare).collect()
}

pub(super) fn arguments(call: &Call) -> serde_json::Result<Map<String, Value>> {
    if call.arguments.trim().is_empty() { Ok(Map::new()) } else { serde_json::from_str(&call.arguments) }
}

pub(super) async fn make(call: &Call, run: &Run, host: &impl Host) -> CallState {
    // Refusals suggest it, so calling it is no fault of the model's.
    if call.tool == "wait" {
        return CallState::Done(REST.into());
    }
    let arguments = match permitted(call, &run.profile) {
        Ok(arguments) => Value::Object(arguments),
        Err(flaw) => return CallState::Invalid(flaw),
    };
    let outcome = match call.tool.as_str() {
        "recall" => Refused::parse(&arguments).and_then(|wanted| recall(wanted, run)),
        tool => host.call(tool, arguments, &run.profile).await,
    };
    match outcome {
        Ok(result) => CallState::Done(result),
        Err(refused) if refused.is("bad-body") => CallState::Invalid(refused.0.detail),
        Err(refused) => CallState::Refused(format!("Refused. {refused}")),
    }
}

pub async fn as_member(
    agent: &Arc<Agent>,
    tool: &str,
    arguments: Value,
    profile: &Profile,
) -> Result<String, Refused> {
    match tool {
        "suggest" => suggest(agent).await,
        "analyse" => analyse(Refused::parse(&arguments)?, agent).await,
        _ if ["/content/analysis/calls", "/body/content/analysis/calls"]
            .iter()
            .any(|path| arguments.pointer(path).is_some()) =>
        {
            Err(Refused::locally("Only the runtime records `calls`.", "Leave them out, or use `analyse`."))
        }
        verb => Ok(shown(agent.call(verb, arguments).await?, agent, profile).await),
    }
}

/// It suggests the profile's own tools where they fit, and no call that the profile forbids.
pub(super) async fn shown(reply: Reply, agent: &Agent, profile: &Profile) -> String {
    let (mut shown, task) = (json!(reply), &reply.next.arguments["task"]);
    let better = match reply.next.tool {
        Some("done") => match agent.get::<TaskRow>(&format!("/tasks/{task}")).await.map(|task| task.brief) {
            Ok(Brief::Plan { .. }) => {
                Some(("suggest", json!({}), "See the optimiser's choice, and then `propose`."))
            }
            Ok(Brief::Analyse { .. }) => {
                Some(("analyse", json!({"task": task}), "It computes the analysis, and returns it."))
            }
            _ => None,
        },
        Some("act" | "object") if reply.facts["content"]["analysis"].is_object() => {
            Some(("suggest", json!({}), "See which checks are still owed before you let it pass."))
        }
        _ => None,
    };
    match better.filter(|(tool, ..)| profile.allows(tool)) {
        Some((tool, arguments, why)) => {
            shown["next"] = json!({"tool": tool, "arguments": arguments, "why": why})
        }
        None if reply.next.tool.is_some_and(|tool| !profile.allows(tool)) => shown["next"] = REST.into(),
        None => {}
    }
    atelier_api::wording::inert(&shown.to_string()).into()
}

fn permitted(call: &Call, profile: &Profile) -> Result<Map<String, Value>, String> {
    if !profile.allows(&call.tool) {
        return Err(format!("You have no such tool. Yours are {}.", profile.tools.join(", ")));
    }
    let arguments =
        arguments(call).map_err(|error| format!("The arguments are not a JSON object: {error}."))?;
    if call.tool == "act"
        && !profile.acts.iter().any(|act| arguments.get("verb").is_some_and(|verb| verb == act))
    {
        return Err(format!("You may `act` only with {}.", profile.acts.join(", ")));
    }
    match LOCAL_FIELDS.into_iter().find(|field| arguments.contains_key(*field)) {
        Some(field) => Err(format!("There is no field `{field}`.")),
        None => Ok(arguments),
    }
}

fn recall(Recall { call, from }: Recall, run: &Run) -> Result<String, Refused> {
    let settled = run.calls().find(|made| made.number == call && made.state != CallState::Waiting);
    let text = settled.map(Call::result).or((call == 0).then_some(&run.opening));
    let text =
        text.ok_or_else(|| Refused::locally(format!("Call {call} has no result."), "Name an earlier one."))?;
    Ok(context::page(run, call, text, from))
}

/// What the built-in member would do in this seat, as a call to make.
async fn suggest(agent: &Arc<Agent>) -> Result<String, Refused> {
    let (mut rows, shelf): (Replica, _) = (agent.get("").await?, Remote(agent.clone(), Handle::current()));
    let me = Some(rows.viewer());
    let owed = rows.tasks.iter_mut().find(|task| {
        let is_open = task.assignee == me && matches!(task.state, TaskState::Queued | TaskState::Running);
        is_open && matches!(task.brief, Brief::Plan { .. } | Brief::Challenge { .. })
    });
    // A built-in member would first take it, which is no advice.
    let task = owed.map(|task| {
        task.state = TaskState::Running;
        task.id
    });
    if task.is_none() && Some(rows.goal.lead) != me {
        return Err(Refused::locally("You owe no plan, challenge or decision.", "Call `inbox`."));
    }
    let (tool, arguments) =
        match compute(move || Desk { rows: &rows, shelf: &shelf, seed: 0 }.take_turn(task)).await? {
            Command::Done(Done { content: Content::Plan(plan), .. }) => {
                let experiments: Vec<_> =
                    plan.proposals.into_iter().map(|proposal| proposal.conditions).collect();
                ("propose", json!({"experiments": experiments, "method": plan.method}))
            }
            command => ("act", json!({"verb": command.verb(), "body": command.body()})),
        };
    let why = "This is what the built-in member would do. Nothing has been done yet.";
    Ok(json!({"next": {"tool": tool, "arguments": arguments, "why": why}}).to_string())
}

async fn analyse(Analyse { task }: Analyse, agent: &Arc<Agent>) -> Result<String, Refused> {
    let (rows, shelf): (Replica, _) = (agent.get("").await?, Remote(agent.clone(), Handle::current()));
    let is_hosted = rows.member(rows.viewer()).is_some_and(|me| me.nature == Nature::Model);
    let analysis = compute(move || Desk { rows: &rows, shelf: &shelf, seed: 0 }.analyse()).await?;
    // The kernel takes a record of calls only from the server's own runtime, and the account cites them.
    let analysis = if is_hosted && task.is_some() {
        analysis
    } else {
        Analysis { checkpoints: vec![], calls: vec![], ..analysis }
    };
    Ok(match task {
        Some(task) => {
            format!("Version {} is returned.", agent.hand_in(task, Content::Analysis(analysis), None).await?)
        }
        None => json!(analysis).to_string(),
    })
}

async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Stumble> + Send + 'static,
) -> Result<T, Refused> {
    let outcome =
        tokio::task::spawn_blocking(work).await.map_err(|error| Refused::locally(error, "Report this."))?;
    outcome.map_err(|stumble| Refused::locally(stumble, "Call `inbox`."))
}

/// The goal's artifacts, through the API.
struct Remote(Arc<Agent>, Handle);

impl Shelf for Remote {
    fn read(&self, version: VersionId) -> Result<Arc<Content>, Stumble> {
        let content = self.1.block_on(self.0.get(&format!("/versions/{version}/content")));
        content.map_err(|refused| Stumble::Unreadable(refused.to_string()))
    }
}
