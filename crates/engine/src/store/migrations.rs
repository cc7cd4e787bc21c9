//! The store's format. A released migration is never edited: a change is a new one at the end.

use std::time::Duration;

use rusqlite::ErrorCode;

use super::{Result, Store, StoreError};

const MIGRATIONS: [&str; 6] = [
    r"
    -- Small and often rewritten, so kept apart from the plan.
    CREATE TABLE runs (
        key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, title TEXT NOT NULL, status TEXT NOT NULL,
        phase TEXT NOT NULL, limits TEXT NOT NULL, usage TEXT NOT NULL DEFAULT '{}', created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL, news_before INTEGER NOT NULL);
CREATE INDEX runs_by_status ON runs (status);
-- What has happened to every run, in the order of the commits, for clients to follow.
CREATE TABLE news (key INTEGER PRIMARY KEY, at INTEGER NOT NULL, run INTEGER, item TEXT NOT NULL);
CREATE TABLE submissions (name TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, run INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE plans (run INTEGER PRIMARY KEY, setup TEXT NOT NULL, inputs TEXT NOT NULL, plan TEXT NOT NULL, specs TEXT NOT NULL);
    -- The machine's state: a row for each step, at element -1, and one for each of its calls.
    CREATE TABLE states (
        run INTEGER NOT NULL, step TEXT NOT NULL, element INTEGER NOT NULL, state TEXT NOT NULL,
        PRIMARY KEY (run, step, element)) WITHOUT ROWID;
    CREATE TABLE events (
        run INTEGER NOT NULL, number INTEGER NOT NULL, at INTEGER NOT NULL, event TEXT NOT NULL, effects TEXT NOT NULL,
        PRIMARY KEY (run, number)) WITHOUT ROWID;
    -- Events for a run that another process drives.
    CREATE TABLE inbox (key INTEGER PRIMARY KEY, run INTEGER NOT NULL, event TEXT NOT NULL);
    CREATE TABLE outputs (key INTEGER PRIMARY KEY, run INTEGER NOT NULL, secrets TEXT NOT NULL, value TEXT, text TEXT);
    CREATE TABLE answers (
        run INTEGER NOT NULL, step TEXT NOT NULL, path TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (run, step, path)) WITHOUT ROWID;
    CREATE TABLE consents (
        key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, run INTEGER, decision TEXT NOT NULL, decided_by TEXT,
        created_at INTEGER NOT NULL, decided_at INTEGER, subject TEXT NOT NULL);
    CREATE INDEX consents_of_run ON consents (run, decision);
    CREATE TABLE memory (
        key INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT NOT NULL UNIQUE, created_at INTEGER NOT NULL, entry TEXT NOT NULL);
",
    r"
    -- The steps that are done outside, with all that a claim needs, so that it reads no plan.
    CREATE TABLE tasks (
        run INTEGER NOT NULL, step TEXT NOT NULL, position INTEGER NOT NULL, priority INTEGER NOT NULL,
        tool TEXT NOT NULL, args TEXT NOT NULL, is_ready INTEGER NOT NULL DEFAULT 0, claim TEXT, holder TEXT,
        expires_at INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (run, step)) WITHOUT ROWID;
    CREATE INDEX ready_tasks ON tasks (priority DESC, run, position) WHERE is_ready;
    CREATE INDEX claimed_tasks ON tasks (claim) WHERE claim IS NOT NULL;
    ALTER TABLE runs ADD COLUMN plan_name TEXT;
    ALTER TABLE runs ADD COLUMN series TEXT;
    -- What the settings' `notify` was last told of the run.
    ALTER TABLE runs ADD COLUMN told TEXT;
    CREATE INDEX runs_by_plan ON runs (plan_name) WHERE plan_name IS NOT NULL;
    -- Outlives the runs themselves, which may be pruned.
    CREATE TABLE successes (series TEXT PRIMARY KEY, started_at INTEGER NOT NULL) WITHOUT ROWID;
    ALTER TABLE consents ADD COLUMN account TEXT;
    ALTER TABLE consents ADD COLUMN expires_at INTEGER;
    CREATE INDEX expiring_consents ON consents (expires_at) WHERE expires_at IS NOT NULL AND decided_at IS NULL;
    -- A step whose output later turns of a conversation may use by name.
    CREATE TABLE names (key INTEGER PRIMARY KEY, task TEXT NOT NULL, name TEXT NOT NULL, run INTEGER NOT NULL, step TEXT NOT NULL);
    CREATE INDEX names_of_task ON names (task);
    CREATE TABLE conventions (
        id TEXT PRIMARY KEY, text TEXT NOT NULL, source TEXT NOT NULL, said_at INTEGER NOT NULL,
        is_forgotten INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
",
    r"
    -- What was seen of the outputs of a tool that declares none. A changed shape gets a new key.
    CREATE TABLE shapes (
        key INTEGER PRIMARY KEY AUTOINCREMENT, tool TEXT NOT NULL UNIQUE, digest TEXT NOT NULL, shape TEXT NOT NULL);
",
    r"
    -- The files that a tool passed over, with the reasons.
    ALTER TABLE outputs ADD COLUMN skipped TEXT;
",
    r"
    -- Calls as they were made, from before a retry changed what their arguments came from.
    CREATE TABLE earlier_calls (
        key INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER NOT NULL, made TEXT NOT NULL, digests TEXT NOT NULL,
        is_spare INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX earlier_calls_of_run ON earlier_calls (run);
",
    r"
    -- A large output lies in a file, its value before its text, and has neither in its row.
    ALTER TABLE outputs ADD COLUMN file TEXT;
    ALTER TABLE outputs ADD COLUMN value_bytes INTEGER;
    ALTER TABLE outputs ADD COLUMN text_bytes INTEGER;
",
];
/// The oldest format that lacks nothing which looking at runs needs.
const OLDEST_READABLE: usize = 2;

impl Store {
    pub(super) fn version(&self) -> Result<usize> {
        let version = self.row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? as usize;
        if version > MIGRATIONS.len() {
            return Err(StoreError::NewerFormat { folder: self.folder.clone(), version, known: MIGRATIONS.len() });
        }
        Ok(version)
    }

    pub(super) fn is_readable_as_it_is(&self) -> bool {
        self.version().is_ok_and(|version| version >= OLDEST_READABLE)
    }

    pub(super) fn migrate(&self) -> Result<()> {
        if self.version()? == MIGRATIONS.len() {
            return Ok(());
        }
        // Changing the journal mode ignores the busy timeout, and several processes may be making the store at once.
        let is_busy = |error: rusqlite::Error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        for _ in 0..500 {
            if !self.connection.lock().execute_batch("PRAGMA journal_mode = WAL").is_err_and(is_busy) {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        self.transaction(|| {
            MIGRATIONS[self.version()?..]
                .iter()
                .try_for_each(|migration| self.connection.lock().execute_batch(migration))?;
            Ok(self.connection.lock().pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
        })
    }
}
