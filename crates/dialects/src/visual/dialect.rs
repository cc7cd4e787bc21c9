//! Joins the dialect to the product.

use std::sync::Arc;

use clap::{ArgMatches, Command, FromArgMatches, Subcommand};
use planwright_app::doctor::Finding;
use planwright_app::settings::Section;
use planwright_app::{Config, Error, Extension, Front, Presentation, Workspace};
use planwright_core::catalog::Catalog;
use planwright_frontend::http::Server;
use planwright_frontend::{Dialect, Invocation, PlanFormat, Planned};
use planwright_models::chat::Model;
use planwright_tools::sources::SourceOpener;
use serde_json::json;
use utoipa_axum::router::OpenApiRouter;

use super::args::VisualCommand;
use super::planning::{self, Instruction};
use super::settings::Settings;
use super::{commands, readiness, routes, tools, view};

const NAME: &str = "visual";

pub struct Visual;

#[async_trait::async_trait]
impl Extension for Visual {
    fn section(&self) -> Option<Section> {
        Some(Section::of::<Settings>())
    }

    fn source_opener(
        &self,
        config: &Config,
        open_model: &dyn Fn(&str) -> Result<Arc<Model>, Error>,
        front: &Front,
    ) -> Option<Arc<dyn SourceOpener>> {
        let settings = config.table::<Settings>();
        let vision = settings.vision_model.as_deref().map(open_model).transpose().unwrap_or_else(|cause| {
            front.warn_once(format!("there is no vision model: {cause}"));
            None
        });
        Some(Arc::new(tools::Sources { settings, vision }))
    }

    async fn examine(&self, config: &Config) -> Vec<Finding> {
        readiness::findings(config).await
    }

    fn presentation(&self, tool: &str) -> Option<Presentation> {
        (tool == tools::EVALUATE).then(|| Presentation { only_inspects: true, ..Presentation::default() })
    }
}

#[async_trait::async_trait(?Send)]
impl Dialect for Visual {
    fn plan_format(&self) -> Option<PlanFormat> {
        Some(PlanFormat { name: NAME, about: "The Plan envelope, for image work", takes_tools: false })
    }

    async fn plan(&self, workspace: &Workspace, request: &str, _: Option<Arc<Catalog>>) -> Result<Planned, Error> {
        let (own, input) = (
            planning::for_visual(workspace),
            Instruction { instruction: request.to_owned(), ..Instruction::default() },
        );
        let proposed = planning::propose_visual(&own, &input, &planning::state_for(&own, &input)?).await;
        own.close().await;
        proposed.map(|envelope| Planned { json: json!(envelope), text: view::envelope(&envelope) })
    }

    fn add_commands(&self, cli: Command) -> Command {
        let own = VisualCommand::augment_subcommands(Command::new(NAME))
            .about("Plan image work, and run it on ComfyUI")
            .after_help("Example:\n  planwright visual run \"remove the background\" --image photo.png");
        cli.subcommand(own.subcommand_required(true).arg_required_else_help(true))
    }

    fn invocation(&self, name: &str, matches: &ArgMatches) -> Result<Option<Invocation>, clap::Error> {
        let command = (name == NAME).then(|| VisualCommand::from_arg_matches(matches)).transpose()?;
        Ok(command.map(|command| Invocation {
            speaks_json: !matches!(command, VisualCommand::Run(_) | VisualCommand::Check),
            ..Invocation::of(async move |context| commands::visual(context, command).await)
        }))
    }

    fn routes(&self, _: &Server) -> OpenApiRouter<Server> {
        routes::routes()
    }
}
