//! The one error of every front end, with a stable code and an exit status.

use std::fmt;

use planwright_core::approval::NotDecided;
use planwright_core::diagnostic::Diagnostics;
use planwright_core::plan::Gap;
use planwright_core::text::{count, suggest};
use planwright_engine::driver::RunError;
use planwright_engine::store::StoreError;
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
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

    InvalidPlan,
    ModelFailed,
    NoMatch,
    /// Work was handed in, and its check did not pass.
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
    /// In the place of its kind's.
    code: Option<&'static str>,
    message: String,
    gaps: Vec<Gap>,
    has_timed_out: bool,
    notes: Vec<String>,
    diagnostics: Option<Diagnostics>,
    fields: Map<String, Value>,
}

impl Error {
    /// A stable name for the kind of failure, such as `no_match` or `invalid_plan`.
    pub fn code(&self) -> &'static str {
        self.0.code.unwrap_or(match self.0.kind {
            Kind::BadInput => "bad_input",
            Kind::BadSettings => "bad_settings",
            Kind::BadSource => "bad_source",
            Kind::Changed => "changed",
            Kind::Conflict => "conflict",
            Kind::Forbidden => "forbidden",
            Kind::Gaps => "gaps",
            Kind::Interrupted => "interrupted",

            Kind::InvalidPlan => "invalid_plan",
            Kind::ModelFailed => "model_failed",
            Kind::NoMatch => "no_match",
            Kind::NotDone => "not_done",
            Kind::NotFound => "not_found",
            Kind::SourceFailed => "source_failed",
            Kind::StoreFailed => "store_failed",
            Kind::Untrusted => "untrusted",
        })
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

/// For the crates behind the library.
#[doc(hidden)]
impl Error {
    /// The message and its notes, on one line.
    pub fn with_notes(&self) -> String {
        std::iter::once(self.to_string()).chain(self.notes().iter().cloned()).collect::<Vec<_>>().join("; ")
    }

    pub fn new(kind: Kind, message: impl ToString) -> Self {
        Self(Box::new(Details {
            kind,
            code: None,
            message: message.to_string(),
            gaps: Vec::new(),
            has_timed_out: false,
            notes: Vec::new(),
            diagnostics: None,
            fields: Map::new(),
        }))
    }

    pub fn bad_input(message: impl ToString) -> Self {
        Self::new(Kind::BadInput, message)
    }

    /// Adds lines that a terminal shows under the message.
    pub fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.0.notes.extend(notes);
        self
    }

    pub fn preceded_by(mut self, context: &str) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Adds a field to the JSON form.
    pub fn with(mut self, field: &str, value: impl serde::Serialize) -> Self {
        self.0.fields.insert(field.to_owned(), json!(value));
        self
    }

    pub fn coded(mut self, code: &'static str) -> Self {
        self.0.code = Some(code);
        self
    }

    pub fn with_gaps(mut self, gaps: &[Gap]) -> Self {
        self.0.gaps = gaps.to_vec();
        self.with("gaps", gaps)
    }

    pub(crate) fn timed_out(mut self, has_timed_out: bool) -> Self {
        self.0.has_timed_out = has_timed_out;
        self.with("timed_out", has_timed_out)
    }

    /// The parts of the request that no tool covers.
    pub fn gaps(&self) -> &[Gap] {
        &self.0.gaps
    }

    pub fn has_timed_out(&self) -> bool {
        self.0.has_timed_out
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    pub fn diagnostics(&self) -> Option<&Diagnostics> {
        self.0.diagnostics.as_ref()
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
        Self::new(Kind::StoreFailed, error)
    }
}

#[doc(hidden)]
impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Store(error) => error.into(),
            RunError::Refused(refusal) => conflict(refusal.0),
            RunError::NotFound => Self::new(Kind::NotFound, error.to_string()),
            RunError::Unsupported { .. } => Self::bad_input(error.to_string()),
            RunError::Callers(own) => {
                own.downcast().map_or_else(|other| Self::new(Kind::StoreFailed, other.to_string()), |own| *own)
            }
        }
    }
}

#[doc(hidden)]
impl From<Error> for RunError {
    fn from(error: Error) -> Self {
        Self::Callers(Box::new(error))
    }
}

#[doc(hidden)]
impl From<NotDecided> for Error {
    fn from(error: NotDecided) -> Self {
        match error {
            NotDecided::Closed(_) => conflict(error.to_string()),
            NotDecided::NeedsPerson(_) => Self::new(Kind::Forbidden, error.to_string()),
            NotDecided::NoRows | NotDecided::NoSuchRow(_) => Self::bad_input(format!("{error}; nothing was decided")),
        }
    }
}

pub fn conflict(message: impl ToString) -> Error {
    Error::new(Kind::Conflict, message)
}

pub fn no_such_step<'a>(id: &str, steps: impl Iterator<Item = &'a str> + Clone) -> Error {
    Error::new(Kind::NotFound, format!("the run has no step `{id}`; {}", suggest(id, "steps", steps)))
}
