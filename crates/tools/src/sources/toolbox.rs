//! Joins the sources into one catalog, and routes each call to its source. Many runs may share one toolbox.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use planwright_core::catalog::Catalog;
use planwright_core::digest::tool_digest;
use planwright_core::tool::Tool;
use planwright_net::secrets::Secrets;
use serde_json::Value;

use super::error::OpenError;
use super::{
    Freshness, Location, Reach, Source, SourceContext, SourceOpener, Wanted, builtin, detect, jq, mcp, model, refusal,
};
use crate::call::{CallError, Caller};

/// By a tool's name, the digest of its definition and the shape that its outputs were seen to have.
pub type Shapes = HashMap<String, (String, Value)>;

pub struct Toolbox {
    sources: Vec<Source>,
    unlisted: Vec<Source>,
    context: SourceContext,
    left_out: Vec<String>,
    listed: Mutex<Arc<Listed>>,
    /// As last read from the store. Where both are held, `listed` is locked first.
    shapes: Mutex<Shapes>,
    filters: Arc<jq::Pool>,
}

/// The sources' tools at one moment. A step is refused if a later listing has its tool otherwise.
#[derive(Default)]
pub struct Listed {
    pub catalog: Arc<Catalog>,
    /// For each server that did not answer, why.
    pub failures: BTreeMap<String, String>,
    /// By source, about tools that were left out.
    pub warnings: BTreeMap<String, Vec<String>>,
    pub(crate) routes: HashMap<String, Route>,
    servers: HashMap<String, Result<Arc<mcp::Listing>, CallError>>,
}

impl Listed {
    /// The step's own timeout, else its source's, else an hour.
    pub fn timeout(&self, tool: &Tool, step_ms: Option<u64>) -> Duration {
        let of_source = self.routes.get(&tool.source).and_then(|route| route.timeout);
        step_ms.map(Duration::from_millis).or(of_source).unwrap_or(Duration::from_hours(1))
    }

    /// What calls the tool, or why nothing can.
    pub fn caller(&self, tool: &Tool) -> Result<Arc<dyn Caller>, CallError> {
        let caller = self.routes.get(&tool.source).map_or(Err(NoCaller::Gone), |route| route.caller.clone());
        caller.map_err(|reason| format!("nothing can call `{}`: {reason}", tool.name).into())
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum NoCaller {
    #[error("its source is gone")]
    Gone,
    #[error("it comes from {origin}, which {reason}")]
    OnlyDefined { origin: String, reason: &'static str },
    #[error("its server has not been asked for its tools")]
    NotListed,
    #[error("{}", .0.clone().into_message())]
    ServerFailed(CallError),
}

pub(crate) struct Route {
    pub caller: Result<Arc<dyn Caller>, NoCaller>,
    pub timeout: Option<Duration>,
}

impl Toolbox {
    /// Reads the sources' files. No server is started until [`Self::list`] asks for it.
    pub async fn open(
        locations: &[Location],
        openers: &[Arc<dyn SourceOpener>],
        context: SourceContext,
    ) -> Result<Self, OpenError> {
        let locations = detect::named_apart(locations, &context);
        let mut found = join_all(locations.iter().map(|location| detect::open(location, openers, &context))).await;
        found.extend(context.model.clone().map(|model| {
            let (tools, secrets) = (model::tools(&model), context.secrets.clone());
            let reach = Reach::Direct(Arc::new(model::Steps { model, secrets }));
            Ok(vec![Source::new(model::SOURCE, "model steps", model::SOURCE, tools, reach)])
        }));
        let (mut sources, mut left_out): (Vec<Source>, _) = (Vec::new(), Vec::new());
        for mut source in found.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
            match sources.iter().find(|other| other.name == source.name) {
                _ if !context.overrides.of(&source.name).enabled => continue,
                Some(other) if (&other.origin, other.kind) == (&source.origin, source.kind) => continue,
                Some(other) if matches!((&other.reach, &source.reach), (Reach::Server(_), Reach::Server(_))) => {
                    left_out.push(format!(
                        "the server `{}` of {} is left out, because {} has one of that name",
                        source.name, source.origin, other.origin
                    ));
                    continue;
                }
                // A file may be named as a server or a built-in source is, but calls are routed by the source's name.
                Some(_) => source.name = format!("{}-{}", source.name, sources.len() + 1),
                None => {}
            }
            sources.push(source);
        }
        let toolbox = Self {
            sources,
            unlisted: openers
                .iter()
                .filter_map(|opener| opener.unlisted(&context))
                .chain([refusal::source()])
                .collect(),
            context,
            left_out,
            listed: Mutex::default(),
            shapes: Mutex::default(),
            filters: Arc::default(),
        };
        *toolbox.listed.lock() = Arc::new(toolbox.join(HashMap::new()));
        Ok(toolbox)
    }

    fn servers(&self) -> impl Iterator<Item = (&String, &Arc<mcp::Server>)> {
        self.sources.iter().filter_map(|source| match &source.reach {
            Reach::Server(server) => Some((&source.name, server)),
            _ => None,
        })
    }

    /// Lists the servers' tools, side by side. A server that fails is marked, and costs the others nothing.
    pub async fn list(&self, wanted: Wanted<'_>, freshness: Freshness) -> Arc<Listed> {
        let dispensable = matches!(wanted, Wanted::All) && freshness == Freshness::Cached && self.sources.len() > 1;
        let mut asked = Vec::new();
        for (name, server) in self.servers() {
            let is_wanted = match wanted {
                Wanted::All => true,
                Wanted::Tools(names) => names.iter().any(|name| server.may_own(name)),
            };
            asked.extend(
                is_wanted.then_some(async move { (name.clone(), server.listing(freshness, dispensable).await) }),
            );
        }
        let answers = join_all(asked).await;
        let mut listed = self.listed.lock();
        if answers.iter().any(|(name, answer)| listed.servers.get(name) != Some(answer)) {
            *listed = Arc::new(self.join(listed.servers.clone().into_iter().chain(answers).collect()));
        }
        listed.clone()
    }

    /// Gives the tools the shapes that were seen of their outputs. The catalog is made anew only if one has changed.
    pub fn set_shapes(&self, shapes: Shapes) {
        let mut listed = self.listed.lock();
        if *self.shapes.lock() != shapes {
            *self.shapes.lock() = shapes;
            *listed = Arc::new(self.join(listed.servers.clone()));
        }
    }

    fn seen_output(&self, tool: &Tool) -> Option<Value> {
        let shapes = self.shapes.lock();
        shapes.get(&tool.name).filter(|(digest, _)| *digest == tool_digest(tool)).map(|(_, shape)| shape.clone())
    }

    fn join(&self, servers: HashMap<String, Result<Arc<mcp::Listing>, CallError>>) -> Listed {
        let (mut listed, mut catalog, overrides) = (Listed::default(), Catalog::default(), &self.context.overrides);
        for source in &self.sources {
            let options = overrides.of(&source.name);
            let (mut tools, mut warnings, mut timeout) =
                (source.tools.clone(), source.warnings.clone(), options.timeout.or(source.timeout));
            let caller: Result<Arc<dyn Caller>, NoCaller> = match (&source.reach, servers.get(&source.name)) {
                (Reach::None(reason), _) => Err(NoCaller::OnlyDefined { origin: source.origin.clone(), reason }),
                (Reach::Direct(caller), _) => Ok(caller.clone()),
                (Reach::Server(server), Some(Ok(listing))) => {
                    ((tools, warnings), timeout) = (server.tools_in(listing), server.call_timeout());
                    Ok(Arc::new(mcp::AsListed { server: server.clone(), listing: listing.clone() }))
                }
                (Reach::Server(_), Some(Err(failure))) => {
                    let failure = NoCaller::ServerFailed(failure.clone());
                    listed.failures.insert(source.name.clone(), self.secrets().hide(&failure.to_string()));
                    Err(failure)
                }
                (Reach::Server(_), None) => Err(NoCaller::NotListed),
            };
            warnings.extend(options.fix_arguments(&source.name, &mut tools));
            // A tool of the user's own takes the place of a model step of its name, which is no fault.
            tools.retain(|tool| {
                options.admits(&tool.name) && (source.origin != model::SOURCE || catalog.get(&tool.name).is_none())
            });
            for mut tool in tools {
                tool.source.clone_from(&source.name);
                overrides.apply(&mut tool);
                tool.seen_output = self.seen_output(&tool);
                warnings.extend(catalog.add(tool).err().map(|error| error.to_string()));
            }
            listed
                .warnings
                .insert(source.name.clone(), warnings.iter().map(|text| self.secrets().hide(text)).collect());
            listed.routes.insert(source.name.clone(), Route { caller, timeout });
        }
        jq::add_to(&mut catalog);
        let filters = Route { caller: Ok(self.filters.clone()), timeout: Some(jq::TIMEOUT) };
        listed.routes.insert(jq::SOURCE.to_owned(), filters);
        catalog.add_unlisted(planwright_core::look::tool());
        for Source { name, tools, reach, .. } in &self.unlisted {
            let Reach::Direct(caller) = reach else { continue };
            for mut tool in tools.iter().cloned() {
                tool.source.clone_from(name);
                catalog.add_unlisted(tool);
            }
            listed.routes.insert(name.clone(), Route { caller: Ok(caller.clone()), timeout: None });
        }
        Listed { catalog: Arc::new(catalog), servers, ..listed }
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub fn secrets(&self) -> &Secrets {
        &self.context.secrets
    }

    /// What the user should hear about, dead servers first.
    pub fn problems(&self, listed: &Listed) -> Vec<String> {
        listed.failures.values().chain(&self.left_out).chain(listed.warnings.values().flatten()).cloned().collect()
    }

    /// The failure of the server that a missing tool may belong to.
    pub fn failure_behind(&self, listed: &Listed, tool: &str) -> Option<String> {
        let failure =
            self.servers().filter(|(_, server)| server.may_own(tool)).find_map(|(name, _)| listed.failures.get(name));
        failure.filter(|_| listed.catalog.get(tool).is_none()).cloned()
    }

    /// The arguments with each string that names a place in the project spelt from the project's root, links followed.
    pub fn with_project_paths(&self, args: &Value) -> Value {
        let project = builtin::Project::new(&self.context.project, &self.context.state);
        let respell = |value: &Value| {
            let path = value.as_str().filter(|text| text.len() < 4096).and_then(|text| project.admit(text).ok());
            path.map_or_else(|| value.clone(), |path| project.relative(&path).into())
        };
        let argument = |value: &Value| {
            value.as_array().map_or_else(|| respell(value), |items| items.iter().map(respell).collect())
        };
        args.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), argument(value))).collect()
    }

    /// For each local server, the arguments for a repository or working folder that some tool of it requires.
    pub fn project_arguments(&self, listed: &Listed) -> BTreeMap<String, BTreeSet<String>> {
        let mut found: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (source, _) in self.servers().filter(|(_, server)| server.url().is_none()) {
            let tools = listed.catalog.tools().filter(|tool| tool.source == *source);
            let required = tools.filter_map(|tool| tool.input_schema["required"].as_array()).flatten();
            for name in required.filter_map(Value::as_str).filter(|name| mcp::names_project(name)) {
                found.entry(source.clone()).or_default().insert(name.to_owned());
            }
        }
        found
    }

    /// The address of each remote server, by its name.
    pub fn remote_servers(&self) -> Vec<(&str, &str)> {
        self.servers().filter_map(|(name, server)| Some((name.as_str(), server.url()?))).collect()
    }

    pub fn queue_limits(&self) -> BTreeMap<String, usize> {
        let limit =
            |source: &Source| Some((source.name.clone(), self.context.overrides.of(&source.name).max_calls?.get()));
        self.sources.iter().filter_map(limit).chain([(jq::SOURCE.to_owned(), jq::AT_ONCE)]).collect()
    }

    /// Stops the servers politely. Dropping the toolbox kills them instead.
    pub async fn close(&self) {
        let closing: Vec<_> = self.servers().map(|(_, server)| server.close()).collect();
        join_all(closing).await;
    }
}
