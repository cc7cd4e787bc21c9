//! A bare MCP client on standard input and output, which fails on any line that is not the protocol.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{Project, Running};

pub struct Rpc {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// What goes with each request of the newer era.
    meta: Value,
    sent: u64,
    /// The answer to the server's elicitations.
    pub answer: Value,
    /// The server's own requests and notifications.
    pub heard: Vec<Value>,
    pub process: Running,
}

impl Project {
    fn rpc(&self, line: &str, meta: Value) -> Rpc {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let (input, output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        Rpc { input, output, meta, sent: 0, answer: Value::Null, heard: Vec::new(), process: Running(Some(child)) }
    }

    pub fn older_client(&self, line: &str, capabilities: Value) -> Rpc {
        let mut rpc = self.rpc(line, json!({}));
        rpc.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}}));
        rpc.write(json!({"method": "notifications/initialized"}));
        rpc
    }

    pub fn newer_client(&self, line: &str, capabilities: Value) -> Rpc {
        self.rpc(line, json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities}))
    }
}

impl Rpc {
    pub fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.input, "{message}").unwrap();
    }

    /// Sends a request, and gives its id.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.sent += 1;
        params["_meta"] = self.meta.clone();
        params["_meta"]["progressToken"] = self.sent.into();
        self.write(json!({"id": self.sent, "method": method, "params": params}));
        self.sent
    }

    /// The result, or else the error, of the last request.
    pub fn finish(&mut self) -> Value {
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).unwrap();
            let mut message: Value =
                serde_json::from_str(&line).unwrap_or_else(|_| panic!("not the protocol: {line:?}"));
            match (message.get("method"), message.get("id")) {
                (None, Some(id)) if *id == self.sent => {
                    return message.get_mut("result").map(Value::take).unwrap_or(message);
                }
                (Some(_), Some(id)) => self.write(json!({"id": id, "result": self.answer})),
                _ => {}
            }
            self.heard.push(message);
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.begin(method, params);
        self.finish()
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))
    }

    /// The structured part of a call's result.
    pub fn fields(&mut self, name: &str, arguments: Value) -> Value {
        self.call(name, arguments)["structuredContent"].take()
    }

    pub fn text(&mut self, name: &str, arguments: Value) -> String {
        self.call(name, arguments)["content"][0]["text"].as_str().unwrap().to_owned()
    }
}
