//! Redacted telemetry, kept apart from the log, within a cap and for a while.

use atelier_api::{GoalId, WallTime};

use super::{Result, Store, StoreError};

/// What a row costs besides its body.
const ROW_BYTES: usize = 64;

impl Store {
    /// For each goal. As much again may wait to be folded in.
    pub const OBSERVATION_BYTES: u64 = 16 << 20;
    pub const OBSERVATION_DAYS: u64 = 7;

    /// Gives the position of the batch's end, once it is durable. It is stale if too much waits already.
    pub async fn add_observations(&self, goal: &GoalId, at: WallTime, body: &str) -> Result<u64> {
        let sql = "SELECT observed, (SELECT upto FROM observations WHERE goal = $1 ORDER BY start DESC LIMIT 1) FROM goals WHERE id = $1";
        let mut connection = self.writing.acquire().await?;
        loop {
            let (folded, last): (i64, Option<i64>) =
                sqlx::query_as(sql).bind(&goal.0).fetch_one(&mut *connection).await?;
            let start = folded.max(last.unwrap_or_default());
            if (start - folded) as u64 > Self::OBSERVATION_BYTES {
                return Err(StoreError::Stale);
            }
            let upto = start + (body.len() + ROW_BYTES) as i64;
            let insert =
                sqlx::query("INSERT INTO observations VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING");
            let insert = insert.bind(&goal.0).bind(start).bind(upto).bind(at.0 as i64).bind(body);
            if insert.execute(&mut *connection).await?.rows_affected() == 1 {
                return Ok(upto as u64);
            }
        }
    }

    /// The batches that overlap a span, each with its end.
    pub async fn observations(&self, goal: &GoalId, (from, until): (u64, u64)) -> Result<Vec<(i64, String)>> {
        let sql =
            "SELECT upto, body FROM observations WHERE goal = $1 AND upto > $2 AND start < $3 ORDER BY start";
        Ok(sqlx::query_as(sql)
            .bind(&goal.0)
            .bind(from as i64)
            .bind(until as i64)
            .fetch_all(&self.readers)
            .await?)
    }

    pub async fn goals_with_unfolded_observations(&self) -> Result<Vec<GoalId>> {
        let sql = "SELECT id FROM goals WHERE EXISTS (SELECT 1 FROM observations WHERE goal = id AND start >= observed)";
        Ok(sqlx::query_scalar(sql).fetch_all(&self.readers).await?.into_iter().map(GoalId).collect())
    }

    pub async fn cap_observations(&self, goal: &GoalId, folded: u64) -> Result<()> {
        if let Some(oldest) = folded.checked_sub(Self::OBSERVATION_BYTES) {
            let query = sqlx::query("DELETE FROM observations WHERE goal = $1 AND upto <= $2");
            query.bind(&goal.0).bind(oldest as i64).execute(&self.writing).await?;
        }
        Ok(())
    }

    pub async fn expire_observations(&self, now: WallTime) -> Result<()> {
        let sql = "DELETE FROM observations WHERE at_ms < $1 AND upto <= (SELECT observed FROM goals WHERE id = goal)";
        sqlx::query(sql)
            .bind(now.0 as i64 - Self::OBSERVATION_DAYS as i64 * 86_400_000)
            .execute(&self.writing)
            .await?;
        Ok(())
    }
}
