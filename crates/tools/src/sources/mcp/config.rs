//! Where the clients' configurations keep their servers, and which of those are switched off.

use std::path::Path;

use indexmap::IndexMap;
use planwright_core::pointer::join;
use serde_json::Value;

use super::entry::{Entry, EntryError, Fault};

/// By name, each server that is not switched off, or what is wrong with its entry.
pub(super) type Entries = IndexMap<String, Result<Entry, Fault>>;

const TABLES: [&str; 6] = [
    "/mcpServers",
    "/servers",
    "/mcp/servers",
    "/mcp_servers",
    "/context_servers",
    "/experimental/modelContextProtocolServers",
];

pub(crate) fn is_configuration(value: &Value, project: &Path) -> bool {
    entries_in(value, project).is_some()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Each entry with its name and a pointer to it. Continue keeps a list, and opencode has its table among other settings.
fn written<'a>(at: &str, table: &'a Value) -> Result<Vec<(String, String, &'a Value)>, Fault> {
    let listed = |(index, entry): (usize, &'a Value)| {
        (entry["name"].as_str().map_or_else(|| format!("server{}", index + 1), str::to_owned), join(at, index), entry)
    };
    match table {
        Value::Object(named) => {
            let named = named.iter().filter(|(_, entry)| at != "/mcp" || is_opencodes(entry));
            Ok(named.map(|(name, entry)| (name.clone(), join(at, name), entry)).collect())
        }
        Value::Array(all) if all.iter().all(Value::is_object) => Ok(all.iter().enumerate().map(listed).collect()),
        _ => Err((at.to_owned(), EntryError::NotAMap)),
    }
}

fn is_opencodes(entry: &Value) -> bool {
    entry["type"] == "local" || entry["type"] == "remote"
}

/// `None` if the document is no client's configuration.
pub(super) fn entries_in(value: &Value, project: &Path) -> Option<Result<Entries, Fault>> {
    if value.get("openapi").or(value.get("swagger")).is_some() {
        return None;
    }
    // A project's own entries come last, so that they replace the user's.
    let own = join("/projects", project.display());
    let opencode = value["mcp"].as_object().is_some_and(|table| table.values().any(is_opencodes)).then_some("/mcp");
    let places = TABLES.into_iter().chain(opencode).map(str::to_owned).chain([format!("{own}/mcpServers")]);
    let tables: Vec<(String, &Value)> = places.filter_map(|at| value.pointer(&at).map(|table| (at, table))).collect();
    let is_off = |name: &str, entry: &Value| {
        let lists = |at: &str| value.pointer(at).is_some_and(|list| strings(list).any(|listed| listed == name));
        let is_set = |key: &str, to: bool| {
            entry[key] == to || entry[key].as_str().and_then(|text| text.parse().ok()) == Some(to)
        };
        is_set("disabled", true)
            || is_set("enabled", false)
            || is_set("isActive", false)
            || lists(&format!("{own}/disabledMcpServers"))
            || lists("/mcp/excluded")
            || value["mcp"]["allowed"].is_array() && !lists("/mcp/allowed")
    };
    let read = || {
        let mut entries = Entries::new();
        for (at, table) in &tables {
            for (name, place, entry) in written(at, table)? {
                entries.shift_remove(&name);
                if !is_off(&name, entry) {
                    let mut read = Entry::read(&name, entry, place);
                    read.iter_mut().for_each(|entry| entry.switch_tools_by_pattern(&value["tools"]));
                    entries.insert(name, read);
                }
            }
        }
        entries.retain(|_, entry| !entry.as_ref().is_ok_and(Entry::is_our_own));
        // With no good entry, the file as a whole is at fault.
        let is_useless = entries.values().all(Result::is_err);
        entries
            .first()
            .and_then(|(_, first)| first.as_ref().err())
            .filter(|_| is_useless)
            .cloned()
            .map_or(Ok(entries), Err)
    };
    (!tables.is_empty()).then(read)
}
