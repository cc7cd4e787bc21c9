//! JarvisVR's socket. A session hears frames and starts turns; the runs that they make outlive it.

mod following;
mod turn;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::extract::State;
use axum::extract::ws::{self, WebSocket, WebSocketUpgrade};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use parking_lot::Mutex;
use planwright_dialects::roster::wire::{self, Heard, Message};
use planwright_dialects::roster::{self, Doubt};
use planwright_tools::system;
use tokio::sync::{Semaphore, mpsc, oneshot};
use uuid::Uuid;

use super::App;
use super::failure::BODY_BYTES;
use super::tokens::Role;
use crate::error::{Error, Kind};

const MOST_TURNS: usize = 8;

pub fn routes() -> Router<App> {
    Router::new().route("/jarvis", get(upgrade))
}

/// What the next utterance answers.
enum Asked {
    Doubt { utterance: String, doubt: Doubt },
    Step(oneshot::Sender<String>),
}

struct Session {
    app: App,
    id: String,
    is_person: bool,
    frames: mpsc::Sender<String>,
    turns: Arc<Semaphore>,
    asked: Mutex<Option<Asked>>,
    /// The requests for consent that this session has shown, each with the action that agrees to it.
    toasts: Mutex<HashMap<String, &'static str>>,
    /// The results that are on show.
    cards: Mutex<Vec<String>>,
    /// A turn speaks only while this is as it was when the turn began.
    barge_ins: AtomicU64,
}

async fn upgrade(State(app): State<App>, Extension(role): Extension<Role>, socket: WebSocketUpgrade) -> Response {
    let place = match app.stream_place() {
        Ok(place) => place,
        Err(refusal) => return refusal.into_response(),
    };
    socket.max_message_size(BODY_BYTES).max_frame_size(BODY_BYTES).on_upgrade(async move |socket| {
        serve(app, role, socket).await;
        drop(place);
    })
}

async fn serve(app: App, role: Role, mut socket: WebSocket) {
    let ((frames, mut outgoing), interrupt) = (mpsc::channel(256), app.supervisor.interrupt.clone());
    let (asked, toasts, cards, barge_ins) = Default::default();
    let (id, turns) = (Uuid::new_v4().to_string(), Arc::new(Semaphore::new(MOST_TURNS)));
    let session = Arc::new(Session {
        app,
        id,
        is_person: role == Role::Approver,
        frames,
        turns,
        asked,
        toasts,
        cards,
        barge_ins,
    });
    loop {
        let reply = tokio::select! {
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

impl Session {
    fn frame(&self, message: Message, reply_to: Option<&str>) -> String {
        message.framed(&Uuid::new_v4().to_string(), system::now(), &self.id, reply_to)
    }

    /// The reply that is due at once, if any.
    async fn hear(self: &Arc<Self>, heard: Heard, id: Option<String>) -> Option<Message> {
        let failed = |error: Error| wire::error("internal", &error.to_string());
        match heard {
            Heard::Hello => {
                // Indexing the roster now spares the first utterance the wait.
                let app = self.app.clone();
                tokio::spawn(async move {
                    app.thinking(async |supervisor| supervisor.service.warm_up_roster().await).await
                });
                let roles =
                    self.app.thinking(async |supervisor| Ok(roster::roles(&*supervisor.service.roster().await?))).await;
                Some(roles.map_or_else(failed, |roles| {
                    wire::hello(&self.id, self.app.supervisor.service.default_model(), &roles)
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
        self.app
            .blocking(move |supervisor| {
                supervisor
                    .service
                    .decide(&toast, approves, "toast")
                    .map(|run| run.into_iter().for_each(|run| supervisor.drive(run)))
            })
            .await
    }

    fn begin_turn(self: &Arc<Self>, words: String, id: Option<String>) -> Option<Message> {
        let (words, doubt) = match self.asked.lock().take() {
            // A turn that no longer waits leaves the words to a new one.
            Some(Asked::Step(waiting)) => (waiting.send(words).err()?, None),
            Some(Asked::Doubt { utterance, doubt }) => (words, Some((utterance, doubt))),
            None => (words, None),
        };
        let Ok(place) = self.turns.clone().try_acquire_owned() else {
            return Some(wire::error("internal", &format!("{MOST_TURNS} requests are under way already")));
        };
        let speaker =
            turn::Speaker { session: self.clone(), reply_to: id, barge_ins: self.barge_ins.load(Ordering::Relaxed) };
        tokio::spawn(async move {
            speaker.take_turn(words, doubt).await;
            drop(place);
        });
        None
    }
}
