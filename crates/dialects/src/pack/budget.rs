//! helmdeck's tiers of models, as settings for the core's context budget, and that budget's record in its terms.

use planwright_core::catalog::Catalog;
use planwright_core::text::first_sentence;
use planwright_core::tool::Tool;
use serde::Serialize;
use serde_json::{Value, json};

use super::names::is_pipeline;

const UNLIMITED: [&str; 5] = ["claude", "gpt-4o", "gpt-5", "o3-mini", "gemini-2.5"];
/// Through OpenRouter, with their bytes.
const MIDDLING: [(&str, usize); 6] = [
    ("llama-3.1-70b", 22_000),
    ("llama-3.3-70b", 22_000),
    ("mistral", 22_000),
    ("deepseek", 22_000),
    ("grok", 22_000),
    ("gemma-2", 12_000),
];
/// A cautious ratio, so that a budget in tokens keeps to the one in bytes.
const BYTES_PER_TOKEN: usize = 5;
const TRIMMED: [&str; 3] = ["intent_keywords", "typical_use", "limitations"];

pub struct Budget {
    pub tokens: usize,
    pub tools: usize,
}

impl Budget {
    pub fn of(model: &str, catalog: &Catalog) -> Self {
        let name = model.rsplit('/').next().unwrap_or_default().to_lowercase();
        let middling = MIDDLING.iter().find(|(family, _)| model.starts_with("openrouter/") && name.starts_with(family));
        let (bytes, tools) = match middling {
            _ if name.ends_with(":free") => (10_000, 12),
            _ if UNLIMITED.iter().any(|family| name.starts_with(family)) => (usize::MAX, usize::MAX),
            Some((_, bytes)) => (*bytes, 25),
            None => (10_000, 12),
        };
        if size(catalog.tools().map(|tool| (tool.as_ref(), entry(tool)))) <= bytes {
            return Self { tokens: usize::MAX, tools: usize::MAX };
        }
        Self { tokens: bytes / BYTES_PER_TOKEN, tools }
    }
}

fn entry(tool: &Tool) -> Value {
    if tool.entry.is_null() {
        json!({"name": tool.name, "description": tool.description, "input_schema": tool.input_schema})
    } else {
        tool.entry.clone()
    }
}

fn size<'a>(entries: impl Iterator<Item = (&'a Tool, Value)>) -> usize {
    let (mut packs, mut pipelines) = (Vec::new(), Vec::new());
    entries.for_each(|(tool, entry)| if is_pipeline(tool) { &mut pipelines } else { &mut packs }.push(entry));
    json!({"packs": packs, "pipelines": pipelines}).to_string().len()
}

#[derive(Serialize)]
pub struct Compaction {
    pub before_bytes: usize,
    pub after_bytes: usize,
    pub dropped: Vec<&'static str>,
}

impl Compaction {
    /// `context` is the core's record of what a model was not shown.
    pub(super) fn of(catalog: &Catalog, context: &Value) -> Self {
        let is_in = |list: &str, tool: &Tool| {
            context[list].as_array().is_some_and(|names| names.iter().any(|name| *name == tool.name))
        };
        let as_shown = |tool: &Tool| {
            let mut shown = entry(tool);
            shown.as_object_mut().map(|fields| fields.shift_remove("steps"));
            if is_in("shortened", tool) {
                shown
                    .get_mut("metadata")
                    .and_then(Value::as_object_mut)
                    .into_iter()
                    .for_each(|fields| fields.retain(|name, _| !TRIMMED.contains(&name.as_str())));
                shown.as_object_mut().map(|fields| fields.shift_remove("input_schema"));
                shown["description"] = first_sentence(&tool.description).into();
            }
            shown
        };
        let shortened =
            ["pack.intent_keywords[]", "pack.typical_use", "pack.limitations[]", "description.firstSentence"];
        let mut dropped = Vec::from_iter(shortened.into_iter().filter(|_| context["shortened"] != json!([])));
        dropped.extend((context["left_out"] != 0).then_some("lexical.top_n"));
        Self {
            before_bytes: size(catalog.tools().map(|tool| (tool.as_ref(), entry(tool)))),
            after_bytes: size(
                catalog.tools().filter(|tool| is_in("shown", tool)).map(|tool| (tool.as_ref(), as_shown(tool))),
            ),
            dropped,
        }
    }
}
