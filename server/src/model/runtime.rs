//! One step of a run. What comes next follows from the record alone, so a restart resumes it.

use std::sync::Arc;

use anyhow::Result;

use super::{
    Ending, Endpoint, Journal, Run, context,
    record::{Call, CallState, Checkpoint, Limit, Reply, Step},
    toolbox,
};
use crate::agent::Agent;

pub(super) struct Runtime<'a> {
    pub run: &'a mut Run,
    pub agent: &'a Arc<Agent>,
    pub endpoint: &'a Endpoint,
    pub journal: &'a Journal,
}

impl Runtime<'_> {
    pub async fn step(mut self) -> Result<()> {
        let open =
            self.run.calls().find(|call| matches!(call.state, CallState::Waiting | CallState::Started));
        match (open.cloned(), self.run.steps.last().and_then(Step::reply)) {
            (Some(call), _) => self.make(call).await?,
            (None, Some(reply)) if reply.calls.is_empty() => self.conclude(&reply.text.clone()),
            (None, _) => self.ask().await?,
        }
        Ok(self.journal.save(self.run)?)
    }

    async fn make(&mut self, call: Call) -> Result<()> {
        let ((tokens, calls), budget) = (self.run.spent(), self.run.profile.budget);
        if call.state == CallState::Started {
            // If its command had left, the agent's outbox delivers it once.
            self.run.settle(call.number, CallState::Interrupted);
        } else if tokens >= budget.segment_tokens || calls >= budget.segment_calls {
            self.checkpoint(Limit::TaskBudget);
        } else {
            self.run.settle(call.number, CallState::Started);
            self.journal.save(self.run)?;
            let state = toolbox::make(&call, self.run, self.agent).await;
            let is_invalid = |call: &Call| matches!(call.state, CallState::Invalid(_));
            let was_a_repair =
                self.run.replies().nth_back(1).is_some_and(|before| before.calls.iter().any(is_invalid));
            if let (CallState::Invalid(flaw), true) = (&state, was_a_repair) {
                self.run.ending =
                    Some(Ending::Failed(format!("The model made an invalid call twice running. {flaw}")));
            }
            self.run.settle(call.number, state);
        }
        Ok(())
    }

    fn conclude(&mut self, text: &str) {
        match self.run.profile.output_in(text) {
            Some(fields) => self.run.ending = Some(Ending::Answered(fields)),
            None if self.run.steps.iter().any(|step| matches!(step, Step::Repair)) => {
                self.run.ending =
                    Some(Ending::Failed("The model's answer did not fit the schema, twice.".into()));
            }
            None => self.run.steps.push(Step::Repair),
        }
    }

    async fn ask(&mut self) -> Result<()> {
        let Some((ask, folded)) = context::fit(self.run, &toolbox::declared(&self.run.profile)) else {
            match self.run.steps.last() {
                None | Some(Step::Checkpoint(Checkpoint { limit: Limit::Context, .. })) => {
                    let why = "The prompt, tools and opening alone exceed the profile's `context_tokens`.";
                    self.run.ending = Some(Ending::Failed(why.into()));
                }
                Some(_) => self.checkpoint(Limit::Context),
            }
            return Ok(());
        };
        let tokens = self.run.spent().0;
        if tokens > 0 && tokens.saturating_add(ask.tokens()) > self.run.profile.budget.segment_tokens {
            self.checkpoint(Limit::TaskBudget);
            return Ok(());
        }
        let mut attempt = 0;
        let answer = loop {
            let trouble = match self.endpoint.ask(&ask, || ()).await {
                Ok(answer) => break answer,
                Err(trouble) => trouble,
            };
            self.run.steps.push(Step::Trouble(trouble.clone()));
            self.journal.save(self.run)?;
            let pause = trouble.pause(attempt).ok_or(trouble.clone())?;
            tracing::warn!("{} Asking again in {pause:?}.", trouble.kind.words());
            tokio::time::sleep(pause).await;
            attempt += 1;
        };
        let numbered = (self.run.calls().count() + 1..).zip(answer.calls);
        let calls = numbered.map(|(number, (tool, arguments))| Call {
            number,
            tool,
            arguments,
            state: CallState::Waiting,
        });
        let (endpoint, model) = (self.endpoint.origin.clone(), self.endpoint.model.clone());
        self.run.steps.push(Step::Reply(Reply {
            endpoint,
            model,
            folded,
            text: answer.text,
            calls: calls.collect(),
            usage: answer.usage,
        }));
        Ok(())
    }

    fn checkpoint(&mut self, limit: Limit) {
        let (tokens, calls) = self.run.spent();
        self.run.steps.push(Step::Checkpoint(Checkpoint { limit, tokens, calls }));
        if self.run.checkpoints().count() >= self.run.segments {
            self.run.ending = Some(Ending::Paused);
        }
    }
}
