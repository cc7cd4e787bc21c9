//! `planwright serve` on a free port, and a client that sends exactly the bytes that a test wants.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Project, Running, eventually};

pub const AGENT: &str = "agent-token-0123456789";
pub const PERSON: &str = "person-token-0123456789";

pub struct Served {
    pub process: Running,
    /// The host and port.
    pub address: String,
}

pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: Value,
}

impl Project {
    pub fn serve(&self, flags: &str) -> Served {
        let listen = if flags.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        let mut command = self.command(&format!("serve --json {listen} {flags}"));
        let mut child =
            command.env("PLANWRIGHT_TOKEN", AGENT).env("PLANWRIGHT_APPROVER_TOKEN", PERSON).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let said: Value = serde_json::from_str(&line).unwrap();
        let address = said["url"].as_str().unwrap_or_else(|| panic!("{said}")).trim_start_matches("http://").to_owned();
        Served { process: Running(Some(child)), address }
    }
}

impl Served {
    /// HTTP/1.0 keeps the reply free of chunks. A `Host` among the `headers` replaces the right one.
    pub fn open(&self, line: &str, headers: &[&str], body: &str) -> BufReader<TcpStream> {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        let defaults = [
            format!("Host: {}", self.address),
            format!("Content-Length: {}", body.len()),
            "Content-Type: application/json".to_owned(),
        ];
        let missing = defaults
            .iter()
            .map(String::as_str)
            .filter(|default| headers.iter().all(|given| given.split(':').next() != default.split(':').next()));
        let head: String = missing.chain(headers.iter().copied()).map(|header| format!("{header}\r\n")).collect();
        stream.write_all(format!("{line} HTTP/1.0\r\n{head}\r\n{body}").as_bytes()).unwrap();
        BufReader::new(stream)
    }

    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> Response {
        let mut text = String::new();
        self.open(line, headers, body).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Response {
            status: head[9..12].parse().unwrap(),
            head: head.to_lowercase(),
            body: serde_json::from_str(body).unwrap_or(body.into()),
        }
    }

    /// `line` is a method and a path, which is under `/api/v1/` unless it starts with a slash.
    pub fn call(&self, token: &str, line: &str, body: Value) -> Response {
        let line = if line.contains(" /") { line.to_owned() } else { line.replacen(' ', " /api/v1/", 1) };
        self.send(
            &line,
            &[&format!("Authorization: Bearer {token}")],
            &if body.is_null() { String::new() } else { body.to_string() },
        )
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call(PERSON, &format!("GET {path}"), Value::Null).is(200)
    }

    /// Submits as an agent, and gives the run's id.
    #[track_caller]
    pub fn submit(&self, steps: Value) -> String {
        self.call(AGENT, "POST runs", json!({"plan": {"steps": steps}})).is(201)["run"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn start(&self, steps: Value) -> String {
        let run = self.submit(steps);
        self.call(PERSON, &format!("POST runs/{run}/approve"), Value::Null).is(200);
        run
    }

    #[track_caller]
    pub fn reaches(&self, run: &str, status: &str) -> Value {
        eventually(&format!("the run was {status}"), || self.get(&format!("runs/{run}"))["status"] == status);
        self.get(&format!("runs/{run}"))
    }

    pub fn events(&self, query: &str, headers: &[&str]) -> impl Iterator<Item = Value> + use<> {
        let lines = self.open(&format!("GET /api/v1/events?token={AGENT}&{query}"), headers, "").lines();
        lines.filter_map(|line| serde_json::from_str(line.unwrap().strip_prefix("data: ")?).ok())
    }
}

impl Response {
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }
}
