//! A plan's `inputs`: their schemas, and the values that a run gives them.

use serde_json::{Map, Value};

use super::Plan;
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostics};
use crate::jq;
use crate::plan::{Draft, Expr, Step};
use crate::pointer::join;
use crate::schema::{Shape, compile, validate};
use crate::text::suggest;

/// A value for each of a plan's inputs.
pub type Inputs = Map<String, Value>;

/// The inputs that a run gives itself: when it started, that day, and when the plan's last success started.
pub const TIMES: [&str; 3] = ["run.now", "run.today", "run.last_success"];

/// A plan need not declare the times that it uses.
pub(super) fn declare_times(draft: &mut Draft, catalog: &Catalog) {
    let filter_uses_now =
        |step: &Step| catalog.get(&step.tool).is_some_and(|tool| tool.is_jq()) && jq::may_use_now(&step.args);
    let is_used = |name: &str| {
        (name == jq::NOW && draft.steps.iter().any(filter_uses_now))
            || draft
                .steps
                .iter()
                .flat_map(|step| step.values())
                .any(|(_, value)| value.any(&|inner| matches!(inner, Expr::Input(own) if own == name)))
    };
    for name in TIMES.into_iter().filter(|name| is_used(name)).collect::<Vec<_>>() {
        draft.inputs.entry(name.to_owned()).or_insert(serde_json::json!({"type": "string"}));
    }
}

pub(super) fn check_schemas(draft: &Draft, faults: &mut Diagnostics) {
    for (name, schema) in &draft.inputs {
        let path = join("/inputs", name);
        match (compile(schema), schema.get("default")) {
            (Err(cause), _) => {
                let message = format!("the input `{name}` has no valid JSON Schema: {cause}");
                faults.error(Code::BadValue, &path, message, r#"for example {"type": "string", "default": "main"}"#);
            }
            (Ok(validator), Some(default)) => {
                if let Err(cause) = validate(&validator, default) {
                    let message = format!("the default of `{name}` does not fit its schema: {cause}");
                    faults.error(
                        Code::InvalidInput,
                        &join(&path, "default"),
                        message,
                        "change the default or the schema",
                    );
                }
            }
            (Ok(_), None) => {}
        }
    }
}

impl Plan {
    /// Reads what a person typed by each input's schema.
    pub fn read_inputs(&self, typed: &[(String, String)]) -> Inputs {
        let shape = |name: &str| self.draft.inputs.get(name).map_or_else(Shape::any, Shape::of);
        typed.iter().map(|(name, text)| (name.clone(), shape(name).read(text))).collect()
    }

    /// Checks the values, and fills in the defaults.
    pub fn bind_inputs(&self, values: &Inputs) -> Result<Inputs, Diagnostics> {
        let (schemas, mut faults, mut inputs) = (&self.draft.inputs, Diagnostics::default(), Inputs::new());
        for (name, _) in values.iter().filter(|(name, _)| !schemas.contains_key(*name)) {
            let help = suggest(name, "inputs", schemas.keys().map(String::as_str));
            faults.error(Code::UnknownInput, "/inputs", format!("the plan has no input `{name}`"), help);
        }
        for (name, schema) in schemas {
            let (shape, path) = (Shape::of(schema), join("/inputs", name));
            let given = values.get(name).cloned();
            let help = format!("pass `--input {name}=VALUE`, with {}", shape.types);
            let Some(value) = given.or_else(|| schema.get("default").cloned()) else {
                faults.error(Code::InvalidInput, &path, format!("the input `{name}` has no value"), help);
                continue;
            };
            if let Err(cause) = compile(schema).and_then(|validator| validate(&validator, &value)) {
                faults.error(Code::InvalidInput, &path, format!("the input `{name}`: {cause}"), help);
            }
            inputs.insert(name.clone(), value);
        }
        if faults.errors.is_empty() { Ok(inputs) } else { Err(faults) }
    }
}
