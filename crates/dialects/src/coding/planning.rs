//! From a feature in words to coding tasks that await approval.

use std::sync::Arc;

use planwright_app::plans::Submission;
use planwright_app::{BUILTIN_PLANNER, Config, Error, Kind, Workspace};
use planwright_core::plan::Provenance;
use planwright_core::schema::Shape;
use planwright_core::text::{quoted_list, suggest};
use planwright_engine::store::RunSummary;
use planwright_engine::store::event_log::Item;
use planwright_models::chat::{Fault, Form, Model, Question, Usage};
use planwright_tools::sources::Location;
use planwright_tools::{process, system};
use serde_json::{Value, json};

use super::tools::{self, Commands, Settings, readiness};
use super::{Feature, Task, Violation, mining, survey};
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
    let is_offline = workspace.config.options.offline || workspace.config.settings.offline;
    let own = workspace.config.table::<Settings>();
    let named =
        [&workspace.config.options.model, &own.model, &workspace.config.settings.model].into_iter().flatten().next();
    match named.map(String::as_str).or(workspace.models.by_key()) {
        None if is_offline => Err(NoModel::Offline),
        None => Err(NoModel::NoKey),
        Some(BUILTIN_PLANNER) => Err(NoModel::Builtin),
        Some(name) => Ok(workspace.models.open(name)?),
    }
}

/// What a planner is told beside the rules. `request` chooses the files that it is shown.
fn briefing(workspace: &Workspace, request: &str, task: &str) -> Result<String, Error> {
    // A stem may end in a letter that its word does not have.
    let terms: Vec<String> =
        planwright_planner::terms(request).iter().map(|stem| stem.trim_end_matches('i').to_owned()).collect();
    let conventions: String = mining::recent_conventions(workspace, MOST_CONVENTIONS)?
        .iter()
        .map(|one| format!("- {}\n", one.text))
        .collect();
    let summary = survey::summary(workspace.config.project(), &terms);
    let conventions = if conventions.is_empty() { "None are known.\n" } else { &conventions };
    let text = format!("# The project\n\n{summary}\n# Its conventions\n\n{conventions}\n# The request\n\n{task}");
    Ok(workspace.host.secrets.hide(&text))
}

/// The last JSON object of a reply that has tasks. An agent talks about its work, whatever it is told.
fn plan_in(reply: &str) -> Option<Value> {
    let object =
        |(at, _): (usize, &str)| serde_json::Deserializer::from_str(&reply[at..]).into_iter::<Value>().next()?.ok();
    reply.rmatch_indices('{').filter_map(object).find(|value| value.get("tasks").is_some())
}

async fn ask_agent(
    workspace: &Workspace,
    settings: &Settings,
    agent: &str,
    briefing: &str,
) -> Result<FeaturePlan, Error> {
    let (front, failed) = (&workspace.host.front, |cause: String| Error::new(Kind::ModelFailed, cause));
    let prompt = format!(
        "{}\nYou are in a copy of the project. Read what you need, and change nothing.\n\n{briefing}\n",
        coding::RULES
    );
    front.waiting(Some(&format!("Asking {agent} for a plan")));
    let asked = tools::consult(workspace.config.project(), settings, agent, &prompt).await;
    front.waiting(None);
    let (reply, cost) = asked.map_err(|error| failed(format!("`{agent}` made no plan: {}", error.into_message())))?;
    // A command may repeat its prompt, which has an example in it.
    let plan = plan_in(&reply.replace(prompt.trim_end(), ""))
        .ok_or_else(|| failed(format!("the reply of `{agent}` holds no plan: {}", process::end_of(&reply, 200))))?;
    let mut planner = Provenance::new("agent");
    planner.details.extend([("agent".to_owned(), json!(agent)), ("cost".to_owned(), json!(cost))]);
    Ok(FeaturePlan { feature: Feature::read(&plan).map_err(rejected)?, planner })
}

/// A call that fails is `ModelFailed`, and a reply that breaks the format is `InvalidPlan`.
async fn ask_for_tasks(workspace: &Workspace, request: &str, task: &str) -> Result<FeaturePlan, Error> {
    let failed = |cause: &str| Error::new(Kind::ModelFailed, workspace.host.secrets.hide(cause));
    let settings = Settings::of(&workspace.config).completed(workspace.config.project());
    let model = match (coding_model(workspace), &settings.agent) {
        (Err(NoModel::NoKey | NoModel::Offline), Some(agent)) => {
            return ask_agent(workspace, &settings, agent, &briefing(workspace, request, task)?).await;
        }
        (model, _) => model.map_err(|cause| failed(&cause.to_string()))?,
    };
    let (meter, schema) = (workspace.models.meter(Usage::default()), coding::schema());
    let question = Question::new(coding::RULES, briefing(workspace, request, task)?, ROOM);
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

pub async fn ask_for_parts(workspace: &Workspace, feature: &Feature, whole: &Task) -> Result<FeaturePlan, Error> {
    let taken = quoted_list(feature.tasks.iter().map(|task| task.title.as_str()));
    let task = format!(
        "Split this one task of the feature \"{}\" into two or more smaller ones, none of them xlarge. \
            They may depend only on each other, and these titles are taken: {taken}.\n\n{}",
        feature.plan_title,
        json!(whole)
    );
    ask_for_tasks(workspace, &format!("{} {}", whole.title, whole.prompt), &task).await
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
        let parts = ask_for_parts(workspace, &plan.feature, &tasks[at]).await?;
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
    Ok(FeaturePlan { feature, planner: draft.planner.unwrap_or_default() })
}

pub fn for_coding(workspace: &Workspace, commands: Commands) -> Workspace {
    let mut config = Config::clone(&workspace.config).with_locations(vec![Location::of(tools::LOCATION)]);
    commands.add_to(&mut config.options);
    Workspace::new(&workspace.host, config)
}

/// For the workspace that [`for_coding`] gives. A mission that is not named is the run itself.
///
/// Also gives what a person should know before approving it.
pub async fn prepare_feature(
    workspace: &Workspace,
    plan: &FeaturePlan,
    mission: Option<String>,
) -> Result<(Submission, Vec<String>), Error> {
    let project = workspace.config.project();
    let cautions = match workspace.host.capabilities().calls_here {
        true => readiness::cautions(project, &Settings::of(&workspace.config).completed(project)).await,
        false => Vec::new(),
    };
    let mut planner = plan.planner.clone();
    let skeleton =
        planner.fallback.as_ref().map(|_| "this is a fixed skeleton, and nothing has looked at the project".to_owned());
    planner
        .details
        .insert("notes".to_owned(), skeleton.into_iter().chain(plan.warnings()).chain(cautions.clone()).collect());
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
    let submission = workspace.submissions.prepare(checked, &Default::default(), false)?;
    Ok((Submission { teaches: false, initial_events: Some(Box::new(initial_events)), ..submission }, cautions))
}
