//! Where tools come from. A [`Toolbox`] joins the sources into one catalog, and routes each call to its source.

pub mod builtin;
pub mod coding;
pub mod definitions;
mod detect;
pub mod jq;
pub mod mcp;
pub mod model;
mod openapi;
mod options;
mod packs;
pub mod refusal;
mod saved;
mod skills;
mod toolbox;
pub mod variables;
pub mod visual;

use std::path::PathBuf;
use std::sync::Arc;

use planwright_core::tool::Tool;
use planwright_models::chat::Model;
use planwright_net::secrets::Secrets;

use crate::call::Caller;

pub use detect::what_is_reached;
pub use options::{Overrides, SourceOptions, optional_duration};
pub use toolbox::{Listed, Shapes, Toolbox};

pub const BUILTIN: &str = planwright_core::tool::BUILTIN;

/// A file, a folder, a URL, `builtin` or `builtin:NAME`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Location {
    pub from: String,
    /// The name that the settings give it, instead of one made from `from`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// What sources need to know of the place that they serve.
#[derive(Clone)]
pub struct SourceContext {
    pub project: PathBuf,
    pub state: PathBuf,
    pub overrides: Overrides,
    pub secrets: Secrets,
    /// With one, the steps that it does join the catalog.
    pub model: Option<Arc<Model>>,
    pub code: coding::Settings,
    pub visual: visual::Settings,
    /// The model that looks at pictures.
    pub vision: Option<Arc<Model>>,
}

impl SourceContext {
    /// A text as an approval covers it: without secrets, and the same wherever the project lies.
    fn portable(&self, text: &str) -> String {
        self.secrets.distinctive().hide(&self.for_digest(text))
    }

    /// As [`Self::portable`] for a text that is never shown, so that coming to know more secrets voids no approval.
    fn for_digest(&self, text: &str) -> String {
        self.secrets.credentials().hide(text).replace(self.project.to_string_lossy().as_ref(), ".")
    }
}

pub struct Source {
    pub name: String,
    /// What it is, in words: "OpenAPI", "MCP server".
    pub kind: &'static str,
    /// Where it was read from.
    pub origin: String,

    /// About tools that were left out.
    warnings: Vec<String>,
    /// What would keep calls from working, though it does not hinder planning.
    pub advice: Vec<String>,
    tools: Vec<Tool>,
    reach: Reach,
    /// For calls whose step and settings give none.
    timeout: Option<std::time::Duration>,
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

            warnings: Vec::new(),
            advice: Vec::new(),
            tools,
            reach,
            timeout: None,
        }
    }

    pub fn is_callable(&self) -> bool {
        !matches!(self.reach, Reach::None(_)) || self.kind == saved::SAVED_PLANS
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
