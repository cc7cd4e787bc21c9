//! A headset: a real WebSocket client of `/jarvis`.
//!
//! Where `JARVIS_SCHEMAS` names a folder of JarvisVR's own schemas, every message that arrives is checked against them.

use std::net::TcpStream;
use std::path::Path;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{self, WebSocket};

use super::served::Served;

pub struct Headset {
    pub socket: WebSocket<TcpStream>,
    pub session: Value,
    /// All since the last utterance.
    pub heard: Vec<Value>,
}

struct Folder(std::path::PathBuf);

impl jsonschema::Retrieve for Folder {
    fn retrieve(&self, uri: &jsonschema::Uri<String>) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Ok(serde_json::from_slice(&std::fs::read(self.0.join(uri.path().as_str().rsplit('/').next().unwrap()))?)?)
    }
}

fn check(folder: &Path, message: &Value) {
    let kind = match message["type"].as_str().unwrap() {
        "server.error" => "error",
        "server.heartbeat" => "heartbeat",
        kind => kind,
    };
    for (name, value) in [("envelope", message), (kind, &message["payload"])] {
        let schema =
            serde_json::from_slice(&std::fs::read(folder.join(format!("{name}.schema.json"))).unwrap()).unwrap();
        let validator = jsonschema::options().with_retriever(Folder(folder.to_owned())).build(&schema).unwrap();
        validator.validate(value).unwrap_or_else(|fault| panic!("{fault}: {message}"));
    }
}

impl Served {
    pub fn headset(&self, token: &str) -> Headset {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_mins(2))).unwrap();
        let (socket, _) = tungstenite::client(format!("ws://{}/jarvis?token={token}", self.address), stream).unwrap();
        let mut headset = Headset { socket, session: Value::Null, heard: Vec::new() };
        headset.send("client.hello", json!({"device": "test", "protocol_version": "1.2.0"}));
        headset.session = headset.until("server.hello_ack")["session"].take();
        headset
    }
}

impl Headset {
    pub fn send(&mut self, kind: &str, payload: Value) {
        self.socket
            .send(json!({"v": "1.2.0", "id": "m", "type": kind, "ts": 1, "payload": payload}).to_string().into())
            .unwrap();
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.heard.clear();
        self.send("user.voice_transcript", json!({"text": text}));
        self
    }

    fn next(&mut self) -> Value {
        let frame = self.socket.read().unwrap_or_else(|error| panic!("{error} after {}", json!(self.heard)));
        let message: Value = serde_json::from_str(frame.to_text().unwrap()).unwrap();
        std::env::var_os("JARVIS_SCHEMAS").iter().for_each(|folder| check(Path::new(folder), &message));
        assert!(self.session.is_null() || message["session"] == self.session);
        self.heard.push(message.clone());
        message
    }

    /// The payload of the next message of this type.
    pub fn until(&mut self, kind: &str) -> Value {
        std::iter::repeat_with(|| self.next()).find(|message| message["type"] == kind).unwrap()["payload"].take()
    }

    /// Waits for the turn's end, and gives its last speech.
    pub fn closing(&mut self) -> String {
        while self.until("agent.thinking")["stage"] != "done" {}
        self.all("agent.speech").last().map(|speech| speech["text"].as_str().unwrap().to_owned()).unwrap_or_default()
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.heard.iter().filter(|message| message["type"] == kind).map(|message| &message["payload"]).collect()
    }

    pub fn states(&self, agent: &str) -> String {
        let own = self.all("orchestration.agent_status").into_iter().filter(|status| status["agent_id"] == agent);
        own.map(|status| status["state"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    pub fn tap(&mut self, toast: &Value, action: &str) {
        self.send(
            "client.interaction",
            json!({"object_id": toast["object_id"], "action": "tap", "value": {"action_id": action}}),
        );
    }
}
