//! The tools that only reshape data between steps.

use planwright_core::compare::{Comparison, Op};
use planwright_core::output::{Output, text_of};
use planwright_core::pointer::follow;
use serde_json::Value;

type Glue = fn(&Value) -> Result<Output, String>;

pub(super) fn find(tool: &str) -> Option<Glue> {
    Some(match tool {
        "pick" => |args| Ok(Output::structured(follow(&args["value"], path(args))?.clone())),
        "filter" => filter,
        "map" => map,
        "zip" => zip,
        "join" => |args| {
            Ok(Output::structured(
                items(&args["items"]).iter().map(text_of).collect::<Vec<_>>().join(separator(args)).into(),
            ))
        },
        "split" => split,
        _ => return None,
    })
}

fn path(args: &Value) -> &str {
    args["path"].as_str().unwrap_or_default()
}

fn separator(args: &Value) -> &str {
    args["separator"].as_str().unwrap_or("\n")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A field that an element lacks counts as null, but a path that no element has is a mistake.
fn filter(args: &Value) -> Result<Output, String> {
    let op = args["op"].as_str().and_then(Op::parse).ok_or("`op` is no operator")?;
    let (comparison, all) = (Comparison::new(op, &args["value"])?, items(&args["items"]));
    if let Some(first) = all.first().filter(|_| all.iter().all(|item| item.pointer(path(args)).is_none())) {
        follow(first, path(args)).map_err(|cause| format!("in every element, {cause}"))?;
    }
    let mut kept = Vec::new();
    for (at, item) in all.iter().enumerate() {
        let field = item.pointer(path(args)).unwrap_or(&Value::Null);
        match comparison.holds(field) {
            Ok(true) => kept.push(item.clone()),
            Err(cause) if !field.is_null() => return Err(format!("element {at}: {cause}")),
            _ => {}
        }
    }
    Ok(Output::structured(kept.into()))
}

fn map(args: &Value) -> Result<Output, String> {
    let part = |(at, item)| follow(item, path(args)).map_err(|cause| format!("in element {at}, {cause}"));
    let mut parts: Vec<&Value> = items(&args["items"]).iter().enumerate().map(part).collect::<Result<_, _>>()?;
    let mut seen = std::collections::HashSet::new();
    parts.retain(|part| args["unique"] != true || seen.insert(*part));
    Ok(Output::structured(parts.into_iter().cloned().collect()))
}

fn zip(args: &Value) -> Result<Output, String> {
    let named = args["lists"].as_object();
    let lists: Vec<&[Value]> =
        named.into_iter().flat_map(|named| named.values()).chain(items(&args["lists"])).map(items).collect();
    let length = lists.first().map_or(0, |list| list.len());
    if let Some(odd) = lists.iter().find(|list| list.len() != length) {
        return Err(format!("the lists differ in length: {length} and {}", odd.len()));
    }
    let row = |at: usize| -> Value {
        let cells = lists.iter().map(|list| list[at].clone());
        match named {
            Some(named) => named.keys().cloned().zip(cells).collect(),
            None => cells.collect(),
        }
    };
    Ok(Output::structured((0..length).map(row).collect()))
}

fn split(args: &Value) -> Result<Output, String> {
    let parts = args["text"]
        .as_str()
        .unwrap_or_default()
        .split(separator(args))
        .map(|part| part.trim_end_matches(['\r', '\n']));
    Ok(Output::structured(parts.filter(|part| !part.trim().is_empty()).collect()))
}
