//! The route of the stream of events.

use std::convert::Infallible;

use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use planwright_app::Error;
use planwright_frontend::http::Server;
use planwright_frontend::http::events::events_after;
use planwright_frontend::http::failure::Failed;
use serde::Deserialize;
use serde_json::json;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new().routes(routes!(events))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Following {
    /// The id of the last event that was seen; `Last-Event-ID` overrules it. Without either, the stream starts now.
    after: Option<u64>,
    /// Only this run's events, by default from its first. The stream then ends with the run.
    run: Option<String>,
}

/// Follow what happens to runs
///
/// Server-sent events: `run_created`, `run_changed`, `run_stalled`, `permission_request`, `permission_decided`,
/// `step_answered`, `plan_generated` and `awaiting_approval`, after a `ready` that gives the id to rejoin from.
#[utoipa::path(get, path = "/api/v1/events", params(Following), responses((status = 200, description = "The stream", content_type = "text/event-stream")))]
async fn events(
    State(server): State<Server>,
    headers: HeaderMap,
    Query(following): Query<Following>,
) -> Result<Response, Failed> {
    let place = match server.stream_place() {
        Ok(place) => place,
        Err(refusal) => return Ok(refusal.into_response()),
    };
    let last = headers.get("last-event-id").map(|id| {
        id.to_str()
            .ok()
            .and_then(|id| id.parse::<u64>().ok())
            .ok_or_else(|| Error::bad_input("`Last-Event-ID` is no event's id"))
    });
    let after = last.transpose()?.or(following.after).map(|after| i64::try_from(after).unwrap_or(i64::MAX));
    let (run, seen) = server
        .blocking(move |supervisor| {
            let (workspace, latest) = (&supervisor.workspace, supervisor.workspace.runs.latest_event());
            let run = following.run.map(|id| workspace.runs.find(&id)).transpose()?;
            let start = run.as_ref().map(|run| workspace.runs.event_before(run)).transpose()?;
            Ok((run, after.max(start).unwrap_or(latest).min(latest)))
        })
        .await?;
    let ready =
        Event::default().id(seen.to_string()).event("ready").data(json!({"type": "ready", "id": seen}).to_string());
    let logged = events_after(server, run, seen, place);
    Ok(Sse::new(stream::iter([ready]).chain(logged).map(Ok::<_, Infallible>))
        .keep_alive(KeepAlive::default())
        .into_response())
}
