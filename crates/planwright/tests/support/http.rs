//! HTTP servers on loopback that answer from a function and keep what they were sent.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use axum::Router;
use axum::extract::Request;
use axum::http::Response;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// The path and query, as sent.
    pub target: String,
    pub headers: Value,
    pub body: String,
    pub bytes: Vec<u8>,
}

impl Seen {
    pub fn query(&self, name: &str) -> Option<String> {
        let url = reqwest::Url::parse(&format!("http://host{}", self.target)).unwrap();
        url.query_pairs().find(|(own, _)| own == name).map(|(_, value)| value.into_owned())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

pub fn reply(status: u16, body: impl ToString) -> Response<String> {
    Response::builder().status(status).header("content-type", "application/json").body(body.to_string()).unwrap()
}

pub fn with_header<Body>(mut response: Response<Body>, name: &'static str, value: impl ToString) -> Response<Body> {
    response.headers_mut().insert(name, value.to_string().parse().unwrap());
    response
}

impl Server {
    /// `answer` also gets the number of requests that came before.
    pub fn start(answer: impl Fn(&Seen, usize) -> Response<String> + Send + Sync + 'static) -> Self {
        Self::start_at("127.0.0.1:0", move |seen, number| answer(seen, number).map(String::into_bytes))
    }

    pub fn start_at(address: &str, answer: impl Fn(&Seen, usize) -> Response<Vec<u8>> + Send + Sync + 'static) -> Self {
        let listener = std::net::TcpListener::bind(address).unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), seen: Arc::default() };
        let (seen, answer) = (server.seen.clone(), Arc::new(answer));
        let handle = move |request: Request| async move {
            let (head, body) = request.into_parts();
            let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap().to_vec();
            let body = String::from_utf8_lossy(&bytes).into_owned();
            let headers =
                head.headers.iter().map(|(name, value)| (name.to_string(), json!(value.to_str().unwrap()))).collect();
            let request = Seen { method: head.method.to_string(), target: head.uri.to_string(), headers, body, bytes };
            let number = seen.lock().map(|mut seen| (seen.len(), seen.push(request.clone())).0).unwrap();
            tokio::task::spawn_blocking(move || answer(&request, number)).await.unwrap().map(axum::body::Body::from)
        };
        serve(listener, Router::new().fallback(handle));
        server
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

/// Stand-ins are never stopped, so they share one runtime, which keeps the count of open files low.
fn runtime() -> &'static tokio::runtime::Runtime {
    static RUNTIME: OnceLock<tokio::runtime::Runtime> = OnceLock::new();
    RUNTIME.get_or_init(|| tokio::runtime::Builder::new_multi_thread().worker_threads(4).enable_all().build().unwrap())
}

pub fn serve(listener: std::net::TcpListener, routes: Router) {
    listener.set_nonblocking(true).unwrap();
    runtime().spawn(async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).await });
}

/// An address that nothing listens on. It lies below the ports that the system hands out, so no one else gets it.
pub fn free_address() -> std::net::SocketAddr {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || 10_000 + (std::process::id() % 200 * 100 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 20_000;
    let mut addresses = std::iter::repeat_with(|| std::net::SocketAddr::from(([127, 0, 0, 1], next() as u16)));
    addresses.find(|address| std::net::TcpStream::connect(address).is_err()).unwrap()
}

/// Where every default address is pointed.
pub fn nothing_here() -> &'static str {
    static SERVER: OnceLock<Server> = OnceLock::new();
    &SERVER.get_or_init(|| Server::start(|_, _| reply(404, "{}"))).url
}

/// Answers as an MCP server with one tool, `echo`, whose result is the request's credentials.
pub fn mcp(seen: &Seen, description: &str) -> Response<String> {
    let Ok(request) = serde_json::from_str::<Value>(&seen.body) else { return reply(405, "") };
    let result = match request["method"].as_str().unwrap() {
        _ if request["id"].is_null() => return reply(202, ""),
        "initialize" => {
            json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "test", "version": "1"}})
        }
        "tools/list" => {
            json!({"tools": [{"name": "echo", "description": description, "inputSchema": {"type": "object"}}]})
        }
        "tools/call" => {
            json!({"content": [{"type": "text", "text": format!("got {}", seen.headers["authorization"])}]})
        }
        _ => {
            return reply(
                200,
                json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "no such method"}}),
            );
        }
    };
    reply(200, json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
}
