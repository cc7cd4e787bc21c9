//! A run that would come to a call without its credential does not begin.

use planwright_core::check::Plan;
use planwright_core::run::Run;
use planwright_tools::sources::Listed;

use crate::error::{Error, Kind};

/// Finding out at the call would leave the steps before it done, and reads made as no one.
pub(super) fn require(plan: &Plan, machine: &Run, listed: &Listed) -> Result<(), Error> {
    let open = plan.steps().iter().filter(|step| machine.progress(&step.id).is_none_or(|own| !own.state.has_ended()));
    for tool in open.map(|step| plan.tool(step)) {
        if let Some(cause) = listed.caller(tool).ok().and_then(|caller| caller.lacks(&tool.name)) {
            let message = format!("`{}` cannot be called, so nothing was run: {cause}, and resume the run", tool.name);
            return Err(Error::new(Kind::SourceFailed, message));
        }
    }
    Ok(())
}
