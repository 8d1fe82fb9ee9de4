//! When a model member runs, and what the team is told when a run does not end well.

use std::sync::Arc;

use anyhow::{Result, bail};
use atelier_api::{
    Inbox, NeedKind, Phase, RowKey, TaskRow,
    command::{Fail, Note},
    wording,
};
use atelier_kernel::digest;
use serde_json::json;

use super::{Ending, Endpoint, Journal, Profile, Run, Trouble, runtime::Runtime, toolbox};
use crate::{
    agent::{Agent, GLANCE, LONG_POLL_S},
    problem::Refused,
    system,
};

pub struct Seat {
    pub agent: Arc<Agent>,
    pub endpoint: Endpoint,
    pub profile: Profile,
    pub journal: Journal,
}

/// What a run was woken by. The same needs do not wake another, or a model that ignores one would never rest.
type Shown = Vec<(NeedKind, RowKey, u64)>;

impl Seat {
    /// Serves until the goal ends, or `most` runs have. With `go_on`, a paused run gets its segments again.
    pub async fn serve(&self, most: usize, go_on: bool, on_end: impl Fn(&Run)) -> Result<()> {
        let mut last = self.journal.runs()?.pop();
        if let Some(run) = last.as_mut().filter(|run| go_on && run.ending == Some(Ending::Paused)) {
            (run.ending, run.segments) = (None, run.segments.saturating_add(self.profile.budget.segments));
        }
        if let Some(run) = last.as_mut().filter(|run| run.ending.is_none()) {
            run.retune(&self.profile);
        }
        let mut shown = Shown::new();
        for _ in 0..most {
            if last.as_ref().is_some_and(|run| run.ending == Some(Ending::Paused)) {
                bail!("The run has used its budget, and its work is saved. Start again with --continue.");
            }
            let run = loop {
                match self.finish_one(&mut last, &mut shown).await {
                    Err(error) if error.downcast_ref().is_some_and(Refused::is_passing) => {
                        tokio::time::sleep(GLANCE).await
                    }
                    Err(error) => {
                        if let Some(trouble) = error.downcast_ref::<Trouble>() {
                            // The endpoint's own words stay with whoever runs it.
                            self.tell(format!("My model has stopped. {}", trouble.kind.words())).await;
                        }
                        return Err(error);
                    }
                    Ok(None) => return Ok(()),
                    Ok(Some(run)) => break run,
                }
            };
            on_end(&run);
            match &run.ending {
                Some(Ending::Failed(why)) => self.give_up(why).await?,
                Some(Ending::Paused) => {
                    self.tell("My run has used its budget. Its work is saved, and can be continued.".into())
                        .await
                }
                Some(Ending::Answered(_)) => self.own_up(&shown).await?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Resumes `last` if it is unfinished, or else waits for a reason to run. None once the goal has ended.
    async fn finish_one(&self, last: &mut Option<Run>, shown: &mut Shown) -> Result<Option<Run>> {
        let run = match last {
            Some(run) if run.ending.is_none() => run,
            _ => {
                let is_new = |inbox: &Inbox| {
                    inbox.notes.iter().any(|note| note.to == Some(inbox.you))
                        || needs(inbox).iter().any(|need| !shown.contains(need))
                };
                let Some((inbox, after)) = self.until(is_new).await? else { return Ok(None) };
                let run = self.open(last.as_ref().map_or(1, |run| run.number + 1), after).await?;
                *shown = needs(&inbox);
                last.insert(run)
            }
        };
        while run.ending.is_none() {
            // A paused member spends nothing.
            if self.until(|_| true).await?.is_none() {
                run.ending = Some(Ending::GoalEnded);
                self.journal.save(run)?;
            } else {
                Runtime {
                    run: &mut *run,
                    agent: &self.agent,
                    endpoint: &self.endpoint,
                    journal: &self.journal,
                }
                .step()
                .await?;
            }
        }
        Ok(Some(run.clone()))
    }

    /// Waits until the member may act, and gives the wanted inbox and its `after`. None if the goal ends first.
    async fn until(
        &self,
        is_wanted: impl Fn(&Inbox) -> bool,
    ) -> Result<Option<(Inbox, Option<String>)>, Refused> {
        let mut after = self.agent.cursor()?;
        loop {
            let inbox = self.agent.peek(after.clone(), 0, false).await?;
            if inbox.phase == Phase::Completed {
                return Ok(None);
            } else if inbox.paused || inbox.notice.is_some() {
                // The end of a pause is not news, so a long poll would miss it.
                tokio::time::sleep(GLANCE).await;
            } else if is_wanted(&inbox) {
                return Ok(Some((inbox, after)));
            } else if self.agent.peek(Some(inbox.cursor.clone()), 0, false).await?.notes.is_empty() {
                self.agent.peek(Some(inbox.cursor), LONG_POLL_S, true).await?;
            } else {
                // Notes to the whole team have filled a page.
                after = Some(inbox.cursor);
            }
        }
    }

    async fn open(&self, number: u32, after: Option<String>) -> Result<Run, Refused> {
        let goal = self.agent.call("read", json!({})).await?;
        let inbox = self.agent.call("wait", json!({"seconds": 0, "after": after})).await?;
        let run = Run {
            number,
            started: system::now(),
            profile: self.profile.clone(),
            tools: digest(json!(toolbox::declared(&self.profile)).to_string().as_bytes()),
            opening: format!(
                "Your inbox: {}\nThe goal: {}\n{}",
                toolbox::shown(inbox, &self.profile),
                goal.said,
                goal.facts
            ),
            steps: vec![],
            retuned: vec![],
            segments: self.profile.budget.segments,
            ending: None,
        };
        self.journal.save(&run).map(|()| run)
    }

    /// What it holds fails, so that the goal shows a problem and no one waits on it.
    async fn give_up(&self, why: &str) -> Result<(), Refused> {
        let reason = wording::excerpt(why, 300);
        self.tell(format!("My run failed. {reason}")).await;
        for need in self.agent.peek(None, 0, true).await?.needs {
            if let (NeedKind::Finish, RowKey::Task(task)) = (need.kind, need.subject) {
                self.agent.send(Fail { task, reason: reason.clone() }).await?;
            }
        }
        Ok(())
    }

    /// Work that woke a run and outlasted it will wake no other.
    async fn own_up(&self, shown: &Shown) -> Result<(), Refused> {
        let inbox = self.agent.peek(None, 0, true).await?;
        for need in inbox.needs.iter().filter(|need| shown.contains(&(need.kind, need.subject, need.seq))) {
            let is_mine = match (need.kind, need.subject) {
                (NeedKind::Finish, _) => return self.give_up("The model left its task unfinished.").await,
                (NeedKind::Take, RowKey::Task(task)) => {
                    self.agent.get::<TaskRow>(&format!("/tasks/{task}")).await?.assignee == Some(inbox.you)
                }
                (kind, _) => matches!(kind, NeedKind::Challenge | NeedKind::Adopt),
            };
            if is_mine {
                self.tell(format!(
                    "I left this undone, and a note to me will start another run: {}",
                    need.reason
                ))
                .await;
            }
        }
        Ok(())
    }

    async fn tell(&self, text: String) {
        if let Err(refused) = self.agent.send(Note { text, to: None, cites: None, reply_to: None }).await {
            tracing::warn!("The team was not told. {refused}");
        }
    }
}

fn needs(inbox: &Inbox) -> Shown {
    inbox.needs.iter().map(|need| (need.kind, need.subject, need.seq)).collect()
}
