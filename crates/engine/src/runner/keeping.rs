//! After a retry, gives a step that gets its values the calls that it need not make again.

use planwright_core::retry::Spares;
use planwright_core::run::{CallState, Effect, Event, Resolution, StepState};
use planwright_core::text::count;

use super::journal::Journal;
use super::values::Values;
use super::{Assignment, CallResolver};
use crate::store::{MadeCall, Result, Store, StoreError};

/// The finished calls that a retry has taken from their steps.
#[derive(Default)]
pub(super) struct SpareCalls(pub Spares<MadeCall>);

impl SpareCalls {
    /// Offers the event to the journal, after any that it calls for.
    pub fn offer(
        &mut self,
        store: &Store,
        journal: &mut Journal,
        values: &mut Values<'_>,
        Assignment { run, plan, inputs, .. }: &Assignment<'_>,
        event: &Event,
    ) -> Result<Vec<Effect>> {
        let Event::Resolved { step: id, resolution: Resolution::Ready { elements, consent, left_out } } = event else {
            return journal.offer(store, event);
        };
        let progress =
            journal.machine.progress(id).filter(|step| step.state == StepState::Resolving && !self.0.is_empty());
        let (Some(progress), Some(step)) = (progress, values.step(id)) else { return journal.offer(store, event) };
        let (mut resolver, mut effects) =
            (CallResolver::new(store, *run, &journal.machine, plan.draft(), inputs), Vec::new());
        if progress.calls.is_empty()
            && let Some(kept) = resolver.keep(step, plan.tool(step), *elements, &mut self.0)?
        {
            // To go on without them would make them again.
            effects = journal
                .apply(store, &kept)
                .map_err(|error| StoreError(format!("finished calls cannot be kept: {error}")))?;
        }
        // An element that was done and has changed since looks like a new one.
        let is_lost = |made: &&MadeCall| {
            let is_own = made.step == *id || values.step(&made.step).is_none() && made.tool == step.tool;
            is_own && made.element.is_some() && !made.is_repeatable && made.call.state != CallState::LeftOut
        };
        let lost = self.0.left().filter(is_lost).count();
        if lost > 0 {
            let doubt = format!(
                "the list no longer has {} that succeeded before the retry, and these may repeat that",
                count(lost, "call")
            );
            values.insist(store, &journal.machine, id, doubt)?;
        }
        let resolution =
            Resolution::Ready { elements: *elements, consent: *consent || lost > 0, left_out: left_out.clone() };
        effects.extend(journal.offer(store, &Event::Resolved { step: id.clone(), resolution })?);
        Ok(effects)
    }
}
