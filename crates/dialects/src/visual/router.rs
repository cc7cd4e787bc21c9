//! The keyword router: an instruction as ordered steps, each with its intent, evaluators and provenance.

use std::sync::LazyLock;

use planwright_planner::MOST_CLAUSES;
use planwright_planner::pictures::{self, Action, Work, condition_in};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::stated::{Stated, stated_in};
use super::{FOLLOWS_INSTRUCTION, Goal, KEEPS_IDENTITY, LATEST, Refusal, TaskState, is_video};
use crate::text::pattern;

const FRAMES_A_SECOND: f64 = 24.0;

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
            unmatched: vec![words],
        })
    })
}

pub fn actions(instruction: &str) -> Result<Vec<Action>, Refusal> {
    refuse_condition(instruction)?;
    pictures::read(instruction).map_err(|_| {
        Refusal::new("invalid_plan", format!("the instruction has over the limit of {MOST_CLAUSES} clauses"))
    })
}

/// Without its nulls.
fn present(fields: Value) -> Value {
    let Value::Object(fields) = fields else { return fields };
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// The parameters that the words give other than by name.
fn implied_params(action: &Action) -> Map<String, Value> {
    let dials = action.dials.iter().flat_map(|dials| {
        let amounts = dials.amounts.iter().map(|(name, amount)| (*name, json!(amount)));
        amounts.chain(dials.tint.map(|colour| ("tint_color", json!(colour))))
    });
    let layout = action.layout.map(|layout| match layout {
        "through" => ("blend", json!(0.5)),
        _ => ("direction", json!(if layout == "below" { "down" } else { "right" })),
    });
    // The model makes frames in fours, after the first.
    let length =
        action.seconds.map(|seconds| ("length", json!((seconds * FRAMES_A_SECOND / 4.0).round() as u64 * 4 + 1)));
    dials.chain(layout).chain(length).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The steps so far.
struct Chain<'a> {
    state: &'a TaskState,
    actions: &'a [Action],
    steps: Vec<Value>,
    /// What the picture shows, where the instruction itself has made it.
    subject: Vec<String>,
    /// The user's mask, until a step has taken it.
    mask: Option<String>,
}

impl Chain<'_> {
    fn makes_video(&self, at: usize) -> bool {
        self.steps[at]["skill"].as_str().and_then(Goal::of_skill).is_some_and(Goal::makes_video)
    }

    /// The pictures that the next step takes, the first first.
    fn pictures(&self, stated: &Stated, count: usize) -> Result<Vec<String>, Refusal> {
        let (state, at) = (self.state, self.steps.len());
        let of_step = |at: usize| (format!("state://sg{}/image", at + 1), self.makes_video(at));
        let of_task =
            |(name, value): (&String, &Value)| (format!("state://task/{name}"), value.as_str().is_some_and(is_video));
        let of_file = |file: &String| (file.clone(), is_video(file));
        let is_named = |name: &String| names(&stated.words, name);
        let named = (0..at).rev().filter(|earlier| self.actions[*earlier].name.iter().any(is_named)).map(of_step);
        // A step that has just worked on a stored result has the newer form of it.
        let is_current = |(stored, _): &(String, bool)| {
            self.steps.last().is_none_or(|last| last["intent"]["inputs"]["image"] != *stored)
        };
        let stored =
            state.named_outputs.iter().rev().filter(|(name, _)| is_named(name)).map(of_task).filter(is_current);
        let mut said: Vec<_> = stated.images.iter().map(of_file).chain(named).chain(stored).take(count).collect();
        let is_unused = |earlier: &usize| {
            !self.steps[*earlier..]
                .iter()
                .any(|step| step["intent"]["inputs"].to_string().contains(&of_step(*earlier).0))
        };
        let newest = state.named_outputs.get_key_value(LATEST).or(state.named_outputs.iter().next_back()).map(of_task);
        let mut made: Vec<_> = (0..at).rev().filter(is_unused).map(of_step).take(count - said.len()).collect();
        made.reverse();
        let given = state.image_refs.iter().skip(usize::from(at > 0)).map(of_file).chain(newest.filter(|_| at == 0));
        let mut all: Vec<_> =
            made.into_iter().chain(given).filter(|one| !said.contains(one)).take(count - said.len()).collect();
        all.append(&mut said);
        match all.iter().any(|(_, is_video)| *is_video) {
            false => Ok(all.into_iter().map(|(source, _)| source).collect()),
            true => Err(Refusal::new(
                "no_match",
                format!(
                    "\"{}\" needs a picture, and the result before it is a video; ask for it before the video, or name a picture",
                    self.actions[at].text
                ),
            )),
        }
    }

    /// A step that redraws the whole picture is also told what that shows.
    fn prompt(&mut self, action: &Action, work: Work, files: &[String]) -> Option<String> {
        let sides = files.iter().zip(["the left picture", "the right picture"]).filter(|_| work == Work::Compose);
        let own =
            stated_in(&sides.fold(action.prompt.wanted.clone(), |words, (file, side)| words.replace(file, side))).words;
        let own = Some(own).filter(|own| !own.is_empty() && own != "it");
        match work {
            Work::Generate | Work::GenerateVideo => self.subject = Vec::from_iter(own.clone()),
            Work::ReplaceBackground if !self.subject.is_empty() => self.subject.extend(own.clone()),
            Work::Compose => self.subject.clear(),
            Work::TransferStyle | Work::Relight | Work::AdjustColour | Work::Animate
                if own.is_some() || work == Work::TransferStyle =>
            {
                return Some([&self.subject[..], own.as_slice()].concat().join(", ")).filter(|all| !all.is_empty());
            }
            _ => {}
        }
        own
    }

    fn add(&mut self, goal: Goal, candidate: Option<(&Value, Value)>) -> Result<(), Refusal> {
        let (at, work) = (self.steps.len(), goal.0);
        let (action, stated) = (&self.actions[at], stated_in(&self.actions[at].text));
        if !stated.images.is_empty() {
            self.subject.clear();
        }
        let mut inputs: Value =
            goal.pictures().iter().copied().zip(self.pictures(&stated, goal.pictures().len())?).collect();
        inputs["mask"] = json!(goal.masks().and_then(|_| stated.mask.or_else(|| self.mask.take())));
        inputs["reference"] = json!(
            self.steps.last().filter(|_| work == Work::PreserveFace).map(|edit| &edit["intent"]["inputs"]["image"])
        );
        let keeps_face = self.actions[at..].iter().take(2).any(|own| own.work == Some(Work::PreserveFace));
        let mut intent = json!({"goal": goal.name(), "prompt": stated.words, "negative_prompt": stated.negative, "region": null,
            "model": stated.checkpoint.map(|name| json!({"checkpoint": name})), "inputs": present(inputs), "params": stated.params,
            "constraints": {"preserve": Vec::from_iter(keeps_face.then_some("face"))}, "template": candidate.as_ref().map(|(found, _)| &found["template"])});
        if candidate.is_none() {
            let [unwanted, region] = [&action.prompt.unwanted, &action.prompt.region]
                .map(|words| words.as_ref().map(|words| stated_in(words).words));
            // Dials take no prompt, so theirs only tells a reader what they do.
            let prompt =
                if action.dials.is_some() { Some(stated.words) } else { self.prompt(action, work, &stated.images) };
            (intent["prompt"], intent["region"]) = (json!(prompt), json!(region));
            intent["negative_prompt"] = json!(stated.negative.or(unwanted));
            implied_params(action).into_iter().for_each(|(name, value)| intent["params"][name] = value);
        }
        let keeps_subject = goal.masks().is_some() || (keeps_face && work != Work::Generate);
        // The evaluators look at pictures.
        let evaluators = [FOLLOWS_INSTRUCTION]
            .into_iter()
            .chain(keeps_subject.then_some(KEEPS_IDENTITY))
            .filter(|_| !goal.makes_video());
        self.steps.push(present(json!({
            "id": format!("sg{}", at + 1), "skill": goal.skill(), "intent": present(intent), "instruction": action.text, "save_as": action.name,
            "depends_on": Vec::from_iter((at > 0).then(|| format!("sg{at}"))), "evaluators": Vec::from_iter(evaluators),
            "provenance": candidate.map_or_else(bundled, |(_, provenance)| provenance),
        })));
        Ok(())
    }
}

pub fn decompose(instruction: &str, setting: &Setting<'_>) -> Result<Vec<Value>, Refusal> {
    let actions = actions(instruction)?;
    for (at, candidate) in setting.candidates.iter().enumerate() {
        Goal::of_pair(&candidate["skill"], &candidate["goal"])
            .map_err(|cause| Refusal::new("invalid_candidate", format!("search candidate {at}: {cause}")))?;
    }
    let served = |action: &Action| {
        let files = stated_in(&action.text).images.len();
        let work =
            action.work.map(|work| if work == Work::Generate && files == 1 { Work::TransferStyle } else { work });
        let own = work.map(Goal).filter(|goal| files <= goal.pictures().len());
        let is_wanted =
            |found: &&Value| own.is_none_or(|own| own.yields_to_workflows() && found["clause"] == action.text);
        let candidate = candidate_for(&action.text, setting.candidates).filter(is_wanted);
        Some((candidate.and_then(|found| Goal::of_skill(found["skill"].as_str()?)).or(own)?, candidate))
    };
    let unmatched: Vec<String> =
        actions.iter().filter(|one| served(one).is_none()).map(|one| one.text.clone()).collect();
    if !unmatched.is_empty() || actions.is_empty() {
        let message =
            format!("no skill or candidate matches \"{}\"", unmatched.first().map_or(instruction, String::as_str));
        return Err(Refusal { message, code: "no_match", unmatched });
    }
    let state = setting.state;
    let mut chain =
        Chain { state, actions: &actions, steps: Vec::new(), subject: Vec::new(), mask: state.mask.clone() };
    for (goal, candidate) in actions.iter().filter_map(served) {
        chain.add(goal, candidate.map(|found| (found, provenance_of(found, setting))))?;
    }
    Ok(chain.steps)
}
