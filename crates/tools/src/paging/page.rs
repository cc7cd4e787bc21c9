//! One reply of a paged list: where its records are, and what it says of the rest.

use std::cmp::Reverse;

use planwright_core::json::Json;
use planwright_core::output::Output;
use planwright_core::pointer;
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::controls::{Controls, each, whole_number, words};

const LISTS: &str = "items, results, data, values, value, records, entries, nodes, edges, hits, content, rows, result";
const NO_LISTS: &str = "links, errors, warnings";
const NEXT: &str = "next cursor, next page token, next token, next marker, next continuation token, next page cursor, \
    next link, odata next link, next url, next page url, next page uri, next records url, next page, next, \
    end cursor, continuation token, continuation, continue, after, cursor";
const MORE: &str = "has more, has next, has next page, has more results, has more items";
/// In a reply that cannot have pages, these are about something else.
const LOOSE_MORE: &str = "more, more results, is truncated, truncated";
const LAST: &str = "is last, is last page, last";
const TOTALS: &str = "total count, total results, total items, total records, total entries, total elements, \
    total size, odata count";
const PAGE_TOTALS: &str = "total pages, last page, page count, pages, num pages";
const NUMBERS: &str = "page, current page, page number, number";
const DEEPEST: usize = 3;

pub struct Page {
    pub output: Output,
    /// Of an HTTP reply, with the address that gave it.
    pub headers: Option<(HeaderMap, Url)>,
}

/// A field outside any list.
pub(super) struct Field<'a> {
    pub pointer: String,
    name: String,
    pub value: Json<'a>,
}

pub(super) fn fields_of(page: Json<'_>) -> Vec<Field<'_>> {
    let (mut found, mut level) = (Vec::new(), vec![Field { pointer: String::new(), name: String::new(), value: page }]);
    for _ in 0..DEEPEST {
        let mut inner = Vec::new();
        for outer in &level {
            for (key, value) in outer.value.fields().take(200) {
                // As in `"next": {"href": ...}`.
                let name =
                    if ["href", "url", "uri", "link"].contains(&&*key) { outer.name.clone() } else { words(&key) };
                inner.push(Field { pointer: pointer::join(&outer.pointer, &key), name, value });
            }
        }
        found.append(&mut level);
        level = inner;
    }
    found.into_iter().chain(level).collect()
}

/// A pointer to the records. `None` while there is no telling.
pub(super) fn list_among(fields: &[Field<'_>]) -> Option<String> {
    let lists = || fields.iter().filter(|field| field.value.is_list() && each(NO_LISTS).all(|name| name != field.name));
    let rank = |field: &Field<'_>| {
        let (first, place) = (field.value.elements().next(), each(LISTS).position(|name| name == field.name));
        let is_named = field.pointer.is_empty() || place.is_some();
        let kind = (is_named && first.is_some(), first.is_some_and(Json::is_object), is_named);
        (is_named || first.is_some()).then(|| (kind, place.map(Reverse), field.value.as_str().len()))
    };
    lists().filter(|field| rank(field).is_some()).max_by_key(|field| rank(field)).map(|field| field.pointer.clone())
}

#[derive(Default)]
pub(super) struct Signs {
    pub has_more: Option<bool>,
    pub address: Option<Url>,
    pub cursor: Option<Value>,
    /// It has a place for the next page, with nothing in it.
    pub names_no_next: bool,
    /// The field that names the next page.
    pub next_field: Option<String>,
    /// That and the other fields which are out of date once the next page is read.
    pub passing_fields: Vec<String>,
    pub total: Option<u64>,
    /// A bare `total` may be a sum of money, and a `count` that of one page.
    pub is_total_loose: bool,
    pub pages: Option<u64>,
    pub number: Option<u64>,
}

/// The targets of a `Link` header, each with its relations.
fn links(header: &str) -> impl Iterator<Item = (&str, Vec<String>)> {
    header.split('<').skip(1).filter_map(|link| link.split_once('>')).map(|(target, parameters)| {
        let relations = parameters
            .split(';')
            .filter_map(|pair| pair.split_once('='))
            .find(|(key, _)| key.trim().eq_ignore_ascii_case("rel"));
        let relations = relations.map_or("", |(_, names)| names).to_lowercase();
        (target, relations.split([' ', '"', '\'', ',']).map(str::to_owned).collect())
    })
}

impl Signs {
    /// `next_field` is that of an earlier page, since the last one may lack it and still repeat its own cursor.
    pub fn of(page: &Page, fields: &[Field<'_>], controls: &Controls, next_field: Option<&str>) -> Self {
        let find = |names: &str, fits: fn(&Value) -> bool| {
            let scalars = || fields.iter().filter(|field| !field.value.is_list() && !field.value.is_object());
            let named = each(names).flat_map(|name| scalars().filter(move |field| field.name == name));
            named.map(|field| (field.pointer.clone(), field.value.to_value())).find(|(_, value)| fits(value))
        };
        let number = |names: &str| {
            find(names, |value| whole_number(value).is_some()).and_then(|(_, value)| whole_number(&value))
        };
        let loose = |names: &str| find(names, Value::is_boolean).filter(|_| controls.can_go_on());
        let more = find(MORE, Value::is_boolean).or_else(|| loose(LOOSE_MORE));
        let more = more.or_else(|| loose(LAST).map(|(place, is_last)| (place, (is_last == false).into())));
        let next = match next_field {
            Some(place) => {
                let field = fields.iter().find(|field| field.pointer == place);
                Some((place.to_owned(), field.map(|field| field.value.to_value()).unwrap_or_default()))
            }
            None => {
                let own = controls.cursor.as_ref().map(|cursor| words(&cursor.name)).filter(|name| name != "page");
                let is_token = |value: &Value| !value.is_boolean();
                find(NEXT, is_token).or_else(|| find(&own?, is_token))
            }
        };
        let total = number(TOTALS);
        let mut signs = Self {
            has_more: more.as_ref().and_then(|(_, value)| value.as_bool()),
            next_field: next.as_ref().map(|(place, _)| place.clone()),
            passing_fields: more.iter().chain(&next).map(|(place, _)| place.clone()).collect(),
            is_total_loose: total.is_none(),
            total: total.or_else(|| number("total, count")),
            pages: number(PAGE_TOTALS),
            number: number(NUMBERS),
            ..Self::default()
        };
        signs.read_next(next.map(|(_, value)| value), page.headers.as_ref().map(|(_, url)| url));
        page.headers.iter().for_each(|(headers, url)| signs.read_headers(headers, url));
        signs
    }

    fn read_next(&mut self, next: Option<Value>, url: Option<&Url>) {
        // A token in base64 may begin with a slash too, but has no query.
        let is_address = |text: &&str| {
            text.starts_with("http://")
                || text.starts_with("https://")
                || text.starts_with(['/', '?']) && text.contains('?')
        };
        match next {
            Some(next) if next.is_null() || next == "" || next == 0 || next == "0" => self.names_no_next = true,
            Some(next) => match next.as_str().filter(is_address).zip(url) {
                Some((address, url)) => self.address = url.join(address).ok(),
                None => self.cursor = Some(next),
            },
            None => {}
        }
    }

    fn read_headers(&mut self, headers: &HeaderMap, url: &Url) {
        let text = |names: &str| each(names).find_map(|name| headers.get(name)?.to_str().ok());
        let number = |names: &str| text(names)?.trim().parse().ok();
        if let Some(total) = number("x-total-count, x-total, x-wp-total, total-count") {
            (self.total, self.is_total_loose) = (Some(total), false);
        }
        self.pages = number("x-total-pages, x-wp-totalpages, x-page-count").or(self.pages);
        self.read_next(text("x-next-cursor, x-next-page, x-ms-continuation").map(Value::from), Some(url));
        for (target, relations) in
            headers.get_all("link").iter().filter_map(|value| value.to_str().ok()).flat_map(links)
        {
            if relations.iter().any(|relation| relation == "next") {
                self.address = url.join(target).ok();
            }
            self.names_no_next |=
                relations.iter().any(|relation| ["prev", "previous", "first", "last"].contains(&relation.as_str()));
        }
    }
}
