//! Reading the logs, and what is derived from them.

use std::collections::BTreeMap;

use atelier_api::{Digest, GoalId, GoalSummary, Moment, MomentId, NoteId, Receipt, WallTime};
use atelier_kernel::{
    EVENT_FORMAT, Goal, Note,
    checkpoint::{BUILD, Restoring},
};
use atelier_lab::Truth;
use futures::TryStreamExt;
use serde::de::DeserializeOwned;
use sqlx::{AssertSqlSafe, FromRow, any::AnyRow};

use super::{Result, Store, StoreError};

pub const WORKSPACE_LOG: &str = "workspace";

const KEYS_AT_ONCE: usize = 64;

pub struct Checkpoint {
    pub goal: Goal,
    /// The sequence number at which to take another.
    pub next: u64,
}

impl Checkpoint {
    pub fn blank(id: &GoalId) -> Self {
        Self { goal: Goal::blank(id.clone()), next: Self::next_after(0, 0) }
    }

    /// Larger states are saved less often, so that checkpoints grow in step with the log.
    pub(super) fn next_after(seq: u64, bytes: usize) -> u64 {
        seq + (bytes as u64 / 1_000).max(1_000)
    }
}

impl Store {
    /// Passes the events after `after`, up to `through`, to `apply`.
    pub async fn replay<E: DeserializeOwned>(
        &self,
        log: &str,
        (after, through): (u64, u64),
        mut apply: impl FnMut(E, WallTime),
    ) -> Result<()> {
        let sql =
            "SELECT at_ms, format, body FROM events WHERE log = $1 AND seq > $2 AND seq <= $3 ORDER BY seq";
        let query =
            sqlx::query_as::<_, (i64, i64, String)>(sql).bind(log).bind(after as i64).bind(through as i64);
        let mut rows = query.fetch(&self.readers);
        while let Some((at, format, body)) = rows.try_next().await? {
            if format > EVENT_FORMAT.into() {
                return Err(StoreError::Newer);
            }
            apply(serde_json::from_str(&body)?, WallTime(at as u64));
        }
        Ok(())
    }

    /// The last sequence number of a log, or 0 if there is no such log.
    pub async fn head(&self, log: &str) -> Result<u64> {
        let query =
            sqlx::query_scalar::<_, i64>("SELECT seq FROM events WHERE log = $1 ORDER BY seq DESC LIMIT 1");
        Ok(query.bind(log).fetch_optional(&self.readers).await?.unwrap_or(0) as u64)
    }

    /// The last sequence number of each of these goals that exists.
    pub async fn heads(&self, ids: &[&GoalId]) -> Result<BTreeMap<GoalId, u64>> {
        let sql =
            "SELECT id, seq FROM goals WHERE NOT EXISTS (SELECT 1 FROM deletions WHERE goal = id) AND id";
        let rows: Vec<(String, i64)> =
            self.among(sql, &[], ids.iter().map(|id| id.0.as_str()).collect()).await?;
        Ok(rows.into_iter().map(|(id, seq)| (GoalId(id), seq as u64)).collect())
    }

    pub async fn head_of(&self, id: &GoalId) -> Result<u64> {
        self.heads(&[id]).await?.remove(id).ok_or(StoreError::Gone)
    }

    /// The newest usable state at or before `seq`. There is always the blank one.
    pub async fn checkpoint(&self, id: &GoalId, seq: u64) -> Result<Checkpoint> {
        let sql = "SELECT body FROM checkpoints WHERE goal = $1 AND build = $2 AND seq <= $3 ORDER BY seq DESC LIMIT 1";
        let query = sqlx::query_scalar::<_, Vec<u8>>(sql).bind(&id.0).bind(BUILD).bind(seq as i64);
        let root = query.fetch_optional(&self.readers).await?.unwrap_or_default();
        let Some(restoring) = Restoring::new(&root) else { return Ok(Checkpoint::blank(id)) };
        let sql = "SELECT digest, body FROM checkpoint_pages WHERE goal = $1 AND build = $2 AND digest";
        let pages: Vec<(String, Vec<u8>)> =
            self.among(sql, &[&id.0, BUILD], restoring.pages().map(|page| page.0.as_str()).collect()).await?;
        let pages = pages.into_iter().map(|(digest, body)| (Digest(digest), body.into())).collect();
        let restored = restoring
            .finish(&pages)
            .map(|goal| Checkpoint { next: Checkpoint::next_after(goal.seq(), root.len()), goal });
        Ok(restored.unwrap_or_else(|| Checkpoint::blank(id)))
    }

    pub async fn artifact(&self, id: &GoalId, digest: &Digest) -> Result<Vec<u8>> {
        let query = sqlx::query_scalar("SELECT bytes FROM artifacts WHERE goal = $1 AND digest = $2");
        Ok(query.bind(&id.0).bind(&digest.0).fetch_one(&self.readers).await?)
    }

    pub async fn truth(&self, id: &GoalId) -> Result<Option<Truth>> {
        let query = sqlx::query_scalar("SELECT body FROM truths WHERE goal = $1").bind(&id.0);
        Ok(parse_all(query.fetch_all(&self.readers).await?)?.pop())
    }

    /// For each key that has been used, the request that used it and its receipt.
    pub async fn receipts(
        &self,
        id: &GoalId,
        keys: &[&Digest],
    ) -> Result<BTreeMap<Digest, (Digest, Receipt)>> {
        let sql =
            "SELECT idempotency_key, request_digest, body FROM receipts WHERE goal = $1 AND idempotency_key";
        let rows: Vec<(String, String, String)> =
            self.among(sql, &[&id.0], keys.iter().map(|key| key.0.as_str()).collect()).await?;
        rows.into_iter()
            .map(|(key, request, body)| Ok((Digest(key), (Digest(request), serde_json::from_str(&body)?))))
            .collect()
    }

    /// Ends `sql` with `IN (…)`, for as many keys as there are.
    async fn among<T>(&self, sql: &str, first: &[&str], keys: Vec<&str>) -> Result<Vec<T>>
    where
        T: for<'row> FromRow<'row, AnyRow> + Send + Unpin,
    {
        let mut rows = vec![];
        for chunk in keys.chunks(KEYS_AT_ONCE) {
            // Padded to a power of two, so that few statements are ever prepared.
            let padded = chunk.iter().cycle().take(chunk.len().next_power_of_two()).copied();
            let values: Vec<&str> = first.iter().copied().chain(padded).collect();
            let places = (first.len() + 1..=values.len())
                .map(|place| format!("${place}"))
                .collect::<Vec<_>>()
                .join(",");
            let query = sqlx::query_as(AssertSqlSafe(format!("{sql} IN ({places})")));
            rows.extend(
                values
                    .into_iter()
                    .fold(query, |query, value| query.bind(value))
                    .fetch_all(&self.readers)
                    .await?,
            );
        }
        Ok(rows)
    }

    /// As the owner sees them, newest first.
    pub async fn summaries(&self, skip: u32, most: usize) -> Result<Vec<GoalSummary>> {
        let query =
            sqlx::query_scalar("SELECT summary FROM goals ORDER BY created_ms DESC, id LIMIT $1 OFFSET $2");
        parse_all(query.bind(most as i64).bind(i64::from(skip)).fetch_all(&self.readers).await?)
    }

    /// Those whose drivers have work to do.
    pub async fn due_goals(&self) -> Result<Vec<GoalId>> {
        let ids = sqlx::query_scalar("SELECT id FROM goals WHERE due > 0").fetch_all(&self.readers).await?;
        Ok(ids.into_iter().map(GoalId).collect())
    }

    /// Those that wait for the owner, each with its number of items.
    pub async fn needy_goals(&self) -> Result<Vec<(GoalId, u32)>> {
        let query = sqlx::query_as::<_, (String, i64)>(
            "SELECT id, needs FROM goals WHERE needs > 0 ORDER BY created_ms",
        );
        Ok(query
            .fetch_all(&self.readers)
            .await?
            .into_iter()
            .map(|(id, needs)| (GoalId(id), needs as u32))
            .collect())
    }

    pub async fn notes(&self, id: &GoalId, after: NoteId, most: usize) -> Result<Vec<Note>> {
        self.page(
            "SELECT body FROM notes WHERE goal = $1 AND id > $2 ORDER BY id LIMIT $3",
            id,
            after.0,
            most,
        )
        .await
    }

    pub async fn moments(&self, id: &GoalId, after: MomentId, most: usize) -> Result<Vec<Moment>> {
        self.page(
            "SELECT body FROM moments WHERE goal = $1 AND id > $2 ORDER BY id LIMIT $3",
            id,
            after.0,
            most,
        )
        .await
    }

    /// The end of the commit in which a moment happened.
    pub async fn seq_of(&self, id: &GoalId, moment: MomentId) -> Result<Option<u64>> {
        let query = sqlx::query_scalar::<_, i64>("SELECT seq FROM moments WHERE goal = $1 AND id = $2");
        Ok(query
            .bind(&id.0)
            .bind(i64::from(moment.0))
            .fetch_optional(&self.readers)
            .await?
            .map(|seq| seq as u64))
    }

    pub(super) async fn page<T: DeserializeOwned>(
        &self,
        sql: &'static str,
        id: &GoalId,
        after: u32,
        most: usize,
    ) -> Result<Vec<T>> {
        let query = sqlx::query_scalar(sql).bind(&id.0).bind(i64::from(after)).bind(most as i64);
        parse_all(query.fetch_all(&self.readers).await?)
    }
}

pub(super) fn parse_all<T: DeserializeOwned>(bodies: Vec<String>) -> Result<Vec<T>> {
    bodies.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
}
