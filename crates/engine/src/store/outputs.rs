//! Outputs, which the machine knows only by reference.

use planwright_core::data::Data;
use planwright_core::output::{Output, Skipped};
use planwright_core::run::{OutputRef, Progress, StepState};
use planwright_net::secrets::Secrets;
use rusqlite::Error::FromSqlConversionFailure;
use rusqlite::types::Type;
use rusqlite::{Row, params};

use super::{Json, Result, RunKey, Store, json};

const FILE_BYTES: usize = 256 << 10;

/// An output for which only a row is left to write.
pub struct StagedOutput {
    /// What puts its secrets back.
    hidden: Vec<String>,
    place: Place,
    skipped: Vec<Skipped>,
}

enum Place {
    Row { json: String, text: Option<String> },
    File { name: String, value_bytes: usize, text_bytes: Option<usize> },
}

impl Store {
    /// Does the slow part of keeping an output, which needs no transaction. Known secrets are replaced by placeholders.
    pub fn stage_output(&self, run: RunKey, mut output: Output, secrets: &Secrets) -> Result<StagedOutput> {
        let hidden = secrets.hide_in(&mut output);
        let Output { value, text, skipped, .. } = output;
        let text_bytes = text.as_ref().map(String::len);
        let place = if self.is_scratch || value.size() + text_bytes.unwrap_or(0) < FILE_BYTES {
            Place::Row { json: value.json().view().as_str().to_owned(), text }
        } else {
            let json = value.json();
            let parts = [json.view().as_str(), text.as_deref().unwrap_or_default()];
            Place::File { name: self.write_output_file(run, parts)?, value_bytes: parts[0].len(), text_bytes }
        };
        Ok(StagedOutput { hidden, place, skipped })
    }

    pub fn put_staged(&self, run: RunKey, StagedOutput { hidden, place, skipped }: StagedOutput) -> Result<OutputRef> {
        let skipped = (!skipped.is_empty()).then_some(Json(skipped));
        match place {
            Place::Row { json, text } => {
                let sql = "INSERT INTO outputs (run, secrets, skipped, value, text) VALUES (?1, ?2, ?3, ?4, ?5)";
                self.execute(sql, params![run.0, Json(hidden), skipped, json, text])?
            }
            Place::File { name, value_bytes, text_bytes } => {
                let sql = "INSERT INTO outputs (run, secrets, skipped, file, value_bytes, text_bytes)
                           VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
                let text_bytes = text_bytes.map(|bytes| bytes as i64);
                self.execute(sql, params![run.0, Json(hidden), skipped, name, value_bytes as i64, text_bytes])?
            }
        };
        Ok(OutputRef(self.connection.lock().last_insert_rowid().to_string()))
    }

    pub fn put_output(&self, run: RunKey, output: Output, secrets: &Secrets) -> Result<OutputRef> {
        self.put_staged(run, self.stage_output(run, output, secrets)?)
    }

    fn bytes_of(&self, output: &OutputRef) -> Result<usize> {
        let read = |row: &Row<'_>| row.get::<_, Option<u32>>(0);
        let in_row = self.row("SELECT octet_length(value) FROM outputs WHERE key = ?1", [&output.0], read)?;
        let bytes = in_row.map_or_else(
            || self.row("SELECT value_bytes FROM outputs WHERE key = ?1", [&output.0], |row| row.get(0)),
            Ok,
        )?;
        Ok(bytes as usize)
    }

    /// The bytes in the outputs that the step's calls have given so far.
    pub fn output_bytes(&self, progress: &Progress) -> Result<usize> {
        progress.outputs().map(|output| self.bytes_of(output)).sum()
    }

    /// Whether the step's outputs take `bytes` together, found without reading them.
    pub(crate) fn outputs_reach(&self, progress: &Progress, bytes: usize) -> Result<bool> {
        let mut total = 0;
        for output in progress.outputs() {
            total += self.bytes_of(output)?;
            if total >= bytes {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// With `secrets`, the output as its tool gave it; without, as it may be shown.
    pub fn output(&self, reference: &OutputRef, secrets: Option<&Secrets>) -> Result<Output> {
        let read = |row: &Row<'_>| {
            let bytes = |column| row.get::<_, Option<u32>>(column).map(|bytes| bytes.map(|bytes| bytes as usize));
            // A store that cannot be written is read in its older format.
            let skipped = row.as_ref().column_index("skipped").map_or(Ok(None), |column| row.get(column))?;
            let place = match row.get(3)? {
                Some(json) => Place::Row { json, text: row.get(4)? },
                None => Place::File {
                    name: row.get("file")?,
                    value_bytes: bytes("value_bytes")?.unwrap_or(0),
                    text_bytes: bytes("text_bytes")?,
                },
            };
            Ok((json::<Vec<String>>(row, 2)?, place, skipped.map(|Json(skipped)| skipped)))
        };
        let (hidden, place, skipped) = self.row("SELECT * FROM outputs WHERE key = ?1", [&reference.0], read)?;
        // Only now, since other runs wait for the connection while a row is read.
        let (value, text) = match place {
            Place::Row { json, text } => (json, text),
            Place::File { name, value_bytes, text_bytes } => {
                let [json, text] = self.read_output_file(&name, [value_bytes, text_bytes.unwrap_or(0)])?;
                (json, text_bytes.map(|_| text))
            }
        };
        let value = Data::parse_own(value).map_err(|error| FromSqlConversionFailure(3, Type::Text, Box::new(error)))?;
        let mut output = Output { skipped: skipped.unwrap_or_default(), ..Output::of(value, text) };
        secrets.map_or(Ok(()), |secrets| secrets.restore(&mut output, &hidden))?;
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
                return Ok(Some(cause.to_string()));
            }
        }
        Ok(None)
    }
}
