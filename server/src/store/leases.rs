//! Which process runs each goal's drivers. No clock is compared with another's.

use std::collections::{BTreeMap, BTreeSet};

use atelier_api::GoalId;
use atelier_kernel::Duty;
use sqlx::AssertSqlSafe;

use super::{Result, Store};

/// So that the living share out a dead server's goals.
const CLAIMED_AT_ONCE: usize = 1_000;

impl Store {
    /// Shows that `server` is alive, and gives every server's count.
    pub async fn beat(&self, server: &str) -> Result<Vec<(String, i64)>> {
        let sql = "INSERT INTO servers VALUES ($1, 0) ON CONFLICT (id) DO UPDATE SET beat = servers.beat + 1";
        sqlx::query(sql).bind(server).execute(&self.writing).await?;
        Ok(sqlx::query_as("SELECT id, beat FROM servers").fetch_all(&self.readers).await?)
    }

    /// Removes a server, unless it has beaten since `last`.
    pub async fn bury(&self, server: &str, last: i64) -> Result<()> {
        sqlx::query("DELETE FROM servers WHERE id = $1 AND beat <= $2")
            .bind(server)
            .bind(last)
            .execute(&self.writing)
            .await?;
        Ok(())
    }

    /// Frees what is not needed or has no living holder, and takes whatever is free of these duties.
    pub async fn claim(
        &self,
        server: &str,
        duties: &BTreeSet<Duty>,
    ) -> Result<BTreeMap<GoalId, BTreeSet<Duty>>> {
        let free = "DELETE FROM leases WHERE holder NOT IN (SELECT id FROM servers) \
            OR (holder = $1 AND goal NOT IN (SELECT id FROM goals WHERE due > 0))";
        let duties: Vec<_> = duties.iter().map(|duty| format!("SELECT '{duty}' AS duty")).collect();
        // In one statement and one order, so that a goal's duties stay together.
        let take = format!(
            "INSERT INTO leases SELECT id, duty, $1 FROM goals, ({}) AS duties WHERE due > 0 \
            AND NOT EXISTS (SELECT 1 FROM leases WHERE goal = id AND leases.duty = duties.duty) \
            ORDER BY id, duty LIMIT {CLAIMED_AT_ONCE} ON CONFLICT DO NOTHING",
            duties.join(" UNION ALL ")
        );
        for sql in [free.into(), take] {
            sqlx::query(AssertSqlSafe(sql)).bind(server).execute(&self.writing).await?;
        }
        let held = sqlx::query_as::<_, (String, String)>("SELECT goal, duty FROM leases WHERE holder = $1");
        let mut by_goal = BTreeMap::<_, BTreeSet<_>>::new();
        for (goal, duty) in held.bind(server).fetch_all(&self.readers).await? {
            by_goal.entry(GoalId(goal)).or_default().extend(duty.parse::<Duty>());
        }
        Ok(by_goal)
    }

    pub async fn duties(&self, server: &str, goal: &GoalId) -> Result<BTreeSet<Duty>> {
        let query =
            sqlx::query_scalar::<_, String>("SELECT duty FROM leases WHERE goal = $1 AND holder = $2");
        Ok(query
            .bind(&goal.0)
            .bind(server)
            .fetch_all(&self.readers)
            .await?
            .iter()
            .flat_map(|duty| duty.parse())
            .collect())
    }
}
