//! The schedule: a lane for each device, with the share of the time for which it was in use.

use std::fmt::Write;

use atelier_api::{DeviceId, DeviceKind, OperationRow, Progress, RowKey, wording};
use leptos::prelude::*;

use super::Projector;
use crate::goal::{Room, Table};

/// The live chart looks back no further than this.
const WINDOW_MS: u64 = 45 * 60_000;

#[derive(Clone, Default, PartialEq)]
struct Chart {
    from: u64,
    until: u64,
    /// What has been recorded ends here.
    known: u64,
    operations: Vec<OperationRow>,
}

impl Chart {
    fn percent(&self, time: u64) -> f64 {
        time.clamp(self.from, self.until).saturating_sub(self.from) as f64 * 100.0
            / (self.until - self.from).max(1) as f64
    }

    fn of(&self, device: DeviceId) -> impl Iterator<Item = &OperationRow> {
        self.operations.iter().filter(move |row| row.device == Some(device) && row.ends.0 > self.from)
    }

    fn bars(&self, device: DeviceId, shown: &[Progress]) -> String {
        self.of(device).filter(|row| shown.contains(&row.progress)).fold(String::new(), |mut path, row| {
            let (left, right) = (self.percent(row.started.0), self.percent(row.ends.0));
            // A sliver is left, so that one operation is not taken for the next.
            let _ = write!(path, "M{left:.2} 0H{:.2}V1H{left:.2}Z", (right - 0.15).max(left + 0.15));
            path
        })
    }

    fn utilisation(&self, device: DeviceId) -> String {
        let within = |time: u64| time.clamp(self.from, self.known.max(self.from));
        let busy: u64 = self.of(device).map(|row| within(row.ends.0) - within(row.started.0)).sum();
        format!("{} %", busy * 100 / self.known.saturating_sub(self.from).max(1))
    }
}

pub fn chart(room: Room, projector: Projector) -> AnyView {
    let chart = Memo::new(move |_| match (projector.film.get(), projector.span()) {
        (Some(film), Some((from, until))) => {
            Chart { from: from.0, until: until.0, known: until.0, operations: film.operations.clone() }
        }
        _ => {
            let operations = room.rows.read(Table::Operations, |rows| rows.operations.clone());
            let times = room.rows.read(RowKey::Workcell, |rows| {
                rows.workcell.as_ref().map(|cell| (cell.floor.clock.0, cell.floor.horizon.0))
            });
            let (known, until) = times.unwrap_or_default();
            let from = operations
                .first()
                .map_or(known, |first| first.started.0)
                .max(known.saturating_sub(WINDOW_MS));
            Chart { from, until: until.max(from), known, operations }
        }
    });
    let lane = move |id: DeviceId| {
        let bars = move |class: &'static str, shown: &'static [Progress]| view! { <path class=class d=move || chart.read().bars(id, shown) /> };
        view! {
            <li>
                <span>{projector.layout.read_value().name(id).to_owned()}</span>
                <svg viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">
                    {bars("finished", &[Progress::Finished])}
                    {bars("running", &[Progress::Running])}
                    {bars("failed", &[Progress::Failed, Progress::Cancelled])}
                </svg>
                <span>{move || chart.read().utilisation(id)}</span>
            </li>
        }
    };
    let layout = projector.layout.get_value();
    let lanes = layout.served().chain(layout.of_kind(DeviceKind::Robot)).map(lane).collect_view();
    let length = move || {
        chart.with(|chart| {
            format!("In use, over {}", wording::duration(chart.known.saturating_sub(chart.from) / 1_000))
        })
    };
    let now = move || format!("{:.3}", chart.read().percent(projector.seconds.get() * 1_000) / 100.0);
    view! {
        <section class="schedule" aria-label="Schedule">
            <div class="heading">
                <h2 class="eyebrow">"Schedule"</h2>
                <small>{length}</small>
            </div>
            <ul style=("--now", now)>{lanes}</ul>
        </section>
    }
    .into_any()
}
