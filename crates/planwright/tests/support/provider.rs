//! A model provider that plays a script, and refuses what the real one is documented to refuse.

use axum::http::Response;
use serde_json::{Value, json};

use super::Project;
use super::http::{Seen, Server, reply};

pub const KEY: &str = "sk-test-0123456789abcdef";
/// A model of each wire format and set of rules.
pub const MODELS: [&str; 6] = [
    "openai/gpt-5",
    "anthropic/claude-sonnet-5-5",
    "openrouter/auto",
    "gemini/gemini-3-pro",
    "ollama/big:70b",
    "openai/local",
];

#[derive(Clone)]
pub enum Turn {
    Says(String),
    /// A text, and why it ended in OpenAI's words, in Anthropic's and in Ollama's.
    Ends(String, [&'static str; 3]),
    /// A status, a body, and a header.
    Raw(u16, Value, Option<(&'static str, &'static str)>),
    Hangs,
}

pub fn says(reply: impl ToString) -> Turn {
    Turn::Says(reply.to_string())
}

pub fn fails(status: u16, error: Value) -> Turn {
    Turn::Raw(status, json!({"error": error}), Some(("retry-after-ms", "1")))
}

pub struct Provider(Server);

impl Provider {
    /// The last turn of the script is repeated.
    pub fn playing(script: impl IntoIterator<Item = Turn>) -> Self {
        let script: Vec<Turn> = script.into_iter().collect();
        Self(Server::start(move |seen, number| match broken_rule(seen) {
            Err(rule) => reply(400, json!({"error": {"message": format!("BROKEN RULE: {rule}")}})),
            Ok(()) => play(&script[number.min(script.len() - 1)], seen),
        }))
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// A project in which every provider's address leads here.
    pub fn project(&self) -> Project {
        let addresses = [
            ("OPENAI", "/openai/v1"),
            ("ANTHROPIC", "/anthropic"),
            ("OPENROUTER", "/openrouter/api/v1"),
            ("GEMINI", "/gemini/openai/"),
        ];
        let project = addresses.into_iter().fold(Project::new(), |project, (name, path)| {
            project
                .env(&format!("{name}_BASE_URL"), &format!("{}{path}", self.0.url))
                .env(&format!("{name}_API_KEY"), KEY)
        });
        project.env("OLLAMA_HOST", self.0.url.trim_start_matches("http://"))
    }

    #[track_caller]
    pub fn requests(&self) -> Vec<Value> {
        self.0.seen().iter().map(|seen| broken_rule(seen).map(|()| seen.json()).unwrap()).collect()
    }

    /// All the text of each request's messages.
    pub fn prompts(&self) -> Vec<String> {
        let prompt = |request: &Value| {
            let turns =
                request["messages"].as_array().unwrap().iter().map(|message| message["content"].as_str().unwrap());
            request["system"][0]["text"].as_str().into_iter().chain(turns).collect::<Vec<_>>().join("\n")
        };
        self.requests().iter().map(prompt).collect()
    }
}

fn play(turn: &Turn, seen: &Seen) -> Response<String> {
    let (text, [finish, stop, done]) = match turn {
        Turn::Says(text) => (text, &["stop", "end_turn", "stop"]),
        Turn::Ends(text, reasons) => (text, reasons),
        Turn::Raw(status, body, header) => {
            let mut response = reply(*status, body);
            response.headers_mut().extend(
                header.map(|(name, value)| (name.parse::<axum::http::HeaderName>().unwrap(), value.parse().unwrap())),
            );
            return response;
        }
        Turn::Hangs => loop {
            std::thread::park();
        },
    };
    let body = match seen.target.as_str() {
        "/anthropic/v1/messages" => json!({
            "content": [{"type": "thinking", "thinking": "{\"steps\": []}"}, {"type": "text", "text": text}],
            "stop_reason": stop,
            "usage": {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 20},
        }),
        "/api/chat" => {
            json!({"message": {"content": text}, "done": true, "done_reason": done, "prompt_eval_count": 100, "eval_count": 20})
        }
        _ => json!({
            "choices": [{"message": {"content": text, "refusal": null}, "finish_reason": finish}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20},
        }),
    };
    reply(200, body)
}

macro_rules! rule {
    ($holds:expr) => {
        if !$holds {
            return Err(stringify!($holds).to_owned());
        }
    };
}

fn broken_rule(seen: &Seen) -> Result<(), String> {
    let (body, headers) = (seen.json(), &seen.headers);
    let has_only =
        |allowed: &str| body.as_object().unwrap().keys().all(|key| allowed.split(' ').any(|name| name == key));
    let has_bearer = headers["authorization"] == format!("Bearer {KEY}");
    let format = &body["response_format"]["json_schema"];
    rule!(body["response_format"].is_null() || (format["name"].is_string() && format["schema"].is_object()));
    match seen.target.as_str() {
        "/anthropic/v1/messages" => {
            rule!(
                headers["x-api-key"] == KEY && headers["anthropic-version"].is_string() && body["max_tokens"].is_u64()
            );
            rule!(has_only("model max_tokens system messages output_config"));
            rule!(body["messages"].as_array().unwrap().iter().all(|message| message["role"] != "system"));
            rule!(body["messages"].as_array().unwrap().last().unwrap()["role"] == "user");
            closed_rules(&body["output_config"]["format"]["schema"])
        }
        "/api/chat" => {
            rule!(
                body["stream"] == false
                    && body["truncate"] == false
                    && body["shift"] == false
                    && body["options"]["num_ctx"].is_u64()
            );
            grammar_rules(&body["format"])
        }
        "/gemini/openai/chat/completions" => {
            rule!(has_bearer && has_only("model messages max_tokens response_format"));
            closed_rules(&format["schema"])
        }
        "/openrouter/api/v1/chat/completions" => {
            rule!(has_bearer && (format.is_null() || body["provider"]["require_parameters"] == true));
            strict_rules(&format["schema"])
        }
        "/openai/v1/chat/completions" if body["model"] == "gpt-5" => {
            rule!(has_bearer && has_only("model messages max_completion_tokens response_format"));
            rule!(format.is_null() || format["strict"] == true);
            strict_rules(&format["schema"])
        }
        "/openai/v1/chat/completions" => {
            rule!(body["max_tokens"].is_u64() && format["strict"] != true);
            grammar_rules(&format["schema"])
        }
        other => Err(format!("there is no route {other}")),
    }
}

/// Each schema inside a schema, with its depth.
fn nodes(root: &Value) -> Vec<(&Value, usize)> {
    let inner = root["properties"].as_object().into_iter().flat_map(|fields| fields.values()).chain(root.get("items"));
    let deeper = inner.flat_map(nodes).map(|(node, depth)| (node, depth + 1));
    let beside = root["anyOf"].as_array().into_iter().flatten().flat_map(nodes);
    (!root.is_null()).then_some((root, 1)).into_iter().chain(deeper).chain(beside).collect()
}

fn uses(node: &Value, keywords: &str) -> bool {
    keywords.split(' ').any(|keyword| node.get(keyword).is_some())
}

fn hosted_rules(root: &Value) -> Result<(), String> {
    rule!(root.is_null() || root["type"] == "object");
    for (node, _) in nodes(root) {
        rule!(!uses(node, "oneOf allOf not if then else dependentRequired dependentSchemas $ref"));
        rule!(node["type"] != "object" || (node["additionalProperties"] == false && node["properties"].is_object()));
        rule!(node["type"] != "array" || node["items"].is_object());
    }
    Ok(())
}

fn optional_fields(node: &Value) -> usize {
    node["properties"].as_object().map_or(0, |fields| fields.len() - node["required"].as_array().unwrap().len())
}

fn strict_rules(root: &Value) -> Result<(), String> {
    rule!(nodes(root).iter().all(|(node, depth)| optional_fields(node) == 0 && *depth <= 10));
    rule!(nodes(root).iter().filter_map(|(node, _)| node["enum"].as_array()).map(Vec::len).sum::<usize>() <= 1000);
    hosted_rules(root)
}

fn closed_rules(root: &Value) -> Result<(), String> {
    rule!(nodes(root).iter().map(|(node, _)| optional_fields(node)).sum::<usize>() <= 24);
    rule!(nodes(root).iter().filter(|(node, _)| uses(node, "anyOf")).count() <= 16);
    for (node, _) in nodes(root) {
        rule!(
            !uses(node, "minimum maximum minLength maxLength maxItems") && node["minItems"].as_u64().unwrap_or(0) <= 1
        );
        rule!(!uses(node, "anyOf") || !uses(node, "type properties"));
        rule!(node["enum"].as_array().into_iter().flatten().all(|choice| !choice.is_object() && !choice.is_array()));
    }
    hosted_rules(root)
}

fn grammar_rules(root: &Value) -> Result<(), String> {
    for (node, _) in nodes(root) {
        rule!(node.is_object() && !uses(node, "pattern $ref"));
        rule!(!uses(node, "anyOf") || !uses(node, "properties"));
    }
    Ok(())
}
