//! One step of a run. What comes next follows from the record alone, so a restart resumes it.

use anyhow::Result;

use super::{
    Ask, Ending, Host, Run, Trouble, context,
    record::{Call, CallState, Checkpoint, Limit, Reply, Step},
    toolbox,
};

pub struct Runtime<'a, H> {
    pub run: &'a mut Run,
    pub host: &'a H,
}

impl<H: Host> Runtime<'_, H> {
    /// A failure of the endpoint that retries did not mend is a `Trouble`, and leaves the run unfinished.
    pub async fn step(&mut self) -> Result<()> {
        let open =
            self.run.calls().find(|call| matches!(call.state, CallState::Waiting | CallState::Started));
        match (open.cloned(), self.run.steps.last().and_then(Step::reply)) {
            (Some(call), _) => self.make(call).await?,
            (None, Some(reply)) if reply.calls.is_empty() => self.conclude(&reply.text.clone()),
            (None, _) => self.ask().await?,
        }
        Ok(self.host.save(self.run).await?)
    }

    pub async fn finish(&mut self) -> Result<Ending> {
        loop {
            match &self.run.ending {
                Some(ending) => return Ok(ending.clone()),
                None => self.step().await?,
            }
        }
    }

    async fn make(&mut self, call: Call) -> Result<()> {
        let ((tokens, calls), budget) = (self.run.spent(), self.run.profile.budget);
        if call.state == CallState::Started {
            // Its command took effect once or not at all.
            self.run.settle(call.number, CallState::Interrupted);
        } else if tokens >= budget.segment_tokens || calls >= budget.segment_calls {
            self.checkpoint(Limit::TaskBudget);
        } else {
            self.run.settle(call.number, CallState::Started);
            self.host.save(self.run).await?;
            let state = toolbox::make(&call, self.run, self.host).await;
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
        let fields = &self.run.profile.output;
        let is_prose = H::TAKES_PROSE && fields.len() == 1 && !text.starts_with(['{', '`']);
        let prose =
            || is_prose.then(|| fields.keys().map(|field| (field.clone(), text.to_owned())).collect());
        let answer = self
            .run
            .profile
            .output_in(text)
            .or_else(prose)
            .ok_or_else(|| "It did not fit the schema.".to_owned());
        match answer.and_then(|fields| self.host.flaw_in(&fields).map_or(Ok(fields), Err)) {
            Ok(fields) => self.run.ending = Some(Ending::Answered(fields)),
            Err(flaw) if self.run.steps.iter().any(|step| matches!(step, Step::Repair(_))) => {
                self.run.ending =
                    Some(Ending::Failed(format!("The model's answer was invalid twice. {flaw}")));
            }
            Err(flaw) => self.run.steps.push(Step::Repair(flaw)),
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
        self.run.context_tokens = ask.tokens();
        let tokens = self.run.spent().0;
        if tokens > 0
            && tokens.saturating_add(self.run.context_tokens) > self.run.profile.budget.segment_tokens
        {
            self.checkpoint(Limit::TaskBudget);
            return Ok(());
        }
        let host = self.host;
        let was_stopped = tokio::select! {
            biased;
            () = host.stopped() => true,
            asked = self.insist(&ask, folded) => asked.map(|()| false)?,
        };
        if was_stopped {
            self.run.steps.push(Step::Trouble(Trouble::cancelled(&ask)));
            self.run.ending = Some(Ending::Stopped);
        }
        Ok(())
    }

    async fn insist(&mut self, ask: &Ask, folded: usize) -> Result<()> {
        let (endpoint, mut attempt) = (self.host.endpoint()?, 0);
        let answer = loop {
            self.host.hears(self.run, "");
            let trouble = match endpoint.ask(ask, |text| self.host.hears(self.run, text)).await {
                Ok(answer) => break answer,
                Err(trouble) => trouble,
            };
            self.run.steps.push(Step::Trouble(trouble.clone()));
            self.host.save(self.run).await?;
            let pause = trouble.pause(attempt).ok_or(trouble.clone())?;
            tracing::warn!("{} Asking again in {pause:?}.", trouble.kind.words());
            self.host.hears(self.run, "");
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
        self.run.steps.push(Step::Reply(Reply {
            endpoint: endpoint.origin.clone(),
            model: endpoint.model.clone(),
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
