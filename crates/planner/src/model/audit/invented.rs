//! Ids, addresses and paths that a model has made up.

use planwright_core::jq;
use planwright_core::output::text_of;
use planwright_core::plan::{self, Expr, Step};
use planwright_core::pointer::{self, join};
use planwright_core::schema::Shape;
use planwright_core::tool::Tool;
use serde_json::Value;

use super::Finding;
use crate::english::{among, split_words};
use crate::lower::ask_for;
use crate::model::Job;
use crate::model::support::{Evidence, literals, sole_kind, spread};
use crate::request::Kind;
use crate::request::tokenizer::tokenize;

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
        || value.is_string()
            && ['"', '\'', '`'].iter().any(|mark| shape.text("description").contains(&format!("{mark}{text}{mark}")));
    let last = split_words(&name_at(place)).pop().unwrap_or_default();
    match value.as_str().and_then(sole_kind) {
        _ if is_offered || text.trim().is_empty() || value.is_boolean() || value.is_null() => false,
        Some(Kind::Email | Kind::Phone | Kind::Url) => !evidence.has_text(&text),
        _ if among(&last, "id ids uuid guid") => !evidence.quotes(&text),
        _ if among(&last, "path paths file files filename folder directory dir") && !tool.reshapes() => {
            !is_known_path(job, evidence, &text)
        }
        Some(Kind::Path) if tool.identity.is_some() && last == "to" => !is_known_path(job, evidence, &text),
        _ => false,
    }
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
    let in_filter = jq::literal_filter(&step.args)
        .filter(|_| tool.is_jq())
        .into_iter()
        .flat_map(|filter| filter.split('"').skip(1).step_by(2));
    let addresses =
        in_filter.flat_map(tokenize).filter(|token| token.kind == Kind::Email && !evidence.has_text(&token.text));
    invented
        .map(|(place, value)| finding(place, &text_of(value)))
        .chain(addresses.map(|token| finding("/filter", &token.text)))
        .collect()
}

pub(super) fn values(job: &Job<'_>, step: &Step) -> Vec<Finding> {
    find(job, &job.evidence(), step)
}

/// Whether a past plan has a value that its request did not give, as one may that was written with records at hand.
pub(in crate::model) fn holds_data(job: &Job<'_>, request: &str, plan: &Value) -> bool {
    let evidence = Evidence::of(request);
    let has_own_value = |step: &Step| {
        let Some(tool) = job.catalog.get(&step.tool) else { return true };
        let is_own = |(place, value): &(String, Value)| {
            let is_prose = value.as_str().is_some_and(|text| {
                tokenize(text).iter().any(|word| word.is_name || word.is_value())
                    || text.starts_with(char::is_uppercase)
            });
            let shape = tool.input().at(place).unwrap_or_else(|_| Shape::any());
            is_prose && place != "/filter" && !evidence.supports(value, &shape)
        };
        !find(job, &evidence, step).is_empty() || literals(&step.args).iter().any(is_own)
    };
    plan::read(plan).0.steps.iter().any(has_own_value)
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
