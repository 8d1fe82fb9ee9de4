//! The replica as reactive state: a trigger for each table and each row, fired once a frame.

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::{Frame, Patched, Replica, Row, RowKey};
use leptos::prelude::*;

/// After this many frames every trigger fires, which drops those of departed rows and their readers.
const SWEEP_EVERY: u32 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Members,
    Tasks,
    Versions,
    Rounds,
    Notes,
    Moments,
    Operations,
    Sheets,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Watch {
    Row(RowKey),
    Table(Table),
}

impl From<RowKey> for Watch {
    fn from(key: RowKey) -> Self {
        Self::Row(key)
    }
}

impl From<Table> for Watch {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}

fn table_of(key: RowKey) -> Option<Table> {
    match key {
        RowKey::Member(_) => Some(Table::Members),
        RowKey::Task(_) => Some(Table::Tasks),
        RowKey::Version(_) => Some(Table::Versions),
        RowKey::Round(_) => Some(Table::Rounds),
        RowKey::Note(_) => Some(Table::Notes),
        RowKey::Moment(_) => Some(Table::Moments),
        RowKey::Operation(_) => Some(Table::Operations),
        RowKey::Sheet(_) => Some(Table::Sheets),
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub struct Rows {
    live: StoredValue<Replica>,
    /// In a replay it stands in for `live`, which goes on following the stream.
    past: StoredValue<Option<Replica>>,
    /// Each is dropped when it fires. Whoever still watches then makes a new one.
    triggers: StoredValue<BTreeMap<Watch, ArcTrigger>>,
    dirty: StoredValue<BTreeSet<Watch>>,
    patches: StoredValue<u32>,
}

impl Rows {
    pub fn new(live: Replica, past: Option<Replica>) -> Self {
        Self {
            live: StoredValue::new(live),
            past: StoredValue::new(past),
            triggers: StoredValue::default(),
            dirty: StoredValue::default(),
            patches: StoredValue::default(),
        }
    }

    /// Reads what is on show, and reads it again when `watch` changes.
    pub fn read<T>(self, watch: impl Into<Watch>, look: impl FnOnce(&Replica) -> T) -> T {
        self.track(watch.into());
        self.peek(look)
    }

    pub fn peek<T>(self, look: impl FnOnce(&Replica) -> T) -> T {
        look(self.past.read_value().as_ref().unwrap_or(&self.live.read_value()))
    }

    /// Reads the present, even in a replay.
    pub fn read_live<T>(self, watch: impl Into<Watch>, look: impl FnOnce(&Replica) -> T) -> T {
        self.track(watch.into());
        self.live.with_value(look)
    }

    fn track(self, watch: Watch) {
        let trigger = self.triggers.write_value().entry(watch).or_default().clone();
        trigger.track();
    }

    pub fn patch(self, frame: Frame) -> Patched {
        let keys: Vec<RowKey> =
            frame.upserts.iter().map(Row::key).chain(frame.removals.iter().copied()).collect();
        let patched = self.live.write_value().patch(frame);
        if patched == Patched::Applied {
            self.mark(
                keys.into_iter()
                    .flat_map(|key| [Some(key.into()), table_of(key).map(Into::into)])
                    .flatten()
                    .collect(),
            );
        }
        *self.patches.write_value() += 1;
        if self.patches.get_value().is_multiple_of(SWEEP_EVERY) {
            self.mark_all();
        }
        patched
    }

    pub fn reset(self, live: Replica) {
        self.live.set_value(live);
        self.mark_all();
    }

    pub fn show_past(self, past: Option<Replica>) {
        self.past.set_value(past);
        self.mark_all();
    }

    fn mark_all(self) {
        self.mark(self.triggers.with_value(|triggers| triggers.keys().copied().collect()));
    }

    fn mark(self, changed: Vec<Watch>) {
        let mut dirty = self.dirty.write_value();
        if dirty.is_empty() && !changed.is_empty() {
            request_animation_frame(move || self.flush());
        }
        dirty.extend(changed);
    }

    fn flush(self) {
        let dirty = std::mem::take(&mut *self.dirty.write_value());
        let fired: Vec<_> =
            dirty.iter().filter_map(|watch| self.triggers.write_value().remove(watch)).collect();
        fired.iter().for_each(Notify::notify);
    }
}
