//! `helmdeck.plan`: a request becomes an ordered list of calls of packs, or one run of a pipeline.

mod budget;
mod catalog;
mod demote;
mod dialect;
mod pipeline;
mod planning;
mod routes;
mod wire;

use budget::Budget;
pub use dialect::Pack;
use wire::{BUILTIN_MODEL, DESCRIPTION, EXAMPLE_CATALOG, Input, NAME, Output, RUN_PIPELINE, VERSION, is_recursive};
