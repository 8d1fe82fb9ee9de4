-- The same SQL runs on SQLite and PostgreSQL. Bodies are JSON.

-- The authority. `log` is a goal's id, or 'workspace'. The key refuses a stale writer.
CREATE TABLE events (
    log TEXT NOT NULL,
    seq BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    kind TEXT NOT NULL,
    format BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (log, seq)
);

-- Each goal has its own copy, so deleting one takes nothing from another.
CREATE TABLE artifacts (
    goal TEXT NOT NULL,
    digest TEXT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (goal, digest)
);

-- What a goal's lab would find. No member can read it.
CREATE TABLE truths (
    goal TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE receipts (
    goal TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    request_digest TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (goal, idempotency_key)
);

-- The tables below are derived from the log, in the transaction that appends to it.

-- `observed` is how far its observations have been folded into its log.
CREATE TABLE goals (
    id TEXT PRIMARY KEY,
    created_ms BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    due BIGINT NOT NULL,
    needs BIGINT NOT NULL,
    observed BIGINT NOT NULL,
    summary TEXT NOT NULL
);

CREATE INDEX goals_that_are_due ON goals (id) WHERE due > 0;

CREATE TABLE notes (
    goal TEXT NOT NULL,
    id BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (goal, id)
);

-- `seq` is the end of the commit in which the moment happened.
CREATE TABLE moments (
    goal TEXT NOT NULL,
    id BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (goal, id)
);

-- Disposable: a build reads only its own.
CREATE TABLE checkpoints (
    goal TEXT NOT NULL,
    build TEXT NOT NULL,
    seq BIGINT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (goal, build, seq)
);

CREATE TABLE checkpoint_pages (
    goal TEXT NOT NULL,
    build TEXT NOT NULL,
    digest TEXT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (goal, build, digest)
);

-- The tables below are overwritten outside the log. No rule reads them.

-- `member` is 0 for an explanation's run.
CREATE TABLE model_runs (
    goal TEXT NOT NULL,
    member BIGINT NOT NULL,
    number BIGINT NOT NULL,
    started_ms BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (goal, member, number)
);

CREATE INDEX model_runs_by_time ON model_runs (goal, started_ms);

-- `scope` is a goal's id, or 'workspace'. `revision` refuses a stale writer.
CREATE TABLE current_rows (
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    revision BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);

-- Redacted telemetry, a batch to a row. `start` and `upto` count a goal's bytes, and the key refuses a stale writer.
CREATE TABLE observations (
    goal TEXT NOT NULL,
    start BIGINT NOT NULL,
    upto BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (goal, start)
);

-- The receipt of a deleted goal. It is written first, and refuses every later append to that log.
CREATE TABLE deletions (
    goal TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The processes that share the database. One whose `beat` stands still is removed by the others.
CREATE TABLE servers (
    id TEXT PRIMARY KEY,
    beat BIGINT NOT NULL
);

-- Who runs each kind of a goal's drivers. A step is stored only in a transaction that finds its row here.
CREATE TABLE leases (
    goal TEXT NOT NULL,
    duty TEXT NOT NULL,
    holder TEXT NOT NULL,
    PRIMARY KEY (goal, duty)
);
