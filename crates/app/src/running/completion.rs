//! A language model completes a plan that has looked first. It is shown the shapes of the outputs, and no value.

use std::sync::Arc;

use planwright_core::check::Plan;
use planwright_core::plan::{Draft, Step};
use planwright_core::run::{Run, StepState};
use planwright_core::seen::shape_after;
use planwright_core::{jq, look};
use planwright_engine::store::RunKey;
use planwright_models::chat::{Model, Usage};
use planwright_planner::model::{Failure, Fate, Job, Occasion, Options, Situation, Strategy, Told, is_recall};
use planwright_planner::{CompletionError, Setting, is_in_doubt, listed_by};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::planning::Ready;
use crate::planning::continuing::CONTINUES;
use crate::{Error, Kind, Workspace};

/// After so many, the model has to do with what it has been shown.
const MOST_LOOKS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Completion<'a> {
    pub workspace: &'a Workspace,
    pub run: RunKey,
    pub plan: &'a Plan,
    pub look: &'a Step,
    pub machine: &'a Run,
    pub ready: &'a Ready,
    pub setting: Setting<'a>,
}

impl Completion<'_> {
    /// That of one call's output, and of all the step's calls together. Prose is a string.
    fn shape(&self, step: &Step, known: Option<&Value>) -> Result<Option<Value>, Error> {
        let (store, mut shape) = (self.workspace.host.store()?, None);
        for reference in self.machine.progress(&step.id).into_iter().flat_map(|progress| progress.outputs()).take(50) {
            let so_far = shape.as_ref().or(known).unwrap_or(&Value::Null);
            let wider = shape_after(so_far, &store.output(reference, None)?.value);
            shape = wider.or(shape).or(known.cloned()).or(Some(json!({"type": "string"})));
        }
        Ok(shape)
    }

    fn model(&self, name: &str) -> Result<Arc<Model>, Error> {
        self.workspace.models.admit(name)?;
        self.workspace.models.open(name)
    }

    /// `own` is the built-in planner's completion, given what strange words mean.
    pub async fn ask_if_needed(
        &self,
        name: &str,
        own: impl Fn(&[(String, String)]) -> Result<Draft, CompletionError>,
    ) -> Result<Draft, Error> {
        let first = own(&[]);
        if first.as_ref().is_ok_and(|draft| !draft.steps.iter().any(is_in_doubt)) {
            return first.map_err(|error| Error::bad_input(error.to_string()));
        }
        let model = self.model(name)?;
        let is_small = self.workspace.models.options(model.id()).strategy_for(&model).await == Strategy::Stepwise;
        let cause = match first {
            Ok(doubtful) if is_small => return Ok(doubtful),
            Ok(mut doubtful) => {
                return Ok(self.ask(name).await.unwrap_or_else(|error| {
                    let reason = format!("the built-in planner completed this plan, as a fallback: {error}");
                    self.workspace.host.front.warn(&reason);
                    doubtful.planner.get_or_insert_default().fallback = Some(error.to_string());
                    doubtful
                }));
            }
            Err(cause) => cause,
        };
        let after_cause = |error: Error| error.preceded_by(&format!("{cause}; the model was asked"));
        match &cause {
            _ if !is_small => self.ask(name).await.map_err(after_cause),
            CompletionError::Unclear { strange, .. } if !strange.is_empty() => {
                let request = look::argument(self.look, "request").unwrap_or_default();
                let (meanings, usage) = self
                    .metered(request, &model, async |mut job| job.meanings(strange).await)
                    .await
                    .map_err(after_cause)?;
                let mut completed = own(&meanings).map_err(|_| Error::bad_input(cause.to_string()))?;
                let notes = meanings.iter().map(|(word, label)| format!("the model took \"{word}\" as: {label}"));
                let details = &mut completed.planner.get_or_insert_default().details;
                details.shift_remove("unasked");
                details.extend([
                    ("model".to_owned(), name.into()),
                    ("usage".to_owned(), json!(usage)),
                    ("notes".to_owned(), notes.collect()),
                ]);
                Ok(completed)
            }
            _ => Err(Error::bad_input(cause.to_string())),
        }
    }

    /// Charges the run for a job. Also gives all that the plan has cost by now.
    async fn metered<T>(
        &self,
        request: &str,
        model: &Model,
        work: impl AsyncFnOnce(Job<'_>) -> Result<T, Failure>,
    ) -> Result<(T, Usage), Error> {
        let Self { workspace, run, ready, .. } = *self;
        let store = workspace.host.store()?;
        let spent = store.usage(run)?;
        let meter = workspace.models.meter(spent);
        let job = Job { setting: self.setting, ..workspace.planning.job(request, ready, model, &meter) };
        let done = workspace.models.waiting_for(model, work(job)).await;
        store.save_usage(run, meter.usage())?;
        let before = self
            .plan
            .draft()
            .planner
            .as_ref()
            .and_then(|planner| Usage::deserialize(planner.details.get("usage")?).ok());
        let mut usage = before.unwrap_or_default();
        usage += meter.usage().since(spent);
        Ok((done.map_err(|failure| workspace.planning.explain_failure(failure, request, ready, model))?, usage))
    }

    /// The plan so far with the model's steps after it.
    pub async fn ask(&self, name: &str) -> Result<Draft, Error> {
        let (Self { plan, look, ready, .. }, model) = (*self, self.model(name)?);
        let mut draft = plan.draft().clone();
        let count = draft.steps.iter().position(|step| step.id == look.id).map_or(0, |at| at + 1);
        let open: Vec<Step> = draft.steps.split_off(count);
        let is_models_look = |step: &Step| look::argument(step, look::MODEL).is_some();
        // The built-in planner's steps end with its last look.
        let first_own = draft
            .steps
            .iter()
            .rposition(|step| step.tool == look::TOOL && !is_models_look(step))
            .map_or(0, |at| at + 1);
        let earlier = draft.planner.clone().unwrap_or_default().details;
        let (mut catalog, mut fates) = ((**ready.planner.catalog()).clone(), Vec::new());
        for (at, step) in draft.steps.iter().enumerate() {
            let (tool, mut told) = (
                plan.tool(step),
                earlier
                    .get(CONTINUES)
                    .and_then(|link| link["shapes"].get(&step.id))
                    .cloned()
                    .map_or(Told::Nothing, Told::Shape),
            );
            let known = catalog.get(&step.tool).filter(|tool| tool.is_live()).and_then(|tool| tool.seen_output.clone());
            // A filter may have made keys of values.
            let has_shape = tool.output_schema.is_none()
                && step.tool != look::TOOL
                && (step.tool != jq::TOOL || listed_by(step) != step.tool);
            match has_shape.then(|| self.shape(step, known.as_ref())).transpose()?.flatten() {
                Some(shape) if tool.is_live() => catalog.set_seen_output(&step.tool, shape),
                Some(shape) if step.for_each.is_none() => told = Told::Shape(shape),
                _ => {}
            }
            fates.push(match self.machine.progress(&step.id).map(|progress| &progress.state) {
                _ if at < first_own && !is_recall(step) => Fate::Withheld,
                Some(StepState::Succeeded) => Fate::Succeeded(told),
                Some(StepState::Failed { .. }) => Fate::Failed(None),
                _ => Fate::Skipped,
            });
        }
        let request = if earlier.contains_key(CONTINUES) {
            Some(plan.draft().request.as_str())
        } else {
            look::argument(look, "request")
        };
        let request = request.ok_or_else(|| Error::bad_input("`request` must be text"))?;
        let may_look = draft.steps.iter().filter(|step| is_models_look(step)).count() < MOST_LOOKS;
        let situation = Situation {
            draft,
            fates,
            plain_steps: usize::MAX,
            occasion: Occasion::Look(open.iter().map(|step| step.tool.clone()).collect()),
        };

        let propose = async |job: Job<'_>| {
            let options = Options { may_look, ..job.options };
            Job { situation: Some(&situation), catalog: Arc::new(catalog), options, ..job }.propose().await
        };
        let (mut completed, usage) = self.metered(request, &model, propose).await?;
        if let Some(gap) = completed.gaps.get(plan.draft().gaps.len()) {
            return Err(Error::new(
                Kind::Gaps,
                format!("{} has no step for \"{}\": {}", model.id(), gap.text, gap.reason),
            ));
        }
        planwright_planner::settle_after_look(&mut completed.steps[count..], &open, &look.id);

        let details = &mut completed.planner.get_or_insert_default().details;
        details.insert("usage".to_owned(), json!(usage));
        details.extend(earlier.into_iter().filter(|(name, _)| [CONTINUES, "asked_because"].contains(&name.as_str())));
        if !is_models_look(look) {
            details.insert("asked_because".to_owned(), "the built-in planner could not complete the plan".into());
        }
        Ok(completed)
    }
}
