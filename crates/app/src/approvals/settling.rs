//! Tries the output that a person gives for a call in doubt on the steps that read it, while it can still be corrected.

use std::sync::Arc;

use planwright_core::approval::Subject;
use planwright_core::output::Output;
use planwright_core::plan::{Reference, Step};
use planwright_core::pointer::{follow, tokens};
use planwright_core::resolve::resolve;
use planwright_core::run::{CallState, OutputRef, Progress, Run, StepState};
use planwright_engine::store::{RunKey, RunRecord, Store};

use crate::{Error, Kind};

pub(super) struct Done<'a> {
    pub step: &'a str,
    pub elements: &'a [usize],
    pub output: &'a OutputRef,
    /// The person gave none, so it is null.
    pub is_blank: bool,
}

impl Done<'_> {
    /// A reference to one other element does not.
    fn is_read_by(&self, from: &Reference, progress: &Progress) -> bool {
        let element = tokens(&from.path).next().and_then(|first| first.parse().ok());
        let is_of_another = progress.each && !from.each && element.is_some_and(|at| !self.elements.contains(&at));
        from.step == self.step && from.run.is_none() && from.default.is_none() && !is_of_another
    }

    /// The step's output once this is settled. Elements that have yet to succeed are taken to give the same.
    fn whole(&self, store: &Store, progress: &Progress) -> Result<Option<Arc<Output>>, Error> {
        let mut settled = Progress { state: StepState::Succeeded, ..progress.clone() };
        for call in &mut settled.calls {
            if !matches!(call.state, CallState::Succeeded { .. } | CallState::LeftOut) {
                call.state = CallState::Succeeded { output: self.output.clone() };
            }
        }
        Ok(store.step_output(&settled, None)?.map(Arc::new))
    }

    pub fn require_usable(&self, store: &Store, run: RunKey, machine: &Run) -> Result<(), Error> {
        let (Some(progress), Subject::Plan { snapshot, .. }) =
            (machine.progress(self.step), store.plan_consent(run)?.subject)
        else {
            return Ok(());
        };
        let (RunRecord { draft, inputs, .. }, whole) = (store.record(run)?, self.whole(store, progress)?);
        let is_open = |step: &Step| machine.progress(&step.id).is_none_or(|own| !own.state.has_ended());
        for mut reader in draft.steps.into_iter().filter(is_open) {
            let references = reader.references().into_iter().map(|(_, from)| from);
            let read: Vec<Reference> = references.filter(|from| self.is_read_by(from, progress)).cloned().collect();
            if read.is_empty() {
                continue;
            }
            if self.is_blank {
                return Err(self.unusable(&reader.id, "none is given"));
            }
            // The paths can be tried even where the reader has other values that are not known yet.
            let own = store.output(self.output, None)?;
            for from in &read {
                let inside = match progress.each && !from.each {
                    true => from.path.match_indices('/').nth(1).map_or("", |(at, _)| &from.path[at..]),
                    false => &from.path,
                };
                follow(&own.value, inside).map_err(|cause| self.unusable(&reader.id, cause))?;
            }
            reader.answer(&store.answers(run, &reader.id)?);
            let mut lookup = |from: &Reference| match from.run {
                None if from.step == self.step => whole.clone(),
                None => store.step_output(machine.progress(&from.step)?, None).ok()?.map(Arc::new),
                Some(_) => None,
            };
            let is_known = reader.questions().is_empty()
                && reader.references().into_iter().all(|(_, from)| lookup(from).is_some());
            if let Some(tool) = snapshot.tool(&reader.tool).filter(|_| is_known) {
                resolve(&reader, &tool, &inputs, &mut lookup).map_err(|cause| self.unusable(&reader.id, cause))?;
            }
        }
        Ok(())
    }

    fn unusable(&self, reader: &str, cause: impl std::fmt::Display) -> Error {
        let message = format!("`{reader}` reads the output of `{}`, and {cause}; nothing was settled", self.step);
        let advice = "give what the call gave with `planwright answer RUN STEP done --output JSON`, or add `--anyway`";
        Error::new(Kind::BadInput, message).with("read_by", reader).noting([advice.to_owned()])
    }
}
