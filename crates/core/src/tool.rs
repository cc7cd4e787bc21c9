//! One tool, as the checker, the planner and a person approving it see it.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::diagnostic::Diagnostics;
use crate::plan::{Draft, Expr};
use crate::schema::{self, SchemaError, Shape};

/// The binding of the built-in tools.
pub const BUILTIN: &str = "builtin";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    #[serde(alias = "read")]
    Reads,
    #[serde(alias = "write")]
    Writes,
    Destructive,
}

impl fmt::Display for Effect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Reads => "reads",
            Self::Writes => "writes",
            Self::Destructive => "destructive",
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    /// Where no output is declared, the shape of those that were seen (see [`crate::seen`]). It is a hint that may be
    /// wrong, and no part of an approval.
    #[serde(skip)]
    pub seen_output: Option<Value>,
    /// What the source or the user's settings declare. `None` counts as writing.
    pub declared_effect: Option<Effect>,
    pub idempotent: bool,
    /// The source's name, which is also the queue that the tool's calls wait in.
    #[serde(default)]
    pub source: String,
    /// What a call reaches, such as a method and path. An approval covers it, so it holds no secret.
    pub binding: String,
    /// Nothing calls the tool: its step waits until it is completed from outside.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outside: bool,
    /// Planwright itself provides the tool, and not a server, an API or a catalog of the user's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_own: bool,
    /// For a built-in tool: what stands for its description and schemas in approvals and in the memory. It never
    /// changes, so that neither is lost when a release rewords the tool or gives it an optional argument.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<Map<String, Value>>,
    /// Arguments that the settings fix. The checker writes them into each step.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub fixed_args: Map<String, Value>,
    /// Other ways to ask for the tool. They help planning and are no part of an approval.
    #[serde(skip)]
    pub phrases: Vec<String>,
    /// Words that, by its author's word, ask for this tool when a clause opens with them.
    #[serde(skip)]
    pub triggers: Vec<String>,
    /// A call stores a handle before it acts, so one that was cut off without a handle has done nothing.
    #[serde(skip)]
    pub stores_handle: bool,
    /// A call that names no page and no limit gives the whole list.
    #[serde(skip)]
    pub follows_pages: bool,
    /// The tool only reshapes data between steps, so no request asks for it by its purpose.
    #[serde(skip)]
    pub glue: bool,
    /// The tool would take any words as its argument, so only a request with one of its own verbs asks for it.
    #[serde(skip)]
    pub takes_any_words: bool,
    /// The tool as its server or pack catalog wrote it, which may say more than these fields. No approval covers it.
    #[serde(skip)]
    pub entry: Value,
    /// The tool is a saved plan, whose steps take the place of any step that names it.
    #[serde(skip)]
    pub steps_of: Option<Arc<Draft>>,
    /// The file of that plan.
    #[serde(skip)]
    pub saved_in: Option<PathBuf>,
    /// Finds faults that no schema can, in the arguments as they are written at the given place of a plan.
    #[serde(skip)]
    pub own_check: Option<fn(&Expr, &str, &mut Diagnostics)>,
    #[serde(skip)]
    validator: OnceLock<Result<jsonschema::Validator, SchemaError>>,
}

impl Tool {
    pub fn new(name: impl Into<String>, description: impl Into<String>, input_schema: Value) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            input_schema,
            output_schema: None,
            seen_output: None,
            declared_effect: None,
            idempotent: false,
            source: String::new(),
            binding: String::new(),
            outside: false,
            is_own: false,
            identity: None,
            fixed_args: Map::new(),
            phrases: Vec::new(),
            triggers: Vec::new(),
            stores_handle: false,
            follows_pages: false,
            glue: false,
            takes_any_words: false,
            entry: Value::Null,
            steps_of: None,
            saved_in: None,
            own_check: None,
            validator: OnceLock::new(),
        }
    }

    /// Gives an argument one value for good, so that no plan has to. False if the tool has no such argument.
    pub fn fix(&mut self, name: &str, value: &Value) -> bool {
        if !self.input().field_names().contains(&name) {
            return false;
        }
        if let Some(required) = self.input_schema.get_mut("required").and_then(Value::as_array_mut) {
            required.retain(|other| other != name);
        }
        if let Some(Value::Object(own)) = self.input_schema.get_mut("properties").and_then(|all| all.get_mut(name)) {
            own.extend(["const", "default"].map(|keyword| (keyword.to_owned(), value.clone())));
        }
        self.fixed_args.insert(name.to_owned(), value.clone());
        self.validator = OnceLock::new();
        true
    }

    /// The effect that consent and retries go by.
    pub fn effect(&self) -> Effect {
        self.declared_effect.unwrap_or(Effect::Writes)
    }

    /// Whether a call whose outcome is unknown may be made again.
    pub fn is_repeatable(&self) -> bool {
        self.idempotent || self.effect() == Effect::Reads
    }

    /// Whether records in its output are worked out here, rather than reported by the service that keeps them.
    pub fn computes(&self) -> bool {
        self.is_own && self.effect() == Effect::Reads
    }

    /// Whether it is glue or `jq`, which read their arguments as JSON text and so need no tree of them.
    pub fn reshapes(&self) -> bool {
        let is_glue = ["pick", "filter", "map", "zip", "join", "split"].contains(&self.name.as_str());
        (is_glue && self.binding == BUILTIN) || self.is_jq()
    }

    /// Whether a call reaches a real service, whose records can then be looked at.
    pub fn is_live(&self) -> bool {
        ["mcp", "GET", "POST", "PUT", "PATCH", "DELETE"].contains(&self.binding.split(' ').next().unwrap_or_default())
    }

    /// The declared schema of its output, or else the shape that was seen. What our own tools give depends on their input.
    pub fn known_output(&self) -> Option<&Value> {
        self.output_schema.as_ref().or(self.seen_output.as_ref().filter(|_| !self.is_own))
    }

    pub fn is_jq(&self) -> bool {
        self.binding == crate::jq::BINDING
    }

    pub fn input(&self) -> Shape<'_> {
        Shape::of(&self.input_schema)
    }

    pub fn output(&self) -> Shape<'_> {
        self.output_schema.as_ref().map_or_else(Shape::any, Shape::of)
    }

    /// Compiled on first use, since a plan touches few of a catalog's tools.
    pub fn validator(&self) -> Result<&jsonschema::Validator, &SchemaError> {
        self.validator.get_or_init(|| schema::compile(&self.input_schema)).as_ref()
    }
}
