//! A model that the CLI runs, as a member who has joined from outside.

use std::sync::Arc;

use anyhow::{Result, bail};
use atelier_api::{GoalId, command::Note};
use serde_json::Value;

use super::{Ending, Endpoint, Host, Profile, Run, Seat, Setback, Trouble, toolbox};
use crate::{
    agent::{Agent, Home},
    problem::Refused,
};

pub struct Local {
    pub agent: Arc<Agent>,
    pub endpoint: Arc<Endpoint>,
    pub profile: Profile,
    pub journal: Journal,
}

/// One member's runs in one goal, a file each.
pub struct Journal {
    pub home: Home,
    pub goal: GoalId,
}

impl Local {
    /// Serves until the goal ends, or `most` runs have. With `go_on`, a paused run gets its segments again.
    pub async fn serve(&self, most: usize, go_on: bool, on_end: impl Fn(&Run)) -> Result<()> {
        let mut last = self.journal.last()?;
        last.iter_mut().filter(|_| go_on).for_each(|run| run.go_on(&self.profile));
        let mut paused = last.as_ref().is_some_and(|run| run.ending == Some(Ending::Paused));
        let mut seat = Seat::new(&self.agent, self, last);
        for _ in 0..most {
            if paused {
                bail!("The run has used its budget, and its work is saved. Start again with --continue.");
            }
            let next = seat.next(|| Ok(self.profile.clone())).await;
            if let Some(trouble) = next.as_ref().err().and_then(|error| error.downcast_ref::<Trouble>()) {
                // The endpoint's own words stay with whoever runs it.
                self.tell(format!("My model has stopped. {}", trouble.kind.words())).await;
            }
            let Some((run, setback)) = next? else { break };
            on_end(&run);
            paused = matches!(setback, Some(Setback::Paused));
            let words = match setback {
                None => continue,
                Some(Setback::Failed { reason, .. }) => format!("My run failed. {reason}"),
                Some(Setback::Undone(work)) => {
                    format!("I left this undone, and a note to me will start another run: {work}")
                }
                Some(Setback::Paused) => {
                    "My run has used its budget. Its work is saved, and can be continued.".into()
                }
            };
            self.tell(words).await;
        }
        Ok(())
    }

    async fn tell(&self, text: String) {
        if let Err(refused) = self.agent.send(Note { text, to: None, cites: None, reply_to: None }).await {
            tracing::warn!("The team was not told. {refused}");
        }
    }
}

impl Host for Local {
    fn endpoint(&self) -> Result<Arc<Endpoint>, Trouble> {
        Ok(self.endpoint.clone())
    }

    async fn save(&self, run: &Run) -> Result<(), Refused> {
        self.journal
            .home
            .edit(&self.journal.file(run.number), |saved: &mut Option<Run>| *saved = Some(run.clone()))
    }

    async fn call(&self, tool: &str, arguments: Value, profile: &Profile) -> Result<String, Refused> {
        toolbox::as_member(&self.agent, tool, arguments, profile).await
    }
}

impl Journal {
    pub fn runs(&self) -> Result<Vec<Run>, Refused> {
        self.numbers().filter_map(|number| self.home.read(&self.file(number)).transpose()).collect()
    }

    fn last(&self) -> Result<Option<Run>, Refused> {
        self.numbers().last().map_or(Ok(None), |number| self.home.read(&self.file(number)))
    }

    fn numbers(&self) -> impl Iterator<Item = u32> {
        (1..).take_while(|&number| self.home.holds(&self.file(number)))
    }

    fn file(&self, number: u32) -> String {
        format!("{}.run-{number}", self.goal)
    }
}
