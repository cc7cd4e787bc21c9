//! One past plan, as the memory keeps it. Stores hold this as JSON, so fields are only ever added.

use jiff::civil::DateTime;
use planwright_core::catalog::Catalog;
use planwright_core::digest::digest_of;
use planwright_core::plan::Draft;
use planwright_net::secrets::UnnamedSecrets;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::english::among;
use crate::index::Index;
use crate::request::{Kind, Request};

const STEP_FIELDS: &str = "title needs after unless_failed when for_each optional retries timeout priority confirm";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lesson {
    pub request: String,
    pub steps: Vec<LessonStep>,
    #[serde(default)]
    pub rejected: bool,
    #[serde(default)]
    pub origin: Origin,
    /// When its plan was right, on the user's clock. Only a plan that is kept whole has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    day: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub inputs: Map<String, Value>,
    #[serde(skip)]
    is_whole: bool,
    /// The request without its values, and its stems, kept so that opening a large memory parses no request.
    pub(super) outline: String,
    pub(super) terms: String,
}

/// Who chose a lesson's steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A model or an agent did, or the store did not yet keep this.
    #[default]
    Unknown,
    /// The built-in planner did, and a person only approved or rejected them.
    Planned,
    /// A person corrected or wrote them.
    Taught,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LessonStep {
    #[serde(default)]
    pub id: String,
    pub tool: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub args: Map<String, Value>,
    /// The tool's definition when the plan was learnt, if the catalog had it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) definition: Option<String>,
    /// The step's other fields, such as `needs` and `when`. Those that the built-in planner wrote are not kept.
    #[serde(flatten)]
    pub(super) rest: Map<String, Value>,
}

impl LessonStep {
    /// The position of the step's tool, unless it has left the catalog or changed.
    pub(crate) fn position_in(&self, index: &Index) -> Option<usize> {
        index
            .position(&self.tool)
            .filter(|at| self.definition.as_deref().is_none_or(|then| then == index.profiles[*at].fingerprint()))
    }
}

pub(super) fn outline_and_terms(request: &Request) -> (String, String) {
    let all = 0..request.tokens.len();
    let stems: Vec<&str> = request
        .tokens
        .iter()
        .filter(|token| token.is_word() && !token.is_name && !token.is_function_word())
        .map(|token| token.stem.as_str())
        .collect();
    let pairs = stems.windows(2).map(|pair| pair.join("+"));
    let kinds = request.tokens.iter().filter_map(|token| token.kind_word()).map(|kind| format!("<{kind}>"));
    (
        request.outline(&all, |_| false),
        stems.iter().map(|stem| (*stem).to_owned()).chain(pairs).chain(kinds).collect::<Vec<_>>().join(" "),
    )
}

impl Lesson {
    /// Whatever looks like a password or a key is taken out, in the request and in the arguments alike.
    pub fn new(request: &str, mut steps: Vec<LessonStep>, rejected: bool, origin: Origin, catalog: &Catalog) -> Self {
        let mut secrets = secrets_in(&Request::read(request));
        for (at, step) in steps.iter_mut().enumerate() {
            step.id = if step.id.is_empty() { format!("s{}", at + 1) } else { std::mem::take(&mut step.id) };
            step.definition = catalog.get(&step.tool).map(|tool| crate::index::fingerprint(tool));
            secrets.take_from(&mut step.args);
        }
        steps.iter_mut().for_each(|step| step.args.retain(|_, value| !secrets.are_in(value)));
        // A plan that has lost a secret can no longer be given back as it was.
        let origin = if origin == Origin::Taught && !secrets.is_empty() { Origin::Unknown } else { origin };
        let is_kept = |name: &String| origin != Origin::Planned && secrets.is_empty() && among(name, STEP_FIELDS);
        steps.iter_mut().for_each(|step| step.rest.retain(|name, _| is_kept(name)));
        let request = secrets.hide(request);
        let (outline, terms) = outline_and_terms(&Request::read(&request));
        let is_whole = origin != Origin::Planned && secrets.is_empty();
        Self { request, steps, rejected, origin, day: None, inputs: Map::new(), is_whole, outline, terms }
    }

    /// With all that a pattern needs, if the plan was kept whole.
    pub fn dated(self, day: DateTime, inputs: Map<String, Value>) -> Self {
        if self.is_whole { Self { day: Some(day.to_string()), inputs, ..self } } else { self }
    }

    pub(crate) fn day(&self) -> Option<DateTime> {
        self.day.as_ref()?.parse().ok()
    }

    /// Whether other requests of its kind may get its steps.
    pub fn is_pattern(&self) -> bool {
        let is_whole = self.day.is_some() || self.origin == Origin::Taught;
        is_whole && !self.rejected && self.steps.iter().any(|step| !step.args.is_empty())
    }

    /// Steps that were given with no order at all are meant one after another.
    pub(crate) fn keep_order(&self, draft: &mut Draft) {
        if self.steps.iter().all(|step| !step.rest.contains_key("needs")) {
            for (step, before) in draft.steps.iter_mut().skip(1).zip(&self.steps) {
                // A step that a condition skips holds up no other.
                if before.rest.contains_key("when") {
                    step.after.push(before.id.clone());
                    step.unless_failed.push(before.id.clone());
                } else {
                    step.needs.push(before.id.clone());
                }
            }
        }
    }

    /// The same for the same request and tools, so that a later verdict on a plan replaces the earlier one.
    pub fn digest(&self) -> String {
        digest_of(json!([self.request, self.steps.iter().map(|step| &step.tool).collect::<Vec<_>>()]))[..24].to_owned()
    }

    /// As `learn` reads it.
    pub fn to_json(&self) -> Value {
        let step = |step: &LessonStep| {
            let own = [("id", json!(step.id)), ("tool", json!(step.tool)), ("args", json!(step.args))];
            own.into_iter()
                .map(|(name, value)| (name.to_owned(), value))
                .chain(step.rest.clone())
                .collect::<Map<_, _>>()
        };
        let mut entry = json!({"request": self.request, "steps": self.steps.iter().map(step).collect::<Vec<_>>(), "rejected": self.rejected, "origin": self.origin});
        if let Some(day) = &self.day {
            entry["day"] = json!(day);
        }
        if !self.inputs.is_empty() {
            entry["inputs"] = json!(self.inputs);
        }
        entry
    }
}

fn secrets_in(request: &Request) -> UnnamedSecrets {
    let (mut secrets, mut label) = (UnnamedSecrets::default(), "");
    for token in &request.tokens {
        let is_password = label.starts_with("pass") && token.kind == Kind::Word && !token.is_function_word();
        let is_labelled = UnnamedSecrets::is_label(label) && (token.is_value() || is_password);
        if is_labelled
            || (matches!(token.kind, Kind::Symbol | Kind::Text) && UnnamedSecrets::looks_like_key(&token.text))
        {
            secrets.add(&token.text);
        }
        if !among(&token.lower, "is : = of to as") {
            label = &token.lower;
        }
    }
    secrets
}
