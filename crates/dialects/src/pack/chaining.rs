//! The built-in planner for a catalog without schemas, which has only kinds of content to go by.

use planwright_core::catalog::Catalog;
use planwright_core::plan::Step;
use planwright_core::tool::Tool;
use planwright_planner::chain::{Declared, Link};

use super::demote::Entry;
use super::names::{is_pipeline, listed};

/// Whether most of the tools are entries of a pack catalog that say nothing of their arguments.
pub fn is_schemaless(catalog: &Catalog) -> bool {
    let is_bare = |tool: &Tool| !tool.entry.is_null() && tool.input_schema.get("properties").is_none();
    2 * catalog.tools().filter(|tool| is_bare(tool)).count() > catalog.tools().count()
}

pub fn declared(tool: &Tool) -> Declared {
    let owned = |field: &str| listed(tool, field).into_iter().map(str::to_owned).collect::<Vec<_>>();
    let steps = tool.entry["steps"].as_array().into_iter().flatten().filter_map(|step| step["pack"].as_str());
    let steps = Some(steps.map(str::to_owned).collect::<Vec<_>>()).filter(|steps| !steps.is_empty());
    Declared {
        accepts: owned("accepts"),
        produces: owned("produces"),
        parts: is_pipeline(tool).then(|| steps.unwrap_or_else(|| owned("supersedes"))),
        title: tool.entry["name"].as_str().unwrap_or_default().to_owned(),
    }
}

pub fn entry(link: Link) -> Entry {
    match link {
        Link::Step(step) => Entry { step: *step, gap: None },
        Link::Gap(words) => Entry { step: Step::default(), gap: Some(format!("no tool fits \"{words}\"")) },
    }
}
