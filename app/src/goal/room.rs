//! What every part of a goal's page shares.

use std::{ops::ControlFlow, sync::Arc};

use atelier_api::{
    Action, Frame, GoalId, GoalRow, Heartbeat, LiveReply, MemberId, Moment, Patched, Replica, Reset, RowKey,
    Sight, VersionLink, WallTime,
};
use leptos::{ev, prelude::*};
use wasm_bindgen::JsValue;

use super::{Table, notes::Draft, replay, rows::Rows};
use crate::{
    Address, Tab,
    client::{self, Clock, Link},
    lab::Projector,
    shell::tab_title,
    widgets::{self, Dialogs, Lasting},
};

#[derive(Clone, Copy)]
pub struct Room {
    pub rows: Rows,
    pub tab: Tab,
    /// None for a goal with no lab.
    pub projector: StoredValue<Option<Projector>>,
    pub address: Lasting<RwSignal<Address>>,
    pub link: Lasting<RwSignal<Link>>,
    pub dialogs: Dialogs,
    /// Deliveries that the scene has yet to animate.
    pub cues: RwSignal<Vec<Moment>>,
    /// The last material event, for screen readers.
    pub announcement: RwSignal<String>,
    /// Whether updates were missed, and replaced by a snapshot.
    pub gap: RwSignal<bool>,
    pub needs_elsewhere: RwSignal<u32>,
    pub draft: RwSignal<Draft>,
    /// The last that was heard of the chat's reply in progress.
    pub reply: Lasting<RwSignal<Option<LiveReply>>>,
    pub player: replay::Player,
    pub clock: Clock,
}

impl Room {
    pub fn open(
        snapshot: Replica,
        past: Option<Replica>,
        (tab, address): (Tab, Address),
        heartbeat: Heartbeat,
    ) -> Self {
        let lab = snapshot.layout.clone().zip(snapshot.workcell.clone());
        let rows = Rows::new(snapshot, past);
        let projector = lab.map(|(layout, first)| {
            let floor = move || {
                rows.read(RowKey::Workcell, |rows| {
                    Arc::new(rows.workcell.as_ref().unwrap_or(&first).floor.clone())
                })
            };
            Projector::new(layout, Signal::derive(floor))
        });
        let room = Self {
            rows,
            tab,
            projector: StoredValue::new(projector),
            address: Lasting(RwSignal::new(address)),
            link: Lasting(RwSignal::new(Link::Unopened)),
            dialogs: Dialogs::provide(),
            cues: RwSignal::default(),
            announcement: RwSignal::default(),
            gap: RwSignal::new(false),
            needs_elsewhere: RwSignal::new(heartbeat.needs_elsewhere),
            draft: RwSignal::default(),
            reply: Lasting(RwSignal::default()),
            player: replay::Player::new(address.at),
            clock: Clock::start(heartbeat.now),
        };
        let title = Signal::derive(move || room.rows.read_live(RowKey::Goal, |rows| rows.goal.title.clone()));
        Effect::new(move || {
            let url = move || {
                untrack(|| {
                    room.rows.read_live(RowKey::Goal, |rows| {
                        format!("{}/stream?after={}", room.path(), rows.cursor)
                    })
                })
            };
            client::listen(
                room.path(),
                url,
                if tab == Tab::Chat { &["frame", "snapshot", "reply"] } else { &["frame", "snapshot"] },
                (*room.link, room.clock, title),
                move |name, data| room.hear(name, data),
            );
            window_event_listener(ev::popstate, move |_| {
                room.address.set(Address::parse(&window().location().search().unwrap_or_default()))
            });
        });
        Effect::new(move || document().set_title(&tab_title(&title.get(), room.needs())));
        replay::follow_address(room);
        room
    }

    fn hear(self, name: &str, data: &str) -> ControlFlow<()> {
        match name {
            "heartbeat" => client::parse(data)
                .into_iter()
                .for_each(|beat: Heartbeat| self.needs_elsewhere.set(beat.needs_elsewhere)),
            "reply" => self.reply.set(client::parse(data)),
            "snapshot" => {
                let Reset { gap, snapshot } = client::read_event(data)?;
                self.rows.reset(snapshot);
                self.gap.set(gap.is_some());
            }
            "frame" => {
                let mut frame: Frame = client::read_event(data)?;
                let cues = std::mem::take(&mut frame.cues);
                match self.rows.patch(frame) {
                    Patched::OutOfStep => return ControlFlow::Break(()),
                    Patched::Applied if !untrack(|| self.replaying()) => {
                        self.cue(
                            self.rows.peek(|rows| {
                                cues.iter().filter_map(|&id| rows.moment(id).cloned()).collect()
                            }),
                        );
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    pub fn cue(self, moments: Vec<Moment>) {
        if let Some(material) = moments.iter().rfind(|moment| moment.caption.is_some()) {
            self.announcement.set(format!("{}. {}", material.text, material.detail));
        }
        if !moments.is_empty() && self.tab == Tab::Studio {
            self.cues.update(|cues| cues.extend(moments));
        }
    }

    pub fn id(self) -> GoalId {
        self.rows.peek(|rows| rows.goal.id.clone())
    }

    /// The goal's path in the API.
    pub fn path(self) -> String {
        format!("/api/goals/{}", self.id())
    }

    pub fn goal<T>(self, look: impl FnOnce(&GoalRow) -> T) -> T {
        self.rows.read(RowKey::Goal, |rows| look(&rows.goal))
    }

    /// Names never change, so this watches nothing.
    pub fn name(self, member: MemberId) -> String {
        self.rows.peek(|rows| rows.name(member).to_owned())
    }

    /// How many things wait for the viewer, here and elsewhere.
    pub fn needs(self) -> usize {
        self.rows.read_live(RowKey::Goal, |rows| rows.goal.needs.len()) + self.needs_elsewhere.get() as usize
    }

    pub fn replaying(self) -> bool {
        self.address.with(|address| address.at.is_some())
    }

    /// Whether the viewer can add to the goal.
    pub fn is_open(self) -> bool {
        !self.replaying() && self.goal(|goal| goal.outcome.is_none() && goal.sight == Sight::Member)
    }

    /// The time that is on show.
    pub fn now(self) -> WallTime {
        if self.replaying() { self.goal(|goal| goal.updated) } else { self.clock.now() }
    }

    pub fn ago(self, time: WallTime) -> String {
        match self.replaying() {
            true => format!("{} before this point", Clock::between(time, self.now())),
            false => format!("{} ago", Clock::between(time, self.now())),
        }
    }

    pub fn selected(self) -> Option<RowKey> {
        self.address.with(|address| address.selected)
    }

    /// The selection or, if that is a moment, what the moment is about.
    pub fn subject(self) -> Option<RowKey> {
        match self.selected()? {
            RowKey::Moment(id) => {
                self.rows.read(Table::Moments, |rows| rows.moment(id).map(|moment| moment.subject))
            }
            selected => Some(selected),
        }
    }

    pub fn select(self, selected: Option<RowKey>) {
        self.go(Address { selected, ..self.address.get_untracked() }, History::Push);
    }

    pub fn go(self, address: Address, history: History) {
        let url = format!("/goals/{}{}{address}", self.id(), self.tab.path());
        let _ = window().history().and_then(|entries| match history {
            History::Push => entries.push_state_with_url(&JsValue::NULL, "", Some(&url)),
            History::Replace => entries.replace_state_with_url(&JsValue::NULL, "", Some(&url)),
        });
        self.address.set(address);
    }

    pub fn selector(self, key: RowKey, class: &'static str, content: AnyView) -> AnyView {
        let current = move || (self.selected() == Some(key) || self.subject() == Some(key)).then_some("true");
        self.link_to(move |address| Address { selected: Some(key), ..address }, class, content)
            .attr("aria-current", current)
            .into_any()
    }

    /// A real link, so that it works with scripts off and in a new tab.
    pub fn link_to(
        self,
        change: impl Fn(Address) -> Address + Send + Sync + 'static,
        class: &'static str,
        content: AnyView,
    ) -> AnyView {
        self.anchor(Arc::new(change), class, content)
    }

    fn anchor(
        self,
        change: Arc<dyn Fn(Address) -> Address + Send + Sync>,
        class: &'static str,
        content: AnyView,
    ) -> AnyView {
        let target = change.clone();
        let href = move || {
            Some(target(self.address.get()).to_string())
                .filter(|query| !query.is_empty())
                .unwrap_or("?".into())
        };
        let follow = move |event: ev::MouseEvent| {
            if !(event.ctrl_key() || event.meta_key() || event.shift_key()) {
                event.prevent_default();
                self.go(untrack(|| change(self.address.get())), History::Push);
            }
        };
        view! {
            <a class=class href=href draggable="false" on:click=follow>{content}</a>
        }
        .into_any()
    }

    pub fn version_link(self, VersionLink { id, title }: VersionLink) -> AnyView {
        self.selector(RowKey::Version(id), "link", title.into_any())
    }

    pub fn actions(self, offered: impl Fn() -> Vec<Action> + Send + Sync + 'static) -> AnyView {
        widgets::actions(self.id(), Signal::derive(offered), false)
    }
}

#[derive(Clone, Copy)]
pub enum History {
    Push,
    /// For steps that would flood the Back button.
    Replace,
}
