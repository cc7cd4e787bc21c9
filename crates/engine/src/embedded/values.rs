//! Works out a step's real arguments from the store, and asks the policy about them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use jiff::tz::TimeZone;
use planwright_core::approval::{Review, StepCalls, Upstream, name_records, upstream_of};
use planwright_core::arguments::Arguments;
use planwright_core::check::Plan;
use planwright_core::limits::{STEP_OUTPUT_BYTES, TREE_BYTES};
use planwright_core::plan::{Reference, Step};
use planwright_core::prepare::{self, Obstacle, Prepared, Terms};
use planwright_core::resolve::{Resolved, omissions};
use planwright_core::run::{CallId, Resolution, Run};
use planwright_tools::call::{CallError, CallResult};

use crate::driver::Assignment;
use crate::loaded::{Loaded, NotLoaded};
use crate::store::{Result, Store};

/// Larger arguments are worked out again when their call starts, so that many waiting steps hold little memory.
const KEPT_BYTES: usize = 4 << 10;

pub(super) struct Values<'a> {
    assignment: &'a Assignment<'a>,
    /// The assignment's, until a person amends it.
    pub plan: &'a Plan,
    steps: HashMap<&'a str, &'a Step>,
    prepared: HashMap<String, Prepared>,
    loaded: Loaded,
    /// For each `for_each` under way, the bytes that its calls have given.
    gathered: HashMap<String, usize>,
}

impl<'a> Values<'a> {
    pub fn new(assignment: &'a Assignment<'a>) -> Self {
        let (plan, (prepared, loaded, gathered)) = (assignment.plan, Default::default());
        Self { assignment, plan, steps: steps_of(plan), prepared, loaded, gathered }
    }

    pub fn amend(&mut self, plan: &'a Plan) {
        let steps = steps_of(plan);
        self.prepared.retain(|id, _| steps.get(id.as_str()) == self.steps.get(id.as_str()));
        (self.plan, self.steps) = (plan, steps);
    }

    pub fn step(&self, id: &str) -> Option<&'a Step> {
        self.steps.get(id).copied()
    }

    pub fn resolution(&mut self, store: &Store, machine: &Run, id: &str) -> Result<Resolution> {
        let prepared = match self.prepare(store, machine, id)? {
            Ok(prepared) => prepared,
            Err(obstacle) => return Ok(obstacle.into_resolution()),
        };
        let resolution = prepared.resolution();
        if !matches!(&prepared.resolved, Resolved::Once(args) if args.size() > KEPT_BYTES)
            || prepared.confirm_reason.is_some()
        {
            self.prepared.insert(id.to_owned(), prepared);
        }
        let tool = self.step(id).map(|step| self.plan.tool(step));
        Ok(tool.into_iter().fold(resolution, |resolution, tool| self.assignment.coverage.limit(tool, resolution)))
    }

    /// Gives the reason for a request for consent that the step's values alone did not call for.
    pub fn insist(&mut self, store: &Store, machine: &Run, id: &str, confirm_reason: String) -> Result<()> {
        if let Ok(prepared) = self.prepare(store, machine, id)? {
            self.prepared.insert(id.to_owned(), Prepared { confirm_reason: Some(confirm_reason), ..prepared });
        }
        Ok(())
    }

    /// The request for consent that follows resolutions which asked for one. It holds no secret.
    pub fn review(&self, store: &Store, machine: &Run, ids: &[String]) -> Result<Option<Review>> {
        let (plan, mut shown, mut asking) = (self.plan, Loaded::default(), Vec::new());
        for (step, prepared) in ids.iter().filter_map(|id| self.step(id).zip(self.prepared.get(id))) {
            let (mut upstream, mut room) = (Vec::new(), TREE_BYTES);
            for earlier in upstream_of(step, |id| self.step(id)) {
                let whole = Reference { step: earlier.id.clone(), ..Reference::default() };
                // A request can do without the titles of records that would not fit in memory.
                if let Ok(Some(output)) = shown.output(store, machine, &whole, None)
                    && let Some(left) = room.checked_sub(output.value.tree_bytes())
                {
                    room = left;
                    upstream.push(Upstream { step: earlier.clone(), computes: plan.tool(earlier).computes(), output });
                }
            }
            let calls = self.assignment.toolbox.secrets().hidden_calls(&prepared.resolved.calls());
            let reason = prepared.confirm_reason.clone().unwrap_or_default();
            let mut asked =
                StepCalls { step: step.id.clone(), tool: step.tool.clone(), reason, facts: Vec::new(), calls };
            asked.drop_kept(machine);
            asked.facts = name_records(step, plan.tool(step), &asked.calls, &upstream);
            asking.push(asked);
        }
        Ok(Review::of(asking))
    }

    /// Outputs and answers never change, so these are the values that any consent was given to.
    pub fn arguments(&mut self, store: &Store, machine: &Run, call: &CallId) -> Result<Result<Arguments, CallError>> {
        if self.gathered.get(&call.step).is_some_and(|bytes| *bytes > STEP_OUTPUT_BYTES) {
            return Ok(Err(format!("{}, so the call was not made", too_much_output()).into()));
        }
        if !self.prepared.contains_key(&call.step) {
            match self.prepare(store, machine, &call.step)? {
                // The rule may be newer than the step's start, and then no one has been asked.
                Ok(prepared)
                    if prepared.must_confirm
                        && !store.has_consent(self.assignment.resumption.run.key, &call.step)? =>
                {
                    return Ok(Err(
                        "a `confirm` rule has come to cover the step since it began, so it was not called".into()
                    ));
                }
                Ok(prepared) => drop(self.prepared.insert(call.step.clone(), prepared)),
                Err(Obstacle::Failed(error)) => return Ok(Err(error.into())),
                Err(Obstacle::Unanswered) => {}
            }
        }
        let is_large =
            |prepared: &Prepared| matches!(&prepared.resolved, Resolved::Once(args) if args.size() > KEPT_BYTES);
        if self.prepared.get(&call.step).is_some_and(|prepared| is_large(prepared) && prepared.confirm_reason.is_none())
            && let Some(Prepared { resolved: Resolved::Once(args), .. }) = self.prepared.remove(&call.step)
        {
            return Ok(Ok(args));
        }
        let args = self.prepared.get(&call.step).and_then(|prepared| prepared.resolved.call(call.element));
        Ok(args.cloned().ok_or_else(|| "the step's values are no longer what they were".into()))
    }

    /// Refuses an output with which those of a `for_each` could no longer be read as one list.
    pub fn admit(&mut self, store: &Store, machine: &Run, call: &CallId, result: CallResult) -> Result<CallResult> {
        let (Ok(output), Some(progress)) = (&result, machine.progress(&call.step).filter(|step| step.each)) else {
            return Ok(result);
        };
        let bytes = match self.gathered.entry(call.step.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(first) => first.insert(store.output_bytes(progress)?),
        };
        *bytes += output.value.size();
        Ok(if *bytes > STEP_OUTPUT_BYTES { Err(CallError::Unknown(too_much_output())) } else { result })
    }

    pub fn end_transaction(&mut self) {
        self.loaded = Loaded::default();
    }

    pub fn forget(&mut self, id: &str) {
        self.prepared.remove(id);
        self.gathered.remove(id);
    }

    fn prepare(&mut self, store: &Store, machine: &Run, id: &str) -> Result<Result<Prepared, Obstacle>> {
        let Assignment { resumption, inputs, toolbox, policy, reviews_writes, coverage, .. } = self.assignment;
        let plan = self.plan;
        let Some(step) = self.step(id) else {
            return Ok(Err(Obstacle::Failed(format!("the plan has no step `{id}`"))));
        };
        let answers = store.answers_to(resumption.run.key, step)?;
        let (omissions, mut fault) = (omissions(step, |id| self.step(id), machine), None);
        let mut lookup = |reference: &Reference| {
            self.loaded.output(store, machine, reference, Some(toolbox.secrets())).unwrap_or_else(|error| {
                fault = Some(error);
                None
            })
        };
        let terms = Terms {
            inputs,
            zone: TimeZone::system,
            policy,
            unattended: resumption.unattended || coverage.previewed.contains(id),
            reviews_writes: *reviews_writes,
            respell: Some(&|args| toolbox.with_project_paths(args)),
        };
        Ok(match (prepare::prepare(step, plan.tool(step), &answers, &omissions, &terms, &mut lookup), fault) {
            (_, Some(NotLoaded::Store(error))) => return Err(error),
            (_, Some(NotLoaded::SecretIsGone(cause))) => Err(Obstacle::Failed(cause)),
            (Err(Obstacle::Failed(error)), _) => Err(Obstacle::Failed(toolbox.secrets().hide(&error))),
            (prepared, _) => prepared,
        })
    }
}

fn steps_of(plan: &Plan) -> HashMap<&str, &Step> {
    plan.steps().iter().map(|step| (step.id.as_str(), step)).collect()
}

fn too_much_output() -> String {
    format!("the outputs of the step's calls are over the limit of {} MiB", STEP_OUTPUT_BYTES >> 20)
}
