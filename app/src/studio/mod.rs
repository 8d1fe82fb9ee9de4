//! The studio: one zoom through three scales, from the team to its work to the evidence.

mod boards;
mod cast;
mod labels;
mod lens;
mod model;
mod search;

use atelier_api::{Mark, MemberId, RowKey};
use atelier_scene::{
    Camera, Moves, Nudge, Range, Vec2,
    studio::{Arrangement, FLIGHT_S, Packet, Plan, Studio},
};
use boards::Spread;
use cast::Cast;
use lens::Lens;
use leptos::{html, prelude::*};

use crate::{
    Address,
    address::Scale,
    canvas::{self, Input, Renderer, Surface},
    goal::{History, Room, Table},
    look::Look,
    widgets::{Lasting, mark, paragraph, when_changed},
};

/// The rows that a cue is about reach the scene a frame after it. What changes within this time is its doing.
const CUE_S: f32 = 0.5;

#[derive(Clone, Copy)]
pub struct Stage {
    pub lens: Lens,
    pub frame: NodeRef<html::Div>,
    pub scale: Memo<Scale>,
    /// None until it has been measured.
    viewport: Lasting<RwSignal<Option<(Arrangement, Vec2)>>>,
    /// A member whose cluster the user has opened.
    within: Memo<Option<MemberId>>,
    cast: Lasting<Memo<Cast>>,
    plan: Lasting<Memo<Plan>>,
    studio: Memo<Studio>,
    spread: Lasting<Memo<Spread>>,
    /// The card that last had the focus. It stays on the Work scale when its task settles.
    held: StoredValue<Option<RowKey>>,
    hovered: RwSignal<Option<usize>>,
    /// Asks for the camera to be put where the selection can be seen.
    refit: Trigger,
}

impl Stage {
    pub fn new(room: Room, renderer: Renderer) -> Self {
        let (look, frame) = (expect_context::<Look>(), NodeRef::new());
        let viewport = RwSignal::new(None::<(Arrangement, Vec2)>);
        let arrangement =
            Memo::new(move |_| viewport.get().map_or(Arrangement::Ring, |(arrangement, _)| arrangement));
        let scale = Memo::new(move |_| room.address.read().scale);
        let selected_member =
            move || if let Some(RowKey::Member(id)) = room.selected() { Some(id) } else { None };
        let within = Memo::new(move |_| room.address.read().open.or(selected_member()));
        let cast = Memo::new(move |_| {
            room.rows.read(Table::Members, |rows| Cast::of(rows, arrangement.get(), within.get()))
        });
        let held = StoredValue::new(None);
        let spread = Memo::new(move |_| {
            if scale.get() == Scale::Team {
                return Spread::default();
            }
            let (subject, narrow) = (room.subject(), arrangement.get() == Arrangement::Chain);
            room.rows.read(Table::Tasks, |_| ());
            room.rows.read(RowKey::Conclusion, |_| ());
            room.rows.read(Table::Versions, |rows| match scale.get() {
                Scale::Evidence => boards::evidence(rows, subject, narrow),
                _ => boards::work(
                    rows,
                    (subject, held.get_value()),
                    room.address.read().everything || rows.goal.outcome.is_some(),
                    narrow,
                ),
            })
        });
        Self {
            lens: Lens::new(Surface::new(frame, renderer, look), look),
            frame,
            scale,
            viewport: Lasting(viewport),
            within,
            cast: Lasting(cast),
            plan: Lasting(Memo::new(move |_| {
                Plan::new(arrangement.get(), cast.read().slots().max().map_or(0, |last| last + 1))
            })),
            studio: Memo::new(move |_| model::studio(room, &cast.read())),
            spread: Lasting(spread),
            held,
            hovered: RwSignal::new(None),
            refit: Trigger::new(),
        }
    }

    fn range(self) -> Option<Range> {
        let (_, size) = self.viewport.get()?;
        Some(match self.scale.get() {
            Scale::Team => self.plan.read().range(self.cast.read().slots(), size),
            _ => self.spread.read().board.range(size),
        })
    }

    /// An open cluster fills the view.
    fn fitted(self, room: Room) -> Option<Camera> {
        let ((arrangement, size), cast, plan) = (self.viewport.get()?, self.cast.read(), self.plan.read());
        if self.scale.get() != Scale::Team {
            return Some(self.spread.with(|spread| spread.board.fit(spread.focus, size)));
        }
        let open: Vec<_> = cast.spots.iter().filter(|spot| spot.open).map(|spot| spot.slot).collect();
        let camera = if open.is_empty() {
            plan.fit(cast.slots(), true, size)
        } else {
            plan.fit(open.into_iter(), false, size)
        };
        let selected = if let Some(RowKey::Member(id)) = room.selected() { cast.slot_of(id) } else { None };
        Some(match selected.filter(|_| arrangement == Arrangement::Ring && camera.scale < 0.66) {
            Some(slot) => Camera { centre: plan.place(slot), scale: 0.8, ..camera },
            None => camera,
        })
    }

    pub fn nudge(self, room: Room, nudge: Nudge) {
        let Some(range) = untrack(|| self.range()) else { return };
        let address = room.address.get_untracked();
        let next =
            Scale::ALL.get((address.scale as usize).wrapping_add_signed(self.lens.nudge(nudge, range)));
        if let Some(&scale) = next.filter(|scale| **scale != address.scale) {
            self.lens.rest();
            room.go(Address { scale, ..address }, History::Push);
        }
    }

    fn hear(self, room: Room, input: Input) {
        let under = |at| {
            let camera = self.lens.camera().filter(|_| self.scale.get_untracked() == Scale::Team)?;
            self.studio.read_untracked().pick(&self.plan.read_untracked(), &camera, at)
        };
        match input {
            Input::Nudge(nudge) => self.nudge(room, nudge),
            Input::Press(_) | Input::Lift | Input::Cancel => {}
            Input::Hover(at) => {
                if under(at) != self.hovered.get_untracked() {
                    self.hovered.set(under(at));
                }
            }
            Input::Click(at) => {
                let (slot, address) = (under(at), room.address.get_untracked());
                let next = match self.cast.read_untracked().spots.iter().find(|spot| Some(spot.slot) == slot)
                {
                    Some(spot) if spot.cluster.is_some() => {
                        address.opening((!spot.open).then_some(spot.members[0]))
                    }
                    spot => Address { selected: spot.map(|spot| RowKey::Member(spot.members[0])), ..address },
                };
                if next != address {
                    room.go(next, History::Push);
                }
            }
        }
    }

    /// Gestures over something that lies on the scene count as the scene's.
    pub fn listen(self, room: Room, area: &web_sys::HtmlElement) {
        canvas::listen(area, self.frame, move |input| self.hear(room, input));
    }

    /// The camera is refitted for what the user changes, and never for an event.
    fn aim(self, room: Room) {
        let open = Memo::new(move |_| {
            self.within.track();
            untrack(|| {
                self.cast.read().spots.iter().find(|spot| spot.open).and_then(|spot| spot.cluster.clone())
            })
        });
        let everything = Memo::new(move |_| room.address.read().everything);
        Effect::new(move |last: Option<Option<(Scale, Vec2)>>| {
            self.refit.track();
            let (scale, _, _) = (self.scale.get(), open.get(), everything.get());
            let ((arrangement, size), to) = (self.viewport.get()?, untrack(|| self.fitted(room))?);
            let steered = std::mem::take(&mut *self.lens.steered.write_value());
            match (last.flatten(), self.lens.camera()) {
                (Some((was, _)), _) if was != scale => {
                    self.lens
                        .glide(Camera { scale: to.scale * if was < scale { 0.7 } else { 1.4 }, ..to }, to);
                }
                (Some((_, was)), Some(from)) if was == size => self.lens.glide(from, to),
                (Some(_), Some(from)) if steered && arrangement == Arrangement::Ring => {
                    self.lens.jump(Camera { viewport: size, ..from });
                    self.lens.steered.set_value(true);
                }
                _ => self.lens.jump(to),
            }
            Some((scale, size))
        });
    }

    fn paint(self, room: Room) {
        let (look, mut packets, mut moves) =
            (expect_context::<Look>(), Vec::<Packet>::new(), Moves::default());
        let mut cued_s = f32::MIN;
        Effect::new(move |_: Option<Option<()>>| {
            room.cues.track();
            let (cues, now) =
                (std::mem::take(&mut *room.cues.write_untracked()), (canvas::now_ms() / 1_000.0) as f32);
            let palette = self.lens.surface.palette()?;
            if !cues.is_empty() {
                cued_s = now;
            }
            let moving = now - cued_s < CUE_S && !look.is_still();
            packets.retain(|packet| now < packet.start_s + FLIGHT_S && !look.is_still());
            let moves = moves.begin(moving.then_some(now));
            let drawing = match self.scale.get() {
                Scale::Team => {
                    let packet = |moment| {
                        Some(Packet {
                            route: model::route(moment, &self.cast.read())?,
                            sign: model::sign(moment.mark),
                            start_s: now,
                        })
                    };
                    packets.extend(cues.iter().filter(|_| moving).filter_map(packet));
                    self.studio.read().draw(&self.plan.read(), &packets, self.hovered.get(), &palette, moves)
                }
                _ => self.spread.read().board.draw(&palette, moves),
            };
            self.lens.surface.show(drawing);
            Some(())
        });
    }

    /// The custom properties that size what lies on the scene.
    pub fn sizes(self) -> impl Fn() -> Option<String> + Copy {
        let scale = Memo::new(move |_| self.lens.settled.get().map(|camera| camera.scale));
        move || {
            scale.get().map(|scale| {
                let Vec2 { x, y } = Plan::label_size(scale);
                format!(
                    "--zoom:{scale}px;--sheet:{}px;--label-width:{x}px;--label-height:{y}px",
                    Plan::sheet_width_px(scale)
                )
            })
        }
    }
}

pub fn host(room: Room, stage: Stage, renderer: Renderer) -> AnyView {
    let viewport = NodeRef::<html::Div>::new();
    viewport.on_load(move |viewport| {
        stage.listen(room, &viewport);
        // The styles choose the arrangement, so that the page and the scene change at the same width.
        canvas::measure(viewport.into(), move |host, size| {
            let chain = canvas::token(host, "--arrangement") == "chain";
            stage
                .viewport
                .set(size.map(|size| (if chain { Arrangement::Chain } else { Arrangement::Ring }, size)));
        });
    });
    stage.aim(room);
    stage.paint(room);
    let words = when_changed(
        move || stage.scale.get(),
        move |scale| {
            if scale == Scale::Team { labels::stations(room, stage) } else { labels::cards(room, stage) }
        },
    );
    let vacancy = move || paragraph("vacancy", stage.spread.read().vacancy);
    let rows = move || stage.cast.read().spots.len().to_string();
    view! {
        <section
            class="studio"
            aria-label=move || stage.scale.get().label()
            data-renderer=move || renderer.get()
            style=("--stations", rows)
        >
            {toolbar(room, stage)}
            <div class="viewport" node_ref=viewport style=stage.sizes()>
                <div
                    class="frame"
                    class:pointing=move || stage.hovered.get().is_some()
                    node_ref=stage.frame
                ></div>
                <div class="layer" node_ref=stage.lens.layers[0]>{words}</div>
                {vacancy}
            </div>
            {footer(room, stage)}
        </section>
    }
    .into_any()
}

fn toolbar(room: Room, stage: Stage) -> AnyView {
    let choice = move |scale: Scale| {
        let link = room.link_to(move |address| Address { scale, ..address }, "", scale.label().into_any());
        link.attr("aria-current", move || (stage.scale.get() == scale).then_some("true"))
    };
    let step = move |zoom, shift_px| {
        let about = stage.lens.camera().map_or(Vec2::ZERO, |camera| camera.viewport / 2.0);
        stage.nudge(room, Nudge { about, zoom, shift_px });
    };
    view! {
        <div class="tools" on:keydown=move |event| canvas::steer(&event, step)>
            <nav class="segments" aria-label="Scale">{Scale::ALL.map(choice)}</nav>
            <div class="buttons scripted">
                {search::opener(room, stage)} <div class="segments zoom">{canvas::zoom_buttons(step)}</div>
                {expect_context::<Look>().menu()}
            </div>
        </div>
    }
    .into_any()
}

/// What the signs mean, what is on show and what is not.
fn footer(room: Room, stage: Stage) -> AnyView {
    let signs = [
        (Mark::Request, "Request"),
        (Mark::Artifact, "Returned"),
        (Mark::Objection, "Objection"),
        (Mark::Acceptance, "Accepted"),
        (Mark::Adoption, "Adopted"),
    ];
    let team = room.rows.peek(|rows| match &rows.goal.lab {
        Some(lab) if lab.bench => "Built-in algorithms, and people at the bench",
        Some(_) => "Built-in algorithms and a simulated lab",
        None => "",
    });
    let remark = Memo::new(move |_| match (stage.scale.get(), stage.cast.read().left_out) {
        (Scale::Team, 0) => team.into(),
        (Scale::Team, more) => format!("Left out: {more} more of this subteam. Search finds them."),
        _ => stage.spread.read().remark.clone(),
    });
    let key = when_changed(
        move || (stage.scale.get(), room.address.read().everything, room.goal(|goal| goal.outcome.is_none())),
        move |(scale, everything, going)| match scale {
            Scale::Work => {
                let label = if everything { "Show current work" } else { "Show everything" };
                let switch = room.link_to(
                    move |address| Address { everything: !everything, ..address },
                    "link",
                    label.into_any(),
                );
                view! {
                    {going.then_some(switch)}
                    <span class="key">"An arrow is a prerequisite; dashes are only an exchange."</span>
                }
                .into_any()
            }
            _ => view! {
                <ul class="key" aria-hidden="true">
                    {signs.map(|(sign, name)| view! { <li>{mark(sign)} {name}</li> })}
                </ul>
            }
            .into_any(),
        },
    );
    view! { <div class="footer">{key} <p>{remark}</p></div> }.into_any()
}
