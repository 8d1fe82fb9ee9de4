//! The language models that the server runs. Each calls the public API as its member, with no token.

mod chat;
mod explain;
pub mod runs;
mod seats;
mod settings;

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::Result;
use atelier_api::{Halt, MemberId};
use atelier_kernel::{Duty, Input, ModelInput};
use axum::Router;
pub use explain::{explain, explanation_of};
use futures::FutureExt;
pub use settings::Settings;
use tokio::task::JoinSet;

use crate::{
    agent::Agent,
    client::Client,
    http::{Insider, Shared},
    hub::{Failure, LiveGoal},
    model::{Run, Trouble},
    problem::Refused,
};

/// How long to wait after the database fails.
const RETRY: Duration = Duration::from_secs(2);

/// One model in one goal.
struct Worker {
    server: Shared,
    goal: Arc<LiveGoal>,
    member: MemberId,
    agent: Arc<Agent>,
}

/// Keeps one worker for each model that should be running. That follows from each goal's state, so a restart
/// picks them all up.
pub async fn answer_summons(server: Shared, api: Router) {
    let mut summons = server.hub.post.summons.subscribe();
    let (mut working, mut workers) = (HashMap::new(), JoinSet::new());
    // None is for every goal that has anything due.
    let mut summoned = None;
    loop {
        let started = async {
            let ids = match summoned {
                Some(id) => vec![id],
                None => server.hub.store.due_goals().await?,
            };
            let mut outcome = Ok(());
            for id in ids {
                let goal = match server.hub.goal(&id).await {
                    Ok(goal) if goal.holds(Duty::Control) => goal,
                    Ok(_) | Err(Failure::NoSuchGoal) => continue,
                    Err(failure) => return Err(failure),
                };
                let members = goal.read(|goal| goal.running_models().collect::<Vec<_>>()).await;
                for &member in members.iter().flatten() {
                    working.entry((id.clone(), member)).or_insert_with(|| {
                        let client = Client::for_insider(api.clone(), Insider { goal: id.clone(), member });
                        let agent = Agent::through(id.clone(), client).into();
                        workers
                            .spawn(
                                Worker { server: server.clone(), goal: goal.clone(), member, agent }.work(),
                            )
                            .id()
                    });
                }
                outcome = outcome.and(members.map(drop));
            }
            outcome
        };
        let failed = started.await.is_err();
        summoned = tokio::select! {
            () = server.stopping.cancelled() => return,
            () = tokio::time::sleep(RETRY), if failed => None,
            // It may have been wanted again just as it left.
            Some(left) = workers.join_next_with_id() => {
                let task = match left {
                    Ok((task, ())) => task,
                    Err(crash) => tokio::time::sleep(RETRY).map(|()| crash.id()).await,
                };
                working.extract_if(|_, its| *its == task).next().map(|((id, _), _)| id)
            }
            summons = summons.recv() => summons.ok(),
        }
        .filter(|_| !failed);
    }
}

impl Worker {
    /// Does one turn of the chat, or serves a seat until it must wait for a person.
    async fn work(self) {
        let worked = async {
            match self
                .goal
                .read(|goal| Some((goal.hosted(self.member)?.clone(), goal.turn_of(self.member))))
                .await?
            {
                Some((hosted, Some(turn))) => chat::answer(&self, &hosted, turn).await,
                Some((hosted, None)) => seats::serve(&self, &hosted).await,
                None => Ok(()),
            }
        };
        let worked = tokio::select! {
            worked = worked => worked,
            () = self.goal.loses(Duty::Control) => Ok(()),
            () = self.goal.relay_reply() => Ok(()),
        };
        if let Err(error) = worked {
            tracing::error!(goal = %self.goal.id, "{error}");
            tokio::time::sleep(RETRY).await;
        }
    }

    /// A refusal means that a person has acted in the meantime, and the next worker starts from there.
    async fn report(&self, input: ModelInput) -> Result<()> {
        match self.goal.submit_step(Duty::Control, Input::Model(input)).await {
            Ok(_) | Err(Failure::Refused(_)) => Ok(()),
            Err(failure) => Err(failure.into()),
        }
    }

    async fn last_run(&self) -> Result<Option<runs::Record>> {
        Ok(self.server.hub.store.last_model_run(&self.goal.id, self.member).await?)
    }

    /// A run is saved around every tool call, so this is also where a server learns that it has been replaced.
    async fn save(&self, run: &Run, leash: runs::Leash) -> Result<(), Refused> {
        self.goal.confirm_duties().await.map_err(Failure::from)?;
        self.goal.holds(Duty::Control).then_some(()).ok_or(Failure::Deposed)?;
        runs::save(&self.server, &self.goal.id, Some(self.member), run, leash).await
    }
}

/// What the team is told. The endpoint's own words stay in the run's record, which only the owner reads.
fn halt_for(error: &anyhow::Error) -> Halt {
    let reason = error
        .downcast_ref::<Trouble>()
        .map_or_else(|| error.to_string(), |trouble| trouble.kind.words().into());
    Halt { at_budget: false, reason }
}
