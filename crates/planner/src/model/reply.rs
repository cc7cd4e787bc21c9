//! Reads a model's plan. Other spellings of the same thing are accepted; all else is left for the checker.

use planwright_core::diagnostic::Diagnostics;
use planwright_core::output::text_of;
use planwright_core::plan::{Expr, GUARD_FIELDS, Step};
use planwright_core::pointer::is_within;
use serde_json::{Map, Value, json};

const OTHER_NAMES: [(&str, &[&str]); 4] = [
    ("tool", &["name"]),
    ("args", &["arguments", "parameters"]),
    ("needs", &["depends_on", "dependsOn"]),
    ("title", &["rationale", "description"]),
];

/// Words of the request that the model used in another form, or not at all.
#[derive(serde::Deserialize)]
pub struct Understood {
    pub text: String,
    #[serde(default, rename = "as")]
    pub meaning: String,
}

/// The members of a list in the reply that can be read. Others only excuse nothing.
pub fn listed<T: serde::de::DeserializeOwned>(reply: &Value, name: &str) -> Vec<T> {
    reply[name].as_array().into_iter().flatten().filter_map(|one| T::deserialize(one).ok()).collect()
}

pub fn is_plan(value: &Value) -> bool {
    let is_step = |step: &Value| step.get("tool").or(step.get("name")).is_some();
    value["steps"].is_array() || value.as_array().is_some_and(|steps| steps.iter().all(is_step))
}

/// `{steps, gaps}`, with an id from `new_id` for each step that has none.
pub fn plan_of(mut reply: Value, new_id: impl Fn(usize) -> String) -> Value {
    let gaps: Vec<Value> = reply["gaps"].as_array().into_iter().flatten().map(gap).collect();
    let mut steps = reply.get_mut("steps").map(Value::take).unwrap_or(reply);
    for (at, step) in steps.as_array_mut().into_iter().flatten().enumerate() {
        if let Some(fields) = step.as_object_mut() {
            tidy(fields, new_id(at));
        }
    }
    json!({"steps": steps, "gaps": gaps})
}

/// Where no checker will refuse a condition that could not be read, a person is asked about it instead.
pub fn keep_unread_guards(steps: &mut [Step], written: &Value, faults: &Diagnostics) {
    for (at, said) in written["steps"].as_array().into_iter().flatten().enumerate() {
        let is_unread =
            |name: &&str| faults.errors.iter().any(|fault| is_within(&fault.path, &format!("/steps/{at}/{name}")));
        let unread = GUARD_FIELDS.into_iter().find(is_unread);
        if let Some((name, step)) = unread.zip(steps.iter_mut().find(|step| said["id"] == step.id)) {
            step.when = Some(Expr::Ask(format!("Is this to be done? The plan says {name}: {}", text_of(&said[name]))));
        }
    }
}

fn gap(gap: &Value) -> Value {
    let reason = gap["reason"].as_str().unwrap_or("no tool fits");
    json!({"text": text_of(gap.get("text").unwrap_or(gap)), "reason": reason})
}

fn tidy(step: &mut Map<String, Value>, id: String) {
    // A model that must write every field leaves these empty.
    step.retain(|name, value| {
        !(value.is_null() || (*value == "" && ["when", "for_each", "args"].contains(&name.as_str())))
    });
    step.shift_remove("order");
    for (name, others) in OTHER_NAMES {
        for value in others.iter().filter_map(|other| step.shift_remove(*other)).collect::<Vec<_>>() {
            step.entry(name).or_insert(value);
        }
    }
    step.entry("id").or_insert(id.into());
    for (_, value) in step.iter_mut().filter(|(name, _)| ["id", "needs", "after"].contains(&name.as_str())) {
        let ids = match value {
            Value::Array(ids) => ids.iter_mut().collect(),
            one => vec![one],
        };
        ids.into_iter().filter(|id| id.is_number()).for_each(|id| *id = id.to_string().into());
    }
}
