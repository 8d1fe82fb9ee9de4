//! Remembering where things were, so that a change can be seen as a movement.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::drawing::Instance;

/// As in `shaders.wgsl`.
pub(crate) const MOVE_S: f32 = 0.7;

type Key = (&'static str, u64);

#[derive(Default)]
pub struct Moves {
    before: BTreeMap<Key, Instance>,
    now: BTreeMap<Key, Instance>,
    start_s: Option<f32>,
}

impl Moves {
    /// Begins a drawing. Without a time, what has changed is simply there.
    pub fn begin(&mut self, start_s: Option<f32>) -> &mut Self {
        (self.before, self.start_s) = (std::mem::take(&mut self.now), start_s);
        self
    }

    /// Something new comes in from `entrance`, and something that has moved from where it was.
    pub(crate) fn place(&mut self, key: Key, instance: Instance, entrance: Vec3) -> Instance {
        let placed = match (self.before.get(&key), self.start_s) {
            (Some(was), _) if was.at == instance.at => {
                Instance { from: was.from, start_s: was.start_s, ..instance }
            }
            (was, Some(start_s)) => {
                Instance { from: was.map_or(entrance, |was| was.at - instance.at), start_s, ..instance }
            }
            (_, None) => instance,
        };
        self.now.insert(key, placed);
        placed
    }
}
