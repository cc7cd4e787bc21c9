//! Outputs, which the machine knows only by reference.

use planwright_core::data::Data;
use planwright_core::output::Output;
use planwright_core::run::{OutputRef, Progress, StepState};
use planwright_net::secrets::Secrets;
use rusqlite::Error::FromSqlConversionFailure;
use rusqlite::params;
use rusqlite::types::Type;

use super::{Json, Result, RunKey, Store, StoreError, json};

impl Store {
    /// Known secrets are replaced by placeholders before anything is written.
    pub fn put_output(&self, run: RunKey, mut output: Output, secrets: &Secrets) -> Result<OutputRef> {
        let hidden = secrets.hide_in(&mut output);
        // A large value is bound as it lies, and not written out once more.
        let value = output.value.json();
        let values = params![run.0, Json(hidden), value.view().as_str(), output.text];
        self.execute("INSERT INTO outputs (run, secrets, value, text) VALUES (?1, ?2, ?3, ?4)", values)?;
        let key = self.connection.lock().last_insert_rowid();
        self.put_skipped(key, &output)?;
        Ok(OutputRef(key.to_string()))
    }

    pub fn put_skipped(&self, key: i64, output: &Output) -> Result<()> {
        if !output.skipped.is_empty() {
            self.execute("UPDATE outputs SET skipped = ?2 WHERE key = ?1", params![key, Json(&output.skipped)])?;
        }
        Ok(())
    }

    /// The bytes in the outputs that the step's calls have given so far.
    pub fn output_bytes(&self, progress: &Progress) -> Result<usize> {
        let sql = "SELECT octet_length(value) FROM outputs WHERE key = ?1";
        progress.outputs().map(|output| self.row(sql, [&output.0], |row| Ok(row.get::<_, u32>(0)? as usize))).sum()
    }

    /// With `secrets`, the output as its tool gave it; without, as it may be shown.
    pub fn output(&self, reference: &OutputRef, secrets: Option<&Secrets>) -> Result<Output> {
        let read = |row: &rusqlite::Row<'_>| {
            // A store that cannot be written is read in its older format.
            let skipped = row.as_ref().column_index("skipped").map_or(Ok(None), |column| row.get(column))?;
            let skipped = skipped.map(|Json(skipped)| skipped).unwrap_or_default();
            Ok((json::<Vec<String>>(row, 2)?, row.get::<_, String>(3)?, row.get(4)?, skipped))
        };
        let (hidden, written, text, skipped) =
            self.row("SELECT * FROM outputs WHERE key = ?1", [&reference.0], read)?;
        // Only now, since other runs wait for the connection while a row is read.
        let value =
            Data::parse_own(written).map_err(|error| FromSqlConversionFailure(3, Type::Text, Box::new(error)))?;
        let mut output = Output { skipped, ..Output::of(value, text) };
        secrets.map_or(Ok(()), |secrets| secrets.restore(&mut output, &hidden)).map_err(StoreError)?;
        Ok(output)
    }

    /// The output of a step that succeeded. That of a `for_each` is the list of its calls' outputs.
    pub fn step_output(&self, progress: &Progress, secrets: Option<&Secrets>) -> Result<Option<Output>> {
        if progress.state != StepState::Succeeded {
            return Ok(None);
        }
        let mut outputs = progress.outputs().map(|reference| self.output(reference, secrets));
        if !progress.each {
            return outputs.next().transpose();
        }
        Ok(Some(Output { left_out: progress.left_out(), ..Output::list_of(outputs.collect::<Result<_>>()?) }))
    }

    /// The outputs of those of a step's calls that have succeeded, as a list.
    pub fn partial_output(&self, progress: &Progress, secrets: Option<&Secrets>) -> Result<Output> {
        Ok(Output::list_of(progress.outputs().map(|reference| self.output(reference, secrets)).collect::<Result<_>>()?))
    }

    /// Whether the step's outputs take `bytes` together, found without reading them.
    pub(crate) fn outputs_reach(&self, progress: &Progress, bytes: usize) -> Result<bool> {
        let (sql, mut total) = ("SELECT octet_length(value) FROM outputs WHERE key = ?1", 0);
        for reference in progress.outputs() {
            total += self.row(sql, [&reference.0], |row| row.get::<_, u32>(0))? as usize;
            if total >= bytes {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn name_output(&self, task: &str, name: &str, run: RunKey, step: &str) -> Result<()> {
        self.execute(
            "INSERT INTO names (task, name, run, step) VALUES (?1, ?2, ?3, ?4)",
            params![task, name, run.0, step],
        )
        .map(drop)
    }

    /// The outputs of the task's named steps that have succeeded, oldest first.
    pub fn named_outputs(&self, task: &str) -> Result<Vec<(String, Output)>> {
        let sql = "SELECT name, state -> '$.state.succeeded.output' FROM names JOIN states USING (run, step)
        WHERE task = ?1 AND element = 0 AND state -> '$.state.succeeded' IS NOT NULL ORDER BY key";
        let named = self.rows(sql, [task], |row| Ok((row.get(0)?, json(row, 1)?)))?;
        named.into_iter().map(|(name, reference)| Ok((name, self.output(&reference, None)?))).collect()
    }

    /// Why the step's output cannot be given to a later step, if it held a secret that is no longer set.
    pub fn missing_secret(&self, progress: &Progress, secrets: &Secrets) -> Result<Option<String>> {
        for reference in progress.outputs() {
            let names: Vec<String> =
                self.row("SELECT secrets FROM outputs WHERE key = ?1", [&reference.0], |row| json(row, 0))?;
            if let Err(cause) = secrets.restore(&mut Output::structured(Default::default()), &names) {
                return Ok(Some(cause));
            }
        }
        Ok(None)
    }
}
