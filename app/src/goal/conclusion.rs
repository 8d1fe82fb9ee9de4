//! The conclusion: the card in the middle of the studio, and the folio behind it.

use atelier_api::{
    AdoptedFinding, Best, ConclusionRow, Conditions, Label, Mark, Moment, Objective, Repeats, RowKey,
    Validity, wording,
};
use leptos::prelude::*;

use super::Room;
use crate::{
    studio::Stage,
    widgets::{mark, paragraph, when_changed},
};

/// How many of the newest findings the card has room for.
const FINDINGS_ON_CARD: usize = 2;

const ONE_LINE_CHARS: usize = 70;

/// What is needed to word a campaign's result.
type Terms = Option<(Objective, Vec<Label>, Repeats)>;

fn read(room: Room) -> (Option<ConclusionRow>, Terms) {
    let terms = room.goal(|goal| {
        goal.lab.as_ref().map(|lab| (lab.objective.clone(), lab.parameters.clone(), lab.repeats))
    });
    (room.rows.read(RowKey::Conclusion, |rows| rows.conclusion.clone()), terms)
}

pub fn card(room: Room, stage: Stage) -> AnyView {
    let content = when_changed(
        move || (read(room), room.goal(|goal| goal.watching)),
        |((conclusion, terms), watching)| match conclusion {
            Some(conclusion) => face(conclusion, terms).into_any(),
            None => {
                let how = match terms {
                    Some(_) => "The first comes when an analysis has been challenged, accepted and adopted.",
                    None if watching => atelier_api::OBSERVED,
                    None => {
                        "A finding enters here when someone other than its author accepts it, and the lead adopts it."
                    }
                };
                view! {
                    <h2 class="eyebrow">"Conclusion"</h2>
                    <p class="pending">"Nothing adopted yet"</p>
                    <p class="muted">{how}</p>
                }
                .into_any()
            }
        },
    );
    let area = NodeRef::<leptos::html::Section>::new();
    area.on_load(move |area| stage.listen(room, &area));
    view! {
        <section class="conclusion" aria-label="Conclusion" node_ref=area style=stage.sizes()>
            <div class="layer" node_ref=stage.lens.layers[1]>
                {room.selector(RowKey::Conclusion, "sheet", content)}
            </div>
        </section>
    }
    .into_any()
}

fn face(conclusion: ConclusionRow, terms: Terms) -> impl IntoView {
    let ConclusionRow { number, headline, replaces, best, findings, turning_point, earlier_findings, .. } =
        conclusion;
    let claim = match best.zip(terms) {
        Some((best, (objective, parameters, repeats))) => {
            let (basis, Best { conditions, .. }) = (best.basis(repeats), best);
            let line = wording::settings(&conditions, &parameters).join(" · ");
            // Long names, such as SMILES, each get a cell, so that none can push the others out.
            let settings = match line.chars().count() {
                ..=ONE_LINE_CHARS => view! { <p class="settings">{line}</p> }.into_any(),
                _ => view! { <dl class="cells">{cells(&conditions, &parameters)}</dl> }.into_any(),
            };
            let replaces = replaces.map(|before| format!("Replaces {before}. "));
            view! {
                <p class="headline">
                    <strong>{headline}</strong>
                    <span>{format!("{}, {basis}", objective.name())}</span>
                </p>
                {settings}
                <p class="history">
                    {replaces}
                    {turning_point
                        .filter(|point| point.conclusion == number)
                        .map(|point| {
                            let cause = point
                                .reason
                                .split([':', '\n'])
                                .next()
                                .unwrap_or_default()
                                .trim_end_matches('.')
                                .to_owned();
                            view! {
                                "An earlier claim of "
                                <s>{point.fallen}</s>
                                {format!(" fell. {cause}.")}
                            }
                        })}
                </p>
            }
            .into_any()
        }
        None => {
            let others = (findings.len() + earlier_findings as usize).saturating_sub(FINDINGS_ON_CARD);
            let newest = findings
                .iter()
                .rev()
                .take(FINDINGS_ON_CARD)
                .map(|finding| view! { <li>{finding.claim.clone()}</li> });
            view! {
                <ul class="claims">{newest.collect_view()}</ul>
                {(others > 0)
                    .then(|| paragraph(
                        "history",
                        format!("And {}.", wording::count(others, "earlier finding")),
                    ))}
            }
            .into_any()
        }
    };
    let doubted = findings.iter().find(|finding| finding.validity != Validity::Holds);
    view! {
        <h2 class="eyebrow">{format!("Conclusion · v{number}")}</h2>
        {claim}
        {doubted.or(findings.last()).map(chips)}
    }
}

fn cells(conditions: &Conditions, parameters: &[Label]) -> AnyView {
    let cell = |(name, amount): (&str, String)| {
        view! {
            <div>
                <dt>{name.to_owned()}</dt>
                <dd>{amount}</dd>
            </div>
        }
    };
    parameters
        .iter()
        .filter_map(|label| wording::setting(conditions, label))
        .map(cell)
        .collect_view()
        .into_any()
}

fn chips(finding: &AdoptedFinding) -> AnyView {
    let standing = match finding.validity {
        Validity::Holds => view! {
            <span data-tone="accepted">"✓ Accepted"</span>
            <span data-tone="adopted">"■ Adopted"</span>
        }.into_any(),
        doubt => view! { <span data-tone="problem">{format!("! Flagged: {}", doubt.label().to_lowercase())}</span> }.into_any(),
    };
    view! {
        <p class="chips">
            <span>{finding.authority.label()}</span>
            {standing}
            {finding.caveat.clone().map(|caveat| view! { <span class="muted">{caveat}</span> })}
        </p>
    }
    .into_any()
}

/// Every adopted finding, with who vouched for it and what it said before.
pub fn folio(room: Room) -> AnyView {
    when_changed(
        move || read(room),
        move |(conclusion, terms)| {
            let Some(conclusion) = conclusion else {
                return paragraph("empty", "Nothing has been adopted yet.").into_any();
            };
            let headline =
                conclusion.best.as_ref().zip(terms.as_ref()).map(|(best, (objective, _, repeats))| {
                    format!("{} {}, {}", objective.name(), conclusion.headline, best.basis(*repeats))
                });
            let settings = conclusion.best.zip(terms).map(|(best, (_, parameters, _))| {
                view! { <dl class="facts">{cells(&best.conditions, &parameters)}</dl> }
            });
            let left_out = (conclusion.earlier_findings > 0).then(|| {
                paragraph(
                    "empty",
                    format!(
                        "{} are in Replay.",
                        wording::count(conclusion.earlier_findings, "earlier finding")
                    ),
                )
            });
            view! {
                {paragraph("prose", conclusion.summary.unwrap_or_default())}
                {settings}
                <ol class="folio">
                    {conclusion
                        .findings
                        .into_iter()
                        .map(|finding| entry(room, finding, headline.clone()))
                        .collect_view()}
                </ol>
                {left_out}
                <a class="link" href=format!("/goals/{}/evidence", room.id())>"See the evidence"</a>
            }
            .into_any()
        },
    )
}

fn entry(room: Room, finding: AdoptedFinding, headline: Option<String>) -> impl IntoView {
    let chips = chips(&finding);
    let AdoptedFinding { version, title, claim, before, accepted_by, adopted_by, shares_source_with, .. } =
        finding;
    let shared = (!shares_source_with.is_empty()).then(|| {
        paragraph(
            "muted",
            format!("Not independent: it shares a source with {}.", shares_source_with.join(", ")),
        )
    });
    view! {
        <li>
            <p class="prose">{headline.unwrap_or(claim.clone())}</p>
            {before
                .filter(|before| *before != claim)
                .map(|before| view! { <p class="muted">"Before: " <s>{before}</s></p> })}
            <p class="muted">
                {room.selector(RowKey::Version(version), "link", title.into_any())}
                {format!(", accepted by {accepted_by} and adopted by {adopted_by}.")}
            </p>
            {shared}
            {chips}
            <div class="buttons">
                {room
                    .actions(move || {
                        room.rows
                            .read(
                                RowKey::Version(version),
                                |rows| {
                                    rows.version(version).map(|row| row.actions.clone()).unwrap_or_default()
                                },
                            )
                    })}
            </div>
        </li>
    }
}

/// A chain of moments, each of which selects its evidence.
pub fn story(room: Room, moments: Vec<Moment>) -> AnyView {
    let step = |moment: Moment| {
        let content = view! {
            {mark(moment.mark)}
            <strong>{moment.text}</strong>
            <small>{moment.detail}</small>
        };
        let href = room.selector(moment.subject, "step", content.into_any());
        view! { <li class:objection=moment.mark == Mark::Objection>{href}</li> }
    };
    view! { <ol class="story">{moments.into_iter().map(step).collect_view()}</ol> }.into_any()
}
