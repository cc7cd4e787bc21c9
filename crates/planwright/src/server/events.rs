//! The stream of events. Each client reads the store at its own pace, so a slow one costs nothing and loses nothing.

use std::convert::Infallible;

use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use planwright_engine::store::RunSummary;
use planwright_engine::store::news::News;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, watch};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;
use crate::error::Error;
use crate::service::time;

pub fn routes() -> OpenApiRouter<App> {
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

struct Follower {
    app: App,
    run: Option<RunSummary>,
    seen: i64,
    latest: watch::Receiver<i64>,
    _place: OwnedSemaphorePermit,
}

impl Follower {
    /// `None` ends the stream.
    async fn next_page(mut self) -> Option<(Vec<News>, Self)> {
        let (mut seen, run) = (self.seen, self.run.clone());
        let read = self.app.blocking(move |supervisor| {
            // Asked first: the news of a run's end is stored with that end.
            let has_ended = run
                .as_ref()
                .map(|run| supervisor.service.find_run(&run.id))
                .transpose()?
                .is_some_and(|run| run.status.has_ended());
            let page = supervisor.service.news(&mut seen, run.map(|run| run.key))?;
            Ok((page, seen, has_ended))
        });
        let (page, seen, has_ended) = read.await.ok()?;
        if std::mem::replace(&mut self.seen, seen) == seen {
            let interrupt = &self.app.supervisor.interrupt;
            tokio::select! {
                changed = self.latest.wait_for(|latest| *latest > seen), if !has_ended => drop(changed.ok()?),
                () = interrupt.requested(), if !has_ended => return None,
                else => return None,
            }
        }
        Some((page, self))
    }
}

/// For one run, the stream ends with the run.
pub(super) fn news_after(
    app: App,
    run: Option<RunSummary>,
    seen: i64,
    place: OwnedSemaphorePermit,
) -> impl Stream<Item = Event> {
    let follower = Follower { latest: app.supervisor.latest(), app, run, seen, _place: place };
    stream::unfold(follower, Follower::next_page).flat_map(stream::iter).map(event)
}

fn event(news: News) -> Event {
    let mut data = json!(news.item);
    (data["id"], data["at"], data["run"]) = (news.key.into(), time(news.at).into(), news.run.into());
    Event::default().id(news.key.to_string()).event(data["type"].as_str().unwrap_or_default()).data(data.to_string())
}

/// Follow what happens to runs
///
/// Server-sent events: `run_created`, `run_changed`, `run_stalled`, `permission_request`, `permission_decided`,
/// `step_answered`, `plan_generated` and `awaiting_approval`, after a `ready` that gives the id to rejoin from.
#[utoipa::path(get, path = "/api/v1/events", params(Following), responses((status = 200, description = "The stream", content_type = "text/event-stream")))]
async fn events(
    State(app): State<App>,
    headers: HeaderMap,
    Query(following): Query<Following>,
) -> Result<Response, Error> {
    let place = match app.stream_place() {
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
    let (run, seen) = app
        .blocking(move |supervisor| {
            let (service, latest) = (&supervisor.service, supervisor.service.latest_news());
            let run = following.run.map(|id| service.find_run(&id)).transpose()?;
            let start = run.as_ref().map(|run| service.news_before(run)).transpose()?;
            Ok((run, after.max(start).unwrap_or(latest).min(latest)))
        })
        .await?;
    let ready =
        Event::default().id(seen.to_string()).event("ready").data(json!({"type": "ready", "id": seen}).to_string());
    let news = news_after(app, run, seen, place);
    Ok(Sse::new(stream::iter([ready]).chain(news).map(Ok::<_, Infallible>))
        .keep_alive(KeepAlive::default())
        .into_response())
}
