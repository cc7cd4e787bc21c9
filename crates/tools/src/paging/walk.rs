//! Works out which page comes next, and refuses a list that cannot be read to its end.

use std::collections::HashSet;

use planwright_core::data::OutputTooLarge;
use planwright_core::digest::sha256;
use planwright_core::json::Json;
use planwright_core::limits::PAGES;
use reqwest::Url;
use serde_json::{Map, Value};

use super::controls::{Controls, words};
use super::page::Signs;

/// A service that filters after it pages may send some.
const MOST_EMPTY_PAGES: usize = 100;

#[derive(Debug, thiserror::Error)]
pub(super) enum PagingError {
    #[error("its pages repeat")]
    Loop,
    #[error(
        "its next page is at another origin, {0}, which is not asked; if that is the same service, use it as `base_url`"
    )]
    OtherOrigin(String),
    #[error("it has more than {PAGES} pages")]
    TooManyPages,
    #[error("it has sent {MOST_EMPTY_PAGES} empty pages in a row")]
    Empty,
    #[error(transparent)]
    TooLarge(#[from] OutputTooLarge),
    #[error("it says that there is more, and gives no way to the rest")]
    NoWayOn,
    #[error("a page is not a list like the first: {0}")]
    NoList(String),
    #[error("the tool may write, so it is not called again; if it only reads, say so under [effects]")]
    MayWrite,
}

#[derive(Clone, Default)]
pub struct Request {
    pub args: Map<String, Value>,
    /// Where the service has said that the page is.
    pub address: Option<Url>,
    /// Nothing has said that there is such a page.
    pub is_guess: bool,
}

pub(super) struct Walk<'a> {
    controls: &'a Controls,
    /// The latest.
    pub request: Request,
    pub limit: Option<usize>,
    pub pages: usize,
    /// With those that came twice, as offsets and totals count them.
    records: usize,
    first_length: usize,
    empty_pages: usize,
    /// The number of the latest page. `None` while it is not known whether the first is 0 or 1.
    number: Option<u64>,
    is_testing_one: bool,
    /// The digests of the pages, and the cursors and addresses that were asked for.
    known: HashSet<String>,
}

impl<'a> Walk<'a> {
    pub fn new(controls: &'a Controls, request: Request) -> Self {
        let limit = controls.limit_in(&request.args);
        let number = controls
            .page
            .as_ref()
            .and_then(|page| page.default.filter(|first| *first <= 1).or(page.minimum.filter(|least| *least == 1)));
        let (pages, records, first_length, empty_pages, is_testing_one, known) = Default::default();
        Self { controls, request, limit, pages, records, first_length, empty_pages, number, is_testing_one, known }
    }

    fn usual_size(&self) -> Option<usize> {
        self.controls.size.as_ref()?.default.map(|size| size as usize).filter(|size| *size > 0)
    }

    /// Counts a page. False if it is one that has been read already, which is no fault in two cases.
    pub fn count(&mut self, records: Option<Json<'_>>) -> Result<bool, PagingError> {
        let length = records.map_or(0, |records| records.elements().count());
        let is_repeat = length > 0 && records.is_some_and(|all| !self.known.insert(sha256(all.as_str().as_bytes())));
        if is_repeat {
            // A short list may come whole, whichever page is asked for.
            let is_full = self.limit.or(self.usual_size()) == Some(length);
            let is_harmless = self.is_testing_one || self.request.is_guess && self.pages == 1 && !is_full;
            return if is_harmless { Ok(false) } else { Err(PagingError::Loop) };
        }
        self.is_testing_one = false;
        self.first_length = if self.pages == 0 { length } else { self.first_length };
        self.empty_pages = if length == 0 { self.empty_pages + 1 } else { 0 };
        (self.pages, self.records) = (self.pages + 1, self.records + length);
        Ok(true)
    }

    /// After a page that came again: whether to go on, since it has only shown that pages count from 1.
    pub fn skip_repeat(&mut self) -> bool {
        let Some(page) = self.controls.page.as_ref().filter(|_| std::mem::take(&mut self.is_testing_one)) else {
            return false;
        };
        page.set(&mut self.request.args, *self.number.insert(2));
        true
    }

    /// Makes `request` that of the next page. False if there is none.
    pub fn advance(
        &mut self,
        signs: &Signs,
        records: Option<Json<'_>>,
        origin: Option<&Url>,
    ) -> Result<bool, PagingError> {
        if signs.has_more == Some(false) {
            return Ok(false);
        }
        let length = records.map_or(0, |records| records.elements().count());
        let total = signs.total.filter(|total| *total > self.records as u64 || !signs.is_total_loose);
        let lacks_records = total.is_some_and(|total| total > self.records as u64);
        let has_controls = self.controls.can_go_on() || self.controls.size.is_some();
        let must_go_on = signs.has_more == Some(true) || lacks_records && !signs.is_total_loose && has_controls;
        self.request.is_guess = false;
        let goes_on =
            if let Some(address) = &signs.address {
                if origin.is_none_or(|first| first.origin() != address.origin()) {
                    return Err(PagingError::OtherOrigin(address.origin().ascii_serialization()));
                }
                self.request.address = Some(address.clone());
                self.is_new(address.as_str(), length)?
            } else if self.request.address.is_some()
                || signs.names_no_next && self.controls.page.is_none() && self.controls.offset.is_none()
            {
                // Totals are often estimates, and the end of the links or cursors is the service's own word.
                return if signs.has_more == Some(true) { Err(PagingError::NoWayOn) } else { Ok(false) };
            } else if let Some((control, token)) = self.controls.cursor.as_ref().zip(self.token(signs, records)) {
                control.set_token(&mut self.request.args, &token);
                self.is_new(&token.to_string(), length)?
            } else if self.controls.cursor.as_ref().is_some_and(|cursor| {
                self.request.args.get(&cursor.name).is_some_and(|sent| !sent.is_null() && sent != "")
            }) {
                return if signs.has_more == Some(true) { Err(PagingError::NoWayOn) } else { Ok(false) };
            } else {
                let lacks_pages = signs.pages.map(|pages| pages > self.pages as u64);
                let is_stated = must_go_on || lacks_records || lacks_pages == Some(true) || signs.cursor.is_some();
                let is_at_end = signs.names_no_next || total.is_some() || lacks_pages.is_some();
                // A server may give fewer than it was asked for, so only its own default tells that a first page is short.
                let full = if self.pages > 1 {
                    self.first_length
                } else {
                    self.usual_size().filter(|_| self.limit.is_none()).unwrap_or(1)
                };
                self.request.is_guess = !must_go_on;
                length > 0 && (is_stated || !is_at_end && length >= full) && self.next_position(signs)
            };
        if !goes_on {
            return if must_go_on { Err(PagingError::NoWayOn) } else { Ok(false) };
        }
        if self.pages == PAGES {
            return Err(PagingError::TooManyPages);
        }
        if self.empty_pages == MOST_EMPTY_PAGES { Err(PagingError::Empty) } else { Ok(true) }
    }

    /// Some services end a list with an empty page that gives its own cursor back.
    fn is_new(&mut self, place: &str, length: usize) -> Result<bool, PagingError> {
        let is_new = self.known.insert(place.to_owned());
        if is_new || length == 0 { Ok(is_new) } else { Err(PagingError::Loop) }
    }

    /// Where a service only says that there is more, an argument such as `starting_after` takes the last record's id.
    fn token(&self, signs: &Signs, records: Option<Json<'_>>) -> Option<Value> {
        let takes_id = self.controls.cursor.as_ref().is_some_and(|cursor| words(&cursor.name).contains("after"));
        let last_id = || Some(records?.elements().last()?.child("id")?.to_value());
        signs.cursor.clone().or_else(|| (takes_id && signs.has_more == Some(true)).then(last_id)?)
    }

    fn next_position(&mut self, signs: &Signs) -> bool {
        if let Some(page) = &self.controls.page {
            let current = self.number.or(signs.number.filter(|first| *first <= 1));
            // Asking for page 2 of a list that counts from 0 would lose a page.
            self.is_testing_one = current.is_none();
            page.set(&mut self.request.args, *self.number.insert(current.unwrap_or(0) + 1));
        } else if let Some(offset) = &self.controls.offset {
            offset.set(&mut self.request.args, offset.default.or(offset.minimum).unwrap_or(0) + self.records as u64);
        }
        self.controls.page.is_some() || self.controls.offset.is_some()
    }

    /// Asks for no more than the limit leaves, so that the last cursor follows the last record. Page numbers would shift.
    pub fn ask_for_rest(&mut self, count: usize) {
        if let Some((size, limit)) =
            self.controls.size.as_ref().zip(self.limit).filter(|_| self.controls.page.is_none())
        {
            size.set(&mut self.request.args, (limit.saturating_sub(count) as u64).max(size.minimum.unwrap_or(1)));
        }
    }
}
