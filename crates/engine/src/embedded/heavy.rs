//! Finds the steps whose values take long to work out. A transaction holds up every other run of the store, so that
//! work is done between two.

use std::collections::HashMap;

use planwright_core::plan::Step;
use planwright_core::run::{Effect, Run};

use crate::store::{Result, Store};

const HEAVY_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Heavy {
    is_heavy: HashMap<String, bool>,
    /// What waits for the end of the transaction.
    pub effects: Vec<Effect>,
}

impl Heavy {
    /// Whether the step takes a large output, or that of another run, whose size is not at hand.
    pub fn holds(&mut self, store: &Store, machine: &Run, step: Option<&Step>) -> Result<bool> {
        let Some(step) = step else { return Ok(false) };
        if let Some(known) = self.is_heavy.get(&step.id) {
            return Ok(*known);
        }
        let mut is_heavy = false;
        for (_, from) in step.references() {
            is_heavy = is_heavy
                || from.run.is_some()
                || machine.progress(&from.step).map_or(Ok(false), |taken| store.outputs_reach(taken, HEAVY_BYTES))?;
        }
        self.is_heavy.insert(step.id.clone(), is_heavy);
        Ok(is_heavy)
    }
}
