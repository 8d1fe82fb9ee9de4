//! The Evidence page and the report. They are rendered on the server alone, and need no script.

mod analysis;
mod explanation;
mod network;
mod plot;
mod standalone;

use atelier_api::{
    AdoptedFinding, Block, Claimed, Evidence, RecordGap, RowKey, Stage, StageState, Validity, VersionId,
    wording,
};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
pub use standalone::{comparison, report};

use crate::{Address, Tab, goal, widgets::paragraph};

/// With more rounds than this, only those around the one on show are linked.
const ROUNDS_SHOWN: u32 = 12;

#[derive(Clone, Serialize, Deserialize)]
pub struct EvidencePage {
    pub evidence: Evidence,
    pub sight: atelier_api::Sight,
    /// `graph`, `timeline`, or else the story.
    pub view: String,
    /// The selected node's place in the graph.
    pub node: Option<usize>,
    /// Why a form was not taken, and what had been typed into it.
    pub refused: Option<(String, String)>,
    pub has_model: bool,
    /// Why there is no explanation, just after one was asked for.
    pub unexplained: Option<String>,
}

pub fn page(page: EvidencePage) -> AnyView {
    let evidence = &page.evidence;
    let api = format!("/api/goals/{}", evidence.goal);
    let which =
        evidence.graph.as_ref().map(|graph| format!("?analysis={}", graph.version)).unwrap_or_default();
    view! {
        <div class="goal flowing" class:read-only=page.sight != atelier_api::Sight::Member>
            <header class="bar">
                {goal::breadcrumb(page.sight)} <h1>{evidence.title.clone()}</h1>
                {goal::tabs(
                    evidence.goal.clone(),
                    evidence.bench,
                    (Tab::Evidence, page.sight),
                    Address::default,
                )}
                <div class="controls exports">
                    <a class="button" href=format!("{api}/export.csv") download>"Export CSV"</a>
                    <a class="button" href=format!("{api}/report.html{which}") download>"Export report"</a>
                </div>
            </header>
            <main class="page evidence">
                {rounds(evidence)} {summary(evidence, true, explanation::section(&page))}
                {evidence.graph.as_ref().map(|graph| analysis::explorer(&page, graph))}
                {plot::gallery(evidence.plots.clone())}
            </main>
        </div>
    }
    .into_any()
}

fn rounds(evidence: &Evidence) -> Option<AnyView> {
    let (shown, last) = (evidence.round?.0, evidence.rounds);
    let first = shown.saturating_sub(ROUNDS_SHOWN / 2).min(last.saturating_sub(ROUNDS_SHOWN));
    let linked = (1..=last)
        .filter(|round| [1, last].contains(round) || (first..=first + ROUNDS_SHOWN).contains(round));
    let link = |round: u32| {
        view! {
            <a
                href=format!("?round={round}")
                aria-label=format!("Round {round}")
                aria-current=(round == shown).then_some("true")
            >
                {round}
            </a>
        }
    };
    Some(
        view! {
            <nav class="rounds" aria-label="Round">
                <span class="eyebrow">"Round"</span>
                <div class="segments">{linked.map(link).collect_view()}</div>
            </nav>
        }
        .into_any(),
    )
}

/// In the studio, which reads any version.
fn version_url(evidence: &Evidence, version: VersionId) -> String {
    format!(
        "/goals/{}{}",
        evidence.goal,
        Address { selected: Some(RowKey::Version(version)), ..Default::default() }
    )
}

fn list(class: &'static str, lines: impl IntoIterator<Item = String>) -> AnyView {
    view! { <ul class=class>{lines.into_iter().map(|line| view! { <li>{line}</li> }).collect_view()}</ul> }
        .into_any()
}

/// The conclusion, its badges, the chain and the gaps. A report has nothing to link to.
fn summary(evidence: &Evidence, linked: bool, explanation: Option<AnyView>) -> AnyView {
    let claim = match (&evidence.verdict, evidence.findings.is_empty()) {
        (Some(Claimed { headline, basis, settings, standing }), _) => {
            let setting = |(name, value): &(String, String)| view! {
                <div>
                    <dt>{name.clone()}</dt>
                    <dd>{value.clone()}</dd>
                </div>
            };
            view! {
                <p class="figure">
                    <strong>{headline.clone()}</strong>
                    <span>{basis.clone()}</span>
                </p>
                <dl class="winner">{settings.iter().map(setting).collect_view()}</dl>
                {paragraph("muted", standing.clone())}
            }
            .into_any()
        }
        (None, false) => view! {
            <ol class="findings">
                {evidence.findings.iter().rev().map(|found| finding(found, linked)).collect_view()}
            </ol>
        }.into_any(),
        (None, true) => view! {
            <p class="figure">"Nothing is concluded yet"</p>
            {paragraph(
                "muted",
                "A conclusion comes when a result has been returned, accepted by someone else, and adopted. The chain shows how far this one has got.",
            )}
        }
        .into_any(),
    };
    let limitations = (!evidence.limitations.is_empty()).then(|| {
        view! {
            <div>
                <h2 class="eyebrow">"Limitations"</h2>
                {list("points", evidence.limitations.clone())}
            </div>
        }
    });
    let stage = |Stage { name, state, summary, version }: &Stage| {
        let link = version.as_ref().filter(|_| linked).map(|version| {
            view! {
                <a class="link" href=version_url(evidence, version.id)>{version.title.clone()}</a>
            }
        });
        view! {
            <li data-state=state.label() aria-label=name.clone()>
                <h3>{name.clone()}</h3>
                <span class="state">{state.label()}</span>
                <small>{summary.clone()} " " {link}</small>
            </li>
        }
    };
    let (stages, left_out): (Vec<_>, Vec<_>) = evidence
        .chain
        .iter()
        .partition(|stage| evidence.bench.is_some() || stage.state != StageState::NotApplicable);
    let left_out = left_out.iter().map(|stage| stage.name.as_str()).collect::<Vec<_>>().join(", ");
    let left_out = (!left_out.is_empty())
        .then(|| paragraph("muted", format!("Not applicable without a lab: {left_out}.")));
    let gap = |RecordGap { at, text }: &RecordGap| {
        let is_stage = evidence.chain.iter().any(|stage| stage.name == *at);
        format!("{}: {text}", if is_stage { at } else { "Analysis" })
    };
    view! {
        <section class="verdict" aria-label="Conclusion">
            <div>
                <h2 class="eyebrow">
                    {evidence
                        .round
                        .map_or("Conclusion".into(), |round| format!("Conclusion of round {round}"))}
                </h2>
                {claim}
            </div>
            {limitations}
        </section>
        {badges(evidence)}
        {(!evidence.gaps.is_empty())
            .then(|| {
                view! {
                    <section class="gaps" aria-label="Gaps">
                        <h2 class="eyebrow">"Gaps"</h2>
                        {list("points", evidence.gaps.iter().map(gap))}
                    </section>
                }
            })}
        {explanation}
        <section id="chain" aria-label="Chain">
            <h2>"Where it came from"</h2>
            <ol class="chain">{stages.into_iter().map(stage).collect_view()}</ol>
            {left_out}
        </section>
    }
    .into_any()
}

fn finding((finding, blocks): &(AdoptedFinding, Vec<Block>), linked: bool) -> AnyView {
    let standalone = |block: &Block| match block.clone() {
        Block::Image { name, .. } | Block::Download { name, .. } if !linked => {
            Block::Paragraph(format!("The file {name} is in the workspace."))
        }
        Block::Quotation { words, source, link, checked } => Block::Quotation {
            words,
            source,
            checked,
            link: link.filter(|link| linked || !link.starts_with('/')),
        },
        block => block,
    };
    let doubt = (finding.validity != Validity::Holds)
        .then(|| format!(" It no longer holds. {}.", finding.validity.label()));
    let standing = format!(
        "{}. {} accepted these exact bytes, and {} adopted it.{}",
        finding.title,
        finding.accepted_by,
        finding.adopted_by,
        doubt.unwrap_or_default()
    );
    view! {
        <li>
            <h3 class="prose">{finding.claim.clone()}</h3>
            {paragraph("muted", standing)}
            {goal::document(blocks.iter().map(standalone).collect())}
        </li>
    }
    .into_any()
}

/// Four separate facts. They are never added up.
fn badges(evidence: &Evidence) -> AnyView {
    let applying: Vec<_> =
        evidence.chain.iter().filter(|stage| stage.state != StageState::NotApplicable).collect();
    let complete = applying.iter().filter(|stage| stage.state == StageState::Complete).count();
    let authority: Vec<_> = evidence.authority.iter().map(|authority| authority.label()).collect();
    let gaps = evidence.gaps.len();
    let badges = [
        ("Completeness", format!("{complete} of {} stages", applying.len()), complete < applying.len()),
        ("Authority", if authority.is_empty() { "None yet".into() } else { authority.join(", ") }, false),
        ("Data quality", evidence.quality.summary.clone(), evidence.quality.flagged),
        ("Gaps", if gaps == 0 { "None".into() } else { wording::count(gaps, "gap") }, gaps > 0),
    ];
    let badge = |(name, value, flagged): (&'static str, String, bool)| {
        view! {
            <div class:flagged=flagged>
                <dt>{name}</dt>
                <dd>{value}</dd>
            </div>
        }
    };
    view! { <dl class="badges">{badges.map(badge)}</dl> }.into_any()
}
