//! Writes a form as the JSON Schema that a provider accepts, and reads the reply back into the form's own terms.

use serde_json::{Map, Value, json};

use super::form::{Field, Form};

/// A grammar spells a bound out, and llama.cpp refuses a large one.
const MOST_REPEATS: usize = 1000;
/// Holds a reply that is no object, for providers that insist on one.
const WRAPPER: &str = "value";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SchemaRules {
    /// OpenAI's: every field is required, so an absent one is null, and no object is open.
    Strict,
    /// Anthropic's, and our cautious choice for Gemini: few optional fields and unions, no bounds, no open object.
    Closed,
    /// llama.cpp's, and so Ollama's. The schema only steers sampling, and costs no tokens.
    Grammar,
}

impl SchemaRules {
    fn admits(self, form: &Form) -> bool {
        let parts = form.parts();
        let total = |count: fn(&Form) -> usize| parts.iter().map(|(form, _)| count(form)).sum::<usize>();
        let fields = total(|form| if let Form::Record(fields) = form { fields.len() } else { 0 });
        let choices = total(|form| if let Form::Choice(choices) = form { choices.len() } else { 0 });
        match self {
            Self::Strict => {
                fields <= 5000
                    && choices <= 1000
                    && parts.iter().all(|(_, depth)| *depth < 9)
                    && self.write(form).to_string().len() <= 120_000
            }
            Self::Closed => {
                let optional = total(|form| match form {
                    Form::Record(fields) => fields.iter().filter(|field| !field.required).count(),
                    _ => 0,
                });
                optional <= 24 && total(|form| usize::from(matches!(form, Form::Either(_)))) <= 16 && choices <= 1000
            }
            Self::Grammar => true,
        }
    }

    /// As much of the form as these rules allow.
    pub(super) fn fit(self, form: &Form) -> Form {
        let deepest = form.parts().iter().map(|(_, depth)| depth + 1).max().unwrap_or(0);
        (0..=deepest).rev().map(|depth| form.cut_at(depth)).find(|cut| self.admits(cut)).unwrap_or(Form::Any)
    }

    fn wraps(self, form: &Form) -> bool {
        match form {
            Form::Record(_) => false,
            Form::List { .. } | Form::Map => self != Self::Grammar,
            _ => true,
        }
    }

    /// The schema for a form that [`Self::fit`] gave.
    pub(super) fn schema(self, form: &Form) -> Value {
        if self.wraps(form) {
            self.write(&Form::Record(vec![form.clone().named(WRAPPER, true)]))
        } else {
            self.write(form)
        }
    }

    fn write(self, form: &Form) -> Value {
        match form {
            Form::Any if self == Self::Grammar => {
                json!({"anyOf": (["string", "number", "boolean", "object", "array"].map(|kind| json!({"type": kind})))})
            }
            Form::Map if self == Self::Grammar => json!({"type": "object", "additionalProperties": true}),
            Form::Any | Form::Map => json!({"type": "string", "description": "JSON, written as a string"}),
            Form::Brief(most @ ..=MOST_REPEATS) if self == Self::Grammar => {
                json!({"type": "string", "maxLength": most})
            }
            Form::Text | Form::Brief(_) => json!({"type": "string"}),
            Form::Integer => json!({"type": "integer"}),
            Form::Number => json!({"type": "number"}),
            Form::Boolean => json!({"type": "boolean"}),
            Form::Choice(choices) if choices.iter().all(Value::is_string) => json!({"type": "string", "enum": choices}),
            Form::Choice(choices) if choices.iter().all(Value::is_number) => json!({"type": "number", "enum": choices}),
            Form::Choice(choices) => json!({"enum": choices}),
            Form::List { item, least, most } => {
                let mut schema = json!({"type": "array", "items": self.write(item)});
                if *least > 0 {
                    schema["minItems"] = json!(if self == Self::Closed { 1 } else { *least });
                }
                if most.is_some() && self != Self::Closed {
                    schema["maxItems"] = json!(most);
                }
                schema
            }
            Form::Record(fields) => {
                let is_nullable = |field: &Field| self == Self::Strict && !field.required;
                let property = |field: &Field| match self.write(&field.form) {
                    schema if is_nullable(field) => (field.name.clone(), json!({"anyOf": [schema, {"type": "null"}]})),
                    schema => (field.name.clone(), schema),
                };
                let required =
                    fields.iter().filter(|field| field.required || is_nullable(field)).map(|field| &field.name);
                json!({
                    "type": "object",
                    "properties": fields.iter().map(property).collect::<Map<_, _>>(),
                    "required": required.collect::<Vec<_>>(),
                    "additionalProperties": false,
                })
            }
            Form::Either(forms) => json!({"anyOf": forms.iter().map(|form| self.write(form)).collect::<Vec<_>>()}),
        }
    }

    /// Undoes what [`Self::schema`] did to the form. A reply that ignored the schema passes through unharmed.
    pub(super) fn read(self, form: &Form, mut reply: Value) -> Value {
        let is_wrapped = self.wraps(form) && reply.as_object().is_some_and(|fields| fields.len() == 1);
        let mut value = reply.get_mut(WRAPPER).filter(|_| is_wrapped).map(Value::take).unwrap_or(reply);
        self.restore(form, &mut value);
        value
    }

    fn restore(self, form: &Form, value: &mut Value) {
        match (form, &mut *value) {
            (Form::Any | Form::Map, Value::String(text)) if self != Self::Grammar || *form == Form::Map => {
                if let Ok(parsed) = planwright_core::document::parse_json(text) {
                    *value = parsed;
                }
            }
            (Form::List { item, .. }, Value::Array(items)) => {
                items.iter_mut().for_each(|inner| self.restore(item, inner))
            }
            (Form::Record(fields), Value::Object(given)) => {
                for field in fields {
                    if let Some(inner) = given.get_mut(&field.name) {
                        self.restore(&field.form, inner);
                    }
                    if !field.required && given.get(&field.name).is_some_and(Value::is_null) {
                        given.shift_remove(&field.name);
                    }
                }
            }
            (Form::Either(forms), _) => {
                if let Some(form) = forms.iter().find(|form| resembles(form, value)) {
                    self.restore(form, value);
                }
            }
            _ => {}
        }
    }
}

/// Enough to tell which of several alternatives a value was written for.
fn resembles(form: &Form, value: &Value) -> bool {
    match form {
        Form::Choice(choices) => choices.contains(value),
        Form::Text | Form::Brief(_) => value.is_string(),
        Form::Integer | Form::Number => value.is_number(),
        Form::Boolean => value.is_boolean(),
        Form::List { .. } => value.is_array(),
        Form::Record(fields) => {
            let is_there = |field: &Field| value.get(&field.name).is_some_and(|inner| resembles(&field.form, inner));
            value.is_object() && fields.iter().filter(|field| field.required).all(is_there)
        }
        Form::Any | Form::Map | Form::Either(_) => true,
    }
}
