//! `helmdeck.plan`: a request becomes an ordered list of calls of packs, or one run of a pipeline.

mod budget;
mod catalog;
mod chaining;
mod demote;
mod dialect;
mod names;
mod pipeline;
mod planning;
mod routes;
mod wire;

use budget::Budget;
pub use dialect::Pack;
use names::{NAME, is_recursive};
use wire::{BUILTIN_MODEL, DESCRIPTION, EXAMPLE_CATALOG, Input, Output, VERSION};
