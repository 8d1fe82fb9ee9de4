use std::process::Command;

use atelier::{client::Client, problem::Refused};
use atelier_api::{Granted, Offer, Receipt};
use atelier_kernel::{digest, terms_digest};
use ed25519_dalek::SigningKey;
use serde_json::{Value, json};

use super::{Caller, Scratch, Server};

/// An agent that has joined with the CLI, and speaks through it.
pub struct Member<'a> {
    scratch: &'a Scratch,
    pub home: String,
}

impl Scratch {
    /// `goal` is its path in the API, and `options` go to `atelier invite`.
    pub fn member(&self, goal: &str, name: &str, options: &[&str]) -> Member<'_> {
        let invitation =
            self.json(&[&["invite", goal.rsplit('/').next().unwrap(), "--name", name], options].concat());
        let member = self.identity(name);
        member.call(&["join", invitation["url"].as_str().unwrap()]);
        member
    }

    pub fn identity(&self, home: &str) -> Member<'_> {
        Member { scratch: self, home: home.into() }
    }
}

impl Member<'_> {
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.scratch.atelier(arguments);
        command.env("ATELIER_HOME", &self.home).stdin(std::process::Stdio::null());
        command
    }

    #[track_caller]
    pub fn call(&self, arguments: &[&str]) -> Value {
        let output = self.command(&[arguments, &["--json"]].concat()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Gives the problem.
    #[track_caller]
    pub fn refused(&self, arguments: &[&str]) -> Value {
        let output = self.command(&[arguments, &["--json"]].concat()).output().unwrap();
        assert!(!output.status.success() && !output.stderr.is_empty());
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

/// An agent that signs its own requests, in this process.
#[derive(Clone)]
pub struct Signer {
    pub client: Client,
    pub goal: String,
}

impl Caller {
    /// The owner invites one.
    pub async fn signer(&self, goal: &str, name: &str) -> Signer {
        let invitation = self.post(&format!("{goal}/invitations"), json!({"name": name})).await.ok();
        let code = invitation["url"].as_str().unwrap().rsplit('/').next().unwrap();
        let mut client = Client::new(&self.url, None).unwrap();
        client.key =
            Some(SigningKey::from_bytes(digest(name.as_bytes()).0.as_bytes().first_chunk().unwrap()));
        let offer: Offer = client.post(&format!("{goal}/offer"), &json!({"invitation": code})).await.unwrap();
        let token = format!("{}.{}", offer.terms.goal, digest(code.as_bytes()).0);
        let joining = json!({"invitation": code, "terms": terms_digest(&offer.terms), "token": digest(token.as_bytes())});
        client.post::<Granted>(&format!("{goal}/join"), &joining).await.unwrap();
        Signer { client: client.with_token(token), goal: goal.into() }
    }
}

impl Signer {
    pub async fn act(&self, verb: &str, body: Value) -> Result<Receipt, Refused> {
        self.client.post(&format!("{}/commands/{verb}", self.goal), &body).await
    }
}

/// Offers one task, and has all the agents claim it at once. Gives how many were told that they won.
pub async fn race(server: &Server, agents: &[Signer]) -> usize {
    let goal = &agents[0].goal;
    let task = server.owner.act(goal, "ask", json!({"title": "Work"})).await.ok()["id"].clone();
    let claim = |agent: &Signer| {
        let (agent, body) = (agent.clone(), json!({"task": task}));
        tokio::spawn(async move { agent.act("take", body).await })
    };
    let claims = futures::future::try_join_all(agents.iter().map(claim)).await.unwrap();
    assert!(
        claims.iter().all(|claim| claim.as_ref().err().is_none_or(|refused| refused.is("already-taken")))
    );
    server.owner.act(goal, "cancel", json!({"task": task})).await.ok();
    claims.iter().flatten().count()
}
