//! The roster: the bundled skills, joined by the user's.

use std::sync::{Arc, LazyLock};

use planwright_core::catalog::Catalog;
use planwright_core::document::parse_yaml;
use planwright_core::tool::Tool;
use planwright_planner::route::Fitted;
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

    pub fn bundled(name: &str) -> Option<Self> {
        BUNDLED.iter().find(|tool| tool.name == name).cloned().map(Self)
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn role(&self) -> &str {
        self.metadata("agent").unwrap_or_default().trim()
    }

    /// All that it says of itself.
    pub fn about(&self) -> String {
        format!("{} {} {}", self.name(), self.0.description, self.0.entry["allowed-tools"])
    }
}

/// The weights that route speech among the bundled skills. `docs/roster.md` says how they are fitted.
pub static FITTED: LazyLock<Fitted> = LazyLock::new(|| Fitted::read(include_str!("weights.tsv")));

/// `smart-home-agent` is `Smart Home`.
pub(super) fn name_of(role: &str) -> String {
    let capital =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    role.trim_end_matches("-agent").split(['-', '_']).map(capital).collect::<Vec<_>>().join(" ")
}

static BUNDLED: LazyLock<Vec<Arc<Tool>>> = LazyLock::new(|| {
    let tool = |entry: &Value| {
        let schema = json!({"type": "object", "properties": {"task": {"type": "string", "description": "What to do, in words."}}});
        let mut tool = Tool::new(entry["name"].as_str()?, entry["description"].as_str()?, schema);
        tool.phrases = entry["metadata"]["examples"].as_str()?.split("; ").map(str::to_owned).collect();
        tool.entry = entry.clone();
        Some(Arc::new(tool))
    };
    let entries = parse_yaml(include_str!("roster.yaml")).unwrap_or_default();
    entries.as_array().into_iter().flatten().filter_map(tool).collect()
});

/// A skill that repeats a bundled one has that one's examples too, and its metadata where it has none of its own.
fn joined(own: &Skill) -> Tool {
    let mut tool = (*own.0).clone();
    if let Some(Skill(twin)) = Skill::bundled(own.name()) {
        tool.phrases.extend(twin.phrases.iter().cloned());
        let has_own_question = own.metadata("ask").is_some();
        for (name, value) in twin.entry["metadata"].as_object().into_iter().flatten() {
            // `Gates` reads the twin's rules of consent itself, and the patterns of a question belong to that question.
            let is_inherited = !(name.starts_with("consent") || has_own_question && name.starts_with("ask"));
            if is_inherited && tool.entry["metadata"][name].is_null() {
                tool.entry["metadata"][name] = value.clone();
            }
        }
    }
    tool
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
    let mut catalog = Catalog::default();
    let others = BUNDLED.iter().filter(|_| !replace).map(|tool| (**tool).clone());
    // A bundled skill that has been joined is there already.
    own.iter().map(joined).chain(others).for_each(|tool| drop(catalog.add(tool)));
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
