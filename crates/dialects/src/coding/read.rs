//! Reads a plan object strictly: the first violation rejects it, and nothing is repaired.

use std::collections::HashSet;
use std::sync::LazyLock;

use planwright_core::limits::RETRIES;
use planwright_core::text::clip;
use regex::Regex;
use serde_json::{Value, json};

use super::feature::{COMPLEXITIES, PRIORITIES};
use super::prompts::only_reads;
use super::violation::Violation;
use super::{Feature, SelfVerify, Task, Verification};
use crate::text::pattern;

/// What steers a model's reply. The rules that a schema cannot state are in [`Feature::read`].
pub fn schema() -> Value {
    let record = |properties: Value, optional: &str| {
        let required: Vec<&String> = properties
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name)
            .filter(|name| *name != optional)
            .collect();
        json!({"type": "object", "required": required, "properties": properties})
    };
    let text = json!({"type": "string"});
    let look = record(json!({"enabled": {"type": "boolean"}, "visualInstructions": text}), "visualInstructions");
    let task = json!({"title": text, "prompt": text, "priority": {"enum": PRIORITIES}, "dependsOn": {"type": "array", "items": text},
        "estimatedComplexity": {"enum": COMPLEXITIES}, "verification": record(json!({"selfVerify": look, "maxRetries": {"type": "integer"}}), "")});
    record(json!({"planTitle": text, "tasks": {"type": "array", "items": record(task, "")}, "ac": text}), "")
}

struct Place<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Place<'a> {
    fn at(&self, name: &str) -> Self {
        Self { value: &self.value[name], path: format!("{}/{name}", self.path) }
    }

    fn violated(&self, message: impl Into<String>) -> Violation {
        Violation { path: self.path.clone(), message: message.into() }
    }

    fn expect<T>(&self, wanted: &str, read: impl FnOnce(&'a Value) -> Option<T>) -> Result<T, Violation> {
        read(self.value).ok_or_else(|| match self.value {
            Value::Null => self.violated(format!("this is missing; expected {wanted}")),
            found => self.violated(format!("expected {wanted}, and found {}", clip(&found.to_string(), 80))),
        })
    }

    fn object(self) -> Result<Self, Violation> {
        self.expect("an object", Value::as_object).map(|_| self)
    }

    fn text(&self) -> Result<String, Violation> {
        self.expect("a text", |value| value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned))
    }

    fn one_of(&self, names: &[&str]) -> Result<String, Violation> {
        self.expect(&format!("one of {}", names.join(", ")), |value| {
            value.as_str().filter(|text| names.contains(text)).map(str::to_owned)
        })
    }

    fn items(&self) -> Result<Vec<Self>, Violation> {
        let items = self.expect("a list", Value::as_array)?.iter().enumerate();
        Ok(items.map(|(at, value)| Self { value, path: format!("{}/{at}", self.path) }).collect())
    }
}

impl Feature {
    pub fn read(value: &Value) -> Result<Self, Violation> {
        let top = Place { value, path: String::new() }.object()?;
        let (plan_title, places) = (top.at("planTitle").text()?, top.at("tasks").items()?);
        if places.is_empty() {
            return Err(top.at("tasks").violated("there must be at least one task"));
        }
        let all: HashSet<&str> = places.iter().filter_map(|place| place.value["title"].as_str()).collect();
        let mut earlier = HashSet::new();
        let tasks = places.into_iter().map(|place| task(place, &mut earlier, &all)).collect::<Result<_, _>>()?;
        Ok(Self { plan_title, tasks, ac: top.at("ac").text()? })
    }
}

fn task(place: Place<'_>, earlier: &mut HashSet<String>, all: &HashSet<&str>) -> Result<Task, Violation> {
    let place = place.object()?;
    if let Some(name) = crate::text::guard_of(place.value) {
        return Err(place
            .at(name)
            .violated("a task is always done, so it can have no condition; say that in its prompt"));
    }
    let title = place.at("title").text()?;
    if earlier.contains(&title) {
        return Err(place
            .at("title")
            .violated(format!("the title `{title}` is repeated, so a dependency on it would be ambiguous")));
    }
    let (prompt, priority) = (place.at("prompt").text()?, place.at("priority").one_of(&PRIORITIES)?);
    let dependency = |named: Place<'_>| match named.text()? {
        other if earlier.contains(&other) => Ok(other),
        other if all.contains(other.as_str()) => {
            Err(named.violated(format!("`{other}` is not listed before this task")))
        }
        other => Err(named.violated(format!("no task has the title `{other}`"))),
    };
    let depends_on = place.at("dependsOn").items()?.into_iter().map(dependency).collect::<Result<_, _>>()?;
    let estimated_complexity = place.at("estimatedComplexity").one_of(&COMPLEXITIES)?;
    let verification = place.at("verification").object()?;
    let look = verification.at("selfVerify").object()?;
    let (enabled, visual) =
        (look.at("enabled").expect("true or false", Value::as_bool)?, look.at("visualInstructions"));
    let is_absent = visual.value.is_null() || visual.value.as_str().is_some_and(|text| text.trim().is_empty());
    if let Some(sign) = sign_of_ui(&title, &prompt).filter(|_| is_absent) {
        return Err(visual.violated(format!("the task changes the user interface (`{sign}`), so this is required")));
    }
    let self_verify = SelfVerify { enabled, visual_instructions: (!is_absent).then(|| visual.text()).transpose()? };
    let wanted = format!("a whole number from 0 to {RETRIES}");
    let max_retries = verification
        .at("maxRetries")
        .expect(&wanted, |value| value.as_u64().filter(|retries| *retries <= RETRIES))? as u32;
    earlier.insert(title.clone());
    Ok(Task {
        title,
        prompt,
        priority,
        depends_on,
        estimated_complexity,
        verification: Verification { self_verify, max_retries },
    })
}

/// A part of an interface that is merely mentioned, as in "the button will call this route", is no sign.
fn sign_of_ui<'a>(title: &'a str, prompt: &'a str) -> Option<&'a str> {
    const PARTS: &str = r"\b(?<sign>ui|user interface|front-?end|buttons?|modal|dialog|drop-?down|nav ?bar|sidebar|tooltip|checkbox|stylesheet|css|spinner|dark (?:mode|theme)|(?:on|to) the (?:\w+ page|page header)|(?:react|vue|svelte) component|(?:settings|login|landing|home|profile|web) (?:page|screen|form))\b";
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(?<sign>[\w/.-]+\.(?:tsx|jsx|vue|svelte|astro|s?css|less|html))\b"));
    static MADE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"(?i)^\W*(?:(?:add|build|create|make|show|render|style|restyle|redesign|update|change|implement|fix|put|move|remove) )?(?:[\w'\x22-]+ ){{0,5}}?{PARTS}"
        ))
    });
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:no|not|never|don't|without|later|will|another task|tests?|spec|docs?|document|readme|fixtures?|compiler|cli|terminal|(?:route|endpoint|api|handler|service) (?:for|that))\b",
        )
    });
    if only_reads(prompt) {
        return None;
    }
    let sentences = [title]
        .into_iter()
        .chain(prompt.lines().filter(|line| !line.starts_with('>')).flat_map(|line| line.split(". ")));
    let mut clauses =
        sentences.flat_map(|sentence| sentence.split([',', ';'])).flat_map(|clause| clause.split(" and "));
    clauses.find_map(|clause| {
        let sign = FILE.captures(clause).or_else(|| MADE.captures(clause))?.name("sign")?;
        let is_aside = ASIDE.is_match(&clause[..sign.end()])
            || clause[sign.end()..].trim_start().split(' ').take(3).any(|word| word == "will");
        (!is_aside).then(|| sign.as_str())
    })
}
