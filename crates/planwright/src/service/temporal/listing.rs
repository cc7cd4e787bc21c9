//! Lists of the runs on Temporal, from its visibility store, which may lag a moment behind.

use planwright_core::run::{Millis, RunStatus};
use planwright_engine::remote::{Heading, ID_CHARS};
use planwright_engine::store::{RunFilter, RunSummary};
use planwright_tools::system::now;

use super::Link;
use crate::error::Error;

/// A filter that few runs pass must not read a whole namespace.
const MOST_SCANNED: usize = 20_000;
/// The most runs that a server keeps up with unasked.
const MOST_WATCHED: usize = 1000;

impl Link {
    /// Newest first.
    pub fn headings(&self, filter: &RunFilter, limit: usize) -> Result<Vec<Heading>, Error> {
        let (mut found, mut scanned, mut ended) = (Vec::new(), 0, 0);
        let wants_ended = filter.statuses.is_empty() || filter.statuses.iter().any(|status| status.has_ended());
        self.remote.list("", &mut |run| {
            let has_ended = run.status.has_ended();
            let is_admitted = (filter.statuses.is_empty() || filter.statuses.contains(&run.status))
                && (filter.plan_name.is_none() || filter.plan_name == run.plan_name)
                && (filter.since.unwrap_or(0)..=filter.until.unwrap_or(Millis::MAX)).contains(&run.created_at);
            ended += usize::from(is_admitted && has_ended);
            scanned += 1;
            found.extend(is_admitted.then_some(run));
            ended < limit && scanned < MOST_SCANNED && (wants_ended || !has_ended)
        })?;
        found.sort_by_key(|run| std::cmp::Reverse(run.created_at));
        found.truncate(limit);
        Ok(found)
    }

    pub fn last_success(&self, series: &str) -> Result<Option<Millis>, Error> {
        let (mut last, mut scanned) = (None, 0);
        self.remote.list("", &mut |run| {
            scanned += 1;
            let is_success = run.status == RunStatus::Succeeded && run.series.as_deref() == Some(series);
            last = (is_success && run.created_at <= now()).then_some(run.created_at);
            last.is_none() && scanned < MOST_SCANNED
        })?;
        Ok(last)
    }

    /// The first few.
    pub fn runs_starting_with(&self, prefix: &str) -> Result<Vec<RunSummary>, Error> {
        let mut ids = Vec::new();
        if prefix.len() >= ID_CHARS + 2 {
            ids.push(prefix.to_owned());
        } else {
            self.remote.list(prefix, &mut |run| {
                ids.push(run.id);
                ids.len() < 5
            })?;
        }
        ids.iter().filter_map(|id| self.refresh(id).transpose()).collect()
    }

    /// Copies what has happened to the runs that have not ended, for a server's inbox and event stream.
    pub fn catch_up(&self) -> Result<(), Error> {
        let open = RunFilter::of(&[RunStatus::AwaitingApproval, RunStatus::Waiting, RunStatus::Running]);
        let (listed, copies) = (self.headings(&open, MOST_WATCHED)?, self.mirror.runs(&open, None, usize::MAX)?);
        let is_current = |id: &String| {
            let (listed, copy) = (listed.iter().find(|run| run.id == *id), copies.iter().find(|run| run.id == *id));
            listed
                .zip(copy)
                .is_some_and(|(listed, copy)| listed.status == copy.status && listed.updated_at <= copy.updated_at)
        };
        let ids = listed.iter().rev().map(|run| &run.id).chain(copies.iter().map(|run| &run.id));
        // One run that cannot be read must not hide the others.
        ids.filter(|id| !is_current(id)).for_each(|id| drop(self.refresh(id)));
        Ok(())
    }
}
