//! The `jq` tool. Nothing inside a process can bound a filter's memory or stack, so filters run in child processes.

mod check;
mod child;
mod functions;
mod json;
mod pool;
mod program;
mod rewrite;
mod step;

use std::time::Duration;

use planwright_core::catalog::Catalog;
use planwright_core::jq::BINDING;

use super::definitions;

pub use child::host_filters;
pub(super) use pool::Pool;

pub(super) use functions::csv::first_records;

/// The name that the tool's calls are routed and queued by.
pub const SOURCE: &str = BINDING;
pub(super) const TIMEOUT: Duration = Duration::from_secs(10);
/// The filters of one run that work side by side, and the children that are kept warm.
pub(super) const AT_ONCE: usize = 4;

/// Adds the tool, unless the user has one of that name.
pub fn add_to(catalog: &mut Catalog) {
    for mut tool in definitions::bundled(include_str!("tools.json")) {
        (tool.source, tool.binding) = (SOURCE.to_owned(), BINDING.to_owned());
        tool.glue = true;
        tool.identity = Some(Default::default());
        tool.own_check = Some(check::arguments);
        let _ = catalog.add(tool);
    }
}
