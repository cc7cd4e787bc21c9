//! Each bundled tool has a document, and a token that proves that the document was read. The token is no secret.

use planwright_core::tool::Tool;
use serde_json::{Value, json};

use super::Reply;
use super::names::{PLANNING_ID, PLANNING_TOOL};

const DOCUMENTS: [(&str, &str); 4] = [
    (PLANNING_TOOL, include_str!("documents/task-planning.md")),
    ("shell_command", include_str!("documents/shell_command.md")),
    ("read_file", include_str!("documents/read_file.md")),
    ("multi_edit_file", include_str!("documents/multi_edit_file.md")),
];

fn document(tool: &str) -> Option<&'static str> {
    DOCUMENTS.iter().find(|(name, _)| *name == tool).map(|(_, text)| *text)
}

pub fn is_bundled(tool: &str) -> bool {
    document(tool).is_some()
}

/// The start of the document's FNV-1a.
pub(super) fn token(tool: &str) -> String {
    let bytes = document(tool).unwrap_or_default().bytes();
    let hash =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3));
    format!("{hash:016x}")[..6].to_owned()
}

/// The document, if the call asks for one: by `readSkill`, or by the older `exec: "cat builtin://TOOL/SKILL.md"`.
pub fn read(tool: &str, args: &Value) -> Option<Reply> {
    let older = || {
        let (verb, path) = args["exec"].as_str()?.trim().split_once(char::is_whitespace)?;
        let named = path.trim().trim_matches(['"', '\'']).strip_prefix("builtin://")?.strip_suffix("/SKILL.md")?;
        ["cat", "type", "get-content", "gc"].contains(&verb.to_lowercase().as_str()).then_some(named)
    };
    let skill = if args["readSkill"] == true { tool } else { older()? };
    let content =
        format!("{}\n[skillToken]\nWith every call of {skill}, set skillToken to {}", document(skill)?, token(skill));
    let path = format!("builtin://{skill}/SKILL.md");
    Some(Reply::completed(tool, &content).with(
        json!({"builtinSkill": skill, "path": path, "docSource": "embedded", "readSkill": true, "content": content}),
    ))
}

pub fn require_token(tool: &str, args: &Value) -> Result<(), Reply> {
    if args["skillToken"].as_str().map(str::trim) == Some(&token(tool)) {
        return Ok(());
    }
    Err(Reply::error("error", "SkillTokenRequired", format!("{tool} needs its own skillToken."))
        .with(json!({"tool": tool, "requiredArgument": "skillToken"}))
        .advising(&format!("Call {tool} with {{\"readSkill\": true}}, and use the token at the end of the document.")))
}

fn planning_id() -> Value {
    json!({"type": "string", "description": "The id of your active plan, from task-planning."})
}

pub fn definitions() -> Vec<Value> {
    let mut all: Vec<Value> = serde_json::from_str(include_str!("tools.json")).unwrap_or_default();
    for tool in &mut all {
        let (is_gated, about) = (tool["name"] != PLANNING_TOOL, tool["description"].as_str().unwrap_or_default());
        tool["description"] = format!("{about} First call it with readSkill: true, and read the document.").into();
        let properties = &mut tool["inputSchema"]["properties"];
        properties["readSkill"] =
            json!({"type": "boolean", "description": "Only return the document, which ends in the skillToken."});
        properties["skillToken"] = json!({"type": "string"});
        if is_gated {
            (properties[PLANNING_ID], properties["cwd"]) = (planning_id(), json!({"type": "string"}));
        }
    }
    all
}

/// One of the user's own tools, with the added argument and a schema that every provider takes.
pub fn gated(tool: &Tool) -> Value {
    let is_from_server = tool.entry.get("inputSchema").is_some();
    let mut definition = if is_from_server {
        tool.entry.clone()
    } else {
        json!({"description": tool.description, "inputSchema": tool.input_schema})
    };
    definition["name"] = tool.name.as_str().into();
    let schema = &mut definition["inputSchema"];
    *schema = planwright_core::schema::for_providers(schema);
    if (schema.is_object() || schema.is_null()) && (schema["properties"].is_object() || schema["properties"].is_null())
    {
        schema["properties"][PLANNING_ID] = planning_id();
        let others = schema["required"].as_array().into_iter().flatten().filter(|name| *name != PLANNING_ID).cloned();
        schema["required"] = others.chain([PLANNING_ID.into()]).collect();
    }
    definition
}
