//! From a feature in words to coding tasks that await approval.

use std::sync::Arc;

use planwright_app::plans::Submission;
use planwright_app::{BUILTIN_PLANNER, Config, Error, Kind, Workspace};
use planwright_core::plan::Provenance;
use planwright_core::run::RunStatus;
use planwright_core::schema::Shape;
use planwright_core::text::{quoted_list, suggest};
use planwright_engine::store::RunSummary;
use planwright_engine::store::event_log::Item;
use planwright_models::chat::{Fault, Form, Model, Question, Usage};
use planwright_tools::sources::Location;
use planwright_tools::system;
use serde_json::{Value, json};

use super::tools::{self, Settings};
use super::{Feature, Violation, mining, survey};
use crate::coding;

const SPECIFICATION_CHARS: usize = 200_000;
const MOST_CONVENTIONS: usize = 30;
const ROOM: u64 = 6000;

pub struct FeaturePlan {
    pub feature: Feature,
    pub planner: Provenance,
}

impl FeaturePlan {
    pub fn read(value: &Value) -> Result<Self, Violation> {
        let fallback = value["fallback"].as_str().map(str::to_owned);
        Ok(Self { feature: Feature::read(value)?, planner: Provenance { fallback, ..Provenance::new("caller") } })
    }

    pub fn source(&self) -> &str {
        if self.planner.fallback.is_some() { "fallback" } else { &self.planner.kind }
    }

    pub fn warnings(&self) -> Vec<String> {
        let too_large = self.feature.tasks.iter().filter(|task| task.is_too_large());
        too_large.map(|task| format!("`{}` is xlarge; `planwright code split` splits it", task.title)).collect()
    }

    /// The plan object. It has further fields only where there is something to flag.
    pub fn to_json(&self) -> Value {
        let (mut plan, warnings) = (json!(self.feature), self.warnings());
        if let Some(reason) = &self.planner.fallback {
            (plan["source"], plan["fallback"]) = (self.source().into(), json!(reason));
        }
        if !warnings.is_empty() {
            plan["warnings"] = warnings.into();
        }
        plan
    }
}

pub fn rejected(violation: Violation) -> Error {
    Error::new(Kind::InvalidPlan, format!("the plan is rejected: {violation}")).with("path", &violation.path)
}

#[derive(Debug, thiserror::Error)]
enum NoModel {
    #[error("offline, only a model that is named is asked, and none is")]
    Offline,
    #[error("ANTHROPIC_API_KEY is not set, and no other model is chosen")]
    NoKey,
    #[error("only a language model can split a feature, and `builtin` is none")]
    Builtin,
    #[error(transparent)]
    Unusable(#[from] Error),
}

fn coding_model(workspace: &Workspace) -> Result<Arc<Model>, NoModel> {
    let has_key = std::env::var("ANTHROPIC_API_KEY").is_ok_and(|key| !key.trim().is_empty());
    let is_offline = workspace.config.options.offline || workspace.config.settings.offline;
    let own = workspace.config.table::<Settings>();
    let named =
        [&workspace.config.options.model, &own.model, &workspace.config.settings.model].into_iter().flatten().next();
    match named.map(String::as_str).or((has_key && !is_offline).then_some(coding::DEFAULT_MODEL)) {
        None if is_offline => Err(NoModel::Offline),
        None => Err(NoModel::NoKey),
        Some(BUILTIN_PLANNER) => Err(NoModel::Builtin),
        Some(name) => Ok(workspace.models.open(name)?),
    }
}

/// A call that fails is `ModelFailed`, and a reply that breaks the format is `InvalidPlan`.
async fn ask_for_tasks(workspace: &Workspace, request: &str, task: &str) -> Result<FeaturePlan, Error> {
    let failed = |cause: &str| Error::new(Kind::ModelFailed, workspace.host.secrets.hide(cause));
    let (model, meter) = (
        coding_model(workspace).map_err(|cause| failed(&cause.to_string()))?,
        workspace.models.meter(Usage::default()),
    );
    // A stem may end in a letter that its word does not have.
    let terms: Vec<String> =
        planwright_planner::terms(request).iter().map(|stem| stem.trim_end_matches('i').to_owned()).collect();
    let conventions: String = mining::recent_conventions(workspace, MOST_CONVENTIONS)?
        .iter()
        .map(|one| format!("- {}\n", one.text))
        .collect();
    let summary = survey::summary(workspace.config.project(), &terms);
    let conventions = if conventions.is_empty() { "None are known.\n" } else { &conventions };
    let user = format!("# The project\n\n{summary}\n# Its conventions\n\n{conventions}\n# The request\n\n{task}");
    let (question, schema) = (Question::new(coding::RULES, workspace.host.secrets.hide(&user), ROOM), coding::schema());
    let not_json = |what: &str| {
        rejected(Violation { path: String::new(), message: format!("expected bare JSON, and the reply {what}") })
    };
    let reply = workspace
        .models
        .waiting_for(&model, model.json(&question, Some(&Form::of(&Shape::of(&schema))), |_| true, &meter))
        .await;
    let feature = match reply {
        Ok(reply) if reply.is_repaired => Err(not_json("has text around its JSON, or faults in it")),
        Ok(reply) => Feature::read(&reply.value).map_err(rejected),
        Err(error) if error.fault == Fault::Unusable => Err(not_json(&format!("is unusable ({error})"))),
        // The skeleton would stand in for every plan from now on.
        Err(error) if error.fault == Fault::NotFound => {
            let cause = format!("{error}; name another with `--model`, or `model` under [code]");
            Err(Error::new(Kind::BadSettings, workspace.host.secrets.hide(&cause)))
        }
        Err(error) => Err(failed(&error.message)),
    };
    let mut planner = Provenance::new("model");
    planner
        .details
        .extend([("model".to_owned(), json!(model.id().to_string())), ("usage".to_owned(), json!(meter.usage()))]);
    Ok(FeaturePlan { feature: feature?, planner })
}

pub async fn plan_feature(workspace: &Workspace, request: &str) -> Result<FeaturePlan, Error> {
    if request.trim().is_empty() || request.chars().count() > SPECIFICATION_CHARS {
        return Err(Error::bad_input(format!("a feature is described in 1 to {SPECIFICATION_CHARS} characters")));
    }
    workspace.host.refuse_secrets(request, "the request")?;
    let may_fall_back = workspace.config.may_fall_back();
    match ask_for_tasks(workspace, request, request).await {
        Err(error) if error.kind() == Kind::ModelFailed && may_fall_back => {
            let planner = Provenance { fallback: Some(error.to_string()), ..Provenance::new("skeleton") };
            Ok(FeaturePlan { feature: Feature::skeleton(request), planner })
        }
        planned => planned,
    }
}

/// Splits the task with this title or id, or else each that is `xlarge`.
pub async fn split_feature(
    workspace: &Workspace,
    mut plan: FeaturePlan,
    named: Option<&str>,
) -> Result<FeaturePlan, Error> {
    let tasks = plan.feature.tasks.clone();
    let is_meant = |at: &usize| {
        named.map_or(tasks[*at].is_too_large(), |name| name == tasks[*at].title || name == format!("t{}", at + 1))
    };
    let chosen: Vec<usize> = (0..tasks.len()).filter(is_meant).collect();
    if chosen.is_empty() {
        let help = |name| {
            format!(
                "there is no task `{name}`; {}",
                suggest(name, "tasks", tasks.iter().map(|task| task.title.as_str()))
            )
        };
        return Err(Error::bad_input(named.map_or("no task is xlarge; name one to split it anyway".to_owned(), help)));
    }
    for at in chosen.into_iter().rev() {
        let (whole, taken) = (&tasks[at], quoted_list(plan.feature.tasks.iter().map(|task| task.title.as_str())));
        let task = format!(
            "Split this one task of the feature \"{}\" into two or more smaller ones, none of them xlarge. \
                They may depend only on each other, and these titles are taken: {taken}.\n\n{}",
            plan.feature.plan_title,
            json!(whole)
        );
        let parts = ask_for_tasks(workspace, &format!("{} {}", whole.title, whole.prompt), &task).await?;
        plan = FeaturePlan {
            feature: plan.feature.split(at, parts.feature.tasks).map_err(rejected)?,
            planner: parts.planner,
        };
    }
    Ok(plan)
}

pub fn feature_of(workspace: &Workspace, run: &RunSummary) -> Result<FeaturePlan, Error> {
    let draft = workspace.host.store()?.record(run.key)?.draft;
    let feature =
        Feature::of_draft(&draft).ok_or_else(|| Error::bad_input(format!("`{}` has no coding tasks", run.id)))?;
    if let Some(step) = draft.steps.iter().find(|step| step.is_guarded()) {
        return Err(Error::bad_input(format!("`{}` has a `when` or a `confirm`, which a split would lose", step.id)));
    }
    if run.status != RunStatus::AwaitingApproval {
        return Err(Error::new(
            Kind::Conflict,
            format!("only a plan that awaits approval can be split, and `{}` is {}", run.id, run.status),
        ));
    }
    Ok(FeaturePlan { feature, planner: draft.planner.unwrap_or_default() })
}

pub fn for_coding(workspace: &Workspace) -> Workspace {
    Workspace::new(
        &workspace.host,
        Config::clone(&workspace.config).with_locations(vec![Location::of(tools::LOCATION)]),
    )
}

/// For the workspace that [`for_coding`] gives. A mission that is not named is the run itself.
pub async fn prepare_feature(
    workspace: &Workspace,
    plan: &FeaturePlan,
    mission: Option<String>,
) -> Result<Submission, Error> {
    let mut planner = plan.planner.clone();
    let skeleton =
        planner.fallback.as_ref().map(|_| "this is a fixed skeleton, and nothing has looked at the project".to_owned());
    planner.details.insert("notes".to_owned(), skeleton.into_iter().chain(plan.warnings()).collect());
    let checked = workspace
        .checker
        .check((plan.feature.to_draft(planner), Default::default()))
        .await?
        .with_id(system::new_id("p", 8));
    let plan = plan.to_json();
    let initial_events = move |run: &str| {
        let (mission_id, plan_id) = (mission.unwrap_or_else(|| run.to_owned()), run.to_owned());
        vec![
            Item::Other(json!({"type": "plan_generated", "missionId": mission_id, "planId": plan_id, "plan": plan})),
            Item::Other(json!({"type": "awaiting_approval", "missionId": mission_id, "planId": plan_id})),
        ]
    };
    Ok(Submission {
        teaches: false,
        initial_events: Some(Box::new(initial_events)),
        ..workspace.submissions.prepare(checked, &Default::default(), false)?
    })
}
