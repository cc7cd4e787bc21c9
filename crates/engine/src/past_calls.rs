//! What a run's calls were given. Outputs and answers never change, so that is worked out from them again, and stored
//! only when a retry is about to change the plan or replace an output.

use std::collections::{BTreeMap, BTreeSet};

use planwright_core::check::Inputs;
use planwright_core::jq;
use planwright_core::output::Output;
use planwright_core::plan::{Draft, Reference, Step};
use planwright_core::prepare::{self, Obstacle};
use planwright_core::resolve::{Resolved, omissions};
use planwright_core::run::{Call, CallId, Run};
use planwright_core::spares::{MadeCall, call_digest};
use planwright_core::tool::Tool;

use crate::loaded::Loaded;
use crate::store::{Result, RunKey, Store};

/// Works out the calls of a plan's steps from a run's outputs, with placeholders for secrets.
pub struct PastCalls<'a> {
    store: &'a Store,
    run: RunKey,
    machine: &'a Run,
    steps: BTreeMap<&'a str, &'a Step>,
    inputs: &'a Inputs,
    loaded: Loaded,
}

impl<'a> PastCalls<'a> {
    pub fn new(store: &'a Store, run: RunKey, machine: &'a Run, draft: &'a Draft, inputs: &'a Inputs) -> Self {
        Self { store, run, machine, steps: draft.steps_by_id(), inputs, loaded: Loaded::default() }
    }

    /// Spares reading a second copy of an output that the caller holds, without its secrets.
    pub fn share(&mut self, step: &str, output: &Output) {
        self.loaded.add(step, output.clone());
    }

    /// `None` if the outputs and answers so far do not settle the calls, and an error if they do not fit the tool.
    pub fn resolve(&mut self, step: &Step, tool: &Tool) -> Result<Option<Result<Resolved, Obstacle>>> {
        let Self { store, machine, .. } = *self;
        let is_open = |(_, from): &(_, &Reference)| {
            from.run.is_none() && machine.progress(&from.step).is_none_or(|earlier| !earlier.state.has_ended())
        };
        if step.references().iter().any(is_open) {
            return Ok(None);
        }
        let (answers, omissions) =
            (store.answers_to(self.run, step)?, omissions(step, |id| self.steps.get(id).copied(), machine));
        let mut lookup = |reference: &Reference| self.loaded.output(store, machine, reference, None).ok()?;
        Ok(match prepare::values(step, tool, &answers, &omissions, self.inputs, store.zone, &mut lookup) {
            Err(Obstacle::Unanswered) => None,
            resolved => Some(resolved),
        })
    }

    pub(crate) fn settled(&mut self, step: &Step, tool: &Tool) -> Result<Resolved> {
        Ok(self.resolve(step, tool)?.and_then(Result::ok).unwrap_or(Resolved::Skip))
    }

    /// The step's calls so far. `earlier` is what the store has of the run. Unless `is_whole`, large values are left out.
    pub fn made(
        &mut self,
        step: &Step,
        tool: &Tool,
        earlier: &BTreeMap<i64, MadeCall>,
        is_whole: bool,
    ) -> Result<Vec<MadeCall>> {
        let Some(progress) = self.machine.progress(&step.id).filter(|progress| !progress.calls.is_empty()) else {
            return Ok(Vec::new());
        };
        let resolved = self.settled(step, tool)?;
        let mut all = if is_whole { resolved.calls() } else { resolved.abridged() }.into_iter();
        let made = |(element, call): (usize, &Call)| {
            let mut args = all.next().unwrap_or_default();
            if let Some(fields) = args.as_object_mut().filter(|_| tool.is_jq()) {
                fields.retain(|name, _| ![jq::NOW, jq::TEXTS].contains(&name.as_str()));
            }
            let recorded = call.record.and_then(|key| earlier.get(&key));
            let (name, args) = recorded.map_or((&step.tool, args), |made| (&made.tool, made.args.clone()));
            let (element, is_repeatable) = (progress.each.then_some(element), tool.is_repeatable());
            MadeCall { step: step.id.clone(), element, tool: name.clone(), args, call: call.clone(), is_repeatable }
        };
        Ok(progress.calls.iter().enumerate().map(made).collect())
    }

    /// Stores the step's calls as they were made, and gives each one's record.
    pub fn record(&mut self, step: &Step, tool: &Tool) -> Result<Vec<(CallId, i64)>> {
        let mut forms = vec![self.settled(step, tool)?];
        // A call that was corrected also stands for the one that its element would have had.
        if !step.corrections.is_empty() {
            forms.push(self.settled(&Step { corrections: BTreeMap::new(), ..step.clone() }, tool)?);
        }
        let made = self.made(step, tool, &BTreeMap::new(), true)?;
        let record = |(element, made): (usize, &MadeCall)| {
            let digests: BTreeSet<String> =
                forms.iter().filter_map(|form| Some(call_digest(tool, form.call(element)?))).collect();
            Ok((CallId { step: step.id.clone(), element }, self.store.record_call(self.run, made, &digests)?))
        };
        made.iter().enumerate().map(record).collect()
    }
}
