//! One turn: from an utterance to the closing speech.

use std::time::Duration;

use planwright_app::plans::Submission;
use planwright_app::{Error, Kind};
use planwright_core::approval::{Approver, Choice};
use planwright_engine::store::RunSummary;
use uuid::Uuid;

use super::binding::{self, Staffing};
use super::following::Following;
use super::planning::{self, Turn};
use super::session::{Asked, Speaker};
use super::settings::RosterSettings;
use super::wire::{self, Message};
use super::{Clarification, Team, speech};

const NO_REQUEST: &str = "I heard no request in that.";
const CONSENT_TIME: Duration = Duration::from_mins(1);

impl Speaker {
    pub async fn take_turn(&self, words: String, clarification: Option<(String, Clarification)>) {
        self.send(wire::thinking("planning")).await;
        let utterance = clarification
            .as_ref()
            .map_or(Some(words.clone()), |(utterance, clarification)| clarification.settle(utterance, &words));
        let closing = match utterance {
            Some(utterance) => self.answer(utterance, clarification.is_none()).await,
            None => Ok("All right, I have done nothing.".to_owned()),
        };
        match closing {
            Ok(text) => self.say(&text, true).await,
            Err(error) if error.kind() == Kind::NoMatch => self.say(NO_REQUEST, true).await,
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
            .server
            .computing(async move |supervisor| planning::decompose(&supervisor.workspace, &words, may_ask).await)
            .await?
        {
            Turn::Team(team) => team,
            Turn::Nothing { dropped } if dropped.is_empty() => return Ok(NO_REQUEST.to_owned()),
            Turn::Nothing { dropped } => return Ok(speech::closing(&[], &dropped)),
            Turn::Clarify(clarification) => {
                let question = clarification.question.clone();
                *self.session.asked.lock() = Some(Asked::Clarification { utterance, clarification });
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
            .server
            .computing(async move |supervisor| {
                let workspace = &supervisor.workspace;
                let (submission, staffing) = binding::prepare_team(workspace, &team).await?;
                let step_expiry =
                    workspace.config.table::<RosterSettings>().consent_timeout.or(is_person.then_some(CONSENT_TIME));
                // A person's utterance approves its writes, and the roster has gates of its own for the others.
                let (by_agent, reviews_writes) = (!is_person, !is_person);
                let decision =
                    is_person.then(|| (Choice::of(true), Approver::Person("the approver's utterance".to_owned())));
                let submission =
                    submission.map(|submission| Submission { by_agent, reviews_writes, step_expiry, ..submission });
                let run = submission.map(|submission| workspace.approvals.submit(submission, decision)).transpose()?;
                if let Some(run) = run.clone().filter(|_| is_person) {
                    supervisor.drive(run);
                }
                Ok((run, staffing))
            })
            .await
    }
}
