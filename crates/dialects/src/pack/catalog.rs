//! A helmdeck catalog of packs and pipelines. Each is a tool, and keeps its entry for the dialect to read.

use planwright_core::pointer::join;
use planwright_core::tool::Tool;
use planwright_tools::sources::definitions::Definitions;
use serde_json::{Value, json};

/// `None` if the value is no such catalog.
pub(super) fn read(value: &Value) -> Option<Definitions> {
    let lists =
        [("packs", "name"), ("pipelines", "id")].map(|(list, key)| Some((list, key, value.get(list)?.as_array()?)));
    lists.iter().flatten().next()?;
    let mut read = Definitions::default();
    for (list, key, entries) in lists.into_iter().flatten() {
        for (at, entry) in entries.iter().enumerate() {
            match entry[key].as_str().map(str::trim).filter(|name| !name.is_empty()) {
                Some(name) => read.tools.push(tool(name, entry, key == "id")),
                None => {
                    read.faults.push((join(&join("", list), at), format!("this entry has no `{key}`, and is left out")))
                }
            }
        }
    }
    Some(read)
}

fn tool(name: &str, entry: &Value, is_pipeline: bool) -> Tool {
    let schema = |keys: &[&str]| keys.iter().map(|key| &entry[key]).find(|schema| schema["type"] == "object").cloned();
    let input = schema(&["input_schema", "inputSchema", "inputs"]).unwrap_or(json!({"type": "object"}));
    let mut tool = Tool::new(name, entry["description"].as_str().unwrap_or_default(), input);
    tool.output_schema = schema(&["output_schema", "outputSchema", "outputs"]);
    let keywords = entry["metadata"]["intent_keywords"].as_array().into_iter().flatten();
    tool.triggers = keywords.clone().filter_map(Value::as_str).map(str::to_lowercase).collect();
    let phrases = keywords.chain([&entry["metadata"]["typical_use"]]).chain(is_pipeline.then_some(&entry["name"]));
    tool.phrases = phrases.filter_map(Value::as_str).map(str::to_owned).collect();
    tool.entry = entry.clone();
    // An `id` is what marks a pipeline.
    tool.entry.as_object_mut().filter(|_| !is_pipeline).map(|fields| fields.shift_remove("id"));
    tool
}
