//! A step's real values. The workflow works them out where it can see all that they come from, and a worker otherwise.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use planwright_core::output::{Output, size_of};
use planwright_core::plan::{Answers, Draft, Reference, Step};
use planwright_core::policy::Policy;
use planwright_core::prepare::{self, Obstacle, Terms};
use planwright_core::resolve::Resolved;
use planwright_core::run::{CallId, Change, StepState};
use planwright_core::tool::Tool;
use planwright_runtime::remote::Kept;
use serde_json::{Value, json};

use super::{Driver, Errand};
use crate::tasks::{Given, Job, Judged, Material, ResolveTask};
use crate::wire::Packed;

/// Larger arguments travel as what they are made from, which is never more than the run holds.
const ARGUMENT_BYTES: usize = 256 << 10;

/// What the approval covers.
pub(super) struct Approved {
    steps: HashMap<String, Step>,
    /// Each with the digest of its definition.
    tools: BTreeMap<String, (String, Tool)>,
    policy: Policy,
    /// The calls of the steps that have begun, so that a `for_each` is worked out once.
    calls: HashMap<String, Resolved>,
    /// For each step that is about to ask for consent, the reason and the calls to show.
    pub doubts: HashMap<String, (String, Vec<Value>)>,
}

impl Approved {
    pub fn new(draft: Draft, tools: BTreeMap<String, (String, Tool)>, policy: Policy) -> Self {
        let steps = draft.steps.into_iter().map(|step| (step.id.clone(), step)).collect();
        Self { steps, tools, policy, calls: HashMap::new(), doubts: HashMap::new() }
    }

    pub fn tool(&self, step: &str) -> &(String, Tool) {
        &self.tools[&self.steps[step].tool]
    }
}

type Seen = HashMap<String, Option<Arc<Output>>>;

/// `None` if any of it is in the output store or holds a secret.
fn seen(given: &BTreeMap<String, Given>) -> Option<Seen> {
    let read = |kept: &Kept| Kept::read(kept.inline_text().filter(|_| kept.secrets.is_empty())?);
    let whole = |(step, given): (&String, &Given)| {
        Some((step.clone(), given.join(given.outputs.iter().map(read).collect::<Option<_>>()?)))
    };
    given.iter().map(whole).collect()
}

impl Driver {
    fn given(&self, step: &str) -> BTreeMap<String, Given> {
        let of_step = |from: &Reference| {
            let progress =
                self.machine.progress(&from.step).filter(|progress| progress.state == StepState::Succeeded)?;
            let outputs = progress.outputs().map(|at| self.image.outputs.get(at.0.parse::<usize>().ok()?).cloned());
            Some((from.step.clone(), Given { each: progress.each, outputs: outputs.collect::<Option<_>>()? }))
        };
        self.approved.steps[step].references().into_iter().filter_map(|(_, from)| of_step(from)).collect()
    }

    fn answers(&self, step: &str) -> Answers {
        self.image.answers.get(step).cloned().unwrap_or_default()
    }

    fn material(&self, step: &str) -> Material {
        Material {
            step: json!(self.approved.steps[step]),
            tool: self.approved.tool(step).1.clone(),
            answers: self.answers(step),
            inputs: self.image.inputs.clone(),
            given: self.given(step),
        }
    }

    /// `None` if a worker has been asked.
    pub(super) fn resolve(&mut self, step: &str) -> Option<Judged> {
        let (policy, unattended) = (&self.approved.policy, self.image.setup.unattended || self.image.is_unattended);
        // A rule about a path holds for every spelling of it, which only the worker's disk can tell.
        let Some(seen) = seen(&self.given(step)).filter(|_| !policy.has_rules_on_arguments()) else {
            let task = Packed::of(&ResolveTask { material: self.material(step), policy: policy.clone(), unattended });
            return self
                .order(step, Errand::Resolve(step.to_owned(), self.resolutions[step]), task)
                .err()
                .map(Judged::failed);
        };
        let terms = Terms { inputs: &self.image.inputs, policy, unattended, respell: None };
        let (written, tool) = (&self.approved.steps[step], &self.approved.tool(step).1);
        let prepared =
            prepare::prepare(written, tool, &self.answers(step), &terms, &mut |from| seen.get(&from.step)?.clone());
        Some(Judged::of(prepared, <[Value]>::to_vec))
    }

    pub(super) fn job(&mut self, call: &CallId) -> Result<Job, String> {
        let step = &call.step;
        if !self.approved.calls.contains_key(step)
            && let Some(seen) = seen(&self.given(step))
        {
            let (written, tool) = (&self.approved.steps[step], &self.approved.tool(step).1);
            let values = prepare::values(written, tool, &self.answers(step), &self.image.inputs, &mut |from| {
                seen.get(&from.step)?.clone()
            });
            self.approved.calls.insert(step.clone(), values.map_err(Obstacle::into_message)?);
        }
        let args = self.approved.calls.get(step).and_then(|resolved| resolved.calls().get(call.element));
        Ok(match args.filter(|args| size_of(args) <= ARGUMENT_BYTES) {
            Some(args) => Job::Args(args.clone()),
            None => Job::Derive(Box::new(self.material(step))),
        })
    }

    pub(super) fn forget_ended_steps(&mut self) {
        for change in self.machine.take_changes() {
            let state = self.machine.snapshot();
            if let Change::Step(at) = change
                && state.progress[at].state.has_ended()
            {
                self.approved.calls.remove(&state.specs[at].id);
            }
        }
    }
}
