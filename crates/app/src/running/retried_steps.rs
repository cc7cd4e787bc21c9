//! What a retry would do with each step, for the person who approves it.

use std::collections::HashSet;

use planwright_core::approval::RetriedStep;
use planwright_core::check::Plan;
use planwright_core::plan::Step;
use planwright_core::resolve::Resolved;
use planwright_core::retry::{Before, Fate};
use planwright_core::text::{clip, count};
use planwright_core::tool::Effect;
use planwright_engine::past_calls::PastCalls;

use crate::{Error, describe};

/// How many of a step's calls are shown with their arguments.
const SHOWN_CALLS: usize = 20;

/// What becomes of the calls of a step that have succeeded. `writes` is whether repeating them has an effect.
fn summary(Step { id, tool, for_each, .. }: &Step, fate: &Fate, succeeded: usize, writes: bool) -> Option<String> {
    let calls = count(succeeded, "call");
    Some(match fate {
        Fate::Outdated => format!(
            "{id} has succeeded without what this retry brings, and stays as it is; `--from {id}` runs it again"
        ),
        _ if succeeded == 0 => return None,
        Fate::Reopen(_) => format!("{id} keeps {calls} that succeeded"),
        Fate::Repeat if writes => format!("{id} has made {calls} of {tool}, whose effect will be repeated"),
        Fate::Rework if writes && for_each.is_some() => {
            format!("{id} has made {calls} of {tool}, and keeps each that the new list has too")
        }
        Fate::Rework if writes => format!("{id} has called {tool}, and calls it again with the corrected values"),
        _ => return None,
    })
}

fn show_calls(again: &mut RetriedStep, step: &Step, resolved: &Resolved, elements: &[usize]) {
    for (element, args) in
        elements.iter().take(SHOWN_CALLS).filter_map(|at| Some((at, resolved.call(*at)?.to_value().ok()?)))
    {
        let which = if step.for_each.is_some() { format!("[{element}]") } else { String::new() };
        again.lines.push(format!("{}{which} is called again with {}", step.id, clip(&describe::given(&args), 2000)));
        again.calls.push(args);
    }
    again
        .lines
        .extend((elements.len() > SHOWN_CALLS).then(|| format!("and so are {} more", elements.len() - SHOWN_CALLS)));
}

/// Also refuses a correction whose values, where they are known already, do not fit its tool.
pub(super) fn describe(
    mut past_calls: PastCalls<'_>,
    plan: &Plan,
    before: &Before<'_>,
    fates: &[(&Step, Fate)],
) -> Result<Vec<RetriedStep>, Error> {
    let moving: HashSet<&String> =
        fates.iter().filter(|(_, fate)| *fate != Fate::Outdated).map(|(step, _)| &step.id).collect();
    let (old_steps, mut all) = (before.draft.steps_by_id(), Vec::new());
    for (step, fate) in fates {
        let (succeeded, tool) = (before.succeeded(&step.id), plan.tool(step));
        let writes = tool.effect() != Effect::Reads;
        let mut again = RetriedStep {
            step: step.id.clone(),
            tool: step.tool.clone(),
            fate: fate.clone(),
            succeeded,
            repeats: succeeded > 0
                && writes
                && (*fate == Fate::Repeat || *fate == Fate::Rework && step.for_each.is_none()),
            calls: Vec::new(),
            lines: summary(step, fate, succeeded, writes).into_iter().collect(),
        };
        let is_known = step.references().iter().all(|(_, from)| from.run.is_some() || !moving.contains(&from.step));
        let is_corrected = !step.corrections.is_empty()
            && old_steps.get(step.id.as_str()).is_none_or(|old| old.corrections != step.corrections);
        match (is_known.then(|| past_calls.resolve(step, tool)).transpose()?.flatten(), fate) {
            (Some(Err(cause)), _) if is_corrected => {
                return Err(Error::bad_input(format!("the correction of `{}` does not do: {cause}", step.id)));
            }
            (Some(Ok(resolved)), Fate::Reopen(elements)) => show_calls(&mut again, step, &resolved, elements),
            _ => {}
        }
        all.push(again);
    }
    Ok(all)
}
