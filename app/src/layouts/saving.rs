//! Autosave. One save is under way at a time, and each names the one that it follows.

use atelier_api::{Draft, DraftStanding, Layout, SaveDraft};
use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};

use super::Desk;
use crate::{
    client::{self, Failed, Key},
    widgets::{Dialogs, button, keep_focus, when_changed},
};

const DRAFT: &str = "/api/layouts/draft";
const RETRY_MS: u32 = 1_500;

#[derive(Clone, Debug, PartialEq)]
pub enum Saving {
    Saved,
    UnderWay,
    /// The server did not answer, and is being asked again.
    Retrying,
    /// Nothing more is saved until the user chooses between the two.
    Overtaken,
    Refused(String),
}

pub fn save(desk: Desk) {
    if !matches!(desk.saving.get_untracked(), Saving::Saved | Saving::Refused(_)) {
        return;
    }
    desk.saving.set(Saving::UnderWay);
    spawn_local(async move {
        let mut sent = desk.settled.get_untracked();
        let outcome = loop {
            let body =
                SaveDraft { follows: desk.standing.read_untracked().save, layout: Layout::clone(&sent) };
            let saved = client::post::<DraftStanding>(DRAFT, &body, &Key::new()).await;
            let newest = desk.settled.get_untracked();
            match saved {
                Ok(standing) if newest == sent => {
                    desk.standing.set(standing);
                    break Saving::Saved;
                }
                Ok(standing) => desk.standing.update(|shown| shown.save = standing.save),
                // It may have been stored, so the same layout goes again before any newer one.
                Err(failed) if failed.is_passing() => {
                    desk.saving.set(Saving::Retrying);
                    TimeoutFuture::new(RETRY_MS).await;
                    continue;
                }
                Err(failed) if failed.status == Some(409) => break Saving::Overtaken,
                Err(failed) if newest == sent => break Saving::Refused(failed.message),
                Err(_) => {}
            }
            sent = newest;
        };
        desk.saving.set(outcome);
    });
}

/// Waits for the save that is under way.
pub async fn saved(desk: Desk) -> Result<(), Failed> {
    loop {
        match desk.saving.get_untracked() {
            Saving::Saved => return Ok(()),
            Saving::UnderWay => TimeoutFuture::new(20).await,
            _ => return Err(Failed::locally("The draft is not saved. See the message above the floor.")),
        }
    }
}

/// Takes note if the server's draft has gone beyond this tab's.
pub fn is_overtaken(desk: Desk, save: u64) -> bool {
    let overtaken =
        desk.saving.get_untracked() == Saving::Saved && save > desk.standing.read_untracked().save;
    if overtaken {
        desk.saving.set(Saving::Overtaken);
    }
    overtaken
}

pub fn guard_leaving(desk: Desk) {
    Effect::new(move || {
        let hold = move |event: &web_sys::Event| {
            if desk.saving.get_untracked() != Saving::Saved {
                event.prevent_default();
            }
        };
        EventListener::new_with_options(
            &window(),
            "beforeunload",
            EventListenerOptions::enable_prevent_default(),
            hold,
        )
        .forget();
    });
}

pub fn status(desk: Desk) -> AnyView {
    let words = move || {
        let DraftStanding { current, changed, .. } = *desk.standing.read();
        match desk.saving.get() {
            Saving::Saved if changed => format!("Draft saved · revision {current} is in use"),
            Saving::Saved => format!("The same as revision {current}, which is in use"),
            Saving::UnderWay => "Saving…".into(),
            _ => "Not saved".into(),
        }
    };
    view! {
        <span
            class="link-state"
            data-link=move || {
                (!matches!(desk.saving.get(), Saving::Saved | Saving::UnderWay)).then_some("lost")
            }
        >
            {words}
        </span>
    }
    .into_any()
}

pub fn trouble(desk: Desk, dialogs: Dialogs) -> AnyView {
    let banner = when_changed(
        move || desk.saving.get(),
        move |saving| {
            let (title, words, choices) = match saving {
                Saving::Saved | Saving::UnderWay => return None,
                Saving::Retrying => (
                    "The server is not answering",
                    "Keep this tab open. Your edits are saved when it does.".into(),
                    None,
                ),
                Saving::Refused(why) => {
                    ("That edit cannot be saved", format!("{why} Undo it to go on."), None)
                }
                Saving::Overtaken => {
                    let choices = [("Use the other one", true), ("Keep this one", false)];
                    let choices = choices
                        .map(|(label, theirs)| button("", label, move || resolve(desk, dialogs, theirs)));
                    (
                        "The draft was changed in another tab",
                        "Whichever you choose, Undo brings back the one that you did not.".into(),
                        Some(choices),
                    )
                }
            };
            Some(view! {
                <div class="banner problem" role="alert">
                    <strong>{title}</strong>
                    <p>{words}</p>
                    <div class="buttons">{choices}</div>
                </div>
            })
        },
    );
    view! { <section class="attention">{banner}</section> }.into_any()
}

fn resolve(desk: Desk, dialogs: Dialogs, theirs: bool) {
    spawn_local(async move {
        let Draft { layout: other, standing } = match client::get(DRAFT).await {
            Ok(draft) => draft,
            Err(failed) => return dialogs.tell(vec![failed.message]),
        };
        keep_focus(".lists");
        let mine = desk.settled.get_untracked();
        desk.edit(|layout| *layout = other);
        if !theirs {
            desk.edit(|layout| *layout = Layout::clone(&mine));
        }
        desk.standing.update(|shown| shown.save = standing.save);
        desk.saving.set(Saving::Saved);
        save(desk);
    });
}
