//! Joins the dialect to the product.

use std::sync::Arc;

use planwright_app::settings::Section;
use planwright_app::{Config, Error, Extension, Front, Workspace};
use planwright_core::catalog::Catalog;
use planwright_frontend::http::Server;
use planwright_frontend::view::safe;
use planwright_frontend::{Dialect, PlanFormat, Planned};
use planwright_models::chat::Model;
use planwright_tools::sources::SourceOpener;
use serde_json::json;
use utoipa_axum::router::OpenApiRouter;

use super::planning::{self, Turn};
use super::settings::RosterSettings;
use super::{agenda, socket, view};

pub struct Roster;

impl Extension for Roster {
    fn section(&self) -> Option<Section> {
        Some(Section::of::<RosterSettings>())
    }

    fn source_opener(
        &self,
        _: &Config,
        _: &dyn Fn(&str) -> Result<Arc<Model>, Error>,
        _: &Front,
    ) -> Option<Arc<dyn SourceOpener>> {
        Some(Arc::new(agenda::Tools))
    }
}

#[async_trait::async_trait(?Send)]
impl Dialect for Roster {
    fn plan_format(&self) -> Option<PlanFormat> {
        Some(PlanFormat { name: "roster", about: "JarvisVR's team of specialists", takes_tools: false })
    }

    async fn plan(&self, workspace: &Workspace, request: &str, _: Option<Arc<Catalog>>) -> Result<Planned, Error> {
        match planning::decompose(workspace, request, true).await? {
            Turn::Team(team) => {
                Ok(Planned { json: team.to_json(&uuid::Uuid::new_v4().to_string()), text: view::team(&team) })
            }
            Turn::Clarify(asked) => Ok(Planned {
                json: json!({"clarify": asked.question}),
                text: format!("{}\n", safe::line(&asked.question)),
            }),
            Turn::Nothing { dropped } => Err(planning::no_specialist().with("dropped", dropped)),
        }
    }

    fn routes(&self, _: &Server) -> OpenApiRouter<Server> {
        socket::routes().into()
    }
}
