//! When a model member runs, and what the team is told when a run does not end well.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, bail};
use atelier_api::{
    Inbox, NeedKind, Phase, RowKey,
    command::{Fail, Note},
    wording,
};
use atelier_kernel::digest;
use serde_json::json;

use super::{Ending, Endpoint, Journal, Profile, Run, Trouble, runtime::Runtime, toolbox};
use crate::{agent::Agent, problem::Refused, system};

const LONG_POLL_S: u64 = 50;
const LOST_LINK_PAUSE: Duration = Duration::from_secs(2);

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
        let mut shown = Shown::new();
        for _ in 0..most {
            if last.as_ref().is_some_and(|run| run.ending == Some(Ending::Paused)) {
                bail!("The run has used its budget, and its work is saved. Start again with --continue.");
            }
            let run = loop {
                match self.finish_one(&mut last, &mut shown).await {
                    Err(error) if error.downcast_ref().is_some_and(Refused::is_passing) => {
                        tokio::time::sleep(LOST_LINK_PAUSE).await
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
                let Some(inbox) = self.until(is_new).await? else { return Ok(None) };
                let run = self.open(last.as_ref().map_or(1, |run| run.number + 1)).await?;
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

    /// Waits until the member may act, and its inbox is as wanted. None if the goal ends first.
    async fn until(&self, is_wanted: impl Fn(&Inbox) -> bool) -> Result<Option<Inbox>, Refused> {
        loop {
            let inbox = self.agent.peek(self.agent.cursor()?, 0, false).await?;
            if inbox.phase == Phase::Completed {
                return Ok(None);
            }
            if inbox.notice.is_none() && is_wanted(&inbox) {
                return Ok(Some(inbox));
            }
            self.agent.peek(Some(inbox.cursor), LONG_POLL_S, true).await?;
        }
    }

    async fn open(&self, number: u32) -> Result<Run, Refused> {
        let goal = self.agent.call("read", json!({})).await?;
        let inbox = self.agent.call("inbox", json!({})).await?;
        let run = Run {
            number,
            started: system::now(),
            profile: self.profile.clone(),
            tools: digest(json!(toolbox::declared(&self.profile)).to_string().as_bytes()),
            opening: format!("Your inbox: {}\nThe goal: {}\n{}", json!(inbox), goal.said, goal.facts),
            steps: vec![],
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

    async fn tell(&self, text: String) {
        if let Err(refused) = self.agent.send(Note { text, to: None, cites: None, reply_to: None }).await {
            tracing::warn!("The team was not told. {refused}");
        }
    }
}

fn needs(inbox: &Inbox) -> Shown {
    inbox.needs.iter().map(|need| (need.kind, need.subject, need.seq)).collect()
}
