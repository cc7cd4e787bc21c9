//! Removes old runs, with all that is kept about them.

use planwright_engine::store::{RunFilter, RunHeading};
use planwright_tools::undo;

use crate::{Error, Workspace};

/// See [`planwright_engine::driver::Driver::prune`].
pub async fn prune(
    workspace: &Workspace,
    filter: &RunFilter,
    keep: usize,
    is_rehearsal: bool,
) -> Result<Vec<RunHeading>, Error> {
    let (host, config) = (&workspace.host, &workspace.config);
    let Some(driver) = host.existing_driver()? else { return Ok(Vec::new()) };
    let pruned = driver.prune(filter, keep, is_rehearsal)?;
    if is_rehearsal {
        return Ok(pruned);
    }
    if let Some(store) = host.existing_own_store()? {
        // A filter on runs' statuses or plans does not mean what belongs to no run.
        let takes_all = filter.statuses.is_empty() && filter.plan_name.is_none();
        let others = if takes_all { store.transaction(|| store.remove_records_without_run(filter.until))? } else { 0 };
        if pruned.len() + others > 0
            && let Err(error) = store.compact()
        {
            host.front.warn(&format!("the room was freed, but the file has not shrunk: {error}"));
        }
    }
    for run in &pruned {
        if let Err(error) = undo::free(&config.state_folder(), &run.id) {
            host.front.warn(&format!("the copies of files that {} kept are still there: {error}", run.id));
        }
        for extension in &host.extensions {
            if let Err(error) = extension.forget_run(config.project(), &run.id).await {
                host.front.warn(&format!("what {} kept outside the project is still there: {error}", run.id));
            }
        }
    }
    Ok(pruned)
}
