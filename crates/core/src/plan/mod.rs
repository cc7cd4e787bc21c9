//! A plan that has not been checked yet. [`crate::check`] turns it into one that can run.

pub mod duration;
mod expr;
mod read;
mod read_value;

use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

pub use expr::{Expr, Reference};
pub use read::read;

use crate::pointer;

pub const FORMAT: u64 = 1;

/// The fields that hold a step back, and what writers call them who do not know our names.
pub const GUARD_FIELDS: [&str; 6] = ["when", "confirm", "if", "unless", "condition", "only_if"];

/// The JSON Schema of a plan file.
pub const SCHEMA: &str = include_str!("../../plan.schema.json");

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Draft {
    format: CurrentFormat,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub request: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planner: Option<Provenance>,
    /// A JSON Schema for each name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub inputs: IndexMap<String, Value>,
    pub steps: Vec<Step>,
    pub gaps: Vec<Gap>,
}

impl Draft {
    pub fn new(request: impl Into<String>, planner: Provenance, steps: Vec<Step>, gaps: Vec<Gap>) -> Self {
        Self { request: request.into(), planner: Some(planner), steps, gaps, ..Self::default() }
    }

    pub fn step(&self, id: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// By its id, or by a title that no other step has.
    pub fn step_named(&self, name: &str) -> Option<&Step> {
        let mut titled = self.steps.iter().filter(|step| !name.is_empty() && step.title == name);
        self.step(name).or_else(|| titled.next().filter(|_| titled.next().is_none()))
    }

    pub fn steps_by_id(&self) -> BTreeMap<&str, &Step> {
        self.steps.iter().map(|step| (step.id.as_str(), step)).collect()
    }

    pub fn to_json(&self) -> Value {
        serde_json::json!(self)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct CurrentFormat;

impl Serialize for CurrentFormat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(FORMAT)
    }
}

/// Who made the plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub kind: String,
    /// Why a weaker method than the one asked for was used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Provenance {
    pub fn new(kind: &str) -> Self {
        Self { kind: kind.to_owned(), ..Self::default() }
    }
}

/// A part of the request that no tool covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gap {
    pub text: String,
    #[serde(default)]
    pub reason: String,
    #[serde(default)]
    pub closest: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Step {
    pub id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    pub tool: String,
    pub args: Expr,
    pub needs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// Those of `after` whose own failure skips this step. Their being skipped does not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unless_failed: Vec<String>,
    /// One condition, or an [`Expr::List`] of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Expr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub for_each: Option<Expr>,
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub retries: u32,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "duration::serialize")]
    pub timeout: Option<Duration>,
    /// Among the calls that wait for a free place, the highest goes first.
    #[serde(skip_serializing_if = "is_default")]
    pub priority: i64,
    /// Why a person must agree to the step's real values when it is reached, whoever has approved the plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<String>,
    /// Values that a person has given to single calls: by the call's number, and a pointer into its arguments.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub corrections: BTreeMap<usize, Map<String, Value>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A person's answers to one step's questions, by [`Question::path`].
pub type Answers = BTreeMap<String, Value>;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Question {
    /// A pointer into the step, such as `/args/city`.
    pub path: String,
    pub question: String,
}

impl Question {
    /// The path as a person writes it: `city`, or `address/street`.
    pub fn name(&self) -> &str {
        self.path.strip_prefix("/args/").unwrap_or(&self.path[1..])
    }
}

impl Step {
    /// Each field that holds values, with its pointer.
    pub fn values(&self) -> impl Iterator<Item = (&'static str, &Expr)> {
        let fields =
            [("/when", self.when.as_ref()), ("/for_each", self.for_each.as_ref()), ("/args", Some(&self.args))];
        fields.into_iter().filter_map(|(path, value)| Some((path, value?)))
    }

    pub fn transform(&mut self, change: &mut impl FnMut(&mut Expr)) {
        self.when
            .iter_mut()
            .chain(&mut self.for_each)
            .chain([&mut self.args])
            .for_each(|value| value.transform(change));
    }

    /// Changes the step's id, and those of the steps of its own run that it names.
    pub fn rename(&mut self, new: &impl Fn(&str) -> Option<String>) {
        let rename = |id: &mut String| new(id).into_iter().for_each(|new| *id = new);
        self.needs
            .iter_mut()
            .chain(&mut self.after)
            .chain(&mut self.unless_failed)
            .chain([&mut self.id])
            .for_each(rename);
        self.transform(&mut |value| match value {
            Expr::From(reference) if reference.run.is_none() => rename(&mut reference.step),
            _ => {}
        });
    }

    pub fn conditions(&self) -> &[Expr] {
        match &self.when {
            Some(Expr::List(all)) => all,
            one => one.as_slice(),
        }
    }

    /// Whether a condition or a person's consent stands before the step, which no translation of it may lose.
    pub fn is_guarded(&self) -> bool {
        self.when.is_some() || self.confirm.is_some()
    }

    /// The conditions that choose among the elements of a `for_each`. The others are about the step as a whole.
    pub fn element_conditions(&self) -> impl Iterator<Item = &Expr> {
        self.conditions().iter().filter(|condition| condition.is_per_element())
    }

    /// Every `$from`, with its pointer into the step.
    pub fn references(&self) -> Vec<(String, &Reference)> {
        let mut found = Vec::new();
        for (path, value) in self.values() {
            value.visit(path, &mut |path, inner| {
                if let Expr::From(reference) = inner {
                    found.push((path.to_owned(), reference.as_ref()));
                }
            });
        }
        found
    }

    pub fn questions(&self) -> Vec<Question> {
        let mut found = Vec::new();
        for (path, value) in self.values() {
            value.visit(path, &mut |path, inner| {
                if let Expr::Ask(question) = inner {
                    found.push(Question { path: path.to_owned(), question: question.clone() });
                }
            });
        }
        found
    }

    /// Puts answers in the place of their questions.
    pub fn answer(&mut self, answers: &Answers) {
        answers.iter().for_each(|(path, answer)| self.fill(path, Expr::Literal(answer.clone())));
    }

    /// Puts a value in the place of the question at `path`, if there is one.
    pub fn fill(&mut self, path: &str, value: Expr) {
        let tokens: Vec<String> = pointer::tokens(path).collect();
        let Some((field, rest)) = tokens.split_first() else { return };
        let root = match field.as_str() {
            "args" => Some(&mut self.args),
            "when" => self.when.as_mut(),
            "for_each" => self.for_each.as_mut(),
            _ => None,
        };
        if let Some(slot @ Expr::Ask(_)) = root.and_then(|root| root.at_mut(rest)) {
            *slot = value;
        }
    }

    /// Whether a person approving the plan cannot yet see what the tool will be given.
    pub fn takes_outputs(&self) -> bool {
        let is_output = |value: &Expr| matches!(value, Expr::From(_));
        self.args.any(&is_output) || self.for_each.as_ref().is_some_and(|list| list.any(&is_output))
    }
}
