//! The decision graph as a picture. Each node has a row, and its edges run in lanes at the side, clear of all text.

use atelier_api::{Edge, NodeKind, Relation};
use leptos::prelude::*;

use super::analysis::Trail;

/// The styles give each row this height.
const ROW_PX: usize = 52;
const LANE_PX: usize = 13;
const BEND_PX: usize = 9;

pub(super) fn draw(trail: Trail) -> AnyView {
    let (graph, order) = (trail.graph, rows(trail));
    let row_of = |node: usize| order.iter().position(|other| *other == node).unwrap_or_default();
    let lanes = lanes(&graph.edges, &order, row_of);
    let width = (lanes.iter().flatten().max().map_or(0, |lane| lane + 1) + 1) * LANE_PX + BEND_PX;
    let is_lit = |edge: &Edge| trail.selected.is_some_and(|node| [edge.from, edge.to].contains(&node));
    let mut edges: Vec<_> = graph.edges.iter().collect();
    edges.sort_by_key(|edge| is_lit(edge));
    let path = |edge: &Edge| {
        // What leaves a node does so below its middle, and what arrives does so above.
        let (start, end) =
            (row_of(edge.from) * ROW_PX + ROW_PX / 2 + 6, row_of(edge.to) * ROW_PX + ROW_PX / 2 - 6);
        let x = width - BEND_PX - (lanes[edge.from].unwrap_or_default() + 1) * LANE_PX;
        let (turn, bend) = (x + BEND_PX, if end > start { BEND_PX as isize } else { -(BEND_PX as isize) });
        let d = format!(
            "M{width} {start}H{turn}q-{BEND_PX} 0 -{BEND_PX} {bend}V{}q0 {bend} {BEND_PX} {bend}H{width}m-5 -3.5l5 3.5l-5 3.5",
            end as isize - bend
        );
        let tone = match edge.relation {
            Relation::Validates => "accepted",
            Relation::Contradicts => "problem",
            _ => "",
        };
        view! {
            <path
                d=d
                data-tone=tone
                class:lit=is_lit(edge)
                class:weak=matches!(edge.relation, Relation::Limits | Relation::Triggers)
            />
        }
    };
    let node = |&place: &usize| view! { <li>{trail.node(place, view! { <span>{graph.nodes[place].text.clone()}</span> }.into_any())}</li> };
    view! {
        <div class="network">
            <svg width=width height=order.len() * ROW_PX aria-hidden="true">
                {edges.into_iter().map(path).collect_view()}
            </svg>
            <ol>{order.iter().map(node).collect_view()}</ol>
            <p class="muted">
                "An arrow runs from a record to what rests on it. Dashes only prompt or limit. Select a step to light its own."
            </p>
        </div>
    }
    .into_any()
}

/// An input or a call comes just before the first step that cites it, which keeps edges short.
fn rows(Trail { graph, .. }: Trail) -> Vec<usize> {
    let mut order: Vec<usize> = (0..graph.nodes.len()).collect();
    order.sort_by_key(|&node| {
        let is_runtimes =
            matches!(graph.nodes[node].kind, NodeKind::Input | NodeKind::Call | NodeKind::Error);
        let user =
            graph.edges.iter().filter(|edge| is_runtimes && edge.from == node).map(|edge| edge.to).min();
        (user.unwrap_or(node), node)
    });
    order
}

/// One lane for all that leave a node. The shortest get the inner ones.
fn lanes(edges: &[Edge], order: &[usize], row_of: impl Fn(usize) -> usize) -> Vec<Option<usize>> {
    let span = |&node: &usize| {
        let rows = || {
            edges.iter().filter(|edge| edge.from == node).flat_map(|edge| [edge.from, edge.to]).map(&row_of)
        };
        Some((node, rows().min()?, rows().max()?))
    };
    let mut spans: Vec<_> = order.iter().filter_map(span).collect();
    spans.sort_by_key(|(_, top, bottom)| bottom - top);
    let mut lanes = vec![None; order.len()];
    for &(node, top, bottom) in &spans {
        let is_free = |lane: &usize| {
            spans
                .iter()
                .all(|&(other, above, below)| lanes[other] != Some(*lane) || below <= top || above >= bottom)
        };
        lanes[node] = (0..).find(is_free);
    }
    lanes
}
