//! Reads a draft out of JSON. It goes on past each fault, so that all are reported at once.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::read_value::{name_of, read_value, refuse_unknown_fields};
use super::{Draft, Expr, FORMAT, Step, duration};
use crate::diagnostic::{Code, Diagnostics};
use crate::limits;
use crate::pointer::join;
use crate::schema::Types;
use crate::text::clip;

pub(crate) const PLAN_FIELDS: [&str; 8] = ["$schema", "format", "id", "request", "planner", "inputs", "steps", "gaps"];
pub(crate) const STEP_FIELDS: [&str; 15] = [
    "id",
    "title",
    "tool",
    "args",
    "needs",
    "after",
    "when",
    "for_each",
    "optional",
    "retries",
    "timeout",
    "priority",
    "confirm",
    "unless_failed",
    "corrections",
];

/// Steps keep their positions, and one whose id or tool could not be read has an empty one.
pub fn read(value: &Value) -> (Draft, Diagnostics) {
    let mut faults = Diagnostics::default();
    let draft = read_plan(value, &mut faults).unwrap_or_default();
    (draft, faults)
}

fn read_plan(value: &Value, faults: &mut Diagnostics) -> Option<Draft> {
    let mut plan = Fields::of(value, String::new(), "a plan", "`steps`", faults)?;
    if let Some(format) = plan.get("format").filter(|format| format.as_f64() != Some(FORMAT as f64)) {
        let message = format!("this release reads plans of format {FORMAT}, not {format}");
        plan.faults.error(Code::UnsupportedFormat, "/format", message, "upgrade Planwright, or correct the number");
        return None;
    }
    refuse_unknown_fields(plan.fields, &PLAN_FIELDS, "a plan", "", plan.faults);
    let mut draft = Draft {
        id: plan.read("id", "a string", name_of).unwrap_or_default(),
        request: plan.read("request", "a string", typed).unwrap_or_default(),
        planner: plan.read("planner", r#"an object such as {"kind": "builtin"}"#, typed),
        inputs: plan.read("inputs", "a map from names to JSON Schemas", typed).unwrap_or_default(),
        gaps: plan.read("gaps", "a list of objects with `text`, `reason` and `closest`", typed).unwrap_or_default(),
        ..Draft::default()
    };
    let steps = plan.require("steps", "a list of steps", Value::as_array)?;
    if steps.len() > limits::STEPS {
        let message = format!("the plan has {} steps, and the limit is {}", steps.len(), limits::STEPS);
        faults.error(Code::TooLarge, "/steps", message, "split the plan, or use `for_each`");
        return None;
    }
    if steps.is_empty() {
        faults.error(Code::BadValue, "/steps", "the plan has no steps", "add a step with `id` and `tool`");
    }
    let read_at = |(at, step)| read_step(step, format!("/steps/{at}"), faults).unwrap_or_default();
    draft.steps = steps.iter().enumerate().map(read_at).collect();
    Some(draft)
}

fn read_step(value: &Value, path: String, faults: &mut Diagnostics) -> Option<Step> {
    let mut step = Fields::of(value, path, "a step", "`id` and `tool`", faults)?;
    refuse_unknown_fields(step.fields, &STEP_FIELDS, "a step", &step.path, step.faults);
    let is_plain = |id: &String| id.chars().count() <= limits::ID_CHARS && !id.contains(char::is_control);
    let retries = |value: &Value| value.as_u64().filter(|count| *count <= limits::RETRIES).map(|count| count as u32);
    let args = match step.get("args") {
        Some(args) if !args.is_object() => {
            step.refuse("args", "an object of named arguments");
            Some(Expr::Ask(String::new()))
        }
        _ => step.value("args"),
    };
    let unless_failed: Vec<String> = step.read("unless_failed", "a list of step ids", names_of).unwrap_or_default();
    Some(Step {
        id: step.require("id", "a short name on one line", |id| name_of(id).filter(is_plain)).unwrap_or_default(),
        title: step.read("title", "a string", |title| typed(title).or_else(|| name_of(title))).unwrap_or_default(),
        tool: step.require("tool", "the name of a tool", name_of).unwrap_or_default(),
        args: args.unwrap_or_default(),
        needs: step.read("needs", "a list of step ids", names_of).unwrap_or_default(),
        after: [step.read("after", "a list of step ids", names_of).unwrap_or_default(), unless_failed.clone()].concat(),
        unless_failed,
        when: step.value("when"),
        for_each: step.value("for_each"),
        optional: step.read("optional", "true or false", Value::as_bool).unwrap_or_default(),
        retries: step
            .read("retries", format_args!("a count from 0 to {}", limits::RETRIES), retries)
            .unwrap_or_default(),
        timeout: step.read("timeout", r#"a time such as "30s" or "5m", or a number of seconds"#, duration::read),
        confirm: step.read("confirm", "the reason to give the person", |value| value.as_str().map(str::to_owned)),
        corrections: step
            .read("corrections", r#"values for calls, as in {"1": {"/name": "Ana"}}"#, typed)
            .unwrap_or_default(),
        priority: step.read("priority", "a whole number", Value::as_i64).unwrap_or_default(),
    })
}

struct Fields<'a, 'f> {
    fields: &'a Map<String, Value>,
    path: String,
    owner: &'static str,
    faults: &'f mut Diagnostics,
}

impl<'a, 'f> Fields<'a, 'f> {
    fn of(
        value: &'a Value,
        path: String,
        owner: &'static str,
        needed: &str,
        faults: &'f mut Diagnostics,
    ) -> Option<Self> {
        let Some(fields) = value.as_object() else {
            let message = format!("{owner} must be an object, not {}", Types::of(value));
            faults.error(Code::BadValue, &path, message, format!("write an object with {needed}"));
            return None;
        };
        Some(Self { fields, path, owner, faults })
    }

    /// Null counts as absent, which is what `needs:` with nothing after it means in YAML.
    fn get(&self, key: &str) -> Option<&'a Value> {
        // There are few fields, so looking through them is quicker than hashing the key.
        self.fields.iter().find(|(name, value)| *name == key && !value.is_null()).map(|(_, value)| value)
    }

    fn read<T>(&mut self, key: &str, wanted: impl Display, parse: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        let parsed = parse(self.get(key)?);
        if parsed.is_none() {
            self.refuse(key, wanted);
        }
        parsed
    }

    fn refuse(&mut self, key: &str, wanted: impl Display) {
        let message = format!("`{key}` cannot be {}", clip(&self.fields[key].to_string(), 60));
        self.faults.error(Code::BadValue, &join(&self.path, key), message, format!("write {wanted}"));
    }

    fn require<T>(&mut self, key: &str, wanted: &str, parse: impl Fn(&'a Value) -> Option<T>) -> Option<T> {
        if self.get(key).is_none() {
            let message = format!("{} must have `{key}`", self.owner);
            self.faults.error(Code::MissingField, &self.path, message, format!("add `{key}`, with {wanted}"));
        }
        self.read(key, wanted, parse)
    }

    fn value(&mut self, key: &str) -> Option<Expr> {
        Some(read_value(self.get(key)?, &join(&self.path, key), self.faults))
    }
}

fn typed<T: DeserializeOwned>(value: &Value) -> Option<T> {
    crate::number::typed(value).ok()
}

fn names_of(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Array(names) => names.iter().map(name_of).collect(),
        one => name_of(one).map(|name| vec![name]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_schema_lists_the_fields_that_are_read() {
        let schema: Value = serde_json::from_str(crate::plan::SCHEMA).unwrap();
        let names = |at: &str| schema.pointer(at).unwrap().as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        assert_eq!(names("/properties"), PLAN_FIELDS);
        assert_eq!(names("/$defs/step/properties"), STEP_FIELDS);
    }
}
