//! From an instruction about images to a Plan envelope, and from that to a run.

use std::sync::Arc;

use planwright_app::planning::{PlanOptions, admit};
use planwright_app::plans::{NamedOutput, Submission};
use planwright_app::runs::{media_type, time};
use planwright_app::{Config, Error, Kind, Workspace};
use planwright_core::catalog::Catalog;
use planwright_core::check::check;
use planwright_core::plan;
use planwright_core::tool::{Effect, Tool};
use planwright_engine::store::RunSummary;
use planwright_tools::call::CallContext;
use planwright_tools::sources::{BUILTIN, Freshness, Location, Wanted, jq, model};
use planwright_tools::system;
use serde::Deserialize;
use serde_json::{Value, json};

use super::envelope::{Envelope, Subgoal};
use super::readiness::LOOKING_TIME;
use super::settings::Settings;
use super::tools::{self, Comfy};
use super::{EXECUTE, Goal, KINDS, LATEST, Refusal, TaskState, readiness, router, translate};

const USUAL_TASK: &str = "default";

/// What `propose` and `decompose` are given.
#[derive(Default, Deserialize, utoipa::ToSchema)]
#[schema(as = Proposing)]
pub struct Instruction {
    #[serde(alias = "message", alias = "prompt")]
    pub instruction: String,
    /// Short for `task_state.task_id`.
    pub task_id: Option<String>,
    #[serde(alias = "project_state")]
    #[schema(value_type = Option<Object>)]
    pub task_state: Option<TaskState>,
    /// Kinds or tools, each as a name or as an object with one.
    pub available_tools: Option<Value>,
    pub search_candidates: Option<Vec<Value>>,
}

impl From<Refusal> for Error {
    fn from(Refusal { code, message, unmatched }: Refusal) -> Self {
        match code {
            "no_match" => Self::new(Kind::NoMatch, message).with("unmatched", unmatched),
            "invalid_candidate" => Self::bad_input(message).coded(code),
            _ => Self::new(Kind::InvalidPlan, message),
        }
    }
}

pub fn now() -> String {
    time(system::planning_time().as_second() as u64 * 1000)
}

fn query_argument(tool: &Tool) -> String {
    let (shape, usual) = (tool.input(), "query");
    shape
        .field_names()
        .into_iter()
        .find(|name| *name == usual)
        .or(shape.required().first().copied())
        .unwrap_or(usual)
        .to_owned()
}

/// The kinds' tools, and after them the user's own.
pub fn for_visual(workspace: &Workspace) -> Workspace {
    let own = workspace.config.locations.iter().filter(|location| location.from != tools::LOCATION).cloned();
    let locations = std::iter::once(Location::of(tools::LOCATION)).chain(own).collect();
    Workspace::new(&workspace.host, Config::clone(&workspace.config).with_locations(locations))
}

/// The stored results of the task, with what the caller gives over them.
pub fn task_state(workspace: &Workspace, task: Option<&str>, given: TaskState) -> Result<TaskState, Error> {
    let task_id = [task.unwrap_or_default(), &given.task_id, USUAL_TASK]
        .into_iter()
        .find(|id| !id.is_empty())
        .unwrap_or_default()
        .to_owned();
    let stored =
        workspace.host.existing_store()?.map(|store| store.named_outputs(&task_id)).transpose()?.unwrap_or_default();
    let mut named_outputs = serde_json::Map::new();
    for (name, value) in stored
        .into_iter()
        .map(|(name, output)| (name, output.value.get("video").unwrap_or(&output.value["image"]).clone()))
        .chain(given.named_outputs)
    {
        named_outputs.shift_remove(&name);
        named_outputs.insert(name, value);
    }
    Ok(TaskState { task_id, named_outputs, ..given })
}

pub fn state_for(workspace: &Workspace, input: &Instruction) -> Result<TaskState, Error> {
    task_state(workspace, input.task_id.as_deref(), input.task_state.clone().unwrap_or_default())
}

pub fn route_visual(
    workspace: &Workspace,
    instruction: &str,
    state: &TaskState,
    candidates: &[Value],
) -> Result<Vec<Value>, Error> {
    admit(instruction)?;
    workspace.host.refuse_secrets(instruction, "the instruction")?;
    Ok(route(workspace, instruction, state, candidates)?)
}

fn route(
    workspace: &Workspace,
    instruction: &str,
    state: &TaskState,
    candidates: &[Value],
) -> Result<Vec<Value>, Refusal> {
    let trusted_hosts = &workspace.config.table::<Settings>().trusted_hosts;
    router::decompose(instruction, &router::Setting { state, candidates, trusted_hosts, now: &now() })
}

/// The configured search tool, if there is one.
async fn search_tool(workspace: &Workspace) -> Result<Option<Arc<Tool>>, Error> {
    let Some(name) = &workspace.config.table::<Settings>().search_tool else { return Ok(None) };
    let found = workspace.tools.list(Wanted::Tools(&[name]), Freshness::Cached).await?.catalog.get(name).cloned();
    found.map(Some).ok_or_else(|| Error::new(Kind::BadSettings, format!("no source has the `search_tool` `{name}`")))
}

/// A workflow of the user's for the clause, or else what a search tool that only reads has to offer.
async fn candidates_for(workspace: &Workspace, clause: &str, may_search: bool) -> Result<Vec<Value>, Error> {
    let (templates, warnings) = tools::templates(workspace.config.project(), &workspace.config.table::<Settings>());
    warnings.into_iter().for_each(|warning| workspace.host.front.warn_once(warning));
    let mut hits = tools::local_hits(&templates, clause);
    hits.retain(|hit| {
        hit["source"] != "bundled"
            && hit["template"].as_str() != workspace.config.table::<Settings>().mask_workflow.as_deref()
    });
    hits.iter_mut().for_each(|hit| hit["goal"] = json!(hit["skill"].as_str().and_then(Goal::of_skill).map(Goal::name)));
    if hits.is_empty()
        && may_search
        && let Some(tool) = search_tool(workspace).await?.filter(|tool| tool.effect() == Effect::Reads)
    {
        let (args, listed) = (
            json!({query_argument(&tool): clause}),
            workspace.tools.list(Wanted::Tools(&[&tool.name]), Freshness::Live).await?,
        );
        if workspace.config.settings.policy.judge(&tool.name, &args) <= planwright_core::policy::Verdict::Unruled
            && let Ok(caller) = listed.caller(&tool)
        {
            let found =
                tokio::time::timeout(LOOKING_TIME, caller.call(&tool.name, args, CallContext::outside_any_run())).await;
            hits = found
                .ok()
                .and_then(Result::ok)
                .map(|output| tools::web_hits(&output.value, &workspace.config.table::<Settings>().trusted_hosts))
                .unwrap_or_default();
        }
    }
    hits.retain(|hit| hit["skill"].as_str().and_then(Goal::of_skill).is_some_and(|goal| hit["goal"] == goal.name()));
    hits.truncate(1);
    hits.iter_mut().for_each(|hit| hit["clause"] = clause.into());
    Ok(hits)
}

async fn route_with_search(
    workspace: &Workspace,
    input: &Instruction,
    state: &TaskState,
) -> Result<Vec<Subgoal>, Error> {
    let mut candidates = input.search_candidates.clone().unwrap_or_default();
    admit(&input.instruction)?;
    workspace.host.refuse_secrets(&input.instruction, "the instruction")?;
    let unmatched = route(workspace, &input.instruction, state, &candidates).err().map(|refusal| refusal.unmatched);
    for action in router::actions(&input.instruction)? {
        let is_unmatched = unmatched.iter().flatten().any(|clause| *clause == action.text);
        if is_unmatched || action.work.map(Goal).is_some_and(Goal::yields_to_workflows) {
            candidates.extend(candidates_for(workspace, &action.text, is_unmatched).await?);
        }
    }
    Ok(route(workspace, &input.instruction, state, &candidates)?.iter().map(Subgoal::of_step).collect())
}

async fn propose_by_model(
    workspace: &Workspace,
    input: &Instruction,
    state: &TaskState,
    is_available: &dyn Fn(&str) -> bool,
    by_key: Option<&str>,
) -> Result<Vec<Subgoal>, Error> {
    let (sources, mut catalog) = (workspace.tools.catalog(Freshness::Cached).await?, Catalog::default());
    let kind = |tool: &Tool| {
        if tool.source == model::SOURCE {
            "llm_transform"
        } else if tool.source == tools::SOURCE {
            EXECUTE
        } else {
            "mcp_tool"
        }
    };
    let is_offered = |tool: &&Arc<Tool>| {
        let is_core = tool.source == BUILTIN || (tool.source == model::SOURCE && tool.name != "compose");
        !is_core && (is_available(&tool.name) || (!KINDS.contains(&tool.name.as_str()) && is_available(kind(tool))))
    };
    let given = input
        .available_tools
        .as_ref()
        .and_then(|tools| planwright_tools::sources::definitions::read(tools.get("mcp_tools")?));
    sources
        .tools()
        .filter(is_offered)
        .filter(|tool| tool.source != jq::SOURCE)
        .map(|tool| (**tool).clone())
        .chain(given.into_iter().flat_map(|given| given.tools))
        .for_each(|tool| drop(catalog.add(tool)));
    let earlier: Vec<String> = state.named_outputs.keys().map(|name| format!("state://task/{name}")).collect();
    let hints = format!(
        "One action is one step. Write no `for_each` or `when`, and leave out a `mask` that is not given. \
            Files that the user gave: {}. The mask that the user gave: {}. \
            Results of earlier turns, which may be given as an `image`: {}.",
        json!(state.image_refs),
        json!(state.mask),
        json!(earlier)
    );
    let adjust = move |options: &mut planwright_planner::model::Options| options.hints = Some(hints.clone());
    let planning = PlanOptions {
        catalog: Some(Arc::new(catalog)),
        model: by_key.map(str::to_owned),
        adjust: Some(Arc::new(adjust)),
        no_fallback: true,
    };
    let (draft, _, catalog) = workspace.planning.draft(&input.instruction, &planning).await?;
    if let Some(gap) = draft.gaps.first() {
        return Err(Error::new(Kind::NoMatch, format!("nothing matches \"{}\": {}", gap.text, gap.reason)));
    }
    // This is no failure to fall back from, since the router would do the step in every case.
    if draft.steps.iter().any(plan::Step::is_guarded) {
        return Err(Error::new(Kind::NoMatch, "the model wrote a condition, which a visual plan cannot hold"));
    }
    if draft.steps.iter().any(|step| step.for_each.is_some()) {
        return Err(Error::new(Kind::InvalidPlan, "the model wrote a loop, which the envelope cannot hold"));
    }
    let mut subgoals = translate::subgoals_of(check(draft, &catalog, &workspace.config.settings.policy)?.draft());
    translate::give_names(&mut subgoals, &input.instruction);
    let written = json!(Envelope::new("p".to_owned(), state, &input.instruction, subgoals));
    Ok(Envelope::read(&written, Some(state), workspace.config.table::<Settings>().allow_legacy_refs)?.subgoals)
}

/// For the workspace that [`for_visual`] gives.
pub async fn propose_visual(workspace: &Workspace, input: &Instruction, state: &TaskState) -> Result<Envelope, Error> {
    router::refuse_condition(&input.instruction)?;
    let listed = input
        .available_tools
        .as_ref()
        .and_then(|tools| tools.as_array().or(tools["tools"].as_array()))
        .filter(|all| !all.is_empty());
    let is_available = |name: &str| {
        listed.is_none_or(|all| all.iter().any(|one| [one, &one["name"], &one["kind"]].contains(&&json!(name))))
    };
    let envelope = |subgoals| Envelope::new(system::new_id("p", 8), state, &input.instruction, subgoals);
    let by_key = workspace.models.by_key();
    let reason = match workspace.models.for_planning(by_key)? {
        None => "no language model is configured".to_owned(),
        Some(_) => match propose_by_model(workspace, input, state, &is_available, by_key).await {
            Err(error)
                if matches!(error.kind(), Kind::ModelFailed | Kind::InvalidPlan)
                    && workspace.config.may_fall_back() =>
            {
                error.to_string()
            }
            proposed => return proposed.map(envelope),
        },
    };
    Ok(Envelope {
        fallback: Some(format!("the keyword router made this plan: {reason}")),
        ..envelope(route_with_search(workspace, input, state).await?)
    })
}

pub async fn discover_visual(workspace: &Workspace) -> Result<Value, Error> {
    let (catalog, settings) =
        (workspace.tools.catalog(Freshness::Cached).await?, &workspace.config.table::<Settings>());
    let kind = |kind: &str| match catalog.get(if kind == "llm_transform" { "compose" } else { kind }) {
        Some(tool) => {
            json!({"name": kind, "kind": kind, "description": tool.description, "inputSchema": tool.input_schema})
        }
        None if kind == "mcp_tool" => {
            json!({"name": kind, "kind": kind, "description": "Call one of `mcp_tools`: its inputs are `tool` and `args`."})
        }
        None => {
            json!({"name": kind, "kind": kind, "description": "Have a language model rewrite a text. None is configured."})
        }
    };
    let template = |template: &tools::Template| {
        json!({"name": template.name, "description": template.about, "skill": template.skill,
            "source": if template.is_bundled { "bundled" } else { "user-supplied" }, "inputs": template.slots.keys().collect::<Vec<_>>()})
    };
    let others = catalog
        .tools()
        .filter(|tool| ![tools::SOURCE, model::SOURCE, jq::SOURCE, BUILTIN].contains(&tool.source.as_str()));
    let mut found = json!({"tools": KINDS.map(kind), "models": [], "templates": tools::templates(workspace.config.project(), settings).0.iter().map(template).collect::<Value>(),
            "mcp_tools": others.map(|tool| planwright_app::describe::tool(tool)).collect::<Value>()});
    match tokio::time::timeout(LOOKING_TIME, Comfy::of(settings).all_models())
        .await
        .unwrap_or(Err(tools::ComfyError::TimedOut))
    {
        Ok(models) => {
            found["models"] = models.into_iter().map(|(folder, name)| json!({"folder": folder, "name": name})).collect()
        }
        Err(cause) => {
            found["warnings"] =
                json!([format!("the models are not known: {}", workspace.host.secrets.hide(&cause.to_string()))])
        }
    }
    Ok(found)
}

pub async fn prepare_visual(
    workspace: &Workspace,
    envelope: &Envelope,
    state: &TaskState,
) -> Result<Submission, Error> {
    let (settings, searches) =
        (&workspace.config.table::<Settings>(), envelope.subgoals.iter().any(|goal| goal.kind == "workflow_search"));
    let search = if searches { search_tool(workspace).await? } else { None }
        .map(|tool| (tool.name.clone(), query_argument(&tool)));
    let mut written = envelope.to_plan(&translate::Setting {
        state,
        finds_masks: settings.mask_workflow.is_some(),
        search,
        is_strict: settings.strict,
    });
    let notes = readiness::of_plan(workspace, &written).await;
    if !notes.is_empty() {
        written["planner"]["notes"] = json!(notes);
    }
    let plan = workspace.checker.check_live(plan::read(&written)).await?;
    let makes_image = |id: &String| {
        plan.draft()
            .step(id)
            .and_then(|step| plan.tool(step).output_schema.as_ref()?["properties"].get("file"))
            .is_some()
    };
    let made = envelope
        .execution_order
        .iter()
        .filter_map(|id| envelope.subgoals.iter().find(|goal| goal.id == *id && makes_image(id)));
    let names = made
        .flat_map(|goal| {
            goal.save_as.as_deref().into_iter().chain([LATEST]).map(|name| NamedOutput {
                conversation: state.task_id.clone(),
                name: name.to_owned(),
                step: goal.id.clone(),
            })
        })
        .collect();
    Ok(Submission { teaches: false, names, ..workspace.submissions.prepare(plan, &Default::default(), false)? })
}

/// A picture or video of the project that a step's output lists among its `files`, with its media type.
pub fn media(
    workspace: &Workspace,
    run: &RunSummary,
    step: &str,
    nth: usize,
) -> Result<(&'static str, Vec<u8>), Error> {
    let (store, missing) =
        (workspace.host.store()?, || Error::new(Kind::NotFound, "the step has no such picture or video"));
    let output =
        store.step_output(store.machine(run.key)?.progress(step).ok_or_else(missing)?, None)?.ok_or_else(missing)?;
    let name = output.value["files"][nth].as_str().ok_or_else(missing)?;
    let path = workspace.config.files().admit(name).map_err(|_| missing())?;
    media_type(&path.to_string_lossy()).zip(std::fs::read(&path).ok()).ok_or_else(missing)
}
