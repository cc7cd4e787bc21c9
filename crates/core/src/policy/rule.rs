//! One rule: a tool's name, and perhaps its arguments or a shell command. `*` and `?` are wildcards.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use wildmatch::WildMatch;

use crate::output::text_of;
use crate::text::normal_path;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Rule {
    pub tool: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub args: BTreeMap<String, String>,
    /// A program and some of its words, such as `git push`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

pub(super) fn fits(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}

fn values_of(argument: &Value) -> &[Value] {
    match argument {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

impl Rule {
    /// Whether the rule could ever apply to the tool, which a misspelt one cannot.
    pub fn concerns(&self, tool: &crate::tool::Tool) -> bool {
        fits(&self.tool, &tool.name) && self.args.keys().all(|name| tool.input().child(name).is_some())
    }

    /// Matches broadly: any element of a list, any spelling of a path, and a command's words with others between them.
    pub(super) fn restricts(&self, tool: &str, args: &Value, command: Option<&[String]>) -> bool {
        let argument_fits = |(name, pattern): (&String, &String)| {
            values_of(&args[name])
                .iter()
                .map(text_of)
                .any(|text| fits(pattern, &text) || fits(pattern, &normal_path(&text)))
        };
        let command_fits = |pattern: &str| {
            let (mut wanted, mut words) = (pattern.split_whitespace(), command.unwrap_or_default().iter());
            wanted.next().zip(words.next()).is_some_and(|(program, word)| fits(program, word))
                && wanted.all(|next| words.any(|word| fits(next, word)))
        };
        fits(&self.tool, tool)
            && self.args.iter().all(argument_fits)
            && self.command.as_deref().is_none_or(command_fits)
    }

    /// Matches narrowly: every element of a list, no `..`, and a command's leading words.
    pub(super) fn permits(&self, tool: &str, args: &Value, command: Option<&[String]>) -> bool {
        let argument_fits = |(name, pattern): (&String, &String)| {
            let values = values_of(&args[name]);
            !values.is_empty()
                && values
                    .iter()
                    .map(text_of)
                    .all(|text| fits(pattern, &text) && !text.split('/').any(|part| part == ".."))
        };
        let command_fits = |pattern: &str| {
            let mut words = command.unwrap_or_default().iter();
            pattern.split_whitespace().all(|wanted| words.next().is_some_and(|word| fits(wanted, word)))
        };
        fits(&self.tool, tool)
            && self.args.iter().all(argument_fits)
            && self.command.as_deref().is_none_or(command_fits)
    }

    pub(super) fn reason(&self) -> String {
        self.reason.clone().unwrap_or_else(|| {
            let arguments: String =
                self.args.iter().map(|(name, pattern)| format!(" with {name} `{pattern}`")).collect();
            format!("a rule names `{}`{arguments}", self.command.as_ref().unwrap_or(&self.tool))
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    tool: Option<String>,
    #[serde(default)]
    args: BTreeMap<String, String>,
    command: Option<String>,
    reason: Option<String>,
}

struct RuleVisitor;

impl<'de> Visitor<'de> for RuleVisitor {
    type Value = Rule;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a tool's name, or a table with `tool` or `command`")
    }

    fn visit_str<E>(self, tool: &str) -> Result<Rule, E> {
        Ok(Rule { tool: tool.to_owned(), ..Rule::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<Rule, A::Error> {
        let Table { tool, args, command, reason } = Table::deserialize(MapAccessDeserializer::new(access))?;
        let command = command.filter(|command| !command.trim().is_empty());
        if tool.is_none() && command.is_none() {
            return Err(de::Error::custom("a rule needs `tool` or `command`"));
        }
        Ok(Rule { tool: tool.unwrap_or_else(|| SHELL_TOOL.to_owned()), args, command, reason })
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RuleVisitor)
    }
}

/// The built-in tool whose commands are judged one by one.
pub const SHELL_TOOL: &str = "shell_command";
