//! What the audit holds against a plan, worded for the model that is to mend it.

use planwright_core::diagnostic::{Code, Diagnostic};
use planwright_core::plan::Step;

pub enum Finding {
    /// An id, an address or a path that nothing gave. `place` is a pointer into the step's arguments.
    Invented {
        step: String,
        place: String,
        value: String,
    },
    /// Words of the request that would change the result, and that no step shows.
    Dropped {
        words: String,
    },
    Fault(Diagnostic),
}

impl std::fmt::Display for Finding {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Invented { step, place, value } => write!(
                out,
                "`{value}`, at `{place}` of `{step}`, is not in the request (look it up with a step, or write a $ask)"
            ),
            Self::Dropped { words } => write!(
                out,
                "no step shows the words \"{words}\" (use them; or else list them in \"understood\" or \"gaps\")"
            ),
            Self::Fault(fault) => fault.fmt(out),
        }
    }
}

pub fn fault(code: Code, step: &Step, message: String, help: String) -> Finding {
    Finding::Fault(Diagnostic { code, path: format!("step `{}`", step.id), message, help })
}
