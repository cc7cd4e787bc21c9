//! Tool definitions as MCP, OpenAI and Anthropic write them.

use planwright_core::pointer::join;
use planwright_core::tool::{Effect, Tool};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Definitions {
    pub tools: Vec<Tool>,
    /// A pointer to each entry that is no tool, and why.
    pub faults: Vec<(String, String)>,
}

const SCHEMA_KEYS: [&str; 3] = ["inputSchema", "input_schema", "parameters"];

/// `None` if the value is no list of definitions, nor one definition.
pub fn read(value: &Value) -> Option<Definitions> {
    let list = ["", "/tools", "/result/tools", "/functions"]
        .into_iter()
        .find_map(|at| Some((at, value.pointer(at)?.as_array()?)));
    let entries: Vec<(String, &Value)> = match list {
        Some((at, entries)) => entries.iter().enumerate().map(|(index, entry)| (join(at, index), entry)).collect(),
        None if SCHEMA_KEYS.iter().chain(&["function"]).any(|key| value.get(key).is_some()) => {
            vec![(String::new(), value)]
        }
        None => return None,
    };
    let mut definitions = Definitions::default();
    for (pointer, entry) in entries {
        match read_one(entry) {
            Ok(tool) => definitions.tools.push(tool),
            Err(cause) => definitions.faults.push((pointer, cause)),
        }
    }
    Some(definitions)
}

fn read_one(entry: &Value) -> Result<Tool, String> {
    let entry = entry.get("function").filter(|inner| inner.is_object()).unwrap_or(entry);
    let name = entry["name"]
        .as_str()
        .filter(|name| !name.trim().is_empty())
        .ok_or("this tool has no `name`, and is left out")?;
    let schema = match SCHEMA_KEYS.iter().map(|key| &entry[key]).find(|schema| !schema.is_null()) {
        None => json!({"type": "object"}),
        Some(schema) if schema.is_object() => schema.clone(),
        Some(_) => return Err(format!("the tool `{name}` is set aside: its schema is not an object")),
    };
    let mut tool = Tool::new(name, entry["description"].as_str().unwrap_or_default(), schema);
    tool.output_schema =
        ["outputSchema", "output_schema"].iter().map(|key| &entry[key]).find(|schema| schema.is_object()).cloned();
    let hints = &entry["annotations"];
    tool.phrases.extend(entry["title"].as_str().or(hints["title"].as_str()).map(str::to_owned));
    tool.idempotent = hints["idempotentHint"] == true;
    tool.declared_effect = match (hints["readOnlyHint"].as_bool(), hints["destructiveHint"].as_bool()) {
        (Some(true), _) => Some(Effect::Reads),
        (_, Some(false)) => Some(Effect::Writes),
        (None, None) => None,
        // MCP takes a tool that writes to be destructive unless it says otherwise.
        _ => Some(Effect::Destructive),
    };
    Ok(tool)
}

/// Tools of our own, which may also list other ways to ask for them.
pub fn bundled(json: &str) -> Vec<Tool> {
    #[expect(clippy::expect_used, reason = "the tests read every bundled file")]
    let described: Vec<Value> = serde_json::from_str(json).expect("the bundled definitions are JSON");
    let with_phrases = |entry: &Value| {
        let mut tool = read_one(entry).ok()?;
        tool.phrases = serde_json::from_value(entry["phrases"].clone()).unwrap_or_default();
        tool.is_own = true;
        Some(tool)
    };
    described.iter().filter_map(with_phrases).collect()
}
