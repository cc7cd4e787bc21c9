//! `helmdeck.plan`: a request becomes an ordered list of calls of packs, or one run of a pipeline.

use std::collections::HashSet;

use planwright_app::Error;
use planwright_core::catalog::Catalog;
use planwright_core::plan::{Draft, Expr, Provenance, Step};
use planwright_core::policy::Policy;
use serde::Serialize;
use serde_json::{Value, json};

use super::budget::Compaction;
use super::demote::{self, Entry};
use super::names::{RUN_PIPELINE, is_pipeline};
use super::pipeline;

pub const VERSION: &str = "v1";
pub const DESCRIPTION: &str =
    "Turns a request of several actions into an ordered list of pack calls, or one pipeline run.";
/// The model that needs no key.
pub const BUILTIN_MODEL: &str = "planwright/builtin";
/// The catalog where the user names no tools.
pub const EXAMPLE_CATALOG: &str = include_str!("example.json");

pub(super) const UNKNOWN: &str = "unknown";
pub(super) const DEFAULT_MAX_TOKENS: u64 = 3000;
pub(super) const CLOSING: &str = "Work through these in order, putting the named step's output in the place of each $from. If a tool fails, stop and tell the user.";

pub struct Input {
    pub user_intent: String,
    pub model: String,
    pub context: Option<Value>,
    pub max_tokens: u64,
}

impl Input {
    /// Unknown fields are ignored.
    pub fn read(body: &Value) -> Result<Self, Error> {
        if !body.is_object() {
            return Err(Error::bad_input("the body must be a JSON object"));
        }
        let text = |name: &str| {
            let given = body[name].as_str().filter(|text| !text.trim().is_empty());
            given
                .map(str::to_owned)
                .ok_or_else(|| Error::bad_input(format!("`{name}` must be a string that is not blank")))
        };
        let (user_intent, model) = (text("user_intent")?.trim().to_owned(), text("model")?);
        let context = match &body["context"] {
            Value::Null => None,
            hints @ Value::Object(_) => Some(hints.clone()),
            _ => return Err(Error::bad_input("`context` must be an object")),
        };
        let max_tokens = match &body["max_tokens"] {
            Value::Null => 0.0,
            other => other.as_f64().ok_or_else(|| Error::bad_input("`max_tokens` must be a number"))?,
        };
        Ok(Self {
            user_intent,
            model,
            context,
            max_tokens: if max_tokens >= 1.0 { max_tokens as u64 } else { DEFAULT_MAX_TOKENS },
        })
    }
}

#[derive(Serialize)]
pub struct Output {
    pub steps: Vec<Call>,
    pub rewritten_prompt: String,
    pub complexity: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compaction: Option<Compaction>,
    pub model: String,
    pub prompt_variant_used: &'static str,
    /// Why a weaker method than the one asked for was used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
}

#[derive(Serialize)]
pub struct Call {
    pub order: usize,
    pub tool: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub args: Value,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub rationale: String,
    /// The `order` of each step that must come first. A `$from` names such a step as `s` and its order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<usize>,
    /// The call is to be made only if this holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Value>,
    /// Why the user must agree first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<String>,
}

impl Output {
    /// `draft` need not be valid: what the checker refuses is demoted.
    pub fn of(input: &Input, draft: Draft, catalog: &Catalog, policy: &Policy) -> Self {
        let planner = draft.planner.clone().unwrap_or_default();
        let mut entries = demote::entries(draft, &input.user_intent, catalog, policy);
        pipeline::unfold(&mut entries, catalog, policy);
        let preferred = pipeline::prefer(&mut entries, &input.user_intent, catalog, policy);
        Self::of_entries(input, &entries, planner, preferred, catalog)
    }

    pub fn of_entries(
        input: &Input,
        entries: &[Entry],
        planner: Provenance,
        preferred: Option<String>,
        catalog: &Catalog,
    ) -> Self {
        let steps: Vec<Call> = (0..entries.len()).map(|at| call(entries, at, catalog)).collect();
        let said = planner.details.get("reasoning").and_then(Value::as_str).map(|text| text.trim().to_owned());
        Self {
            rewritten_prompt: rewrite(&input.user_intent, &steps),
            complexity: match steps.as_slice() {
                [only] if only.tool == RUN_PIPELINE => "pipeline-direct",
                [] | [_] => "single-action",
                _ => "pack-chain",
            },
            reasoning: preferred.or(said).unwrap_or_else(|| summary(&steps)),
            compaction: planner.details.get("context").map(|context| Compaction::of(catalog, context)),
            model: input.model.clone(),
            prompt_variant_used: "full_steps",
            fallback: planner.fallback,
            steps,
        }
    }
}

pub(super) fn summary(steps: &[Call]) -> String {
    let called =
        |step: &Call| step.args["id"].as_str().filter(|_| step.tool == RUN_PIPELINE).unwrap_or(&step.tool).to_owned();
    match steps.iter().filter(|step| step.tool == UNKNOWN).count() {
        _ if steps.is_empty() => String::new(),
        0 => format!(
            "Each step's rationale has the words that it serves. The steps call {}.",
            steps.iter().map(called).collect::<Vec<_>>().join(", ")
        ),
        gaps => format!("Steps that no tool can do: {gaps} of {}. They must be skipped.", steps.len()),
    }
}

pub(super) fn call(entries: &[Entry], at: usize, catalog: &Catalog) -> Call {
    let Entry { step, gap } = &entries[at];
    let order_of = |id: &str| entries.iter().position(|entry| entry.step.id == id).map(|at| at + 1);
    if let Some(gap) = gap {
        let said = if step.title.is_empty() { String::new() } else { format!(" — model said: {}", step.title) };
        let args = Some(json!(step.args)).filter(|args| *args != json!({})).unwrap_or_default();
        return Call {
            order: at + 1,
            tool: UNKNOWN.to_owned(),
            args,
            rationale: format!("gap: {gap}{said}"),
            needs: Vec::new(),
            when: None,
            confirm: None,
        };
    }
    let (mut args, mut notes) = plain_arguments(step, &order_of);
    let is_uncertain = |id: &&String| may_be_skipped(&entries[..at], id);
    let uncertain = step.needs.iter().filter(is_uncertain).filter_map(|id| order_of(id));
    notes.extend(uncertain.map(|order| format!("only if step {order} was done")));
    rename_references(&mut args, &order_of);
    let (tool, args) = match catalog.get(&step.tool).filter(|tool| is_pipeline(tool)) {
        Some(_) => (RUN_PIPELINE.to_owned(), json!({"id": step.tool, "inputs": args})),
        None => (step.tool.clone(), args),
    };
    let rationale =
        std::iter::once(step.title.clone()).chain(notes).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
    let mut needs: Vec<usize> = step.needs.iter().filter_map(|id| order_of(id)).collect();
    needs.sort_unstable();
    let when = step.when.as_ref().map(|condition| renamed(condition, &order_of));
    Call { order: at + 1, tool, args, rationale, needs, when, confirm: step.confirm.clone() }
}

/// Whether a condition holds back the step, or any that it needs. `earlier` is in a runnable order.
pub(super) fn may_be_skipped(earlier: &[Entry], id: &str) -> bool {
    let mut needed = HashSet::from([id]);
    for Entry { step, .. } in earlier.iter().rev() {
        if needed.contains(step.id.as_str()) {
            if step.is_guarded() {
                return true;
            }
            needed.extend(step.needs.iter().map(String::as_str));
        }
    }
    false
}

pub(super) fn renamed(value: &Expr, order_of: &impl Fn(&str) -> Option<usize>) -> Value {
    let mut value = json!(value);
    rename_references(&mut value, order_of);
    value
}

/// A client sends arguments as they are, so what only our own runner understands is said in words instead.
pub(super) fn plain_arguments(step: &Step, order_of: &impl Fn(&str) -> Option<usize>) -> (Value, Vec<String>) {
    let (mut args, mut notes) = (step.args.clone(), Vec::new());
    if let Expr::Object(fields) = &mut args {
        fields.retain(|name, value| {
            let is_open = value.any(&|inner| matches!(inner, Expr::Ask(_)));
            notes.extend(is_open.then(|| format!("first ask the user for `{name}`")));
            !is_open
        });
    }
    notes.extend(step.when.as_ref().map(|condition| format!("only if {}", renamed(condition, order_of))));
    notes.extend(step.confirm.as_ref().map(|reason| format!("only if the user agrees: {reason}")));
    notes.extend(step.for_each.as_ref().map(|list| format!("once for each $item of {}", renamed(list, order_of))));
    (json!(args), notes)
}

pub(super) fn rename_references(value: &mut Value, order_of: &impl Fn(&str) -> Option<usize>) {
    if let Some(order) = value["$from"].as_str().and_then(order_of) {
        value["$from"] = format!("s{order}").into();
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|inner| rename_references(inner, order_of)),
        Value::Object(fields) => fields.values_mut().for_each(|inner| rename_references(inner, order_of)),
        _ => {}
    }
}

pub(super) fn rewrite(intent: &str, steps: &[Call]) -> String {
    // A line break in a text would let it pass for a step.
    let flat = |text: &str| text.replace(['\n', '\r'], " ");
    let line = |step: &Call| {
        let has_args = !step.args.is_null() && step.args != json!({});
        let action = match step.tool.as_str() {
            UNKNOWN => "skip".to_owned(),
            tool if has_args => format!("call {tool} with args {}", step.args),
            tool => format!("call {tool}"),
        };
        let reason = if step.rationale.is_empty() { String::new() } else { format!(" — {}", step.rationale) };
        flat(&format!("Step {}: {action}{reason}", step.order)) + "\n"
    };
    if steps.is_empty() {
        String::new()
    } else {
        format!("Plan for: {}\n{}{CLOSING}", flat(intent), steps.iter().map(line).collect::<String>())
    }
}
