//! Joins the dialect to the product.

use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Command};
use planwright_app::settings::Section;
use planwright_app::{Extension, Supervisor};
use planwright_frontend::cli::serve_mcp;
use planwright_frontend::http::Server;
use planwright_frontend::{Dialect, FailureFormat, Invocation};
use utoipa_axum::router::OpenApiRouter;

use super::gate::Gate;
use super::mcp::GateServer;
use super::settings::GateSettings;
use super::{over_http, routes};

const FLAG: &str = "gate";

pub struct Todo;

impl Extension for Todo {
    fn section(&self) -> Option<Section> {
        Some(Section::of::<GateSettings>())
    }
}

impl Dialect for Todo {
    fn add_commands(&self, cli: Command) -> Command {
        let flag = Arg::new(FLAG)
            .long(FLAG)
            .action(ArgAction::SetTrue)
            .help("Serve the todo gate instead of the planner's tools");
        cli.mut_subcommand("mcp", |mcp| mcp.arg(flag))
    }

    fn invocation(&self, name: &str, matches: &ArgMatches) -> Result<Option<Invocation>, clap::Error> {
        let server =
            |supervisor: &Arc<Supervisor>| GateServer::new(Arc::new(Gate::new(supervisor.workspace.clone(), false)));
        Ok((name == "mcp" && matches.get_flag(FLAG)).then(|| {
            Invocation::of(async move |context| serve_mcp(context, async |supervisor| Ok(server(supervisor))).await)
        }))
    }

    fn routes(&self, server: &Server) -> OpenApiRouter<Server> {
        let gate = Arc::new(Gate::new(server.supervisor.workspace.clone(), true));
        over_http::routes(gate.clone()).merge(routes::routes(gate)).into()
    }

    fn mcp_paths(&self) -> &'static [&'static str] {
        &over_http::PATHS
    }

    fn failure_format(&self) -> Option<FailureFormat> {
        Some(FailureFormat {
            prefix: "/api/v2/admin/",
            body: |code, message| routes::failure(code, &message),
            schema: None,
        })
    }
}
