//! The arguments by which a tool's list is paged, told by their names and descriptions.

use planwright_core::schema::{Shape, Types};
use planwright_core::text::split_words;
use serde_json::{Map, Value};

const SIZES: &str = "per page, page size, pagesize, perpage, limit, page limit, max results, max items, max records, \
    max page size, items per page, results per page, pagelen, rows";
const CURSORS: &str = "cursor, page token, next token, next cursor, start cursor, next page token, page cursor, \
    page after, pagination token, continuation token, continuation, continue, skip token, skiptoken, marker, \
    starting after, after id, after cursor";
const PAGES: &str = "page, page number, page no, page num, page index, pagenum";
const OFFSETS: &str = "offset, page offset, skip, start at, start index";
/// These also name filters, such as a shoe's size or a time, so their descriptions decide.
const LOOSE_SIZES: &str = "size, count, top, first, take, max";
const LOOSE_CURSORS: &str = "after";
const LOOSE_OFFSETS: &str = "start, from";

pub(super) fn words(name: &str) -> String {
    split_words(name).join(" ")
}

/// The names in one of the lists, the likeliest first.
pub(super) fn each(names: &str) -> impl Iterator<Item = &str> {
    names.split(", ")
}

pub(super) fn whole_number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.trim().parse().ok())
}

#[derive(Clone, Debug)]
pub(super) struct Control {
    pub name: String,
    pub default: Option<u64>,
    pub minimum: Option<u64>,
    takes_numbers: bool,
}

impl Control {
    pub fn set(&self, args: &mut Map<String, Value>, number: u64) {
        args.insert(self.name.clone(), if self.takes_numbers { number.into() } else { number.to_string().into() });
    }

    /// A cursor is passed on as it came, unless the argument takes only the other type.
    pub fn set_token(&self, args: &mut Map<String, Value>, token: &Value) {
        let token = if token.is_number() && !self.takes_numbers { token.to_string().into() } else { token.clone() };
        args.insert(self.name.clone(), token);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Controls {
    pub(super) size: Option<Control>,
    /// Its name could also be that of a filter.
    pub(super) is_size_loose: bool,
    pub(super) cursor: Option<Control>,
    pub(super) page: Option<Control>,
    pub(super) offset: Option<Control>,
}

fn says(shape: &Shape<'_>, parts: &[&str]) -> bool {
    let about = [shape.text("description"), shape.text("format")].join(" ").to_lowercase();
    parts.iter().any(|part| about.contains(part))
}

impl Controls {
    pub fn of(input: &Shape<'_>) -> Self {
        let fields: Vec<(String, &str)> = input.field_names().into_iter().map(|name| (words(name), name)).collect();
        let find = |names: &str, fits: &dyn Fn(&Shape<'_>) -> bool| {
            let named = each(names).filter_map(|wanted| fields.iter().find(|(own, _)| own == wanted));
            let (name, shape) =
                named.map(|(_, name)| (name, input.child_or_any(name))).find(|(_, shape)| fits(shape))?;
            let [default, minimum] =
                ["default", "minimum"].map(|keyword| shape.keyword(keyword).and_then(whole_number));
            Some(Control {
                name: (*name).to_owned(),
                default,
                minimum,
                takes_numbers: shape.types.overlaps(Types::NUMBER),
            })
        };
        let is_scalar = |shape: &Shape<'_>| shape.types.overlaps(Types::NUMBER.or(Types::STRING));
        let counts = |shape: &Shape<'_>| {
            let is_digits = shape.keyword("default").and_then(whole_number).is_some() || says(shape, &["number"]);
            shape.types.overlaps(Types::NUMBER) || is_scalar(shape) && is_digits
        };
        let is_about_pages =
            |shape: &Shape<'_>| says(shape, &["page", "pagin", "cursor", "offset", "result", "items", "records"]);
        let may_page = |shape: &Shape<'_>| {
            let is_time = says(shape, &["date", "time"]) && !says(shape, &["cursor", "pagin"]);
            is_scalar(shape) && !is_time && (is_about_pages(shape) || shape.text("description").is_empty())
        };
        let size = find(SIZES, &is_scalar);
        Self {
            is_size_loose: size.is_none(),
            size: size.or_else(|| find(LOOSE_SIZES, &|shape| counts(shape) && may_page(shape))),
            cursor: find(CURSORS, &is_scalar)
                .or_else(|| find(LOOSE_CURSORS, &may_page))
                // Some services call their token a page or an offset.
                .or_else(|| find("page, offset", &|shape| is_scalar(shape) && !counts(shape))),
            page: find(PAGES, &counts),
            offset: find(OFFSETS, &counts)
                .or_else(|| find(LOOSE_OFFSETS, &|shape| counts(shape) && may_page(shape) && is_about_pages(shape))),
        }
    }

    pub fn has_cursor(&self) -> bool {
        self.cursor.is_some()
    }

    /// A search is often a POST, and some SDKs declare every tool as writing. Its name and its pages tell it from a write.
    pub fn is_list_by_name(&self, tool: &str) -> bool {
        self.can_go_on()
            && split_words(tool)
                .iter()
                .any(|word| each("list, search, query, find, get, fetch").any(|verb| verb == word))
    }

    /// Whether a call can ask for a later page.
    pub fn can_go_on(&self) -> bool {
        self.positions().next().is_some()
    }

    fn positions(&self) -> impl Iterator<Item = &Control> {
        [&self.cursor, &self.page, &self.offset].into_iter().flatten()
    }

    pub(super) fn name_one_page(&self, args: &Map<String, Value>) -> bool {
        self.positions().filter_map(|control| args.get(&control.name)).any(|given| !given.is_null() && given != "")
    }

    pub(super) fn limit_in(&self, args: &Map<String, Value>) -> Option<usize> {
        args.get(&self.size.as_ref()?.name).and_then(whole_number).map(|limit| limit as usize)
    }
}
