//! `mcp`: a handful of tools that stand in for the whole catalog. None of them lets an agent approve.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planwright_app::approvals::Reply;
use planwright_app::plans::Submission;
use planwright_app::running::retrying::{self, RetryRequest};
use planwright_app::runs::Part;
use planwright_app::{Error, Kind, Supervisor};
use planwright_core::check::Inputs;
use planwright_core::document::Document;
use planwright_core::plan::{self, Draft};
use planwright_core::run::RunStatus;
use planwright_core::schema::without_references;
use planwright_core::text::suggest;
use planwright_dialects::DIALECTS;
use planwright_engine::store::RunSummary;
use planwright_frontend::Dialect;
use planwright_frontend::mcp::asking::{Asker, Way, ask_directly, way};
use planwright_frontend::mcp::{Context, Progress, about, response, typed};
use planwright_planner::model::describe;
use planwright_tools::call::Attempt;
use planwright_tools::sources::Freshness;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerConfig};
use rmcp::{ErrorData, ServerHandler};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::exposed::{self, Exposed};
use super::run_view;

const INSTRUCTIONS: &str = "Planwright runs checked plans over the user's tools. Use plan, or search_tools and a plan of your own, \
    then submit_plan. Only a person approves. Pass data between steps with $from instead of reading it.";
/// Clients commonly give up on a call after a minute.
const LONGEST_WAIT: u64 = 50;
const MOST_DRAFTS: usize = 200;
const MOST_FAULTS: usize = 20;

const MOST_TOOLS: usize = 30;
const MOST_EXCERPT_CHARS: usize = 40_000;

#[derive(Clone)]
pub struct PlannerServer {
    supervisor: Arc<Supervisor>,
    /// The address of the page, if one is served.
    page: Option<String>,
    /// The latest plans that `plan` made, so that an agent need not write one out again.
    drafts: Arc<Mutex<VecDeque<Draft>>>,
    asker: Arc<Asker>,
}

/// The arguments of all the tools that are about a run.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Args {
    run: String,
    plan: Value,
    plan_id: Option<String>,
    inputs: Value,
    allow_gaps: bool,
    replan: bool,
    steps: Vec<String>,
    set: Value,
    from: Option<String>,
    reread: bool,
    wait_seconds: Option<u64>,
    skip_steps: usize,
    /// The steps that only lead to the result are left out.
    #[serde(skip)]
    only_result: bool,
}

impl Args {
    fn for_saved_plan() -> Self {
        Self { wait_seconds: Some(LONGEST_WAIT), only_result: true, ..Self::default() }
    }
}

fn read<T: serde::de::DeserializeOwned>(args: &Value) -> Result<T, Error> {
    planwright_core::number::typed(args).map_err(|error| Error::bad_input(format!("the arguments: {error}")))
}

/// The schemas say "string", which every provider takes, but a client may send the value itself.
fn unquoted(name: &str, value: Value) -> Result<Value, Error> {
    let Some(text) = value.as_str() else { return Ok(value) };
    let parsed = (!text.trim().is_empty()).then(|| Document::parse(name, text.as_bytes())).transpose();
    Ok(parsed
        .map_err(|error| Error::bad_input(error.in_file(name)))?
        .map(|document| document.value)
        .unwrap_or_default())
}

/// Text that is not JSON stays plain, since Gemini refuses a result that holds a `$ref`.
fn result(value: Value, is_error: bool) -> Result<CallToolResponse, ErrorData> {
    let mut result =
        json!({"content": [{"type": "text", "text": planwright_app::describe::typed(&value)}], "isError": is_error});
    if value.is_object() {
        result["structuredContent"] = value;
    }
    response(result)
}

fn failure(error: &Error) -> Result<CallToolResponse, ErrorData> {
    let mut described = error.to_json();
    for list in ["errors", "warnings"] {
        described
            .get_mut(list)
            .and_then(Value::as_array_mut)
            .into_iter()
            .for_each(|faults| faults.truncate(MOST_FAULTS));
    }
    let text = described
        .to_string()
        .replace("`planwright tools QUERY` searches the catalog, and `--tools` adds to it", "search_tools finds tools");
    result(serde_json::from_str(&text.replace("`--allow-gaps`", "`allow_gaps`")).unwrap_or(described), true)
}

impl PlannerServer {
    pub fn new(supervisor: Arc<Supervisor>, page: Option<String>) -> Self {
        Self { supervisor, page, drafts: Arc::default(), asker: Arc::default() }
    }

    /// An error names a saved plan that the settings expose and that cannot be.
    pub async fn check_exposed(&self) -> Result<(), Error> {
        exposed::all(&self.supervisor.workspace, &definitions()).await.map(drop)
    }

    /// A plan that has gone since the start costs none of the server's own tools.
    async fn exposed(&self, own: &[Value]) -> Vec<Exposed> {
        let workspace = &self.supervisor.workspace;
        exposed::all(workspace, own)
            .await
            .inspect_err(|error| workspace.host.front.warn_once(error.to_string()))
            .unwrap_or_default()
    }

    /// The tools whose result does not follow a run. `None` for any other.
    async fn answer_at_once(&self, name: &str, args: &Value) -> Result<Option<Value>, Error> {
        let workspace = &self.supervisor.workspace;
        let text =
            |name: &str| args[name].as_str().ok_or_else(|| Error::bad_input(format!("`{name}` must be a string")));
        Ok(Some(match name {
            "search_tools" => {
                let limit = read::<Option<usize>>(&args["limit"])
                    .map_err(|error| error.preceded_by("`limit`"))?
                    .unwrap_or(8)
                    .clamp(1, MOST_TOOLS);
                let found = workspace.planning.shortlist(text("query")?, None, limit).await?;
                found
                    .iter()
                    .map(|tool| format!("{} [{}]\n", describe::in_brief(tool), tool.effect()))
                    .collect::<String>()
                    .into()
            }
            "describe_tools" => {
                let catalog = workspace.tools.catalog(Freshness::Cached).await?;
                let describe = |name: &String| match catalog.get(name) {
                    Some(tool) => {
                        let gives = tool
                            .output_schema
                            .as_ref()
                            .map(|schema| format!("Output: {}\n", without_references(schema)))
                            .unwrap_or_default();
                        format!(
                            "{name} [{}]: {}\nInput: {}\n{gives}\n",
                            tool.effect(),
                            tool.description,
                            without_references(&tool.input_schema)
                        )
                    }
                    None => match catalog.why_set_aside(name) {
                        Some(reason) => format!("`{name}` cannot be used: {reason}\n\n"),
                        None => format!("There is no tool `{name}`; {}\n\n", suggest(name, "tools", catalog.names())),
                    },
                };
                read::<Vec<String>>(&args["names"])?.iter().take(MOST_TOOLS).map(describe).collect::<String>().into()
            }
            "plan" => {
                let draft = workspace.planning.plan(text("request")?).await?.plan.into_draft();
                let fallback = draft.planner.as_ref().and_then(|planner| planner.fallback.as_ref());
                let mut shown = json!({"plan_id": draft.id, "steps": draft.steps, "gaps": draft.gaps});
                fallback.into_iter().for_each(|reason| shown["fallback"] = json!(reason));
                let maker = draft.planner.as_ref().and_then(planwright_app::describe::maker);
                maker.into_iter().for_each(|maker| shown["made"] = maker.into());
                let mut drafts = self.drafts.lock();
                drafts.truncate(MOST_DRAFTS - 1);
                drafts.push_front(draft);
                shown
            }
            "answer" => {
                let (run, value) =
                    (workspace.runs.find(text("run")?)?, args.get("value").map(planwright_app::describe::typed));
                let value = value.ok_or_else(|| Error::bad_input("`value` is missing"))?;
                workspace.approvals.answer(
                    &run,
                    &Reply {
                        step: text("step")?,
                        value: &value,
                        argument: args["argument"].as_str(),
                        by_agent: true,
                        ..Reply::default()
                    },
                )?;
                self.let_reads_run(&run)?;
                self.describe(&run, 0)?
            }
            "cancel_run" => {
                let run = workspace.runs.find_for(text("run")?, true)?;
                workspace.approvals.cancel(&run).await?;
                self.describe(&run, 0)?
            }

            "read_output" => {
                let part: Part = read(args)?;
                json!(workspace.runs.excerpt(
                    &workspace.runs.find(text("run")?)?,
                    &Part { limit: part.limit.map(|limit| limit.min(MOST_EXCERPT_CHARS)), ..part }
                )?)
            }
            _ => {
                let has_it = |dialect: &&&dyn Dialect| dialect.mcp_tools().iter().any(|tool| tool["name"] == name);
                let Some(dialect) = DIALECTS.iter().find(has_it) else { return Ok(None) };
                dialect.call_mcp_tool(&self.supervisor, name, args).await?
            }
        }))
    }

    async fn submit(&self, args: &mut Args) -> Result<RunSummary, Error> {
        let workspace = &self.supervisor.workspace;
        let draft = match (args.plan_id.as_deref().filter(|id| !id.is_empty()), unquoted("plan", args.plan.take())?) {
            (Some(id), Value::Null) => {
                let draft = self.drafts.lock().iter().find(|draft| draft.id == id).cloned();
                (
                    draft.ok_or_else(|| {
                        Error::new(Kind::NotFound, format!("there is no plan `{id}`; call plan again"))
                    })?,
                    Default::default(),
                )
            }
            (None, plan) if !plan.is_null() => plan::read(&plan),
            _ => return Err(Error::bad_input("give either `plan` or `plan_id`")),
        };
        let inputs = read::<Option<Inputs>>(&unquoted("inputs", args.inputs.take())?)?.unwrap_or_default();
        let plan = workspace.checker.check_live(draft).await?;
        self.hand_in(workspace.submissions.prepare(plan, &inputs, args.allow_gaps)?)
    }

    fn hand_in(&self, submission: Submission) -> Result<RunSummary, Error> {
        let workspace = &self.supervisor.workspace;
        let may_go_unasked =
            workspace.approvals.may_go_unasked(submission.plan.tools().values().map(|tool| tool.effect()));
        let run = workspace.submissions.submit(Submission {
            by_agent: true,
            teaches: submission.teaches && !may_go_unasked,
            ..submission
        })?;
        self.let_reads_run(&run)?;
        Ok(run)
    }

    fn let_reads_run(&self, run: &RunSummary) -> Result<(), Error> {
        if self.supervisor.workspace.approvals.let_reads_run(run)? {
            self.supervisor.drive(run.clone());
        }
        Ok(())
    }

    fn describe(&self, run: &RunSummary, skipped: usize) -> Result<Value, Error> {
        let report = self.supervisor.workspace.reports.report(run)?;
        Ok(run_view::describe(report, self.supervisor.why_stalled(run), skipped, self.page.as_deref()))
    }

    /// The run that a call is about. `answered` is the request for consent that a repeated call has just answered.
    async fn start(&self, name: &str, args: &mut Args, answered: Option<&str>) -> Result<RunSummary, Error> {
        let workspace = &self.supervisor.workspace;
        let run = match (name, answered) {
            (_, Some(consent)) => workspace.runs.run_of(consent)?,
            ("submit_plan", _) => return self.submit(args).await,
            ("follow_run", _) => return workspace.runs.find(&args.run),
            _ => workspace.runs.find_for(&args.run, true)?,
        };
        if name == "retry_run" && answered.is_none() {
            let set = read::<Option<_>>(&unquoted("set", args.set.take())?)?.unwrap_or_default();
            let plan = Some(unquoted("plan", args.plan.take())?).filter(|plan| !plan.is_null());
            let (steps, from) = (std::mem::take(&mut args.steps), args.from.take().filter(|step| !step.is_empty()));
            retrying::request_retry(
                workspace,
                &run,
                RetryRequest { steps, set, from, reread: args.reread, plan, ..Default::default() },
            )
            .await?;
        }
        if args.replan && answered.is_none() {
            self.supervisor.replan(run.clone(), true).await?;
        }
        self.supervisor.drive(run.clone());
        Ok(run)
    }

    /// Waits until the run ends, needs a person who cannot be asked here, or the time is up.
    async fn follow(
        &self,
        run: &RunSummary,
        args: &Args,
        mut asked: Option<String>,
        call: &CallToolRequestParams,
        context: &Context,
        progress: &Progress,
    ) -> Result<Following, Error> {
        let (workspace, patience) =
            (&self.supervisor.workspace, Duration::from_secs(args.wait_seconds.unwrap_or(20).min(LONGEST_WAIT)));
        let (mut deadline, mut latest, mut reported) = (Instant::now() + patience, self.supervisor.latest(), 0);
        loop {
            latest.mark_unchanged();
            let (is_driven, standing) = (self.supervisor.is_driving(run), workspace.runs.standing(run)?);
            if standing.ended > std::mem::replace(&mut reported, standing.ended) {
                progress.report_progress(standing.ended as f64, Some(standing.steps as f64), None);
            }
            let is_idle = !is_driven && !standing.is_driven;
            let question = (standing.asks_consent && is_idle).then(|| workspace.reports.report(run)).transpose()?;
            // An agent fills in what it can before a person is shown the plan.
            let is_ready = |report: &planwright_app::runs::RunReport| {
                report.line.status != RunStatus::AwaitingApproval
                    || report.steps.iter().all(|step| step.questions.is_empty())
            };
            let question = question
                .filter(is_ready)
                .map(|report| workspace.stakes.add_to(report))
                .as_ref()
                .and_then(run_view::question)
                .filter(|(consent, _)| asked.as_ref() != Some(consent));
            match (question, way(workspace, context)) {
                (Some((consent, text)), Way::ByRepeating) => return Ok(Following::Asks(consent, text)),
                (Some((consent, text)), Way::Directly) => {
                    let decided_elsewhere = async {
                        while latest.changed().await.is_ok()
                            && workspace.runs.standing(run).is_ok_and(|now| now.asks_consent)
                        {}
                    };
                    tokio::select! {
                        () = ask_directly(workspace, context, &consent, &text) => {}
                        () = decided_elsewhere => {}
                    }
                    self.supervisor.drive(run.clone());
                    (asked, deadline) = (Some(consent), Instant::now() + patience);
                    continue;
                }
                // Only `follow_run` waits for a person elsewhere: by then the agent has told them.
                _ if is_idle && (standing.has_ended || call.name != "follow_run" || asked.is_some()) => break,
                _ if Instant::now() >= deadline => break,
                _ => drop(
                    tokio::time::timeout(Duration::from_millis(if is_driven { 20 } else { 250 }), latest.changed())
                        .await,
                ),
            }
        }
        let mut described = self.describe(run, args.skip_steps)?;
        if let Some(steps) = described["steps"].as_array_mut().filter(|_| args.only_result) {
            steps.retain(|step| ["output", "error", "reason", "asks"].iter().any(|name| step.get(name).is_some()));
        }
        Ok(Following::Shows(described))
    }

    async fn answer_call(
        &self,
        call: &CallToolRequestParams,
        exposed: Option<Exposed>,
        answered: Option<String>,
        context: &Context,
    ) -> Result<Following, Error> {
        let args = Value::Object(
            call.arguments.clone().unwrap_or_default().into_iter().filter(|(_, value)| !value.is_null()).collect(),
        );
        let workspace = &self.supervisor.workspace;
        let (run, args) = match (exposed, &answered) {
            (Some(exposed), None) => {
                let plan = workspace.checker.check_live(plan::read(&exposed.call(&args).to_json())).await?;
                let submission = workspace.submissions.prepare(plan, &Inputs::new(), false)?;
                (self.hand_in(Submission { teaches: false, ..submission })?, Args::for_saved_plan())
            }
            (Some(_), Some(consent)) => {
                (self.start(&call.name, &mut Args::default(), Some(consent)).await?, Args::for_saved_plan())
            }
            (None, _) => {
                if let Some(seen) = self.answer_at_once(&call.name, &args).await? {
                    return Ok(Following::Shows(seen));
                }
                let mut args: Args = read(&args)?;
                (self.start(&call.name, &mut args, answered.as_deref()).await?, args)
            }
        };
        Progress::during(context, async |progress| self.follow(&run, &args, answered, call, context, &progress).await)
            .await
    }
}

enum Following {
    Shows(Value),
    /// A request for consent, and the text for the person.
    Asks(String, String),
}

fn definitions() -> Vec<Value> {
    let own: Vec<Value> = serde_json::from_str(include_str!("tools.json")).unwrap_or_default();
    own.into_iter().chain(DIALECTS.iter().flat_map(|dialect| dialect.mcp_tools())).collect()
}

impl ServerHandler for PlannerServer {
    fn get_info(&self) -> ServerConfig {
        about("planwright", INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        let own = definitions();
        let exposed = self.exposed(&own).await.into_iter().map(|exposed| exposed.definition);
        Ok(ListToolsResult::with_all_items(typed(own.into_iter().chain(exposed).collect())?))
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let (mut definitions, mut exposed) = (definitions(), None);
        if definitions.iter().all(|tool| tool["name"] != *call.name) {
            exposed = self.exposed(&definitions).await.into_iter().find(|one| one.definition["name"] == *call.name);
            definitions.extend(exposed.as_ref().map(|exposed| exposed.definition.clone()));
        }
        let call = planwright_frontend::mcp::unquoted(call, &definitions);
        if definitions.iter().all(|tool| tool["name"] != *call.name) {
            return Err(ErrorData::invalid_params(
                format!("there is no tool `{}`; the user's tools are called through submit_plan", call.name),
                None,
            ));
        }
        let answered = self.asker.take_answer(&self.supervisor.workspace, &context, &call)?;
        let (server, runtime, own_call) = (self.clone(), tokio::runtime::Handle::current(), call.clone());
        // Planning and the store both keep a thread, and other calls must go on meanwhile.
        let working = move || {
            runtime.block_on(context.ct.run_until_cancelled(server.answer_call(&own_call, exposed, answered, &context)))
        };
        match tokio::task::spawn_blocking(working).await {
            Ok(Some(Ok(Following::Shows(value)))) => result(value, false),
            Ok(Some(Ok(Following::Asks(consent, text)))) => {
                self.asker.ask_by_repeating(&self.supervisor.workspace, &call, &consent, &text)
            }
            Ok(Some(Err(error))) => failure(&error),
            Ok(None) | Err(_) => Err(ErrorData::internal_error("the call was stopped", None)),
        }
    }
}
