//! What a capable model is told: rules and tools first, which stay the same, and then what belongs to the request.
//!
//! Invariant: apart from the outputs of a [`super::Situation`], nothing here is a value from a record or a file.

use planwright_core::seen::shape_of;
use planwright_core::tool::{BUILTIN, Tool};
use planwright_models::chat::estimate_tokens;
use serde_json::{Value, json};

use super::budget::Shown;
use super::outline::flat;
use super::{Job, audit, describe};
use crate::project::Entry;

const RULES: &str = include_str!("rules.txt");
const COMPUTING: &str = include_str!("computing.txt");
const LOOKING: &str = include_str!("looking.txt");

const MOST_EXAMPLES: usize = 3;
const EXAMPLE_TOKENS: usize = 1200;
/// A past request that is less alike than this would only mislead.
const LEAST_LIKENESS: f32 = 0.2;
const MOST_ENTRIES: usize = 40;
const MOST_DATA_FILES: usize = 4;
const MOST_TABLES: usize = 12;
const MOST_BRANCHES: usize = 10;

pub(super) fn system(job: &Job<'_>, shown: &Shown) -> String {
    let any = |test: &dyn Fn(&Tool) -> bool| shown.tools.iter().any(|tool| test(tool));
    let has_data =
        any(&|tool| tool.is_live() || tool.binding == BUILTIN || !tool.is_own && tool.output_schema.is_some());
    let computes = job.options.audits && has_data && any(&Tool::is_jq);
    let looks = job.options.may_look && any(&|tool| tool.is_live() || tool.binding == BUILTIN);
    let parts = [(true, RULES), (computes, COMPUTING), (looks, LOOKING)];
    let rules: Vec<&str> = parts.into_iter().filter(|(is_of_use, _)| *is_of_use).map(|(_, text)| text).collect();
    format!("{}\nTools, each with its arguments and, after ->, its output:\n{}", rules.join("\n"), shown.text)
}

pub(super) fn user(job: &Job<'_>, shown: &Shown) -> String {
    let now = job.setting.now;
    let zone = now.time_zone().iana_name().map(|name| format!(" in {name}")).unwrap_or_default();
    let has_files = job.options.audits && shown.tools.iter().any(|tool| tool.binding == BUILTIN);
    let project = if has_files { project(job) } else { String::new() };
    format!("{project}{}It is {}{zone}.\n{}", examples(job, shown), now.strftime("%A, %Y-%m-%dT%H:%M%:z"), job.task())
}

fn line(heading: &str, names: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = names.len().saturating_sub(most);
    let mut names: Vec<String> = names.take(most).collect();
    names.extend((rest > 0).then(|| format!("… {rest} more")));
    if names.is_empty() { String::new() } else { format!("{heading}: {}\n", names.join(", ")) }
}

/// The names of files, branches, columns and fields.
fn project(job: &Job<'_>) -> String {
    let (project, request) = (job.setting.project, job.request.to_lowercase());
    let is_named = |entry: &Entry| {
        let name = entry.path.rsplit('/').next().unwrap_or_default().to_lowercase();
        name.split('.').find(|part| part.len() > 2).is_some_and(|stem| request.contains(stem))
    };
    let mut entries: Vec<&Entry> = project.entries().iter().filter(|entry| !entry.is_ignored).collect();
    entries.sort_by_cached_key(|entry| (!is_named(entry), entry.path.matches('/').count(), &entry.path));
    let path = |entry: &&Entry| flat(&entry.path, 120) + if entry.is_folder { "/" } else { "" };
    let named = entries.iter().take(MOST_ENTRIES).filter(|entry| !entry.is_folder && is_named(entry));
    let shapes = named.filter_map(|entry| {
        Some((path(entry), shape_of(&*project.data(&entry.path).filter(|data| has_header(&entry.path, data))?)))
    });
    let shapes = shapes
        .take(MOST_DATA_FILES)
        .map(|(path, shape)| format!("{path}, once parsed, is {}\n", describe::shape(&shape, job.request, false)));
    let tables =
        project.tables().iter().map(|table| flat(&format!("{}({})", table.name, table.columns.join(", ")), 300));
    [
        line("The project's files", entries.iter().map(path), MOST_ENTRIES),
        shapes.collect(),
        line("Its databases' tables", tables, MOST_TABLES),
        line("Its branches", project.branches().iter().map(|name| flat(name, 60)), MOST_BRANCHES),
    ]
    .concat()
}

fn examples(job: &Job<'_>, shown: &Shown) -> String {
    let mut room = EXAMPLE_TOKENS.min(job.model.context() / 12);
    let nearest = job
        .setting
        .memory
        .examples(job.request, &job.planner.embeddings)
        .take_while(|(_, likeness)| *likeness >= LEAST_LIKENESS);
    let usable = nearest.map(|(lesson, _)| lesson).filter(|lesson| {
        lesson.steps.iter().all(|step| shown.has(&step.tool) && step.position_in(&job.planner.index).is_some())
    });
    let lines: Vec<String> = usable
        .take(4 * MOST_EXAMPLES)
        .map(|lesson| (&lesson.request, without_titles(lesson.to_json()["steps"].take())))
        .filter(|(request, plan)| !audit::holds_data(job, request, plan))
        .map(|(request, plan)| format!("{} -> {plan}\n", json!(request)))
        .filter(|line| room.checked_sub(estimate_tokens(line)).map(|left| room = left).is_some())
        .take(MOST_EXAMPLES)
        .collect();
    if lines.is_empty() {
        String::new()
    } else {
        format!("Plans that this user approved for other requests:\n{}\n", lines.concat())
    }
}

/// A title may tell of the records that its writer had at hand.
fn without_titles(mut steps: Value) -> Value {
    steps
        .as_array_mut()
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
        .for_each(|step| drop(step.shift_remove("title")));
    json!({"steps": steps})
}

/// A table without a header has a row of values where the names would be.
fn has_header(path: &str, data: &Value) -> bool {
    let Some(first) = data[0].as_object().filter(|_| path.to_lowercase().ends_with("sv")) else { return true };
    let is_figure = |text: &str| text.starts_with(|c: char| c.is_ascii_digit()) || text.contains('@');
    let has_figures = first.values().any(|cell| cell.is_number() || cell.as_str().is_some_and(is_figure));
    !first.keys().any(|name| is_figure(name))
        && (has_figures || !first.keys().any(|name| name.contains(char::is_uppercase)))
}
