//! After a retry, gives a step that gets its values the calls that it need not make again.

use planwright_core::run::{Effect, Event, Resolution, StepState};
use planwright_core::spares::{MadeCall, Spares, call_digests};

use super::recorder::Recorder;
use super::values::Values;
use crate::driver::Assignment;
use crate::past_calls::PastCalls;
use crate::store::{Result, Store, StoreError};

/// The finished calls that a retry has taken from their steps.
#[derive(Default)]
pub(super) struct SpareCalls(pub Spares<MadeCall>);

impl SpareCalls {
    /// Offers the event to the recorder, after any that it calls for.
    pub fn offer(
        &mut self,
        store: &Store,
        recorder: &mut Recorder,
        values: &mut Values<'_>,
        Assignment { resumption, inputs, .. }: &Assignment<'_>,
        event: &Event,
    ) -> Result<Vec<Effect>> {
        let Event::Resolved { step: id, resolution: Resolution::Ready { elements, consent, left_out } } = event else {
            return recorder.offer(store, event);
        };
        let progress =
            recorder.machine.progress(id).filter(|step| step.state == StepState::Resolving && !self.0.is_empty());
        let (Some(progress), Some(step)) = (progress, values.step(id)) else { return recorder.offer(store, event) };
        let (plan, mut effects) = (values.plan, Vec::new());
        if progress.calls.is_empty() {
            let mut past_calls = PastCalls::new(store, resumption.run.key, &recorder.machine, plan.draft(), inputs);
            let calls = self.0.give_back(&call_digests(plan.tool(step), &past_calls.settled(step, plan.tool(step))?));
            calls.iter().try_for_each(|(_, call)| store.set_spare(call, false))?;
            if !calls.is_empty() {
                // To go on without them would make them again.
                let kept = recorder.apply(store, &Event::Kept { step: id.clone(), elements: *elements, calls });
                effects = kept.map_err(|error| StoreError::CallsNotKept(error.to_string()))?;
            }
        }
        let mut consent = *consent;
        if let Some(reason) = self.0.may_be_repeated_by(step, |id| values.step(id).is_some()) {
            values.insist(store, &recorder.machine, id, reason)?;
            consent = true;
        }
        let resolution = Resolution::Ready { elements: *elements, consent, left_out: left_out.clone() };
        effects.extend(recorder.offer(store, &Event::Resolved { step: id.clone(), resolution })?);
        Ok(effects)
    }
}
