//! From a request to a checked plan.

use std::sync::Arc;

use planwright_core::catalog::Catalog;
use planwright_core::check::{Plan, check};
use planwright_core::limits::REQUEST_CHARS;
use planwright_core::plan::Gap;
use planwright_core::tool::Tool;
use planwright_models::embed::{self, Embedder};
use planwright_planner::meaning::Meanings;
use planwright_planner::memory::Memory;
use planwright_planner::{Declined, Explanation, MOST_CLAUSES, Planner, Setting};
use planwright_runtime::sources::{Freshness, definitions};
use planwright_runtime::system;
use serde_json::Value;

use super::Service;
use crate::error::{Error, Kind};

pub struct Proposal {
    pub plan: Plan,
    pub explanations: Vec<Explanation>,
}

/// What is slow to make and is kept between requests.
#[derive(Default)]
pub(super) struct Warm {
    /// The embeddings, and why there are none if there are none.
    meanings: Option<(Meanings, Option<String>)>,
    planner: Option<Arc<Planner>>,
    pub memory: Option<Arc<Memory>>,
}

/// A planner with all that it needs for one request.
pub(super) struct Ready {
    pub planner: Arc<Planner>,
    pub memory: Arc<Memory>,
}

impl Ready {
    pub fn setting(&self) -> Setting<'_> {
        Setting { today: jiff::ZonedDateTime::now().date(), memory: &self.memory }
    }
}

fn admit(request: &str) -> Result<(), Error> {
    match request.trim().chars().count() {
        0 => Err(Error::bad_input("the request is empty; say in plain words what should be done")),
        length if length > REQUEST_CHARS => Err(Error::bad_input(format!(
            "the request has {length} characters, and the limit is {REQUEST_CHARS}; put long text in a file and name the file"
        ))),
        _ => Ok(()),
    }
}

impl Service {
    pub(super) async fn embedder(&mut self) -> Result<Embedder, String> {
        if self.options.offline || (self.settings.offline && self.settings.embedding_model.is_none()) {
            return Err("offline, so the embedding model is not used".to_owned());
        }
        let (cache, front) = (system::cache_folder(), self.front.clone());
        let folder = match self.settings.embedding_model.clone() {
            Some(own) => own,
            None => {
                embed::download(&cache, &|done, total| {
                    front.progress("Downloading the embedding model (23 MB, once)", done, total)
                })
                .await?
            }
        };
        Embedder::open(&folder, &cache)
    }

    pub(super) async fn meanings(&mut self) -> Meanings {
        if self.planning.meanings.is_none() {
            let embedder = self.embedder().await.map(Arc::new);
            self.planning.meanings = Some((Meanings::new(embedder.clone().ok()), embedder.err()));
        }
        self.planning.meanings.as_ref().map(|(meanings, _)| meanings.clone()).unwrap_or_default()
    }

    /// Says, once, that planning goes by keywords alone, and gives the reason for the plan to carry.
    fn keywords_only(&mut self) -> Option<String> {
        let (meanings, absence) = self.planning.meanings.as_ref()?;
        let fallback = format!("planning on keywords alone: {}", absence.as_deref().or(meanings.failure())?);
        self.warn_once(fallback.clone());
        Some(fallback)
    }

    /// Tells the front end of a first indexing, but not of the few texts that any command may have to embed.
    pub(super) fn indexing(&self, task: &'static str) -> impl Fn(usize, usize) + use<> {
        let front = self.front.clone();
        move |done, total| (total > 200).then(|| front.progress(task, done as u64, total as u64)).unwrap_or_default()
    }

    /// With `own`, a planner over that catalog instead of the sources'.
    pub(super) async fn ready(&mut self, own: Option<Catalog>) -> Result<Ready, Error> {
        let is_shared = own.is_none();
        let planner = match (own, self.planning.planner.clone()) {
            (None, Some(warm)) => warm,
            (own, _) => {
                let catalog = match own {
                    Some(own) => Arc::new(own),
                    None => self.catalog(Freshness::Cached).await?,
                };
                let meanings = self.meanings().await;
                Arc::new(Planner::new(
                    catalog,
                    &self.settings.policy,
                    meanings,
                    &self.indexing("Indexing the tools (once)"),
                ))
            }
        };
        if is_shared {
            self.planning.planner = Some(planner.clone());
        }
        Ok(Ready { planner, memory: self.memory().await? })
    }

    /// A catalog from definitions that come with a request. Nothing can call its tools.
    pub fn inline_catalog(&mut self, tools: &Value) -> Result<Catalog, Error> {
        let read = definitions::read(tools)
            .ok_or_else(|| Error::new(Kind::BadSource, "`tools` must be a list of tool definitions"))?;
        let mut catalog = Catalog::default();
        let set_aside: Vec<String> = read.tools.into_iter().filter_map(|tool| catalog.add(tool).err()).collect();
        read.faults.into_iter().map(|(_, cause)| cause).chain(set_aside).for_each(|warning| self.warn_once(warning));
        Ok(catalog)
    }

    pub async fn plan(&mut self, request: &str) -> Result<Proposal, Error> {
        self.plan_over(request, None).await
    }

    pub async fn plan_over(&mut self, request: &str, own: Option<Catalog>) -> Result<Proposal, Error> {
        admit(request)?;
        self.refuse_secrets(request, "the request")?;
        let ready = self.ready(own).await?;
        let proposed = ready.planner.plan(request, ready.setting());
        let fallback = self.keywords_only();
        let planwright_planner::Proposal { mut draft, explanations } = proposed.map_err(|declined| match declined {
            Declined::NoMatch(gaps) => no_match(request, &gaps, &ready),
            Declined::TooManyClauses(count) => Error::bad_input(format!(
                "the request has {count} clauses, and the limit is {MOST_CLAUSES}; split it, or write a plan file"
            )),
        })?;
        draft.planner.iter_mut().for_each(|planner| planner.fallback.clone_from(&fallback));
        let plan = check(draft, ready.planner.catalog(), &self.settings.policy)?;
        Ok(Proposal { plan: plan.with_id(system::new_id("p", 8)), explanations })
    }

    pub async fn shortlist(
        &mut self,
        query: &str,
        own: Option<Catalog>,
        limit: usize,
    ) -> Result<Vec<Arc<Tool>>, Error> {
        admit(query)?;
        let ready = self.ready(own).await?;
        let tools = ready.planner.shortlist(query, limit, ready.setting());
        self.keywords_only();
        Ok(tools)
    }
}

fn no_match(request: &str, gaps: &[Gap], ready: &Ready) -> Error {
    let closest: Vec<String> =
        ready.planner.shortlist(request, 3, ready.setting()).iter().map(|tool| tool.name.clone()).collect();
    let letters = || request.chars().filter(|c| c.is_alphabetic());
    let notes = [
        (!closest.is_empty()).then(|| format!("the closest tools are {}", closest.join(", "))),
        (letters().filter(|c| !c.is_ascii()).count() * 4 > letters().count())
            .then(|| "the built-in planner reads English only".to_owned()),
        Some("`planwright tools` lists what there is, and `--tools` adds to it".to_owned()),
    ];
    Error::new(Kind::NoMatch, "no tool fits the request")
        .with("closest", &closest)
        .with("gaps", gaps)
        .noting(notes.into_iter().flatten())
}
