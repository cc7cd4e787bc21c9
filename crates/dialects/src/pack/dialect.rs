//! Joins the dialect to the product.

use std::sync::Arc;

use planwright_app::{Config, Error, Extension, Front, Workspace};
use planwright_core::catalog::Catalog;
use planwright_frontend::http::Server;
use planwright_frontend::view::safe;
use planwright_frontend::{Dialect, FailureFormat, PlanFormat, Planned};
use planwright_models::chat::Model;
use planwright_tools::sources::SourceOpener;
use planwright_tools::sources::definitions::Definitions;
use serde_json::{Value, json};
use utoipa::PartialSchema;
use utoipa_axum::router::OpenApiRouter;

use super::wire::{BUILTIN_MODEL, Input};
use super::{catalog, planning, routes};

pub struct Pack;

impl SourceOpener for Pack {
    fn read_definitions(&self, value: &Value) -> Option<Definitions> {
        catalog::read(value)
    }

    fn format(&self) -> Option<&'static str> {
        Some("a pack catalog (`packs`)")
    }
}

impl Extension for Pack {
    fn source_opener(
        &self,
        _: &Config,
        _: &dyn Fn(&str) -> Result<Arc<Model>, Error>,
        _: &Front,
    ) -> Option<Arc<dyn SourceOpener>> {
        Some(Arc::new(Self))
    }
}

#[async_trait::async_trait(?Send)]
impl Dialect for Pack {
    fn plan_format(&self) -> Option<PlanFormat> {
        Some(PlanFormat { name: "pack", about: "helmdeck.plan", takes_tools: true })
    }

    async fn plan(
        &self,
        workspace: &Workspace,
        request: &str,
        catalog: Option<Arc<Catalog>>,
    ) -> Result<Planned, Error> {
        let model = Some(workspace.config.default_model()).filter(|model| model.contains('/')).unwrap_or(BUILTIN_MODEL);
        let input = Input::read(&json!({"user_intent": request, "model": model}))?;
        let output = planning::plan_pack(workspace, &input, catalog).await?;
        Ok(Planned { json: json!(output), text: format!("{}\n", safe::lines(&output.rewritten_prompt)) })
    }

    fn routes(&self, _: &Server) -> OpenApiRouter<Server> {
        routes::routes()
    }

    fn failure_format(&self) -> Option<FailureFormat> {
        let body = |code, message| json!(routes::PackFailure::new(code, message));
        Some(FailureFormat {
            prefix: "/api/v1/packs",
            body,
            schema: Some(("PackFailure", json!(routes::PackFailure::schema()))),
        })
    }
}
