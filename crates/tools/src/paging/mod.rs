//! Reads a list to its end, by links, cursors, page numbers or offsets. A call gives the whole list, or fails.

mod controls;
mod merged;
mod page;
mod walk;

use planwright_core::hints::elements_needed;
use planwright_core::json::Json;
use planwright_core::output::{Output, Skipped};
use planwright_core::text::{clip, count};
use reqwest::Url;
use serde_json::{Map, Value};

use crate::call::{CallContext, CallError, CallResult};
use merged::Merged;
use page::{Signs, fields_of, list_among};
use walk::{PagingError, Walk};

pub use controls::Controls;
pub use page::Page;
pub use walk::Request;

/// Fetches the first page and those after it, unless `args` name one page. A tool that does not `only_read` is called once.
pub async fn whole<Fetched: Future<Output = Result<Page, CallError>>>(
    controls: &Controls,
    args: Map<String, Value>,
    only_reads: bool,
    context: &CallContext,
    fetch: impl Fn(Request) -> Fetched,
) -> CallResult {
    let request = Request { args, ..Request::default() };
    if controls.name_one_page(&request.args) || !only_reads && !controls.can_go_on() {
        return Ok(fetch(request).await?.output);
    }
    let mut page = fetch(request.clone()).await?;
    let origin = page.headers.as_ref().map(|(_, url)| url.clone());
    let walk = Walk::new(controls, request);
    let mut reading =
        Reading { controls, context, only_reads, origin, walk, merged: None, next_field: None, is_cut: false };
    while reading.take(&page).map_err(|cause| reading.failure(&cause))? {
        page = fetch(reading.walk.request.clone()).await.map_err(|error| match error {
            CallError::Failed(cause) | CallError::Unknown(cause) => reading.failure(&cause),
            other => other,
        })?;
    }
    reading.finish(page.output)
}

struct Reading<'a> {
    controls: &'a Controls,
    context: &'a CallContext,
    only_reads: bool,
    /// The first page's address.
    origin: Option<Url>,
    walk: Walk<'a>,
    /// `None` while the first page that has a list is all there is.
    merged: Option<Merged>,
    next_field: Option<String>,
    /// There is more, which the plan does not take.
    is_cut: bool,
}

impl Reading<'_> {
    /// True if there is another page to fetch.
    fn take(&mut self, page: &Page) -> Result<bool, PagingError> {
        let text = page.output.value.json();
        let (json, fields) = (text.view(), fields_of(text.view()));
        let list = self.merged.as_ref().map(|merged| merged.list.clone()).or_else(|| list_among(&fields));
        let records = list.as_ref().and_then(|list| json.follow(list).ok()).filter(|records| records.is_list());
        let mut signs = Signs::of(page, &fields, self.controls, self.next_field.as_deref());
        self.next_field.clone_from(&signs.next_field);
        signs.address.take_if(|address| !self.may_be_page(address, json));
        let is_blank = json.string().is_some_and(|text| text.trim().is_empty());
        let is_odd = match &self.merged {
            Some(merged) => !is_blank && !merged.is_like_first(json),
            None => !json.is_object() && signs.address.is_some(),
        };
        if records.is_none() && is_odd {
            return Err(PagingError::NoList(clip(&json.text(), 200).into_owned()));
        }
        if !self.walk.count(records)? {
            return Ok(self.walk.skip_repeat());
        }
        let length = records.map_or(0, |records| records.elements().count());
        // To a server, a limit of 0 means none, or no records. One that it passes was no limit after all.
        let is_no_limit = self.controls.is_size_loose && self.walk.pages == 1;
        self.walk.limit.take_if(|limit| length > *limit && (*limit == 0 || is_no_limit));
        let limit = self.walk.limit.unwrap_or(usize::MAX);
        let has_pages = self.controls.can_go_on() || signs.address.is_some();
        if self.merged.is_none() && (length == limit || length > limit && !has_pages) {
            return Ok(false);
        }
        let is_last_wanted = self.merged.as_ref().map_or(0, |merged| merged.count) + length >= limit;
        let goes_on = self.walk.advance(&signs, records, self.origin.as_ref());
        if self.merged.is_none() && !is_last_wanted && matches!(goes_on, Ok(false)) {
            return Ok(false);
        }
        if let Some(list) = list {
            let merged = self.merged.get_or_insert_with(|| Merged::new(json, list));
            // After a page that was cut, the cursor before it is the one that loses nothing.
            if merged.add(json, limit)? {
                merged.update(json, &signs.passing_fields);
            }
            if merged.count == limit {
                return Ok(false);
            }
            let needed = elements_needed(&self.context.info.hints.taken, &merged.list);
            if needed.is_some_and(|needed| merged.count >= needed) {
                self.is_cut = !matches!(goes_on, Ok(false));
                return Ok(false);
            }
            self.walk.ask_for_rest(merged.count);
            let total = signs.total.filter(|_| !signs.is_total_loose).map(|total| total.min(limit as u64) as f64);
            let note = format!("{} from {}", count(merged.count, "record"), count(self.walk.pages, "page"));
            self.context.attempt.report_progress(merged.count as f64, total, Some(note));
        }
        match goes_on? {
            true if !self.only_reads && self.walk.request.is_guess => Ok(false),
            true if !self.only_reads => Err(PagingError::MayWrite),
            goes_on => Ok(goes_on),
        }
    }

    /// One record may name the next record too, at an address of its own.
    fn may_be_page(&self, address: &Url, page: Json<'_>) -> bool {
        let is_same_path = self.origin.as_ref().is_some_and(|first| first.path() == address.path());
        is_same_path
            || page.is_list()
            || self.controls.can_go_on()
            || self.controls.size.is_some()
            || self.merged.is_some()
    }

    fn failure(&self, cause: &dyn std::fmt::Display) -> CallError {
        let read = count(self.merged.as_ref().map_or(0, |merged| merged.count), "record");
        let advice = self.controls.size.as_ref().map(|size| format!("; for only its start, give `{}`", size.name));
        let message = format!("the list cannot be read whole, after {read}: {cause}{}", advice.unwrap_or_default());
        if self.only_reads { CallError::Failed(message) } else { CallError::Unknown(message) }
    }

    fn finish(self, last: Output) -> CallResult {
        let Some(merged) = self.merged else { return Ok(last) };
        let reason = format!("only the first {} were read, as the plan takes no more", count(merged.count, "record"));
        let rest = self.is_cut.then(|| Skipped { path: merged.list.clone(), reason, kept: Some(merged.count) });
        let value = merged.finish().map_err(|error| error.to_string())?;
        Ok(Output { skipped: Vec::from_iter(rest), ..Output::of(value, None) })
    }
}
