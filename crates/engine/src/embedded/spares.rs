//! After a retry, gives a step that gets its values the calls that it need not make again.

use planwright_core::run::{Effect, Event, Resolution, StepState};
use planwright_core::spares::{MadeCall, Spares, call_digests};

use super::journal::Journal;
use super::values::Values;
use crate::driver::Assignment;
use crate::resolver::CallResolver;
use crate::store::{Result, Store, StoreError};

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
        Assignment { resumption, plan, inputs, .. }: &Assignment<'_>,
        event: &Event,
    ) -> Result<Vec<Effect>> {
        let Event::Resolved { step: id, resolution: Resolution::Ready { elements, consent, left_out } } = event else {
            return journal.offer(store, event);
        };
        let progress =
            journal.machine.progress(id).filter(|step| step.state == StepState::Resolving && !self.0.is_empty());
        let (Some(progress), Some(step)) = (progress, values.step(id)) else { return journal.offer(store, event) };
        let mut effects = Vec::new();
        if progress.calls.is_empty() {
            let mut resolver = CallResolver::new(store, resumption.run.key, &journal.machine, plan.draft(), inputs);
            let calls = self.0.give_back(&call_digests(plan.tool(step), &resolver.settled(step, plan.tool(step))?));
            calls.iter().try_for_each(|(_, call)| store.set_spare(call, false))?;
            if !calls.is_empty() {
                // To go on without them would make them again.
                let kept = journal.apply(store, &Event::Kept { step: id.clone(), elements: *elements, calls });
                effects = kept.map_err(|error| StoreError(format!("finished calls cannot be kept: {error}")))?;
            }
        }
        let mut consent = *consent;
        if let Some(reason) = self.0.may_be_repeated_by(step, |id| values.step(id).is_some()) {
            values.insist(store, &journal.machine, id, reason)?;
            consent = true;
        }
        let resolution = Resolution::Ready { elements: *elements, consent, left_out: left_out.clone() };
        effects.extend(journal.offer(store, &Event::Resolved { step: id.clone(), resolution })?);
        Ok(effects)
    }
}
