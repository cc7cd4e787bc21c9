//! A step's real values. The workflow works them out where it can see all that they come from, and a worker otherwise.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use planwright_core::approval::{Upstream, name_records, upstream_of};
use planwright_core::output::Output;
use planwright_core::plan::{Answers, Reference, Step};
use planwright_core::prepare::{self, Obstacle, Terms};
use planwright_core::resolve::{Omission, omissions};
use planwright_core::run::{CallId, Change};
use planwright_core::spares::call_digests;
use planwright_core::time::utc;
use serde_json::json;

use super::{Activity, Coordinator};
use crate::state::{Given, StoredOutput, name_of};
use crate::tasks::{Earlier, Job, Judged, Material, ResolveTask};
use crate::wire::Packed;

/// Larger arguments travel as what they are made from, which is never more than the run holds.
const ARGUMENT_BYTES: usize = 256 << 10;

type Seen = HashMap<String, Option<Arc<Output>>>;

/// `None` if any of it is in the output store or holds a secret.
fn seen(given: &BTreeMap<String, Given>) -> Option<Seen> {
    let read = |stored: &StoredOutput| StoredOutput::read(stored.inline_text().filter(|_| stored.secrets.is_empty())?);
    let whole = |(step, given): (&String, &Given)| {
        Some((step.clone(), given.join(given.outputs.iter().map(read).collect::<Option<_>>()?)))
    };
    given.iter().map(whole).collect()
}

/// With placeholders for its secrets. `None` if any of it is in the output store.
fn shown(earlier: &Earlier) -> Option<Upstream> {
    earlier.with(
        earlier.given.outputs.iter().map(|stored| StoredOutput::read(stored.inline_text()?)).collect::<Option<_>>()?,
    )
}

impl Coordinator {
    fn given_by(&self, step: &str, partial: bool) -> Option<Given> {
        Given::by(self.machine.progress(step)?, &self.state.outputs, partial)
    }

    fn given(&self, step: &str) -> BTreeMap<String, Given> {
        let given = |from: &Reference| match from.run {
            None => self.given_by(&from.step, from.partial),
            Some(_) => self.state.other_runs.get(&name_of(from)).cloned(),
        };
        let taken = self.approved.steps[step].references().into_iter();
        taken.filter_map(|(_, from)| Some((name_of(from), given(from)?))).collect()
    }

    /// A step that is judged a second time has got its spare calls back already.
    fn wants_digests(&self, step: &str) -> bool {
        !self.spares.is_empty() && !self.approved.insists.contains_key(step)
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
        self.state.answers.get(step).cloned().unwrap_or_default()
    }

    fn material(&self, step: &str) -> Material {
        Material {
            step: json!(self.approved.steps[step]),
            tool: self.approved.tool(step).1.clone(),
            answers: self.answers(step),
            inputs: self.state.inputs.clone(),
            given: self.given(step),
            omissions: self.omissions(step),
        }
    }

    /// `None` if a worker has been asked.
    pub(super) fn judge_or_order(&mut self, step: &str) -> Option<Judged> {
        let unattended =
            self.state.setup.unattended || self.state.is_unattended || self.approved.coverage.previewed.contains(step);
        if let Some(judged) = self.judge(step, unattended) {
            return Some(judged);
        }
        let task = Packed::of(&ResolveTask {
            material: self.material(step),
            policy: self.approved.policy.clone(),
            unattended,
            reviews_writes: self.state.setup.reviews_writes,
            upstream: self.upstream(step),
            wants_digests: self.wants_digests(step),
            insists: self.approved.insists.get(step).cloned(),
        });
        self.order(step, Activity::Resolve(step.to_owned(), self.resolutions[step]), task).err().map(Judged::failed)
    }

    /// `None` if it takes a worker.
    fn judge(&self, step: &str, unattended: bool) -> Option<Judged> {
        let (policy, reviews_writes) = (&self.approved.policy, self.state.setup.reviews_writes);
        // A rule about a path holds for every spelling of it, which only the worker's disk can tell.
        let seen = seen(&self.given(step)).filter(|_| !policy.has_rules_on_arguments())?;
        let terms = Terms { inputs: &self.state.inputs, zone: utc, policy, unattended, reviews_writes, respell: None };
        let (written, tool) = (&self.approved.steps[step], &self.approved.tool(step).1);
        let (answers, omissions) = (self.answers(step), self.omissions(step));
        let prepared = prepare::prepare(written, tool, &answers, &omissions, &terms, &mut |from| {
            seen.get(&name_of(from))?.clone()
        });
        let digests = prepared
            .as_ref()
            .ok()
            .filter(|_| self.wants_digests(step))
            .map(|prepared| call_digests(tool, &prepared.resolved));
        let judged = Judged::of(prepared, self.approved.insists.get(step).cloned(), <[_]>::to_vec);
        let judged = Judged { digests: digests.unwrap_or_default(), ..judged };
        if judged.to_confirm.is_none() {
            return Some(judged);
        }
        let upstream: Vec<Upstream> = self.upstream(step).iter().map(shown).collect::<Option<_>>()?;
        Some(judged.named(|calls| name_records(written, tool, calls, &upstream)))
    }

    pub(super) fn job(&mut self, call: &CallId) -> Result<Job, Obstacle> {
        let step = &call.step;
        if !self.approved.calls.contains_key(step)
            && let Some(seen) = seen(&self.given(step))
        {
            let (written, tool) = (&self.approved.steps[step], &self.approved.tool(step).1);
            let (answers, omissions) = (self.answers(step), self.omissions(step));
            let values = prepare::values(written, tool, &answers, &omissions, &self.state.inputs, utc, &mut |from| {
                seen.get(&name_of(from))?.clone()
            });
            self.approved.calls.insert(step.clone(), values?);
        }
        let args = self.approved.calls.get(step).and_then(|resolved| resolved.call(call.element));
        Ok(match args.filter(|args| args.size() <= ARGUMENT_BYTES) {
            Some(args) => Job::Args(args.to_value().map_err(|error| Obstacle::Failed(error.to_string()))?),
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
