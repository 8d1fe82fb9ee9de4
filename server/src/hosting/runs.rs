//! The stored record of each hosted run, and how the owner reads it.

use atelier_api::{GoalId, MemberId, wording};
use atelier_app::RunReport;
use atelier_kernel::Hosted;
use serde::{Deserialize, Serialize};

use crate::{
    http::Server,
    hub::Failure,
    model::{CallState, Ending, Limit, Profile, Run, Step},
    problem::Refused,
};

/// Where an explanation's runs are kept, since no member makes them.
pub(super) const NO_MEMBER: MemberId = MemberId(0);

const SHOWN_CHARS: usize = 4_000;

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// None for an explanation.
    pub member: Option<MemberId>,
    pub(super) leash: Leash,
    #[serde(flatten)]
    pub run: Run,
}

/// When a person last let the model go on.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Leash {
    /// The member's own `added` and `continued`, as they were then.
    added: u64,
    continued: u32,
    pub after_run: u32,
}

impl Leash {
    /// Since the last run was saved, continuing the model gives that run its budget again, and removing it ends that run.
    pub fn resume(last: Option<Record>, hosted: &Hosted, profile: &Profile) -> (Option<Run>, Self) {
        let fresh = Self { added: hosted.added, continued: hosted.continued, after_run: 0 };
        let Some(Record { mut run, leash, .. }) = last else { return (None, fresh) };
        if (leash.added, leash.continued) == (fresh.added, fresh.continued) {
            return (Some(run), leash);
        }
        run.go_on(profile);
        if leash.added != fresh.added {
            run.ending.get_or_insert(Ending::Stopped);
        }
        let leash = Self { after_run: run.number, ..fresh };
        (Some(run), leash)
    }
}

pub(super) async fn save(
    server: &Server,
    goal: &GoalId,
    member: Option<MemberId>,
    run: &Run,
    leash: Leash,
) -> Result<(), Refused> {
    let (key, record) =
        ((goal, member.unwrap_or(NO_MEMBER), run.number), Record { member, leash, run: run.clone() });
    Ok(server.hub.store.save_model_run(key, run.started, &record).await.map_err(Failure::Unconfirmed)?)
}

impl Record {
    pub fn report(&self, names: &[String]) -> RunReport {
        let Run { profile, started, tools, opening, earlier, steps, .. } = &self.run;
        let mut models: Vec<_> =
            self.run.replies().map(|reply| format!("{} at {}", reply.model, reply.endpoint)).collect();
        models.dedup();
        let facts = [
            ("Profile", format!("{} v{}", profile.name, profile.version)),
            ("Model", models.join(", then ")),
        ];
        let reminder = earlier.iter().map(|said| said.text.as_str()).collect::<Vec<_>>().join("\n\n");
        let shown = [
            ("The conversation that it was reminded of".to_owned(), reminder),
            ("What it was shown".into(), opening.clone()),
        ];
        let steps =
            shown.into_iter().filter(|(_, text)| !text.is_empty()).chain(steps.iter().flat_map(lines));
        let steps =
            steps.chain([("Technical details".into(), format!("The digest of its tools: {}", tools.0))]);
        RunReport {
            by: self.member.and_then(|member| names.get(member.index())).unwrap_or(&profile.name).clone(),
            started: *started,
            usage: self.run.usage().map_or("No tokens".into(), |usage| usage.to_string()),
            outcome: wording::excerpt(&self.run.outcome(), 300),
            facts: facts
                .into_iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name.into(), value))
                .collect(),
            steps: steps.map(|(title, text)| (title, wording::excerpt(&text, SHOWN_CHARS))).collect(),
        }
    }
}

fn lines(step: &Step) -> Vec<(String, String)> {
    match step {
        Step::Reply(reply) if reply.calls.is_empty() => vec![("Answered".into(), reply.text.clone())],
        Step::Reply(reply) => {
            let line = |call: &crate::model::Call| {
                let state = match call.state {
                    CallState::Waiting => "not made yet",
                    CallState::Started => "under way",
                    CallState::Done(_) => "done",
                    CallState::Refused(_) => "refused",
                    CallState::Invalid(_) => "invalid",
                    CallState::Interrupted => "interrupted",
                };
                (
                    format!("Called {}: {state}", wording::excerpt(&call.tool, 40)),
                    format!("{}\n\n{}", call.arguments, call.result()),
                )
            };
            reply.calls.iter().map(line).collect()
        }
        Step::Trouble(trouble) => vec![(trouble.kind.words().into(), trouble.detail.clone())],
        Step::Repair(flaw) => vec![("Asked to mend its answer".into(), flaw.clone())],
        Step::Checkpoint(saved) => {
            let limit = if saved.limit == Limit::Context { "context" } else { "task budget" };
            let spent = format!(
                "The segment spent {} and {}.",
                wording::count(saved.tokens, "token"),
                wording::count(saved.calls, "call")
            );
            vec![(format!("Checkpoint, at the limit of its {limit}"), spent)]
        }
    }
}
