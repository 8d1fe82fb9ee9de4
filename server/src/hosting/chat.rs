//! One turn of the chat. Its run has the number of the note that it answers, so it is resumed and never repeated.

use std::sync::Arc;

use anyhow::Result;
use atelier_api::{GoalFile, Halt, LiveReply, NoteId, NoteTag};
use atelier_kernel::{Change, Hosted, Input, ModelInput, Reply, Turn, limits};
use serde_json::{Value, json};

use super::{Worker, halt_for, runs::Leash};
use crate::{
    model::{
        Call, CallState, Ending, Endpoint, Host, Profile, Run, Runtime, Said, Step, Trouble, opening_field,
        toolbox,
    },
    problem::Refused,
    system,
};

const AT_BUDGET: &str = "This reply has used its budget. Its work is saved.";

struct Replying<'a> {
    worker: &'a Worker,
    turn: NoteId,
    leash: Leash,
}

pub(super) async fn answer(worker: &Worker, hosted: &Hosted, turn: Turn) -> Result<()> {
    let mut run = None;
    let ending = async {
        let profile = worker.server.models.profile(&hosted.profile)?;
        let last = worker.last_run().await?.filter(|record| record.run.number == turn.note.0);
        let (last, leash) = Leash::resume(last, hosted, &profile);
        let host = Replying { worker, turn: turn.note, leash };
        let run = run.insert(match last {
            Some(run) => run,
            None => host.open(profile.clone()).await?,
        });
        run.retune(&profile);
        Runtime { run, host: &host }.finish().await
    }
    .await;
    let so_far = worker
        .goal
        .reply
        .borrow()
        .as_ref()
        .filter(|live| live.turn == turn.note)
        .map(|live| live.text.clone());
    let ledgers = run.as_ref().map(Run::ledgers);
    let reply = |text, tag| ModelInput::Reply(Reply { turn: turn.note, text, tag, ledgers });
    let halt = |halt| ModelInput::Halt { member: worker.member, turn: Some(turn.note), halt, ledgers };
    let outcome = match ending {
        Ok(Ending::Answered(fields)) => reply(fields.into_values().collect::<Vec<_>>().join("\n\n"), None),
        Ok(Ending::Failed(why)) => reply(why, Some(NoteTag::Failed)),
        // A stop wins over a halt, which the kernel would refuse.
        Ok(Ending::Paused) if !turn.stopping => halt(Halt { at_budget: true, reason: AT_BUDGET.into() }),
        Err(error) if !turn.stopping => halt(halt_for(&error)),
        _ => reply(so_far.unwrap_or_default(), Some(NoteTag::Stopped)),
    };
    let reported = worker.report(outcome).await;
    worker.goal.reply.send_replace(None);
    reported
}

impl Replying<'_> {
    async fn open(&self, profile: Profile) -> Result<Run> {
        let Worker { goal, member, agent, server } = self.worker;
        let (earlier, names) = goal.read(|goal| (goal.conversation(), goal.view(*member).names())).await?;
        let mut talk = vec![];
        for id in earlier.into_iter().chain([self.turn]) {
            for note in server.hub.store.notes(&goal.id, NoteId(id.0 - 1), 1).await? {
                let (by, text) = (note.record.by, note.record.text);
                let said = |text| Said { by_the_model: false, text };
                talk.push(match note.record.tag {
                    None if by == *member => {
                        Said { by_the_model: true, text: json!({field(&profile): text}).to_string() }
                    }
                    None => said(format!("{} says: {text}", names[by.index()])),
                    Some(NoteTag::Result) => said(format!("The workspace reports accepted work: {text}")),
                    Some(NoteTag::Stopped | NoteTag::Failed) => {
                        said("(You did not finish your reply.)".into())
                    }
                    Some(NoteTag::Dismissed) => {
                        said(format!("{} dismissed your proposal: {text}", names[by.index()]))
                    }
                    Some(_) => said(format!("{} confirmed your proposal: {text}", names[by.index()])),
                });
            }
        }
        let (message, now) =
            (talk.pop().map(|said| said.text).unwrap_or_default(), agent.call("read", json!({})).await?);
        let opening =
            format!("{message}\n\nThe goal as it now stands, for reference: {}\n{}", now.said, now.facts);
        let run = Run::open(self.turn.0, profile, opening).reminded_of(talk);
        self.save(&run).await?;
        Ok(run)
    }

    async fn propose(&self, change: Change) -> Result<String, Refused> {
        self.worker.goal.submit(Input::Model(ModelInput::Propose { turn: self.turn, change }), None).await?;
        Ok("It is shown in the chat. Nothing changes unless a person confirms it.".into())
    }

    /// With no `text`, the words on show stay.
    fn show(&self, run: &Run, text: Option<String>, is_writing: bool) {
        let live = self
            .worker
            .goal
            .reply
            .borrow()
            .as_ref()
            .filter(|live| live.turn == self.turn)
            .map(|live| live.text.clone());
        let text = text.or(live).unwrap_or_default();
        let phase = match (run.calls().find(|call| call.state == CallState::Started), run.steps.last()) {
            (Some(call), _) => deed(call).into(),
            _ if is_writing => "Writing".into(),
            (_, Some(Step::Trouble(trouble))) => format!("{} Asking again", trouble.kind.words()),
            (_, Some(Step::Repair(_))) => "Mending an invalid answer".into(),
            _ => "Waiting for the model".into(),
        };
        let tools = run.calls().filter_map(|call| match call.state {
            CallState::Waiting | CallState::Started => None,
            CallState::Done(_) => Some(deed(call).into()),
            _ => Some(format!("{}: not done", deed(call))),
        });
        let now =
            Some(LiveReply { turn: self.turn, phase, tools: tools.collect(), text, ledgers: run.ledgers() });
        self.worker.goal.reply.send_if_modified(|shown| std::mem::replace(shown, now) != *shown);
    }
}

/// The output's field that the chat shows as it is written.
fn field(profile: &Profile) -> &str {
    profile.output.keys().next().map_or("", String::as_str)
}

/// Never the model's own words.
fn deed(call: &Call) -> &'static str {
    match call.tool.as_str() {
        "read" | "recall" => "Reading the record",
        "results" => "Reading the results",
        "analyse" => "Computing statistics",
        "suggest" => "Asking the optimiser",
        "propose_change" | "propose_task" | "propose_goal" => "Drafting a proposal",
        _ => "Using a tool",
    }
}

impl Host for Replying<'_> {
    const TAKES_PROSE: bool = true;

    fn endpoint(&self) -> Result<Arc<Endpoint>, Trouble> {
        self.worker.server.models.endpoint()
    }

    async fn save(&self, run: &Run) -> Result<(), Refused> {
        self.show(run, None, false);
        self.worker.save(run, self.leash).await
    }

    async fn call(&self, tool: &str, arguments: Value, profile: &Profile) -> Result<String, Refused> {
        let agent = &self.worker.agent;
        let change = match tool {
            "propose_change" => Change::Revise(Refused::parse(&arguments)?),
            "propose_task" => Change::Ask(agent.addressed(Refused::parse(&arguments)?).await?),
            "propose_goal" => {
                let file = GoalFile::from(Refused::parse::<toolbox::NewGoal>(&arguments)?);
                self.worker.server.found(&file)?;
                Change::Create { id: system::goal_id(&system::secret()), file: file.into() }
            }
            _ => return toolbox::as_member(agent, tool, arguments, profile).await,
        };
        self.propose(change).await
    }

    async fn stopped(&self) {
        let goes_on = |turn: Turn| turn.note == self.turn && !turn.stopping;
        self.worker.goal.until(|goal| !goal.turn_of(self.worker.member).is_some_and(goes_on)).await
    }

    fn hears(&self, run: &Run, text: &str) {
        // Reading it costs its length each time, and a note holds no more.
        if text.len() <= 4 * limits::TEXT_CHARS {
            self.show(
                run,
                Some(opening_field(text, field(&run.profile)).unwrap_or_default()),
                !text.is_empty(),
            );
        }
    }

    fn flaw_in(&self, answer: &std::collections::BTreeMap<String, String>) -> Option<String> {
        answer.values().all(|text| text.trim().is_empty()).then(|| "It was empty.".into())
    }
}
