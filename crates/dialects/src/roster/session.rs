//! One client of the socket, and what can be said to it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use planwright_frontend::http::Server;
use planwright_tools::system;
use tokio::sync::{Semaphore, mpsc, oneshot};
use uuid::Uuid;

use super::clarification::Clarification;
use super::wire::{self, Message};

/// What the next utterance answers.
pub enum Asked {
    Clarification { utterance: String, clarification: Clarification },
    Step(oneshot::Sender<String>),
}

pub struct Session {
    pub server: Server,
    pub id: String,
    pub is_person: bool,
    pub frames: mpsc::Sender<String>,
    pub turns: Arc<Semaphore>,
    pub asked: Mutex<Option<Asked>>,
    /// The requests for consent that this session has shown, each with the action that agrees to it.
    pub toasts: Mutex<HashMap<String, &'static str>>,
    /// The results that are on show.
    pub cards: Mutex<Vec<String>>,
    /// A turn speaks only while this is as it was when the turn began.
    pub barge_ins: AtomicU64,
}

impl Session {
    pub fn frame(&self, message: Message, reply_to: Option<&str>) -> String {
        message.framed(&Uuid::new_v4().to_string(), system::now(), &self.id, reply_to)
    }
}

pub(super) struct Speaker {
    pub session: Arc<Session>,
    pub reply_to: Option<String>,
    pub barge_ins: u64,
}

impl Speaker {
    /// A session that has gone hears nothing, and its runs go on.
    pub async fn send(&self, message: Message) {
        let _ = self.session.frames.send(self.session.frame(message, self.reply_to.as_deref())).await;
    }

    pub async fn say(&self, text: &str, is_final: bool) {
        if self.session.barge_ins.load(Ordering::Relaxed) == self.barge_ins {
            self.send(wire::speech(text, is_final)).await;
        }
    }
}
