//! The one checker. Whatever proposed a draft, only this module can turn it into a [`Plan`].

mod arguments;
mod checked;
mod fixed;
mod graph;
mod inputs;
mod saved;
mod seen;
mod values;
mod written;

use serde_json::Value;

pub use checked::Plan;
pub use inputs::{Inputs, TIMES};
pub use saved::{check_read, tools_reached};

use crate::catalog::Catalog;
use crate::diagnostic::Diagnostics;
use crate::plan::{self, Draft};
use crate::policy::Policy;

/// Reads and checks a plan as it was written.
pub fn check_json(value: &Value, catalog: &Catalog, policy: &Policy) -> Result<Plan, Diagnostics> {
    let (draft, faults) = plan::read(value);
    check_read(draft, faults, catalog, policy)
}

pub fn check(draft: Draft, catalog: &Catalog, policy: &Policy) -> Result<Plan, Diagnostics> {
    check_json(&draft.to_json(), catalog, policy)
}
