//! The ways to show agents that someone already runs.

use atelier_api::{GoalId, Import, Imported, Ingest, NewIngest};
use leptos::prelude::*;

use crate::{
    client::{self, Failed},
    widgets::{Dialogs, Fields, Form, button, field, paragraph},
};

/// With no goal, the server chooses one.
pub fn observe_button(goal: Option<GoalId>) -> AnyView {
    let dialogs = expect_context::<Dialogs>();
    button("", "Observe agents…", move || {
        let goal = goal.clone();
        dialogs.show("Show the agents that you already run", move || ways(goal.clone(), dialogs))
    })
}

fn ways(goal: Option<GoalId>, dialogs: Dialogs) -> AnyView {
    let command = format!(
        "atelier connect claude --observe{}",
        goal.as_ref().map(|goal| format!(" --goal {goal}")).unwrap_or_default()
    );
    let wanted = NewIngest { goal: goal.clone(), name: None };
    let open = move |fields: Fields| {
        let wanted = wanted.clone();
        async move {
            let ingest: Ingest = client::post("/api/ingest-tokens", &wanted, &fields.key).await?;
            dialogs.show("Set these where your program runs", move || variables(&ingest));
            Ok::<_, Failed>(())
        }
    };
    let import = move |fields: Fields| {
        let goal = goal.clone();
        async move {
            let import = Import { goal, file: Some(fields.file("file").await?), ..Default::default() };
            let imported: Imported = client::post("/api/imports", &import, &fields.key).await?;
            client::go_to(&format!("/goals/{}", imported.goal));
            Ok::<_, Failed>(())
        }
    };
    let framework = view! {
        <h3>"A program with OpenTelemetry"</h3>
        {paragraph("muted", "You get three environment variables. Its code stays as it is.")}
    };
    let file = view! {
        <h3>"A saved trace or hook log"</h3>
        {field("Its file, in JSON", "", view! { <input name="file" type="file" /> })}
    };
    view! {
        <div class="ways">
            {paragraph("muted", "Prompts, paths and e-mail addresses are dropped.")}
            <div class="form">
                <h3>"Claude Code or Codex"</h3>
                <pre>{command}</pre>
            </div>
            {Form::new("Make an ingest token", open).around(framework.into_any())}
            {Form::new("Import", import)
                .with_cancel(button("", "Close", move || dialogs.close()))
                .around(file.into_any())}
        </div>
    }
    .into_any()
}

fn variables(ingest: &Ingest) -> AnyView {
    view! {
        <div class="form">
            <pre>{ingest.exports()}</pre>
            {paragraph(
                "muted",
                "The token is shown only now. In Python, start the program with opentelemetry-instrument.",
            )}
            <div class="buttons">
                <a class="button primary" href=format!("/goals/{}", ingest.goal)>"Open the studio"</a>
            </div>
        </div>
    }
    .into_any()
}
