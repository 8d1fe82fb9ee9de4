//! `atelier sign-ins`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use atelier_api::{GoalId, MemberId, Roster, SignInRow, wording};
use clap::Args;

use super::{Connection, print};
use crate::{client::goal_path, system};

#[derive(Args)]
pub struct SignIns {
    /// The id of the one to sign out.
    #[arg(long, value_name = "ID")]
    revoke: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

impl SignIns {
    pub async fn run(self) -> Result<()> {
        let client = self.connection.open()?;
        let all: Vec<SignInRow> = match self.revoke {
            Some(id) => client.post(&format!("/api/sign-ins/{id}/revoke"), &serde_json::Map::new()).await?,
            None => client.get("/api/sign-ins").await?,
        };
        let mut rosters = BTreeMap::new();
        for goal in all.iter().flat_map(|row| &row.seats).map(|(goal, _)| goal).collect::<BTreeSet<_>>() {
            // A goal that is being deleted has none.
            rosters.insert(goal, client.get::<Roster>(&format!("{}/team", goal_path(&goal.0))).await.ok());
        }
        let seat = |(goal, member): &(GoalId, MemberId)| match &rosters[goal] {
            Some(Roster { members, terms, .. }) => {
                format!("{} in “{}”", members[member.index()].member.name, terms.title)
            }
            None => format!("member {member} of goal {goal}"),
        };
        let line = |row: &SignInRow| {
            let seats: Vec<_> = row.seats.iter().map(seat).collect();
            let who = if seats.is_empty() { "the owner".into() } else { seats.join(", ") };
            let left = wording::duration(row.expires.0.saturating_sub(system::now().0) / 1_000);
            format!("{}  {who}, for {left} more", row.id)
        };
        let lines: Vec<_> = all.iter().map(line).collect();
        print(&if lines.is_empty() { "No browser is signed in.".into() } else { lines.join("\n") })
    }
}
