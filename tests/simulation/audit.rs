//! Checks what callers were told against what the database holds. It reads rows as plain JSON, and uses no rule of the kernel's.

use std::collections::{BTreeMap, BTreeSet};

use atelier::hub::Failure;
use atelier_api::{Patched, Receipt, Replica};
use atelier_kernel::{Duty, Refusal};
use serde_json::Value;
use sqlx::{AnyConnection, Connection};

pub struct Audit {
    pub seed: u64,
    database: AnyConnection,
    receipts: BTreeMap<String, Receipt>,
    /// For each note: whether it was acknowledged, or None while that is in doubt.
    notes: BTreeMap<String, Option<bool>>,
    counts: BTreeMap<&'static str, u64>,
}

impl Audit {
    pub async fn new(seed: u64, url: &str) -> Self {
        let database = AnyConnection::connect(url).await.unwrap();
        Self { seed, database, receipts: BTreeMap::new(), notes: BTreeMap::new(), counts: BTreeMap::new() }
    }

    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    #[track_caller]
    fn require(&self, holds: bool, otherwise: &str) {
        assert!(holds, "audit, seed {}: {otherwise}", self.seed);
    }

    pub fn answer(&mut self, key: &str, command: &Value, outcome: &Result<Receipt, Failure>) {
        if let Some(first) = self.receipts.get(key) {
            self.require(outcome.as_ref().ok() == Some(first), "a repeated request got another answer");
            return self.count("repeats");
        }
        self.receipts.extend(outcome.iter().map(|receipt| (key.into(), receipt.clone())));
        match outcome {
            Err(Failure::Unconfirmed(_)) => self.count("unconfirmed"),
            Err(Failure::Refused(Refusal::GrantRevoked | Refusal::GrantExpired)) => self.count("shut out"),
            _ => {}
        }
        let fate = (!matches!(outcome, Err(Failure::Unconfirmed(_)))).then_some(outcome.is_ok());
        self.notes.extend(command["note"].is_object().then(|| (key.into(), fate)));
    }

    pub async fn events(&mut self) -> i64 {
        sqlx::query_scalar("SELECT COUNT(*) FROM events").fetch_one(&mut self.database).await.unwrap()
    }

    /// `before` is how many events there were. A tick that finds nothing to do succeeds, and stores none.
    pub async fn step(&mut self, sender: &str, duty: Duty, before: i64, outcome: &Result<Receipt, Failure>) {
        let lease = sqlx::query_scalar::<_, String>("SELECT holder FROM leases WHERE duty = $1")
            .bind(duty.to_string());
        let holder = lease.fetch_optional(&mut self.database).await.unwrap();
        let is_stored = self.events().await > before;
        self.require(
            !is_stored || holder.as_deref() == Some(sender),
            "a step was stored by a server that had lost its lease",
        );
        if matches!(outcome, Err(Failure::Deposed)) {
            self.count("deposed");
        }
    }

    pub fn frame(&mut self, patched: Patched) {
        self.require(patched == Patched::Applied, "a frame did not follow the one before");
    }

    pub async fn close(mut self, browsers: &[Replica], afresh: &Replica) -> BTreeMap<&'static str, u64> {
        self.require(browsers.iter().all(|rows| rows == afresh), "a browser differs from the log");
        let log = sqlx::query_as::<_, (i64, i64, String)>("SELECT seq, at_ms, body FROM events ORDER BY seq");
        let (mut notes, mut begun, mut grant_ends) = (BTreeSet::new(), BTreeSet::new(), 0);
        for (place, (seq, at, body)) in (1..).zip(log.fetch_all(&mut self.database).await.unwrap()) {
            self.require(seq == place, "the log has a gap");
            let event: Value = serde_json::from_str(&body).unwrap();
            let (access, started) = (&event["access"], &event["floor"]["started"]);
            grant_ends = if access["revoked"].is_object() {
                0
            } else {
                access["granted"]["expires"].as_i64().unwrap_or(grant_ends)
            };
            self.require(
                access["witnessed"].is_null() || at < grant_ends,
                "an agent acted after its grant had ended",
            );
            if let Some(text) = event["team"]["noted"]["text"].as_str() {
                self.require(notes.insert(text.to_owned()), "a note was stored twice");
            }
            if ["issue", "dispense", "react", "shelve"].iter().any(|once| started["capability"] == *once) {
                self.require(
                    begun.insert(format!("{} {}", started["rack"], started["step"])),
                    "an operation was repeated",
                );
            }
            if event["floor"]["heard"]["status"].is_string() {
                self.count("device faults");
            }
        }
        for (note, fate) in &self.notes {
            self.require(
                fate.is_none_or(|acknowledged| acknowledged == notes.contains(note)),
                "a note was lost, or stored though refused",
            );
        }
        self.counts
    }
}
