//! What a run's writing steps would do, once its reading steps have run.

use planwright_core::approval::Previewed;
use planwright_core::check::{Inputs, Plan};
use planwright_core::run::StepState;
use planwright_core::tool::Effect;
use planwright_engine::past_calls::PastCalls;
use planwright_engine::store::RunSummary;

use crate::{Error, Workspace};

pub(super) fn preview(
    workspace: &Workspace,
    run: &RunSummary,
    plan: &Plan,
    inputs: &Inputs,
) -> Result<Vec<Previewed>, Error> {
    let store = workspace.host.store()?;
    let (machine, mut all, mut rehearsal) = (store.machine(run.key)?, Vec::new(), workspace.stakes.rehearsal());
    let mut past_calls = PastCalls::new(store, run.key, &machine, plan.draft(), inputs);
    for step in plan.steps().iter().filter(|step| plan.tool(step).effect() != Effect::Reads) {
        if machine
            .progress(&step.id)
            .is_some_and(|progress| !progress.state.has_ended() && progress.state != StepState::Calling)
        {
            let calls = past_calls.resolve(step, plan.tool(step))?.and_then(Result::ok);
            let calls = calls
                .filter(|all| all.can_be_shown())
                .map(|all| all.calls().into_iter().filter(|args| !args.is_null()).collect::<Vec<_>>());
            // Workers have files of their own.
            let local = calls.iter().filter(|_| workspace.host.capabilities().calls_here);
            let diff = local.flatten().filter_map(|args| rehearsal.diff(plan.tool(step), args)).collect();
            all.push(Previewed { step: step.id.clone(), tool: step.tool.clone(), calls, diff });
        }
    }
    Ok(all)
}
