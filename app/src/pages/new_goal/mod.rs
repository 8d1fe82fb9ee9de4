//! The form that a goal file is otherwise written in.

mod columns;

use atelier_api::{BudgetSection, Created, Fault, GoalFile, LabSection, Model, ObjectiveSection};
use columns::Columns;
use leptos::prelude::*;

use super::brand;
use crate::{
    client::{self, Failed},
    widgets::{Fields, Form, field, long_field},
};

/// The value of each choice of lab, its name and what it means. The styles show its fields.
const LABS: [(&str, &str, &str); 4] = [
    ("bench", "Your own bench", "The team proposes experiments. You run them, and enter the results."),
    (
        "table",
        "A table, as a simulated lab",
        "The team searches a finished table one row at a time, without seeing its results.",
    ),
    ("snar", "The built-in reaction", "The built-in team optimises a simulated SNAr coupling."),
    ("none", "No lab", "A question for people and agents: they return findings, review them, and you adopt."),
];

#[component]
pub fn NewGoal() -> impl IntoView {
    let columns = Columns::new();
    let create = move |fields: Fields| async move {
        let created = client::post("/api/goals", &goal_file(&fields, columns)?, &fields.key).await;
        let Created { id } =
            created.map_err(|failed| Failed { message: in_the_forms_words(failed.message), ..failed })?;
        client::go_to(&format!("/goals/{id}{}", if fields.text("lab") == "bench" { "/bench" } else { "" }));
        Ok(())
    };
    let choice = |(value, name, meaning): (&'static str, &'static str, &'static str)| {
        view! {
            <label class="choice">
                <input type="radio" name="lab" value=value checked=value == "bench" />
                <strong>{name}</strong>
                <small>{meaning}</small>
            </label>
        }
    };
    let number = |name: &'static str, default: &'static str| {
        view! { <input name=name type="number" step="any" placeholder=default /> }.into_any()
    };
    let fields = view! {
        {field("Title", "", view! { <input name="title" required /> })}
        {long_field("What is the question, and why does it matter?", "purpose", "", false)}
        <fieldset class="labs">
            <legend>"Where do results come from?"</legend>
            {LABS.map(choice)}
        </fieldset>
        <div class="for-none">
            {long_field("What would a good enough answer look like?", "success", "", false)}
        </div>
        <div class="for-data">{columns.view()}</div>
        <div class="for-labs">
            <div class="pair">
                {field("Experiments", "Checks count too.", number("experiments", "60"))}
                {field("In each round", "", number("batch", "5"))}
            </div>
            <div class="pair">
                {field("Target", "The goal finishes when it is reached.", number("target", "None"))}
                {field("Seed", "The same seed gives the same campaign.", number("seed", "1"))}
            </div>
            <label class="choice simulated">
                <input type="checkbox" name="drift" />
                <strong>"Make one detector drift"</strong>
                <small>"It reads 10 % off, and no member is told."</small>
            </label>
            <label class="choice simulated">
                <input type="checkbox" name="mishaps" />
                <strong>"Let devices and robots fail"</strong>
                <small>"The lab recovers where it safely can, and asks you where it cannot."</small>
            </label>
        </div>
    };
    view! {
        <header class="bar">{brand()}</header>
        <main class="page narrow new-goal">
            <h1>"New goal"</h1>
            {Form::new("Create the goal", create).around(fields.into_any())}
        </main>
    }
}

fn goal_file(fields: &Fields, columns: Columns) -> Result<GoalFile, Failed> {
    let mut file =
        GoalFile { title: fields.text("title"), purpose: fields.text("purpose"), ..Default::default() };
    let mishaps = fields.given("mishaps").into_iter().flat_map(|_| Fault::ON_THE_FLOOR);
    let mut lab = LabSection {
        faults: fields.given("drift").map(|_| Fault::DetectorDrift).into_iter().chain(mishaps).collect(),
        ..Default::default()
    };
    let mut objective = ObjectiveSection::default();
    match fields.text("lab").as_str() {
        "snar" => lab.model = Some(Model::Snar),
        "table" => columns.fill(fields, true, &mut file, (&mut objective, &mut lab))?,
        "bench" => {
            lab.faults.clear();
            columns.fill(fields, false, &mut file, (&mut objective, &mut lab))?;
        }
        _ => return Ok(GoalFile { success: fields.text("success"), ..file }),
    }
    objective.target = fields.number("target")?;
    file.budget =
        Some(BudgetSection { experiments: fields.number("experiments")?, batch: fields.number("batch")? });
    Ok(GoalFile { seed: fields.number("seed")?, objective: Some(objective), lab: Some(lab), ..file })
}

/// The server names a goal file's keys, which this form shows under other names.
fn in_the_forms_words(message: String) -> String {
    let names = [
        ("`objective.measure`", "The result"),
        ("`objective.limits`", "Limits"),
        ("`lab.constraints`", "Constraints"),
        ("in `lab.words`", "under its column above"),
        ("`parameters`: ", ""),
        ("`lab.bench`: ", ""),
        ("to `lab.ignore`", "to those that are left out"),
        ("`min` and `max`, or `values`", "“From” and “To”, or a list"),
        (
            "Declare [[parameters]], or give past results in `lab.history`.",
            "Name something, and choose “Vary it”.",
        ),
        ("`budget.experiments`", "“Experiments”"),
        ("`budget.batch`", "“In each round”"),
    ];
    names.iter().fold(message, |message, (key, label)| message.replace(key, label))
}
