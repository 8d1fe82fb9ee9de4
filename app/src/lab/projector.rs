//! What the lab's views show: the goal's own floor, or a film. Never both.

use std::sync::Arc;

use atelier_api::{Film, FloorRow, LabTime, Layout, TourStop};
use leptos::prelude::*;

use crate::{canvas::now_ms, widgets::Lasting};

/// Long enough to read a stop's words.
const STOP_MS: f64 = 3_500.0;

/// Lab seconds for each second of a film.
const FILM_SPEED: f64 = 30.0;

#[derive(Clone, Copy)]
pub struct Projector {
    pub layout: StoredValue<Arc<Layout>>,
    pub film: RwSignal<Option<Arc<Film>>>,
    pub floor: Lasting<Memo<Arc<FloorRow>>>,
    /// It changes with every frame that is drawn.
    pub time: RwSignal<LabTime>,
    /// The same in whole seconds, for text.
    pub seconds: Lasting<Memo<u64>>,
    /// The stop of the tour that is on show.
    pub stop: RwSignal<Option<usize>>,
    glide: RwSignal<Option<Glide>>,
    gliding: StoredValue<bool>,
}

/// The lab's clock, running evenly between two times.
#[derive(Clone, Copy)]
struct Glide {
    from: LabTime,
    until: LabTime,
    began_ms: f64,
    lasts_ms: f64,
}

impl Projector {
    pub fn new(layout: Arc<Layout>, own: Signal<Arc<FloorRow>>) -> Self {
        let (film, time) = (RwSignal::new(None::<Arc<Film>>), RwSignal::new(own.get_untracked().clock));
        let frame = Memo::new(move |_| {
            Some(film.get()?.frames.partition_point(|frame| frame.clock <= time.get()).saturating_sub(1))
        });
        let filmed = move || Some(Arc::new(film.get()?.frames.get(frame.get()?)?.clone()));
        Self {
            layout: StoredValue::new(layout),
            film,
            floor: Lasting(Memo::new(move |_| filmed().unwrap_or_else(|| own.get()))),
            time,
            seconds: Lasting(Memo::new(move |_| time.get().0 / 1_000)),
            stop: RwSignal::new(None),
            glide: RwSignal::new(None),
            gliding: StoredValue::new(false),
        }
    }

    pub fn load(self, film: Option<Arc<Film>>) {
        self.film.set(film);
        self.seek(untrack(|| self.span()).map_or(self.time.get_untracked(), |(start, _)| start));
    }

    /// The film's first and last instants.
    pub fn span(self) -> Option<(LabTime, LabTime)> {
        let film = self.film.get()?;
        Some((film.frames.first()?.clock, film.frames.last()?.clock))
    }

    pub fn is_playing(self) -> bool {
        self.glide.with(Option::is_some)
    }

    pub fn hold(self) {
        self.glide.set(None);
    }

    pub fn seek(self, to: LabTime) {
        self.hold();
        self.stop.set(None);
        self.time.set(to);
    }

    /// `speed` is in lab seconds for each real one.
    pub fn run(self, from: LabTime, until: LabTime, speed: f64) {
        self.start(from, until, until.0.saturating_sub(from.0) as f64 / speed);
    }

    pub fn play(self) {
        let Some((start, end)) = untrack(|| self.span()) else { return };
        match self.stop.get_untracked() {
            Some(stop) => self.tour_from(stop),
            None => self.run(
                Some(self.time.get_untracked()).filter(|now| *now < end).unwrap_or(start),
                end,
                FILM_SPEED,
            ),
        }
    }

    pub fn tour_stop(self) -> Option<TourStop> {
        self.film.get()?.tour.get(self.stop.get()?).cloned()
    }

    /// The last stop stays on show.
    pub fn tour_from(self, index: usize) {
        if let Some(stop) = self.film.get_untracked().and_then(|film| film.tour.get(index).cloned()) {
            self.stop.set(Some(index));
            // Just short of its end, so that the operation is still the one on show.
            self.start(stop.from, stop.from.max(LabTime(stop.until.0.saturating_sub(1))), STOP_MS);
        }
    }

    fn start(self, from: LabTime, until: LabTime, lasts_ms: f64) {
        self.time.set(from.min(until));
        self.glide.set((lasts_ms > 0.0).then(|| Glide { from, until, began_ms: now_ms(), lasts_ms }));
        if lasts_ms > 0.0 && !std::mem::replace(&mut *self.gliding.write_value(), true) {
            request_animation_frame(move || self.tick());
        }
    }

    fn tick(self) {
        if let Some(Glide { from, until, began_ms, lasts_ms }) = self.glide.get_untracked() {
            let share = ((now_ms() - began_ms) / lasts_ms).min(1.0);
            self.time.set(LabTime(from.0 + ((until.0 - from.0) as f64 * share) as u64));
            if share == 1.0 {
                self.hold();
                self.stop.get_untracked().into_iter().for_each(|stop| self.tour_from(stop + 1));
            }
        }
        match self.glide.with_untracked(Option::is_some) {
            true => request_animation_frame(move || self.tick()),
            false => self.gliding.set_value(false),
        }
    }
}

/// As in "02:14:09".
pub fn clock_face(seconds: u64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60)
}
