//! The one error of every front end, with a stable code and an exit status.

use std::fmt;

use planwright_core::diagnostic::Diagnostics;
use planwright_core::text::count;
use planwright_engine::runner::RunError;
use planwright_engine::store::StoreError;
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    BadInput,
    BadSettings,
    BadSource,
    /// What was approved is no longer what would run.
    Changed,
    /// A decision does not fit the state of its run.
    Conflict,
    /// An agent asked for what only a person may do.
    Forbidden,
    Gaps,
    Interrupted,
    /// A search candidate of the visual router names no valid skill and goal.
    InvalidCandidate,
    InvalidPlan,
    ModelFailed,
    NoMatch,
    /// A task was handed in, and its check did not pass.
    NotDone,
    NotFound,
    SourceFailed,
    StoreFailed,
    Untrusted,
}

#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: Kind,
    message: String,
    notes: Vec<String>,
    diagnostics: Option<Diagnostics>,
    fields: Map<String, Value>,
}

impl Error {
    /// The message and its notes, on one line.
    pub(crate) fn with_notes(&self) -> String {
        std::iter::once(self.to_string()).chain(self.notes().iter().cloned()).collect::<Vec<_>>().join("; ")
    }

    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            notes: Vec::new(),
            diagnostics: None,
            fields: Map::new(),
        }))
    }

    pub(crate) fn bad_input(message: impl Into<String>) -> Self {
        Self::new(Kind::BadInput, message)
    }

    /// Adds lines that a terminal shows under the message.
    pub(crate) fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.0.notes.extend(notes);
        self
    }

    pub(crate) fn preceded_by(mut self, context: &str) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Adds a field to the JSON form.
    pub(crate) fn with(mut self, field: &str, value: impl serde::Serialize) -> Self {
        self.0.fields.insert(field.to_owned(), json!(value));
        self
    }

    pub(crate) fn kind(&self) -> Kind {
        self.0.kind
    }

    pub(crate) fn notes(&self) -> &[String] {
        &self.0.notes
    }

    pub(crate) fn diagnostics(&self) -> Option<&Diagnostics> {
        self.0.diagnostics.as_ref()
    }

    /// A stable name for the kind of failure, such as `no_match` or `invalid_plan`.
    pub fn code(&self) -> &'static str {
        match self.0.kind {
            Kind::BadInput => "bad_input",
            Kind::BadSettings => "bad_settings",
            Kind::BadSource => "bad_source",
            Kind::Changed => "changed",
            Kind::Conflict => "conflict",
            Kind::Forbidden => "forbidden",
            Kind::Gaps => "gaps",
            Kind::Interrupted => "interrupted",
            Kind::InvalidCandidate => "invalid_candidate",
            Kind::InvalidPlan => "invalid_plan",
            Kind::ModelFailed => "model_failed",
            Kind::NoMatch => "no_match",
            Kind::NotDone => "not_done",
            Kind::NotFound => "not_found",
            Kind::SourceFailed => "source_failed",
            Kind::StoreFailed => "store_failed",
            Kind::Untrusted => "untrusted",
        }
    }

    /// The failure as `--json` prints it: `error`, `code`, and whatever else is known.
    pub fn to_json(&self) -> Value {
        let mut all = json!({"error": self.0.message, "code": self.code()});
        if let Some(diagnostics) = &self.0.diagnostics {
            all["errors"] = json!(diagnostics.errors);
            all["warnings"] = json!(diagnostics.warnings);
        }
        self.0.fields.iter().for_each(|(field, value)| all[field] = value.clone());
        all
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        let message = match diagnostics.errors.as_slice() {
            [only] => format!("the plan is invalid: {}", only.message),
            all => format!(
                "the plan has {}; the first: {}",
                count(all.len(), "fault"),
                all.first().map_or("", |first| &first.message)
            ),
        };
        let mut error = Self::new(Kind::InvalidPlan, message);
        error.0.diagnostics = Some(diagnostics);
        error
    }
}

#[doc(hidden)]
impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::new(Kind::StoreFailed, error.0)
    }
}

#[doc(hidden)]
impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Store(error) => error.into(),
            RunError::Refused(refusal) => Self::new(Kind::Conflict, refusal.0),
        }
    }
}
