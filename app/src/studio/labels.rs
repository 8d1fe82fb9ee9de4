//! The scene's words. They are links in a list, so that all is there with no GPU, and for a screen reader.

use atelier_api::{Activity, MemberId, RowKey, wording};
use atelier_scene::{
    Vec2,
    board::{Card, LEGIBLE_SCALE},
    studio::{Arrangement, Side},
};
use leptos::prelude::*;

use super::{Stage, boards::Face, cast::Spot};
use crate::{
    Address,
    goal::{Room, Table},
    widgets::{Lasting, each, when_changed},
};

/// In plan units, which the styles scale.
fn position(at: Vec2) -> String {
    format!("--x:{};--y:{}", at.x as i32, at.y as i32)
}

/// The view follows the keyboard's focus, but not a click's.
fn by_keyboard(event: &web_sys::FocusEvent) -> bool {
    event_target::<web_sys::Element>(event).matches(":focus-visible") == Ok(true)
}

pub fn stations(room: Room, stage: Stage) -> AnyView {
    let labelled = Lasting(Memo::new(move |_| {
        let camera = stage.lens.settled.get()?;
        Some(stage.plan.read().labelled(&stage.studio.read().worth_a_label(camera.scale), &camera))
    }));
    let label = move |(id, name): (MemberId, Option<String>)| {
        let is_cluster = name.is_some();
        let spot = Memo::new(move |last: Option<&Option<Spot>>| {
            let found = stage
                .cast
                .read()
                .spots
                .iter()
                .find(|spot| spot.members[0] == id && spot.cluster.is_some() == is_cluster)
                .cloned();
            found.or_else(|| last?.clone())
        });
        let (slot, open) = (
            move || spot.read().as_ref().map_or(0, |spot| spot.slot),
            move || spot.read().as_ref().is_some_and(|spot| spot.open),
        );
        let link = match name {
            None => room.selector(RowKey::Member(id), "station", member(room, id)),
            Some(name) => {
                let toggled = move |address: Address| address.opening((!open()).then_some(id));
                room.link_to(toggled, "station", cluster(room, name, spot))
                    .attr("aria-expanded", move || open().to_string())
                    .into_any()
            }
        };
        let anchor = Memo::new(move |_| stage.plan.read().label(slot()));
        let side = move || {
            stage.viewport.get().map(|_| match anchor.get().side {
                Side::Above => "above",
                Side::Below => "below",
                Side::Right => "right",
            })
        };
        let culled =
            Memo::new(move |_| labelled.read().as_ref().is_some_and(|slots| !slots.contains(&slot())));
        let follow = move |event| {
            if by_keyboard(&event) && stage.plan.read_untracked().arrangement == Arrangement::Ring {
                stage.lens.reveal(
                    stage.plan.read_untracked().place(untrack(slot)),
                    if culled.get_untracked() { 0.7 } else { 0.0 },
                );
            }
        };
        view! {
            <li
                data-side=side
                style=move || position(anchor.get().at)
                class:culled=culled
                class:within=move || open() && !is_cluster
                on:focusin=follow
            >
                {link}
            </li>
        }
    };
    // Keyed by who they are, with each cluster's members in a list of its own, so that no label that has the focus is moved.
    let names = move |wanted: &dyn Fn(&Spot) -> bool| {
        stage
            .cast
            .read()
            .spots
            .iter()
            .filter(|spot| wanted(spot))
            .map(|spot| (spot.members[0], spot.cluster.clone()))
            .collect::<Vec<_>>()
    };
    let unit = move |unit: (MemberId, Option<String>)| {
        let name = unit.1.clone();
        let members = move || {
            let is_open = stage
                .cast
                .read()
                .spots
                .iter()
                .any(|spot| spot.open && spot.cluster.is_some() && spot.cluster == name);
            names(&|spot| is_open && spot.open && spot.cluster.is_none())
        };
        view! {
            {label(unit)}
            {each(members, label)}
        }
    };
    let units = move || names(&|spot| spot.cluster.is_some() || !spot.open);
    view! { <ul class="stations">{each(units, unit)}</ul> }.into_any()
}

fn words(name: String, kind: &'static str, (tone, status): (&'static str, String)) -> AnyView {
    view! {
        <span data-tone=(tone == "problem").then_some(tone)>
            <strong>{name}</strong>
            <em>{kind}</em>
        </span>
        <small data-tone=tone>{status}</small>
    }
    .into_any()
}

fn member(room: Room, id: MemberId) -> AnyView {
    let facts = move || {
        room.rows.read(RowKey::Member(id), |rows| {
            rows.member(id).map(|row| (row.name.clone(), row.kind(), row.activity, row.status.clone()))
        })
    };
    when_changed(facts, |facts| {
        facts.map(|(name, kind, activity, status)| {
            let tone = match activity {
                Activity::Working => "active",
                Activity::Failed => "problem",
                Activity::Idle | Activity::Waiting => "",
            };
            words(name, kind, (tone, status))
        })
    })
}

fn cluster(room: Room, name: String, spot: Memo<Option<Spot>>) -> AnyView {
    let status = move || {
        let members = spot.get().map(|spot| spot.members).unwrap_or_default();
        let count = |activity| {
            room.rows.read(Table::Members, |rows| {
                members
                    .iter()
                    .filter(|&&id| rows.member(id).is_some_and(|row| row.activity == activity))
                    .count()
            })
        };
        match (count(Activity::Failed), count(Activity::Working)) {
            (0, 0) => ("", wording::count(members.len(), "member")),
            (0, working) => ("active", format!("{working} of {} working", members.len())),
            (failed, _) => ("problem", format!("{failed} of {} failed", members.len())),
        }
    };
    when_changed(status, move |status| words(name.clone(), "Subteam", status))
}

pub fn cards(room: Room, stage: Stage) -> AnyView {
    let keys =
        Memo::new(move |_| stage.spread.read().board.cards.iter().map(|card| card.key).collect::<Vec<_>>());
    let card = move |key: u64| {
        let found = Memo::new(move |_| {
            let spread = stage.spread.read();
            let index = spread.board.cards.iter().position(|card| card.key == key)?;
            let Card { cell, dim, sheets, .. } = spread.board.cards[index];
            Some((spread.faces[index].clone(), spread.board.place(cell), dim || sheets == 0))
        });
        let at = Memo::new(move |_| found.read().as_ref().map_or(Vec2::ZERO, |found| found.1));
        let content = when_changed(
            move || found.get().map(|found| found.0),
            |face| {
                face.map(|Face { title, lines, .. }| {
                    let lines =
                        lines.into_iter().map(|(tone, line)| view! { <small data-tone=tone>{line}</small> });
                    view! {
                        <strong>{title}</strong>
                        {lines.collect_view()}
                    }
                })
            },
        );
        let opens = Memo::new(move |_| found.read().as_ref().map(|found| found.0.opens));
        let link = room.link_to(move |address| Address { selected: opens.get(), ..address }, "card", content);
        let culled = Memo::new(move |_| {
            stage.lens.settled.get().is_some_and(|camera| {
                camera.scale < LEGIBLE_SCALE || !camera.is_near(camera.screen_from_plan(at.get()))
            })
        });
        let follow = move |event| {
            stage.held.set_value(opens.get_untracked());
            if by_keyboard(&event) {
                stage.lens.reveal(at.get_untracked(), 0.8);
            }
        };
        let dim = move || found.read().as_ref().is_some_and(|found| found.2);
        view! {
            <li style=move || position(at.get()) class:culled=culled class:dim=dim on:focusin=follow>
                {link}
            </li>
        }
    };
    let size = Memo::new(move |_| stage.spread.read().board.card_size);
    let size = move || format!("--card-width:{};--card-height:{}", size.get().x, size.get().y);
    view! {
        <ul class="cards" style=size>{each(move || keys.get(), card)}</ul>
    }
    .into_any()
}
