//! Asks the person behind an MCP client, by elicitation in either protocol era.

use std::collections::VecDeque;

use parking_lot::Mutex;
use planwright_app::Workspace;
use planwright_core::approval::{Approver, Choice, read_row_numbers};
use planwright_core::digest::digest_of;
use planwright_tools::system::new_id;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ElicitRequest, InputRequest, InputRequiredResult, ProtocolVersion,
    ServerRequest,
};
use serde_json::{Value, json};

use super::{Context, sender, typed};

const MOST_OPEN: usize = 1000;

const QUESTION: &str = "approval";
const LEAVE_OUT: &str = "leave_out";

pub enum Way {
    /// The client cannot ask, or must not be believed.
    None,
    /// The older era: we send a request of our own while the call waits.
    Directly,
    /// The newer one: the call ends with the question, and the client repeats it with the answer.
    ByRepeating,
}

struct Open {
    state: String,
    /// A digest of the call, so that an answer counts for no other.
    call: String,
    consent: String,
}

/// The questions whose answers are still to come. A state is a random name for one, and works once.
#[derive(Default)]
pub struct Asker(Mutex<VecDeque<Open>>);

pub fn way(workspace: &Workspace, context: &Context) -> Way {
    let declared = json!(context.client_capabilities())["elicitation"].take();
    let has_forms = declared.is_object() && (declared.get("form").is_some() || declared.get("url").is_none());
    let is_believed = workspace.config.settings.mcp.elicitation != Some(false)
        && sender(context).is_none_or(|sender| sender.is_person);
    match context.protocol_version() {
        _ if !has_forms || !is_believed => Way::None,
        Some(version) if version.as_str() >= ProtocolVersion::V_2026_07_28.as_str() => Way::ByRepeating,
        _ => Way::Directly,
    }
}

fn request(text: &str, rows: usize) -> Result<ElicitRequest, ErrorData> {
    let mut schema = json!({"type": "object", "properties": {"approve": {"type": "boolean", "title": "Approve"}}, "required": ["approve"]});
    if rows > 1 {
        schema["properties"][LEAVE_OUT] =
            json!({"type": "string", "title": "Rows to leave out", "description": "Their numbers, such as 1,3-5"});
    }
    typed(
        json!({"method": "elicitation/create", "params": {"mode": "form", "message": console::strip_ansi_codes(text), "requestedSchema": schema}}),
    )
}

/// Records an answer. Anything but a plain yes or no, such as a dismissed form or unreadable rows, leaves the request open.
fn record(workspace: &Workspace, consent: &str, answer: &Value) {
    let approves = match answer["action"].as_str() {
        Some("accept") => answer["content"]["approve"].as_bool(),
        Some("decline") => Some(false),
        _ => None,
    };
    let rows = Some(&answer["content"][LEAVE_OUT]).filter(|rows| !rows.is_null()).map(planwright_app::describe::typed);
    let choice = match rows.filter(|rows| !rows.trim().is_empty() && approves == Some(true)) {
        Some(rows) => read_row_numbers(&rows).ok().map(|left_out| Choice::Approve { left_out }),
        None => approves.map(Choice::of),
    };
    // Someone may have decided elsewhere meanwhile, and the caller looks at the request again in any case.
    let _ = choice.map(|choice| workspace.approvals.decide(consent, &choice, Approver::Elicitation));
}

pub async fn ask_directly(workspace: &Workspace, context: &Context, consent: &str, text: &str) {
    let Ok(request) = request(text, workspace.approvals.rows_of(consent)) else { return };
    if let Ok(answer) = context.peer.send_request(ServerRequest::ElicitRequest(request)).await {
        record(workspace, consent, &json!(answer));
    }
}

fn digest(call: &CallToolRequestParams) -> String {
    digest_of(json!([call.name, call.arguments]))
}

impl Asker {
    pub fn ask_by_repeating(
        &self,
        workspace: &Workspace,
        call: &CallToolRequestParams,
        consent: &str,
        text: &str,
    ) -> Result<CallToolResponse, ErrorData> {
        let (mut open, state) = (self.0.lock(), new_id("q", 26));
        if open.len() == MOST_OPEN {
            open.pop_front();
        }
        open.push_back(Open { state: state.clone(), call: digest(call), consent: consent.to_owned() });
        Ok(InputRequiredResult::new(
            Some(
                [(
                    QUESTION.to_owned(),
                    InputRequest::Elicitation(request(text, workspace.approvals.rows_of(consent))?),
                )]
                .into(),
            ),
            Some(state),
        )
        .into())
    }

    /// If the call is a repeat, records its answer and gives the request for consent that it was about.
    pub fn take_answer(
        &self,
        workspace: &Workspace,
        context: &Context,
        call: &CallToolRequestParams,
    ) -> Result<Option<String>, ErrorData> {
        let Some(state) = &call.request_state else { return Ok(None) };
        let asked = {
            let mut open = self.0.lock();
            let at = open.iter().position(|open| open.state == *state && open.call == digest(call));
            at.filter(|_| matches!(way(workspace, context), Way::ByRepeating)).and_then(|at| open.remove(at))
        };
        let asked = asked.ok_or_else(|| {
            ErrorData::invalid_params(
                "`requestState` is used up or belongs to another call; call again without it",
                None,
            )
        })?;
        record(
            workspace,
            &asked.consent,
            call.input_responses.as_ref().and_then(|answers| answers.get(QUESTION)).unwrap_or(&Value::Null),
        );
        Ok(Some(asked.consent))
    }
}
