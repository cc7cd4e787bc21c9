//! Pages as one output, in the shape of the first.

use std::collections::HashSet;

use planwright_core::data::{Data, List, OutputTooLarge};
use planwright_core::digest::sha256;
use planwright_core::json::Json;
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::pointer;
use serde_json::Value;

pub(super) struct Merged {
    pub list: String,
    pub count: usize,
    records: List,
    /// Of the records that have an id, and of the elements of the lists beside them.
    known: HashSet<String>,
    /// The first page without its records.
    frame: Value,
    frame_bytes: usize,
    first_length: usize,
}

/// The page's JSON with `records` in the place of its list.
fn with_records(page: Json<'_>, list: &str, records: &str) -> String {
    let (whole, Ok(old)) = (page.as_str(), page.follow(list)) else { return page.as_str().to_owned() };
    let start = page.start_of(old);
    [&whole[..start], records, &whole[start + old.as_str().len()..]].concat()
}

fn frame_of(page: Json<'_>, list: &str) -> Value {
    serde_json::from_str(&with_records(page, list, "[]")).unwrap_or_default()
}

impl Merged {
    pub fn new(first: Json<'_>, list: String) -> Self {
        let first_length = first.follow(&list).map_or(0, |records| records.elements().count());
        let (records, frame) = (List::new(OUTPUT_BYTES), frame_of(first, &list));
        Self { list, count: 0, records, known: HashSet::new(), frame, frame_bytes: 0, first_length }
    }

    /// Whether a page that has no list could be an empty one. A service may send an error with status 200.
    pub fn is_like_first(&self, page: Json<'_>) -> bool {
        page.is_null()
            || page.as_str() == "[]"
            || page.is_object() && page.fields().all(|(key, _)| self.frame.get(&*key).is_some())
    }

    /// False if the page has more than `most` in all allows.
    pub fn add(&mut self, page: Json<'_>, most: usize) -> Result<bool, OutputTooLarge> {
        self.add_lists_beside(page)?;
        // A record comes twice if another is added before it while the list is read.
        let mut new = Vec::new();
        for record in page.follow(&self.list).iter().flat_map(|records| records.elements()) {
            let digest = record.child("id").map(|_| sha256(record.as_str().as_bytes()));
            if digest.as_ref().is_some_and(|digest| self.known.contains(digest)) {
                continue;
            }
            if self.count == most {
                return Ok(false);
            }
            self.records.push(record)?;
            self.count += 1;
            new.extend(digest);
        }
        self.known.extend(new);
        Ok(true)
    }

    /// Such as the `included` records that those of the list refer to.
    fn add_lists_beside(&mut self, page: Json<'_>) -> Result<(), OutputTooLarge> {
        for (key, list) in page.fields().filter(|(key, list)| list.is_list() && key != "links") {
            let Some(Value::Array(all)) = self.frame.get_mut(&*key).filter(|_| pointer::join("", &key) != self.list)
            else {
                continue;
            };
            // The frame came with the first page's.
            let is_first = self.count == 0;
            for element in list.elements() {
                if self.known.insert(sha256([&key, element.as_str()].concat().as_bytes())) && !is_first {
                    self.frame_bytes += element.as_str().len();
                    all.push(element.to_value());
                }
            }
        }
        if self.frame_bytes > OUTPUT_BYTES { Err(OutputTooLarge { limit: OUTPUT_BYTES }) } else { Ok(()) }
    }

    /// Takes this page's word on what follows it.
    pub fn update(&mut self, page: Json<'_>, fields: &[String]) {
        for field in fields {
            if let Some(old) = self.frame.pointer_mut(field) {
                *old = page.follow(field).map(Json::to_value).unwrap_or_default();
            }
        }
    }

    pub fn finish(mut self) -> serde_json::Result<Data> {
        if let Some(count) = self.frame.get_mut("count").filter(|count| **count == self.first_length) {
            *count = self.count.into();
        }
        let (frame, records) = (Data::from(self.frame), self.records.finish());
        Data::parse_own(with_records(frame.json().view(), &self.list, records.json().view().as_str()))
    }
}
