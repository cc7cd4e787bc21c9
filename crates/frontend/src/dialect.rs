//! All that a dialect may add to the product. Each method has a default, so a dialect says only what it has.

use std::ffi::OsString;
use std::sync::Arc;

use clap::{ArgMatches, Command};
use futures::future::LocalBoxFuture;
use planwright_app::{Error, Extension, Supervisor, Workspace};
use planwright_core::catalog::Catalog;
use serde_json::Value;
use utoipa_axum::router::OpenApiRouter;

use crate::cli::settings_edit::EditError;
use crate::cli::{Context, Exit};
use crate::http::Server;

/// Its settings and tools are those of its [`Extension`].
#[async_trait::async_trait(?Send)]
pub trait Dialect: Extension {
    /// With one, `plan --dialect` offers it and calls [`Self::plan`].
    fn plan_format(&self) -> Option<PlanFormat> {
        None
    }

    /// `catalog` is a batch line's own, if the format takes one.
    async fn plan(
        &self,
        _workspace: &Workspace,
        _request: &str,
        _catalog: Option<Arc<Catalog>>,
    ) -> Result<Planned, Error> {
        Err(Error::bad_input("this dialect makes no plans"))
    }

    /// Adds its subcommands, and its flags to those that are there.
    fn add_commands(&self, cli: Command) -> Command {
        cli
    }

    /// What to do for the subcommand `name`, if that falls to this dialect.
    fn invocation(&self, _name: &str, _matches: &ArgMatches) -> Result<Option<Invocation>, clap::Error> {
        Ok(None)
    }

    /// Whether this command line must exit with 0 even if it cannot be read.
    fn forgives(&self, _words: &[OsString]) -> bool {
        false
    }

    /// What one of its flags to `init` changes in an agent's settings. `program` is this binary, quoted for a shell.
    fn client_edit(&self, _init: &ArgMatches, _program: &str) -> Option<ClientEdit> {
        None
    }

    /// Its HTTP routes. Each is behind the server's tokens and limits.
    fn routes(&self, _server: &Server) -> OpenApiRouter<Server> {
        OpenApiRouter::new()
    }

    /// Those of its routes that speak MCP, where even a read is a POST.
    fn mcp_paths(&self) -> &'static [&'static str] {
        &[]
    }

    fn failure_format(&self) -> Option<FailureFormat> {
        None
    }

    /// The definitions of the tools that it adds to `planwright mcp`, which calls [`Self::call_mcp_tool`] for them.
    fn mcp_tools(&self) -> Vec<Value> {
        Vec::new()
    }

    async fn call_mcp_tool(&self, _supervisor: &Arc<Supervisor>, name: &str, _args: &Value) -> Result<Value, Error> {
        Err(Error::bad_input(format!("there is no tool `{name}`")))
    }
}

pub struct PlanFormat {
    pub name: &'static str,
    /// For `--help`.
    pub about: &'static str,
    /// Whether it plans over any catalog, and not only its own.
    pub takes_tools: bool,
}

/// A plan in a dialect's own shape.
pub struct Planned {
    pub json: Value,
    /// Safe for a terminal.
    pub text: String,
}

type Run = Box<dyn for<'a> FnOnce(&'a Context) -> LocalBoxFuture<'a, Result<Exit, Error>>>;

/// A command whose flags have been read.
pub struct Invocation {
    pub run: Run,
    /// It prints JSON without `--json`.
    pub speaks_json: bool,
    /// It serves many callers, on several threads.
    pub is_server: bool,
    /// Its caller would take any status but 0 for a veto.
    pub never_fails: bool,
}

impl Invocation {
    pub fn of(run: impl AsyncFnOnce(&Context) -> Result<Exit, Error> + 'static) -> Self {
        let run: Run = Box::new(move |context| Box::pin(run(context)));
        Self { run, speaks_json: false, is_server: false, never_fails: false }
    }
}

type Rewrite = Box<dyn Fn(&str) -> Result<String, EditError>>;

pub struct ClientEdit {
    /// Completes "To ...".
    pub purpose: &'static str,
    /// In the project.
    pub file: &'static str,
    pub rewrite: Rewrite,
}

/// How failures are written on a dialect's routes, also those that never reach its handlers.
pub struct FailureFormat {
    /// What its paths begin with.
    pub prefix: &'static str,
    /// From a code and a message.
    pub body: fn(&'static str, String) -> Value,
    /// A name and a schema for the OpenAPI document, if that has the routes.
    pub schema: Option<(&'static str, Value)>,
}
