//! Run sheets: experiments that people do. They never expire, and each correction is a new version.

mod entering;

use std::collections::BTreeMap;

use atelier_api::{
    Authority, BenchRun, Conditions, Content, Lack, MemberId, Purpose, Reading, ReadingId, Readings, RoundId,
    RowKey, TaskId, Unmeasured, VersionId, wording,
};
pub(crate) use entering::enter;
use serde::{Deserialize, Serialize};

use crate::{
    Body, Changes, Goal, OWNER,
    decision::Decision,
    team::{self, Gist, Hand, Hold},
};

/// How many sheets a snapshot keeps.
pub(crate) const SHEET_WINDOW: usize = 30;

const CORRECTIONS_NAMED: usize = 3;

/// A leader with this many readings is not offered for repeating.
const READINGS_ENOUGH: u32 = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bench {
    pub sheets: BTreeMap<TaskId, Sheet>,
    pub measured: u32,
    /// Measured, or expected to be.
    pub committed: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sheet {
    pub round: RoundId,
    pub runs: Vec<BenchRun>,
    pub version: Option<VersionId>,
    /// Who made the last change that no version holds.
    changed_by: Option<MemberId>,
    /// Whether someone has said to go on without the rest.
    released: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    Issued {
        task: TaskId,
        round: RoundId,
        runs: Vec<BenchRun>,
    },
    /// The runs that changed.
    Entered {
        task: TaskId,
        by: MemberId,
        runs: Vec<BenchRun>,
    },
    Released {
        task: TaskId,
        by: MemberId,
    },
    /// `values` are those of its search experiments, if it has any.
    Filed {
        task: TaskId,
        round: RoundId,
        version: VersionId,
        values: Option<Vec<f64>>,
    },
}

/// A search's sheet also offers a repeat of the leader, where the budget has room.
pub(crate) fn issue(
    goal: &Goal,
    task: TaskId,
    round: RoundId,
    purpose: Purpose,
    wanted: Vec<Conditions>,
) -> Decision {
    let leader = goal.course.campaign().zip(goal.course.claim()).filter(|(campaign, claim)| {
        let budget = goal.budget(campaign);
        purpose == Purpose::Search
            && budget.left > budget.reserved
            && claim.best.readings < READINGS_ENOUGH
            && campaign.space.allows(&claim.best.conditions)
    });
    let repeat = leader.map(|(_, claim)| (Purpose::Check, claim.best.conditions.clone()));
    let runs = wanted.into_iter().map(|conditions| (purpose, conditions)).chain(repeat).enumerate();
    let runs = runs.map(|(place, (purpose, proposed))| BenchRun {
        id: ReadingId::after(goal.runs.numbered as usize + place),
        purpose,
        used: proposed.clone(),
        proposed,
        result: Err(Lack::Pending),
        others: Default::default(),
        bounded: Default::default(),
        note: String::new(),
        corrected: Default::default(),
    });
    let issued =
        (!goal.bench.sheets.contains_key(&task)).then(|| Event::Issued { task, round, runs: runs.collect() });
    let hold = Hold { member: OWNER, seat: None, lease: None };
    Decision::default().then_all(issued).then(team::Event::Taken { task, hold })
}

/// A sheet becomes readings once it is done, and again at each correction. A stop keeps what was entered.
pub(crate) fn consequence(goal: &Goal) -> Option<Decision> {
    let newest = goal.bench.sheets.keys().next_back();
    let (&task, sheet) = goal.bench.sheets.iter().find(|&(task, sheet)| {
        // A correction has changed the winner, and a newer sheet asks for repeats of that one.
        let is_obsolete = sheet.version.is_none() && !sheet.is_search() && Some(task) != newest;
        let is_due = || {
            sheet.version.is_some()
                || sheet.released
                || goal.course.ending.is_some()
                || sheet.awaited().next().is_none()
        };
        is_obsolete || (sheet.changed_by.is_some() && is_due())
    })?;
    let (mut readings, mut unmeasured, round) = (vec![], vec![], sheet.round);
    for run in &sheet.runs {
        run.record(round).map_or_else(|lack| unmeasured.push(lack), |reading| readings.push(reading));
    }
    let searched = readings.iter().filter(|reading| reading.purpose == Purpose::Search);
    let values = sheet.is_search().then(|| searched.map(|reading| reading.value).collect());
    let mut gist = Gist {
        event: Some(Event::Filed { task, round, version: goal.team.next_version(), values }.into()),
        ..gist(&readings, &unmeasured)
    };
    gist.summary += &corrections(goal, sheet);
    let body = Readings {
        follows: goal.runs.newest_readings,
        replaces: sheet.version,
        readings,
        unmeasured,
        record: None,
    };
    let hand = Hand { member: sheet.changed_by.unwrap_or(OWNER), seat: None };
    Some(team::hand_in(&goal.team, task, hand, Body::new(Content::Readings(body)), gist))
}

/// What was changed by hand, to end a summary.
fn corrections(goal: &Goal, sheet: &Sheet) -> String {
    let measure = goal.course.campaign().map_or("", |campaign| &campaign.objective.measure);
    let corrected = sheet.runs.iter().filter(|run| !run.entered_before().is_empty()).take(CORRECTIONS_NAMED);
    let words = |run: &BenchRun| {
        let before = wording::excerpt(&run.entered_before(), 80);
        format!(
            "; run {} is corrected from {before}, and its result is {}",
            run.id,
            run.result.map_or_else(|lack| lack.label().into(), |_| run.result_cell(measure))
        )
    };
    corrected.map(words).collect()
}

/// Of readings that a person supplied.
pub(crate) fn gist(readings: &[Reading], unmeasured: &[Unmeasured]) -> Gist {
    let headline = wording::count(readings.len(), "reading");
    let lacking = [Lack::Pending, Lack::Failed, Lack::Skipped].into_iter().filter_map(|why| {
        let count = unmeasured.iter().filter(|run| run.why == why).count();
        (count > 0).then(|| format!("; {count} {}", why.label()))
    });
    Gist {
        summary: format!("{headline}{}", lacking.collect::<String>()),
        headline,
        authority: Authority::HumanSupplied,
        inputs: vec![],
        sources: vec![],
        caveat: None,
        event: None,
    }
}

impl Sheet {
    pub fn is_search(&self) -> bool {
        self.runs.iter().any(|run| run.purpose == Purpose::Search)
    }

    /// The runs that the campaign waits for. It does not wait for a search's optional repeat.
    pub fn awaited(&self) -> impl Iterator<Item = &BenchRun> {
        let is_search = self.is_search();
        self.runs.iter().filter(move |run| {
            run.result == Err(Lack::Pending) && (run.purpose == Purpose::Search || !is_search)
        })
    }
}

impl Bench {
    pub fn apply(&mut self, event: &Event, changes: &mut Changes) {
        let (Event::Issued { task, .. }
        | Event::Entered { task, .. }
        | Event::Released { task, .. }
        | Event::Filed { task, .. }) = event;
        changes.rows.extend([RowKey::Sheet(*task), RowKey::Task(*task), RowKey::Member(OWNER)]);
        match (event.clone(), self.sheets.get_mut(task)) {
            (Event::Issued { round, runs, .. }, _) => {
                self.sheets
                    .insert(*task, Sheet { round, runs, version: None, changed_by: None, released: false });
                changes.rows.extend(self.sheets.keys().nth_back(SHEET_WINDOW).copied().map(RowKey::Sheet));
            }
            (Event::Entered { by, runs, .. }, Some(sheet)) => {
                for run in runs {
                    let place = run.id.index() - sheet.runs[0].id.index();
                    sheet.runs[place] = run;
                }
                sheet.changed_by = Some(by);
            }
            (Event::Released { by, .. }, Some(sheet)) => {
                (sheet.released, sheet.changed_by) = (true, Some(by))
            }
            (Event::Filed { version, .. }, Some(sheet)) => {
                (sheet.version, sheet.changed_by) = (Some(version), None)
            }
            (_, None) => {}
        }
        let runs = || self.sheets.values().flat_map(|sheet| sheet.runs.iter().map(move |run| (sheet, run)));
        let is_expected = |(sheet, run): &(&Sheet, &BenchRun)| {
            run.result == Err(Lack::Pending) && (sheet.version.is_none() || run.purpose == Purpose::Search)
        };
        self.measured = runs().filter(|(_, run)| run.result.is_ok()).count() as u32;
        self.committed = self.measured + runs().filter(is_expected).count() as u32;
    }

    /// The readings that count now.
    pub fn versions(&self) -> impl Iterator<Item = VersionId> {
        self.sheets.values().filter_map(|sheet| sheet.version)
    }
}
