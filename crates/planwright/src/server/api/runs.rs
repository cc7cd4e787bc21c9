//! Runs: submitting, looking and deciding.

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use planwright_app::approvals::{Reply, drawn_digest};
use planwright_app::plans::{Submission, saved_plans};
use planwright_app::running::replacing;
use planwright_app::runs::{Excerpt, InboxItem, ListedRun, Part, Request, RunBrief, RunReport, run_statuses};
use planwright_app::{Error, Kind, Workspace};
use planwright_core::approval::{Approver, Choice, SubmissionKey};
use planwright_core::check::Inputs;
use planwright_core::plan;
use planwright_core::run::RunStatus;
use planwright_engine::store::RunFilter;
use planwright_frontend::http::failure::{Body, Failed};
use planwright_frontend::http::{Role, Server, keys};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::page_size;
use super::plans::propose;
use crate::server::layout::Direction;
use crate::server::view::PlanView;

const PREVIEW_CHARS: usize = 2000;
const MOST_WORDS: usize = 20;
const LONGEST_WORD: usize = 200;

pub fn routes() -> OpenApiRouter<Server> {
    let looking = OpenApiRouter::new().routes(routes!(submit, list_runs)).routes(routes!(inbox)).routes(routes!(show));
    let looking = looking.routes(routes!(brief)).routes(routes!(view_run)).routes(routes!(output));
    looking
        .routes(routes!(approve))
        .routes(routes!(reject))
        .routes(routes!(answer))
        .routes(routes!(cancel))
        .routes(routes!(resume))
}

/// Either `request` or `plan`.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Submitting {
    request: Option<String>,
    #[schema(value_type = Option<Object>, example = json!({"steps": [{"id": "a", "tool": "list_files"}]}))]
    plan: Option<Value>,
    model: Option<String>,
    #[serde(default)]
    #[schema(value_type = Object)]
    inputs: Inputs,
    #[serde(default)]
    allow_gaps: bool,
    /// The name of the saved plan that `plan` is, under which the run is then listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    saved: Option<String>,
    /// The open request for approval of a plan that this one corrects. A person's correction revises an agent's run. Any
    /// other run is cancelled. If the request is closed, this one is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaces: Option<String>,
}

/// Submit a run, which then awaits approval
#[utoipa::path(post, path = "/api/v1/runs", request_body = Submitting,
    params(("Idempotency-Key" = Option<String>, Header, description = "The same key and body make one run, however often they are sent")),
    responses((status = 201, description = "The new run", body = RunReport), (status = 200, description = "The run that the key has made before, or that was revised", body = RunReport)))]
async fn submit(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    headers: HeaderMap,
    Body(body): Body<Submitting>,
) -> Result<(StatusCode, Json<RunReport>), Failed> {
    let (key, by_agent, keys) =
        (keys::of_submission(&headers, role, json!(body))?, role == Role::Agent, server.keys.clone());
    server
        .computing(async move |supervisor| {
            let workspace = &supervisor.workspace;
            if let Some(earlier) = key.as_ref().map(|key| workspace.submissions.submitted(key)).transpose()?.flatten() {
                return Ok((StatusCode::OK, Json(workspace.reports.report(&earlier)?)));
            }
            let read = match (&body.request, &body.plan) {
                (Some(request), None) => {
                    (propose(workspace, request, body.model).await?.plan.into_draft(), Default::default())
                }
                (None, Some(plan)) => plan::read(plan),
                _ => return Err(Error::bad_input("give either `request` or `plan`")),
            };
            let file = match &body.saved {
                Some(name) => {
                    let found = saved_plans(workspace, !by_agent).await?.0.into_iter().find(|tool| tool.name == *name);
                    found
                        .ok_or_else(|| Error::new(Kind::NotFound, format!("there is no saved plan `{name}`")))?
                        .saved_in
                }
                None => None,
            };
            let plan = workspace.checker.check_live(read).await?;
            let prepared = workspace.submissions.prepare_file(plan, file.as_deref(), &body.inputs, body.allow_gaps)?;
            let submission = Submission { by_agent, key: key.clone(), ..prepared };
            let Some(request) = &body.replaces else {
                return Ok((
                    StatusCode::CREATED,
                    Json(workspace.reports.report(&workspace.submissions.submit(submission)?)?),
                ));
            };
            // A repeat that overlaps the first must not take the original's being gone for a conflict.
            let _alone = keys.lock();
            let earlier = key.as_ref().map(|key| workspace.submissions.submitted(key)).transpose()?.flatten();
            let run = earlier.map_or_else(|| replacing::replace(workspace, request, submission), Ok)?;
            let is_new = workspace.runs.run_of(request)?.id != run.id;
            Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(workspace.reports.report(&run)?)))
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Paging {
    limit: Option<usize>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    #[param(schema_with = run_statuses, required = false)]
    status: Option<RunStatus>,
    /// The stem of a plan's file.
    plan: Option<String>,
    /// Words that are each in the title, the id or the inputs.
    query: Option<String>,
    /// The earliest time at which a run was made.
    #[param(value_type = Option<String>, format = DateTime)]
    since: Option<String>,
    /// The latest.
    #[param(value_type = Option<String>, format = DateTime)]
    until: Option<String>,
}

impl Filter {
    fn read(self) -> Result<RunFilter, Error> {
        let words: Vec<String> = self.query.unwrap_or_default().split_whitespace().map(str::to_owned).collect();
        if words.len() > MOST_WORDS || words.iter().any(|word| word.chars().count() > LONGEST_WORD) {
            return Err(Error::bad_input(format!(
                "a search has at most {MOST_WORDS} words of {LONGEST_WORD} characters"
            )));
        }
        let millis = |text: String| {
            let time = text
                .parse::<jiff::Timestamp>()
                .map_err(|_| Error::bad_input(format!("`{text}` is no time with an offset")))?;
            Ok::<_, Error>(time.as_millisecond().max(0).cast_unsigned())
        };
        let (since, until) = (self.since.map(millis).transpose()?, self.until.map(millis).transpose()?);
        Ok(RunFilter { statuses: Vec::from_iter(self.status), plan_name: self.plan, since, until, words })
    }
}

#[derive(Serialize, ToSchema)]
struct Runs<T> {
    runs: Vec<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

/// List the runs, newest first
#[utoipa::path(get, path = "/api/v1/runs", params(Paging, Filter), responses((status = 200, description = "A page of runs", body = Runs<ListedRun>)))]
async fn list_runs(
    State(server): State<Server>,
    Query(paging): Query<Paging>,
    Query(filter): Query<Filter>,
) -> Result<Json<Runs<ListedRun>>, Failed> {
    let listed = server.blocking(move |supervisor| {
        let runs = &supervisor.workspace.runs;
        let page = runs.list(&filter.read()?, paging.cursor.as_deref(), page_size(paging.limit))?;
        Ok(Runs { runs: page.items.into_iter().map(|line| runs.with_inputs(line)).collect(), next: page.next })
    });
    listed.await.map(Json).map_err(Failed)
}

/// List the runs that wait for a person
#[utoipa::path(get, path = "/api/v1/inbox", params(Paging), responses((status = 200, description = "A page of runs", body = Runs<InboxItem>)))]
async fn inbox(State(server): State<Server>, Query(paging): Query<Paging>) -> Result<Json<Runs<InboxItem>>, Failed> {
    let page = server
        .blocking(move |supervisor| supervisor.workspace.runs.inbox(paging.cursor.as_deref(), page_size(paging.limit)))
        .await?;
    Ok(Json(Runs { runs: page.items, next: page.next }))
}

fn shown_to(role: Role, workspace: &Workspace, report: RunReport) -> RunReport {
    if role == Role::Approver { workspace.stakes.add_to(report) } else { report }
}

/// Show a run, with its outputs and each call's arguments
#[utoipa::path(get, path = "/api/v1/runs/{id}", responses((status = 200, description = "The run", body = RunReport)))]
async fn show(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
) -> Result<Json<RunReport>, Failed> {
    server
        .blocking(move |supervisor| {
            Ok(Json(shown_to(
                role,
                &supervisor.workspace,
                supervisor.workspace.reports.whole_report(&supervisor.workspace.runs.find(&id)?)?,
            )))
        })
        .await
        .map_err(Failed)
}

/// Show a run, with only the start of each output
#[utoipa::path(get, path = "/api/v1/runs/{id}/brief", responses((status = 200, description = "The run", body = RunBrief)))]
async fn brief(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
) -> Result<Json<RunBrief>, Failed> {
    server
        .blocking(move |supervisor| {
            let run = supervisor.workspace.runs.find(&id)?;
            Ok(Json(RunBrief {
                stalled: supervisor.why_stalled(&run),
                ..RunBrief::of(
                    shown_to(role, &supervisor.workspace, supervisor.workspace.reports.report(&run)?),
                    |_| PREVIEW_CHARS,
                )
            }))
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Drawing {
    #[param(inline)]
    direction: Option<Direction>,
}

/// Describe a run's plan for a person
#[utoipa::path(get, path = "/api/v1/runs/{id}/view", params(Drawing), responses((status = 200, description = "The view", body = PlanView)))]
async fn view_run(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    Query(drawing): Query<Drawing>,
) -> Result<Json<PlanView>, Failed> {
    server
        .blocking(move |supervisor| {
            let run = supervisor.workspace.runs.find(&id)?;
            let report = shown_to(role, &supervisor.workspace, supervisor.workspace.reports.report(&run)?);
            let mut view = PlanView::of(
                &report.draft,
                &supervisor.workspace.host,
                |step| report.tools.get(&step.tool),
                drawing.direction,
            );
            for request in report.approvals {
                if let Request::Plan { digest, inputs, plan, stakes, .. } = request {
                    (view.digest, view.stakes) = (Some(drawn_digest(&digest, &inputs, &plan)), stakes);
                }
            }
            view.inputs = Some(report.inputs);
            Ok(Json(view))
        })
        .await
        .map_err(Failed)
}

/// Fetch a part of a step's output
#[utoipa::path(get, path = "/api/v1/runs/{id}/output", params(Part), responses((status = 200, description = "The part, as text", body = Excerpt)))]
async fn output(
    State(server): State<Server>,
    Path(id): Path<String>,
    Query(part): Query<Part>,
) -> Result<Json<Excerpt>, Failed> {
    server
        .blocking(move |supervisor| {
            supervisor.workspace.runs.excerpt(&supervisor.workspace.runs.find(&id)?, &part).map(Json)
        })
        .await
        .map_err(Failed)
}

async fn decide(
    server: Server,
    role: Role,
    id: String,
    choice: Choice,
    seen: Option<String>,
    key: Option<SubmissionKey>,
) -> Result<Json<RunReport>, Failed> {
    if role != Role::Approver {
        return Err(Failed(Error::new(
            Kind::Forbidden,
            "an agent's token cannot decide; a person can, on the page or with `planwright approve`",
        )));
    }
    server
        .clone()
        .blocking(move |supervisor| {
            let run = supervisor.workspace.runs.run_of(&id)?;
            server.decide_once(key.as_ref(), || {
                supervisor.workspace.approvals.decide_as_seen(&id, &choice, Approver::Token, seen.as_deref()).map(drop)
            })?;
            supervisor.drive(run.clone());
            supervisor.workspace.reports.report(&run).map(Json)
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Approving {
    /// The numbers of the request's rows whose calls are not to be made.
    #[serde(default)]
    leave_out: Vec<usize>,
    /// That of the plan or the view that was shown. If the plan to approve has another, nothing is decided.
    digest: Option<String>,
}

/// Approve a run or one request for consent
///
/// The id of a request binds the decision to what was shown. It needs the approver's token.
#[utoipa::path(post, path = "/api/v1/runs/{id}/approve", request_body = Option<Approving>,
    params(("Idempotency-Key" = Option<String>, Header, description = "Only the first decision under a key counts")),
    responses((status = 200, description = "The run", body = RunReport)))]
async fn approve(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Body(body): Body<Approving>,
) -> Result<Json<RunReport>, Failed> {
    let key = keys::of_decision(&headers, role, json!([id, "approve", body.leave_out, body.digest]))?;
    decide(server, role, id, Choice::Approve { left_out: body.leave_out }, body.digest, key).await
}

/// Reject a run or one request for consent
#[utoipa::path(post, path = "/api/v1/runs/{id}/reject",
    params(("Idempotency-Key" = Option<String>, Header, description = "Only the first decision under a key counts")),
    responses((status = 200, description = "The run", body = RunReport)))]
async fn reject(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Json<RunReport>, Failed> {
    let key = keys::of_decision(&headers, role, json!([id, "reject"]))?;
    decide(server, role, id, Choice::Reject, None, key).await
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Answering {
    /// A step's id, or `ID[N]` for one element of a `for_each`.
    step: String,
    /// The answer; for a step in doubt, `retry`, `done` or `failed`.
    value: Value,
    /// Which of several questions is meant.
    argument: Option<String>,
    /// The output of a step that is settled as `done`.
    output: Option<Value>,
    /// Settle it as `done` even if a later step cannot use that output.
    #[serde(default)]
    anyway: bool,
    /// The attempt that was seen in doubt. If there has been another since, nothing is settled.
    attempt: Option<u32>,
    /// A person typed the value, so `@STEP/POINTER` takes a finished step's output, and `@@` stands for an `@`.
    #[serde(default)]
    typed: bool,
}

/// Answer a step's question, or settle a step that is in doubt
///
/// An agent's token can only answer, and only before the plan is approved.
#[utoipa::path(post, path = "/api/v1/runs/{id}/answer", request_body = Answering,
    params(("Idempotency-Key" = Option<String>, Header, description = "Only the first decision under a key counts")),
    responses((status = 200, description = "The run", body = RunReport)))]
async fn answer(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Body(body): Body<Answering>,
) -> Result<Json<RunReport>, Failed> {
    let key = keys::of_decision(&headers, role, json!([id, "answer", body]))?;
    server
        .clone()
        .blocking(move |supervisor| {
            let (run, given) = (supervisor.workspace.runs.find(&id)?, planwright_app::describe::typed(&body.value));
            server.decide_once(key.as_ref(), || {
                let value = if body.typed { supervisor.workspace.approvals.typed_answer(&run, &given)? } else { given };
                let reply = Reply {
                    step: &body.step,
                    value: &value,
                    argument: body.argument.as_deref(),
                    output: body.output,
                    anyway: body.anyway,
                    attempt: body.attempt,
                    by_agent: role == Role::Agent,
                };
                supervisor.workspace.approvals.answer(&run, &reply)
            })?;
            supervisor.drive(run.clone());
            supervisor.workspace.reports.report(&run).map(Json)
        })
        .await
        .map_err(Failed)
}

/// Stop a run and its calls
///
/// An agent's token can stop only a run that an agent submitted.
#[utoipa::path(post, path = "/api/v1/runs/{id}/cancel", responses((status = 200, description = "The run", body = RunReport)))]
async fn cancel(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
) -> Result<Json<RunReport>, Failed> {
    server
        .computing(async move |supervisor| {
            let run = supervisor.workspace.runs.find_for(&id, role == Role::Agent)?;
            supervisor.workspace.approvals.cancel(&run).await?;
            supervisor.workspace.reports.report(&run).map(Json)
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Resuming {
    /// Have the model plan another way for a run that failed.
    #[serde(default)]
    replan: bool,
}

/// Go on with a run that was interrupted
#[utoipa::path(post, path = "/api/v1/runs/{id}/resume", request_body = Option<Resuming>, responses((status = 200, description = "The run", body = RunReport)))]
async fn resume(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    Body(body): Body<Resuming>,
) -> Result<Json<RunReport>, Failed> {
    server
        .computing(async move |supervisor| {
            let run = supervisor.workspace.runs.find_for(&id, role == Role::Agent)?;
            if body.replan {
                supervisor.replan(run.clone(), role == Role::Agent).await?;
            }
            supervisor.drive(run.clone());
            supervisor.workspace.reports.report(&run).map(Json)
        })
        .await
        .map_err(Failed)
}
