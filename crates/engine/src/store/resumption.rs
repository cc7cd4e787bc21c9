//! Notes which runs a server has resumed, so that one which takes the process down is not resumed for ever.

use std::fs;
use std::path::PathBuf;

use super::{Result, RunKey, RunSummary, Store};

impl Store {
    /// The runs that are approved and have not ended, oldest first. One that cannot be read is given as its id and the cause.
    pub fn unfinished_runs(&self) -> Result<Vec<Result<RunSummary, (String, String)>>> {
        let sql = "SELECT key, CAST(id AS BLOB) FROM runs WHERE status IN ('running', 'waiting') ORDER BY key";
        let runs = self.rows(sql, [], |row| Ok((RunKey(row.get(0)?), row.get::<_, Vec<u8>>(1)?)))?;
        let read = |(run, id): (RunKey, Vec<u8>)| {
            self.summary(run).map_err(|error| (String::from_utf8_lossy(&id).into_owned(), error.to_string()))
        };
        Ok(runs.into_iter().map(read).collect())
    }

    fn resumption_note(&self, run: RunKey) -> PathBuf {
        self.folder.join("locks").join(format!("{}.resumed", run.0))
    }

    /// Counted without loading the run, which may be the very thing that is too much.
    fn finished_calls(&self, run: RunKey) -> Result<String> {
        let sql = r#"SELECT count(*) FROM states WHERE run = ?1 AND element >= 0 AND instr(state, '{"succeeded":')"#;
        self.row(sql, [run.0], |row| row.get::<_, i64>(0)).map(|count| count.to_string())
    }

    /// Whether a process resumed the run and died before it had finished a single call.
    pub fn died_resuming(&self, run: RunKey) -> bool {
        let Ok(noted) = fs::read_to_string(self.resumption_note(run)) else { return false };
        self.finished_calls(run).is_ok_and(|count| count == noted) && !self.is_driven(run)
    }

    /// Without the note, the run is only resumed once more.
    pub fn note_resumption(&self, run: RunKey) {
        if let Some(count) = self.finished_calls(run).ok().filter(|_| !self.is_scratch) {
            let _ = fs::write(self.resumption_note(run), count);
        }
    }

    pub fn forget_resumption(&self, run: RunKey) {
        if !self.is_scratch {
            let _ = fs::remove_file(self.resumption_note(run));
        }
    }
}
