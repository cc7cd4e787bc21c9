//! A step's real values. The workflow works them out where it can see all that they come from, and a worker otherwise.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use planwright_core::approval::{StepCalls, Upstream, name_records, upstream_of};
use planwright_core::digest::tool_digest;
use planwright_core::output::Output;
use planwright_core::plan::{self, Answers, Step};
use planwright_core::policy::Policy;
use planwright_core::prepare::{self, Obstacle, Terms};
use planwright_core::resolve::{Omission, Resolved, omissions};
use planwright_core::run::{CallId, Change, StepState};
use planwright_core::time::utc;
use planwright_core::tool::Tool;
use planwright_engine::remote::Kept;
use planwright_engine::store::Subject;
use serde_json::{Value, json};

use super::{Activity, Driver};
use crate::tasks::{Earlier, Given, Job, Judged, Material, ResolveTask};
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
    /// What to show of each step that is about to ask for consent.
    pub doubts: HashMap<String, StepCalls>,
}

impl Approved {
    pub fn of(plan: &Value, request: &Subject) -> Result<Self, String> {
        let Subject::Plan { snapshot, .. } = request else {
            return Err("the request is not about the plan".to_owned());
        };
        let (draft, faults) = plan::read(plan);
        if let Some(fault) = faults.errors.first() {
            return Err(format!("the run's plan is damaged: {fault}"));
        }
        let tool = |name: &String| snapshot.tool(name).map(|tool| (name.clone(), (tool_digest(&tool), tool)));
        let names: BTreeSet<&String> = draft.steps.iter().map(|step| &step.tool).collect();
        let tools = names.into_iter().map(tool).collect::<Option<_>>().ok_or("a tool's definition is missing")?;
        let policy = snapshot.policy().ok_or("the run's policy cannot be read")?;
        let steps = draft.steps.into_iter().map(|step| (step.id.clone(), step)).collect();
        Ok(Self { steps, tools, policy, calls: HashMap::new(), doubts: HashMap::new() })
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

/// With placeholders for its secrets. `None` if any of it is in the output store.
fn shown(earlier: &Earlier) -> Option<Upstream> {
    earlier.with(earlier.given.outputs.iter().map(|kept| Kept::read(kept.inline_text()?)).collect::<Option<_>>()?)
}

impl Driver {
    fn given_by(&self, step: &str, partial: bool) -> Option<Given> {
        let progress =
            self.machine.progress(step).filter(|progress| partial || progress.state == StepState::Succeeded)?;
        let outputs = progress.outputs().map(|at| self.image.outputs.get(at.0.parse::<usize>().ok()?).cloned());
        let left_out = if partial { Vec::new() } else { progress.left_out() };
        Some(Given { each: progress.each || partial, outputs: outputs.collect::<Option<_>>()?, left_out })
    }

    fn given(&self, step: &str) -> BTreeMap<String, Given> {
        let taken = self.approved.steps[step].references().into_iter();
        taken.filter_map(|(_, from)| Some((from.output_name(), self.given_by(&from.step, from.partial)?))).collect()
    }

    /// Nothing for a step that is not expected to ask.
    fn upstream(&self, step: &str) -> Vec<Earlier> {
        if self.machine.position(step).is_none_or(|at| !self.machine.snapshot().specs[at].may_ask) {
            return Vec::new();
        }
        let earlier = |step: &Step| {
            let computes = self.approved.tool(&step.id).1.computes();
            Some(Earlier { step: json!(step), computes, given: self.given_by(&step.id, false)? })
        };
        let steps = &self.approved.steps;
        upstream_of(&steps[step], |id| steps.get(id)).into_iter().filter_map(earlier).collect()
    }

    fn omissions(&self, step: &str) -> Vec<Omission> {
        omissions(&self.approved.steps[step], |id| self.approved.steps.get(id), &self.machine)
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
            omissions: self.omissions(step),
        }
    }

    /// `None` if a worker has been asked.
    pub(super) fn resolve(&mut self, step: &str) -> Option<Judged> {
        let unattended = self.image.setup.unattended || self.image.is_unattended;
        if let Some(judged) = self.judge(step, unattended) {
            return Some(judged);
        }
        let task = Packed::of(&ResolveTask {
            material: self.material(step),
            policy: self.approved.policy.clone(),
            unattended,
            reviews_writes: self.image.setup.reviews_writes,
            upstream: self.upstream(step),
        });
        self.order(step, Activity::Resolve(step.to_owned(), self.resolutions[step]), task).err().map(Judged::failed)
    }

    /// `None` if it takes a worker.
    fn judge(&self, step: &str, unattended: bool) -> Option<Judged> {
        let (policy, reviews_writes) = (&self.approved.policy, self.image.setup.reviews_writes);
        // A rule about a path holds for every spelling of it, which only the worker's disk can tell.
        let seen = seen(&self.given(step)).filter(|_| !policy.has_rules_on_arguments())?;
        let terms = Terms { inputs: &self.image.inputs, zone: utc, policy, unattended, reviews_writes, respell: None };
        let (written, tool) = (&self.approved.steps[step], &self.approved.tool(step).1);
        let (answers, omissions) = (self.answers(step), self.omissions(step));
        let prepared = prepare::prepare(written, tool, &answers, &omissions, &terms, &mut |from| {
            seen.get(&from.output_name())?.clone()
        });
        let judged = Judged::of(prepared, <[_]>::to_vec);
        if judged.doubt.is_none() {
            return Some(judged);
        }
        let upstream: Vec<Upstream> = self.upstream(step).iter().map(shown).collect::<Option<_>>()?;
        Some(judged.named(|calls| name_records(written, tool, calls, &upstream)))
    }

    pub(super) fn job(&mut self, call: &CallId) -> Result<Job, String> {
        let step = &call.step;
        if !self.approved.calls.contains_key(step)
            && let Some(seen) = seen(&self.given(step))
        {
            let (written, tool) = (&self.approved.steps[step], &self.approved.tool(step).1);
            let (answers, omissions) = (self.answers(step), self.omissions(step));
            let values = prepare::values(written, tool, &answers, &omissions, &self.image.inputs, utc, &mut |from| {
                seen.get(&from.output_name())?.clone()
            });
            self.approved.calls.insert(step.clone(), values.map_err(Obstacle::into_message)?);
        }
        let args = self.approved.calls.get(step).and_then(|resolved| resolved.call(call.element));
        Ok(match args.filter(|args| args.size() <= ARGUMENT_BYTES) {
            Some(args) => Job::Args(args.to_value()?),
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
