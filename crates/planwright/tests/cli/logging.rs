//! The log on standard error, and the spans that reach a collector.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::{HeaderMap, Uri};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::{Span, status::StatusCode};
use prost::Message;
use rustix::process::Signal;
use serde_json::json;

use crate::support::http::{Server, free_address, reply, serve};
use crate::support::provider::{Provider, says};
use crate::support::{Project, Running, fake_server, python};

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const CANNOT_SEND: &str = "cannot send spans";

#[derive(Clone)]
struct Export {
    path: String,
    headers: HeaderMap,
    request: ExportTraceServiceRequest,
}

struct Collector {
    url: String,
    exports: Arc<Mutex<Vec<Export>>>,
}

impl Collector {
    fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let collector = Self { url: format!("http://{}", listener.local_addr().unwrap()), exports: Arc::default() };
        let exports = collector.exports.clone();
        let receive = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let request = ExportTraceServiceRequest::decode(body).unwrap();
            exports.lock().unwrap().push(Export { path: uri.path().to_owned(), headers, request });
        };
        serve(listener, axum::Router::new().fallback(receive));
        collector
    }

    fn exports(&self) -> Vec<Export> {
        self.exports.lock().unwrap().clone()
    }

    /// In the order in which they ended.
    fn spans(&self, name: &str) -> Vec<Span> {
        let resources = self.exports().into_iter().flat_map(|export| export.request.resource_spans);
        let spans = resources.flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans);
        spans.filter(|span| span.name == name).collect()
    }

    /// Those attributes of the sender.
    fn resource(&self, keys: &str) -> String {
        values(&self.exports()[0].request.resource_spans[0].resource.as_ref().unwrap().attributes, keys)
    }
}

/// The values of some attributes. Both they and the keys are joined by spaces.
fn values(attributes: &[KeyValue], keys: &str) -> String {
    let value = |key: &str| {
        let found = attributes.iter().find(|attribute| attribute.key == key);
        match found.and_then(|attribute| attribute.value.clone()?.value) {
            Some(any_value::Value::StringValue(text)) => text,
            Some(any_value::Value::IntValue(number)) => number.to_string(),
            other => panic!("`{key}` is {other:?} in {attributes:?}"),
        }
    };
    keys.split(' ').map(value).collect::<Vec<_>>().join(" ")
}

fn is_child(child: &Span, parent: &Span) -> bool {
    child.trace_id == parent.trace_id && child.parent_span_id == parent.span_id
}

fn with_one_step(variables: &[(&str, &str)]) -> Project {
    let project = variables.iter().fold(Project::new(), |project, (name, value)| project.env(name, value));
    project.steps(json!([{"id": "a", "tool": "pick", "args": {"value": 1}}]));
    project
}

#[test]
fn the_log_is_silent_until_asked_for_and_keeps_off_standard_output() {
    let logged = |variables: &[(&str, &str)], flags: &str| {
        let project = with_one_step(variables);
        project.fakes(json!({"fake": {}})).steps(json!([{"id": "a", "tool": "fake__peek"}]));
        let ran = project.run(&project.plan_line(&format!("--yes {flags}"))).exits(0).statuses("succeeded");
        [" INFO run{", " DEBUG ", " rmcp::", "RUST_LOG is ignored"].map(|mark| ran.stderr.contains(mark))
    };
    assert_eq!(logged(&[], ""), [false, false, false, false]);
    assert_eq!(logged(&[("RUST_LOG", "")], "-v"), [true, false, false, false]);
    assert_eq!(logged(&[], "-vv"), [true, true, false, false]);
    assert_eq!(logged(&[("RUST_LOG", "debug")], ""), [true, true, true, false]);
    assert_eq!(logged(&[("RUST_LOG", "off")], "-vv"), [false, false, false, false]);
    assert_eq!(logged(&[("RUST_LOG", "planwright=loud")], "-v"), [true, false, false, true]);
}

#[test]
fn spans_nest_and_have_arrived_when_the_command_ends() {
    let collector = Collector::start();
    let plan = json!({"steps": [
        {"id": "sum", "tool": "summarize", "args": {"text": "a long story"}},
        {"id": "lost", "tool": "read_file", "args": {"path": "lost.txt"}, "needs": ["sum"]},
    ]});
    let project = Provider::playing([says(plan), says("short")]).project().env(ENDPOINT, &collector.url);
    let ran =
        project.run("run 'sum it up and read lost.txt' --model openai/gpt-5 --yes --json").exits(1).never_says("INFO");
    let id = ran.json()["run"].as_str().unwrap().to_owned();

    let ([plan], [run], [sum, lost]) =
        (&collector.spans("plan")[..], &collector.spans("run")[..], &collector.spans("step")[..])
    else {
        panic!("{:?}", collector.exports().iter().map(|export| &export.request).collect::<Vec<_>>());
    };
    assert_eq!(values(&plan.attributes, "planner steps"), "model 2");
    assert_eq!(values(&run.attributes, "run status"), format!("{id} failed"));
    let fields = "run step tool attempt status";
    assert_eq!(values(&sum.attributes, fields), format!("{id} sum summarize 1 succeeded"));
    assert_eq!(values(&lost.attributes, fields), format!("{id} lost read_file 1 failed"));
    assert_eq!([sum, lost].map(|step| step.status.as_ref().unwrap().code() == StatusCode::Error), [false, true]);
    assert!(is_child(sum, run) && is_child(lost, run));
    assert_eq!(
        (collector.exports()[0].path.as_str(), collector.resource("service.name")),
        ("/v1/traces", "planwright".into())
    );

    let calls = collector.spans("model_call");
    assert!(calls.len() == 2 && is_child(&calls[0], plan) && is_child(&calls[1], sum), "{calls:?}");
}

#[test]
fn a_server_sends_each_run_as_a_trace_of_its_own() {
    let collector = Collector::start();
    let project = Project::new().env(ENDPOINT, &collector.url);
    let served = project.serve("--offline");
    for _ in 0..2 {
        served.reaches(&served.start(json!([{"id": "a", "tool": "pick", "args": {"value": 1}}])), "succeeded");
    }
    served.process.signal(Signal::TERM);
    served.process.wait().exits(0);
    let (runs, steps) = (collector.spans("run"), collector.spans("step"));
    assert!(runs.len() == 2 && runs[0].trace_id != runs[1].trace_id, "{runs:?}");
    assert!(runs.iter().all(|run| steps.iter().any(|step| is_child(step, run))), "{steps:?}");
}

#[test]
fn a_line_cannot_be_broken_or_reversed_by_what_it_quotes() {
    let (project, folder) = (Project::new(), "a\nb\u{202e}c");
    project.write(&format!("{folder}/file"), "");
    let child = project.command("runs -vv").current_dir(project.path(folder)).spawn().unwrap();
    Running(Some(child)).wait().exits(0).says(r"a\nb\u202ec");
}

#[test]
fn no_line_or_span_holds_a_secret() {
    // A plan that holds a long secret is refused, so only short ones can reach a span, as the ids of steps.
    let secrets = ["own4f9a1c77e2b05d13", "walrus", "narwhal"];
    let [own, of_source, of_collector] = secrets;
    let collector = Collector::start();
    let project = Project::new()
        .env("SHOP_TOKEN", own)
        .env("RUST_LOG", "trace")
        .env(ENDPOINT, &collector.url)
        .env("OTEL_EXPORTER_OTLP_HEADERS", &format!("x-team=blue,authorization=Bearer%20{of_collector}"))
        .env("OTEL_RESOURCE_ATTRIBUTES", &format!("note={own}"));
    // The MCP library logs what a server says of itself and what it replies.
    let options = json!({"names": ["peek"], "progress": "busy", "replies": {"all": {"error": {"code": 1, "message": secrets.join(" ")}}}});
    let server =
        json!({"command": python(), "args": [fake_server(), options.to_string()], "env": {"PASSWORD": of_source}});
    project.write("mcp.json", json!({"mcpServers": {"fake": server}}).to_string());
    let steps = [of_source, of_collector].map(|id| json!({"id": id, "tool": "fake__peek", "args": {"text": "all"}}));
    let log = project.steps(json!(steps)).run_plan().exits(1).stderr;

    let lines: Vec<&str> = log.lines().filter(|line| line.starts_with(char::is_numeric)).collect();
    let sent = format!("{:?}", collector.exports().iter().map(|export| &export.request).collect::<Vec<_>>());
    for text in [lines.join("\n"), sent] {
        assert!(secrets.iter().all(|secret| !text.contains(secret)), "{text}");
        assert!(["SHOP_TOKEN]", "PASSWORD]", "authorization]"].iter().all(|name| text.contains(name)), "{text}");
    }
    let headers = &collector.exports()[0].headers;
    assert_eq!([&headers["x-team"], &headers["authorization"]], ["blue", &format!("Bearer {of_collector}")]);
}

#[test]
fn the_standard_variables_are_heeded() {
    let collector = Collector::start();
    let run = |variables: &[(&str, &str)]| {
        with_one_step(&[&[(ENDPOINT, collector.url.as_str())], variables].concat()).run_plan().exits(0)
    };
    run(&[("OTEL_SDK_DISABLED", "TRUE")]).never_says("warning");
    run(&[("OTEL_TRACES_EXPORTER", "none")]).never_says("warning");
    run(&[("OTEL_TRACES_EXPORTER", "zipkin")]).says("`zipkin` is not supported");
    run(&[("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]).says("`grpc` is not supported; use http/protobuf");
    run(&[("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "not an address")]).says(CANNOT_SEND);
    assert!(collector.exports().is_empty());

    run(&[
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &format!("{}/own", collector.url)),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf"),
        ("OTEL_SERVICE_NAME", "nightly"),
        ("OTEL_RESOURCE_ATTRIBUTES", "team=blue,service.name=other"),
        ("RUST_LOG", "off"),
    ])
    .never_says("warning");
    assert_eq!((collector.exports()[0].path.as_str(), collector.spans("step").len()), ("/own", 1));
    assert_eq!(collector.resource("service.name team"), "nightly blue");
}

#[test]
fn a_dead_collector_costs_a_moment_and_one_warning() {
    let refusing = Server::start(|_, _| reply(503, ""));
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (url, cause) in [
        (format!("http://{}", free_address()), "connection refused"),
        (refusing.url, "503"),
        (format!("http://{}", mute.local_addr().unwrap()), "did not answer in time"),
    ] {
        // Each span is a request of its own, so several fail.
        let project = with_one_step(&[(ENDPOINT, &url), ("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")]);
        let start = Instant::now();
        let ran = project.run_plan().exits(0).statuses("succeeded").says(cause);
        assert_eq!(ran.stderr.matches(CANNOT_SEND).count(), 1, "{}", ran.stderr);
        assert!(start.elapsed() < Duration::from_secs(15), "it waited for each request's own time limit");
    }
}
