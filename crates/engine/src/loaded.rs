//! Outputs that have been read from the store.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use planwright_core::limits::ARGUMENT_BYTES;
use planwright_core::output::Output;
use planwright_core::plan::Reference;
use planwright_core::run::Run;
use planwright_net::secrets::Secrets;

use crate::store::{Store, StoreError};

#[derive(Debug, thiserror::Error)]
pub(crate) enum NotLoaded {
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The output held a secret that is no longer set.
    #[error("{0}")]
    SecretIsGone(String),
}

/// The outputs that one transaction has read, since many steps may take from the same one.
#[derive(Default)]
pub(crate) struct Loaded {
    outputs: HashMap<(Option<String>, String), Option<Arc<Output>>>,
    earlier_runs: HashMap<String, Option<Run>>,
    bytes: usize,
}

impl Loaded {
    pub fn add(&mut self, step: &str, output: Output) {
        self.outputs.insert((None, step.to_owned()), Some(Arc::new(output)));
    }

    pub fn output(
        &mut self,
        store: &Store,
        machine: &Run,
        reference: &Reference,
        secrets: Option<&Secrets>,
    ) -> Result<Option<Arc<Output>>, NotLoaded> {
        let key = (reference.run.clone(), reference.output_name());
        if let Some(known) = self.outputs.get(&key) {
            return Ok(known.clone());
        }
        let owner = match reference.run.as_ref().map(|id| self.earlier_runs.entry(id.clone())) {
            None => Some(machine),
            Some(Entry::Occupied(known)) => known.into_mut().as_ref(),
            Some(Entry::Vacant(unknown)) => {
                let found = store.runs_starting_with(unknown.key())?.into_iter().find(|run| run.id == *unknown.key());
                unknown.insert(found.map(|run| store.machine(run.key)).transpose()?).as_ref()
            }
        };
        let Some(progress) = owner.and_then(|owner| owner.progress(&reference.step)) else { return Ok(None) };
        if let Some(cause) = secrets.map(|secrets| store.missing_secret(progress, secrets)).transpose()?.flatten() {
            return Err(NotLoaded::SecretIsGone(cause));
        }
        if self.bytes > ARGUMENT_BYTES {
            (self.outputs, self.bytes) = Default::default();
        }
        let output = match reference.partial {
            true => Some(store.partial_output(progress, secrets)?),
            false => store.step_output(progress, secrets)?,
        };
        let output = output.map(Arc::new);
        self.bytes += output.as_deref().map_or(0, Output::size);
        Ok(self.outputs.entry(key).or_insert(output).clone())
    }
}
