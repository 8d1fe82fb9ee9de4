//! What is varied and what is measured: a table's columns to confirm, or some to type in.

use atelier_api::{
    ColumnPreview, ColumnRole, Direction, GoalFile, LabSection, ObjectiveSection, ParameterSection,
    TablePreview, Value, cell::Convention, wording,
};
use leptos::{ev, prelude::*, task::spawn_local};

use crate::{
    client::{self, Failed},
    widgets::{Fields, button, each, field, paragraph},
};

const ROLES: [(&str, ColumnRole, &str); 5] = [
    ("vary", ColumnRole::Parameter, "Vary it"),
    ("max", ColumnRole::Objective(Direction::Maximize), "Maximise it"),
    ("min", ColumnRole::Objective(Direction::Minimize), "Minimise it"),
    ("also", ColumnRole::Outcome, "Record it"),
    ("ignore", ColumnRole::Ignored, "Leave it out"),
];

#[derive(Clone, Copy)]
pub struct Columns {
    table: RwSignal<Result<Option<TablePreview>, String>>,
    /// How many there are to type in, with no table.
    typed: RwSignal<usize>,
}

impl Columns {
    pub fn new() -> Self {
        Self { table: RwSignal::new(Ok(None)), typed: RwSignal::new(2) }
    }

    pub fn view(self) -> AnyView {
        let read = move |event: ev::Event| {
            let Some(fields) = event_target::<web_sys::HtmlInputElement>(&event)
                .form()
                .and_then(|form| Fields::of(&form, client::Key::new()))
            else {
                return;
            };
            spawn_local(async move {
                let preview = match fields.has_file("table") {
                    true => {
                        async { client::post("/api/tables", &fields.file("table").await?, &fields.key).await }
                            .await
                            .map(Some)
                    }
                    false => Ok(None),
                };
                self.table.set(preview.map_err(|failed| failed.message));
            });
        };
        let columns = move || match self.table.get() {
            Err(message) => view! {
                <p class="refusal" role="alert">{message}</p>
            }
            .into_any(),
            Ok(Some(table)) => confirm(table),
            Ok(None) => self.declare(),
        };
        view! {
            <label class="field">
                <span class="for-bench">"Past results, if you have any"</span>
                <span class="for-table">"Table"</span>
                <input name="table" type="file" accept=".csv,.tsv,.txt,.xlsx,.xlsm" on:change=read />
                <small>"CSV, TSV or xlsx, with a row for each experiment."</small>
            </label>
            {columns}
        }
        .into_any()
    }

    fn declare(self) -> AnyView {
        let blank = |place: usize| {
            let role = if place == 0 { ROLES[1].1 } else { ColumnRole::Parameter };
            column(
                place,
                ColumnPreview {
                    parameter: ParameterSection::default(),
                    role,
                    reason: String::new(),
                    unread: vec![],
                    cells: vec![],
                },
            )
        };
        view! {
            <div class="for-bench stack">
                <ol class="columns">{each(move || (0..self.typed.get()).collect(), blank)}</ol>
                {button("", "Add another", move || *self.typed.write() += 1)}
                {constraints(vec![])}
            </div>
        }
        .into_any()
    }

    /// Adds the columns to a goal. `hidden` makes the table the simulated lab's truth.
    pub fn fill(
        self,
        fields: &Fields,
        hidden: bool,
        file: &mut GoalFile,
        (objective, lab): (&mut ObjectiveSection, &mut LabSection),
    ) -> Result<(), Failed> {
        let table = self.table.get_untracked().map_err(Failed::locally)?;
        if hidden && table.is_none() {
            return Err(Failed::locally("Choose a table for the simulated lab to answer from."));
        }
        for place in 0..table.as_ref().map_or(self.typed.get_untracked(), |table| table.columns.len()) {
            let given = |what: &str| fields.given(&format!("{what}-{place}"));
            let name =
                table.as_ref().map(|table| table.columns[place].parameter.name.clone()).or(given("name"));
            let (Some(name), Some(role)) =
                (name, ROLES.into_iter().find(|role| given("role").as_deref() == Some(role.0)))
            else {
                continue;
            };
            let unread = table.iter().flat_map(|table| table.columns[place].unread.iter().enumerate());
            lab.words.extend(unread.filter_map(|(index, word)| {
                Some((word.clone(), Value::Text(given(&format!("word-{index}"))?)))
            }));
            match role.1 {
                ColumnRole::Objective(_) if objective.measure.is_some() => {
                    return Err(Failed::locally(
                        "Maximise or minimise only one result. Give the others limits, under “Record it”.",
                    ));
                }
                ColumnRole::Objective(direction) => {
                    (objective.measure, objective.direction, objective.unit) =
                        (Some(name), Some(direction), given("unit"))
                }
                ColumnRole::Outcome => match given("limit") {
                    Some(limit) => objective.limits.push(format!("{name} {limit}")),
                    None => objective.also.push(name),
                },
                ColumnRole::Ignored => lab.ignore.extend(table.is_some().then_some(name)),
                ColumnRole::Parameter if hidden => {}
                ColumnRole::Parameter => file.parameters.push(parameter(name, given)?),
            }
        }
        if objective.measure.is_none() {
            return Err(Failed::locally("Name one result, and choose to maximise or minimise it."));
        }
        lab.constraints = Some(lines(&fields.text("constraints")).map(Into::into).collect());
        let named = table.map(|table| (table.name, table.text)).unzip();
        if hidden {
            (lab.table, lab.table_text) = named
        } else {
            (lab.history, lab.history_text) = named
        }
        lab.bench = !hidden;
        Ok(())
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

fn parameter(name: String, given: impl Fn(&str) -> Option<String>) -> Result<ParameterSection, Failed> {
    let parse = |text: &str| Convention::of_one(text)?.parse(text);
    let number = |what| {
        given(what)
            .map(|text| {
                parse(&text).ok_or(Failed::locally(format!("“{text}” will not do as a number for {name}.")))
            })
            .transpose()
    };
    let section = ParameterSection { name: name.clone(), unit: given("unit"), ..Default::default() };
    if given("kind").as_deref() != Some("list") {
        let integer = given("kind").as_deref() == Some("whole");
        return Ok(ParameterSection {
            min: number("min")?,
            max: number("max")?,
            step: number("step")?,
            integer,
            ..section
        });
    }
    let listed = given("values").unwrap_or_default();
    let numbers: Option<Vec<_>> = lines(&listed).map(|line| parse(line).map(Value::Number)).collect();
    Ok(ParameterSection {
        values: Some(
            numbers.unwrap_or_else(|| lines(&listed).map(|line| Value::Text(line.into())).collect()),
        ),
        ..section
    })
}

fn confirm(TablePreview { rows, columns, constraints: suggested, notes, .. }: TablePreview) -> AnyView {
    let size = format!(
        "Read {} and {}. Check what each column is for.",
        wording::count(rows, "row"),
        wording::count(columns.len(), "column")
    );
    view! {
        <div class="reading" role="status">
            <p>{size}</p>
            {notes.into_iter().map(|note| paragraph("muted", note)).collect_view()}
        </div>
        <ol class="columns">
            {columns.into_iter().enumerate().map(|(place, preview)| column(place, preview)).collect_view()}
        </ol>
        {constraints(suggested)}
    }
    .into_any()
}

fn constraints(suggested: Vec<String>) -> AnyView {
    let control = view! {
        <textarea
            name="constraints"
            rows="2"
            placeholder="a + b + c = 1"
            prop:value=suggested.join("\n")
        ></textarea>
    };
    field("Constraints", "Optional, one on each line: a + b + c = 1, or time + 2 * base <= 10.", control)
}

fn column(place: usize, ColumnPreview { parameter, role, reason, unread, cells }: ColumnPreview) -> AnyView {
    let ParameterSection { name, unit, min, max, step, values, .. } = parameter;
    let input = |label: &'static str, what: &'static str, value: Option<String>| {
        field(label, "", view! { <input name=format!("{what}-{place}") value=value autocomplete="off" /> })
    };
    let select = |label: &'static str,
                  what: &'static str,
                  options: Vec<(&'static str, bool, &'static str)>| {
        let options = options.into_iter().map(|(value, chosen, words)| {
            view! {
                <option value=value selected=chosen>{words}</option>
            }
        });
        field(label, "", view! { <select name=format!("{what}-{place}")>{options.collect_view()}</select> })
    };
    let number = |label, what, value: Option<f64>| input(label, what, value.map(|value| value.to_string()));
    let listed = values.iter().flatten().map(Value::to_string).collect::<Vec<_>>().join("\n");
    let kinds = vec![
        ("range", values.is_none(), "A range"),
        ("whole", false, "Whole numbers"),
        ("list", values.is_some(), "A list"),
    ];
    let meaning = |(index, word): (usize, String)| {
        let control = view! { <input name=format!("word-{index}-{place}") autocomplete="off" /> };
        field(format!("Read “{word}” as"), "A number, a bound such as <5, failed or skipped.", control)
    };
    let label =
        if name.is_empty() && cells.is_empty() { format!("Column {}", place + 1) } else { name.clone() };
    let heading = match name.is_empty() && cells.is_empty() {
        true => field(
            "Name",
            "",
            view! { <input name=format!("name-{place}") placeholder=if place == 0 { "yield" } else { "temperature" } /> },
        ),
        false => view! {
            <p>
                <strong>{name}</strong>
                <small>{cells.join(" · ")}</small>
                <small>{reason}</small>
            </p>
        }
        .into_any(),
    };
    view! {
        <li class="column" aria-label=label>
            {heading}
            {select("Role", "role", ROLES.map(|(value, meant, words)| (value, meant == role, words)).into())}
            <div class="settings">
                <div class="if-varied">{select("Values", "kind", kinds)}</div>
                <div class="if-varied if-range">
                    {number("From", "min", min)} {number("To", "max", max)} {number("Step", "step", step)}
                </div>
                <div class="if-unit">{input("Unit", "unit", unit)}</div>
                <div class="if-varied if-list">
                    {field(
                        "One on each line",
                        "",
                        view! {
                            <textarea name=format!("values-{place}") rows="3" prop:value=listed></textarea>
                        },
                    )}
                </div>
                <div class="if-result">{unread.into_iter().enumerate().map(meaning).collect_view()}</div>
                <div class="if-also">
                    {field(
                        "Limit",
                        "Optional, as in > 85.",
                        view! { <input name=format!("limit-{place}") /> },
                    )}
                </div>
            </div>
        </li>
    }
    .into_any()
}
