//! A model's summary, beside the record and never in place of it.

use atelier_api::{Evidence, Explanation, Phrase, wording};
use leptos::prelude::*;

use super::EvidencePage;
use crate::widgets::paragraph;

pub(super) fn section(
    EvidencePage { evidence, has_model, unexplained, .. }: &EvidencePage,
) -> Option<AnyView> {
    let body = match &evidence.explanation {
        Some(Explanation { model, passages, .. }) => {
            let passage = |phrases: &Vec<Phrase>| view! { <p>{phrases.iter().map(|part| phrase(evidence, part)).collect_view()}</p> };
            view! {
                <h2 class="eyebrow">"In words"</h2>
                {passages.iter().map(passage).collect_view()}
                {paragraph(
                    "muted",
                    format!(
                        "Written by {model}. Each link leads to a record that exists; nobody has checked the words.",
                    ),
                )}
            }
            .into_any()
        }
        None if *has_model && (evidence.verdict.is_some() || !evidence.findings.is_empty()) => view! {
            <form class="form" method="post" action="#explanation">
                {unexplained
                    .clone()
                    .map(|why| {
                        view! {
                            <p class="refusal" role="alert">{why}</p>
                        }
                    })}
                <div class="buttons">
                    <button name="verb" value="explain">"Explain in words"</button>
                    <small>
                        "A model summarises the records below. It may take a minute, and changes nothing."
                    </small>
                </div>
            </form>
        }
        .into_any(),
        None => paragraph("refusal", unexplained.clone()?).into_any(),
    };
    Some(
        view! {
            <section id="explanation" class="explanation" aria-label="Explanation">{body}</section>
        }
        .into_any(),
    )
}

fn phrase(evidence: &Evidence, phrase: &Phrase) -> Option<AnyView> {
    let (href, label, title) = match *phrase {
        Phrase::Words(ref words) => return Some(words.clone().into_any()),
        Phrase::Stage(place) => {
            let stage = evidence.chain.get(place)?;
            ("#chain".into(), stage.name.clone(), &stage.summary)
        }
        Phrase::Node(place) => {
            let (graph, node) =
                evidence.graph.as_ref().and_then(|graph| Some((graph, graph.nodes.get(place)?)))?;
            (
                format!("?analysis={}&view=timeline&node={place}#analysis", graph.version),
                wording::excerpt(&node.text, 24),
                &node.text,
            )
        }
    };
    Some(
        view! {
            <a class="cited" href=href title=wording::excerpt(title, 200)>{label}</a>
        }
        .into_any(),
    )
}
