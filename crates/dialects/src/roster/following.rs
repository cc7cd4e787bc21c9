//! Tells a session how its run is going, in terms of agents, and stages the results.

use std::collections::{HashMap, HashSet};

use planwright_app::approvals::Reply;
use planwright_app::runs::{Request, RunReport, StepReport};
use planwright_app::{Error, Kind};
use planwright_core::run::SkipCause;
use planwright_core::run::{RunStatus, StepStatus};
use planwright_core::text::clip;
use planwright_engine::store::RunSummary;
use planwright_tools::system;
use serde_json::json;
use tokio::sync::oneshot;

use super::binding::{Staffing, unbound};
use super::session::{Asked, Speaker};
use super::wire::{self, Message};
use super::{Agent, COMPOSE, STAGE, Team, agenda, speech};

const CARD_CHARS: usize = 1500;
const MOST_CARDS: usize = 24;

/// A step's question, and where its answer will come from.
struct Listening {
    step: String,
    argument: String,
    question: String,
    answer: oneshot::Receiver<String>,
}

pub(super) struct Following<'a> {
    speaker: &'a Speaker,
    team: &'a Team,
    plan_id: &'a str,
    staffing: Staffing,
    /// By agent, the last that was sent.
    states: HashMap<&'a str, &'static str>,
    started: HashSet<&'a str>,
    toasts: Vec<String>,
    /// For each sub-task, what it gave or why it failed, once it has ended.
    results: Vec<Option<Result<String, String>>>,
}

fn result_of(steps: &[&StepReport], has_run_ended: bool) -> Option<Result<String, String>> {
    let is_lost = |step: &&&StepReport| {
        matches!(step.result.status, StepStatus::Failed | StepStatus::Skipped | StepStatus::InDoubt)
    };
    if let Some(StepReport { result, .. }) = steps.iter().find(is_lost) {
        if result.skip_cause == Some(SkipCause::Condition) {
            return Some(Ok("I left that undone, since the condition does not hold".to_owned()));
        }
        let cause = result.error.clone().or(result.reason.clone()).unwrap_or_default();
        return Some(Err(match (result.status, &result.skip_cause) {
            (StepStatus::InDoubt, _) => format!("it may or may not have happened, since {cause}"),
            (_, Some(SkipCause::Failed(_) | SkipCause::Skipped(_))) => {
                "what had to come before it did not succeed".to_owned()
            }
            _ => cause,
        }));
    }
    let said = |step: &&StepReport| {
        let output = step.result.output.as_ref()?.value.tree()?;
        Some(speech::spoken(if agenda::has_tool(&step.tool) { &output[agenda::SAID] } else { output }))
    };
    let outputs: Option<Vec<String>> = steps.iter().map(said).collect();
    outputs
        .map(|mut all| Ok(all.pop().unwrap_or_default()))
        .or(has_run_ended.then(|| Err("the run was stopped".to_owned())))
}

impl<'a> Following<'a> {
    pub fn new(speaker: &'a Speaker, team: &'a Team, plan_id: &'a str, staffing: Staffing) -> Self {
        let results = vec![None; team.subtasks.len()];
        Self {
            speaker,
            team,
            plan_id,
            staffing,
            states: HashMap::new(),
            started: HashSet::new(),
            toasts: Vec::new(),
            results,
        }
    }

    /// Returns the closing speech.
    pub async fn until_done(mut self, run: Option<RunSummary>) -> Result<String, Error> {
        if let Some(run) = run {
            let followed = self.follow(&run).await;
            self.show_toasts(&[]).await;
            followed?;
        }
        self.stage().await;
        let results: Vec<_> = self
            .team
            .subtasks
            .iter()
            .zip(self.results)
            .filter_map(|(subtask, result)| Some((subtask.text.as_str(), result?)))
            .collect();
        if !self.team.is_dispatch() {
            let state = if results.iter().any(|(_, result)| result.is_ok()) { "done" } else { "failed" };
            self.speaker.send(wire::status(self.plan_id, None, state, None)).await;
        }
        let fallback = self
            .team
            .fallback
            .as_ref()
            .filter(|_| self.speaker.session.server.supervisor.workspace.config.default_model().contains('/'));
        Ok(speech::closing(&results, &self.team.dropped) + fallback.map_or("", |_| " I planned this with a fallback."))
    }

    async fn follow(&mut self, run: &RunSummary) -> Result<(), Error> {
        let (session, mut listening, mut has_said_it_waits) = (&self.speaker.session, None::<Listening>, false);
        let mut latest = session.server.supervisor.latest();
        loop {
            latest.mark_unchanged();
            let own = run.clone();
            let report = session
                .server
                .blocking(move |supervisor| match supervisor.why_stalled(&own) {
                    Some(cause) => Err(Error::new(Kind::SourceFailed, cause)),
                    None => supervisor.workspace.reports.report(&own),
                })
                .await?;
            if report.line.status == RunStatus::AwaitingApproval && !std::mem::replace(&mut has_said_it_waits, true) {
                self.speaker.say(&format!("This waits for a person's approval, as run {}.", run.id), false).await;
            }
            self.update(&report).await;
            if self.staffing.iter().zip(&self.results).all(|(steps, result)| steps.is_empty() || result.is_some())
                || self.is_stuck(&report)
            {
                return Ok(());
            }
            if session.is_person {
                self.show_toasts(&report.approvals).await;
                listening = self.ask(&report, listening).await;
            }
            let answered = async {
                match &mut listening {
                    Some(asked) => (&mut asked.answer).await.ok(),
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                _ = latest.changed() => {}
                () = session.frames.closed() => return Ok(()),
                answer = answered => if let Some((Listening { step, argument, question, .. }, value)) = listening.take().zip(answer) {
                    let run = run.clone();
                    // "Stop" may be one of the choices that the question gave.
                    let word = value.trim().trim_end_matches(['.', '!']);
                    let is_offered = question.split(|c: char| !c.is_alphanumeric()).any(|own| own.eq_ignore_ascii_case(word));
                    if !is_offered && super::calls_off(&value) {
                        session.server.computing(async move |supervisor| supervisor.workspace.approvals.cancel(&run).await).await?;
                        continue;
                    }
                    let given = session.server.blocking(move |supervisor| {
                        let reply = Reply { step: &step, value: value.trim().trim_end_matches('.'), argument: Some(&argument), ..Reply::default() };
                        supervisor.workspace.approvals.answer(&run, &reply).map(|()| supervisor.drive(run.clone()))
                    }).await;
                    if let Err(error) = given {
                        self.speaker.say(&format!("{error}."), false).await;
                    }
                },
            }
        }
    }

    /// A call in doubt holds up those after it until a person has looked, which is no reason to keep the speaker waiting.
    fn is_stuck(&mut self, report: &RunReport) -> bool {
        let has = |status| report.steps.iter().any(|step| step.result.status == status);
        let is_stuck =
            report.line.status == RunStatus::Waiting && has(StepStatus::InDoubt) && !has(StepStatus::Waiting);
        for (result, _) in
            self.results.iter_mut().zip(&self.staffing).filter(|(_, steps)| is_stuck && !steps.is_empty())
        {
            result.get_or_insert(Err(format!("it waits in run {} until a person has looked", report.line.run)));
        }
        is_stuck
    }

    /// Puts the first open question of a step to the speaker, unless one is out already.
    async fn ask(&self, report: &RunReport, listening: Option<Listening>) -> Option<Listening> {
        let step =
            report.steps.iter().find(|step| step.result.status == StepStatus::Waiting && !step.questions.is_empty())?;
        if listening.is_some()
            || self
                .speaker
                .session
                .asked
                .lock()
                .as_ref()
                .is_some_and(|asked| matches!(asked, Asked::Step(other) if !other.is_closed()))
        {
            return listening;
        }
        let (sender, answer) = oneshot::channel();
        *self.speaker.session.asked.lock() = Some(Asked::Step(sender));
        self.speaker.send(wire::speech(&step.questions[0].question, true)).await;
        Some(Listening {
            step: step.id.clone(),
            argument: step.questions[0].name().to_owned(),
            question: step.questions[0].question.clone(),
            answer,
        })
    }

    async fn show_toasts(&mut self, requests: &[Request]) {
        let (session, mut open) = (&self.speaker.session, Vec::new());
        for request in requests {
            let Request::Step { id, step, reason, calls, rows, .. } = request else { continue };
            open.push(id.clone());
            if !self.toasts.contains(id) {
                let asked = self
                    .staffing
                    .iter()
                    .position(|steps| steps.contains(step))
                    .map_or("", |at| &self.team.subtasks[at].text);
                let shown = rows
                    .iter()
                    .zip(calls)
                    .map(|(row, args)| format!(" {} {}", row.tool, planwright_app::describe::data(args)));
                let body = format!("This needs your consent: {reason}.{}", shown.collect::<String>());
                session.toasts.lock().insert(id.clone(), wire::confirming(reason));
                self.speaker.send(wire::toast(id, asked, &body, Some(reason))).await;
            }
        }
        for closed in std::mem::replace(&mut self.toasts, open.clone()).into_iter().filter(|id| !open.contains(id)) {
            session.toasts.lock().remove(&closed);
            self.speaker.send(wire::destroy(&closed)).await;
        }
    }

    async fn update(&mut self, report: &RunReport) {
        let steps_of = |ids: &[String]| report.steps.iter().filter(|step| ids.contains(&step.id)).collect::<Vec<_>>();
        for (result, ids) in self.results.iter_mut().zip(&self.staffing).filter(|(_, ids)| !ids.is_empty()) {
            *result = result_of(&steps_of(ids), report.line.status.has_ended());
        }
        let specialists = || self.team.agents.iter().filter(|agent| agent.role != STAGE);
        for agent in specialists() {
            let steps: Vec<&StepReport> = agent.work.iter().flat_map(|at| steps_of(&self.staffing[*at])).collect();
            let has_ended = agent.work.iter().all(|at| self.results[*at].is_some());
            if steps.iter().any(|step| step.result.attempts > 0) && self.started.insert(&agent.id) {
                self.start(agent).await;
            }
            let has = |status| steps.iter().any(|step| step.result.status == status);
            let children: Vec<&Agent> = specialists().filter(|child| child.parent == agent.id).collect();
            if has_ended {
                if children.is_empty() {
                    self.finish(agent).await;
                }
            } else if has(StepStatus::Waiting) || report.line.status == RunStatus::AwaitingApproval {
                self.set(agent, "waiting", None).await;
            } else if has(StepStatus::Running) && children.is_empty() {
                self.set(agent, "working", None).await;
            }
        }
        // A parent ends after its sub-agents.
        for agent in
            specialists().filter(|agent| agent.work.iter().all(|at| self.results[*at].is_some())).collect::<Vec<_>>()
        {
            self.finish(agent).await;
        }
    }

    async fn start(&mut self, agent: &'a Agent) {
        let (words, skill) = (self.team.describe(agent), self.team.skills(agent)[0]);
        for from in agent.after.iter().chain((agent.level() > 1).then_some(&agent.parent)) {
            self.speaker.send(wire::handoff(self.plan_id, from, agent, &words)).await;
        }
        let stage = if agent.role == STAGE { "rendering" } else { "tool_call" };
        self.speaker
            .send(Message::new(
                "agent.thinking",
                json!({"stage": stage, "agent_id": agent.id, "role": agent.role, "skill": skill, "label": words}),
            ))
            .await;
        self.set(agent, "working", Some(&words)).await;
        if self.team.agents.iter().any(|child| child.parent == agent.id) {
            self.set(agent, "delegating", None).await;
        }
    }

    async fn finish(&mut self, agent: &'a Agent) {
        let failure = agent.work.iter().find_map(|at| self.results[*at].clone()?.err());
        self.set(agent, if failure.is_some() { "failed" } else { "done" }, failure.as_deref()).await;
    }

    async fn set(&mut self, agent: &'a Agent, state: &'static str, label: Option<&str>) {
        if self.states.insert(&agent.id, state) != Some(state) {
            let mut status = wire::status(self.plan_id, Some(agent), state, label);
            status.payload["skill"] = self.team.skills(agent)[0].into();
            self.speaker.send(status).await;
        }
    }

    /// Shows a card for each result. Arranging and clearing cards is all that the stage can do with no tool.
    async fn stage(&mut self) {
        let (team, speaker) = (self.team, self.speaker);
        let stage = team.agents.iter().find(|agent| agent.role == STAGE);
        if let Some(stage) = stage {
            self.start(stage).await;
        }
        let own: Vec<(usize, &str)> = stage
            .iter()
            .flat_map(|stage| &stage.work)
            .filter(|at| self.staffing[**at].is_empty())
            .map(|at| (*at, team.subtasks[*at].skill.name()))
            .collect();
        let clears = own.iter().any(|(_, skill)| *skill == "declutter-space");
        let found =
            team.subtasks.iter().zip(&self.results).filter_map(|(subtask, result)| {
                Some((system::new_id("card", 8), &subtask.text, result.clone()?.ok()?))
            });
        let found: Vec<_> = found.filter(|(.., text)| !text.is_empty()).collect();
        let (removed, shown): (Vec<String>, _) = {
            let mut cards = speaker.session.cards.lock();
            let excess = if clears {
                cards.len()
            } else {
                (cards.len() + found.len()).saturating_sub(MOST_CARDS).min(cards.len())
            };
            let removed = cards.drain(..excess).collect();
            cards.extend(found.iter().map(|(id, ..)| id.clone()));
            (removed, cards.clone())
        };
        let arranges = !found.is_empty() || (!shown.is_empty() && own.iter().any(|(_, skill)| *skill == COMPOSE));
        let spawned = found.iter().map(|(id, asked, text)| wire::toast(id, asked, &clip(text, CARD_CHARS), None));
        for message in removed
            .iter()
            .map(|id| wire::destroy(id))
            .chain(spawned)
            .chain(arranges.then(|| wire::layout(&shown)))
            .collect::<Vec<_>>()
        {
            speaker.send(message).await;
        }
        for (at, skill) in own {
            self.results[at] = Some(match skill {
                "declutter-space" => Ok(format!("I removed {}", planwright_core::text::count(removed.len(), "card"))),
                COMPOSE if arranges => Ok("I laid my cards out evenly".to_owned()),
                COMPOSE => Err("I have no cards on show to arrange".to_owned()),
                "present-data" if !found.is_empty() => Ok("it is on a text card".to_owned()),
                _ => Err(unbound(&team.subtasks[at].skill)),
            });
        }
        match stage {
            Some(stage) if self.results.iter().flatten().any(Result::is_ok) => self.finish(stage).await,
            Some(stage) => self.set(stage, "failed", Some("there is nothing to show")).await,
            None => {}
        }
    }
}
