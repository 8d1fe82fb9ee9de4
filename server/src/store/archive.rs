//! One goal, or a whole workspace, as a file that either database can read: gzipped JSON, a row to a line.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{BufRead, BufReader, BufWriter, Read, Seek, Write},
};

use anyhow::{Context, Result, bail, ensure};
use atelier_api::{Digest, GoalId, WallTime};
use atelier_kernel::{Changes, EVENT_FORMAT, Event, Goal, digest, workspace};
use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Row};
use tokio::{runtime::Handle, task::block_in_place};

use super::{
    MIGRATIONS, Store, StoreError, WORKSPACE_LOG,
    append::{Append, Cell},
    writer::{MOST_ROWS, insert},
};
use crate::system;

/// Room for the largest table or attachment.
const LINE_BYTES: u64 = 128 << 20;
const BATCH_BYTES: usize = 8 << 20;

pub(super) struct Table {
    pub name: &'static str,
    /// Its first column.
    pub goal: &'static str,
    /// A letter for each column: text, number or bytes.
    columns: &'static str,
}

const fn table(name: &'static str, goal: &'static str, columns: &'static str) -> Table {
    Table { name, goal, columns }
}

/// All that a goal owns, with its root last.
pub(super) const OWNED: [Table; 10] = [
    table("events", "log", "tnntnt"),
    table("artifacts", "goal", "ttb"),
    table("truths", "goal", "tt"),
    table("receipts", "goal", "tttt"),
    table("notes", "goal", "tnt"),
    table("moments", "goal", "tnnt"),
    table("model_runs", "goal", "tnnnt"),
    table("current_rows", "scope", "ttnt"),
    table("observations", "goal", "tnnnt"),
    table("goals", "id", "tnnnnnt"),
];
/// A goal owns these too, but they are no part of an archive.
pub(super) const DISPOSABLE: [&str; 3] = ["checkpoints", "checkpoint_pages", "leases"];
const DELETIONS: Table = table("deletions", "goal", "tt");

#[derive(Serialize, Deserialize)]
struct Header {
    /// The version of the tables.
    atelier: usize,
    /// None for a whole workspace.
    goal: Option<GoalId>,
}

impl Store {
    /// As of one instant, while others go on writing. With no goal, it is a backup.
    pub fn write_archive(&self, goal: Option<&GoalId>, file: &File) -> Result<()> {
        let mut out = BufWriter::new(GzEncoder::new(file, Compression::fast()));
        writeln!(
            out,
            "{}",
            serde_json::to_string(&Header { atelier: MIGRATIONS.len(), goal: goal.cloned() })?
        )?;
        wait(async {
            let begin =
                if self.is_sqlite { "BEGIN" } else { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" };
            let mut snapshot = self.readers.begin_with(begin).await?;
            for Table { name, goal: column, columns } in
                OWNED.iter().chain(goal.is_none().then_some(&DELETIONS))
            {
                let filter = goal.map(|_| format!("WHERE {column} = $1")).unwrap_or_default();
                let query =
                    sqlx::query(AssertSqlSafe(format!("SELECT * FROM {name} {filter} ORDER BY 1, 2")));
                let mut rows =
                    goal.into_iter().fold(query, |query, goal| query.bind(&goal.0)).fetch(&mut *snapshot);
                while let Some(row) = rows.try_next().await? {
                    let cell = |(index, kind)| match kind {
                        b't' => row.try_get::<String, _>(index).map(Value::from),
                        b'n' => row.try_get::<i64, _>(index).map(Value::from),
                        _ => {
                            row.try_get::<Vec<u8>, _>(index).map(|bytes| BASE64_STANDARD.encode(bytes).into())
                        }
                    };
                    let cells: Vec<_> = columns.bytes().enumerate().map(cell).collect::<Result<_, _>>()?;
                    serde_json::to_writer(&mut out, &(name, cells))?;
                    writeln!(out)?;
                }
            }
            anyhow::Ok(())
        })?;
        out.into_inner().map_err(|error| error.into_error())?.finish()?;
        Ok(())
    }

    /// The goal that an archive holds, if it is sound and is not here.
    pub fn vet(&self, file: &File) -> Result<GoalId> {
        let id = block_in_place(|| verify_goal(file))?;
        wait(self.purge())?;
        ensure!(wait(self.head(&id.0))? == 0, "goal {id} is here already. To replace it, delete it first");
        Ok(id)
    }

    /// Fills an unused database from a backup, whole or not at all.
    pub fn restore(&self, file: &File) -> Result<()> {
        ensure!(
            Rows::open(file)?.1.goal.is_none(),
            "it holds one goal, and is not a backup. Use `atelier goal import`"
        );
        let used = wait(sqlx::query("SELECT 1 FROM events LIMIT 1").fetch_optional(&self.readers))?;
        ensure!(
            used.is_none(),
            "the database is in use, and nothing is ever overwritten. Restore into a new one"
        );
        self.load(file, None)
    }

    /// Adds a vetted goal, or a workspace, whole or not at all.
    pub fn load(&self, file: &File, goal: Option<&GoalId>) -> Result<()> {
        wait(async {
            let pool = if self.is_sqlite { &self.writing } else { &self.readers };
            let (mut transaction, (mut rows, _)) = (pool.begin().await?, Rows::open(file)?);
            if let Some(goal) = goal {
                sqlx::query("DELETE FROM deletions WHERE goal = $1")
                    .bind(&goal.0)
                    .execute(&mut *transaction)
                    .await?;
            }
            let (mut batch, mut of, mut since) = (vec![], "", 0);
            loop {
                let next = rows.next()?;
                let is_full = batch.len() == MOST_ROWS || rows.bytes - since > BATCH_BYTES;
                if is_full || next.as_ref().is_none_or(|(table, _)| *table != of) {
                    insert(&mut transaction, (of, ""), std::mem::take(&mut batch)).await?;
                    since = rows.bytes;
                }
                let Some((table, cells)) = next else { break };
                of = table;
                batch.push(cells);
            }
            if goal.is_none() {
                // Some sign-ins may have been revoked since the backup was made.
                let count = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM events WHERE log = $1");
                let seq = count.bind(WORKSPACE_LOG).fetch_one(&mut *transaction).await? as u64 + 1;
                let last = Append::to_workspace(seq, system::now(), &workspace::Event::AllSignedOut);
                insert(&mut transaction, ("events", ""), last.rows.into_iter().map(|row| row.1).collect())
                    .await?;
            }
            Ok(transaction.commit().await?)
        })
    }
}

/// Files are read and written in between, so it takes a thread of its own.
fn wait<T>(work: impl Future<Output = T>) -> T {
    block_in_place(|| Handle::current().block_on(work))
}

struct Rows<'a> {
    lines: BufReader<GzDecoder<&'a File>>,
    bytes: usize,
}

impl<'a> Rows<'a> {
    fn open(mut file: &'a File) -> Result<(Self, Header)> {
        file.rewind()?;
        let mut rows = Self { lines: BufReader::new(GzDecoder::new(file)), bytes: 0 };
        let header = rows.line().ok().and_then(|line| serde_json::from_slice::<Header>(&line).ok());
        let header = header.context("it is not an Atelier archive")?;
        ensure!(header.atelier <= MIGRATIONS.len(), StoreError::Newer);
        Ok((rows, header))
    }

    fn line(&mut self) -> Result<Vec<u8>> {
        let mut line = vec![];
        self.bytes += (&mut self.lines)
            .take(LINE_BYTES)
            .read_until(b'\n', &mut line)
            .context("it is damaged or cut short")?;
        Ok(line)
    }

    fn next(&mut self) -> Result<Option<(&'static str, Vec<Cell>)>> {
        let line = self.line()?;
        let cell = |(kind, value): (u8, Value)| match (kind, value) {
            (b't', Value::String(text)) => Some(Cell::Text(text)),
            (b'n', value) => value.as_i64().map(Cell::Number),
            (b'b', Value::String(text)) => BASE64_STANDARD.decode(text).ok().map(Cell::Bytes),
            _ => None,
        };
        let row = || {
            let (name, values): (&str, Vec<Value>) = serde_json::from_slice(&line).ok()?;
            let table = OWNED
                .iter()
                .chain([&DELETIONS])
                .find(|table| table.name == name && table.columns.len() == values.len())?;
            Some((table.name, table.columns.bytes().zip(values).map(cell).collect::<Option<_>>()?))
        };
        (!line.is_empty()).then(|| row().context("it is damaged")).transpose()
    }
}

/// Its log must replay, every artifact that the log names must be there unchanged, and no row may be another goal's.
fn verify_goal(file: &File) -> Result<GoalId> {
    let (mut rows, header) = Rows::open(file)?;
    let id = header.goal.context("it is a backup of a whole workspace. Use `atelier restore`")?;
    ensure!(id.is_well_formed() && id.0 != WORKSPACE_LOG, "its goal's id is damaged");
    let (mut goal, mut wanted, mut has_root) = (Goal::blank(id.clone()), BTreeSet::<Digest>::new(), false);
    while let Some((table, cells)) = rows.next()? {
        ensure!(
            table != DELETIONS.name && matches!(&cells[0], Cell::Text(owner) if *owner == id.0),
            "it holds a row that is not its goal's"
        );
        match (table, &cells[1..]) {
            (
                "events",
                &[Cell::Number(seq), Cell::Number(at), _, Cell::Number(format), Cell::Text(ref body)],
            ) => {
                ensure!(format <= EVENT_FORMAT.into(), StoreError::Newer);
                let event: Event = serde_json::from_str(body)
                    .ok()
                    .filter(|_| seq as u64 == goal.seq() + 1)
                    .context("its log is damaged")?;
                wanted.extend(event.artifact().cloned());
                // `apply` trusts its log, and this one has come from outside.
                let apply = std::panic::AssertUnwindSafe(|| {
                    goal.apply(&event, WallTime(at as u64), &mut Changes::default())
                });
                if std::panic::catch_unwind(apply).is_err() {
                    bail!("its log does not replay");
                }
            }
            ("artifacts", [Cell::Text(named), Cell::Bytes(bytes)]) => {
                ensure!(digest(bytes).0 == *named, "an artifact's bytes have been changed");
                wanted.remove(&Digest(named.clone()));
            }
            ("goals", &[_, Cell::Number(seq), .., Cell::Text(ref summary)]) => {
                has_root = seq > 0
                    && seq as u64 == goal.seq()
                    && serde_json::from_str::<atelier_api::GoalSummary>(summary).is_ok_and(|it| it.id == id)
            }
            _ => {}
        }
    }
    ensure!(has_root && wanted.is_empty(), "a part of its goal is missing");
    Ok(id)
}
