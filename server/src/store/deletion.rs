//! Deleting a goal: its receipt first, then all that it owns, and its root last. Any part can be done again.

use atelier_api::{DeletionReceipt, GoalId, Holdings};
use sqlx::AssertSqlSafe;

use super::{
    Result, Store, StoreError,
    archive::{DISPOSABLE, OWNED},
    read::parse_all,
};

/// A long log goes a part at a time, so that other goals' commits get in between.
const EVENTS_AT_ONCE: usize = 20_000;

impl Store {
    pub async fn holdings(&self, id: &GoalId) -> Result<Holdings> {
        let count = async |what: &str, table: &str| {
            let query = sqlx::query_scalar::<_, i64>(AssertSqlSafe(format!(
                "SELECT {what} FROM {table} WHERE goal = $1"
            )));
            Ok::<_, StoreError>(query.bind(&id.0).fetch_one(&self.readers).await? as u64)
        };
        Ok(Holdings {
            events: self.head_of(id).await?,
            notes: count("COUNT(*)", "notes").await?,
            artifacts: count("COUNT(*)", "artifacts").await?,
            artifact_bytes: count("COALESCE(SUM(LENGTH(bytes)), 0)", "artifacts").await?,
            model_runs: count("COUNT(*)", "model_runs").await?,
            telemetry_batches: count("COUNT(*)", "observations").await?,
        })
    }

    pub async fn deletion(&self, id: &GoalId) -> Result<Option<DeletionReceipt>> {
        let query = sqlx::query_scalar("SELECT body FROM deletions WHERE goal = $1").bind(&id.0);
        Ok(parse_all(query.fetch_all(&self.readers).await?)?.pop())
    }

    /// From here on the goal does not exist, and nothing can be added to it.
    pub async fn condemn(&self, receipt: &DeletionReceipt) -> Result<()> {
        let query = sqlx::query("INSERT INTO deletions VALUES ($1, $2) ON CONFLICT DO NOTHING");
        query.bind(&receipt.goal.0).bind(serde_json::to_string(receipt)?).execute(&self.writing).await?;
        Ok(())
    }

    /// Finishes every deletion that has been begun.
    pub async fn purge(&self) -> Result<()> {
        let condemned = sqlx::query_scalar::<_, String>("SELECT id FROM goals JOIN deletions ON goal = id");
        for id in condemned.fetch_all(&self.readers).await? {
            let delete = async |table: &str, column: &str, bound: String| {
                let sql = format!(
                    "DELETE FROM {table} WHERE {column} = $1 AND EXISTS (SELECT 1 FROM deletions WHERE goal = $1) {bound}"
                );
                sqlx::query(AssertSqlSafe(sql)).bind(&id).execute(&self.writing).await
            };
            for seq in (0..self.head(&id).await?).step_by(EVENTS_AT_ONCE).skip(1) {
                delete("events", "log", format!("AND seq <= {seq}")).await?;
            }
            let owned = OWNED.iter().map(|table| (table.name, table.goal));
            for (table, column) in DISPOSABLE.map(|table| (table, "goal")).into_iter().chain(owned) {
                delete(table, column, String::new()).await?;
            }
            if self.is_sqlite {
                // The write-ahead log still has the old pages.
                sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.writing).await?;
            }
        }
        Ok(())
    }
}
