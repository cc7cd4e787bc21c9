//! `mcp --gate`.

use std::sync::Arc;

use planwright_app::Error;
use planwright_core::approval::{self, Decision};
use planwright_core::text::clip;
use planwright_frontend::mcp::asking::{Asker, Way, ask_directly, way};
use planwright_frontend::mcp::{Context, Progress, about, response, sender, typed};
use planwright_frontend::view;
use planwright_tools::call::CallContext;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerConfig};
use rmcp::{ErrorData, ServerHandler};
use serde_json::Value;

use super::Reply;
use super::gate::{AdmittedCall, Gate};
use super::{sessions, skills};

#[derive(Clone)]
pub struct GateServer {
    gate: Arc<Gate>,
    asker: Arc<Asker>,
}

fn internal(error: Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

fn agent_name(context: &Context) -> String {
    // Over HTTP there is no handshake that the library would know of.
    let name = match (context.meta.client_info(), sender(context)) {
        (None, Some(sender)) => sender.agent,
        _ => context.client_info().map(|client| client.name).unwrap_or_default(),
    };
    clip(&name, 80).into_owned()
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
        admitted: &AdmittedCall,
        confirm_reason: &str,
        call: &CallToolRequestParams,
        context: &Context,
    ) -> Result<Option<CallToolResponse>, ErrorData> {
        let workspace = &self.gate.workspace;
        let text = workspace.host.secrets.hide(&view::run::call_to_approve(
            "This call",
            &admitted.tool,
            confirm_reason,
            &admitted.args,
        ));
        let (id, way) = match self.asker.take_answer(workspace, context, call)? {
            Some(asked) => (asked, Way::None),
            None => {
                let asked = workspace.approvals.ask_about_call(
                    approval::Asker { agent: agent_name(context), session: sessions::short_name(&admitted.session) },
                    &admitted.tool,
                    confirm_reason,
                    &admitted.args,
                    self.gate.confirm_timeout(),
                );
                (asked.map_err(internal)?, way(workspace, context))
            }
        };
        if matches!(way, Way::ByRepeating) {
            return self.asker.ask_by_repeating(workspace, call, &id, &text).map(Some);
        }
        let asking = async {
            if matches!(way, Way::Directly) {
                ask_directly(workspace, context, &id, &text).await;
            }
            std::future::pending().await
        };
        let decision = tokio::select! {
            decision = workspace.approvals.decision_on_call(&id, self.gate.confirm_timeout(), &context.ct) => decision.map_err(internal)?,
            never = asking => never,
        };
        let refusal = (decision != Decision::Approved)
            .then(|| Reply::unconfirmed(&admitted.tool, &id, confirm_reason, decision == Decision::Rejected));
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
        // Another server's tools get their arguments as they were sent.
        let call = if skills::is_bundled(&call.name) {
            planwright_frontend::mcp::unquoted(call, &skills::definitions())
        } else {
            call
        };
        let (session, args) = (
            sender(&context).map(|sender| sender.session).unwrap_or_default(),
            Value::Object(call.arguments.clone().unwrap_or_default()),
        );
        let admitted = match self.gate.admit(&session, &call.name, &args).await {
            Ok(admitted) => admitted,
            Err(reply) => return self.respond(reply.into_result()),
        };
        if let Some(confirm_reason) = &admitted.confirm_reason
            && let Some(ending) = self.confirm(&admitted, confirm_reason, &call, &context).await?
        {
            return Ok(ending);
        }
        let passing = |attempt: Arc<Progress>| {
            self.gate.pass(
                admitted,
                CallContext { info: Default::default(), stop: context.ct.clone(), attempt, meter: Arc::default() },
            )
        };
        self.respond(Progress::during(&context, passing).await)
    }
}
