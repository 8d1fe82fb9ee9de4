//! A goal's recent observations, and what has changed since they were last read.

use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry};

use atelier_api::{Exchange, Glimpse, News, Observation, Reporter, Sighting};

use crate::{
    session,
    summary::{Agent, State, Summary},
    trace,
};

/// How many exchanges are told one by one: from live agents in one reading, and from a file. All are counted.
const LIVE_EXCHANGES: usize = 20;
const SAVED_EXCHANGES: usize = 300;

#[derive(Default)]
pub struct Window {
    traces: HashMap<u64, Trace>,
    changed: BTreeSet<u64>,
    held: usize,
    /// Counts the observations that have come, to date each trace by.
    clock: u64,
}

#[derive(Default)]
struct Trace {
    observations: HashMap<u64, Observation>,
    /// As it was last read.
    summary: Summary,
    touched: u64,
}

impl Window {
    /// Beyond this many observations, the traces that have been quiet longest are forgotten.
    pub const CAPACITY: usize = 100_000;

    pub fn absorb(&mut self, observations: Vec<Observation>) {
        for new in observations {
            self.clock += 1;
            self.changed.insert(new.trace);
            let trace = self.traces.entry(new.trace).or_default();
            trace.touched = self.clock;
            match trace.observations.entry(new.id) {
                Entry::Vacant(place) => {
                    place.insert(new);
                    self.held += 1;
                }
                Entry::Occupied(mut known) => {
                    let failed = new.failed || known.get().failed;
                    // A repeat that was stamped on arrival is no sign of life.
                    let first_us =
                        (new.hooked == known.get().hooked).then(|| new.at_us.min(known.get().at_us));
                    if new > *known.get() {
                        known.insert(new);
                    }
                    let known = known.get_mut();
                    (known.failed, known.at_us) = (failed, first_us.unwrap_or(known.at_us));
                }
            }
        }
    }

    pub fn adrift(&self) -> u64 {
        self.traces.values().map(|trace| trace.summary.adrift).sum()
    }

    pub fn news(&mut self) -> News {
        let (mut changes, mut exchanges) = (BTreeMap::<String, (u64, Sighting)>::new(), vec![]);
        for id in std::mem::take(&mut self.changed) {
            let Some(trace) = self.traces.get_mut(&id) else { continue };
            let (now, before) = (trace.summarise(), &trace.summary);
            for (summary, sign) in [(before, -1), (&now, 1)] {
                for (key, agent) in &summary.agents {
                    let (first_us, sighting) =
                        changes.entry(key.clone()).or_insert((u64::MAX, Sighting::default()));
                    *first_us = agent.first_us.min(*first_us);
                    agent.add_to(sighting, sign);
                }
            }
            exchanges.extend(
                now.exchanges
                    .iter()
                    .filter(|(key, _)| !before.exchanges.contains_key(key))
                    .map(|(_, told)| told.clone()),
            );
            trace.summary = now;
        }
        let mut appearances = BTreeMap::<&str, Vec<&Agent>>::new();
        for (key, agent) in self.traces.values().flat_map(|trace| &trace.summary.agents) {
            appearances.entry(key).or_default().push(agent);
        }
        for (key, (_, sighting)) in &mut changes {
            let all = appearances.get(key.as_str()).map_or(&[][..], Vec::as_slice);
            sighting.last =
                prevailing(all.iter().flat_map(|agent| &agent.states).collect()).unwrap_or_default();
            sighting.model =
                all.iter().filter_map(|agent| agent.model.as_ref()).max().map(|(_, model)| model.clone());
            sighting.delegated.retain(|_, times| *times != 0);
        }
        let mut sightings: Vec<_> = changes.into_values().collect();
        sightings.sort_by_key(|(first_us, _)| *first_us);
        self.forget();
        News {
            exchanges: coalesce(exchanges),
            sightings: sightings.into_iter().map(|(_, sighting)| sighting).collect(),
        }
    }

    fn forget(&mut self) {
        if self.held > Self::CAPACITY {
            let mut oldest: Vec<_> = self.traces.iter().map(|(id, trace)| (trace.touched, *id)).collect();
            oldest.sort_unstable_by(|a, b| b.cmp(a));
            while let Some((_, id)) = oldest.pop().filter(|_| self.held > Self::CAPACITY) {
                self.held -= self.traces.remove(&id).map_or(0, |trace| trace.observations.len());
            }
        }
    }
}

impl Trace {
    fn summarise(&self) -> Summary {
        let mut all: Vec<_> = self.observations.values().collect();
        all.sort_unstable_by_key(|seen| (seen.at_us, seen.act, seen.id));
        match all.iter().all(|seen| seen.reporter == Reporter::OpenTelemetry) {
            true => trace::summarise(&all),
            false => session::summarise(&all),
        }
    }
}

impl Agent {
    fn add_to(&self, sighting: &mut Sighting, sign: i64) {
        if self.name > sighting.name {
            sighting.name.clone_from(&self.name);
        }
        sighting.added += self.tally.times(sign);
        for (to, times) in &self.delegated {
            *sighting.delegated.entry(to.clone()).or_default() += times * sign;
        }
    }
}

/// An agent is waiting or working if any copy of it still is. Otherwise the last word stands.
fn prevailing(mut states: Vec<&State>) -> Option<Glimpse> {
    let is_hooked = states.iter().any(|state| state.hooked);
    states.retain(|state| state.hooked == is_hooked);
    let last = states.iter().max_by_key(|state| state.order())?;
    let still_holds = |state: &&&State| {
        state.glimpse.status.lasts_ms().is_some_and(|lasts| state.glimpse.at.0 + lasts > last.glimpse.at.0)
    };
    let open = states.iter().filter(still_holds).max_by_key(|state| (state.glimpse.status, state.order()));
    let held_at = open.map(|open| open.glimpse.at).filter(|&at| at < last.glimpse.at);
    Some(Glimpse { at: last.glimpse.at, held_at, ..open.unwrap_or(last).glimpse.clone() })
}

/// Of live exchanges that are alike, the last stands for all.
fn coalesce(mut exchanges: Vec<(u64, Exchange)>) -> Vec<Exchange> {
    exchanges.sort_by(|(a_us, a), (b_us, b)| (a_us, a.deed, &a.from).cmp(&(b_us, b.deed, &b.from)));
    let mut live = BTreeSet::new();
    let is_told = |exchange: &Exchange| {
        exchange.glimpse.saved
            || (live.len() < LIVE_EXCHANGES
                && live.insert((exchange.deed, exchange.from.clone(), exchange.to.clone())))
    };
    let mut told: Vec<_> = exchanges
        .into_iter()
        .rev()
        .map(|(_, exchange)| exchange)
        .filter(is_told)
        .take(SAVED_EXCHANGES)
        .collect();
    told.reverse();
    told
}
