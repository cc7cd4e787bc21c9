//! The Plan envelope and its references.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use planwright_core::catalog::Catalog;
use planwright_core::check::check;
use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::plan::{Draft, Provenance, Step};
use planwright_core::pointer::join;
use planwright_core::tool::Tool;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{EXECUTE, Goal, TaskState};
use crate::text::pattern;

pub const SCHEMA: &str = include_str!("plan.schema.json");
const MOST_SUBGOALS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Envelope {
    pub plan_id: String,
    pub task_id: String,
    pub user_instruction: String,
    pub execution_order: Vec<String>,
    pub subgoals: Vec<Subgoal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Subgoal {
    pub id: String,
    pub kind: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    pub inputs: Map<String, Value>,
    /// Without it, any name may be referred to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Vec<String>>,
    pub depends_on: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evaluators: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub save_as: Option<String>,
}

pub(super) enum Ref<'a> {
    Output {
        step: &'a str,
        name: &'a str,
        is_legacy: bool,
    },
    /// Of an earlier turn.
    Named(&'a str),
    Malformed,
}

impl<'a> Ref<'a> {
    /// `None` for plain text, addresses on the web included.
    pub fn of(text: &'a str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(?:(?:state|template|model|artifact)://(?<step>sg[0-9]+)/|(?<legacy>\$(?<old>sg[0-9]+)\.)|(?<task>state://task/))(?<name>[A-Za-z0-9_.-]+)$|^(?:state|template|model|artifact)://|^[a-z]+://sg[0-9]+(?:/|$)|^\$sg[0-9]",
            )
        });
        let found = FORM.captures(text)?;
        let part = |name: &str| found.name(name).map(|part| part.as_str());
        Some(match (part("step").or(part("old")), part("name")) {
            (Some(step), Some(name)) => Self::Output { step, name, is_legacy: part("legacy").is_some() },
            (None, Some(name)) => Self::Named(name),
            _ => Self::Malformed,
        })
    }
}

/// The ids in an order that can run, as the one checker finds it.
pub(super) fn ordered(mut steps: Vec<Step>) -> Result<Vec<String>, Diagnostics> {
    let mut catalog = Catalog::default();
    let _ = catalog.add(Tool::new(EXECUTE, "", json!({})));
    steps.iter_mut().for_each(|step| step.tool = EXECUTE.to_owned());
    let plan = check(Draft::new("", Provenance::default(), steps, Vec::new()), &catalog, &Default::default())?;
    Ok(plan.steps().iter().map(|step| step.id.clone()).collect())
}

fn texts_in<'a>(value: &'a Value, path: String, found: &mut Vec<(String, &'a str)>) {
    match value {
        Value::String(text) => found.push((path, text)),
        Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| texts_in(item, join(&path, at), found)),
        Value::Object(fields) => fields.iter().for_each(|(name, inner)| texts_in(inner, join(&path, name), found)),
        _ => {}
    }
}

impl Envelope {
    /// Checks the schema, the graph and the references. Those to earlier turns are checked only against a `state`.
    pub fn read(value: &Value, state: Option<&TaskState>, allows_legacy_refs: bool) -> Result<Self, Diagnostics> {
        let mut faults = Diagnostics::default();
        let schema =
            serde_json::from_str(SCHEMA).ok().and_then(|schema| planwright_core::schema::compile(&schema).ok());
        for fault in schema.iter().flat_map(|schema| schema.iter_errors(value)).take(100) {
            let message = planwright_core::text::clip(&fault.to_string(), 300).into_owned();
            faults.error(
                Code::BadValue,
                fault.instance_path().as_str(),
                message,
                "`planwright visual schema` prints the schema",
            );
        }
        if value["subgoals"].as_array().is_some_and(|all| all.len() > MOST_SUBGOALS) {
            faults.error(
                Code::TooLarge,
                "/subgoals",
                format!("a plan has at most {MOST_SUBGOALS} sub-goals"),
                "split it",
            );
        }
        for (at, goal) in value["subgoals"].as_array().into_iter().flatten().enumerate().take(MOST_SUBGOALS) {
            if let Some(name) = crate::text::guard_of(goal) {
                let (path, help) = (format!("/subgoals/{at}/{name}"), "write a native plan, whose steps take `when`");
                faults.error(Code::BadValue, &path, "a sub-goal is always done, so it can have no condition", help);
            }
        }
        let Some(plan) = Self::deserialize(value).ok().filter(|_| faults.errors.is_empty()) else { return Err(faults) };
        let outline = plan.subgoals.iter().map(|goal| Step {
            id: goal.id.clone(),
            needs: goal.depends_on.clone(),
            ..Step::default()
        });
        match ordered(outline.collect()) {
            Ok(order) => plan.check_order_and_refs(&order, state, allows_legacy_refs, &mut faults),
            Err(graph) => faults = graph,
        }
        faults.errors.iter_mut().for_each(|fault| {
            fault.path = fault.path.replacen("/steps", "/subgoals", 1).replacen("/needs", "/depends_on", 1)
        });
        if faults.errors.is_empty() { Ok(plan) } else { Err(faults) }
    }

    pub(super) fn subgoal(&self, id: &str) -> Option<&Subgoal> {
        self.subgoals.iter().find(|goal| goal.id == id)
    }

    fn check_order_and_refs(
        &self,
        order: &[String],
        state: Option<&TaskState>,
        allows_legacy_refs: bool,
        faults: &mut Diagnostics,
    ) {
        let place = |id: &String| self.execution_order.iter().position(|own| own == id);
        let is_placed =
            |goal: &Subgoal| place(&goal.id).is_some() && goal.depends_on.iter().all(|id| place(id) < place(&goal.id));
        if self.execution_order.len() != order.len() || !self.subgoals.iter().all(is_placed) {
            faults.error(
                Code::BadValue,
                "/execution_order",
                "this must list every sub-goal once, after those that it depends on",
                format!("write {}", json!(order)),
            );
        }
        let mut ancestors: HashMap<&str, HashSet<&str>> = HashMap::new();
        for goal in order.iter().filter_map(|id| self.subgoal(id)) {
            let all = goal
                .depends_on
                .iter()
                .flat_map(|id| ancestors[id.as_str()].iter().copied().chain([id.as_str()]))
                .collect();
            ancestors.insert(&goal.id, all);
        }
        for (at, goal) in self.subgoals.iter().enumerate() {
            let mut texts = Vec::new();
            goal.inputs
                .iter()
                .for_each(|(name, value)| texts_in(value, join(&format!("/subgoals/{at}/inputs"), name), &mut texts));
            for (path, text) in texts {
                let declares = |step: &str, name: &str| {
                    self.subgoal(step)
                        .and_then(|goal| goal.outputs.as_ref())
                        .is_none_or(|names| names.iter().any(|own| own == name))
                };
                let (cause, help) = match Ref::of(text) {
                    Some(Ref::Malformed) => {
                        ("is no valid reference", "write SCHEME://sgN/NAME, with state, template, model or artifact")
                    }
                    Some(Ref::Output { is_legacy: true, .. }) if !allows_legacy_refs => {
                        ("is a legacy reference", "write state://sgN/NAME, or set `allow_legacy_refs`")
                    }
                    Some(Ref::Output { step, .. }) if !ancestors[goal.id.as_str()].contains(step) => {
                        ("names no sub-goal that this one depends on", "add it to `depends_on`")
                    }
                    Some(Ref::Output { step, name, .. }) if !declares(step, name) => {
                        ("names no output of that sub-goal", "add the name to its `outputs`")
                    }
                    Some(Ref::Named(name)) if state.is_some_and(|state| !state.named_outputs.contains_key(name)) => {
                        ("names no result of an earlier turn", "see `named_outputs`")
                    }
                    _ => continue,
                };
                faults.error(Code::BadReference, &path, format!("`{text}` {cause}"), help);
            }
        }
    }

    pub fn new(plan_id: String, state: &TaskState, instruction: &str, subgoals: Vec<Subgoal>) -> Self {
        let execution_order = subgoals.iter().map(|goal| goal.id.clone()).collect();
        Self {
            plan_id,
            task_id: state.task_id.clone(),
            user_instruction: instruction.to_owned(),
            execution_order,
            subgoals,
            fallback: None,
        }
    }
}

impl Subgoal {
    /// One of the router's steps.
    pub fn of_step(step: &Value) -> Self {
        let (intent, mut goal) = (&step["intent"], Self::deserialize(step).unwrap_or_default());
        let given = [
            ("prompt", &intent["prompt"]),
            ("negative_prompt", &intent["negative_prompt"]),
            ("params", &intent["params"]),
            ("region", &intent["region"]),
            ("checkpoint", &intent["model"]["checkpoint"]),
            ("preserve", &intent["constraints"]["preserve"]),
        ];
        let files = intent["inputs"].as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
        let is_given = |(_, value): &(&str, &Value)| ![json!(null), json!({}), json!([])].contains(value);
        goal.inputs = given
            .into_iter()
            .chain(files)
            .filter(is_given)
            .map(|(name, value)| (name.to_owned(), value.clone()))
            .collect();
        goal.capability = intent["template"].as_str().or(step["skill"].as_str()).map(str::to_owned);
        let makes_video = step["skill"].as_str().and_then(Goal::of_skill).is_some_and(Goal::makes_video);
        // What a workflow of the user's own should do to a picture is not known.
        goal.evaluators.retain(|_| goal.capability.as_deref().and_then(Goal::of_skill).is_some());
        Self {
            kind: EXECUTE.to_owned(),
            description: step["instruction"].as_str().unwrap_or_default().to_owned(),
            outputs: Some(vec![if makes_video { "video" } else { "image" }.to_owned()]),
            ..goal
        }
    }
}
