//! Reads what an agent prints: its events in words, its reply, its failure and its cost.

use std::sync::LazyLock;

use planwright_core::text::clip;
use planwright_models::chat::result_in;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::text::pattern;

/// Of a tool's arguments or result, in the log.
const DETAIL_CHARS: usize = 2000;
const REPLY_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prints {
    /// A command of the user's. It may pass on a preset's events or JSON.
    Text,
    /// A JSON object on each line, as Claude Code, Codex and Gemini CLI have it.
    Events,
    Aider,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Cost {
    /// At list prices, also where a subscription pays.
    pub usd: Option<f64>,
    pub tokens: Option<u64>,
}

impl Cost {
    pub fn plus(self, other: Self) -> Self {
        Self {
            usd: self.usd.into_iter().chain(other.usd).reduce(|one, other| one + other),
            tokens: self.tokens.into_iter().chain(other.tokens).reduce(u64::saturating_add),
        }
    }

    pub fn in_words(self) -> Option<String> {
        let usd = self.usd.map(|usd| if usd < 0.01 && usd > 0.0 { format!("${usd:.4}") } else { format!("${usd:.2}") });
        usd.or(self.tokens.map(|tokens| format!("{tokens} tokens")))
    }
}

pub(super) struct Transcript {
    prints: Prints,
    has_events: bool,
    reply: String,
    /// How much of a reply that comes in pieces is in the log.
    logged: usize,
    failure: Option<String>,
    pub cost: Cost,
}

fn sum(usage: &Value, names: &[&str]) -> Option<u64> {
    names.iter().filter_map(|name| usage[name].as_u64()).reduce(u64::saturating_add)
}

/// A text, or the texts of a list of blocks.
fn text_in(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}

fn call(name: &Value, args: &Value) -> String {
    let main = ["command", "file_path", "path", "pattern"].iter().find_map(|name| args[name].as_str());
    format!("> {} {}", text_in(name), clip(&main.map_or_else(|| args.to_string(), str::to_owned), DETAIL_CHARS))
}

fn detail(text: &Value) -> String {
    clip(text_in(text).trim_end(), DETAIL_CHARS).into_owned()
}

impl Transcript {
    pub fn of(prints: Prints) -> Self {
        Self { prints, has_events: false, reply: String::new(), logged: 0, failure: None, cost: Cost::default() }
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub fn last_words(&self) -> &str {
        self.failure.as_ref().unwrap_or(&self.reply)
    }

    /// Whole lines of standard output, as they are to be logged.
    pub fn read(&mut self, lines: &str) -> String {
        if self.prints == Prints::Aider || !lines.contains("\"type\"") {
            return lines.to_owned();
        }
        let mut text = String::new();
        for line in lines.lines() {
            let event = line.starts_with('{').then(|| serde_json::from_str(line).ok()).flatten();
            match event.and_then(|event| self.take(&event)) {
                Some(said) => {
                    said.iter().filter(|words| !words.is_empty()).for_each(|words| text += &format!("{words}\n"))
                }
                None => text += &format!("{line}\n"),
            }
        }
        text
    }

    fn say(&mut self, reply: String) -> String {
        (self.logged, self.reply) = (reply.len(), reply);
        self.reply.clone()
    }

    /// What has come in pieces and is not in the log yet, as far as `end`.
    fn pieces_until(&mut self, end: usize) -> String {
        let start = self.logged;
        self.logged = end.max(start);
        self.reply[start..self.logged].trim_end().to_owned()
    }

    /// `None` if it is no event of a known agent's.
    fn take(&mut self, event: &Value) -> Option<Vec<String>> {
        let (blocks, item) = (event["message"]["content"].as_array(), &event["item"]);
        let said = match event["type"].as_str()? {
            "assistant" | "user" => blocks?.iter().map(|block| self.claudes_block(block)).collect(),
            "system" if event["subtype"].is_string() => vec![detail(&event["content"])],
            "item.started" if item["command"].is_string() => vec![format!("$ {}", detail(&item["command"]))],
            "item.completed" => vec![self.codexs_item(item)],
            "turn.completed" => {
                self.cost = self
                    .cost
                    .plus(Cost { usd: None, tokens: sum(&event["usage"], &["input_tokens", "output_tokens"]) });
                Vec::new()
            }
            "turn.failed" => vec![self.failure.insert(detail(&event["error"]["message"])).clone()],
            "thread.started" | "turn.started" | "item.started" | "item.updated" => Vec::new(),
            "message" if event["role"] == "assistant" => {
                self.reply += if self.reply.len() < REPLY_BYTES { event["content"].as_str()? } else { "" };
                vec![self.pieces_until(self.reply.rfind('\n').map_or(0, |end| end + 1))]
            }
            "message" if event["role"] == "user" => Vec::new(),
            "tool_use" if event["tool_name"].is_string() => {
                let before = self.pieces_until(self.reply.len());
                self.say(String::new());
                vec![before, call(&event["tool_name"], &event["parameters"])]
            }
            "tool_result" => vec![detail(&event["output"])],
            "result" => self.take_result(event),
            "error" if self.has_events => vec![detail(&event["message"])],
            _ if self.prints == Prints::Events => Vec::new(),
            _ => return None,
        };
        self.has_events = true;
        Some(said)
    }

    fn claudes_block(&mut self, block: &Value) -> String {
        match block["type"].as_str() {
            Some("text") => self.say(text_in(&block["text"])),
            Some("tool_use") => call(&block["name"], &block["input"]),
            Some("tool_result") => detail(&block["content"]),
            _ => String::new(),
        }
    }

    fn codexs_item(&mut self, item: &Value) -> String {
        let changes = item["changes"].as_array().into_iter().flatten();
        match item["type"].as_str() {
            Some("agent_message") => self.say(text_in(&item["text"])),
            Some("command_execution") => detail(&item["aggregated_output"]),
            Some("file_change") => changes.map(|change| call(&change["kind"], change)).collect::<Vec<_>>().join("\n"),
            _ => detail(&item["message"]),
        }
    }

    /// The last event of Claude Code or Gemini CLI, which is also all that they print as plain JSON.
    fn take_result(&mut self, result: &Value) -> Vec<String> {
        let whole = result["result"].as_str().or(result["response"].as_str()).filter(|whole| *whole != self.reply);
        let mut said = vec![self.pieces_until(self.reply.len())];
        said.extend(whole.map(|whole| self.say(whole.to_owned())));
        let counted = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
        let tokens = sum(&result["usage"], &counted).or(result["stats"]["total_tokens"].as_u64());
        self.cost = self.cost.plus(Cost { usd: result["total_cost_usd"].as_f64(), tokens });
        // A prompt that a hook has blocked counts as a success, of no turns.
        if result["is_error"] == true || result["num_turns"] == 0 || result["error"].is_object() {
            said.push(detail(&result["error"]["message"]));
            self.failure = Some(result["error"]["message"].as_str().unwrap_or(&self.reply).to_owned());
        }
        said
    }

    /// `printed` is its whole standard output, or the two ends of that. Gives what is left to log.
    pub fn finish(&mut self, printed: &str) -> String {
        if self.has_events {
            return Some(self.pieces_until(self.reply.len()))
                .filter(|rest| !rest.is_empty())
                .map_or(String::new(), |rest| rest + "\n");
        }
        self.say(printed.to_owned());
        match result_in(printed) {
            _ if self.prints == Prints::Aider => self.read_aider(printed),
            result if result.is_object() => drop(self.take_result(&result)),
            _ => {}
        }
        String::new()
    }

    /// It exits with 0 whatever its model does. A line that counts tokens ends each reply.
    fn read_aider(&mut self, printed: &str) {
        static COUNTS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?m)^Tokens: (?<sent>[0-9.]+k?) sent, .*?(?<received>[0-9.]+k?) received\.(?:\sCost: .*\$(?<usd>[0-9.]+) session\.)?",
            )
        });
        let after_banner = printed.split_once("\nAider v").and_then(|(_, rest)| rest.split_once("\n\n"));
        let body = after_banner.map_or(printed, |(_, body)| body);
        let rounded = |number: &str| match number.strip_suffix('k') {
            Some(thousands) => thousands.parse::<f64>().ok().map(|thousands| (1000.0 * thousands) as u64),
            None => number.parse().ok(),
        };
        let tokens =
            COUNTS.captures_iter(body).flat_map(|counts| [rounded(&counts["sent"]), rounded(&counts["received"])]);
        self.cost.tokens = tokens.flatten().reduce(u64::saturating_add);
        let last = COUNTS.captures_iter(body).last();
        let end = last.as_ref().map_or(0, |counts| counts.get_match().end());
        self.cost.usd = last.and_then(|counts| counts.name("usd")?.as_str().parse().ok());
        self.reply = COUNTS.replace_all(&body[..end], "").trim().to_owned();
        if end == 0 || body[end..].lines().any(|line| line.starts_with("litellm.")) {
            self.failure = Some(body[end..].trim().to_owned());
        }
    }
}
