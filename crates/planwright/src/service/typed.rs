//! What a person types for a value, in which `@ID` or `@ID/POINTER` stands for a step's output.

use planwright_core::output::text_of;
use planwright_core::plan::Draft;
use planwright_core::pointer::follow;
use planwright_core::text::suggest;
use planwright_engine::store::RunSummary;

use super::Service;
use crate::error::Error;

pub(super) enum Typed<'a> {
    Text(&'a str),
    Output { step: &'a str, pointer: &'a str },
}

fn looks_like_reference(text: &str) -> bool {
    let name = text.trim_end().trim_start_matches('@').split('/').next().unwrap_or_default();
    text.starts_with('@') && !name.is_empty() && !name.contains(char::is_whitespace)
}

/// What to type to get this very text.
pub fn as_typed(text: String) -> String {
    if looks_like_reference(&text) { format!("@{text}") } else { text }
}

impl<'a> Typed<'a> {
    /// A misspelt id is an error, since as text it would be sent on unnoticed.
    pub fn read(typed: &'a str, draft: &Draft) -> Result<Self, Error> {
        let Some(rest) = typed.strip_prefix('@').filter(|_| looks_like_reference(typed)) else {
            return Ok(Self::Text(typed));
        };
        if rest.starts_with('@') {
            return Ok(Self::Text(rest));
        }
        let rest = rest.trim_end();
        let (step, pointer) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        draft.step(step).map(|_| Self::Output { step, pointer }).ok_or_else(|| {
            let steps = suggest(step, "steps", draft.steps.iter().map(|step| step.id.as_str()));
            Error::bad_input(format!("there is no step `{step}`; {steps}. For the text `@{rest}`, type `@@{rest}`"))
        })
    }
}

impl Service {
    /// The answer that was typed for a stored run. Its plan is fixed, so an output is taken now, as it is.
    pub fn typed_answer(&self, run: &RunSummary, typed: &str) -> Result<String, Error> {
        let store = self.store()?;
        let (step, pointer) = match Typed::read(typed, &store.record(run.key)?.draft)? {
            Typed::Text(text) => return Ok(text.to_owned()),
            Typed::Output { step, pointer } => (step, pointer),
        };
        let machine = store.machine(run.key)?;
        let output = machine.progress(step).map(|own| store.step_output(own, Some(&self.secrets))).transpose()?;
        let output = output.flatten().ok_or_else(|| {
            Error::bad_input(format!("`{step}` has not succeeded, so it has no output to answer with"))
        })?;
        let hidden =
            |cause: String| Error::bad_input(self.secrets.hide(&format!("in the output of `{step}`, {cause}")));
        let text = match pointer {
            "" => output.as_text(),
            _ => text_of(follow(&output.value, pointer).map_err(hidden)?),
        };
        if self.secrets.hide(&text) != text {
            return Err(Error::bad_input(format!("the output of `{step}` holds a secret, and an answer is stored")));
        }
        Ok(text.into_owned())
    }
}
