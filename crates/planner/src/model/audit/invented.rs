//! Ids, addresses and paths that a model has made up.

use std::sync::LazyLock;

use crate::request::numbers::pattern;
use planwright_core::jq;
use planwright_core::output::text_of;
use planwright_core::plan::{self, Expr, Step};
use planwright_core::pointer::{self, join};
use planwright_core::schema::Shape;
use planwright_core::tool::Tool;
use regex::Regex;
use serde_json::Value;

use super::finding::Finding;
use crate::english::{among, split_words, terms};
use crate::lower::ask_for;
use crate::model::Job;
use crate::model::support::{Evidence, is_date, is_quoted_in, literals, sole_kind, spread};
use crate::request::Kind;
use crate::request::tokenizer::tokenize;

const IDS: &str = "id ids uuid guid";

/// The argument that a place lies in, as `to` for `/to/0`.
fn name_at(place: &str) -> String {
    pointer::tokens(place)
        .filter(|token| token.parse::<usize>().is_err() && token != "$text")
        .last()
        .unwrap_or_default()
}

/// Each part of it is in the request, or leads to something that the project has.
fn is_known_path(job: &Job<'_>, evidence: &Evidence, path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
    let names: Vec<&str> = job.setting.project.entries().iter().filter_map(|one| one.path.rsplit('/').next()).collect();
    let is_said =
        |part: &str| part.split('.').find(|piece| !piece.is_empty()).is_none_or(|stem| evidence.has_text(stem));
    parts.iter().enumerate().all(|(at, part)| {
        part.contains(['*', '?', '{'])
            || is_said(part)
            || names.contains(part)
            || job.setting.project.entry(&parts[..=at].join("/")).is_some()
    })
}

fn is_invented(job: &Job<'_>, evidence: &Evidence, tool: &Tool, place: &str, value: &Value) -> bool {
    let (shape, text) = (tool.input().at(place).unwrap_or_else(|_| Shape::any()), text_of(value));
    let is_offered = shape.keyword("default") == Some(value)
        || shape.choices().contains(&value)
        || is_quoted_in(shape.text("description"), value);
    let last = split_words(&name_at(place)).pop().unwrap_or_default();
    match value.as_str().and_then(sole_kind) {
        _ if is_offered || text.trim().is_empty() || value.is_boolean() || value.is_null() => false,
        Some(Kind::Email | Kind::Phone | Kind::Url) => !evidence.has_text(&text),
        _ if among(&last, IDS) || job.planner.names_the_record(&tool.name, place) => !evidence.quotes(&text),
        _ if among(&last, "path paths file files filename folder directory dir") && !tool.reshapes() => {
            !is_known_path(job, evidence, &text)
        }
        Some(Kind::Path) if tool.identity.is_some() && last == "to" => !is_known_path(job, evidence, &text),
        _ => false,
    }
}

/// The values that a filter takes a record's id to be.
fn ids_in(step: &Step, filter: &str) -> Vec<String> {
    static COMPARED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\.(\w+)\s*[=!]=\s*(?:"([^"\\]+)"|(\d+)|\$(\w+)(?:[^.\w\[]|$))"#));
    let value = |found: regex::Captures<'_>| {
        split_words(&found[1]).pop().filter(|last| among(last, IDS))?;
        match found.get(4).and_then(|name| step.args.field("vars")?.field(name.as_str())) {
            Some(Expr::Literal(value)) if !value.is_null() => Some(text_of(value).into_owned()),
            _ => Some(found.get(2).or(found.get(3))?.as_str().to_owned()),
        }
    };
    COMPARED.captures_iter(filter).filter_map(value).collect()
}

fn find(job: &Job<'_>, evidence: &Evidence, step: &Step) -> Vec<Finding> {
    let Some(tool) = job.catalog.get(&step.tool) else { return Vec::new() };
    let finding = |place: &str, value: &str| Finding::Invented {
        step: step.id.clone(),
        place: place.to_owned(),
        value: value.to_owned(),
    };
    let mut values = literals(&step.args);
    // An element of a list that is written out stands wherever `$item` does.
    let elements = step.for_each.as_ref().map(literals).unwrap_or_default();
    step.args.visit("", &mut |place, value| {
        if let Expr::Item(inner) = value {
            let is_it = |own: &str| {
                own.find('/')
                    .map(|at| &own[at + 1..])
                    .is_some_and(|rest| rest.find('/').map_or("", |at| &rest[at..]) == inner)
            };
            values.extend(
                elements.iter().filter(|(own, _)| is_it(own)).map(|(_, value)| (place.to_owned(), value.clone())),
            );
        }
    });
    let invented = values.iter().filter(|(place, value)| is_invented(job, evidence, tool, place, value));
    let filter = jq::literal_filter(&step.args).filter(|_| tool.is_jq()).unwrap_or_default();
    let addresses = filter.split('"').skip(1).step_by(2).flat_map(tokenize).filter(|token| token.kind == Kind::Email);
    let in_filter = addresses.map(|token| token.text).chain(ids_in(step, filter)).filter(|text| !evidence.quotes(text));
    invented
        .map(|(place, value)| finding(place, &text_of(value)))
        .chain(in_filter.map(|text| finding("/filter", &text)))
        .collect()
}

pub(super) fn values(job: &Job<'_>, step: &Step) -> Vec<Finding> {
    find(job, &job.evidence(), step)
}

/// Whether a past plan has a value that its request did not give, as one may that was written with records at hand.
pub(in crate::model) fn holds_data(job: &Job<'_>, request: &str, plan: &Value) -> bool {
    // Names for a question, messages and the forms of times are the filter's own.
    static TEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"((?:only|error|str[fp]time)\()?"((?:[^"\\]|\\.)*)""#));
    let (evidence, steps) = (Evidence::of(request), plan::read(plan).0.steps);
    let profiles = steps.iter().filter_map(|step| job.profile(&step.tool));
    let choices: Vec<&Value> = profiles.flat_map(|profile| profile.slots()).flat_map(|slot| &slot.choices).collect();
    let is_foreign = |text: &str| {
        let value = Value::from(text);
        !choices.contains(&&value) && !is_date(&value) && !terms(text).iter().all(|stem| evidence.has_text(stem))
    };
    let has_foreign = |(place, value): (String, Value)| match value.as_str() {
        Some(filter) if place == "/filter" => {
            TEXT.captures_iter(filter).any(|found| found.get(1).is_none() && is_foreign(&found[2]))
        }
        text => text.is_some_and(is_foreign),
    };
    steps.iter().any(|step| {
        !find(job, &evidence, step).is_empty() || step.values().flat_map(|(_, value)| literals(value)).any(has_foreign)
    })
}

/// `None` if no question can stand there.
pub(super) fn ask_instead(job: &Job<'_>, step: &mut Step, place: &str) -> Option<()> {
    let tool = job.catalog.get(&step.tool).filter(|tool| !(tool.is_jq() && place == "/filter"))?;
    let mut value = &mut step.args;
    for token in pointer::tokens(place).filter(|token| token != "$text") {
        spread(value);
        value = match value {
            Expr::Object(fields) => fields.get_mut(&token)?,
            Expr::List(items) | Expr::Text(items) => items.get_mut(token.parse::<usize>().ok()?)?,
            _ => return None,
        };
    }
    *value = ask_for(&name_at(place), &tool.input().at(&join("", name_at(place))).unwrap_or_else(|_| Shape::any()));
    Some(())
}
