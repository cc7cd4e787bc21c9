//! `mcp --gate`.

use std::sync::Arc;

use planwright_dialects::todo::Reply;
use planwright_engine::store::Decision;
use planwright_tools::call::CallContext;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerConfig};
use rmcp::{ErrorData, ServerHandler};
use serde_json::Value;

use super::asking::{Asker, Way, ask_directly, way};
use super::{Context, Progress, about, response, sender, typed};
use crate::error::Error;
use crate::service::{Gate, Passage};
use crate::view;

#[derive(Clone)]
pub struct GateServer {
    gate: Arc<Gate>,
    asker: Arc<Asker>,
}

fn internal(error: Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

impl GateServer {
    pub fn new(gate: Arc<Gate>) -> Self {
        Self { gate, asker: Arc::default() }
    }

    fn respond(&self, result: Value) -> Result<CallToolResponse, ErrorData> {
        response(self.gate.without_secrets(result))
    }

    /// The response that ends the call, unless a person has confirmed it.
    async fn confirm(
        &self,
        passage: &Passage,
        doubt: &str,
        call: &CallToolRequestParams,
        context: &Context,
    ) -> Result<Option<CallToolResponse>, ErrorData> {
        let service = &self.gate.service;
        let text =
            service.secrets().hide(&view::run::call_to_approve("This call", &passage.tool, doubt, &passage.args));
        let (id, way) = match self.asker.take_answer(service, context, call)? {
            Some(asked) => (asked, Way::None),
            None => (self.gate.ask(passage).map_err(internal)?, way(service, context)),
        };
        if matches!(way, Way::ByRepeating) {
            return self.asker.ask_by_repeating(service, call, &id, &text).map(Some);
        }
        let asking = async {
            if matches!(way, Way::Directly) {
                ask_directly(service, context, &id, &text).await;
            }
            std::future::pending().await
        };
        let decision = tokio::select! {
            decision = self.gate.decision(&id, &context.ct) => decision.map_err(internal)?,
            never = asking => never,
        };
        let refusal = (decision != Decision::Approved)
            .then(|| Reply::unconfirmed(&passage.tool, &id, doubt, decision == Decision::Rejected));
        refusal.map(|refusal| self.respond(refusal.into_result())).transpose()
    }
}

impl ServerHandler for GateServer {
    fn get_info(&self) -> ServerConfig {
        about(
            "planwright-gate",
            "These tools work only while you have a todo list. Start with task-planning and readSkill: true.",
        )
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.gate.definitions().await.into_iter().filter_map(|tool| typed(tool).ok()).collect(),
        ))
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let (session, args) = (
            sender(&context).map(|sender| sender.session).unwrap_or_default(),
            Value::Object(call.arguments.clone().unwrap_or_default()),
        );
        let passage = match self.gate.admit(&session, &call.name, &args).await {
            Ok(passage) => passage,
            Err(reply) => return self.respond(reply.into_result()),
        };
        if let Some(doubt) = &passage.doubt
            && let Some(ending) = self.confirm(&passage, doubt, &call, &context).await?
        {
            return Ok(ending);
        }
        let passing = |attempt: Arc<Progress>| {
            self.gate.pass(
                passage,
                CallContext { info: Default::default(), stop: context.ct.clone(), attempt, meter: Arc::default() },
            )
        };
        self.respond(Progress::during(&context, passing).await)
    }
}
