//! The envelope of every result: a text, and fields that always include a `status`.

use serde_json::{Value, json};

use super::names::{PLANNING_TOOL, READ};

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub fields: Value,
}

impl Reply {
    pub fn completed(tool: &str, text: impl Into<String>) -> Self {
        Self { text: text.into(), fields: json!({"status": "completed", "tool": tool}) }
    }

    pub fn error(status: &str, code: &str, message: impl Into<String>) -> Self {
        let text = message.into();
        Self { fields: json!({"status": status, "code": code, "message": text}), text }
    }

    /// Adds an object's fields.
    pub fn with(mut self, more: Value) -> Self {
        if let (Value::Object(fields), Value::Object(more)) = (&mut self.fields, more) {
            fields.extend(more);
        }
        self
    }

    pub(super) fn advising(mut self, next_step: &str) -> Self {
        self.text = format!("{} {next_step}", self.text);
        self.with(json!({"nextStep": next_step}))
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::error("error", "BadRequest", message.to_string())
    }

    pub fn failed(tool: &str, message: impl Into<String>) -> Self {
        Self::error("failed", "ToolFailed", message).with(json!({"tool": tool}))
    }

    pub(super) fn without_plan(tool: &str, id: Option<&str>, reason: &str) -> Self {
        Self::error("blocked", "PolicyBlocked", format!("{tool} needs an active plan: {reason}."))
            .with(json!({"tool": tool, "reason": reason, "planningRequired": true, "planningId": id}))
            .advising(&format!(
                "Send {PLANNING_TOOL} an update with your todo list, then call again with its planningId."
            ))
    }

    pub fn invalid_cwd(
        tool: &str,
        cause: &str,
        requested: Option<&str>,
        resolved: Option<String>,
        allowed: &[String],
    ) -> Self {
        Self::error("error", "InvalidCwd", format!("{cause}."))
            .with(json!({"tool": tool, "requestedCwd": requested, "resolvedCwd": resolved, "allowedDirectories": allowed}))
            .advising(&format!("Set cwd to a folder inside one of: {}.", allowed.join(", ")))
    }

    pub fn denied(tool: &str, reason: &str) -> Self {
        let help =
            "The user sets this in planwright.toml. Do not look for a way around it; tell the user what was denied.";
        let fields = json!({"tool": tool, "reason": reason, "policyAction": "deny", "policyHelp": help});
        Self {
            text: format!("Denied: {reason}. {help}"),
            ..Self::error("blocked", "PolicyBlocked", format!("Denied: {reason}.")).with(fields)
        }
    }

    /// `confirm_reason` is why a person was asked.
    pub fn unconfirmed(tool: &str, id: &str, confirm_reason: &str, was_rejected: bool) -> Self {
        let (reply, reason) = if was_rejected {
            (
                Self::error(
                    "rejected",
                    "ConfirmationRejected",
                    "A person refused this call, and nothing was done. Ask the user how to go on.",
                ),
                "user_rejected",
            )
        } else {
            let message = "No one confirmed this call in time, and nothing was done. Once the user is ready, call again: while the call waits, `planwright runs` shows how to decide.";
            (Self::error("timeout", "ConfirmationTimeout", message), "timeout")
        };
        reply.with(
            json!({"tool": tool, "confirmationId": id, "reason": if tool == READ { confirm_reason } else { reason }}),
        )
    }

    pub fn is_error(&self) -> bool {
        self.fields["status"] != "completed"
    }

    /// As the result of an MCP call.
    pub fn into_result(self) -> Value {
        json!({"isError": self.is_error(), "content": [{"type": "text", "text": self.text}], "structuredContent": self.fields})
    }
}
