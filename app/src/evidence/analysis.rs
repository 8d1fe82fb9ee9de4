//! How the analysis got there: one graph as a story, a network and a timeline, with one selection.

use atelier_api::{Action, Alternative, DecisionGraph, Edge, Node, NodeKind, Relation, Remark, RemarkKind};
use leptos::prelude::*;

use super::{EvidencePage, list, network, version_url};
use crate::widgets::paragraph;

const VIEWS: [(&str, &str); 3] = [("story", "Story"), ("graph", "Graph"), ("timeline", "Timeline")];

/// The graph, and where its links lead.
#[derive(Clone, Copy)]
pub(super) struct Trail<'a> {
    pub graph: &'a DecisionGraph,
    pub selected: Option<usize>,
    /// None in a report, where nothing can be selected.
    pub view: Option<&'a str>,
}

impl Trail<'_> {
    fn url(self, view: &str, node: Option<usize>) -> String {
        format!(
            "?analysis={}&view={view}{}#analysis",
            self.graph.version,
            node.map(|node| format!("&node={node}")).unwrap_or_default()
        )
    }

    pub fn node(self, place: usize, content: AnyView) -> AnyView {
        let node = &self.graph.nodes[place];
        let has_gap = self.graph.gaps.iter().any(|gap| gap.at == node.id);
        let remarks =
            self.graph.remarks.iter().filter(|remark| remark.node.as_ref() == Some(&node.id)).count();
        view! {
            <a
                class="node"
                data-kind=node.kind.label()
                href=self.view.map(|view| self.url(view, Some(place)))
                aria-current=(self.selected == Some(place)).then_some("true")
            >
                <span class="eyebrow">
                    {node.kind.label()}
                    {has_gap.then(|| view! { <span data-tone="problem">" · gap"</span> })}
                    {(remarks > 0).then(|| format!(" · {}", atelier_api::wording::count(remarks, "note")))}
                </span>
                {content}
            </a>
        }
        .into_any()
    }

    fn steps(self, wanted: impl Fn(&Node) -> bool, more: impl Fn(&Node) -> AnyView) -> AnyView {
        let nodes = self.graph.nodes.iter().enumerate().filter(|(_, node)| wanted(node));
        let step = |(place, node): (usize, &Node)| {
            view! {
                <li>
                    {self
                        .node(
                            place,
                            view! {
                                <span class="prose">{node.text.clone()}</span>
                                {more(node)}
                            }
                                .into_any(),
                        )}
                </li>
            }
        };
        view! { <ol class="steps">{nodes.map(step).collect_view()}</ol> }.into_any()
    }

    /// The analyst's own account.
    pub fn story(self) -> AnyView {
        let more = |node: &Node| {
            if self.view.is_some() {
                paragraph("muted", node.detail.clone()).into_any()
            } else {
                reasons(node)
            }
        };
        match self.graph.nodes.iter().any(|node| matches!(node.kind, NodeKind::Checkpoint(_))) {
            true => self.steps(|node| matches!(node.kind, NodeKind::Checkpoint(_)), more),
            false => paragraph(
                "empty",
                "The analyst gave no checkpoints. The timeline has what the runtime recorded.",
            )
            .into_any(),
        }
    }
}

pub(super) fn explorer(page: &EvidencePage, graph: &DecisionGraph) -> AnyView {
    let view = VIEWS.iter().map(|view| view.0).find(|view| *view == page.view).unwrap_or("story");
    let trail =
        Trail { graph, selected: page.node.filter(|node| *node < graph.nodes.len()), view: Some(view) };
    let choice = |(name, label): (&str, &'static str)| {
        view! {
            <a href=trail.url(name, trail.selected) aria-current=(name == view).then_some("true")>{label}</a>
        }
    };
    let shown = match view {
        "graph" => network::draw(trail),
        "timeline" => trail.steps(|_| true, |_| ().into_any()),
        _ => trail.story(),
    };
    let versions = page.evidence.analyses.iter().map(|version| match version.id == graph.version {
        true => view! { <strong>{version.title.clone()}</strong> }.into_any(),
        false => view! {
            <a class="link" href=format!("?analysis={}#analysis", version.id)>{version.title.clone()}</a>
        }
        .into_any(),
    });
    let drawer = trail.selected.map_or_else(|| review(page, trail), |node| drawer(page, trail, node));
    view! {
        <section id="analysis" aria-label="How the analysis got there">
            <div class="heading">
                <h2>"How the analysis got there"</h2>
                <nav class="segments" aria-label="View">{VIEWS.map(choice)}</nav>
            </div>
            <p class="versions">{versions.collect_view()}</p>
            <div class="explorer" class:selecting=trail.selected.is_some()>
                {shown}
                {drawer}
            </div>
        </section>
    }
    .into_any()
}

fn reasons(node: &Node) -> AnyView {
    let rejected = |Alternative { option, reason }: &Alternative| {
        view! {
            <p class="muted">
                <s>{option.clone()}</s>
                {format!(" Rejected. {reason}")}
            </p>
        }
    };
    view! {
        {paragraph("muted prose", node.detail.clone())}
        {(!node.uncertainty.is_empty())
            .then(|| paragraph("muted", format!("Uncertainty: {}", node.uncertainty)))}
        {node.rejected.iter().map(rejected).collect_view()}
    }
    .into_any()
}

fn drawer(page: &EvidencePage, trail: Trail, place: usize) -> AnyView {
    let (graph, node, view) = (trail.graph, &trail.graph.nodes[place], trail.view.unwrap_or_default());
    let neighbour = |&Edge { from, to, relation }: &Edge| {
        let [active, passive] = match relation {
            Relation::Supports => ["Supports", "Rests on"],
            Relation::Limits => ["Limits", "Limited by"],
            Relation::Triggers => ["Leads to", "Follows from"],
            Relation::Validates => ["Checks", "Checked by"],
            Relation::Contradicts => ["Contradicts", "Contradicted by"],
        };
        let (how, other) =
            if to == place { (passive, from) } else { (from == place).then_some((active, to))? };
        let words = atelier_api::wording::excerpt(&graph.nodes[other].text, 70);
        Some(view! {
            <div>
                <dt>{how}</dt>
                <dd>
                    <a class="link" href=trail.url(view, Some(other))>{words}</a>
                </dd>
            </div>
        })
    };
    let source = if matches!(node.kind, NodeKind::Checkpoint(_)) {
        "the analyst's word"
    } else {
        "recorded by the runtime"
    };
    view! {
        <aside class="drawer" aria-label="Selected">
            <div class="heading">
                <p class="eyebrow">{format!("{} · {source}", node.kind.label())}</p>
                <a class="button quiet" href=trail.url(view, None)>"Close"</a>
            </div>
            <h3 class="prose">{node.text.clone()}</h3>
            {reasons(node)}
            {graph
                .gaps
                .iter()
                .filter(|gap| gap.at == node.id)
                .map(|gap| paragraph("refusal", gap.text.clone()))
                .collect_view()}
            {node
                .version
                .map(|version| {
                    view! {
                        <a class="link" href=version_url(&page.evidence, version)>"Read this version"</a>
                    }
                })}
            <dl class="facts">{graph.edges.iter().filter_map(neighbour).collect_view()}</dl>
            {remarks(graph.remarks.iter().filter(|remark| remark.node.as_ref() == Some(&node.id)))}
            {form(
                page,
                trail,
                ("annotate", "Add the note"),
                Some("Your note on this step".into()),
                "It stands beside the record, and changes nothing in it.".into(),
            )}
        </aside>
    }
    .into_any()
}

/// With nothing selected: what people have said, and what they can do.
fn review(page: &EvidencePage, trail: Trail) -> AnyView {
    let offered = |Action { label, effect, prompt, command }: &Action| {
        form(page, trail, (command.verb(), label), prompt.clone(), effect.clone())
    };
    let repairs = (!trail.graph.repairs.is_empty()).then(|| {
        view! {
            <details>
                <summary>"References that were repaired"</summary>
                {list("points", trail.graph.repairs.clone())}
            </details>
        }
    });
    view! {
        <aside class="drawer" aria-label="Review">
            <p class="eyebrow">"Review"</p>
            <p class="muted">"Select a step to see what it rests on, or to put a note beside it."</p>
            {repairs}
            {remarks(trail.graph.remarks.iter())}
            {page
                .refused
                .clone()
                .filter(|_| page.evidence.actions.iter().all(|action| action.prompt.is_none()))
                .map(|(why, _)| paragraph("refusal", why))}
            {page.evidence.actions.iter().map(offered).collect_view()}
        </aside>
    }
    .into_any()
}

pub(super) fn remarks<'a>(remarks: impl Iterator<Item = &'a Remark>) -> AnyView {
    let remark = |Remark { by, kind, text, .. }: &Remark| {
        let deed = match kind {
            RemarkKind::Annotation => "notes",
            RemarkKind::Reviewed => "marked it as reviewed",
            RemarkKind::AskedAgain => "asked for a new analysis",
        };
        view! {
            <blockquote class="remark">
                <small>{format!("{by} {deed}")}</small>
                {paragraph("prose", text.clone())}
            </blockquote>
        }
    };
    remarks.map(remark).collect_view().into_any()
}

fn form(
    page: &EvidencePage,
    trail: Trail,
    (verb, label): (&'static str, &str),
    prompt: Option<String>,
    effect: String,
) -> AnyView {
    let (why, typed) = page.refused.clone().unzip();
    let words = prompt.map(|prompt| {
        view! {
            <label class="field">
                <span>{prompt}</span>
                <textarea name="text" rows="2" maxlength="2000" required>{typed}</textarea>
            </label>
            {why
                .map(|why| {
                    view! {
                        <p class="refusal" role="alert">{why}</p>
                    }
                })}
        }
    });
    view! {
        <form class="form" method="post" action=trail.url(trail.view.unwrap_or_default(), trail.selected)>
            <input type="hidden" name="verb" value=verb />
            <input type="hidden" name="version" value=trail.graph.version.0 />
            {trail
                .selected
                .map(|node| {
                    view! { <input type="hidden" name="node" value=trail.graph.nodes[node].id.clone() /> }
                })}
            {words}
            <div class="buttons">
                <button>{label.to_owned()}</button>
                <small>{effect}</small>
            </div>
        </form>
    }
    .into_any()
}
