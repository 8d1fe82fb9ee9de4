//! `atelier verify`: checks a goal's signatures and digests from its database alone.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result, ensure};
use atelier_api::{Command, Content, Digest, GoalId, GrantId, WallTime};
use atelier_kernel::{Actor, Changes, Event, Goal, Input, digest};
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::{data::Database, print_either};
use crate::{signature::Proof, store::Store};

#[derive(Args)]
pub struct Verify {
    /// The goal's id.
    goal: String,
    #[command(flatten)]
    database: Database,
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Checked {
    events: usize,
    artifacts: usize,
    signed_acts: usize,
    /// By bearer-only seats. People and built-in members sign nothing either.
    unsigned_acts: usize,
}

impl Verify {
    pub async fn run(self) -> Result<()> {
        let (store, source) = self.database.read().await?;
        let mut log: Vec<(Event, WallTime)> = vec![];
        store.replay(&self.goal, (0, i64::MAX as u64), |event, at| log.push((event, at))).await?;
        ensure!(!log.is_empty(), "There is no goal {} in {source}. Check the id, and --data.", self.goal);

        let (mut goal, mut checked) =
            (Goal::blank(GoalId(self.goal)), Checked { events: log.len(), ..Default::default() });
        for (index, (event, at)) in log.iter().enumerate() {
            let place = || format!("Event {} ({}) does not verify", index + 1, event.kind());
            if let Some(artifact) = event.artifact() {
                stored(&store, goal.id(), artifact).await.with_context(place)?;
                checked.artifacts += 1;
            }
            match event.witness() {
                // Deciding a signed act again has already applied its events.
                _ if goal.seq() > index as u64 => {}
                Some((grant, Some(proof))) => {
                    decide_again(&store, &mut goal, (grant, proof), &log[index..])
                        .await
                        .with_context(place)?;
                    checked.signed_acts += 1;
                }
                witness => {
                    let signs = |grant| goal.credential_for(grant).is_none_or(|seat| seat.key.is_some());
                    ensure!(
                        !witness.is_some_and(|(grant, _)| signs(grant)) && !goal.must_be_signed(event),
                        "{}: its signature is missing",
                        place()
                    );
                    checked.unsigned_acts += usize::from(witness.is_some());
                    goal.apply(event, *at, &mut Changes::default());
                }
            }
        }
        let Checked { events, artifacts, signed_acts, unsigned_acts } = checked;
        let words = || {
            format!(
                "The log holds. Events: {events}. Signed acts: {signed_acts}. Artifacts: {artifacts}. Unsigned acts by bearer-only seats: {unsigned_acts}."
            )
        };
        print_either(self.json, &checked, words)
    }
}

async fn stored(store: &Store, id: &GoalId, named: &Digest) -> Result<Vec<u8>> {
    let bytes =
        store.artifact(id, named).await.with_context(|| format!("the bytes of {} are missing", named.0))?;
    ensure!(digest(&bytes) == *named, "the bytes of {} have been changed", named.0);
    Ok(bytes)
}

/// The signed request must be sound, and deciding it must give exactly the events that follow.
async fn decide_again(
    store: &Store,
    goal: &mut Goal,
    (grant, named): (GrantId, &Digest),
    log: &[(Event, WallTime)],
) -> Result<()> {
    let (proof, at): (Proof, _) =
        (serde_json::from_slice(&stored(store, goal.id(), named).await?)?, log[0].1);
    let seat = goal.credential_for(grant).context("its grant does not exist")?;
    ensure!(seat.key == Some(proof.verify(at)?.key), "another key signed it");
    let route =
        proof.uri.split('?').next().and_then(|uri| uri.split_once(&format!("/api/goals/{}/", goal.id())));
    let (_, route) = route.context("it was signed for another goal")?;
    let body: Value = serde_json::from_str(if proof.body.is_empty() { "{}" } else { &proof.body })?;
    let command: Command =
        serde_json::from_value(json!({route.strip_prefix("commands/").unwrap_or("note"): body}))?;

    let mut quoted = BTreeMap::new();
    for version in command.quotes() {
        quoted.insert(
            version,
            serde_json::from_slice::<Arc<Content>>(
                &stored(store, goal.id(), goal.digest_of(version)?).await?,
            )?,
        );
    }
    let by = Actor { member: seat.member, grant: Some(grant), proof: Some(named.clone()) };
    let events = goal.execute(Input::Command { by, command, quoted }, at)?.events;
    let logged: Vec<_> = log.iter().take(events.len()).map(|(event, _)| event).collect();
    ensure!(json!(events) == json!(logged), "the log does not say what was signed");
    Ok(())
}
