//! One turn: from an utterance to the closing speech.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use planwright_dialects::roster::wire::{self, Message};
use planwright_dialects::roster::{Doubt, Team, speech};
use planwright_engine::store::RunSummary;
use serde::Deserialize;
use uuid::Uuid;

use super::following::Following;
use super::{Asked, Session};
use crate::error::{Error, Kind};
use crate::service::{Staffing, Submission, Turn};

const CONSENT_TIME: Duration = Duration::from_mins(1);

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

    pub async fn take_turn(&self, words: String, doubt: Option<(String, Doubt)>) {
        self.send(wire::thinking("planning")).await;
        let utterance =
            doubt.as_ref().map_or(Some(words.clone()), |(utterance, doubt)| doubt.settle(utterance, &words));
        let closing = match utterance {
            Some(utterance) => self.answer(utterance, doubt.is_none()).await,
            None => Ok("All right, I have done nothing.".to_owned()),
        };
        match closing {
            Ok(text) => self.say(&text, true).await,
            Err(error) if error.kind() == Kind::NoMatch => {
                let dropped = Vec::<String>::deserialize(&error.to_json()["dropped"]).unwrap_or_default();
                self.say(
                    &if dropped.is_empty() {
                        "I heard no request in that.".to_owned()
                    } else {
                        speech::closing(&[], &dropped)
                    },
                    true,
                )
                .await;
            }
            Err(error) => {
                self.send(wire::error(
                    if error.kind() == Kind::BadInput { "invalid_props" } else { "internal" },
                    &error.to_string(),
                ))
                .await;
                self.say(&format!("I could not do that: {error}."), true).await;
            }
        }
        self.send(wire::thinking("done")).await;
    }

    /// Returns what is left to say.
    async fn answer(&self, utterance: String, may_ask: bool) -> Result<String, Error> {
        let (words, plan_id) = (utterance.clone(), Uuid::new_v4().to_string());
        let team = match self
            .session
            .app
            .thinking(async move |supervisor| supervisor.service.decompose(&words, may_ask).await)
            .await?
        {
            Turn::Team(team) => team,
            Turn::Clarify(doubt) => {
                let question = doubt.question.clone();
                *self.session.asked.lock() = Some(Asked::Doubt { utterance, doubt });
                return Ok(question);
            }
        };
        // Submitting goes on even if the client is slow to read or has gone.
        let announce = async {
            if !team.is_dispatch() {
                self.send(Message::new("orchestration.plan", team.to_json(&plan_id))).await;
            }
            for agent in (!team.is_dispatch()).then_some(None).into_iter().chain(team.agents.iter().map(Some)) {
                self.send(wire::status(&plan_id, agent, "queued", None)).await;
            }
        };
        let ((), submitted) = tokio::join!(announce, self.submit(team.clone()));
        let (run, staffing) = submitted?;
        Following::new(self, &team, &plan_id, staffing).until_done(run).await
    }

    async fn submit(&self, team: Team) -> Result<(Option<RunSummary>, Staffing), Error> {
        let is_person = self.session.is_person;
        self.session
            .app
            .thinking(async move |supervisor| {
                let service = &supervisor.service;
                let (submission, staffing) = service.prepare_team(&team).await?;
                let step_expiry = service.settings().roster.consent_timeout.or(is_person.then_some(CONSENT_TIME));
                // A person's utterance approves its writes, and the roster has gates of its own for the others.
                let (by_agent, reviews_writes) = (!is_person, !is_person);
                let run = submission
                    .map(|submission| {
                        service.submit(Submission { by_agent, reviews_writes, step_expiry, ..submission })
                    })
                    .transpose()?;
                if let Some(run) = run.as_ref().filter(|_| is_person) {
                    service.decide(&run.id, true, "the approver's utterance")?;
                    supervisor.drive(run.clone());
                }
                Ok((run, staffing))
            })
            .await
    }
}
