//! Replay: the goal as it was known at one moment. It only reads.

use atelier_api::{MomentId, MomentPage, Replica};
use gloo_timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};

use super::{Room, Table, room::History};
use crate::{
    Address,
    client::{self, Failed},
    widgets::{button, when_changed},
};

const STEP_MS: u32 = 1_000;

/// A step of a story has words to read.
const STORY_STEP_MS: u32 = 2_400;

#[derive(Clone, Copy)]
pub struct Player {
    /// The moment whose rows are on show. It trails the address while they load.
    pub shown: RwSignal<Option<MomentId>>,
    playing: RwSignal<bool>,
    /// Counts performances, so that an old one knows to stop.
    performance: StoredValue<u32>,
    loading: StoredValue<bool>,
}

impl Player {
    pub fn new(shown: Option<MomentId>) -> Self {
        Self {
            shown: RwSignal::new(shown),
            playing: RwSignal::new(false),
            performance: StoredValue::new(0),
            loading: StoredValue::new(false),
        }
    }

    fn stop(self) -> u32 {
        self.playing.set(false);
        *self.performance.write_value() += 1;
        self.performance.get_value()
    }
}

/// Keeps the rows at the address's moment. One request is out at a time, so scrubbing skips ahead.
pub fn follow_address(room: Room) {
    let (player, wanted) = (room.player, move || room.address.with_untracked(|address| address.at));
    Effect::new(move || {
        room.address.track();
        if std::mem::replace(&mut *player.loading.write_value(), true) {
            return;
        }
        spawn_local(async move {
            while wanted() != player.shown.get_untracked() {
                let at = wanted();
                match past(room, at).await {
                    Ok(past) => {
                        let delivered = past.as_ref().zip(at).and_then(|(past, at)| past.moment(at).cloned());
                        room.rows.show_past(past);
                        player.shown.set(at);
                        room.cue(delivered.filter(|_| player.playing.get_untracked()).into_iter().collect());
                    }
                    Err(failed) => {
                        room.dialogs.tell(vec![failed.message]);
                        seek(room, player.shown.get_untracked());
                    }
                }
            }
            player.loading.set_value(false);
        });
    });
}

async fn past(room: Room, at: Option<MomentId>) -> Result<Option<Replica>, Failed> {
    match at {
        Some(at) => client::get(&format!("{}/moments/{at}", room.path())).await.map(Some),
        None => Ok(None),
    }
}

/// None goes back to now.
pub fn seek(room: Room, at: Option<MomentId>) {
    room.player.stop();
    move_to(room, at);
}

fn move_to(room: Room, at: Option<MomentId>) {
    let address = room.address.get_untracked();
    let history = if address.at.is_some() == at.is_some() { History::Replace } else { History::Push };
    room.go(Address { at, reel: None, ..address }, history);
}

fn newest(room: Room) -> u32 {
    room.rows.read_live(Table::Moments, |rows| rows.moments.last().map_or(1, |moment| moment.id.0))
}

fn position(room: Room) -> u32 {
    room.address.with(|address| address.at.map_or(0, |at| at.0))
}

pub fn play_through(room: Room, story: Vec<MomentId>) {
    room.select(None);
    play(room, Box::new(story.into_iter()), STORY_STEP_MS);
}

fn play_from(room: Room, first: u32) {
    play(
        room,
        Box::new((first..).take_while(move |id| *id <= untrack(|| newest(room))).map(MomentId)),
        STEP_MS,
    );
}

fn play(room: Room, moments: Box<dyn Iterator<Item = MomentId>>, step_ms: u32) {
    let (player, performance) = (room.player, room.player.stop());
    player.playing.set(true);
    spawn_local(async move {
        for moment in moments {
            move_to(room, Some(moment));
            TimeoutFuture::new(step_ms).await;
            if player.performance.get_value() != performance {
                return;
            }
            if !untrack(|| room.replaying()) {
                break;
            }
        }
        player.stop();
    });
}

/// Goes to the nearest material moment before or after this one, or else to that end.
fn step(room: Room, forwards: bool) {
    let (here, last) = untrack(|| (position(room), newest(room)));
    let found = async move {
        let mut after = if forwards { here } else { here.saturating_sub(MomentPage::SIZE as u32) };
        loop {
            let page: MomentPage = client::get(&format!("{}/moments?after={after}", room.path())).await?;
            let mut material =
                page.moments.iter().filter(|moment| moment.caption.is_some()).map(|moment| moment.id);
            match if forwards { material.next() } else { material.rfind(|id| id.0 < here) } {
                None if forwards && let Some(next) = page.next => after = next.0,
                None if !forwards && after > 0 => after = after.saturating_sub(MomentPage::SIZE as u32),
                found => return Ok(found.unwrap_or(MomentId(if forwards { last } else { 1 }))),
            }
        }
    };
    spawn_local(async move {
        match found.await {
            Ok(moment) => seek(room, Some(moment)),
            Err(Failed { message, .. }) => room.dialogs.tell(vec![message]),
        }
    });
}

pub fn controls(room: Room) -> AnyView {
    let playing = room.player.playing;
    let toggle = move |_| match untrack(|| (playing.get(), position(room), newest(room))) {
        (true, ..) => drop(room.player.stop()),
        (false, here, last) => play_from(room, if here < last { here + 1 } else { 1 }),
    };
    let label = move || match (room.replaying(), playing.get()) {
        (false, _) => "▶ Replay",
        (true, false) => "▶ Play",
        (true, true) => "Hold",
    };
    let more = when_changed(
        move || room.replaying(),
        move |replaying| {
            let scrub = move |event| seek(room, event_target_value(&event).parse().ok().map(MomentId));
            let latest = move || {
                room.rows.read(Table::Moments, |rows| rows.moments.last().map(|moment| moment.text.clone()))
            };
            replaying.then(|| {
                view! {
                    {button("", "Previous", move || step(room, false))}
                    {button("", "Next", move || step(room, true))}
                    <label>
                        <span>
                            <strong>"Historical"</strong>
                            " · "
                            {latest}
                        </span>
                        <input
                            type="range"
                            aria-label="Replay position"
                            min="1"
                            max=move || newest(room)
                            value=move || position(room)
                            prop:value=move || position(room)
                            on:input=scrub
                        />
                    </label>
                    {button("primary", "Back to now", move || seek(room, None))}
                }
            })
        },
    );
    view! {
        <div class="replay">
            <button type="button" on:click=toggle>{label}</button>
            {more}
        </div>
    }
    .into_any()
}
