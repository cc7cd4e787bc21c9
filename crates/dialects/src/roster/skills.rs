//! JarvisVR's orchestration: a spoken goal split among specialists.

use std::sync::{Arc, LazyLock};

use planwright_core::catalog::Catalog;
use planwright_core::document::parse_yaml;
use planwright_core::tool::{Effect, Tool};
use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};

use crate::text::pattern;

pub const ROOT: &str = "jarvis";
pub const STAGE: &str = "stage-agent";
pub const COMPOSE: &str = "compose-workspace";
/// What a language model reads after the request.
pub const HINTS: &str = "The request is speech. Drop its filler, and keep its names, places and times. Each step is one verb \
    and one object, and its `task` says them in words. Use `needs` only where a step takes another's result or must follow it.";

/// A skill that belongs to a specialist.
#[derive(Clone, Debug)]
pub struct Skill(pub Arc<Tool>);

impl Skill {
    pub fn of(tool: &Arc<Tool>) -> Option<Self> {
        Some(Self(tool.clone())).filter(|skill| !["", ROOT, "orchestrator"].contains(&skill.role()))
    }

    pub fn metadata(&self, name: &str) -> Option<&str> {
        let value = &self.0.entry["metadata"][name];
        value.as_str().or(value.as_bool().filter(|holds| *holds).map(|_| "true"))
    }

    /// `None` if the skill has no such pattern.
    pub fn says(&self, name: &str, text: &str) -> Option<bool> {
        Some(RegexBuilder::new(self.metadata(name)?).case_insensitive(true).build().ok()?.is_match(text))
    }

    /// Whether it takes any question that no other skill fits.
    pub fn answers_questions(&self) -> bool {
        self.metadata("questions") == Some("true")
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn role(&self) -> &str {
        self.metadata("agent").unwrap_or_default().trim()
    }

    /// Whether some of what it does needs consent.
    pub fn is_sensitive(&self) -> bool {
        self.metadata("consent").is_some_and(|reason| reason != "false")
    }

    /// Why a person must confirm these words, if they must.
    pub fn gate(&self, text: &str) -> Option<String> {
        if self.is_sensitive() && text.to_lowercase().contains("camera") {
            return Some("it uses the camera".to_owned());
        }
        let own = self
            .metadata("consent")
            .filter(|reason| *reason != "false" && self.says("consent-unless", text) != Some(true));
        let first_word = text.split_whitespace().next().unwrap_or_default();
        // A later word may be only the subject of a reminder or a search.
        let verbs = if self.metadata("consent").is_some() { text } else { first_word };
        gate_of(verbs)
            .or(own.map(|reason| if reason == "true" { "its skill asks for that" } else { reason }))
            .map(str::to_owned)
    }
}

pub(super) fn gate_of(words: &str) -> Option<&'static str> {
    static GATES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [
            ("unlock", "it unlocks"),
            ("disarm", "it disarms"),
            ("buy|purchase|pay|order|reorder|spend|checkout|donate|subscribe", "it may spend money"),
        ]
        .map(|(verbs, reason)| (pattern(&format!("(?i:(?:^|[^a-z])(?:{verbs}))(?:$|[^a-z])")), reason))
    });
    GATES.iter().find(|(verbs, _)| verbs.is_match(words)).map(|(_, reason)| *reason)
}

/// Why a person must confirm a call, whatever the words that led to it were.
pub fn gate_of_call(tool: &Tool, args: &Value) -> Option<String> {
    let chosen = args
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(_, value)| value.as_str())
        .filter(|value| !value.contains(' '));
    let by_name =
        std::iter::once(tool.name.as_str()).chain(chosen).find_map(gate_of).filter(|_| tool.effect() != Effect::Reads);
    by_name.or(tool.name.to_lowercase().contains("camera").then_some("it uses the camera")).map(str::to_owned)
}

/// `smart-home-agent` is `Smart Home`.
pub(super) fn name_of(role: &str) -> String {
    let capital =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    role.trim_end_matches("-agent").split(['-', '_']).map(capital).collect::<Vec<_>>().join(" ")
}

pub(super) fn bundled() -> Vec<Tool> {
    let tool = |entry: &Value| {
        let schema = json!({"type": "object", "properties": {"task": {"type": "string", "description": "What to do, in words."}}});
        let mut tool = Tool::new(entry["name"].as_str()?, entry["description"].as_str()?, schema);
        tool.phrases = entry["metadata"]["examples"].as_str()?.split("; ").map(str::to_owned).collect();
        tool.entry = entry.clone();
        Some(tool)
    };
    parse_yaml(include_str!("roster.yaml"))
        .unwrap_or_default()
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(tool)
        .collect()
}

#[derive(Debug, thiserror::Error)]
pub enum SkillError {
    #[error("`{field}` of the skill `{skill}` is no regular expression")]
    BadPattern { skill: String, field: &'static str },
    #[error("`replace` is set under [roster], but no source has a SKILL.md with `metadata.agent`")]
    NoReplacement,
}

/// The skills among the user's tools, and then the bundled ones of other names.
pub fn catalog(sources: &Catalog, replace: bool) -> Result<Catalog, SkillError> {
    let own: Vec<Skill> = sources.tools().filter_map(Skill::of).collect();
    for (skill, field) in
        own.iter().flat_map(|skill| ["ask-when", "ask-unless", "consent-unless"].map(|field| (skill, field)))
    {
        if skill.metadata(field).is_some() && skill.says(field, "").is_none() {
            return Err(SkillError::BadPattern { skill: skill.name().to_owned(), field });
        }
    }
    if replace && own.is_empty() {
        return Err(SkillError::NoReplacement);
    }
    // What is unsupported here may be just what a skill of the user's does.
    let taken: Vec<String> = own
        .iter()
        .map(|skill| {
            format!(" {} {} {} ", skill.name().replace('-', " "), skill.0.description, skill.0.phrases.join(" "))
                .to_lowercase()
        })
        .collect();
    let mut catalog = Catalog::default();
    for mut tool in own.iter().map(|skill| (*skill.0).clone()).chain(if replace { Vec::new() } else { bundled() }) {
        if tool.entry["metadata"]["agent"].is_null() {
            let is_taken = |word: &str| {
                word.len() > 2
                    && !["the", "some"].contains(&word)
                    && taken.iter().any(|text| text.contains(&format!(" {word}")))
            };
            tool.phrases.retain(|phrase| !phrase.split(' ').any(is_taken));
        }
        // A bundled skill whose name is taken is left out.
        let _ = catalog.add(tool);
    }
    Ok(catalog)
}

pub fn roles(catalog: &Catalog) -> Vec<String> {
    let mut roles: Vec<String> =
        catalog.tools().filter_map(Skill::of).map(|skill| skill.role().to_owned()).chain([STAGE.to_owned()]).collect();
    roles.sort();
    roles.dedup();
    roles
}

/// The utterance without the assistant's name, where that only addresses it.
pub fn without_address(utterance: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b((?:about|is|to|of|for|named|called|play|text|email|message|tell|ask|find|google|look up)) jarvis\b|,? ?\bjarvis\b",
        )
    });
    NAME.replace_all(
        utterance,
        |found: &regex::Captures<'_>| if found.get(1).is_some() { found[0].to_owned() } else { String::new() },
    )
    .into_owned()
}
