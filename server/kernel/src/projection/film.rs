//! Films of runs and rehearsals. Making one only reads.

use atelier_api::{
    Authority, Capability, Film, LabTime, OperationRow, Progress, RehearsalId, RowKey, TaskId, TourStop,
    wording,
};
use atelier_floor::{Floor, Job, Reel};

use crate::{Changes, Goal, Refusal};

/// Shown a goal's log event by event, it films one run.
pub struct Filming {
    run: TaskId,
    /// The first and last sequence numbers of the run's time on the floor.
    pub span: (u64, u64),
    /// Who asked for it, and what it became, as they are known now.
    title: String,
    requester: String,
    evidence: Option<String>,
    rehearsal: String,
    reel: Reel,
    tour: Vec<TourStop>,
}

impl Goal {
    pub fn filming(&self, run: TaskId) -> Result<Filming, Refusal> {
        let span = *self.runs.spans.get(&run).ok_or(Refusal::Unknown { what: "run", id: run.0 })?;
        let task = &self.team[run];
        Ok(Filming {
            run,
            span,
            title: task.request.title.clone(),
            requester: self.team[self.team.requester(task)].name.clone(),
            evidence: task.output.map(|version| self.team[version].title()),
            rehearsal: String::new(),
            reel: Reel::default(),
            tour: vec![],
        })
    }

    /// The work of playing it is left to the caller, who need not hold the goal meanwhile.
    pub fn rehearsal_film(&self, id: RehearsalId) -> Result<impl FnOnce() -> Film + Send + use<>, Refusal> {
        let rehearsal = self
            .gateway
            .rehearsals
            .get(&id)
            .ok_or(Refusal::Unknown { what: "recent rehearsal", id: id.0 })?;
        let (title, fork) = (rehearsal.row.title.clone(), rehearsal.fork.clone());
        Ok(move || film(title, Authority::Predicted, fork.reel(), vec![]))
    }
}

fn film(title: String, authority: Authority, reel: Reel, tour: Vec<TourStop>) -> Film {
    Film { title, authority, frames: reel.frames, operations: reel.operations.into_values().collect(), tour }
}

impl Filming {
    pub fn see(&mut self, goal: &Goal, changes: &Changes) {
        let Some((floor, job)) = goal.floor().and_then(|floor| Some((floor, floor.job_of(self.run)?))) else {
            return;
        };
        if self.reel.frames.is_empty()
            && let Some(run) = goal.runs.get(self.run)
            && let Some(rehearsal) = run.rehearsal.and_then(|id| goal.gateway.rehearsals.get(&id))
        {
            self.rehearsal =
                format!("{} Policy: {}.", rehearsal.row.forecast.words(), run.policy().to_lowercase());
        }
        let changed = changes
            .rows
            .iter()
            .filter_map(|key| if let RowKey::Operation(id) = key { Some(*id) } else { None });
        self.reel.shoot(floor, changed.filter(|id| *id >= job.first_operation));
        // The last event of a run that is over takes it off the floor.
        if goal.seq + 1 >= self.span.1 {
            self.tour = self.tour_of(goal, floor, job).unwrap_or_default();
        }
    }

    pub fn finish(self) -> Film {
        film(self.title, Authority::Simulated, self.reel, self.tour)
    }

    /// It follows the first sample, through every vial that held it.
    fn tour_of(&self, goal: &Goal, floor: &Floor, job: &Job) -> Option<Vec<TourStop>> {
        let (campaign, start) = (goal.course.campaign()?, self.reel.frames.first()?.clock);
        let still = |title: &str, text: String, at: LabTime| TourStop {
            title: title.into(),
            text,
            from: at,
            until: at,
            device: None,
            rack: None,
        };
        let sample = match &job.spec.samples[0].conditions {
            Some(conditions) => {
                format!("the sample at {}", wording::brief_settings(conditions, &campaign.labels()))
            }
            None => "the standard".into(),
        };
        let mut stops = vec![
            still(
                "Request",
                format!("{} asked for “{}”. This tour follows {sample}.", self.requester, self.title),
                start,
            ),
            still("Rehearsal", self.rehearsal.clone(), start),
        ];
        for rack in job.racks.iter() {
            let Some(vial) = rack.vials.iter().find(|vial| vial.sample == 0) else { continue };
            let operations = self.reel.operations.values().filter(|row| row.rack == Some(rack.id));
            let told =
                operations.filter(|row| row.capability != Capability::Shelve || vial.written_off.is_some());
            stops.extend(told.map(|row| stop(floor, row, vial.id.0)));
        }
        let evidence = match (job.readings.get(&0), &self.evidence) {
            (Some((detector, read)), Some(title)) => {
                format!(
                    "It read {} on {detector}. That is recorded in “{title}” as simulated.",
                    campaign.objective.amount(read.values[0])
                )
            }
            (None, Some(title)) => {
                format!("It gave no reading. What was done to it is recorded in “{title}”.")
            }
            (_, None) => "The run has handed nothing in.".into(),
        };
        let end = stops.last()?.until;
        stops.push(still("Evidence", evidence, end));
        Some(stops)
    }
}

fn stop(floor: &Floor, row: &OperationRow, vial: u32) -> TourStop {
    let by = row.device.map(|device| format!("{}, ", floor.layout.name(device))).unwrap_or_default();
    let readback = row
        .device
        .and_then(|device| floor.layout.ability(device, row.capability))
        .map(|ability| &ability.readback);
    let outcome = match (row.progress, readback) {
        (Progress::Finished, Some(readback)) => format!("{} by {readback}", row.effect.label()),
        (progress, _) => format!("{progress:?}"),
    };
    TourStop {
        title: floor.describe(row),
        text: format!(
            "{by}vial {vial}, {}. {outcome}.",
            wording::duration((row.ends.0 - row.started.0) / 1_000)
        ),
        from: row.started,
        until: row.ends,
        device: row.device,
        rack: row.rack,
    }
}
