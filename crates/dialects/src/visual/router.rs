//! The keyword router: an instruction as ordered steps, each with its intent, evaluators and provenance.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::clauses::{Clause, condition_in, split};
use super::stated::{prompt_of, region_of, stated_in};
use super::{FOLLOWS_INSTRUCTION, Goal, KEEPS_IDENTITY, LATEST, Refusal, TaskState};
use crate::text::pattern;

const MOST_CLAUSES: usize = 60;

/// What the router is told besides the instruction.
pub struct Setting<'a> {
    pub state: &'a TaskState,
    pub candidates: &'a [Value],
    pub trusted_hosts: &'a [String],
    /// In ISO 8601.
    pub now: &'a str,
}

pub(super) fn bundled() -> Value {
    json!({"source": "bundled", "retrieved_at": null, "trust_tier": "bundled"})
}

/// A candidate's own word on how far it may be trusted does not count.
fn provenance_of(candidate: &Value, setting: &Setting<'_>) -> Value {
    static HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^https://([a-zA-Z0-9.-]+)(?:[/?#]|$)"));
    let field = |name: &str| candidate[name].as_str().or(candidate["provenance"][name].as_str());
    let url = field("url")
        .or(field("source").map(|source| source.trim_start_matches("search:")).filter(|source| source.contains("://")));
    let is_trusted = url
        .and_then(|url| HOST.captures(url))
        .is_some_and(|found| setting.trusted_hosts.iter().any(|host| host.eq_ignore_ascii_case(&found[1])));
    if url.is_none() && field("source") == Some("bundled") {
        return bundled();
    }
    let retrieved_at =
        field("retrieved_at").filter(|time| time.parse::<jiff::Timestamp>().is_ok()).unwrap_or(setting.now);
    json!({"source": url.map_or("user-supplied".to_owned(), |url| format!("search:{url}")), "retrieved_at": retrieved_at,
        "trust_tier": if is_trusted { "web_trusted" } else { "web_unverified" }})
}

/// One that names its `clause` serves that alone. Of the others, the first with most of the clause's words wins.
fn candidate_for<'a>(clause: &str, candidates: &'a [Value]) -> Option<&'a Value> {
    let lower = clause.to_lowercase();
    let shared = |candidate: &&Value| {
        let said = candidate.to_string().to_lowercase();
        lower.split_whitespace().filter(|word| word.len() > 3 && said.contains(word)).count()
    };
    candidates
        .iter()
        .rev()
        .filter(|candidate| candidate["clause"].as_str().is_none_or(|own| own == clause))
        .max_by_key(shared)
}

/// Whether the words speak of the result of that name, and not of one more such thing.
fn names(words: &str, name: &str) -> bool {
    let spaced = |text: &str| {
        format!(" {} ", text.to_lowercase().split(|c: char| !c.is_alphanumeric()).collect::<Vec<_>>().join(" "))
    };
    let is_new = |before: &str| [" a", " an", " another"].iter().any(|article| before.ends_with(article));
    let words = spaced(words);
    !["image", LATEST].contains(&name) && words.match_indices(&spaced(name)).any(|(at, _)| !is_new(&words[..at]))
}

/// Every sub-goal of an envelope is done, so no planner can be true to an instruction with a condition.
pub fn refuse_condition(instruction: &str) -> Result<(), Refusal> {
    condition_in(instruction).map_or(Ok(()), |words| {
        Err(Refusal {
            code: "no_match",
            message: format!(
                "a visual plan cannot hold the condition \"{words}\"; ask for one step, look, and then ask for the next"
            ),
            unmatched: vec![words.to_owned()],
        })
    })
}

pub fn decompose(instruction: &str, setting: &Setting<'_>) -> Result<Vec<Value>, Refusal> {
    refuse_condition(instruction)?;
    for (at, candidate) in setting.candidates.iter().enumerate() {
        Goal::of_pair(&candidate["skill"], &candidate["goal"])
            .map_err(|cause| Refusal::new("invalid_candidate", format!("search candidate {at}: {cause}")))?;
    }
    let mut clauses = split(instruction);
    for clause in &mut clauses {
        clause.goal = match (stated_in(&clause.text).images.len(), clause.goal) {
            // No bundled template takes a second picture.
            (2.., _) => None,
            (1, Some(Goal::Generate)) => Some(Goal::TransferStyle),
            (_, goal) => goal,
        };
    }
    if clauses.len() > MOST_CLAUSES {
        return Err(Refusal::new(
            "invalid_plan",
            format!("the instruction has {} clauses, and the limit is {MOST_CLAUSES}", clauses.len()),
        ));
    }
    let lacks_match =
        |clause: &&Clause| clause.goal.is_none() && candidate_for(&clause.text, setting.candidates).is_none();
    let unmatched: Vec<String> = clauses.iter().filter(lacks_match).map(|clause| clause.text.clone()).collect();
    if !unmatched.is_empty() || clauses.is_empty() {
        return Err(Refusal {
            message: format!(
                "no skill or candidate matches \"{}\"",
                unmatched.first().map_or(instruction, String::as_str)
            ),
            code: "no_match",
            unmatched,
        });
    }
    let (state, mut steps, mut mask) = (setting.state, Vec::<Value>::new(), setting.state.mask.clone());
    let newest = state
        .named_outputs
        .get_key_value(LATEST)
        .or(state.named_outputs.iter().next_back())
        .map(|(name, _)| format!("state://task/{name}"));
    for (at, clause) in clauses.iter().enumerate() {
        let candidate = candidate_for(&clause.text, setting.candidates).filter(|_| clause.goal.is_none());
        let goal = clause
            .goal
            .or(candidate.and_then(|found| Goal::of_skill(found["skill"].as_str()?)))
            .unwrap_or(Goal::Generate);
        let stated = stated_in(&clause.text);
        let (prompt, negative) =
            if candidate.is_some() { (stated.words.clone(), None) } else { prompt_of(goal, &stated.words) };
        let previous = (at > 0).then(|| format!("state://sg{at}/image"));
        let is_named = |name: &String| names(&stated.words, name);
        let named = clauses[..at]
            .iter()
            .rposition(|earlier| earlier.name.iter().any(is_named))
            .map(|earlier| format!("state://sg{}/image", earlier + 1));
        let stored = state.named_outputs.keys().rfind(|name| is_named(name)).map(|name| format!("state://task/{name}"));
        // A step that has just worked on a stored result has the newer form of it.
        let stored =
            stored.filter(|stored| steps.last().is_none_or(|last| last["intent"]["inputs"]["image"] != *stored));
        let sources = [
            stated.images.first().cloned(),
            named,
            stored,
            previous,
            state.image_refs.first().cloned(),
            newest.clone(),
        ];
        let image = sources.into_iter().flatten().next().filter(|_| goal != Goal::Generate);
        let keeps_face =
            goal == Goal::PreserveFace || clauses.get(at + 1).is_some_and(|next| next.goal == Some(Goal::PreserveFace));
        let reference =
            steps.last().filter(|_| goal == Goal::PreserveFace).map(|edit| edit["intent"]["inputs"]["image"].clone());
        let present = |fields: Value| {
            Value::Object(
                fields
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(_, value)| !value.is_null())
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect(),
            )
        };
        let inputs = present(
            json!({"image": image, "mask": goal.masks().and_then(|_| stated.mask.or_else(|| mask.take())), "reference": reference}),
        );
        let intent = present(
            json!({"goal": goal.name(), "prompt": prompt, "negative_prompt": stated.negative.or(negative), "region": region_of(&stated.words).filter(|_| goal == Goal::Inpaint),
 "model": stated.checkpoint.map(|name| json!({"checkpoint": name})), "inputs": inputs, "params": stated.params,
            "constraints": {"preserve": Vec::from_iter(keeps_face.then_some("face"))}, "template": candidate.map(|found| &found["template"])}),
        );
        let keeps_subject = matches!(goal, Goal::PreserveFace | Goal::ReplaceBackground | Goal::Inpaint)
            || (keeps_face && goal != Goal::Generate);
        steps.push(present(json!({
            "id": format!("sg{}", at + 1), "skill": goal.skill(), "intent": intent, "instruction": clause.text, "save_as": clause.name,
            "depends_on": Vec::from_iter((at > 0).then(|| format!("sg{at}"))),
            "evaluators": Vec::from_iter([FOLLOWS_INSTRUCTION].into_iter().chain(keeps_subject.then_some(KEEPS_IDENTITY))),
            "provenance": candidate.map_or_else(bundled, |found| provenance_of(found, setting)),
        })));
    }
    Ok(steps)
}
