//! Fields that a filter names and its input does not have, which in jq is null and no error, and likewise paths into
//! what a filter gives, of which the checker knows nothing.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use planwright_core::diagnostic::Code;
use planwright_core::jq;
use planwright_core::plan::{Draft, Expr, Reference, Step};
use planwright_core::pointer::tokens;
use planwright_core::schema::{Shape, Types};
use planwright_core::seen::shape_of;
use planwright_core::text::{closest, suggest};
use regex::Regex;
use serde_json::Value;

use super::finding::{Finding, fault};
use crate::model::Job;
use crate::model::support::literals;
use crate::request::numbers::pattern;

/// Those that jq's own functions give.
const BUILT_IN: [&str; 7] = ["key", "value", "string", "offset", "length", "captures", "name"];
const DEEPEST: usize = 6;
const MOST_FIELDS: usize = 2000;

fn without_strings(filter: &str) -> String {
    static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*""#));
    STRING.replace_all(filter, "\"\"").into_owned()
}

/// The names after a dot.
pub(in crate::model) fn fields_in(filter: &str) -> BTreeSet<String> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.([A-Za-z_]\w*)"));
    FIELD.captures_iter(&without_strings(filter)).map(|found| found[1].to_owned()).collect()
}

/// The names that a filter gives to what it builds.
fn made_by(filter: &str) -> Vec<String> {
    static MADE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(\w+)"?\s*:|\.(\w+)\s*[|+]?=[^=]|[{,]\s*\$(\w+)|\(\?P?<(\w+)>"#));
    MADE.captures_iter(filter)
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()))
        .collect()
}

#[derive(Default)]
struct Known {
    names: BTreeSet<String>,
    /// Some object in it may have any field.
    is_open: bool,
}

impl Known {
    fn add(&mut self, shape: &Shape<'_>, depth: usize) {
        let names = shape.field_names();
        if shape.types.is_only(Types::ARRAY) && depth < DEEPEST {
            return self.add(&shape.element(), depth + 1);
        }
        self.is_open |= names.is_empty() && shape.types.overlaps(Types::OBJECT.or(Types::ARRAY))
            || shape.keyword("additionalProperties").is_some_and(Value::is_object)
            || depth == DEEPEST
            || self.names.len() > MOST_FIELDS;
        for name in names.into_iter().filter(|_| depth < DEEPEST) {
            if self.names.len() <= MOST_FIELDS {
                self.names.insert(name.to_owned());
                self.add(&shape.child_or_any(name), depth + 1);
            }
        }
    }

    /// All that can reach a step, and what it makes itself. `None` if an input's shape is unknown.
    fn gather(&mut self, job: &Job<'_>, draft: &Draft, step: &Step, visited: &mut BTreeSet<String>) -> Option<()> {
        if !visited.insert(step.id.clone()) {
            return Some(());
        }
        let tool = job.catalog.get(&step.tool)?;
        if let Some(shape) = job.situation.and_then(|situation| situation.shape_of(&step.id)) {
            self.add(&Shape::of(shape), 0);
            return Some(());
        }
        if !tool.is_jq() {
            let file = match step.args.field("path").filter(|_| tool.identity.is_some() && tool.name == "read_file") {
                Some(Expr::Literal(Value::String(path))) => Some(shape_of(&*job.setting.project.data(path)?)),
                _ => None,
            };
            let shape = Shape::of(file.as_ref().or(tool.known_output())?);
            self.add(&shape, 0);
            return (!shape.types.is_only(Types::STRING)).then_some(());
        }
        let filter = jq::literal_filter(&step.args)?;
        self.names.extend(made_by(filter));
        if ["entries", "match", "capture"].iter().any(|function| filter.contains(function)) {
            self.names.extend(BUILT_IN.map(str::to_owned));
        }
        // A key that is computed may be any.
        self.is_open |=
            ["from_entries", "with_entries", "INDEX", "setpath", "):"].iter().any(|form| filter.contains(form));
        let vars =
            step.args.field("vars").and_then(|vars| if let Expr::Object(vars) = vars { Some(vars) } else { None });
        for value in
            vars.into_iter().flat_map(|vars| vars.values()).chain(step.args.field("input")).chain(&step.for_each)
        {
            value.visit("", &mut |place, _| self.names.extend(tokens(place)));
            self.names.extend(literals(value).iter().flat_map(|(place, _)| tokens(place)));
        }
        let references = step.references();
        // A text in the plan itself may be parsed into anything.
        references.first()?;
        references.into_iter().try_for_each(|(_, from)| {
            let earlier = || job.situation?.draft.step(&from.step);
            self.gather(job, draft, draft.step(&from.step).or_else(earlier).filter(|_| from.run.is_none())?, visited)
        })
    }
}

/// The names in the paths that lead into the output of a `jq` step, each with that step.
fn paths_into_filters<'a>(job: &Job<'_>, draft: &'a Draft, step: &Step) -> Vec<(&'a Step, String)> {
    let mut paths: Vec<(&Reference, &str)> =
        step.references().into_iter().map(|(_, from)| (from, from.path.as_str())).collect();
    if let Some(Expr::From(list)) = &step.for_each {
        for (_, value) in step.values() {
            value.visit("", &mut |_, inner| {
                paths.extend(if let Expr::Item(path) = inner { Some((&**list, path.as_str())) } else { None })
            });
        }
    }
    let filter = |from: &Reference| {
        let producer = draft.step(&from.step).filter(|_| from.run.is_none() && from.default.is_none())?;
        job.catalog.get(&producer.tool)?.is_jq().then_some(producer)
    };
    let names = |(producer, path): (&'a Step, &str)| {
        tokens(path).filter(|name| name.parse::<usize>().is_err()).map(|name| (producer, name)).collect::<Vec<_>>()
    };
    paths.into_iter().filter_map(|(from, path)| Some((filter(from)?, path))).flat_map(names).collect()
}

pub(super) fn guessed(job: &Job<'_>, draft: &Draft, step: &Step) -> Vec<Finding> {
    let filter =
        jq::literal_filter(&step.args).filter(|_| job.catalog.get(&step.tool).is_some_and(|tool| tool.is_jq()));
    let own = filter.map(fields_in).into_iter().flatten().map(|name| (step, name));
    let finding = |(holder, name): (&Step, String)| {
        let mut known = Known::default();
        known.gather(job, draft, holder, &mut BTreeSet::new())?;
        let names = || known.names.iter().map(String::as_str);
        if known.names.contains(&name) || known.is_open && closest(&name, names()).is_none() {
            return None;
        }
        let message = format!("it takes `.{name}`, which its input does not have");
        Some(fault(Code::BadReference, step, message, suggest(&name, "fields", names())))
    };
    own.chain(paths_into_filters(job, draft, step)).filter_map(finding).collect()
}
