//! What a running filter knows of its step.

use std::cell::OnceCell;

use jaq_core::data::HasLut;
use jaq_core::{DataT, Lut};
use jaq_json::{Rc, Val};

use super::json;

pub(super) struct StepData<'a> {
    pub lut: &'a Lut<Step>,
    pub now: Val,
    pub choice: Choice,
    /// Outputs that were parsed on their way here, each with its tool's own text.
    pub texts: Vec<(Val, Val)>,
}

impl StepData<'_> {
    pub fn own_text(&self, value: &Val) -> Option<&Val> {
        let is_same = |output: &Val| match (output, value) {
            (Val::Arr(output), Val::Arr(value)) => Rc::ptr_eq(output, value),
            (Val::Obj(output), Val::Obj(value)) => Rc::ptr_eq(output, value),
            _ => output == value,
        };
        self.texts.iter().find(|(output, _)| is_same(output)).map(|(_, text)| text)
    }
}

pub(super) struct Step;

impl DataT for Step {
    type V<'a> = Val;
    type Data<'a> = &'a StepData<'a>;
}

impl<'a> HasLut<'a, Step> for &'a StepData<'a> {
    fn lut(&self) -> &'a Lut<Step> {
        self.lut
    }
}

/// The one choice that a call may leave to a person.
#[derive(Default)]
pub struct Choice {
    pub answer: Option<String>,
    /// The candidates, and the question about them.
    pub asked: OnceCell<(Vec<Val>, String)>,
}

impl Choice {
    pub fn new(answer: &Val) -> Self {
        Self { answer: (*answer != Val::Null).then(|| json::text(answer).trim().to_owned()), ..Self::default() }
    }

    /// Whether the error that ended the filter is the question. A filter may have caught that.
    pub fn is_question(&self, error: &str) -> bool {
        self.asked.get().is_some_and(|(_, question)| question == error)
    }
}
