//! The frames of the socket.

use planwright_core::text::clip;
use serde_json::{Value, json};

use super::{Agent, ROOT};

pub const VERSION: &str = "1.3.0";
const VERSIONS: [&str; 4] = ["1.0.0", "1.1.0", "1.2.0", VERSION];
pub const FRAME_BYTES: usize = 256 << 10;
pub const CANCEL: &str = "cancel";

pub enum Heard {
    Hello,
    Heartbeat,
    Utterance(String),
    Interaction { object: String, action: String },
    BargeIn,
    Bye,
    Unknown,
}

#[derive(Clone)]
pub struct Message {
    pub kind: &'static str,
    pub payload: Value,
}

/// What a frame says, or the error for it, with the frame's id if it has one.
pub fn read(frame: &str) -> (Option<String>, Result<Heard, Message>) {
    if frame.len() > FRAME_BYTES {
        return (
            None,
            Err(error("bad_envelope", &format!("the frame is over the limit of {} KiB", FRAME_BYTES >> 10))),
        );
    }
    match serde_json::from_str::<Value>(frame) {
        Ok(envelope) => (envelope["id"].as_str().filter(|id| !id.is_empty()).map(str::to_owned), heard(&envelope)),
        Err(cause) => (None, Err(error("bad_envelope", &format!("the frame is not JSON: {cause}")))),
    }
}

fn heard(envelope: &Value) -> Result<Heard, Message> {
    let lacks = |what: &str| error("bad_envelope", &format!("the frame needs {what}"));
    let text = |holder: &Value, name: &str| {
        holder[name]
            .as_str()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
            .ok_or_else(|| lacks(&format!("`{name}`, a string")))
    };
    let (version, kind, payload) = (text(envelope, "v")?, text(envelope, "type")?, &envelope["payload"]);
    text(envelope, "id")?;
    if !VERSIONS.contains(&version.as_str()) {
        return Err(error(
            "unsupported_version",
            &format!("`{}` is not one of {}", clip(&version, 20), VERSIONS.join(", ")),
        ));
    }
    if !envelope["ts"].is_u64() || !payload.is_object() {
        return Err(lacks("`ts`, a whole number, and `payload`, an object"));
    }
    Ok(match kind.as_str() {
        "client.hello" => text(payload, "device").and(text(payload, "protocol_version")).map(|_| Heard::Hello)?,
        "client.heartbeat" => Heard::Heartbeat,
        "client.barge_in" => Heard::BargeIn,
        "client.bye" => Heard::Bye,
        "user.text" | "user.voice_transcript" => {
            Heard::Utterance(payload["text"].as_str().ok_or_else(|| lacks("`text`, a string"))?.to_owned())
        }
        "client.interaction" => Heard::Interaction {
            object: text(payload, "object_id")?,
            action: text(&payload["value"], "action_id").unwrap_or_default(),
        },
        _ => Heard::Unknown,
    })
}

impl Message {
    pub fn new(kind: &'static str, payload: Value) -> Self {
        Self { kind, payload }
    }

    pub fn framed(self, id: &str, now: u64, session: &str, reply_to: Option<&str>) -> String {
        let mut envelope =
            json!({"v": VERSION, "id": id, "type": self.kind, "ts": now, "session": session, "payload": self.payload});
        reply_to.into_iter().for_each(|id| envelope["reply_to"] = id.into());
        envelope.to_string()
    }
}

pub fn error(code: &str, message: &str) -> Message {
    Message::new("server.error", json!({"code": code, "message": message, "fatal": false}))
}

pub fn hello(session: &str, model: &str, roles: &[String]) -> Message {
    Message::new(
        "server.hello_ack",
        json!({"session": session, "protocol_version": VERSION, "agent": {"name": "Jarvis", "model": model}, "orchestration": true, "agents": roles}),
    )
}

pub fn thinking(stage: &str) -> Message {
    Message::new("agent.thinking", json!({"stage": stage}))
}

pub fn speech(text: &str, is_final: bool) -> Message {
    Message::new("agent.speech", json!({"text": text, "final": is_final}))
}

/// `None` is the root.
pub fn status(plan_id: &str, agent: Option<&Agent>, state: &str, label: Option<&str>) -> Message {
    let mut payload = match agent {
        Some(agent) => {
            json!({"agent_id": agent.id, "role": agent.role, "parent": agent.parent, "level": agent.level()})
        }
        None => json!({"agent_id": ROOT, "role": "orchestrator", "level": 0}),
    };
    (payload["plan_id"], payload["state"]) = (plan_id.into(), state.into());
    label.into_iter().for_each(|label| payload["label"] = json!(clip(label, 200)));
    Message::new("orchestration.agent_status", payload)
}

pub fn handoff(plan_id: &str, from: &str, to: &Agent, subtask: &str) -> Message {
    Message::new(
        "orchestration.handoff",
        json!({"plan_id": plan_id, "from_agent": from, "to_agent": to.id, "to_role": to.role, "level": to.level(), "subtask": subtask}),
    )
}

/// The action that agrees to a gated step.
pub fn confirming(reason: &str) -> &'static str {
    if reason.contains("unlock") { "confirm_unlock" } else { "confirm" }
}

/// A card, or with a `reason` a request for consent.
pub fn toast(id: &str, title: &str, body: &str, reason: Option<&str>) -> Message {
    let actions = reason.map_or(
        json!([]),
        |reason| json!([{"id": confirming(reason), "label": "Confirm"}, {"id": CANCEL, "label": "Cancel"}]),
    );
    Message::new(
        "holo.spawn",
        json!({
            "object_id": id, "widget_type": "notification_toast", "interactable": true, "interactions": ["tap"],
            "transform": {"anchor": "head", "position": [0.0, 0.0, 1.0], "rotation": [0.0, 0.0, 0.0, 1.0], "scale": [1.0, 1.0, 1.0], "billboard": true},
            "props": {"title": title, "body": body, "severity": if reason.is_some() { "warning" } else { "info" }, "actions": actions, "auto_dismiss_ms": 0},
        }),
    )
}

pub fn destroy(id: &str) -> Message {
    Message::new("holo.destroy", json!({"object_id": id}))
}

pub fn layout(objects: &[String]) -> Message {
    Message::new(
        "holo.layout",
        json!({"arrangement": if objects.len() > 5 { "grid" } else { "arc" }, "anchor": "head", "objects": objects}),
    )
}
