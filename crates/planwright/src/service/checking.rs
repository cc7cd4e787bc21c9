//! From a draft to a run that awaits approval.

use std::collections::{BTreeSet, HashMap};

use planwright_core::basis::Basis;
use planwright_core::check::{Inputs, Plan, check_read};
use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::plan::Draft;
use planwright_core::run::{Limits, StepState};
use planwright_core::text::{clip, count};
use planwright_runtime::runner;
use planwright_runtime::sources::{Freshness, Wanted};
use planwright_runtime::store::news::Item;
use planwright_runtime::store::{RunSummary, Setup, Subject, SubmissionKey};
use serde_json::json;

use super::Service;
use crate::error::{Error, Kind};

const DEFAULT_JOBS: usize = 16;

pub type Herald = Box<dyn FnOnce(&str) -> Vec<Item> + Send>;

/// A plan with all that it needs to be put to a person.
pub struct Submission {
    pub plan: Plan,
    pub inputs: Inputs,
    /// Whether a person's verdict says anything about the plan, which it does not if no one looked.
    pub teaches: bool,
    /// The plan's approval will also cover destructive steps whose values are not known yet.
    pub unattended: bool,
    pub by_agent: bool,
    pub key: Option<SubmissionKey>,
    /// A dialect's own news of the run with this id, which come before the request for approval.
    pub herald: Option<Herald>,
    /// A task, a name, and the step whose output later turns of that task know by it.
    pub names: Vec<[String; 3]>,
    /// Instead of the settings' time, for requests about single steps.
    pub step_expiry: Option<std::time::Duration>,
}

impl Service {
    /// Checks against the tools as they were last listed, and so may start no server.
    pub async fn check(&self, read: (Draft, Diagnostics)) -> Result<Plan, Error> {
        self.check_with(read, Freshness::Cached).await
    }

    /// Checks against the live definitions of the servers that the plan uses. The others are not started.
    pub async fn check_live(&self, read: (Draft, Diagnostics)) -> Result<Plan, Error> {
        self.check_with(read, Freshness::Live).await
    }

    async fn check_with(&self, (draft, mut faults): (Draft, Diagnostics), freshness: Freshness) -> Result<Plan, Error> {
        let names: Vec<&str> =
            draft.steps.iter().map(|step| step.tool.as_str()).collect::<BTreeSet<_>>().into_iter().collect();
        let mut catalog = self.list(Wanted::Tools(&names), freshness).await?.catalog.clone();
        if names.iter().any(|name| catalog.get(name).is_none()) {
            // The tool may be newer than the cached list; and if it is misspelt, its closest name may be on any server.
            self.list(Wanted::Tools(&names), Freshness::Live).await?;
            catalog = self.catalog(Freshness::Cached).await?;
        }
        self.check_earlier_runs(&draft, &mut faults)?;
        Ok(check_read(draft, faults, &catalog, &self.settings.policy)?)
    }

    fn check_earlier_runs(&self, draft: &Draft, faults: &mut Diagnostics) -> Result<(), Error> {
        let mut earlier = HashMap::new();
        for (at, step) in draft.steps.iter().enumerate() {
            for (path, reference) in step.references().into_iter().filter(|(_, reference)| reference.default.is_none())
            {
                let Some(id) = &reference.run else { continue };
                if !earlier.contains_key(id) {
                    let found = match self.find_run(id) {
                        Ok(run) if run.id == *id => Some(self.store()?.machine(run.key)?),
                        Err(error) if error.kind() != Kind::NotFound => return Err(error),
                        _ => None,
                    };
                    earlier.insert(id, found);
                }
                let message = match earlier[id].as_ref().map(|run| run.progress(&reference.step)) {
                    Some(Some(progress)) if progress.state == StepState::Succeeded => continue,
                    Some(Some(progress)) => format!(
                        "the step `{}` of the run `{id}` has no output: it is {}",
                        reference.step,
                        progress.status()
                    ),
                    Some(None) => format!("the run `{id}` has no step `{}`", reference.step),
                    None => format!("there is no run `{id}`"),
                };
                faults.error(
                    Code::BadReference,
                    &format!("/steps/{at}{path}/run"),
                    message,
                    "`planwright runs` lists the runs, and `show` their steps",
                );
            }
        }
        Ok(())
    }

    pub fn digest(&self, plan: &Plan) -> String {
        Basis::of(plan, &self.settings.policy).digest()
    }

    pub fn prepare(&self, plan: Plan, inputs: &Inputs, allow_gaps: bool) -> Result<Submission, Error> {
        let gaps = &plan.draft().gaps;
        if !gaps.is_empty() && !allow_gaps {
            let message =
                format!("no tool covers {} of the request; `--allow-gaps` runs the rest", count(gaps.len(), "part"));
            return Err(Error::new(Kind::Gaps, message).with("gaps", gaps));
        }
        let inputs = plan.bind_inputs(inputs)?;
        Ok(Submission {
            plan,
            inputs,
            teaches: self.uses_memory(),
            unattended: false,
            by_agent: false,
            key: None,
            herald: None,
            names: Vec::new(),
            step_expiry: None,
        })
    }

    pub fn refuse_secrets(&self, text: &str, holder: &str) -> Result<(), Error> {
        self.secrets.find_in(text).map_or(Ok(()), |name| {
            let advice = "let the tool read it from the environment, or from its source's settings";
            Err(Error::bad_input(format!("{holder} holds the secret `{name}`, which must not be stored; {advice}")))
        })
    }

    pub(super) fn limits(&self, jobs: Option<usize>) -> Limits {
        let jobs = jobs.or(self.settings.jobs.map(Into::into)).unwrap_or(DEFAULT_JOBS);
        Limits { jobs, queues: self.toolbox.get().map(|toolbox| toolbox.queue_limits()).unwrap_or_default() }
    }

    /// The run that the key has already made.
    pub fn submitted(&self, key: &SubmissionKey) -> Result<Option<RunSummary>, Error> {
        match self.store()?.submitted(&key.name)? {
            Some((run, fingerprint)) if fingerprint == key.fingerprint => Ok(Some(self.store()?.summary(run)?)),
            Some(_) => Err(Error::new(Kind::Conflict, "the key has already been used for another submission")),
            None => Ok(None),
        }
    }

    pub fn submit(
        &self,
        Submission { plan, inputs, teaches, unattended, by_agent, key, herald, names, step_expiry }: Submission,
    ) -> Result<RunSummary, Error> {
        self.refuse_secrets(&json!([&plan, &inputs]).to_string(), "the plan")?;
        let title = match (plan.draft().request.as_str(), plan.steps()) {
            ("", [only]) => only.tool.clone(),
            ("", [first, rest @ ..]) => format!("{} and {}", first.tool, count(rest.len(), "more step")),
            (request, _) => clip(request, 200).into_owned(),
        };
        let setup = Setup {
            project: self.options.project.clone(),
            tools: self.locations.clone(),
            config: self.options.config.clone(),
            unattended,
            teaches,
            model: self.options.model.clone(),
            max_tokens: self.options.max_tokens,
            by_agent,
            plan_expiry_ms: self.settings.consent_timeout.map(|time| time.as_millis() as u64),
            step_expiry_ms: step_expiry.or(self.settings.consent_timeout).map(|time| time.as_millis() as u64),
            code: self.options.code.clone(),
        };
        let (basis, limits) = (Basis::of(&plan, &self.settings.policy), self.limits(None));
        let store = self.store()?;
        store.transaction(|| {
            if let Some(earlier) = key.as_ref().map(|key| self.submitted(key)).transpose()?.flatten() {
                return Ok(earlier);
            }
            let run = runner::submit(store, &title, &plan, &inputs, &setup, limits)?;
            herald
                .into_iter()
                .flat_map(|herald| herald(&run.id))
                .try_for_each(|item| store.announce(Some(run.key), &item))?;
            store.ask_consent(run.key, &Subject::Plan { basis, inputs, changes: Vec::new(), revision: None })?;
            names.iter().try_for_each(|[task, name, step]| store.name_output(task, name, run.key, step))?;
            key.iter().try_for_each(|key| store.note_submission(key, run.key))?;
            Ok(run)
        })
    }
}
