//! Where tools come from. A [`Toolbox`] joins the sources into one catalog, and routes each call to its source.

pub mod builtin;
mod context;
pub mod definitions;
mod detect;
mod error;
pub mod jq;
pub mod mcp;
pub mod model;
mod openapi;
mod options;
pub mod refusal;
pub mod saved;
mod skills;
mod source;
mod toolbox;
pub mod variables;

pub use context::SourceContext;
pub use detect::what_is_reached;
pub use error::OpenError;
pub use options::{Overrides, SourceOptions, optional_duration};
pub use source::{Document, Reach, Source, SourceOpener, read_definitions};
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
