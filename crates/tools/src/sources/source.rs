//! One source of tools, and the seam by which other crates bring kinds of their own.

use std::path::Path;
use std::sync::Arc;

use planwright_core::tool::Tool;
use serde_json::Value;

use super::definitions::{self, Definitions};
use super::error::OpenError;
use super::{SourceContext, mcp};
use crate::call::Caller;

pub struct Source {
    pub name: String,
    /// What it is, in words: "OpenAPI", "MCP server".
    pub kind: &'static str,
    /// Where it was read from.
    pub origin: String,

    /// About tools that were left out.
    pub warnings: Vec<String>,
    /// What would keep calls from working, though it does not hinder planning.
    pub advice: Vec<String>,
    pub tools: Vec<Tool>,
    pub reach: Reach,
    /// For calls whose step and settings give none.
    pub timeout: Option<std::time::Duration>,
}

pub enum Reach {
    /// Only definitions are known, and the text says so.
    None(&'static str),
    Direct(Arc<dyn Caller>),
    Server(Arc<mcp::Server>),
}

impl Source {
    pub fn new(name: &str, kind: &'static str, origin: &str, tools: Vec<Tool>, reach: Reach) -> Self {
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
        !matches!(self.reach, Reach::None(_)) || self.kind == SAVED_PLANS
    }
}

/// A file that was named as a source.
pub struct Document<'a> {
    /// What its source is called.
    pub name: &'a str,
    /// The file, as it is shown.
    pub origin: &'a str,
    pub path: &'a Path,
    pub value: &'a Value,
}

/// Each method gives `None` for what is not of this kind.
pub trait SourceOpener: Send + Sync {
    /// For a name such as `builtin:NAME`.
    fn open_named(&self, _name: &str, _context: &SourceContext) -> Option<Source> {
        None
    }

    fn open_document(&self, _document: &Document<'_>, _context: &SourceContext) -> Option<Result<Source, OpenError>> {
        None
    }

    /// Tools that every catalog has, but that no list shows and no planner picks.
    fn unlisted(&self, _context: &SourceContext) -> Option<Source> {
        None
    }

    /// For a format that only describes tools.
    fn read_definitions(&self, _value: &Value) -> Option<Definitions> {
        None
    }

    /// That format, for the message about a file that holds no tools.
    fn format(&self) -> Option<&'static str> {
        None
    }
}

/// As [`definitions::read`], and in the formats of `openers` too.
pub fn read_definitions(value: &Value, openers: &[Arc<dyn SourceOpener>]) -> Option<Definitions> {
    definitions::read(value).or_else(|| openers.iter().find_map(|opener| opener.read_definitions(value)))
}

pub(super) const SAVED_PLANS: &str = "saved plans";
