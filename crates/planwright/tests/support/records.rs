//! Plans that read records from the fake server and write to them. `m__plain` logs the `text` of each call.

use serde_json::{Value, json};

pub fn read_tasks() -> Value {
    let tasks = json!({"tasks": [
        {"id": 7, "title": "Mend the gate", "due": "2026-03-02", "text": "open"},
        {"id": 8, "title": "Paint the shed", "due": "2026-03-09", "text": "open"},
        {"id": 9, "title": "Sweep the yard", "due": "2026-04-01", "text": "late"}
    ]});
    json!({"id": "find", "tool": "m__peek", "args": {"text": tasks.to_string()}})
}

/// Rows 1 to 3 close the tasks, and row 4 is a step of its own. The last step follows each task that was closed.
pub fn two_writes() -> Value {
    let filter = r#"[.tasks[] | {record: ., args: {task_id: .id, text: "done \(.id)"}}]"#;
    json!([
        read_tasks(),
        {"id": "choose", "tool": "jq", "args": {"filter": filter, "input": {"$from": "find"}}},
        {"id": "close", "tool": "m__plain", "for_each": {"$from": "choose"},
            "args": {"task_id": {"$item": "/args/task_id"}, "text": {"$item": "/args/text"}}},
        {"id": "tell", "tool": "m__send", "args": {"text": {"$from": "find", "path": "/tasks/0/title"}}},
        {"id": "check", "tool": "m__peek", "for_each": {"$from": "choose"},
            "args": {"text": {"$text": [{"$item": "/record/id"}, " is ", {"$from": "close", "each": true}]}}}
    ])
}
