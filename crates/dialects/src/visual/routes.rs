//! The visual dialect's route: one turn of a conversation about images, as a stream.

use std::convert::Infallible;

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{FutureExt, StreamExt, stream};
use planwright_app::plans::Submission;
use planwright_frontend::http::events::events_after;
use planwright_frontend::http::failure::{Body, Failed};
use planwright_frontend::http::{Role, Server};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;
use tokio_util::sync::CancellationToken;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::planning::{self, Instruction};

pub fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new().routes(routes!(invoke)).routes(routes!(media))
}

fn event(kind: &str, mut data: Value) -> Event {
    data["type"] = kind.into();
    Event::default().event(kind).data(data.to_string())
}

/// Plan image work, and follow it
///
/// Server-sent events: `plan` and `awaiting_approval`; then the run's own events, with `progress`; and `done`.
#[utoipa::path(post, path = "/api/chat/invoke", request_body = Instruction, responses((status = 200, description = "The stream", content_type = "text/event-stream")))]
async fn invoke(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Body(input): Body<Instruction>,
) -> Result<Response, Failed> {
    let place = match server.stream_place() {
        Ok(place) => place,
        Err(refusal) => return Ok(refusal.into_response()),
    };
    let notes = server.supervisor.progress.subscribe();
    let (run, envelope, report, seen) = server
        .computing(async move |supervisor| {
            let workspace = planning::for_visual(&supervisor.workspace);
            let submit = async {
                let state = planning::state_for(&workspace, &input)?;
                let envelope = planning::propose_visual(&workspace, &input, &state).await?;
                let run = workspace.submissions.submit(Submission {
                    by_agent: role == Role::Agent,
                    ..planning::prepare_visual(&workspace, &envelope, &state).await?
                })?;
                Ok((run.clone(), envelope, workspace.reports.report(&run)?, workspace.runs.event_before(&run)?))
            };
            let submitted = submit.await;
            workspace.close().await;
            submitted
        })
        .await?;
    let opening = [event("plan", json!({"run": run.id, "plan": envelope})), event("awaiting_approval", json!(report))];
    let (id, ended) = (run.id.clone(), CancellationToken::new());
    let all_notes = stream::unfold(notes, async |mut notes| match notes.recv().await {
        Err(RecvError::Closed) => None,
        note => Some((note.ok(), notes)),
    });
    let own_notes = all_notes.filter_map(move |note| {
        std::future::ready(note.filter(|note| note.run == id).map(|note| event("progress", json!(note))))
    });
    let progress = own_notes.take_until(ended.clone().cancelled_owned());
    let end = stream::once(async move { ended.cancel() }).filter_map(|()| std::future::ready(None));
    let logged = events_after(server.clone(), Some(run.clone()), seen, place).chain(end);
    let closing = async move {
        server
            .blocking(move |supervisor| {
                let state = planning::task_state(&supervisor.workspace, Some(&envelope.task_id), Default::default())?;
                let mut report = json!(supervisor.workspace.reports.report(&run)?);
                report["task_state"] = json!(state);
                Ok(report)
            })
            .await
    };
    let closing = closing
        .map(|report| report.map_or_else(|error| event("error", error.to_json()), |report| event("done", report)));
    let all = stream::iter(opening).chain(stream::select(progress, logged)).chain(stream::once(closing));
    Ok(Sse::new(all.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()).into_response())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Which {
    step: String,
    /// The position among the output's `files`.
    nth: Option<usize>,
}

/// Fetch a picture or video that a step made
#[utoipa::path(get, path = "/api/v1/runs/{id}/media", params(Which), responses((status = 200, description = "The file", content_type = "*/*")))]
async fn media(
    State(server): State<Server>,
    Path(id): Path<String>,
    Query(which): Query<Which>,
) -> Result<Response, Failed> {
    let (kind, bytes) = server
        .blocking(move |supervisor| {
            planning::media(
                &supervisor.workspace,
                &supervisor.workspace.runs.find(&id)?,
                &which.step,
                which.nth.unwrap_or(0),
            )
        })
        .await?;
    Ok(([(header::CONTENT_TYPE, kind)], bytes).into_response())
}
