//! The event log as a stream. Each client reads the store at its own pace, so a slow one costs nothing and loses nothing.

use axum::response::sse::Event;
use futures::{Stream, StreamExt, stream};
use planwright_app::runs::time;
use planwright_engine::store::RunSummary;
use planwright_engine::store::event_log::LoggedEvent;
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, watch};

use super::Server;

struct Follower {
    server: Server,
    run: Option<RunSummary>,
    seen: i64,
    latest: watch::Receiver<i64>,
    _place: OwnedSemaphorePermit,
}

impl Follower {
    /// `None` ends the stream.
    async fn next_page(mut self) -> Option<(Vec<LoggedEvent>, Self)> {
        let (mut seen, run) = (self.seen, self.run.clone());
        let read = self.server.blocking(move |supervisor| {
            // Asked first: the event of a run's end is stored with that end.
            let has_ended = run
                .as_ref()
                .map(|run| supervisor.workspace.runs.find(&run.id))
                .transpose()?
                .is_some_and(|run| run.status.has_ended());
            let page = supervisor.workspace.runs.events(&mut seen, run.map(|run| run.key))?;
            Ok((page, seen, has_ended))
        });
        let (page, seen, has_ended) = read.await.ok()?;
        if std::mem::replace(&mut self.seen, seen) == seen {
            let interrupt = &self.server.supervisor.interrupt;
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
pub fn events_after(
    server: Server,
    run: Option<RunSummary>,
    seen: i64,
    place: OwnedSemaphorePermit,
) -> impl Stream<Item = Event> {
    let follower = Follower { latest: server.supervisor.latest(), server, run, seen, _place: place };
    stream::unfold(follower, Follower::next_page).flat_map(stream::iter).map(event)
}

fn event(logged: LoggedEvent) -> Event {
    let mut data = json!(logged.item);
    (data["id"], data["at"], data["run"]) = (logged.key.into(), time(logged.at).into(), logged.run.into());
    Event::default().id(logged.key.to_string()).event(data["type"].as_str().unwrap_or_default()).data(data.to_string())
}
