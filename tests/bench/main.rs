//! `./x bench [NAME] [--data DIR]`. It times the release binary through its public interfaces.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

mod agents;
mod baseline;
mod campaigns;
mod history;
mod interfaces;
mod lab;
mod layouts;
mod optimiser;
mod scale;
#[path = "../models/script.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod script;
mod serving;
mod spans;
#[path = "../support/mod.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod support;

use std::{
    env,
    path::Path,
    process::exit,
    time::{Duration, Instant},
};

const NAMES: [&str; 18] = [
    "search",
    "suggestions",
    "campaign",
    "start",
    "bytes",
    "objections",
    "interfaces",
    "seek",
    "wake",
    "commands",
    "claims",
    "rehearsals",
    "layouts",
    "spans",
    "streams",
    "million",
    "maps",
    "tables",
];

#[tokio::main]
async fn main() {
    let (mut wanted, mut data) = (vec![], None);
    let mut arguments = env::args().skip(1).filter(|argument| argument != "--bench");
    while let Some(argument) = arguments.next() {
        match NAMES.into_iter().find(|name| *name == argument) {
            Some(name) => wanted.push(name),
            // Cargo starts a benchmark in its package's folder.
            None if argument == "--data" => {
                data = arguments.next().map(|folder| Path::new("..").join(folder))
            }
            None => {
                eprintln!("There is no benchmark called {argument}. Choose from: {}.", NAMES.join(", "));
                exit(2);
            }
        }
    }
    for name in if wanted.is_empty() { NAMES.into() } else { wanted } {
        println!("\n{name}");
        match name {
            "campaign" => campaigns::headless(),
            "search" => optimiser::search(data.as_deref()),
            "suggestions" => optimiser::suggestions(data.as_deref()),
            "start" => serving::start().await,
            "bytes" => serving::bytes().await,
            "objections" => campaigns::objections(),
            "interfaces" => interfaces::interfaces().await,
            "wake" => agents::wake().await,
            "commands" => agents::commands().await,
            "claims" => agents::claims().await,
            "seek" => history::seek().await,
            "rehearsals" => lab::rehearsals().await,
            "layouts" => layouts::checks().await,
            "spans" => spans::spans().await,
            "streams" => scale::streams().await,
            "million" => scale::million().await,
            "maps" => lab::maps(data.as_deref()),
            _ => campaigns::tables(data.as_deref()),
        }
    }
}

fn report(what: &str, figure: impl std::fmt::Display) {
    println!("  {what:<62}{figure}");
}

#[derive(Default)]
struct Timings(Vec<Duration>);

impl Timings {
    fn of(runs: usize, mut work: impl FnMut(usize)) -> Self {
        let timed = |run| {
            let started = Instant::now();
            work(run);
            started.elapsed()
        };
        Self((0..runs).map(timed).collect())
    }

    async fn of_async(runs: usize, mut work: impl AsyncFnMut(usize)) -> Self {
        let mut timings = Self::default();
        for run in 0..runs {
            let started = Instant::now();
            work(run).await;
            timings.0.push(started.elapsed());
        }
        timings
    }

    fn ms(&mut self, share: f64) -> f64 {
        self.0.sort();
        self.0[((self.0.len() - 1) as f64 * share).round() as usize].as_secs_f64() * 1e3
    }

    fn report(mut self, what: &str) {
        report(
            what,
            format!("median {:.2} ms, p95 {:.2} ms, of {}", self.ms(0.5), self.ms(0.95), self.0.len()),
        );
    }
}
