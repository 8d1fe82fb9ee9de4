//! Notes that have not reached the server. They outlive a reload, and each is stored exactly once.

use atelier_api::command::{Note, Say};
use leptos::{prelude::*, task::spawn_local};
use serde::{Deserialize, Serialize};

use super::Room;
use crate::client::{self, Key, Link};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsent {
    key: Key,
    pub note: Note,
    /// Whether it is a message to the Assistant.
    chat: bool,
    /// Why the server will never take it. It stays until its author takes it back.
    pub refusal: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Outbox {
    room: Room,
    pub unsent: RwSignal<Vec<Unsent>>,
    sending: StoredValue<bool>,
}

impl Outbox {
    pub fn open(room: Room) -> Self {
        let outbox = Self { room, unsent: RwSignal::default(), sending: StoredValue::new(false) };
        Effect::new(move || outbox.edit(|_| ()));
        Effect::new(move || {
            // Each tick of the clock is a chance to try again.
            room.clock.now();
            if room.link.get() == Link::Live {
                outbox.flush();
            }
        });
        outbox
    }

    pub fn send(self, note: Note, chat: bool) {
        self.edit(|unsent| unsent.push(Unsent { key: Key::new(), note, chat, refusal: None }));
        self.flush();
    }

    pub fn discard(self, gone: &Unsent) {
        self.edit(|unsent| unsent.retain(|other| other.key != gone.key));
    }

    /// Storage is read afresh each time, since another tab may share it.
    fn edit(self, change: impl FnOnce(&mut Vec<Unsent>)) {
        let name = self.room.rows.peek(|rows| format!("atelier.outbox.{}.{}", rows.goal.id, rows.viewer()));
        let storage = window().local_storage().ok().flatten();
        let stored = storage.as_ref().and_then(|storage| {
            // Not `client::parse`, which would alter the words before they are sent.
            serde_wasm_bindgen::from_value(js_sys::JSON::parse(&storage.get_item(&name).ok()??).ok()?).ok()
        });
        let mut unsent = stored.unwrap_or_else(|| self.unsent.get_untracked());
        change(&mut unsent);
        if let (Some(storage), Ok(json)) = (storage, serde_json::to_string(&unsent)) {
            let _ = storage.set_item(&name, &json);
        }
        self.unsent.set(unsent);
    }

    fn flush(self) {
        if std::mem::replace(&mut *self.sending.write_value(), true) {
            return;
        }
        spawn_local(async move {
            while let Some(next) =
                self.unsent.get_untracked().into_iter().find(|unsent| unsent.refusal.is_none())
            {
                let note = next.note.clone();
                let command = if next.chat { Say { text: note.text }.into() } else { note.into() };
                match client::send_command(&self.room.id(), &command, &next.key).await {
                    Ok(_) => self.discard(&next),
                    Err(failed) if failed.is_passing() => break,
                    Err(failed) => self.edit(|unsent| {
                        unsent
                            .iter_mut()
                            .filter(|other| other.key == next.key)
                            .for_each(|refused| refused.refusal = Some(failed.message.clone()));
                    }),
                }
            }
            self.sending.set_value(false);
        });
    }
}
