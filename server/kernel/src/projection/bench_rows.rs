//! Run sheets as rows, needs and moments.

use atelier_api::{
    Mark, Need, NeedKind, Outcome, Purpose, RowKey, SheetRow, TaskId,
    command::{Complete, Stop},
    wording,
};

use super::{View, moments::Draft};
use crate::{
    Goal, OWNER, Refusal,
    bench::{Event, SHEET_WINDOW},
};

impl View<'_> {
    /// Any sheet, even one too old for the snapshot.
    pub fn sheet_row(&self, task: TaskId) -> Result<SheetRow, Refusal> {
        let sheet =
            self.goal.bench.sheets.get(&task).ok_or(Refusal::Unknown { what: "run sheet", id: task.0 })?;
        let title = format!("Round {}{}", sheet.round, if sheet.is_search() { "" } else { " repeats" });
        Ok(SheetRow { task, title, round: sheet.round, runs: sheet.runs.clone(), version: sheet.version })
    }

    pub fn sheets(&self) -> Vec<SheetRow> {
        self.goal.bench.sheets.keys().filter_map(|&task| self.sheet_row(task).ok()).collect()
    }

    pub(super) fn sheet_keys(&self) -> impl Iterator<Item = RowKey> {
        self.goal.bench.sheets.keys().rev().take(SHEET_WINDOW).copied().map(RowKey::Sheet)
    }

    pub(super) fn sheet_status(&self, task: TaskId) -> Option<String> {
        let sheet = self.goal.bench.sheets.get(&task)?;
        Some(format!("{} to enter", wording::count(sheet.awaited().count(), "run")))
    }

    pub(super) fn sheet_need(&self, task: TaskId) -> Option<Need> {
        let sheet = self.goal.bench.sheets.get(&task)?;
        let count = sheet.awaited().count();
        let (reason, detail) = match sheet.is_search() {
            true => (
                format!("Run {} for round {}", wording::count(count, "experiment"), sheet.round),
                "Enter the results as they come, in any order.",
            ),
            false => (
                format!("Repeat the best conditions, {}", wording::count(count, "time")),
                "It is optional. Only repeats can give the conclusion an interval.",
            ),
        };
        Some(Need {
            kind: NeedKind::Attend,
            from: Some(self.team.requester(&self.team[task])),
            seq: self.team[task].stirred,
            reason,
            detail: detail.into(),
            subject: RowKey::Sheet(task),
            choices: vec![],
        })
    }

    pub(super) fn last_look(&self) -> Option<Need> {
        let outcome = self
            .goal
            .natural_end()
            .filter(|_| self.team.steers(self.audience) && self.goal.awaits_a_last_look())?;
        let best = self
            .goal
            .course
            .conclusion
            .as_ref()
            .map(|conclusion| &self.team[conclusion.changed_by].record.summary);
        let detail = match outcome {
            Outcome::TableExhausted => {
                "Every combination of the parameters' values has been tried. \
                 Entries can be corrected until you finish."
            }
            _ => "Entries can be corrected until you finish. To search on, revise the budget or the target.",
        };
        let summary = format!(
            "After {}, the best is {}.",
            wording::count(self.goal.measured(), "experiment"),
            best.map_or("unknown", |best| best)
        );
        Some(Need {
            kind: NeedKind::Attend,
            from: Some(self.team.lead()),
            seq: self.team.stirred,
            reason: format!("The search is over: {}", outcome.label()),
            detail: detail.into(),
            subject: RowKey::Goal,
            choices: self
                .offer("Finish", "The conclusion becomes final.", None, Complete { summary })
                .or_else(|| self.offer("Stop", "The goal ends with no conclusion.", None, Stop {}))
                .into_iter()
                .collect(),
        })
    }
}

pub(super) fn describe(goal: &Goal, event: &Event) -> Option<Draft> {
    let team = &goal.team;
    Some(match event {
        Event::Issued { task, runs, .. } => {
            let what = if runs[0].purpose == Purpose::Search { "run" } else { "repeat" };
            let deed = format!("sent {} to the bench", wording::count(runs.len(), what));
            Draft::new(team, Mark::Request, team.requester(&team[*task]), deed, RowKey::Task(*task)).to(OWNER)
        }
        Event::Entered { task, by, runs } => {
            let numbers: Vec<_> = runs.iter().map(|run| run.id.to_string()).collect();
            let deed = format!("entered {}", wording::count(runs.len(), "run"));
            Draft::new(team, Mark::Step, *by, deed, RowKey::Task(*task))
                .detail(format!("No. {}.", numbers.join(", ")))
        }
        Event::Released { .. } | Event::Filed { .. } => return None,
    })
}
