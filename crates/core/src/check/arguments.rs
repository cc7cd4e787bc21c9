//! Checks the arguments that are known before the run against the tool's own schema.

use std::collections::BTreeSet;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use crate::diagnostic::{Code, Diagnostics};
use crate::plan::Step;
use crate::pointer::{is_within, join};
use crate::schema::{Shape, explain};
use crate::search;
use crate::text::{clip, quoted_list, suggest};
use crate::tool::Tool;

/// Returns the arguments as far as they are known, with null for the rest.
pub(super) fn check(step: &Step, tool: &Tool, path: &str, faults: &mut Diagnostics) -> Value {
    let mut unknown = BTreeSet::new();
    let known = step.args.known_part("", &mut unknown);
    let (shape, path) = (tool.input(), format!("{path}/args"));
    if let Ok(validator) = tool.validator() {
        for error in validator.iter_errors(&known).filter(|error| !may_yet_pass(error, &unknown)) {
            report(&error, tool, &shape, &path, faults);
        }
    }
    if let Some(check) = tool.own_check {
        check(&step.args, &path, faults);
    }
    if search::has_changed(step, tool) {
        faults.warning(Code::LiteralPattern, &join(&path, "pattern"), search::CHANGE, search::REMEDY);
    }
    // A schema that does not forbid other arguments lets them through, but the tool will most likely ignore them.
    if shape.keyword("additionalProperties").is_none() {
        let given = known.as_object().into_iter().flat_map(|fields| fields.keys());
        for name in given.filter(|name| shape.child(name).is_none()) {
            let message = format!("`{}` declares no argument `{name}`", tool.name);
            faults.warning(
                Code::UnknownArgument,
                &join(&path, name),
                message,
                suggest(name, "arguments", shape.field_names().into_iter()),
            );
        }
    }
    known
}

/// Whether the error could be due to a value that is not known yet. The real values are validated before each call.
fn may_yet_pass(error: &ValidationError<'_>, unknown: &BTreeSet<String>) -> bool {
    let place = error.instance_path().as_str();
    if unknown.contains(place) {
        return true;
    }
    let conditional = error.evaluation_path().as_str().split('/').any(|keyword| keyword == "then" || keyword == "else");
    if conditional && !unknown.is_empty() {
        return true;
    }
    unknown.range(format!("{place}/")..).next().is_some_and(|hole| is_within(hole, place))
        && match error.kind() {
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                context.iter().any(|branch| branch.iter().all(|error| may_yet_pass(error, unknown)))
            }
            Kind::OneOfMultipleValid { context } => {
                // Alternatives that differ only in which arguments they require do not depend on the values.
                context.iter().flatten().next().is_some() || !place.is_empty()
            }
            Kind::Constant { .. } | Kind::Enum { .. } | Kind::Not { .. } | Kind::UniqueItems => true,
            Kind::Contains | Kind::MinContains { .. } | Kind::MaxContains { .. } => true,
            Kind::UnevaluatedProperties { .. } | Kind::UnevaluatedItems { .. } => true,
            _ => false,
        }
}

fn report(error: &ValidationError<'_>, tool: &Tool, root: &Shape<'_>, args_path: &str, faults: &mut Diagnostics) {
    let place = error.instance_path().as_str();
    let (path, shape) = (format!("{args_path}{place}"), root.at(place).unwrap_or_else(|_| Shape::any()));
    let qualified = |name: &str| join(place, name)[1..].to_owned();
    let (message, help) = match error.kind() {
        Kind::AdditionalProperties { unexpected } => {
            for name in unexpected {
                let message = format!("`{}` takes no argument `{}`", tool.name, qualified(name));
                faults.error(
                    Code::InvalidArgs,
                    &join(&path, name),
                    message,
                    suggest(name, "arguments", shape.field_names().into_iter()),
                );
            }
            return;
        }
        Kind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            let help = format!("add {}, or have a person give it with `$ask`", expectation(&shape.child_or_any(name)));
            (format!("`{}` requires the argument `{}`", tool.name, qualified(name)), help)
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } if place.is_empty() => {
            let reasons: Vec<String> = context.iter().filter_map(|branch| branch.first()).map(explain).collect();
            (
                format!("the arguments fit none of the forms that `{}` takes", tool.name),
                format!("mend one of these: {}", reasons.join("; ")),
            )
        }
        Kind::OneOfMultipleValid { .. } if place.is_empty() => (
            format!("the arguments mix forms that `{}` takes only one at a time", tool.name),
            "drop the arguments of all forms but one".to_owned(),
        ),
        _ if place.is_empty() => (
            format!("the arguments do not fit `{}`: {}", tool.name, explain(error)),
            "see the tool's schema".to_owned(),
        ),
        _ => (
            format!("`{}` of `{}`: {}", &place[1..], tool.name, explain(error)),
            format!("write {}", expectation(&shape)),
        ),
    };
    faults.error(Code::InvalidArgs, &path, message, help);
}

fn expectation(shape: &Shape<'_>) -> String {
    let choices: Vec<String> =
        shape.choices().into_iter().map(|choice| crate::output::text_of(choice).into_owned()).collect();
    let kind = if choices.is_empty() {
        shape.types.to_string()
    } else {
        format!("one of {}", quoted_list(choices.iter().map(String::as_str)))
    };
    match shape.text("description").lines().next() {
        Some(meaning) => format!("{kind} ({})", clip(meaning.trim_end_matches('.'), 120)),
        None => kind,
    }
}
