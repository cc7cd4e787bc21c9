//! Between the envelope and the core's own plan.

use std::collections::HashMap;

use planwright_core::plan::{Draft, Step};
use planwright_planner::pictures::{self, Work};
use serde_json::{Map, Value, json};

use super::envelope::{Envelope, Ref, Subgoal};
use super::{EXECUTE, FOLLOWS_INSTRUCTION, Goal, KINDS, TaskState};

/// The core's model step that does an `llm_transform`.
const COMPOSE: &str = "compose";

/// What the settings and the tools add to a plan.
pub struct Setting<'a> {
    pub state: &'a TaskState,
    pub finds_masks: bool,
    /// A search tool, and its argument for the query.
    pub search: Option<(String, String)>,
    pub is_strict: bool,
}

/// The fields of a kind's output. A reference to any other name means the first.
fn fields_of(kind: &str) -> &'static [&'static str] {
    match kind {
        EXECUTE => &["image", "video", "file", "files", "mask", "seed", "checkpoint", "template"],
        "workflow_search" => &["template", "results"],
        "model_resolve" | "model_download" => &["name", "folder"],
        "evaluate" => &["pass", "score", "reasons"],
        "checkpoint" => &["version_id", "image", "workflow_data", "created_at"],
        "wait_user" => &["answer"],
        _ => &[],
    }
}

impl Envelope {
    fn value(&self, value: &Value, state: &TaskState) -> Value {
        match (value, value.as_str().and_then(Ref::of)) {
            (_, Some(Ref::Output { step, name, .. })) => {
                let kind = self.subgoal(step).map_or("", |goal| &goal.kind);
                let own = Some(&name).filter(|_| kind == "mcp_tool" && !["result", "output", "text"].contains(&name));
                let field = fields_of(kind).iter().find(|field| **field == name).or(fields_of(kind).first()).or(own);
                json!({"$from": step, "path": field.map(|field| format!("/{field}")).unwrap_or_default()})
            }
            (_, Some(Ref::Named(name))) => {
                let named = state.named_outputs.get(name).unwrap_or(value);
                json!({"$literal": (["image", "path", "file"].iter().find_map(|field| named.get(field)).unwrap_or(named))})
            }
            (Value::Array(items), _) => items.iter().map(|inner| self.value(inner, state)).collect(),
            (Value::Object(fields), _) => {
                fields.iter().map(|(name, inner)| (name.clone(), self.value(inner, state))).collect()
            }
            _ => value.clone(),
        }
    }

    /// A plan for the checker. A sub-goal keeps its id, and may gain a step before or after it.
    pub fn to_plan(&self, setting: &Setting<'_>) -> Value {
        let mut steps = Vec::new();
        for goal in self.execution_order.iter().filter_map(|id| self.subgoal(id)) {
            let (mut tool, mut args) = (json!(goal.kind), self.value(&goal.inputs.clone().into(), setting.state));
            let is_judged = |id: &&String| {
                setting.is_strict
                    && self.subgoal(id).is_some_and(|earlier| earlier.kind == EXECUTE && !earlier.evaluators.is_empty())
            };
            let needs: Vec<String> = goal
                .depends_on
                .iter()
                .filter(is_judged)
                .map(|id| format!("{id}-check"))
                .chain(goal.depends_on.clone())
                .collect();
            if let Some(capability) =
                goal.capability.as_ref().filter(|_| goal.kind == EXECUTE || goal.kind.starts_with("model_"))
            {
                args["capability"] = json!(capability);
            }
            match (goal.kind.as_str(), &setting.search) {
                (EXECUTE, _) => complete_intent(&mut args, setting, self.fallback.is_some()),
                ("mcp_tool", _) => {
                    (tool, args) =
                        (args["tool"].take(), args.get("args").or(args.get("arguments")).cloned().unwrap_or(json!({})))
                }
                ("llm_transform", _) => {
                    let instructions = ["instructions", "instruction", "prompt"]
                        .iter()
                        .find_map(|name| args.get(name))
                        .cloned()
                        .unwrap_or(json!(goal.description));
                    let text = args.get("text").or(args.get("input")).map(|text| ("text", text.clone()));
                    (tool, args) = (COMPOSE.into(), [("instructions", instructions)].into_iter().chain(text).collect());
                }
                ("workflow_search", Some((search, query))) if args.get("web").is_none() => {
                    let id = format!("{}-web", goal.id);
                    steps.push(json!({"id": id, "tool": search, "args": {query: args["query"]}, "needs": needs, "optional": true}));
                    args["web"] = json!({"$from": id, "default": null});
                }
                ("checkpoint", _) if args.get("session_id").is_none() => args["session_id"] = json!(self.task_id),
                _ => {}
            }
            let evaluation =
                (goal.kind == EXECUTE && !goal.evaluators.is_empty()).then(|| evaluation(goal, &args, setting));
            steps.push(json!({"id": goal.id, "title": goal.description, "tool": tool, "args": args, "needs": needs}));
            steps.extend(evaluation);
        }
        let planner = json!({"kind": "visual", "fallback": self.fallback});
        json!({"id": self.plan_id, "request": self.user_instruction, "planner": planner, "steps": steps})
    }
}

/// Takes an intent that is nested as the router's is, and asks for the files that it lacks. The router leaves a prompt
/// out only where the words give none, so that is asked for too.
fn complete_intent(args: &mut Value, setting: &Setting<'_>, is_routed: bool) {
    let Some(fields) = args.as_object_mut() else { return };
    for group in ["intent", "inputs", "model", "constraints"] {
        match fields.shift_remove(group) {
            Some(Value::Object(inner)) if !inner.contains_key("$from") => {
                fields.extend(inner.into_iter().filter(|(name, _)| name != "goal"))
            }
            other => fields
                .extend(other.map(|value| (if group == "model" { "checkpoint" } else { group }.to_owned(), value))),
        }
    }
    let Some(goal) = fields
        .get("capability")
        .and_then(Value::as_str)
        .and_then(Goal::of_skill)
        .filter(|_| !fields.contains_key("template"))
    else {
        return;
    };
    for (name, question) in goal.pictures().iter().zip(["Which image file?", "Which is the second image file?"]) {
        fields.entry(*name).or_insert(json!({"$ask": question}));
    }
    if is_routed {
        fields.entry("prompt").or_insert(json!({"$ask": goal.question()}));
    }
    if let Some(region) = goal.masks().filter(|_| !setting.finds_masks) {
        fields.entry("mask").or_insert(json!({"$ask": format!("Which file is the mask? It is white over {region}.")}));
    }
}

fn evaluation(goal: &Subgoal, intent: &Value, setting: &Setting<'_>) -> Value {
    let own = |field: &str| Some(json!({"$from": goal.id, "path": format!("/{field}")}));
    let files = match goal.capability.as_deref().and_then(Goal::of_skill) {
        Some(Goal(Work::PreserveFace)) => [("reference", own("reference")), ("keep", own("mask"))],
        Some(Goal(Work::Generate | Work::Compose)) | None => {
            ["width", "height"].map(|name| (name, intent["params"].get(name).cloned()))
        }
        Some(_) => [("before", own("before")), ("mask", own("mask"))],
    };
    let asked = [("image", own("image")), ("instruction", Some(json!(goal.description)).filter(|text| text != ""))];
    let args: Value = asked.into_iter().chain(files).filter_map(|(name, value)| Some((name, value?))).collect();
    json!({"id": format!("{}-check", goal.id), "tool": "evaluate", "args": args, "optional": !setting.is_strict})
}

/// The sub-goals of a plan that a model wrote over the kinds' tools. Its steps are in an order that can run.
pub fn subgoals_of(draft: &Draft) -> Vec<Subgoal> {
    let ids: HashMap<&str, String> =
        draft.steps.iter().zip(1..).map(|(step, nth)| (step.id.as_str(), format!("sg{nth}"))).collect();
    let kind_of = |step: &Step| {
        KINDS.into_iter().find(|kind| *kind == step.tool).unwrap_or(if step.tool == COMPOSE {
            "llm_transform"
        } else {
            "mcp_tool"
        })
    };
    let steps = draft
        .steps
        .iter()
        .cloned()
        .map(|mut step| {
            step.rename(&|id| ids.get(id).cloned());
            step
        })
        .collect::<Vec<_>>();
    let kinds: HashMap<&str, &str> = steps.iter().map(|step| (step.id.as_str(), kind_of(step))).collect();
    let mut taken: HashMap<String, Vec<String>> = HashMap::new();
    let subgoal = |step: &Step| {
        let (kind, mut args) = (kind_of(step), with_refs(json!(step.args), &kinds, &mut taken));
        let capability = args
            .as_object_mut()
            .filter(|_| kind == EXECUTE)
            .and_then(|fields| Some(fields.shift_remove("capability")?.as_str()?.to_owned()));
        let inputs = if kind == "mcp_tool" { json!({"tool": step.tool, "args": args}) } else { args };
        let judged = capability.as_deref().and_then(Goal::of_skill).filter(|goal| !goal.makes_video());
        let evaluators = Vec::from_iter(judged.map(|_| FOLLOWS_INSTRUCTION.to_owned()));
        let inputs: Map<String, Value> = serde_json::from_value(inputs).unwrap_or_default();
        Subgoal {
            id: step.id.clone(),
            kind: kind.to_owned(),
            description: step.title.clone(),
            capability,
            inputs,
            evaluators,
            depends_on: [step.needs.clone(), step.after.clone()].concat(),
            ..Subgoal::default()
        }
    };
    let mut subgoals: Vec<Subgoal> = steps.iter().map(subgoal).collect();
    for goal in &mut subgoals {
        let mut names = taken.remove(&goal.id).unwrap_or_default();
        names.push(fields_of(&goal.kind).first().map_or("result", |first| first).to_owned());
        if goal.capability.as_deref().and_then(Goal::of_skill).is_some_and(Goal::makes_video) {
            names.iter_mut().filter(|name| *name == "image").for_each(|name| "video".clone_into(name));
        }
        names.sort();
        names.dedup();
        goal.outputs = Some(names);
    }
    subgoals
}

/// Gives each name of "call it NAME" to its picture, where a model has made one for each clause, or else to the last.
pub fn give_names(subgoals: &mut [Subgoal], instruction: &str) {
    let names: Vec<Option<String>> =
        pictures::read(instruction).into_iter().flatten().map(|action| action.name).collect();
    let pictures: Vec<&mut Subgoal> = subgoals.iter_mut().filter(|goal| goal.kind == EXECUTE).collect();
    let matched = if pictures.len() == names.len() { names.len() } else { 1 };
    pictures
        .into_iter()
        .rev()
        .zip(names.into_iter().rev())
        .take(matched)
        .for_each(|(picture, name)| picture.save_as = name);
}

/// Writes each plain `$from` as a reference, and notes the name that it takes. Any other form stays as the core has it.
fn with_refs(value: Value, kinds: &HashMap<&str, &str>, taken: &mut HashMap<String, Vec<String>>) -> Value {
    let name = value["path"].as_str().unwrap_or_default().trim_start_matches('/');
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && value.get("default").or(value.get("run")).is_none();
    if let Some((step, kind)) = value["$from"].as_str().filter(|_| is_plain).and_then(|step| kinds.get_key_value(step))
    {
        let name = if name.is_empty() { fields_of(kind).first().unwrap_or(&"result") } else { name };
        let scheme = match *kind {
            "workflow_search" => "template",
            "model_resolve" | "model_download" => "model",
            EXECUTE if name.starts_with("file") => "artifact",
            _ => "state",
        };
        taken.entry((*step).to_owned()).or_default().push(name.to_owned());
        return format!("{scheme}://{step}/{name}").into();
    }
    match value {
        Value::Array(items) => items.into_iter().map(|inner| with_refs(inner, kinds, taken)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, inner)| (name, with_refs(inner, kinds, taken))).collect()
        }
        plain => plain,
    }
}
