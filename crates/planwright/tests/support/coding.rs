//! Plan objects for coding.

use serde_json::{Value, json};

pub fn task(title: &str, depends_on: &[&str]) -> Value {
    json!({"title": title, "prompt": format!("Do {title}."), "priority": "medium", "dependsOn": depends_on, "estimatedComplexity": "small",
        "verification": {"selfVerify": {"enabled": false}, "maxRetries": 1}})
}

pub fn feature(tasks: impl IntoIterator<Item = Value>) -> Value {
    json!({"planTitle": "Export", "tasks": tasks.into_iter().collect::<Value>(), "ac": "It exports."})
}

pub fn with(mut value: Value, pointer: &str, new: Value) -> Value {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    value.pointer_mut(parent).unwrap()[name] = new;
    value
}
