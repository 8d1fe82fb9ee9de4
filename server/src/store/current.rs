//! Rows that are overwritten outside the log. They are never replayed, and no rule reads them.

use atelier_api::{GoalId, MemberId, WallTime};
use serde::{Serialize, de::DeserializeOwned};

use super::{Result, Store, StoreError, read::parse_all};

impl Store {
    /// With its revision.
    pub async fn current<T: DeserializeOwned>(&self, scope: &str, name: &str) -> Result<Option<(T, u64)>> {
        let query = sqlx::query_as::<_, (String, i64)>(
            "SELECT body, revision FROM current_rows WHERE scope = $1 AND name = $2",
        );
        let row = query.bind(scope).bind(name).fetch_optional(&self.readers).await?;
        row.map(|(body, revision)| Ok((serde_json::from_str(&body)?, revision as u64))).transpose()
    }

    /// Writes the revision after `follows`, which is 0 for a new row. It is stale if another writer has done so.
    pub async fn set_current(
        &self,
        scope: &str,
        name: &str,
        follows: u64,
        value: &impl Serialize,
    ) -> Result<()> {
        let sql = "INSERT INTO current_rows SELECT $1, $2, $3, $4 \
            WHERE NOT EXISTS (SELECT 1 FROM deletions WHERE goal = $1) ON CONFLICT (scope, name) \
            DO UPDATE SET revision = excluded.revision, body = excluded.body WHERE current_rows.revision = excluded.revision - 1";
        let query = sqlx::query(sql)
            .bind(scope)
            .bind(name)
            .bind(follows as i64 + 1)
            .bind(serde_json::to_string(value)?);
        (query.execute(&self.writing).await?.rows_affected() == 1).then_some(()).ok_or(StoreError::Stale)
    }

    /// For a row that has one writer.
    pub async fn overwrite_current(&self, scope: &str, name: &str, value: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO current_rows SELECT $1, $2, 1, $3 WHERE NOT EXISTS (SELECT 1 FROM deletions WHERE goal = $1) \
            ON CONFLICT (scope, name) DO UPDATE SET body = excluded.body";
        sqlx::query(sql)
            .bind(scope)
            .bind(name)
            .bind(serde_json::to_string(value)?)
            .execute(&self.writing)
            .await?;
        Ok(())
    }

    pub async fn save_model_run(
        &self,
        (goal, member, number): (&GoalId, MemberId, u32),
        started: WallTime,
        run: &impl Serialize,
    ) -> Result<()> {
        let sql = "INSERT INTO model_runs SELECT $1, $2, $3, $4, $5 \
            WHERE NOT EXISTS (SELECT 1 FROM deletions WHERE goal = $1) \
            ON CONFLICT (goal, member, number) DO UPDATE SET body = excluded.body";
        let query = sqlx::query(sql).bind(&goal.0).bind(i64::from(member.0)).bind(i64::from(number));
        query.bind(started.0 as i64).bind(serde_json::to_string(run)?).execute(&self.writing).await?;
        Ok(())
    }

    pub async fn last_model_run<T: DeserializeOwned>(
        &self,
        goal: &GoalId,
        member: MemberId,
    ) -> Result<Option<T>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM model_runs WHERE goal = $1 AND member = $2 ORDER BY number DESC LIMIT 1",
        );
        Ok(parse_all(query.bind(&goal.0).bind(i64::from(member.0)).fetch_all(&self.readers).await?)?.pop())
    }

    /// Newest first.
    pub async fn model_runs<T: DeserializeOwned>(
        &self,
        goal: &GoalId,
        skip: u32,
        most: usize,
    ) -> Result<Vec<T>> {
        let sql = "SELECT body FROM model_runs WHERE goal = $1 ORDER BY started_ms DESC, member, number DESC LIMIT $3 OFFSET $2";
        self.page(sql, goal, skip, most).await
    }
}
