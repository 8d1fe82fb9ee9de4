//! A plot, and the same numbers as a table.

use std::fmt::Write;

use atelier_api::{Plot, Series, Trace, wording};
use leptos::prelude::*;

const SIZE: [f64; 2] = [360.0, 220.0];

/// Left, right, top and bottom.
const FRAME: [f64; 4] = [46.0, 350.0, 22.0, 182.0];

/// Names longer than this in all are numbered on the axis, and listed in the table.
const AXIS_CHARS: usize = 44;

pub(super) fn gallery(plots: Vec<Plot>) -> Option<AnyView> {
    let figures = || plots.iter().map(figure).collect_view();
    (!plots.is_empty()).then(|| {
        view! {
            <section aria-label="Plots">
                <h2>"Plots"</h2>
                <div class="plots">{figures()}</div>
            </section>
        }
        .into_any()
    })
}

struct Scale {
    from: [f64; 2],
    to: [f64; 2],
    ticks: Vec<(f64, String)>,
}

impl Scale {
    /// It runs from one round number to another.
    fn numeric(values: impl Iterator<Item = f64> + Clone, to: [f64; 2]) -> Self {
        let (low, high) =
            (values.clone().reduce(f64::min).unwrap_or(0.0), values.reduce(f64::max).unwrap_or(1.0));
        let rough = (if high - low > 1e-9 * high.abs() { high - low } else { high.abs().max(1.0) }) / 5.0;
        let unit = 10f64.powf(rough.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|times| unit * times >= rough).unwrap_or(10.0);
        let first = (low / step + 1e-9).floor();
        let count = ((high / step - 1e-9).ceil() - first).max(1.0) as usize;
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        let label = |value: f64| {
            if (1e-4..1e6).contains(&step) { format!("{value:.decimals$}") } else { wording::number(value) }
        };
        let ticks =
            (0..=count).map(|place| (first + place as f64) * step + 0.0).map(|value| (value, label(value)));
        Self { from: [first * step, (first + count as f64) * step], to, ticks: ticks.collect() }
    }

    fn named(labels: Vec<String>, to: [f64; 2]) -> Self {
        Self {
            from: [-0.5, labels.len() as f64 - 0.5],
            to,
            ticks: (0..).map(f64::from).zip(labels).collect(),
        }
    }

    fn at(&self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.from, self.to);
        ((start + (end - start) * (value - low) / (high - low)) * 10.0).round() / 10.0
    }
}

fn figure(plot: &Plot) -> AnyView {
    let [left, right, top, bottom] = FRAME;
    let along =
        |axis: usize| plot.series.iter().flat_map(|series| &series.points).map(move |point| point[axis]);
    let numbered =
        plot.names.iter().map(|name| name.chars().count()).max().unwrap_or(0) * plot.names.len() > AXIS_CHARS;
    let labels = (1..)
        .zip(&plot.names)
        .map(|(number, name): (u32, _)| if numbered { number.to_string() } else { name.clone() });
    let x = if plot.names.is_empty() {
        Scale::numeric(along(0), [left, right])
    } else {
        Scale::named(labels.collect(), [left, right])
    };
    let y = Scale::numeric(along(1), [bottom, top]);

    let text = |x: f64, y: f64, anchor: &'static str, words: String| {
        view! {
            <text x=x y=y text-anchor=anchor>{words}</text>
        }
    };
    let grid: String = y.ticks.iter().map(|(value, _)| format!("M{left} {}H{right}", y.at(*value))).collect();
    let x_title = format!(
        "{}{}",
        wording::excerpt(&plot.x, 30),
        if numbered { ", numbered as in the table" } else { "" }
    );
    let marks =
        plot.series.iter().enumerate().map(
            |(place, series)| view! { <path class=class(place, series) d=path(place, series, &x, &y) /> },
        );
    let key = plot.series.iter().enumerate().filter(|(_, series)| !series.points.is_empty());
    let key = key.map(|(place, series)| view! { <li class=class(place, series)>{series.name.clone()}</li> });
    view! {
        <figure class="plot">
            <h3>{plot.title.clone()}</h3>
            <svg
                viewBox=format!("0 0 {} {}", SIZE[0], SIZE[1])
                role="img"
                aria-label=format!("{} against {}. The table has its numbers.", plot.y, plot.x)
            >
                <path class="grid" d=grid />
                {y
                    .ticks
                    .iter()
                    .map(|(value, label)| text(left - 7.0, y.at(*value) + 4.0, "end", label.clone()))
                    .collect_view()}
                {x
                    .ticks
                    .iter()
                    .map(|(value, label)| text(x.at(*value), bottom + 16.0, "middle", label.clone()))
                    .collect_view()}
                {text(0.0, 10.0, "start", wording::excerpt(&plot.y, 50))}
                {text((left + right) / 2.0, SIZE[1] - 4.0, "middle", x_title)}
                {marks.collect_view()}
            </svg>
            <ul class="key">{key.collect_view()}</ul>
            <p class="muted">{plot.caption.clone()}</p>
            {table(plot)}
        </figure>
    }
    .into_any()
}

fn class(place: usize, series: &Series) -> String {
    format!("series-{} {}", place % 4, format!("{:?}", series.trace).to_lowercase())
}

/// The first series of dots are discs and any other is diamonds, so that colour is not all that parts them.
fn path(place: usize, series: &Series, x: &Scale, y: &Scale) -> String {
    let mut d = String::new();
    for (index, point) in series.points.iter().enumerate() {
        let (x, y) = (x.at(point[0]), y.at(point[1]));
        let _ = match series.trace {
            Trace::Dots if place == 0 => write!(d, "M{x} {y}h0"),
            Trace::Dots => write!(d, "M{x} {y}m-4 0l4 4l4 -4l-4 -4z"),
            _ if index == 0 => write!(d, "M{x} {y}"),
            Trace::Steps => write!(d, "H{x}V{y}"),
            _ => write!(d, "L{x} {y}"),
        };
    }
    d
}

fn table(plot: &Plot) -> AnyView {
    let number = |value: f64| {
        if value.fract() == 0.0 && value.abs() < 1e9 { value.to_string() } else { wording::number(value) }
    };
    let x = |value: f64| {
        plot.names.get(value as usize).map_or(number(value), |name| format!("{}. {name}", value + 1.0))
    };
    let rows = plot.series.iter().filter(|series| series.trace != Trace::Guide).flat_map(|series| {
        series.points.iter().map(move |point| vec![series.name.clone(), x(point[0]), number(point[1])])
    });
    let table = atelier_api::Block::Table {
        head: vec!["Series".into(), plot.x.clone(), plot.y.clone()],
        rows: rows.collect(),
    };
    view! {
        <details>
            <summary>"Table"</summary>
            {crate::goal::document(vec![table])}
        </details>
    }
    .into_any()
}
