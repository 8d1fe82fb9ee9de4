//! What the server's models were shown, called and spent.

use atelier_api::{GoalId, WallTime};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    client::Clock,
    widgets::{fact, paragraph},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct RunsPage {
    pub goal: GoalId,
    pub title: String,
    pub runs: Vec<RunReport>,
    pub next: Option<u32>,
    pub now: WallTime,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RunReport {
    pub by: String,
    pub started: WallTime,
    pub usage: String,
    pub outcome: String,
    pub facts: Vec<(String, String)>,
    /// Each with its title, and the start of its text.
    pub steps: Vec<(String, String)>,
}

pub fn runs(RunsPage { goal, title, runs, next, now }: RunsPage) -> AnyView {
    let step = |(title, text): (String, String)| {
        view! {
            <li>
                <details>
                    <summary>{title}</summary>
                    <pre>{text}</pre>
                </details>
            </li>
        }
    };
    let run = |RunReport { by, started, usage, outcome, facts, steps }| {
        view! {
            <li>
                <details>
                    <summary>
                        <strong>{by}</strong>
                        {format!(" · {} ago · {usage}", Clock::between(started, now))}
                        <span class="prose">{outcome}</span>
                    </summary>
                    <dl class="facts">
                        {facts
                            .into_iter()
                            .map(|(name, value)| fact(name, "", value.into_any()))
                            .collect_view()}
                    </dl>
                    <ol aria-label="Steps">{steps.into_iter().map(step).collect_view()}</ol>
                </details>
            </li>
        }
    };
    let list = match runs.is_empty() {
        true => {
            paragraph("empty", "No model has run in this goal. Add one under Members, or write in the chat.")
                .into_any()
        }
        false => view! {
            <ol class="roster folded" aria-label="Runs">{runs.into_iter().map(run).collect_view()}</ol>
        }
        .into_any(),
    };
    view! {
        <header class="bar">
            <nav aria-label="Breadcrumb">
                <a href="/">"Goals"</a>
                " / "
                <a href=format!("/goals/{goal}")>{title}</a>
            </nav>
        </header>
        <main class="page">
            <div class="page-title">
                <h1>"Model runs"</h1>
                <a class="button" href=format!("/api/goals/{goal}/model-runs")>"Whole records"</a>
            </div>
            {paragraph("muted", "Newest first. Hidden reasoning is never kept.")}
            {list}
            {next
                .map(|after| {
                    view! {
                        <a class="link" href=format!("?after={after}")>"Earlier runs"</a>
                    }
                })}
        </main>
    }
    .into_any()
}
