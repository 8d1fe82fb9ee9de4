//! An outside member's side: its identity, and the verbs that the CLI and MCP share.
//!
//! It fills in what an agent should not have to think about: renewals, leases and retries.

mod git;
mod home;
mod mcp;
mod next;
pub mod spool;
pub mod tools;
mod verbs;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use atelier_api::{Command, GoalId, Granted, Receipt, Renewal, TaskId, VersionId, WallTime, command::Take};
use atelier_kernel::digest;
pub use home::{Home, Membership};
pub use mcp::Tools;
pub use next::Reply;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
pub use verbs::finding;

use crate::{
    client::{Client, goal_path},
    problem::Refused,
    system,
};

/// The pauses before a send is tried again.
const RETRIES: [Duration; 3] = [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(3)];

/// For a client that runs only when it is called, and so cannot renew in between.
const UNATTENDED_LEASE_S: u32 = 30 * 60;

/// How often a waiting worker looks for a pause or its end, and how soon it tries a lost link again.
pub const GLANCE: Duration = Duration::from_secs(2);
pub const LONG_POLL_S: u64 = 50;

pub struct Agent {
    pub goal: GoalId,
    client: Client,
    /// None for a bearer-only grant, whose memory is not kept on disk.
    home: Option<Home>,
    memory: Mutex<Memory>,
    lease_seconds: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Memory {
    /// That of the last inbox that was handed over.
    cursor: Option<String>,
    last_read: Option<VersionId>,
    leases: BTreeMap<u32, HeldLease>,
    /// Commands that may not have arrived, oldest first.
    outbox: Vec<Unsent>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct HeldLease {
    number: u32,
    /// None once it is lost. Its number is kept, so that a late result is known for what it is.
    renew_at: Option<WallTime>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Unsent {
    key: String,
    command: Command,
}

impl Agent {
    /// With no `goal`, it is the one that was joined last.
    pub fn at_home(home: Home, goal: Option<GoalId>) -> Result<Self, Refused> {
        let Membership { goal, url, pin, .. } = home.membership(goal.as_ref())?;
        let mut client = Client::new(&url, pin.as_deref())?;
        client.key = Some(home.key()?);
        Ok(Self {
            goal,
            client,
            home: Some(home),
            memory: Mutex::default(),
            lease_seconds: UNATTENDED_LEASE_S,
        })
    }

    pub fn by_token(client: Client) -> Result<Self, Refused> {
        let Some((goal, _)) = client.token.as_deref().and_then(|token| token.split_once('.')) else {
            let remedy =
                "Use `atelier join`, or a token from `atelier invite GOAL --name NAME --bearer-only`.";
            return Err(Refused::locally(
                "The verbs need a member's own identity. They never act as the owner.",
                remedy,
            ));
        };
        Ok(Self::through(GoalId(goal.into()), client))
    }

    /// For a client that needs no key and no renewal.
    pub fn through(goal: GoalId, client: Client) -> Self {
        Self { goal, client, home: None, memory: Mutex::default(), lease_seconds: UNATTENDED_LEASE_S }
    }

    /// For a process that stays, and calls `keep_leases`. If it dies, its tasks are soon free.
    pub fn attended(self, lease_seconds: u32) -> Self {
        Self { lease_seconds, ..self }
    }

    pub fn path(&self, rest: &str) -> String {
        goal_path(&self.goal.0) + rest
    }

    /// A client whose grant is fresh.
    pub async fn client(&self) -> Result<Client, Refused> {
        let Some(home) = &self.home else { return Ok(self.client.clone()) };
        let membership = home.membership(Some(&self.goal))?;
        let client = self.client.clone().with_token(membership.token.clone());
        if membership.granted.renew_at.is_none_or(|at| system::now() < at) {
            return Ok(client);
        }
        let token = home.token(&self.goal, &membership.token)?;
        let granted: Granted =
            client.post(&self.path("/renew"), &Renewal { token: digest(token.as_bytes()) }).await?;
        home.save(&Membership { token: token.clone(), granted, ..membership })?;
        Ok(client.with_token(token))
    }

    pub async fn get<T: serde::de::DeserializeOwned>(&self, rest: &str) -> Result<T, Refused> {
        self.client().await?.get(&self.path(rest)).await
    }

    fn remember<T>(&self, change: impl FnOnce(&mut Memory) -> T) -> Result<T, Refused> {
        let mut memory = self.memory.lock();
        match &self.home {
            Some(home) => home.edit(&format!("{}.memory", self.goal), change),
            None => Ok(change(&mut memory)),
        }
    }

    /// Sends a command exactly once. If its fate is unknown it stays in the outbox, for the next call.
    pub async fn send(&self, command: impl Into<Command>) -> Result<Receipt, Refused> {
        let command = command.into();
        let unsent = self.remember(|memory| {
            let earlier = memory.outbox.iter().find(|unsent| unsent.command == command).cloned();
            earlier
                .unwrap_or_else(|| memory.outbox.push_mut(Unsent { key: system::secret(), command }).clone())
        })?;
        self.flush(Some(&unsent)).await?;
        let mut outcome = self.deliver(&unsent).await;
        for pause in RETRIES {
            if outcome.as_ref().is_err_and(Refused::is_passing) {
                tokio::time::sleep(pause).await;
                outcome = self.deliver(&unsent).await;
            }
        }
        outcome.map_err(|refused| if refused.is_passing() { refused.kept_in_the_outbox() } else { refused })
    }

    /// Sends what earlier calls left behind, up to `until`. Says what was refused.
    async fn flush(&self, until: Option<&Unsent>) -> Result<(), Refused> {
        for earlier in self
            .remember(|memory| memory.outbox.clone())?
            .iter()
            .take_while(|earlier| Some(*earlier) != until)
        {
            match self.deliver(earlier).await {
                Err(refused) if refused.is_passing() && until.is_some() => {
                    return Err(refused.kept_in_the_outbox());
                }
                Err(refused) if refused.is_passing() => return Err(refused),
                Err(mut refused) => {
                    refused.0.detail = format!(
                        "An earlier `{}` from your outbox was refused. {}",
                        earlier.command.verb(),
                        refused.0.detail
                    );
                    return Err(if until.is_some() { refused.kept_in_the_outbox() } else { refused });
                }
                Ok(_) => {}
            }
        }
        Ok(())
    }

    async fn deliver(&self, unsent: &Unsent) -> Result<Receipt, Refused> {
        let path = self.path(&format!("/commands/{}", unsent.command.verb()));
        let outcome = async {
            self.client().await?.post_once::<Receipt>(&path, &unsent.command.body(), &unsent.key).await
        }
        .await;
        if outcome.as_ref().is_err_and(Refused::is_passing) {
            return outcome;
        }
        self.remember(|memory| {
            memory.outbox.retain(|other| other.key != unsent.key);
            match (&unsent.command, &outcome) {
                (Command::Take(take), Ok(Receipt { id: Some(number), .. })) => {
                    memory.leases.insert(
                        take.task.0,
                        HeldLease { number: *number, renew_at: Some(self.renewal_time()) },
                    );
                }
                (Command::Done(done), outcome)
                    if outcome.as_ref().err().is_none_or(|refused| refused.is("late-result")) =>
                {
                    memory.leases.remove(&done.task.0);
                }
                (Command::Fail(fail), _) => drop(memory.leases.remove(&fail.task.0)),
                _ => {}
            }
        })?;
        outcome
    }

    fn renewal_time(&self) -> WallTime {
        WallTime(system::now().0 + 1_000 * u64::from(self.lease_seconds) / 3)
    }

    /// Renews the leases that are due.
    async fn renew_leases(&self) -> Result<(), Refused> {
        for (task, held) in self.remember(|memory| memory.leases.clone())? {
            if held.renew_at.is_none_or(|at| system::now() < at) {
                continue;
            }
            let renewal = Take {
                lease: Some(held.number),
                seconds: Some(self.lease_seconds),
                ..Take::plainly(TaskId(task))
            };
            let renew_at =
                match self.client().await?.post::<Receipt>(&self.path("/commands/take"), &renewal).await {
                    Ok(_) => Some(self.renewal_time()),
                    Err(refused) if refused.is_passing() => return Err(refused),
                    Err(refused) if refused.awaits_a_person() => continue,
                    Err(_) => None,
                };
            let same = |now: &&mut HeldLease| now.number == held.number;
            self.remember(|memory| {
                memory.leases.get_mut(&task).filter(same).map(|now| now.renew_at = renew_at)
            })?;
        }
        Ok(())
    }

    /// Renews leases until the one on `watched` is lost, or the agent is shut out.
    pub async fn keep_leases(&self, watched: Option<TaskId>) {
        let is_lost = |memory: &mut Memory| {
            watched.is_some_and(|task| memory.leases.get(&task.0).is_none_or(|held| held.renew_at.is_none()))
        };
        loop {
            tokio::time::sleep(Duration::from_secs(self.lease_seconds.into()) / 8).await;
            let renewed = self.renew_leases().await;
            if renewed.and_then(|()| self.remember(is_lost)).unwrap_or_else(|refused| !refused.is_passing()) {
                return;
            }
        }
    }

    pub async fn keep_leases_for_ever(self: Arc<Self>) {
        loop {
            self.keep_leases(None).await;
        }
    }

    /// Whether this seat took the task, and has not yet said what became of it.
    pub fn took(&self, task: TaskId) -> Result<bool, Refused> {
        self.remember(|memory| memory.leases.contains_key(&task.0))
    }

    pub fn let_go(&self, task: TaskId) -> Result<(), Refused> {
        self.remember(|memory| memory.leases.remove(&task.0)).map(drop)
    }
}
