//! `atelier model`: language models as members, run by the server or here.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use atelier_api::{AddModel, Receipt};
use clap::{Args, Subcommand};

use super::{connection::Connection, identity::Identity, print, print_either};
use crate::{
    client::goal_path,
    model::{Endpoint, Journal, Local, Prices, Profile, Run},
};

const LEASE_S: u32 = 120;

#[derive(Subcommand)]
pub enum Model {
    /// Asks the endpoint one short question, and says what came back.
    Test(Address),
    /// Adds a model that the server runs, at the endpoint in its settings.
    Add {
        goal: String,
        /// A profile's name. In a campaign, the model takes the seat of the profile's role.
        profile: String,
        /// The default comes from the profile.
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        connection: Connection,
    },
    /// Prints a built-in profile, to copy and edit.
    Profile {
        /// scientist, planner, analyst, critic or reviewer.
        name: String,
    },
    /// Has the model act as a joined member, whenever something waits for it.
    Work {
        /// A built-in profile's name, or a file.
        profile: String,
        /// Ends after this many runs.
        #[arg(long, value_name = "COUNT", default_value_t = 100)]
        runs: usize,
        /// Gives a run that paused at its budget its segments again.
        #[arg(long = "continue")]
        go_on: bool,
        #[command(flatten)]
        address: Address,
        #[command(flatten)]
        identity: Identity,
    },
    /// Lists a member's runs, with their calls, tokens and cost.
    Runs {
        /// Prints each run's whole record.
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        identity: Identity,
    },
}

#[derive(Args)]
pub struct Address {
    /// As in http://localhost:11434/v1. Its key, if it has one, goes in ATELIER_MODEL_KEY.
    #[arg(long, value_name = "URL", env = "ATELIER_MODEL_URL")]
    endpoint: String,
    /// The model's name there.
    #[arg(long, value_name = "NAME", env = "ATELIER_MODEL")]
    model: String,
    /// How long the endpoint may be silent.
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=3_600))]
    timeout: u64,
    /// What a million tokens cost, for an estimate where the endpoint gives no cost.
    #[arg(long, num_args = 2, value_names = ["IN", "OUT"])]
    prices: Vec<f64>,
}

impl Model {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Test(address) => print(&address.open()?.test().await?),
            Self::Add { goal, profile, name, connection } => {
                let _: Receipt = connection
                    .open()?
                    .post(&format!("{}/models", goal_path(&goal)), &AddModel { profile, name })
                    .await?;
                print("The model has joined. The server runs it.")
            }
            Self::Profile { name } => print(Profile::text(&name)?.trim_end()),
            Self::Runs { json, identity } => {
                let runs = Journal { home: identity.home()?, goal: identity.agent()?.goal }.runs()?;
                let words = || runs.iter().map(Run::to_string).reduce(|all, run| format!("{all}\n{run}"));
                print_either(json, &runs, || words().unwrap_or("No runs yet.".into()))
            }
            Self::Work { profile, runs, go_on, address, identity } => {
                let profile = Profile::parse(&Profile::text(&profile)?).with_context(|| profile.clone())?;
                let (endpoint, home) = (address.open()?.into(), identity.home()?);
                // Only a member with a folder has an outbox that outlasts a restart.
                let agent = Arc::new(identity.at_home()?.attended(LEASE_S));
                let _lock = home.sole_worker(&agent.goal)?;
                tokio::spawn(agent.clone().keep_leases_for_ever());
                let journal = Journal { home, goal: agent.goal.clone() };
                Local { agent, endpoint, profile, journal }
                    .serve(runs, go_on, |run| drop(print(&run.to_string())))
                    .await
            }
        }
    }
}

impl Address {
    fn open(self) -> Result<Endpoint> {
        let key = std::env::var("ATELIER_MODEL_KEY").unwrap_or_default();
        let mut endpoint =
            Endpoint::new(&self.endpoint, self.model, &key, Duration::from_secs(self.timeout))?;
        endpoint.prices = self.prices.last_chunk().map(|&[input, output]| Prices { input, output });
        Ok(endpoint)
    }
}
