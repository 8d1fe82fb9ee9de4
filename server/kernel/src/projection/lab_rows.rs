//! The lab's floor, what it asks of people, and what it has to report.

use atelier_api::{
    HumanTaskId, HumanTaskRow, Need, NeedKind, OperationId, OperationRow, Rehearsals, RowKey, RunRow, TaskId,
    TaskState, WorkcellRow,
    command::{ClaimTask, Consent, Decide, RejectTask, Repair},
};

use super::View;
use crate::{
    Goal,
    gateway::{HumanTask, OPERATION_WINDOW},
    run::Leave,
};

impl View<'_> {
    pub(super) fn workcell_row(&self) -> Option<WorkcellRow> {
        let (goal, gateway) = (self.goal, &self.goal.gateway);
        let run = goal.active_run().map(|(run, _)| RunRow {
            task: run.task,
            title: self.team[run.task].request.title.clone(),
            policy: run.policy().into(),
        });
        let repair = self.offer("Repair", "Every device and robot goes back into service.", None, Repair {});
        Some(WorkcellRow {
            floor: goal.floor()?.row(),
            observed: gateway.observed,
            run,
            last_run: goal.runs.showpiece,
            human_tasks: gateway
                .human_tasks
                .iter()
                .map(|(&id, task)| self.human_task_row(id, task))
                .collect(),
            interruptions: gateway.human_tasks_raised as u32,
            actions: repair.into_iter().collect(),
        })
    }

    fn human_task_row(&self, id: HumanTaskId, task: &HumanTask) -> HumanTaskRow {
        let claim = self.offer("Claim", "Others see that you are doing it.", None, ClaimTask { task: id });
        let effect = "The run waits, as a Problem, until the owner tries again.";
        let reject = self.offer(
            "Reject",
            effect,
            Some("Why can it not be done?"),
            RejectTask { task: id, reason: String::new() },
        );
        HumanTaskRow {
            id,
            title: task.title.clone(),
            instructions: task.instructions.clone(),
            inputs: task.inputs.clone(),
            claimed_by: task.claimed_by,
            expires: task.expires(),
            submittable: reject.is_some(),
            actions: claim.into_iter().chain(reject).collect(),
        }
    }

    pub(super) fn rehearsals_row(&self) -> Option<Rehearsals> {
        let rows = self.goal.gateway.rehearsals.values().map(|rehearsal| rehearsal.row.clone());
        self.goal.floor().map(|_| Rehearsals(rows.collect()))
    }

    pub(super) fn operation_keys(&self) -> impl Iterator<Item = RowKey> {
        let log = self
            .goal
            .floor()
            .into_iter()
            .flat_map(|floor| floor.log.iter().rev().take(OPERATION_WINDOW as usize));
        log.rev().map(|row| RowKey::Operation(row.id))
    }

    pub(super) fn operation_row(&self, id: OperationId) -> Option<OperationRow> {
        let floor = self.goal.floor()?;
        floor
            .operation(id)
            .copied()
            .filter(|_| floor.log.back().is_some_and(|newest| id.0 + OPERATION_WINDOW > newest.id.0))
    }

    /// The policy's questions, and the human tasks.
    pub(super) fn lab_needs(&self) -> impl Iterator<Item = Need> {
        let asking = self.goal.runs.queue.iter().filter(|run| {
            self.team.steers(self.audience)
                && run.leave() == Leave::Asked
                && self.team[run.task].state == TaskState::Running
        });
        let questions = asking.map(|run| {
            let (task, asked) = (run.task, &self.team[run.task]);
            let forecast = run.rehearsal.and_then(|id| self.goal.gateway.rehearsals.get(&id));
            let answers = [
                ("Allow", "The lab runs it as rehearsed.", Consent::Allow),
                ("Decline", "What the policy asked about is not run.", Consent::Decline),
            ];
            Need {
                kind: NeedKind::Attend,
                from: Some(self.team.requester(asked)),
                seq: asked.stirred,
                reason: format!("Allow “{}”?", asked.request.title),
                detail: format!(
                    "{} {}",
                    run.reason(),
                    forecast.map(|rehearsal| rehearsal.row.forecast.words()).unwrap_or_default()
                ),
                subject: RowKey::Task(task),
                choices: answers
                    .into_iter()
                    .filter_map(|(label, effect, answer)| {
                        self.offer(label, effect, None, Decide { task, answer })
                    })
                    .collect(),
            }
        });
        let mine = self
            .goal
            .gateway
            .human_tasks
            .iter()
            .filter(|(id, _)| self.goal.human_task(self.audience, **id).is_ok());
        questions.chain(mine.map(|(&id, task)| {
            let claimed =
                task.claimed_by.map(|member| format!(" {} has claimed it.", self.team[member].name));
            Need {
                kind: NeedKind::Attend,
                from: None,
                seq: task.raised.0,
                reason: task.title.clone(),
                detail: format!("{}{}", task.instructions, claimed.unwrap_or_default()),
                subject: RowKey::HumanTask(id),
                choices: self.human_task_row(id, task).actions,
            }
        }))
    }

    pub(super) fn run_status(&self, task: TaskId) -> String {
        let Some(run) = self.goal.runs.get(task) else { return "Working".into() };
        let job = self.goal.floor().and_then(|floor| floor.job_of(task));
        match job {
            _ if self.goal.gateway.human_tasks.values().any(|human| human.run == task) => {
                "Waits for a person".into()
            }
            _ if run.leave() != Leave::Granted => run.policy().into(),
            Some(job) if run.spec.direct.is_none() => {
                format!("{} of {} measured", job.readings.len(), run.spec.samples.len())
            }
            Some(_) => "On the floor".into(),
            None => "Waits for the floor".into(),
        }
    }
}

impl Goal {
    /// Each operation that a device is doing: the device's name, and as in "weighing rack 3".
    pub(crate) fn devices_at_work(&self) -> impl Iterator<Item = (&str, String)> {
        self.floor().into_iter().flat_map(|floor| {
            let words = |row| super::team_rows::lower_first(&floor.describe(row));
            floor.running.iter().filter_map(move |operation| {
                Some((floor.layout.name(operation.row.device?), words(&operation.row)))
            })
        })
    }

    /// After a stop that interrupted anything: which safe states were verified.
    pub(crate) fn stop_report(&self) -> Option<String> {
        let floor = self.floor().filter(|floor| floor.frozen)?;
        let Some(states) = floor.safe_states() else { return Some("The devices are being reset.".into()) };
        let list = |heading: &str, verified| {
            let chosen = states.iter().filter(|(_, safe)| *safe == verified);
            let words: Vec<_> = chosen
                .map(|&(id, _)| format!("{} ({})", floor.layout.name(id), floor.layout.model(id).safe_state))
                .collect();
            (!words.is_empty()).then(|| format!("{heading}: {}.", words.join(", ")))
        };
        let lists: Vec<_> =
            [list("Verified safe", true), list("Not verified", false)].into_iter().flatten().collect();
        (!lists.is_empty()).then(|| lists.join(" "))
    }
}
