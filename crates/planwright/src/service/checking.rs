//! From a draft to a run that awaits approval.

use std::collections::HashMap;
use std::path::Path;

use planwright_core::check::{Inputs, Plan, TIMES, check_read, tools_reached};
use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::digest::{ApprovalSnapshot, digest_of};
use planwright_core::plan::Draft;
use planwright_core::run::{Limits, StepState};
use planwright_core::text::{clip, count};
use planwright_engine::runner;
use planwright_engine::store::news::Item;
use planwright_engine::store::{RunSummary, Setup, Subject, SubmissionKey};
use planwright_tools::sources::{Freshness, Wanted};
use planwright_tools::system::{self, new_id};
use serde_json::{Value, json};

use super::{Service, time};
use crate::error::{Error, Kind};

const DEFAULT_JOBS: usize = 16;

pub type InitialEvents = Box<dyn FnOnce(&str) -> Vec<Item> + Send>;

/// A plan with all that it needs to be put to a person.
pub struct Submission {
    pub plan: Plan,
    pub inputs: Inputs,
    /// The request, if the plan was just made for it and not read from a file.
    pub request: Option<String>,
    /// The inputs that were given or have defaults, without the times of the run.
    pub chosen: Inputs,
    /// As `--key`, from which `key` was made.
    pub key_text: Option<String>,
    pub plan_name: Option<String>,
    pub series: String,
    /// How it differs from what an earlier approval covered.
    pub changes: Vec<String>,
    /// Whether a person's verdict says anything about the plan, which it does not if no one looked.
    pub teaches: bool,
    /// The plan's approval will also cover steps whose values are not known yet.
    pub unattended: bool,
    /// Outside tools' writes ask with their real values. A dialect that has gates of its own turns it off.
    pub reviews_writes: bool,
    pub by_agent: bool,
    pub key: Option<SubmissionKey>,
    /// A dialect's own news of the run with this id, which come before the request for approval.
    pub initial_events: Option<InitialEvents>,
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
        let reached =
            tools_reached(&draft, &self.toolbox().await?.list(Wanted::Tools(&[]), Freshness::Cached).await.catalog);
        let names: Vec<&str> = reached.iter().map(String::as_str).collect();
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
                    Some(Some(progress)) if reference.partial && progress.state.has_ended() => continue,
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
        ApprovalSnapshot::of(plan, &self.settings.policy).digest()
    }

    pub fn prepare(&self, plan: Plan, inputs: &Inputs, allow_gaps: bool) -> Result<Submission, Error> {
        self.prepare_file(plan, None, inputs, allow_gaps)
    }

    /// The times that the plan uses, unless they are given.
    fn times(&self, plan: &Plan, series: &str) -> Result<Inputs, Error> {
        let declared = &plan.draft().inputs;
        let seconds = |at: u64| time(at / 1000 * 1000);
        let last = declared.get(TIMES[2]).map(|schema| {
            Ok::<_, Error>(match self.last_success(series)? {
                Some(at) => seconds(at).into(),
                None => schema.get("default").cloned().unwrap_or_else(|| time(0).into()),
            })
        });
        let values = [
            Some(seconds(system::planning_time().as_millisecond() as u64).into()),
            // Finding the time zone reads a whole folder of them.
            declared.contains_key(TIMES[1]).then(|| system::local_time().date().to_string().into()),
            last.transpose()?,
        ];
        Ok(TIMES
            .into_iter()
            .zip(values)
            .filter(|(name, _)| declared.contains_key(*name))
            .filter_map(|(name, value)| Some((name.to_owned(), value?)))
            .collect())
    }

    fn last_success(&self, series: &str) -> Result<Option<u64>, Error> {
        if let Some(link) = self.link()? {
            return link.last_success(series);
        }
        Ok(self.existing_store()?.map(|store| store.last_success(series)).transpose()?.flatten())
    }

    /// A plan from a `file` keeps its last success when it is edited. For a key, a plan is its steps, wherever they lie.
    pub fn prepare_file(
        &self,
        plan: Plan,
        file: Option<&Path>,
        given: &Inputs,
        allow_gaps: bool,
    ) -> Result<Submission, Error> {
        let gaps = &plan.draft().gaps;
        if !gaps.is_empty() && !allow_gaps {
            let message =
                format!("no tool covers {} of the request; `--allow-gaps` runs the rest", count(gaps.len(), "part"));
            return Err(Error::new(Kind::Gaps, message).with("gaps", gaps));
        }
        let place = file.map(|file| file.canonicalize().unwrap_or(file.to_owned()));
        let request = Some(plan.draft().request.clone()).filter(|request| file.is_none() && !request.is_empty());
        let lineage = place.map(|place| place.strip_prefix(self.project()).unwrap_or(&place).display().to_string());
        let lineage = lineage.or(request.clone()).unwrap_or_else(|| digest_of(json!(plan.steps())));
        let chosen = |(name, schema): (&String, &Value)| {
            Some((
                name.clone(),
                given.get(name).or(schema.get("default").filter(|_| !TIMES.contains(&name.as_str())))?.clone(),
            ))
        };
        let chosen: Inputs = plan.draft().inputs.iter().filter_map(chosen).collect();
        let series = digest_of(json!([lineage, chosen]));
        let inputs = plan.bind_inputs(&self.times(&plan, &series)?.into_iter().chain(given.clone()).collect())?;
        let plan_name = file.and_then(Path::file_stem).map(|stem| stem.to_string_lossy().into_owned());
        Ok(Submission {
            plan,
            inputs,
            request,
            chosen,
            key_text: None,
            plan_name,
            series,
            changes: Vec::new(),
            teaches: self.uses_memory(),
            unattended: false,
            reviews_writes: true,
            by_agent: false,
            key: None,
            initial_events: None,
            names: Vec::new(),
            step_expiry: None,
        })
    }

    pub fn refuse_secrets_in(&self, plan: &Plan, inputs: &Inputs) -> Result<(), Error> {
        self.refuse_secrets(&serde_json::to_string(&(plan, inputs)).unwrap_or_default(), "the plan")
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
        let earlier = match self.link()? {
            Some(link) => link.submitted(key)?,
            None => self.store()?.submitted(&key.name)?,
        };
        match earlier {
            Some((run, _)) if !self.store()?.has_run(run)? => {
                Err(Error::new(Kind::Conflict, "the key was used by a run that has since been pruned"))
            }
            Some((run, fingerprint)) if fingerprint == key.fingerprint => Ok(Some(self.store()?.summary(run)?)),
            Some(_) => Err(Error::new(
                Kind::Conflict,
                "the key has already been used with other inputs, or another version of the plan",
            )),
            None => Ok(None),
        }
    }

    pub fn submit(
        &self,
        Submission {
            plan,
            inputs,
            request: _,
            chosen: _,
            key_text,
            plan_name,
            series,
            changes,
            teaches,
            unattended,
            reviews_writes,
            by_agent,
            key,
            initial_events,
            names,
            step_expiry,
        }: Submission,
    ) -> Result<RunSummary, Error> {
        self.refuse_secrets_in(&plan, &inputs)?;
        let title = match (
            Some(plan.draft().request.as_str())
                .filter(|request| !request.is_empty())
                .or(plan_name.as_deref())
                .unwrap_or_default(),
            plan.steps(),
        ) {
            ("", [only]) => only.tool.clone(),
            ("", [first, rest @ ..]) => format!("{} and {}", first.tool, count(rest.len(), "more step")),
            (request, _) => clip(request, 200).into_owned(),
        };
        let setup = Setup {
            project: self.options.project.clone(),
            tools: self.locations.clone(),
            config: self.options.config.clone(),
            unattended,
            reviews_writes,
            teaches,
            without_memory: !self.uses_memory(),
            model: self.options.model.clone(),
            max_tokens: self.options.max_tokens,
            by_agent,
            plan_name,
            notifies: self.settings.notify.is_some(),
            series: Some(series),
            plan_expiry_ms: self.settings.consent_timeout.map(|time| time.as_millis() as u64),
            step_expiry_ms: step_expiry.or(self.settings.consent_timeout).map(|time| time.as_millis() as u64),
            creates: if unattended { Vec::new() } else { self.files_to_create(&plan, &inputs) },
            key: key_text,
            code: self.options.code.clone(),
        };
        let (snapshot, limits) = (ApprovalSnapshot::of(&plan, &self.settings.policy), self.limits(None));
        let store = self.store()?;
        let earlier = || key.as_ref().and_then(|key| self.submitted(key).transpose());
        let insert = |id: String| {
            let run = runner::submit(store, &id, &title, &plan, &inputs, &setup, limits)?;
            initial_events
                .into_iter()
                .flat_map(|initial_events| initial_events(&run.id))
                .try_for_each(|item| store.announce(Some(run.key), &item))?;
            store.ask_consent(
                run.key,
                &Subject::Plan { snapshot, inputs, changes, revision: None, preview: Vec::new() },
            )?;
            names.iter().try_for_each(|[task, name, step]| store.name_output(task, name, run.key, step))?;
            key.iter().try_for_each(|key| store.note_submission(key, run.key))?;
            Ok(run)
        };
        let run = match self.link()? {
            None => store.transaction(|| earlier().unwrap_or_else(|| insert(new_id("r", 8)))),
            Some(link) => earlier().unwrap_or_else(|| {
                let started = link.submit(&plan, key.as_ref(), || insert(super::temporal::run_id(key.as_ref())))?;
                started
                    .map(Ok)
                    .or_else(earlier)
                    .unwrap_or_else(|| Err(Error::new(Kind::Conflict, "the run's id is taken; try again")))
            }),
        };
        run.inspect(|run| self.touch(run))
    }
}
