//! This process as a worker, which makes the calls of runs that live elsewhere.

use planwright_engine::driver::Interrupt;

use crate::temporal::{Remote, Work};
use crate::{Error, Workspace};

/// Serves the calls of the workspace's sources until it is interrupted. `ready` is told their queues.
pub async fn work(
    workspace: &Workspace,
    jobs: Option<usize>,
    interrupt: &Interrupt,
    ready: &dyn Fn(&[String]),
) -> Result<(), Error> {
    let remote = Remote::of(&workspace.config).ok_or_else(|| {
        Error::bad_input("a worker needs `--temporal HOST:PORT`, or `address` under [temporal] in the settings")
    })?;
    let (toolbox, policy) = (workspace.tools.toolbox().await?.clone(), workspace.config.settings.policy.clone());
    let work = Work { toolbox, policy, jobs: workspace.tools.limits(jobs).jobs, interrupt, ready };
    let served = remote.work(work, workspace.host.front.clone()).await;
    workspace.close().await;
    served
}
