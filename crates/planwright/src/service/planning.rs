//! From a request to a checked plan.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::ZonedDateTime;
use planwright_core::catalog::Catalog;
use planwright_core::check::{Plan, check};
use planwright_core::limits::REQUEST_CHARS;
use planwright_core::plan::{Draft, Gap};
use planwright_core::tool::Tool;
use planwright_engine::store::MemoryVersion;
use planwright_models::embed::{self, Embedder};
use planwright_planner::meaning::Meanings;
use planwright_planner::memory::Memory;
use planwright_planner::{Declined, Explanation, MOST_CLAUSES, Mark, NO_TOOL, Planner, Setting};
use planwright_tools::sources::builtin::Project;
use planwright_tools::sources::{Freshness, definitions};
use planwright_tools::system;
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use super::Service;
use super::glance::Glance;
use crate::error::{Error, Kind};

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
pub(super) type Explained = (Vec<Explanation>, Vec<Mark>);

type Catalogs = HashMap<String, Arc<Catalog>>;

/// What is slow to make and is kept between requests.
#[derive(Default)]
pub(super) struct Warm {
    /// The embeddings, and why there are none if there are none.
    meanings: OnceCell<(Meanings, Option<String>)>,
    planner: Mutex<Vec<Arc<Planner>>>,
    /// For the latest catalogs that were not the sources'.
    other_planners: Mutex<Vec<Arc<Planner>>>,
    /// The sources' catalog, and by their purposes those that were made from it.
    derived: Mutex<(Arc<Catalog>, Catalogs)>,
    /// With the version of the store's memory that it was read from, if it was.
    pub memory: Mutex<Option<(Option<MemoryVersion>, Arc<Memory>)>>,
}

pub type Adjustment = Arc<dyn Fn(&mut planwright_planner::model::Options) + Send + Sync>;

/// How one request differs from the service's own way of planning.
#[derive(Clone, Default)]
pub struct Planning {
    /// Instead of the sources' tools.
    pub catalog: Option<Arc<Catalog>>,
    /// As `--model`.
    pub model: Option<String>,
    /// Changes how the model is asked.
    pub adjust: Option<Adjustment>,
    pub no_fallback: bool,
}

/// A planner with all that it needs for one request.
pub(super) struct Ready {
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

pub(super) fn admit(request: &str) -> Result<(), Error> {
    match request.trim().chars().count() {
        0 => Err(Error::bad_input("the request is empty; say in plain words what should be done")),
        length if length > REQUEST_CHARS => Err(Error::bad_input(format!(
            "the request has {length} characters, and the limit is {REQUEST_CHARS}; put long text in a file and name the file"
        ))),
        _ => Ok(()),
    }
}

impl Service {
    pub(super) async fn embedder(&self) -> Result<Embedder, String> {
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

    pub(super) async fn meanings(&self) -> &Meanings {
        let open = async || {
            let embedder = self.embedder().await.map(Arc::new);
            (Meanings::new(embedder.clone().ok()), embedder.err())
        };
        &self.planning.meanings.get_or_init(open).await.0
    }

    /// Says, once, that planning goes by keywords alone, and gives the reason for the plan to carry.
    pub(super) fn keywords_only(&self) -> Option<String> {
        let (meanings, absence) = self.planning.meanings.get()?;
        let fallback = format!("planning on keywords alone: {}", absence.as_deref().or(meanings.failure())?);
        self.warn_once(fallback.clone());
        Some(fallback)
    }

    /// Tells the front end of a first indexing, but not of the few texts that any command may have to embed.
    pub(super) fn indexing(&self, task: &'static str) -> impl Fn(usize, usize) + use<> {
        let front = self.front.clone();
        move |done, total| {
            if total > 200 {
                front.progress(task, done as u64, total as u64);
            }
        }
    }

    /// With `own`, a planner over that catalog instead of the sources'.
    pub(super) async fn ready(&self, own: Option<Arc<Catalog>>) -> Result<Ready, Error> {
        let (kept, catalog) = match own {
            Some(own) => (&self.planning.other_planners, own),
            None => (&self.planning.planner, self.catalog(Freshness::Cached).await?),
        };
        let (meanings, memory) = (self.meanings().await, self.memory().await);
        let index = || {
            Arc::new(Planner::new(
                catalog.clone(),
                &self.settings.policy,
                meanings.clone(),
                &self.indexing("Indexing the tools (once)"),
            ))
        };

        let mut warm = kept.lock().await;
        let planner =
            warm.iter().find(|planner| Arc::ptr_eq(planner.catalog(), &catalog)).cloned().unwrap_or_else(index);
        // A catalog that only its planner holds can never be asked for again.
        warm.retain(|other| !Arc::ptr_eq(other, &planner) && Arc::strong_count(other.catalog()) > 1);
        warm.push(planner.clone());
        let project = Glance::new(Project::new(self.project(), &self.state_folder()));
        Ok(Ready { planner, memory, project, now: system::local_time() })
    }

    /// A catalog that is made from the sources' once, so that its index is kept too.
    pub(super) async fn derived_catalog(
        &self,
        purpose: &str,
        make: impl FnOnce(&Catalog) -> Result<Catalog, Error>,
    ) -> Result<Arc<Catalog>, Error> {
        let (sources, mut kept) = (self.catalog(Freshness::Cached).await?, self.planning.derived.lock().await);
        if !Arc::ptr_eq(&kept.0, &sources) {
            *kept = (sources.clone(), HashMap::new());
        }
        if !kept.1.contains_key(purpose) {
            kept.1.insert(purpose.to_owned(), Arc::new(make(&sources)?));
        }
        Ok(kept.1[purpose].clone())
    }

    /// A catalog from definitions that come with a request. Nothing can call its tools.
    pub fn inline_catalog(&self, tools: &Value) -> Result<Arc<Catalog>, Error> {
        let read = definitions::read(tools)
            .ok_or_else(|| Error::new(Kind::BadSource, "`tools` must be a list of tool definitions"))?;
        let mut catalog = Catalog::default();
        let set_aside: Vec<String> = read.tools.into_iter().filter_map(|tool| catalog.add(tool).err()).collect();
        read.faults.into_iter().map(|(_, cause)| cause).chain(set_aside).for_each(|warning| self.warn_once(warning));
        planwright_tools::sources::jq::add_to(&mut catalog);
        Ok(Arc::new(catalog))
    }

    pub async fn plan(&self, request: &str) -> Result<Proposal, Error> {
        self.plan_with(request, Planning::default()).await
    }

    pub async fn plan_with(&self, request: &str, planning: Planning) -> Result<Proposal, Error> {
        let (draft, (explanations, marks), catalog) = self.draft(request, &planning).await?;
        let plan = check(draft, &catalog, &self.settings.policy)?.with_id(system::new_id("p", 8));
        Ok(Proposal { plan, explanations, marks })
    }

    /// What a planner proposes, with the catalog that it chose from.
    pub(super) async fn draft(
        &self,
        request: &str,
        planning: &Planning,
    ) -> Result<(Draft, Explained, Arc<Catalog>), Error> {
        admit(request)?;
        self.refuse_secrets(request, "the request")?;
        let model = self.planning_model(planning.model.as_deref())?;
        let ready = self.ready(planning.catalog.clone()).await?;
        let (draft, explanations) = match model {
            None => self.plan_unaided(request, &ready)?,
            Some(model) => self.plan_aided(request, &ready, &model, planning).await?,
        };
        self.refuse_secrets(&draft.to_json().to_string(), "the plan")?;
        Ok((draft, explanations, ready.planner.catalog().clone()))
    }

    /// Loads the embedder, and indexes the tools and the memory, so that the first request need not wait.
    pub async fn warm_up(&self) -> Result<(), Error> {
        self.shortlist("list the files", None, 1).await.map(drop)
    }

    pub(super) fn plan_unaided(&self, request: &str, ready: &Ready) -> Result<(Draft, Explained), Error> {
        let proposed = ready.planner.plan(request, ready.setting());
        let fallback = self.keywords_only();
        let planwright_planner::Proposal { mut draft, explanations, marks } =
            proposed.map_err(|declined| match declined {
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
                            .with("gaps", &gaps)
                            .noting(reasons),
                    };
                    error.noting(
                        is_foreign.then(|| "the built-in planner reads English only; `--model` may help".to_owned()),
                    )
                }
                Declined::TooManyClauses(count) => Error::bad_input(format!(
                    "the request has {count} clauses, and the limit is {MOST_CLAUSES}; split it, or write a plan file"
                )),
            })?;
        draft.planner.iter_mut().for_each(|planner| planner.fallback.clone_from(&fallback));
        Ok((draft, (explanations, marks)))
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
        self.keywords_only();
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
        .with("gaps", gaps)
        .noting(notes.into_iter().flatten())
}
