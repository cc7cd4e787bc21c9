//! The tools that only reshape data between steps. They read and write JSON as text, and make no tree of it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use jiff::tz::TimeZone;
use planwright_core::arguments::Arguments;
use planwright_core::compare::{Comparison, Op};
use planwright_core::data::{Data, List, OutputTooLarge};
use planwright_core::json::{Json, quoted};
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::Output;
use planwright_core::pointer;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::call::{CallError, CallResult};
use crate::memory;

type Glue = fn(&Args<'_>) -> Result<Data, CallError>;

pub(super) fn find(tool: &str) -> Option<Glue> {
    Some(match tool {
        "pick" => |args| Ok(args.get("value").follow(&args.text("path", ""))?.into()),
        "filter" => filter,
        "map" => map,
        "zip" => zip,
        "join" => join,
        "split" => split,
        _ => return None,
    })
}

pub(super) async fn call(glue: Glue, args: Arguments, stop: &CancellationToken) -> CallResult {
    // The arguments in one piece, and an output that may be as large.
    let _reserved = memory::reserve(3 * args.size(), stop).await?;
    let output = memory::compute(args.size(), move || {
        let whole = args.to_data();
        drop(args);
        let json = whole.json();
        glue(&Args(json.view().fields().collect()))
    });
    Ok(Output::of(output.await??, None))
}

pub(super) struct Args<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Args<'a> {
    fn get(&self, name: &str) -> Json<'a> {
        self.0.iter().rfind(|(key, _)| key == name).map_or(Json::NULL, |(_, value)| *value)
    }

    fn text(&self, name: &str, default: &'a str) -> Cow<'a, str> {
        self.get(name).string().unwrap_or(default.into())
    }

    /// What is at `path` in an element.
    fn field(&self) -> impl Fn(Json<'a>) -> Option<Json<'a>> + use<'a> {
        let tokens: Vec<String> = pointer::tokens(&self.text("path", "")).collect();
        move |item| tokens.iter().try_fold(item, |here, token| here.child(token))
    }
}

/// A field that an element lacks counts as null, but a path that no element has is a mistake.
fn filter(args: &Args<'_>) -> Result<Data, CallError> {
    let op = Op::parse(&args.text("op", "")).ok_or("`op` is no operator")?;
    let (comparison, field_of) = (Comparison::new(op, args.get("value"), TimeZone::system)?, args.field());
    let all = || args.get("items").elements();
    if let Some(first) = all().next().filter(|_| all().all(|item| field_of(item).is_none())) {
        first.follow(&args.text("path", "")).map_err(|cause| format!("in every element, {cause}"))?;
    }
    let mut kept = List::new(OUTPUT_BYTES);
    for (at, item) in all().enumerate() {
        let field = field_of(item).unwrap_or(Json::NULL);
        match comparison.holds(field) {
            Ok(true) => kept.push(item)?,
            // A table has an empty cell where JSON has null.
            Err(_) if field.is_null() || field.string().is_some_and(|text| text.trim().is_empty()) => {}
            Err(cause) => return Err(format!("element {at}: {cause}").into()),
            Ok(false) => {}
        }
    }
    Ok(kept.finish())
}

fn map(args: &Args<'_>) -> Result<Data, CallError> {
    let (path, field_of, is_unique) = (args.text("path", ""), args.field(), args.get("unique").is_truthy());
    let (mut parts, mut seen, hashers) =
        (List::new(OUTPUT_BYTES), HashSet::new(), [(); 2].map(|()| RandomState::new()));
    for (at, item) in args.get("items").elements().enumerate() {
        let part = field_of(item).filter(|_| pointer::is_valid(&path)).map_or_else(|| item.follow(&path), Ok);
        let part = part.map_err(|cause| format!("in element {at}, {cause}"))?;
        if !is_unique || seen.insert(hashers.each_ref().map(|hasher| fingerprint(part, hasher))) {
            parts.push(part)?;
        }
    }
    Ok(parts.finish())
}

/// The same for values that differ only in the order of their fields or the spelling of their numbers.
fn fingerprint(value: Json<'_>, hasher: &RandomState) -> u64 {
    if value.is_list() {
        value.elements().fold(hasher.hash_one('['), |sum, item| hasher.hash_one((sum, fingerprint(item, hasher))))
    } else if value.is_object() {
        let fields = value.fields().map(|(key, field)| hasher.hash_one((key, fingerprint(field, hasher))));
        fields.fold(hasher.hash_one('{'), u64::wrapping_add)
    } else {
        value.number().map_or_else(|| hasher.hash_one(value.as_str()), |number| hasher.hash_one(number))
    }
}

fn zip(args: &Args<'_>) -> Result<Data, CallError> {
    const MOST_LISTS: usize = 100_000;
    let given = args.get("lists");
    let lists: Vec<Json<'_>> =
        given.fields().map(|(_, list)| list).chain(given.elements()).take(MOST_LISTS + 1).collect();
    if lists.len() > MOST_LISTS {
        return Err(format!("there are more than {MOST_LISTS} lists").into());
    }
    if let Some(odd) = lists.iter().find(|list| !list.is_list()) {
        return Err(format!("`lists` holds {}, where a list is wanted", odd.types()).into());
    }
    let mut lengths = lists.iter().map(|list| list.elements().count());
    let length = lengths.next().unwrap_or(0);
    if let Some(odd) = lengths.find(|other| *other != length) {
        return Err(format!("the lists differ in length: {length} and {odd}").into());
    }
    let keys: Option<Vec<String>> = given.is_object().then(|| given.fields().map(|(key, _)| quoted(&key)).collect());
    let (mut rows, mut columns) = (List::new(OUTPUT_BYTES), Vec::from_iter(lists.iter().map(|list| list.elements())));
    for _ in 0..length {
        rows.push_row(keys.as_deref(), &Vec::from_iter(columns.iter_mut().filter_map(Iterator::next)))?;
    }
    Ok(rows.finish())
}

fn join(args: &Args<'_>) -> Result<Data, CallError> {
    let (mut text, separator) = (String::new(), args.text("separator", "\n"));
    for (at, item) in args.get("items").elements().enumerate() {
        let (lead, item) = (if at == 0 { "" } else { &separator }, item.text());
        if text.len() + lead.len() + item.len() > OUTPUT_BYTES {
            return Err(OutputTooLarge { limit: OUTPUT_BYTES }.into());
        }
        text.extend([lead, &item]);
    }
    text.shrink_to_fit();
    Ok(Value::from(text).into())
}

fn split(args: &Args<'_>) -> Result<Data, CallError> {
    let (text, separator, mut parts) = (args.text("text", ""), args.text("separator", "\n"), List::new(OUTPUT_BYTES));
    // A separator with a line ending of its own means the text as it was saved.
    let text = if separator.contains('\r') { text.as_ref().into() } else { planwright_core::encoding::plain(&text) };
    let trimmed = text.split(&*separator).map(|part| part.trim_end_matches(['\r', '\n']));
    trimmed.filter(|part| !part.trim().is_empty()).try_for_each(|part| parts.push_text(part))?;
    Ok(parts.finish())
}
