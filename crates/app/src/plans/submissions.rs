//! From a checked plan to a stored run that awaits approval.

use std::path::Path;
use std::sync::Arc;

use planwright_core::approval::{Subject, SubmissionKey};
use planwright_core::check::{Inputs, Plan, TIMES};
use planwright_core::digest::{ApprovalSnapshot, digest_of};
use planwright_core::run::Run;
use planwright_core::text::{clip, count};
use planwright_engine::driver::RunError;
use planwright_engine::store::event_log::Item;
use planwright_engine::store::{RunSummary, Setup};
use planwright_tools::system;
use serde_json::{Value, json};

use crate::error::conflict;
use crate::runs::{Runs, Stakes, time};
use crate::{Config, Error, Host, Kind, Tools};

pub type InitialEvents = Box<dyn FnOnce(&str) -> Vec<Item> + Send>;

/// A step whose output the later turns of a conversation know by a name.
pub struct NamedOutput {
    pub conversation: String,
    pub name: String,
    pub step: String,
}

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
    /// Outside tools' writes ask with their real values. A caller that has gates of its own turns it off.
    pub reviews_writes: bool,
    pub by_agent: bool,
    pub key: Option<SubmissionKey>,
    /// An extension's own events for the run with this id, which come before the request for approval.
    pub initial_events: Option<InitialEvents>,
    pub names: Vec<NamedOutput>,
    /// Instead of the settings' time, for requests about single steps.
    pub step_expiry: Option<std::time::Duration>,
}

pub struct Submissions {
    pub(super) host: Arc<Host>,
    pub(super) config: Arc<Config>,
    pub(super) tools: Arc<Tools>,
    pub(super) runs: Arc<Runs>,
    pub(super) stakes: Arc<Stakes>,
}

impl Submissions {
    pub(crate) fn new(
        host: Arc<Host>,
        config: Arc<Config>,
        tools: Arc<Tools>,
        runs: Arc<Runs>,
        stakes: Arc<Stakes>,
    ) -> Self {
        Self { host, config, tools, runs, stakes }
    }

    pub fn prepare(&self, plan: Plan, inputs: &Inputs, allow_gaps: bool) -> Result<Submission, Error> {
        self.prepare_file(plan, None, inputs, allow_gaps)
    }

    /// The times that the plan uses, unless they are given.
    fn times(&self, plan: &Plan, series: &str) -> Result<Inputs, Error> {
        let declared = &plan.draft().inputs;
        let seconds = |at: u64| time(at / 1000 * 1000);
        let last = declared.get(TIMES[2]).map(|schema| {
            Ok::<_, Error>(
                match self.host.existing_driver()?.map(|driver| driver.last_success(series)).transpose()?.flatten() {
                    Some(at) => seconds(at).into(),
                    None => schema.get("default").cloned().unwrap_or_else(|| time(0).into()),
                },
            )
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
            return Err(Error::new(Kind::Gaps, message).with_gaps(gaps));
        }
        let place = file.map(|file| file.canonicalize().unwrap_or(file.to_owned()));
        let request = Some(plan.draft().request.clone()).filter(|request| file.is_none() && !request.is_empty());
        let lineage =
            place.map(|place| place.strip_prefix(self.config.project()).unwrap_or(&place).display().to_string());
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
            teaches: self.config.uses_memory(),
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
        self.host.refuse_secrets(&serde_json::to_string(&(plan, inputs)).unwrap_or_default(), "the plan")
    }

    /// The run that the key has already made.
    pub fn submitted(&self, key: &SubmissionKey) -> Result<Option<RunSummary>, Error> {
        match self.host.driver()?.submitted(key)? {
            Some((run, _)) if !self.host.store()?.has_run(run)? => {
                Err(Error::new(Kind::Conflict, "the key was used by a run that has since been pruned"))
            }
            Some((run, fingerprint)) if fingerprint == key.fingerprint => Ok(Some(self.host.store()?.summary(run)?)),
            Some(_) => Err(Error::new(
                Kind::Conflict,
                "the key has already been used with other inputs, or another version of the plan",
            )),
            None => Ok(None),
        }
    }

    pub(crate) fn setup_for(&self, submission: &Submission) -> Setup {
        let (options, settings) = (&self.config.options, &self.config.settings);
        let Submission { plan, inputs, unattended, .. } = submission;
        Setup {
            project: options.project.clone(),
            tools: self.config.locations.clone(),
            config: options.config.clone(),
            unattended: *unattended,
            reviews_writes: submission.reviews_writes,
            teaches: submission.teaches,
            without_memory: !self.config.uses_memory(),
            model: options.model.clone(),
            max_tokens: options.max_tokens,
            by_agent: submission.by_agent,
            plan_name: submission.plan_name.clone(),
            notifies: settings.notify.is_some(),
            series: Some(submission.series.clone()),
            plan_expiry_ms: settings.consent_timeout.map(|time| time.as_millis() as u64),
            step_expiry_ms: submission.step_expiry.or(settings.consent_timeout).map(|time| time.as_millis() as u64),
            creates: if *unattended { Vec::new() } else { self.stakes.files_to_create(plan, inputs) },
            key: submission.key_text.clone(),
            edits: Vec::new(),
            flags: options.flags.clone(),
        }
    }

    pub fn submit(&self, submission: Submission) -> Result<RunSummary, Error> {
        self.refuse_secrets_in(&submission.plan, &submission.inputs)?;
        let (setup, title) = (self.setup_for(&submission), submission.title());
        let Submission { plan, inputs, key, .. } = submission;
        let subject = Subject::plan(
            ApprovalSnapshot::of(&plan, &self.config.settings.policy),
            inputs.clone(),
            submission.changes,
        );
        let (driver, machine) =
            (self.host.driver()?, Run::new(setup.specs_of(&plan), self.tools.limits(None)).map_err(RunError::from)?);
        let insert = |id: &str| {
            let store = driver.store();
            let run = store.insert_run(id, &title, &plan, &inputs, &setup, &machine)?;
            for item in submission.initial_events.map(|events_of| events_of(id)).unwrap_or_default() {
                store.announce(Some(run.key), &item)?;
            }
            store.ask_consent(run.key, &subject)?;
            for NamedOutput { conversation, name, step } in &submission.names {
                store.name_output(conversation, name, run.key, step)?;
            }
            key.iter().try_for_each(|key| store.note_submission(key, run.key))?;
            Ok(run)
        };
        let run = match (driver.submit(&plan, key.as_ref(), Box::new(insert))?, &key) {
            (None, Some(key)) => self.submitted(key)?,
            (made, _) => made,
        };
        let run = run.ok_or_else(|| conflict("the run's id is taken; try again".to_owned()))?;
        self.runs.touch(&run);
        Ok(run)
    }
}

impl Submission {
    pub(crate) fn title(&self) -> String {
        let request = Some(self.plan.draft().request.as_str()).filter(|request| !request.is_empty());
        match (request.or(self.plan_name.as_deref()).unwrap_or_default(), self.plan.steps()) {
            ("", [only]) => only.tool.clone(),
            ("", [first, rest @ ..]) => format!("{} and {}", first.tool, count(rest.len(), "more step")),
            (words, _) => clip(words, 200).into_owned(),
        }
    }
}
