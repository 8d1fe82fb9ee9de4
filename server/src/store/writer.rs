//! The one writer. It commits whatever appends are ready in one transaction, with no timer.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Duration,
};

use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, Connection};
use tokio::sync::{mpsc, oneshot};

use super::{
    Append, StoreError,
    append::{Cell, Table},
};

const QUEUE: usize = 1_024;

/// Statements insert a power of two of rows, up to this, so that few are ever prepared.
pub(super) const MOST_ROWS: usize = 128;

/// For a database that has gone silent.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) type Job = (Append, oneshot::Sender<Result<(), StoreError>>);

/// For watching the writer, and for making it misbehave in a benchmark or a simulation.
#[derive(Debug, Default)]
pub struct Gauge {
    pub commits: AtomicU64,
    /// Whether the last one failed.
    pub failing: AtomicBool,
    /// Added to each commit, to stand in for a slower disk.
    pub added_delay_ms: AtomicU64,
    /// The next commit is lost before it is written, or its confirmation after.
    pub loses_a_commit: AtomicBool,
    pub loses_a_confirmation: AtomicBool,
}

pub(super) fn spawn(pool: AnyPool, begin: &'static str, gauge: Arc<Gauge>) -> mpsc::Sender<Job> {
    let (sender, mut jobs) = mpsc::channel::<Job>(QUEUE);
    tokio::spawn(async move {
        let lost = |flag: &AtomicBool| {
            if flag.swap(false, Ordering::Relaxed) {
                Err(StoreError::Failed("it was lost".into()))
            } else {
                Ok(())
            }
        };
        let mut group = vec![];
        while jobs.recv_many(&mut group, QUEUE).await > 0 {
            // Every server takes its locks in the same order, so none can deadlock.
            group.sort_by(|(a, _), (b, _): &Job| a.log.cmp(&b.log));
            let (appends, replies): (Vec<_>, Vec<_>) = group.drain(..).unzip();
            let outcome = async {
                lost(&gauge.loses_a_commit)?;
                let fresh = commit(&pool, begin, appends).await?;
                lost(&gauge.loses_a_confirmation).map(|()| fresh)
            };
            let outcome = outcome.await;
            gauge.commits.fetch_add(1, Ordering::Relaxed);
            gauge.failing.store(outcome.is_err(), Ordering::Relaxed);
            if let delay @ 1.. = gauge.added_delay_ms.load(Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(delay)).await;
            }
            for (index, reply) in replies.into_iter().enumerate() {
                let _ = reply.send(match &outcome {
                    Ok(fresh) if fresh[index] => Ok(()),
                    Ok(_) => Err(StoreError::Stale),
                    Err(error) => Err(error.clone()),
                });
            }
        }
        pool.close().await;
    });
    sender
}

async fn commit(pool: &AnyPool, begin: &'static str, appends: Vec<Append>) -> Result<Vec<bool>, StoreError> {
    let mut connection = pool.acquire().await?;
    let written = tokio::time::timeout(PATIENCE, write(&mut connection, begin, appends)).await;
    let written = written.unwrap_or(Err(sqlx::Error::PoolTimedOut));
    if written.is_err() {
        // Nobody knows what state its transaction is in.
        connection.close_on_drop();
    }
    Ok(written?)
}

/// Gives, for each append, whether it was written.
async fn write(
    connection: &mut AnyConnection,
    begin: &'static str,
    appends: Vec<Append>,
) -> sqlx::Result<Vec<bool>> {
    let mut transaction = connection.begin_with(begin).await?;
    let mut fresh = vec![];
    let mut by_table = BTreeMap::<Table, Vec<Vec<Cell>>>::new();
    for mut append in appends {
        let is_fresh = holds_its_leases(&mut transaction, &append).await?
            && follows_the_end(&mut transaction, &mut append).await?;
        if is_fresh {
            append.rows.into_iter().for_each(|(table, row)| by_table.entry(table).or_default().push(row));
        }
        fresh.push(is_fresh);
    }
    for (table, rows) in by_table {
        insert(&mut transaction, table.sql(), rows).await?;
    }
    transaction.commit().await?;
    Ok(fresh)
}

/// The update locks each row, so the lease cannot move until this transaction has ended.
async fn holds_its_leases(connection: &mut AnyConnection, append: &Append) -> sqlx::Result<bool> {
    for (duty, holder) in &append.fences {
        let fence =
            sqlx::query("UPDATE leases SET holder = holder WHERE goal = $1 AND duty = $2 AND holder = $3");
        if fence
            .bind(&append.log)
            .bind(duty.to_string())
            .bind(holder)
            .execute(&mut *connection)
            .await?
            .rows_affected()
            == 0
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Writes the first event, unless another has its place or the goal is deleted.
async fn follows_the_end(connection: &mut AnyConnection, append: &mut Append) -> sqlx::Result<bool> {
    let Some(first) = append.rows.iter().position(|(table, _)| *table == Table::Events) else {
        let deleted = sqlx::query("SELECT 1 FROM deletions WHERE goal = $1").bind(&append.log);
        return Ok(deleted.fetch_optional(connection).await?.is_none());
    };
    let sql = "INSERT INTO events SELECT $1, $2, $3, $4, $5, $6 \
        WHERE NOT EXISTS (SELECT 1 FROM deletions WHERE goal = $1) ON CONFLICT DO NOTHING";
    Ok(execute(connection, sql.into(), append.rows.remove(first).1).await? == 1)
}

pub(super) async fn insert(
    connection: &mut AnyConnection,
    (name, on_conflict): (&str, &str),
    rows: Vec<Vec<Cell>>,
) -> sqlx::Result<()> {
    let width = rows.first().map_or(0, Vec::len);
    let mut rows = rows.into_iter();
    while let Some(power) = rows.len().min(MOST_ROWS).checked_ilog2() {
        let count = 1 << power;
        let tuple = |row: usize| {
            (1..=width).map(|column| format!("${}", row * width + column)).collect::<Vec<_>>().join(",")
        };
        let tuples = (0..count).map(tuple).collect::<Vec<_>>().join("),(");
        let cells = rows.by_ref().take(count).flatten().collect();
        execute(connection, format!("INSERT INTO {name} VALUES ({tuples}) {on_conflict}"), cells).await?;
    }
    Ok(())
}

async fn execute(connection: &mut AnyConnection, sql: String, cells: Vec<Cell>) -> sqlx::Result<u64> {
    let query = cells.into_iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, cell| match cell {
        Cell::Text(text) => query.bind(text),
        Cell::Number(number) => query.bind(number),
        Cell::Bytes(bytes) => query.bind(bytes),
    });
    Ok(query.execute(connection).await?.rows_affected())
}
