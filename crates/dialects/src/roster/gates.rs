//! What needs consent. It goes by the action, so no skill of the user's, under any name, lifts it.

use std::sync::LazyLock;

use planwright_core::tool::{Effect, Tool};
use planwright_planner::route::only_asks;
use regex::Regex;
use serde_json::Value;

use super::Skill;
use crate::text::pattern;

const CAMERA: &str = "it uses the camera";
const SPENDS: &str = "it may spend money";
/// The bundled skills whose rules hold for any other that sees, or that has to do with locks.
const SEEING: &str = "describe-surroundings";
const LOCKING: &str = "secure-home";

fn gate_of(words: &str) -> Option<&'static str> {
    static GATES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        [
            ("unlock", "it unlocks"),
            ("disarm", "it disarms"),
            ("buy|purchase|pay|order|reorder|spend|checkout|donate|subscribe", SPENDS),
        ]
        .map(|(verbs, reason)| (pattern(&format!("(?i:(?:^|[^a-z])(?:{verbs}))(?:$|[^a-z])")), reason))
    });
    GATES.iter().find(|(verbs, _)| verbs.is_match(words)).map(|(_, reason)| *reason)
}

/// A skill, with the bundled ones that do what it does or what the words ask for.
pub struct Gates {
    kin: Vec<Skill>,
    spends: bool,
    is_bundled: bool,
}

impl Gates {
    /// `label` names the bundled skill that the words would go to.
    pub fn of(skill: &Skill, label: Option<&str>) -> Self {
        static ACTIONS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [
                "cameras?|webcam|passthrough|vision",
                "locks?|unlock(?:s|ing)?|disarm(?:s|ing)?|deadbolts?|doors?|garage|security system",
                "buy(?:s|ing)?|purchas(?:es?|ing)|pay(?:s|ing|ments?)?|order(?:s|ing)?|checkout|money|donat(?:es?|ions?)",
            ]
            .map(|words| pattern(&format!("(?i)(?:^|[^a-z])(?:{words})(?:$|[^a-z])")))
        });
        let twin = Skill::bundled(skill.name());
        // A bundled skill's rules already say which of its actions are safe.
        let about = if twin.is_some() { String::new() } else { skill.about().replace("in order", "") };
        let [sees, locks, spends] = [0, 1, 2].map(|action| ACTIONS[action].is_match(&about));
        let sees = sees || Skill::bundled(SEEING).is_some_and(|seeing| seeing.role() == skill.role());
        let implied = [label, sees.then_some(SEEING), locks.then_some(LOCKING)].into_iter().flatten();
        let is_bundled = twin.is_some();
        let kin = std::iter::once(skill.clone()).chain(twin).chain(implied.filter_map(Skill::bundled)).collect();
        Self { kin, spends, is_bundled }
    }

    fn reasons(&self) -> impl Iterator<Item = (&Skill, &str)> {
        self.kin
            .iter()
            .filter_map(|skill| Some((skill, skill.metadata("consent").filter(|reason| *reason != "false")?)))
    }

    /// Whether some of what the skill does needs consent.
    pub fn is_sensitive(&self) -> bool {
        self.spends || self.reasons().next().is_some()
    }

    /// Why a person must confirm these words, if they must.
    pub fn reason(&self, text: &str) -> Option<String> {
        if self.is_sensitive() && text.to_lowercase().contains("camera") {
            return Some(CAMERA.to_owned());
        }
        // For a reminder or a search, a later word is only its subject.
        let is_harmless = self.is_bundled && !self.is_sensitive();
        let verbs = if is_harmless { text.split_whitespace().next().unwrap_or_default() } else { text };
        let declared = self.reasons().find(|(skill, _)| skill.says("consent-unless", text) != Some(true));
        let declared = declared.map(|(_, reason)| if reason == "true" { "its skill asks for that" } else { reason });
        gate_of(verbs).or(declared).or((self.spends && !only_asks(text)).then_some(SPENDS)).map(str::to_owned)
    }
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
    by_name.or(tool.name.to_lowercase().contains("camera").then_some(CAMERA)).map(str::to_owned)
}
