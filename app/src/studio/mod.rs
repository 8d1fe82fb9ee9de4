//! The canvas's host. Labels are DOM, so the team is all there without a GPU.

mod model;

use atelier_api::{Activity, Mark, MemberId, RowKey};
use atelier_scene::{
    Vec2,
    studio::{Arrangement, FLIGHT_S, Packet, Plan, Side, Studio},
};
use leptos::{ev::MouseEvent, html, prelude::*};

use crate::{
    canvas::{self, Renderer, Surface},
    goal::Room,
    widgets::{mark, when_changed},
};

#[derive(Clone, Copy)]
pub struct Stage {
    pub renderer: Renderer,
    pub plan: RwSignal<Option<Plan>>,
}

impl Stage {
    pub fn new() -> Self {
        Self { renderer: RwSignal::new(None), plan: RwSignal::new(None) }
    }
}

pub fn host(room: Room, stage: Stage) -> AnyView {
    let (host, frame) = (NodeRef::<html::Section>::new(), NodeRef::<html::Div>::new());
    let seats = Memo::new(move |_| model::seats(room));
    let studio = Memo::new(move |_| model::studio(room, &seats.get()));
    let viewport = RwSignal::new(None::<(Arrangement, Vec2)>);
    // The styles choose the arrangement, so that the page and the scene change at the same width.
    host.on_load(move |host| {
        canvas::measure(host, move |host, size| {
            let chain = canvas::token(host, "--arrangement") == "chain";
            viewport.set(size.map(|size| (if chain { Arrangement::Chain } else { Arrangement::Ring }, size)));
        });
    });
    Effect::new(move || {
        let slots = seats.with(|seats| seats.iter().map(|(_, slot)| *slot).collect());
        stage.plan.set(viewport.get().map(|(arrangement, size)| Plan::new(arrangement, slots, size)));
    });
    Effect::new(move || {
        if let Some(frame) = frame.get() {
            paint(Surface::start(frame.into(), stage.renderer), room, stage, studio);
        }
    });

    let under = move |event: &MouseEvent| {
        let at = Vec2::new(event.offset_x() as f32, event.offset_y() as f32);
        let slot = stage
            .plan
            .with_untracked(|plan| studio.with_untracked(|studio| studio.pick(plan.as_ref()?, at)))?;
        seats
            .with_untracked(|seats| seats.iter().find(|(_, other)| *other == slot).map(|(member, _)| *member))
    };
    let pointing = RwSignal::new(false);
    let pick = move |event: MouseEvent| {
        let picked = under(&event).map(RowKey::Member);
        if picked != untrack(|| room.selected()) {
            room.select(picked);
        }
    };
    view! {
        <section
            class="studio"
            aria-label="Team"
            node_ref=host
            data-renderer=move || stage.renderer.get()
            style=("--stations", move || seats.with(|seats| seats.len().to_string()))
        >
            <div class="frame" class:pointing=pointing node_ref=frame on:click=pick on:mousemove=move |event| pointing.set(under(&event).is_some())></div>
            <h2 class="eyebrow">"Team"</h2>
            <ul class="stations">
                <For each=move || seats.get() key=|seat| *seat children=move |(member, slot)| label(room, stage, member, slot) />
            </ul>
            {key(room)}
        </section>
    }
    .into_any()
}

/// What the signs mean, and what the members are.
fn key(room: Room) -> impl IntoView {
    let signs = [
        (Mark::Request, "Request"),
        (Mark::Artifact, "Returned"),
        (Mark::Objection, "Objection"),
        (Mark::Acceptance, "Accepted"),
        (Mark::Adoption, "Adopted"),
    ];
    let built_in = room.rows.peek(|rows| rows.goal.lab.is_some());
    view! {
        <ul class="key" aria-hidden="true">{signs.map(|(sign, name)| view! { <li>{mark(sign)} {name}</li> })}</ul>
        {built_in.then(|| view! { <p class="key">"Built-in algorithms" <br /> "and a simulated lab"</p> })}
    }
}

fn paint(surface: Surface, room: Room, stage: Stage, studio: Memo<Studio>) {
    let mut packets: Vec<Packet> = vec![];
    Effect::new(move || {
        room.cues.track();
        let (cues, now) =
            (std::mem::take(&mut *room.cues.write_untracked()), (canvas::now_ms() / 1_000.0) as f32);
        packets.retain(|packet| now < packet.start_s + FLIGHT_S);
        if !cues.is_empty() && !canvas::prefers_stillness() {
            let seats = untrack(|| model::seats(room));
            let packet = |moment| {
                Some(Packet {
                    route: model::route(moment, &seats)?,
                    sign: model::sign(moment.mark),
                    start_s: now,
                })
            };
            packets.extend(cues.iter().filter_map(packet));
        }
        if let Some(plan) = stage.plan.get() {
            surface.show(studio.with(|studio| studio.draw(&plan, &packets, &surface.palette())), plan.camera);
        }
    });
}

fn label(room: Room, stage: Stage, id: MemberId, slot: usize) -> impl IntoView {
    let member = move || {
        room.rows.read(RowKey::Member(id), |rows| {
            rows.member(id).map(|m| (m.name.clone(), m.kind(), m.activity, m.status.clone()))
        })
    };
    let content = when_changed(member, |member| {
        member.map(|(name, kind, activity, status)| {
            let tone = match activity {
                Activity::Working => "active",
                Activity::Failed => "problem",
                Activity::Idle | Activity::Waiting => "",
            };
            view! { <span><strong>{name}</strong> <em>{kind}</em></span> <small data-tone=tone>{status}</small> }
        })
    });
    let anchor = Memo::new(move |_| stage.plan.with(|plan| plan.as_ref().map(|plan| plan.label(slot))));
    let side = move || {
        anchor.get().map(|anchor| match anchor.side {
            Side::Above => "above",
            Side::Below => "below",
            Side::Right => "right",
        })
    };
    let px = move |axis: usize| move || anchor.get().map(|anchor| format!("{:.0}px", anchor.at[axis]));
    view! { <li data-side=side style=("--x", px(0)) style=("--y", px(1))>{room.selector(RowKey::Member(id), "station", content)}</li> }
}
