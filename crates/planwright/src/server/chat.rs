//! The visual dialect's route: one turn of a conversation about images, as a stream.

use std::convert::Infallible;

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{FutureExt, StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;
use tokio_util::sync::CancellationToken;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use super::events::news_after;
use super::failure::Body;
use super::tokens::Role;
use crate::error::Error;
use crate::service::{Proposing, Submission};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(invoke)).routes(routes!(media))
}

fn event(kind: &str, mut data: Value) -> Event {
    data["type"] = kind.into();
    Event::default().event(kind).data(data.to_string())
}

/// Plan image work, and follow it
///
/// Server-sent events: `plan` and `awaiting_approval`; then the run's own events, with `progress`; and `done`.
#[utoipa::path(post, path = "/api/chat/invoke", request_body = Proposing, responses((status = 200, description = "The stream", content_type = "text/event-stream")))]
async fn invoke(
    State(app): State<App>,
    Extension(role): Extension<Role>,
    Body(input): Body<Proposing>,
) -> Result<Response, Error> {
    let place = match app.stream_place() {
        Ok(place) => place,
        Err(refusal) => return Ok(refusal.into_response()),
    };
    let notes = app.supervisor.progress.subscribe();
    let (run, envelope, report, seen) = app
        .thinking(async move |supervisor| {
            let service = supervisor.service.for_visual()?;
            let submit = async {
                let state = service.state_for(&input)?;
                let envelope = service.propose_visual(&input, &state).await?;
                let run = service.submit(Submission {
                    by_agent: role == Role::Agent,
                    ..service.prepare_visual(&envelope, &state).await?
                })?;
                Ok((run.clone(), envelope, service.report(&run)?, service.news_before(&run)?))
            };
            let submitted = submit.await;
            service.close().await;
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
        std::future::ready(
            note.filter(|[run, ..]| *run == id)
                .map(|[run, step, note]| event("progress", json!({"run": run, "step": step, "note": note}))),
        )
    });
    let progress = own_notes.take_until(ended.clone().cancelled_owned());
    let end = stream::once(async move { ended.cancel() }).filter_map(|()| std::future::ready(None));
    let news = news_after(app.clone(), Some(run.clone()), seen, place).chain(end);
    let closing = async move {
        app.blocking(move |supervisor| {
            let state = supervisor.service.task_state(Some(&envelope.task_id), Default::default())?;
            let mut report = json!(supervisor.service.report(&run)?);
            report["task_state"] = json!(state);
            Ok(report)
        })
        .await
    };
    let closing = closing
        .map(|report| report.map_or_else(|error| event("error", error.to_json()), |report| event("done", report)));
    let all = stream::iter(opening).chain(stream::select(progress, news)).chain(stream::once(closing));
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
async fn media(State(app): State<App>, Path(id): Path<String>, Query(which): Query<Which>) -> Result<Response, Error> {
    let (kind, bytes) = app
        .blocking(move |supervisor| {
            supervisor.service.media(&supervisor.service.find_run(&id)?, &which.step, which.nth.unwrap_or(0))
        })
        .await?;
    Ok(([(header::CONTENT_TYPE, kind)], bytes).into_response())
}
