//! JarvisVR's socket. A session hears frames and starts turns; the runs that they make outlive it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::{self, WebSocket, WebSocketUpgrade};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use planwright_app::{Error, Kind};
use planwright_core::approval::{Approver, Choice};
use planwright_frontend::http::failure::BODY_BYTES;
use planwright_frontend::http::{Role, Server};
use planwright_tools::system;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::spawn_blocking;
use tokio::time::Instant;
use uuid::Uuid;

use super::agenda::Agenda;
use super::session::{Asked, Session, Speaker};
use super::wire::{self, Heard, Message};
use super::{planning, speech};
use crate::roster;

const MOST_TURNS: usize = 8;
const LOOK_EVERY: Duration = Duration::from_secs(1);

pub fn routes() -> Router<Server> {
    Router::new().route("/jarvis", get(upgrade))
}

async fn upgrade(State(server): State<Server>, Extension(role): Extension<Role>, socket: WebSocketUpgrade) -> Response {
    let place = match server.stream_place() {
        Ok(place) => place,
        Err(refusal) => return refusal.into_response(),
    };
    socket.max_message_size(BODY_BYTES).max_frame_size(BODY_BYTES).on_upgrade(async move |socket| {
        serve(server, role, socket).await;
        drop(place);
    })
}

async fn serve(server: Server, role: Role, mut socket: WebSocket) {
    let ((frames, mut outgoing), interrupt) = (mpsc::channel(256), server.supervisor.interrupt.clone());
    let (asked, toasts, cards, barge_ins) = Default::default();
    let (id, turns) = (Uuid::new_v4().to_string(), Arc::new(Semaphore::new(MOST_TURNS)));
    let session = Arc::new(Session {
        server,
        id,
        is_person: role == Role::Approver,
        frames,
        turns,
        asked,
        toasts,
        cards,
        barge_ins,
    });
    let mut looks = tokio::time::interval_at(Instant::now() + LOOK_EVERY, LOOK_EVERY);
    loop {
        let reply = tokio::select! {
            _ = looks.tick(), if session.is_person => match announce(&session, &mut socket).await {
                Some(()) => None,
                None => break,
            },
            Some(frame) = outgoing.recv() => Some(frame),
            () = interrupt.requested() => break,
            received = socket.recv() => match received {
                Some(Ok(ws::Message::Text(frame))) => match wire::read(&frame) {
                    (_, Ok(Heard::Bye)) => break,
                    (id, Ok(heard)) => session.hear(heard, id.clone()).await.map(|reply| session.frame(reply, id.as_deref())),
                    (id, Err(error)) => Some(session.frame(error, id.as_deref())),
                },
                Some(Ok(ws::Message::Binary(_))) => Some(session.frame(wire::error("bad_envelope", "frames are JSON text"), None)),
                Some(Ok(_)) => None,
                Some(Err(cause)) => {
                    let mut error = wire::error("bad_envelope", &cause.to_string());
                    error.payload["fatal"] = true.into();
                    let _ = socket.send(session.frame(error, None).into()).await;
                    break;
                }
                None => break,
            },
        };
        if let Some(frame) = reply
            && socket.send(frame.into()).await.is_err()
        {
            break;
        }
    }
}

/// Tells of the timers, alarms and reminders whose time has come. One stays due until it has been sent, so those that
/// ran out while the server was down, or while no one was there, are told late. `None` if the client has gone.
async fn announce(session: &Session, socket: &mut WebSocket) -> Option<()> {
    let agenda = Agenda::of(&session.server.supervisor.workspace.config.state_folder());
    let looking = agenda.clone();
    // An agenda that cannot be read says so when it is asked for something.
    let due = spawn_blocking(move || looking.due(&system::local_time())).await.ok()?.unwrap_or_default();
    for (id, said) in due {
        let said = speech::sentence(&said);
        for message in [wire::toast(&system::new_id("due", 8), "Time", &said, None), wire::speech(&said, true)] {
            socket.send(session.frame(message, None).into()).await.ok()?;
        }
        let ending = agenda.clone();
        spawn_blocking(move || ending.end(&[id])).await.ok()?.ok()?;
    }
    Some(())
}

impl Session {
    /// The reply that is due at once, if any.
    async fn hear(self: &Arc<Self>, heard: Heard, id: Option<String>) -> Option<Message> {
        let failed = |error: Error| wire::error("internal", &error.to_string());
        match heard {
            Heard::Hello => {
                // Indexing the roster now spares the first utterance the wait.
                let server = self.server.clone();
                tokio::spawn(async move {
                    server.computing(async |supervisor| planning::warm_up_roster(&supervisor.workspace).await).await
                });
                let roles = self
                    .server
                    .computing(async |supervisor| Ok(roster::roles(&*planning::roster(&supervisor.workspace).await?)))
                    .await;
                Some(roles.map_or_else(failed, |roles| {
                    wire::hello(&self.id, self.server.supervisor.workspace.config.default_model(), &roles)
                }))
            }
            Heard::Heartbeat => Some(Message::new("server.heartbeat", serde_json::json!({}))),
            Heard::BargeIn => {
                self.barge_ins.fetch_add(1, Ordering::Relaxed);
                None
            }
            Heard::Interaction { object, action } => {
                self.decide(object, &action).await.err().filter(|error| error.kind() != Kind::Conflict).map(failed)
            }
            Heard::Utterance(words) => self.begin_turn(words, id),
            Heard::Bye | Heard::Unknown => None,
        }
    }

    async fn decide(&self, toast: String, action: &str) -> Result<(), Error> {
        let agreeing = self.toasts.lock().get(&toast).copied();
        let Some(approves) =
            agreeing.filter(|agreeing| [*agreeing, wire::CANCEL].contains(&action)).map(|agreeing| agreeing == action)
        else {
            return Ok(());
        };
        self.server
            .blocking(move |supervisor| {
                supervisor
                    .workspace
                    .approvals
                    .decide(&toast, &Choice::of(approves), Approver::Person("toast".to_owned()))
                    .map(|run| run.into_iter().for_each(|run| supervisor.drive(run)))
            })
            .await
    }

    fn begin_turn(self: &Arc<Self>, words: String, id: Option<String>) -> Option<Message> {
        let (words, clarification) = match self.asked.lock().take() {
            // A turn that no longer waits leaves the words to a new one.
            Some(Asked::Step(waiting)) => (waiting.send(words).err()?, None),
            Some(Asked::Clarification { utterance, clarification }) => (words, Some((utterance, clarification))),
            None => (words, None),
        };
        let Ok(place) = self.turns.clone().try_acquire_owned() else {
            return Some(wire::error("internal", &format!("{MOST_TURNS} requests are under way already")));
        };
        let speaker =
            Speaker { session: self.clone(), reply_to: id, barge_ins: self.barge_ins.load(Ordering::Relaxed) };
        tokio::spawn(async move {
            speaker.take_turn(words, clarification).await;
            drop(place);
        });
        None
    }
}
