//! A model's summary of the evidence. It can read nothing else, and may cite only the records that it is given.

use std::{collections::BTreeMap, sync::Arc};

use atelier_api::{Evidence, Explanation, GoalId, Phrase};
use atelier_kernel::digest;
use axum::http::StatusCode;
use serde_json::Value;

use super::runs::{self, NO_MEMBER, Record};
use crate::{
    http::Server,
    hub::Failure,
    model::{Ending, Endpoint, Host, Profile, Run, Runtime, Trouble},
    problem::Refused,
    store::StoreError,
    system,
};

struct Explaining<'a> {
    server: &'a Server,
    goal: &'a GoalId,
    evidence: &'a Evidence,
}

/// The stored one, if the evidence is still exactly what it explained. Reading asks no model.
pub async fn explanation_of(server: &Server, evidence: &Evidence) -> Result<Option<Explanation>, Failure> {
    Ok(server
        .hub
        .store
        .current(&evidence.goal.0, &row_name(evidence))
        .await?
        .map(|(explanation, _)| explanation))
}

pub async fn explain(server: &Server, evidence: &Evidence) -> Result<Explanation, Refused> {
    let failed = |why: String| {
        let remedy = "The evidence is unchanged. Try again, or ask the owner to check the model's settings.";
        Refused::new(
            StatusCode::BAD_GATEWAY,
            "not-explained",
            format!("There is no explanation. {why}"),
            remedy,
        )
    };
    let lock = server.models.explaining.lock().entry(evidence.goal.clone()).or_default().clone();
    let _turn = lock.try_lock().map_err(|_| {
        Refused::new(
            StatusCode::CONFLICT,
            "not-now",
            "This goal's evidence is being explained already.",
            "Reload in a moment.",
        )
    })?;
    if let Some(explanation) = explanation_of(server, evidence).await? {
        return Ok(explanation);
    }
    let (goal, store) = (&evidence.goal, &server.hub.store);
    let profile = Profile {
        tools: vec![],
        ..server.models.profile("explainer").map_err(|error| failed(error.to_string()))?
    };
    let last: Option<Record> = store.last_model_run(goal, NO_MEMBER).await?;
    let mut run = Run::open(last.map_or(1, |last| last.run.number + 1), profile, records(evidence));
    let fields =
        match (Runtime { run: &mut run, host: &Explaining { server, goal, evidence } }).finish().await {
            Ok(Ending::Answered(fields)) => fields,
            Ok(Ending::Failed(why)) => return Err(failed(why)),
            Ok(_) => return Err(failed(run.outcome())),
            Err(error) => return Err(failed(super::halt_for(&error).reason)),
        };
    let explanation = Explanation {
        model: run.replies().next_back().map(|reply| reply.model.clone()).unwrap_or_default(),
        at: system::now(),
        passages: passages(&fields, evidence).map_err(failed)?,
    };
    match store.set_current(&goal.0, &row_name(evidence), 0, &explanation).await {
        Ok(()) | Err(StoreError::Stale) => Ok(explanation),
        Err(error) => Err(Failure::Unconfirmed(error).into()),
    }
}

fn row_name(evidence: &Evidence) -> String {
    format!("explanation/{}", digest(records(evidence).as_bytes()).0)
}

/// All that the model is given.
fn records(evidence: &Evidence) -> String {
    let mut lines = vec![format!("The goal: {}. {}", evidence.title, evidence.purpose)];
    lines.extend(
        evidence
            .verdict
            .iter()
            .map(|it| format!("The conclusion: {}, {}. {}", it.headline, it.basis, it.standing)),
    );
    lines.extend(
        evidence
            .findings
            .iter()
            .map(|(it, _)| format!("An adopted finding: {} ({})", it.claim, it.validity.label())),
    );
    lines.extend(evidence.limitations.iter().map(|limitation| format!("A limitation: {limitation}")));
    lines.extend(evidence.gaps.iter().map(|gap| format!("A gap in the record: {}", gap.text)));
    lines.extend(
        (1..)
            .zip(&evidence.chain)
            .map(|(label, it)| format!("[S{label}] {} ({}): {}", it.name, it.state.label(), it.summary)),
    );
    if let Some(graph) = &evidence.graph {
        let nodes = (1..).zip(&graph.nodes);
        lines.extend(nodes.map(|(label, it)| {
            format!("[N{label}] {}: {} {} {}", it.kind.label(), it.text, it.detail, it.uncertainty)
        }));
        lines.extend(
            graph.edges.iter().map(|edge| format!("N{} {:?} N{}", edge.from + 1, edge.relation, edge.to + 1)),
        );
    }
    lines.join("\n")
}

fn passages(fields: &BTreeMap<String, String>, evidence: &Evidence) -> Result<Vec<Vec<Phrase>>, String> {
    let passages: Vec<_> =
        fields.values().filter(|text| !text.trim().is_empty()).map(|text| phrases(text, evidence)).collect();
    if passages.is_empty() { Err("It was empty.".into()) } else { passages.into_iter().collect() }
}

fn phrases(text: &str, evidence: &Evidence) -> Result<Vec<Phrase>, String> {
    let nodes = evidence.graph.as_ref().map_or(0, |graph| graph.nodes.len());
    let cited = |label: &str| {
        let place = |letter, count| {
            label.strip_prefix(letter)?.parse::<usize>().ok()?.checked_sub(1).filter(|place| *place < count)
        };
        let phrase =
            place('S', evidence.chain.len()).map(Phrase::Stage).or(place('N', nodes).map(Phrase::Node));
        phrase.ok_or_else(|| {
            format!("It cited [{}], which is no record's label.", atelier_api::wording::excerpt(label, 20))
        })
    };
    // Other brackets, as in [bmim]PF6, are words.
    let is_label =
        |part: &str| part.trim().strip_prefix(['S', 'N']).is_some_and(|number| number.parse::<u64>().is_ok());
    let mut pieces = text.trim().split('[');
    let mut phrases = vec![Phrase::Words(pieces.next().unwrap_or_default().into())];
    for piece in pieces {
        let Some((labels, after)) =
            piece.split_once(']').filter(|(labels, _)| labels.split(',').all(is_label))
        else {
            phrases.push(Phrase::Words(format!("[{piece}")));
            continue;
        };
        for label in labels.split(',') {
            phrases.push(cited(label.trim())?);
        }
        phrases.push(Phrase::Words(after.into()));
    }
    let cites = phrases.iter().any(|phrase| !matches!(phrase, Phrase::Words(_)));
    if cites { Ok(phrases) } else { Err("A paragraph cited no record.".into()) }
}

impl Host for Explaining<'_> {
    fn endpoint(&self) -> Result<Arc<Endpoint>, Trouble> {
        self.server.models.endpoint()
    }

    async fn save(&self, run: &Run) -> Result<(), Refused> {
        runs::save(self.server, self.goal, None, run, Default::default()).await
    }

    async fn call(&self, _: &str, _: Value, _: &Profile) -> Result<String, Refused> {
        Err(Refused::locally("An explainer has no tools.", "Answer."))
    }

    fn flaw_in(&self, answer: &BTreeMap<String, String>) -> Option<String> {
        passages(answer, self.evidence).err()
    }
}
