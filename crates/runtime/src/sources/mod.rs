//! Where tools come from. A [`Toolbox`] joins the sources into one catalog, and routes each call to its source.

pub mod builtin;
pub mod definitions;
mod detect;
pub mod mcp;
mod openapi;
mod options;
mod skills;
mod variables;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use planwright_core::catalog::Catalog;
use planwright_core::tool::Tool;
use serde_json::Value;

pub use options::{Overrides, SourceOptions, optional_duration};

use crate::call::Caller;
use crate::secrets::Secrets;

pub const BUILTIN: &str = "builtin";

/// A file, a folder, a URL or `builtin`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Location {
    pub from: String,
    /// The name that the settings give it, instead of one made from `from`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// What sources need to know of the place that they serve.
#[derive(Clone)]
pub struct Surroundings {
    pub project: PathBuf,
    pub state: PathBuf,
    pub overrides: Overrides,
    pub secrets: Secrets,
}

impl Surroundings {
    /// A text as an approval covers it: without secrets, and the same wherever the project lies.
    fn portable(&self, text: &str) -> String {
        self.secrets.hide(text).replace(self.project.to_string_lossy().as_ref(), ".")
    }
}

pub struct Source {
    pub name: String,
    /// What it is, in words: "OpenAPI", "MCP server".
    pub kind: &'static str,
    /// Where it was read from.
    pub origin: String,
    /// Why it has no tools, if it is a server that did not answer.
    pub failure: Option<String>,
    /// About tools that were left out.
    pub warnings: Vec<String>,
    /// What would keep calls from working, though it does not hinder planning.
    pub advice: Vec<String>,
    tools: Vec<Tool>,
    reach: Reach,
}

enum Reach {
    /// Only definitions are known, and the text says so.
    None(&'static str),
    Direct(Arc<dyn Caller>),
    Server(Arc<mcp::Server>),
}

impl Source {
    fn new(name: &str, kind: &'static str, origin: &str, tools: Vec<Tool>, reach: Reach) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            origin: origin.to_owned(),
            failure: None,
            warnings: Vec::new(),
            advice: Vec::new(),
            tools,
            reach,
        }
    }

    pub fn is_callable(&self) -> bool {
        !matches!(self.reach, Reach::None(_))
    }
}

/// Which servers to list the tools of.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    All,
    /// Only the servers that these tools may belong to.
    Tools(&'a [&'a str]),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    Cached,
    Live,
}

pub struct Toolbox {
    sources: Vec<Source>,
    surroundings: Surroundings,
    catalog: Arc<Catalog>,
    left_out: Vec<String>,
}

impl Toolbox {
    /// Reads the sources' files. No server is started until [`Self::list`] asks for it.
    pub async fn open(locations: &[Location], surroundings: Surroundings) -> Result<Self, String> {
        let (mut sources, mut left_out): (Vec<Source>, _) = (Vec::new(), Vec::new());
        for found in join_all(locations.iter().map(|location| detect::open(location, &surroundings))).await {
            for mut source in found? {
                match sources.iter().find(|other| other.name == source.name) {
                    _ if !surroundings.overrides.of(&source.name).enabled => continue,
                    Some(other) if other.origin == source.origin => continue,
                    Some(other) if matches!((&other.reach, &source.reach), (Reach::Server(_), Reach::Server(_))) => {
                        left_out.push(format!(
                            "the server `{}` of {} is left out, because {} has one of that name",
                            source.name, source.origin, other.origin
                        ));
                        continue;
                    }
                    // Two files may share a stem, but calls are routed by the source's name.
                    Some(_) => source.name = format!("{}-{}", source.name, sources.len() + 1),
                    None => {}
                }
                sources.push(source);
            }
        }
        let mut toolbox = Self { sources, surroundings, catalog: Arc::default(), left_out };
        toolbox.rebuild_catalog();
        Ok(toolbox)
    }

    /// Lists the servers' tools, side by side. A server that fails is marked, and costs the others nothing.
    pub async fn list(&mut self, wanted: Wanted<'_>, freshness: Freshness) {
        let dispensable = matches!(wanted, Wanted::All) && freshness == Freshness::Cached && self.sources.len() > 1;
        let listings = self.sources.iter_mut().filter_map(|source| {
            let Reach::Server(server) = &source.reach else { return None };
            let server = server.clone();
            let is_wanted = match wanted {
                Wanted::All => true,
                Wanted::Tools(names) => names.iter().any(|name| server.may_own(name)),
            };
            is_wanted.then_some(async move {
                (source.tools, source.warnings, source.failure) = match server.tools(freshness, dispensable).await {
                    Ok((tools, warnings)) => (tools, warnings, None),
                    Err(failure) => (Vec::new(), Vec::new(), Some(failure)),
                };
            })
        });
        if !join_all(listings).await.is_empty() {
            self.rebuild_catalog();
        }
    }

    fn rebuild_catalog(&mut self) {
        let (mut catalog, overrides) = (Catalog::default(), &self.surroundings.overrides);
        for source in &mut self.sources {
            let options = overrides.of(&source.name);
            for mut tool in source.tools.iter().filter(|tool| options.admits(&tool.name)).cloned() {
                tool.source.clone_from(&source.name);
                overrides.apply(&mut tool);
                if let Err(reason) = catalog.add(tool)
                    && !source.warnings.contains(&reason)
                {
                    source.warnings.push(reason);
                }
            }
        }
        self.catalog = Arc::new(catalog);
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub fn secrets(&self) -> &Secrets {
        &self.surroundings.secrets
    }

    /// What the user should hear about, dead servers first.
    pub fn problems(&self) -> Vec<String> {
        let failures = self.sources.iter().filter_map(|source| source.failure.clone());
        let warnings = self.sources.iter().flat_map(|source| source.warnings.iter().cloned());
        failures.chain(self.left_out.iter().cloned()).chain(warnings).map(|text| self.secrets().hide(&text)).collect()
    }

    /// The failure of the server that a missing tool may belong to.
    pub fn failure_behind(&self, tool: &str) -> Option<String> {
        let owns = |source: &&Source| matches!(&source.reach, Reach::Server(server) if server.may_own(tool));
        let failure = self.sources.iter().filter(owns).find_map(|source| source.failure.as_ref());
        failure.filter(|_| self.catalog.get(tool).is_none()).map(|failure| self.secrets().hide(failure))
    }

    /// The arguments with each string that names a place in the project spelt from the project's root, links followed.
    pub(crate) fn with_project_paths(&self, args: &Value) -> Value {
        let project = builtin::Project::new(&self.surroundings.project, &self.surroundings.state);
        let respell = |value: &Value| {
            let path = value.as_str().filter(|text| text.len() < 4096).and_then(|text| project.admit(text).ok());
            path.map_or_else(|| value.clone(), |path| project.relative(&path).into())
        };
        let argument = |value: &Value| {
            value.as_array().map_or_else(|| respell(value), |items| items.iter().map(respell).collect())
        };
        args.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), argument(value))).collect()
    }

    pub fn queue_limits(&self) -> BTreeMap<String, usize> {
        let limit = |source: &Source| {
            Some((source.name.clone(), self.surroundings.overrides.of(&source.name).max_calls?.get()))
        };
        self.sources.iter().filter_map(limit).collect()
    }

    pub(crate) fn routes(&self) -> HashMap<String, Route> {
        let route = |source: &Source| Route {
            caller: match &source.reach {
                Reach::None(reason) => Err(format!("it comes from {}, which {reason}", source.origin)),
                Reach::Direct(caller) => Ok(caller.clone()),
                Reach::Server(server) => Ok(server.clone()),
            },
            timeout: match &source.reach {
                Reach::Server(server) => server.call_timeout(),
                _ => self.surroundings.overrides.of(&source.name).timeout,
            },
        };
        self.sources.iter().map(|source| (source.name.clone(), route(source))).collect()
    }

    /// Stops the servers politely. Dropping the toolbox kills them instead.
    pub async fn close(&self) {
        let servers = self.sources.iter().filter_map(|source| match &source.reach {
            Reach::Server(server) => Some(server.close()),
            _ => None,
        });
        join_all(servers).await;
    }
}

pub(crate) struct Route {
    pub caller: Result<Arc<dyn Caller>, String>,
    pub timeout: Option<Duration>,
}
