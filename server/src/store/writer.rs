//! The one writer. It commits whatever appends are ready in one transaction, with no timer.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use sqlx::{AnyConnection, AnyPool, AssertSqlSafe};
use tokio::sync::{mpsc, oneshot};

use super::{
    Append, StoreError,
    append::{Cell, Table},
};

const QUEUE: usize = 1_024;

/// Statements insert a power of two of rows, up to this, so that few are ever prepared.
const MOST_ROWS: usize = 128;

pub(super) type Job = (Append, oneshot::Sender<Result<(), StoreError>>);

/// For measuring the writer.
#[derive(Debug, Default)]
pub struct Gauge {
    pub commits: AtomicU64,
    /// Added to each commit, to stand in for a slower disk.
    pub added_delay_ms: AtomicU64,
}

pub(super) fn spawn(pool: AnyPool, begin: &'static str, gauge: Arc<Gauge>) -> mpsc::Sender<Job> {
    let (sender, mut jobs) = mpsc::channel::<Job>(QUEUE);
    tokio::spawn(async move {
        let mut group = vec![];
        while jobs.recv_many(&mut group, QUEUE).await > 0 {
            let (appends, replies): (Vec<_>, Vec<_>) = group.drain(..).unzip();
            let outcome = write(&pool, begin, appends).await;
            gauge.commits.fetch_add(1, Ordering::Relaxed);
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

/// Gives, for each append, whether it followed the end of its log and so was written.
async fn write(pool: &AnyPool, begin: &'static str, appends: Vec<Append>) -> Result<Vec<bool>, StoreError> {
    let mut transaction = pool.begin_with(begin).await?;
    let mut fresh = vec![];
    let mut by_table = BTreeMap::<Table, Vec<Vec<Cell>>>::new();
    for append in appends {
        let mut rows = append.rows.into_iter();
        let first = rows.next().into_iter().map(|(_, event)| event).collect();
        let follows_the_end = insert(&mut transaction, Table::Events, first).await? == 1;
        if follows_the_end {
            rows.for_each(|(table, row)| by_table.entry(table).or_default().push(row));
        }
        fresh.push(follows_the_end);
    }
    for (table, rows) in by_table {
        insert(&mut transaction, table, rows).await?;
    }
    transaction.commit().await?;
    Ok(fresh)
}

async fn insert(connection: &mut AnyConnection, table: Table, rows: Vec<Vec<Cell>>) -> sqlx::Result<u64> {
    let (name, on_conflict) = table.sql();
    let width = rows.first().map_or(0, Vec::len);
    let (mut rows, mut inserted) = (rows.into_iter(), 0);
    while let Some(power) = rows.len().min(MOST_ROWS).checked_ilog2() {
        let count = 1 << power;
        let tuple = |row: usize| {
            (1..=width).map(|column| format!("${}", row * width + column)).collect::<Vec<_>>().join(",")
        };
        let tuples = (0..count).map(tuple).collect::<Vec<_>>().join("),(");
        let mut query =
            sqlx::query(AssertSqlSafe(format!("INSERT INTO {name} VALUES ({tuples}) {on_conflict}")));
        for cell in rows.by_ref().take(count).flatten() {
            query = match cell {
                Cell::Text(text) => query.bind(text),
                Cell::Number(number) => query.bind(number),
                Cell::Bytes(bytes) => query.bind(bytes),
            };
        }
        inserted += query.execute(&mut *connection).await?.rows_affected();
    }
    Ok(inserted)
}
