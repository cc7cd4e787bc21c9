//! From a request to a checked plan.

use std::sync::Arc;

use jiff::ZonedDateTime;
use planwright_core::catalog::Catalog;
use planwright_core::check::{Plan, check};
use planwright_core::limits::REQUEST_CHARS;
use planwright_core::plan::{Draft, Gap};
use planwright_core::tool::Tool;
use planwright_planner::memory::Memory;
use planwright_planner::model::Situation;
use planwright_planner::{Declined, Explanation, MOST_CLAUSES, Mark, NO_TOOL, Planner, Setting};
use planwright_tools::sources::Freshness;
use planwright_tools::system;
use serde_json::Value;
use tracing::Instrument;
use tracing::field::Empty;

use super::glance::Glance;
use super::{Indexer, Lessons};
use crate::{Config, Error, Host, Kind, Models, Tools};

const REWORDING: &str = "try one plain action at a time, with the file or the record named and any exact text in quotation marks; what needs judgement needs `--model`";

pub struct Proposal {
    pub plan: Plan,
    pub explanations: Vec<Explanation>,
    /// What each word of the request became. Only the built-in planner tells.
    pub marks: Vec<Mark>,
}

impl Proposal {
    /// The explanation goes under `planner`, so that the result is still a plan file.
    pub fn to_json(&self, explains: bool) -> Value {
        let mut plan = serde_json::json!(self.plan);
        if explains {
            plan["planner"]["explanation"] = serde_json::json!(self.explanations);
            plan["planner"]["words"] = serde_json::json!(self.marks);
        }
        plan
    }
}

/// Where each step came from, and what each word became.
pub type Explained = (Vec<Explanation>, Vec<Mark>);

pub type Adjustment = Arc<dyn Fn(&mut planwright_planner::model::Options) + Send + Sync>;

/// How one request differs from the workspace's own way of planning.
#[derive(Clone, Default)]
pub struct PlanOptions {
    /// Instead of the sources' tools.
    pub catalog: Option<Arc<Catalog>>,
    /// As `--model`.
    pub model: Option<String>,
    /// Changes how the model is asked.
    pub adjust: Option<Adjustment>,
    pub no_fallback: bool,
}

/// What a model would be asked.
#[derive(Default)]
pub(super) struct Task<'a> {
    pub request: &'a str,
    pub situation: Option<&'a Situation>,
    pub correction: Option<(&'a Draft, &'a str)>,
}

/// A planner with all that it needs for one request.
pub struct Ready {
    pub planner: Arc<Planner>,
    pub memory: Arc<Memory>,
    project: Glance,
    now: ZonedDateTime,
}

impl Ready {
    pub fn setting(&self) -> Setting<'_> {
        Setting { now: &self.now, memory: &self.memory, project: &self.project }
    }
}

pub fn admit(request: &str) -> Result<(), Error> {
    match request.trim().chars().count() {
        0 => Err(Error::bad_input("the request is empty; say in plain words what should be done")),
        length if length > REQUEST_CHARS => Err(Error::bad_input(format!(
            "the request has {length} characters, and the limit is {REQUEST_CHARS}; put long text in a file and name the file"
        ))),
        _ => Ok(()),
    }
}

pub struct Planning {
    pub(super) host: Arc<Host>,
    pub(super) config: Arc<Config>,
    pub(super) models: Arc<Models>,
    pub(super) tools: Arc<Tools>,
    pub(super) indexer: Arc<Indexer>,
    pub(super) lessons: Arc<Lessons>,
    /// Indexing is slow, so these are kept between requests.
    planner: tokio::sync::Mutex<Vec<Arc<Planner>>>,
    /// For the latest catalogs that were not the sources'.
    other_planners: tokio::sync::Mutex<Vec<Arc<Planner>>>,
}

impl Planning {
    pub(crate) fn new(
        host: Arc<Host>,
        config: Arc<Config>,
        models: Arc<Models>,
        tools: Arc<Tools>,
        indexer: Arc<Indexer>,
        lessons: Arc<Lessons>,
    ) -> Self {
        Self {
            host,
            config,
            models,
            tools,
            indexer,
            lessons,
            planner: Default::default(),
            other_planners: Default::default(),
        }
    }

    /// With `own`, a planner over that catalog instead of the sources'.
    pub async fn ready(&self, own: Option<Arc<Catalog>>) -> Result<Ready, Error> {
        let (kept, catalog) = match own {
            Some(own) => (&self.other_planners, own),
            None => (&self.planner, self.tools.catalog(Freshness::Cached).await?),
        };
        let (embeddings, memory) = (self.indexer.embeddings().await, self.lessons.memory().await);
        let index = || {
            Arc::new(Planner::new(
                catalog.clone(),
                &self.config.settings.policy,
                embeddings.clone(),
                &self.indexer.indexing("Indexing the tools (once)"),
            ))
        };

        let mut warm = kept.lock().await;
        let planner =
            warm.iter().find(|planner| Arc::ptr_eq(planner.catalog(), &catalog)).cloned().unwrap_or_else(index);
        // A catalog that only its planner holds can never be asked for again.
        warm.retain(|other| !Arc::ptr_eq(other, &planner) && Arc::strong_count(other.catalog()) > 1);
        warm.push(planner.clone());
        let project = Glance::new(self.config.files());
        Ok(Ready { planner, memory, project, now: system::local_time() })
    }

    pub async fn plan(&self, request: &str) -> Result<Proposal, Error> {
        self.plan_with(request, PlanOptions::default()).await
    }

    pub async fn plan_with(&self, request: &str, planning: PlanOptions) -> Result<Proposal, Error> {
        let (draft, (explanations, marks), catalog) = self.draft(request, &planning).await?;
        let plan = check(draft, &catalog, &self.config.settings.policy)?.with_id(system::new_id("p", 8));
        Ok(Proposal { plan, explanations, marks })
    }

    /// What a planner proposes, with the catalog that it chose from.
    pub async fn draft(
        &self,
        request: &str,
        planning: &PlanOptions,
    ) -> Result<(Draft, Explained, Arc<Catalog>), Error> {
        let span = tracing::info_span!("plan", planner = Empty, steps = Empty);
        let drafted = self.propose(request, planning).instrument(span.clone()).await;
        if let Ok((draft, ..)) = &drafted {
            span.record("planner", draft.planner.as_ref().map(|planner| &planner.kind))
                .record("steps", draft.steps.len());
            span.in_scope(|| tracing::info!("a plan is proposed"));
        }
        drafted
    }

    async fn propose(&self, request: &str, planning: &PlanOptions) -> Result<(Draft, Explained, Arc<Catalog>), Error> {
        admit(request)?;
        self.host.refuse_secrets(request, "the request")?;
        let ready = self.ready(planning.catalog.clone()).await?;
        let unaided = || self.explained(ready.planner.plan(request, ready.setting()), request, &ready);
        let proposal = self.cascade(&Task { request, ..Task::default() }, &ready, planning, unaided).await?;
        self.host.refuse_secrets(&proposal.draft.to_json().to_string(), "the plan")?;
        Ok((proposal.draft, (proposal.explanations, proposal.marks), ready.planner.catalog().clone()))
    }

    /// Loads the embedder, and indexes the tools and the memory, so that the first request need not wait.
    pub async fn warm_up(&self) -> Result<(), Error> {
        self.shortlist("list the files", None, 1).await.map(drop)
    }

    /// The built-in planner's answer, with a refusal as an error that says what to do.
    pub(super) fn explained(
        &self,
        proposed: Result<planwright_planner::Proposal, Declined>,
        request: &str,
        ready: &Ready,
    ) -> Result<planwright_planner::Proposal, Error> {
        let fallback = self.indexer.keywords_only();
        let mut proposal = proposed.map_err(|declined| match declined {
            Declined::NoMatch(gaps) => {
                let letters = || request.chars().filter(|c| c.is_alphabetic());
                let is_foreign = letters().filter(|c| !c.is_ascii()).count() * 4 > letters().count();
                // Where the planner knows just what stopped it, that says more than a list of tools.
                let reasons = gaps
                    .iter()
                    .filter(|gap| gap.reason != NO_TOOL)
                    .map(|gap| format!("\"{}\": {}", gap.text, gap.reason));
                let error = match reasons.collect::<Vec<_>>() {
                    reasons if reasons.is_empty() => no_match(request, &gaps, ready),
                    reasons => Error::new(Kind::NoMatch, "the request cannot be planned as it stands")
                        .with("closest", closest(request, ready))
                        .with_gaps(&gaps)
                        .noting(reasons)
                        .noting([REWORDING.to_owned()]),
                };
                error.noting(
                    is_foreign.then(|| "the built-in planner reads English only; `--model` may help".to_owned()),
                )
            }
            Declined::TooManyClauses(count) => Error::bad_input(format!(
                "the request has {count} clauses, and the limit is {MOST_CLAUSES}; split it, or write a plan file"
            )),
        })?;
        proposal.draft.planner.iter_mut().for_each(|planner| planner.fallback.clone_from(&fallback));
        Ok(proposal)
    }

    /// What each word of a plan's request became, if the built-in planner makes the same steps of it now.
    pub async fn marks_of(&self, draft: &Draft) -> Result<Vec<Mark>, Error> {
        if draft.planner.as_ref().is_none_or(|planner| planner.kind != "builtin") || admit(&draft.request).is_err() {
            return Ok(Vec::new());
        }
        let ready = self.ready(None).await?;
        let outline = |draft: &Draft| -> Vec<_> {
            draft.steps.iter().map(|step| (step.tool.clone(), step.title.clone())).collect()
        };
        let again = ready.planner.plan(&draft.request, ready.setting()).ok();
        Ok(again.filter(|again| outline(&again.draft) == outline(draft)).map(|again| again.marks).unwrap_or_default())
    }

    /// The tools that have anything to do with the words, best first.
    pub async fn matching(&self, query: &str) -> Result<Vec<Arc<Tool>>, Error> {
        admit(query)?;
        let ready = self.ready(None).await?;
        Ok(ready.planner.matching(query, ready.setting()))
    }

    pub async fn shortlist(
        &self,
        query: &str,
        own: Option<Arc<Catalog>>,
        limit: usize,
    ) -> Result<Vec<Arc<Tool>>, Error> {
        admit(query)?;
        let ready = self.ready(own).await?;
        let tools = ready.planner.shortlist(query, limit, ready.setting());
        self.indexer.keywords_only();
        Ok(tools)
    }
}

fn closest(request: &str, ready: &Ready) -> Vec<String> {
    ready.planner.shortlist(request, 3, ready.setting()).iter().map(|tool| tool.name.clone()).collect()
}

pub(super) fn no_match(request: &str, gaps: &[Gap], ready: &Ready) -> Error {
    let closest = closest(request, ready);
    let notes = [
        (!closest.is_empty()).then(|| format!("the closest tools are {}", closest.join(", "))),
        Some("`planwright tools` lists what there is, and `--tools` adds to it".to_owned()),
    ];
    Error::new(Kind::NoMatch, "no tool fits the request")
        .with("closest", &closest)
        .with_gaps(gaps)
        .noting(notes.into_iter().flatten())
}
