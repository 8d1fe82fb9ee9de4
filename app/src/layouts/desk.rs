//! What every part of the editor shares: the draft, its history, the selection and the gesture.

use std::sync::Arc;

use atelier_api::{Draft, DraftStanding, Layout, Piece};
use leptos::prelude::*;

use super::{
    edits,
    grip::Gesture,
    saving::{self, Saving},
};
use crate::widgets::Lasting;

const UNDO_STEPS: usize = 200;

#[derive(Clone, Copy)]
pub struct Desk {
    /// As it is on show, which may be in the middle of a drag.
    pub layout: Lasting<RwSignal<Arc<Layout>>>,
    /// As the last finished edit left it. This is what is saved.
    pub settled: RwSignal<Arc<Layout>>,
    /// The server's word on the last save.
    pub standing: Lasting<RwSignal<DraftStanding>>,
    pub saving: Lasting<RwSignal<Saving>>,
    pub selected: Lasting<RwSignal<Option<Piece>>>,
    pub gesture: Lasting<RwSignal<Gesture>>,
    pub snaps: RwSignal<bool>,
    /// What can be undone, and what can be redone.
    history: RwSignal<[Vec<Arc<Layout>>; 2]>,
}

impl Desk {
    pub fn open(Draft { layout, standing }: Draft) -> Self {
        let layout = Arc::new(layout);
        let desk = Self {
            layout: Lasting(RwSignal::new(layout.clone())),
            settled: RwSignal::new(layout),
            standing: Lasting(RwSignal::new(standing)),
            saving: Lasting(RwSignal::new(Saving::Saved)),
            selected: Lasting(RwSignal::new(None)),
            gesture: Lasting(RwSignal::new(Gesture::Idle)),
            snaps: RwSignal::new(true),
            history: RwSignal::default(),
        };
        saving::guard_leaving(desk);
        desk
    }

    /// Shows a change to the settled layout, and does not keep it yet.
    pub fn preview(self, change: impl FnOnce(&mut Layout)) {
        let mut layout = Layout::clone(&self.settled.get_untracked());
        change(&mut layout);
        if layout != **self.layout.read_untracked() {
            self.layout.set(layout.into());
        }
    }

    /// Keeps what is on show, as one step of the history.
    pub fn settle(self) {
        let (before, now) = (self.settled.get_untracked(), self.layout.get_untracked());
        if before != now {
            self.history.update(|[past, future]| {
                past.drain(..past.len().saturating_sub(UNDO_STEPS - 1));
                past.push(before);
                future.clear();
            });
            self.adopt(now);
        }
    }

    pub fn edit(self, change: impl FnOnce(&mut Layout)) {
        self.gesture.set(Gesture::Idle);
        self.preview(change);
        self.settle();
    }

    fn adopt(self, layout: Arc<Layout>) {
        // Pieces go by their places in lists, so with one more or fewer the old names mean other things.
        if !layout.pieces().eq(self.settled.get_untracked().pieces()) {
            self.selected.set(None);
            self.standing
                .update(|standing| standing.blockers.iter_mut().for_each(|blocker| blocker.piece = None));
        }
        self.layout.set(layout.clone());
        self.settled.set(layout);
        saving::save(self);
    }

    pub fn can_travel(self, forwards: bool) -> bool {
        !self.history.read()[usize::from(forwards)].is_empty()
    }

    /// Undoes, or redoes.
    pub fn travel(self, forwards: bool) {
        let Some(layout) = self.history.write()[usize::from(forwards)].pop() else { return };
        self.history.write()[usize::from(!forwards)].push(self.settled.get_untracked());
        self.gesture.set(Gesture::Idle);
        self.adopt(layout);
    }

    /// Gives up the gesture or, with none, the selection.
    pub fn escape(self) {
        match self.gesture.get_untracked() {
            Gesture::Idle => self.selected.set(None),
            _ => self.edit(|_| ()),
        }
    }

    pub fn remove(self, piece: Piece) {
        self.edit(|layout| edits::remove(layout, piece));
    }

    pub fn rotate(self, piece: Piece) {
        self.edit(|layout| edits::rotate(layout, piece.whole(), self.snaps.get_untracked()));
    }

    /// The selected piece or, if that is an access point, its equipment.
    pub fn whole(self) -> Option<Piece> {
        self.selected.get().map(Piece::whole).filter(|&piece| self.layout.read().area(piece).is_some())
    }
}
