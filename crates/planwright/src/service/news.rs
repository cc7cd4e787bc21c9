//! What has happened to runs, for clients that follow them.

use planwright_engine::store::news::News;
use planwright_engine::store::{RunKey, RunSummary};

use super::Service;
use crate::error::Error;

/// How many keys one read of the news spans.
const NEWS_PAGE: i64 = 500;

impl Service {
    pub fn latest_news(&self) -> i64 {
        self.reader().ok().flatten().and_then(|store| store.latest_news().ok()).unwrap_or(0)
    }

    pub fn news_before(&self, run: &RunSummary) -> Result<i64, Error> {
        Ok(self.store()?.news_before(run.key)?)
    }

    /// The next page of news after `seen`, which it moves on.
    pub fn news(&self, seen: &mut i64, run: Option<RunKey>) -> Result<Vec<News>, Error> {
        let Some(store) = self.reader()? else { return Ok(Vec::new()) };
        let until = store.latest_news()?.min(seen.saturating_add(NEWS_PAGE));
        let page = store.news(*seen, until, run)?;
        *seen = until;
        Ok(page)
    }
}
