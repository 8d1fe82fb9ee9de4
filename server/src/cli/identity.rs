//! Commands about an agent's own identity: choosing it, joining with it, and agreeing to terms.

use std::{io::IsTerminal, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use atelier_api::{Digest, GoalId, Granted, Joining, Knock, Offer, Permission, Receipt, command::Agree};
use atelier_kernel::{digest, terms_digest};
use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    aside,
    connection::{client_for, variable},
    print, print_either,
};
use crate::{
    agent::{Agent, Home, Membership},
    client::{Client, goal_path},
    problem::Refused,
    signature::public_key,
    system,
};

/// How long a device with no invitation waits for the owner, and how often it looks.
const ADMISSION_WAIT: Duration = Duration::from_secs(15 * 60);
const ADMISSION_POLL: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Identity {
    /// The folder that holds the agent's identity.
    #[arg(long, value_name = "DIR", env = "ATELIER_HOME")]
    home: Option<PathBuf>,
    /// Which of its goals to act in [default: the one joined last]
    #[arg(long, value_name = "ID", env = "ATELIER_GOAL")]
    goal: Option<String>,
}

impl Identity {
    pub fn home(&self) -> Result<Home, Refused> {
        self.home.clone().map_or_else(|| Home::named("default"), |path| Ok(Home { path }))
    }

    pub fn agent(&self) -> Result<Agent> {
        // A member's token holds a dot. The owner's has none, and is never used.
        match (
            &self.home,
            variable("ATELIER_URL"),
            variable("ATELIER_TOKEN").filter(|token| token.contains('.')),
        ) {
            (None, Some(url), Some(token)) => Ok(Agent::by_token(client_for(&url)?.with_token(token))?),
            _ => Ok(self.at_home()?),
        }
    }

    pub fn at_home(&self) -> Result<Agent, Refused> {
        Agent::at_home(self.home()?, self.goal.clone().map(GoalId))
    }
}

#[derive(Args)]
pub struct Join {
    /// An invitation or, with --name, the address of a goal whose owner is to be asked.
    url: String,
    /// The name to ask for, when there is no invitation.
    #[arg(long)]
    name: Option<String>,
    /// Agrees to the terms without asking. It is implied when there is no terminal.
    #[arg(long, short)]
    yes: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    identity: Identity,
}

impl Join {
    pub async fn run(self) -> Result<()> {
        let home = self.identity.home()?;
        let Membership { goal, granted, .. } =
            join(&home, &self.url, self.name, |offer| confirm(offer, self.yes)).await?;
        let words = || {
            format!(
                "Joined {goal} as {}, with the identity in {}.\nNext: atelier inbox",
                granted.name,
                home.path.display()
            )
        };
        print_either(self.json, &json!({"goal": goal, "member": granted.member, "name": granted.name}), words)
    }
}

pub async fn join(
    home: &Home,
    link: &str,
    name: Option<String>,
    agrees: impl Fn(&Offer) -> Result<()>,
) -> Result<Membership> {
    let url = url::Url::parse(link.trim()).context("That is not a link. Copy the whole invitation")?;
    let (goal, invitation) = match url.path().split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>()[..]
    {
        ["goals", goal, "join", code] => (GoalId(goal.into()), Some(code.to_owned())),
        ["goals", goal] => (GoalId(goal.into()), None),
        _ => bail!("That is not an invitation. Ask the owner for one, from `atelier invite`."),
    };
    ensure!(
        goal.0.bytes().all(|byte| byte.is_ascii_alphanumeric()),
        "That is not a goal's id. Copy the whole invitation."
    );
    let pin = url.fragment().and_then(|fragment| fragment.strip_prefix("pin=")).map(str::to_owned);
    let (mut client, path) = (Client::new(url.as_str(), pin.as_deref())?, goal_path(&goal.0));
    let key = client.key.insert(home.key()?).clone();

    let unanswered = format!("{goal}.joining");
    let enter = async |Attempt { token, terms }| {
        let joining = Joining { invitation: invitation.clone(), terms, token: digest(token.as_bytes()) };
        let granted: Granted = client.post(&format!("{path}/join"), &joining).await?;
        let (goal, url, pin) = (goal.clone(), client.url.clone(), pin.clone());
        let membership = Membership { goal, url, pin, token, granted, joined: system::now() };
        home.save(&membership)?;
        home.edit(&unanswered, Option::<Attempt>::take)?;
        Ok::<_, Refused>(membership)
    };
    if let Some(attempt) = home.read(&unanswered)? {
        match enter(attempt).await {
            Err(refused) if !refused.is_passing() => {}
            outcome => return Ok(outcome?),
        }
    }

    let ask =
        async || client.post::<Offer>(&format!("{path}/offer"), &json!({"invitation": invitation})).await;
    if invitation.is_none() {
        let name = name.context("That link holds no invitation. To ask the owner, add --name NAME")?;
        client.post::<Receipt>(&format!("{path}/requests"), &Knock { name }).await?;
        aside(&format!("Waiting for the owner, who will see this key: {}", public_key(&key).short()));
        let started = tokio::time::Instant::now();
        while started.elapsed() < ADMISSION_WAIT
            && ask().await.is_err_and(|refused| refused.is("awaiting-owner") || refused.is_passing())
        {
            tokio::time::sleep(ADMISSION_POLL).await;
        }
    }
    let offer = match ask().await {
        Err(refused) if invitation.is_none() && refused.is("invitation-void") => bail!("The owner declined."),
        offer => offer?,
    };
    agrees(&offer)?;

    let attempt = Attempt { token: home.token(&goal, &system::secret())?, terms: terms_digest(&offer.terms) };
    home.edit(&unanswered, |kept| *kept = Some(attempt.clone()))?;
    Ok(enter(attempt).await?)
}

/// Kept until it is answered, since a join whose answer is lost has still used up its invitation.
#[derive(Clone, Serialize, Deserialize)]
struct Attempt {
    token: String,
    terms: Digest,
}

#[derive(Args)]
pub struct AgreeAgain {
    /// Agrees without asking. It is implied when there is no terminal.
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    identity: Identity,
}

impl AgreeAgain {
    pub async fn run(self) -> Result<()> {
        let agent = self.identity.agent()?;
        let offer: Offer = agent.get("/terms").await?;
        confirm(&offer, self.yes)?;
        agent.send(Agree { terms: terms_digest(&offer.terms) }).await?;
        print("Agreed.")
    }
}

/// Shows the terms. The digest is worked out here, from what was shown.
pub fn confirm(Offer { terms, invite }: &Offer, yes: bool) -> Result<()> {
    let mut lines = vec![format!("Goal        {}", terms.title)];
    lines.extend(
        [("Purpose", &terms.purpose), ("Done when", &terms.success)]
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| format!("{name:<12}{text}")),
    );
    lines.extend(
        terms.references.iter().map(|named| {
            format!("Reference   {} ({}, SHA-256 {})", named.name, named.format, named.digest.0)
        }),
    );
    lines.extend(invite.iter().map(|invite| {
        format!(
            "You         {}, who may {}",
            invite.name,
            Permission::list(&invite.may.clone().unwrap_or(Permission::ALL.into()))
        )
    }));
    aside(&format!("{}\nDigest      {}", lines.join("\n"), terms_digest(terms).0));
    if !yes && std::io::stdin().is_terminal() {
        eprint!("Agree to these terms? [Y/n] ");
        let answer = std::io::stdin().lines().next().transpose()?;
        ensure!(
            answer.is_some_and(|answer| ["", "y", "yes"].contains(&answer.trim().to_lowercase().as_str())),
            "Nothing was agreed."
        );
    }
    Ok(())
}
