//! A full disk is no fault of a task's, so it uses up no attempt.

use planwright_core::run::Hold;
use planwright_tools::call::CallError;
use planwright_tools::{process, system};

use super::RunWorkspace;

pub(super) fn explain(own: &RunWorkspace, error: CallError) -> CallError {
    let CallError::Failed(message) = &error else { return error };
    // Later lines are a command's own output, which may only be about such a fault.
    let cause = message.lines().next().unwrap_or_default();
    let is_named =
        ["no space left on device", "disk quota exceeded"].iter().any(|words| cause.to_lowercase().contains(words));
    if is_named || process::is_disk_full(&system::data_folder()) || process::is_disk_full(&own.repository.top) {
        let advice =
            format!("the disk is full, and no work is lost; make room, and run `planwright resume {}`", own.run);
        return CallError::Held(Hold::Obstacle(format!("{advice}. It showed as: {cause}")));
    }
    error
}
