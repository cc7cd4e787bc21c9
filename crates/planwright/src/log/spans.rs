//! Sends spans over OTLP/HTTP, as the standard `OTEL_` variables say.

use std::sync::{Arc, Once};
use std::time::Duration;

use opentelemetry::trace::{Status, TracerProvider};
use opentelemetry::{KeyValue, Value};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{RetryPolicy, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::resource::{EnvResourceDetector, ResourceDetector};
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use planwright_net::http;
use planwright_net::secrets::Secrets;
use tokio::runtime::{Builder, Handle, Runtime};
use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::registry::LookupSpan;

use super::settings::{Warn, variable};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest that a collector can hold up the end of a command.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Collector {
    provider: SdkTracerProvider,
    /// The last spans end with the command's own runtime, so sending them takes another.
    runtime: Runtime,
    warning: Arc<Warning>,
}

impl Collector {
    pub fn from_environment(secrets: &Secrets, warn: &Warn) -> Option<Self> {
        let exporters = variable("OTEL_TRACES_EXPORTER").map(|names| names.to_lowercase());
        let is_disabled = variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        if is_disabled || exporters.as_deref() == Some("none") || (exporters.is_none() && option("ENDPOINT").is_none())
        {
            return None;
        }
        let warning = Arc::new(Warning { warn: warn.clone(), once: Once::new() });
        if let Some(names) = exporters.filter(|names| names.split(',').all(|name| name.trim() != "otlp")) {
            warning.give(&format!("the exporter `{names}` is not supported; set OTEL_TRACES_EXPORTER to otlp"));
            return None;
        }
        if let Some(protocol) = option("PROTOCOL").filter(|name| !name.eq_ignore_ascii_case("http/protobuf")) {
            warning
                .give(&format!("the protocol `{protocol}` is not supported; use http/protobuf, usually on port 4318"));
            return None;
        }
        Self::start(secrets, &warning).inspect_err(|error| warning.give(&error.to_string())).ok()
    }

    fn start(secrets: &Secrets, warning: &Arc<Warning>) -> Result<Self, Box<dyn std::error::Error>> {
        let headers = option("HEADERS").unwrap_or_default();
        for (name, value) in headers.split(',').filter_map(|header| header.split_once('=')) {
            let (name, value) = (name.trim(), percent_encoding::percent_decode_str(value.trim()).decode_utf8_lossy());
            secrets.add_if_secret(&format!("otlp.{name}"), name, &value);
        }
        let otlp = opentelemetry_otlp::SpanExporter::builder()
            .with_http()
            .with_http_client(Client(warning.clone()))
            // Retries would hold up every command for as long as a collector is down.
            .with_retry_policy(RetryPolicy::disabled())
            .build()?;
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let exporter =
            Redacting { otlp, secrets: secrets.clone(), runtime: runtime.handle().clone(), warning: warning.clone() };
        let provider = SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource()).build();
        Ok(Self { provider, runtime, warning: warning.clone() })
    }

    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        tracing_opentelemetry::layer()
            .with_tracer(self.provider.tracer("planwright"))
            .with_location(false)
            .with_threads(false)
            .with_target(false)
            .with_tracked_inactivity(false)
    }

    pub fn finish(self) {
        if self.provider.shutdown_with_timeout(EXIT_TIMEOUT).is_err() {
            self.warning.give("it did not answer in time");
        }
        self.runtime.shutdown_background();
    }
}

/// A setting of the exporter. The one for traces overrules the general one.
fn option(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn resource() -> Resource {
    let given = EnvResourceDetector::new().detect().get(&"service.name".into());
    let name = variable("OTEL_SERVICE_NAME").map(Value::from).or(given).unwrap_or("planwright".into());
    Resource::builder().with_service_name(name).build()
}

/// Only the first failure is reported, or a server would repeat it every few seconds.
struct Warning {
    warn: Warn,
    once: Once,
}

impl Warning {
    fn give(&self, cause: &str) {
        self.once.call_once(|| (self.warn)(&format!("cannot send spans to the OpenTelemetry collector: {cause}")));
    }
}

/// The shared client, which is not built until there is something to send.
struct Client(Arc<Warning>);

#[async_trait::async_trait]
impl HttpClient for Client {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let client = http::client(http::Purpose::Write)?;
        let sent = tokio::time::timeout(REQUEST_TIMEOUT, client.send_bytes(request)).await;
        // The exporter would only say "network error".
        sent.unwrap_or_else(|_| Err("it did not answer in time".into()))
            .inspect_err(|error| self.0.give(&http::root_cause(error.as_ref())))
    }
}

/// Secrets are hidden as a span leaves, so those of a source that was opened after it began are hidden too.
struct Redacting {
    otlp: opentelemetry_otlp::SpanExporter,
    secrets: Secrets,
    runtime: Handle,
    warning: Arc<Warning>,
}

impl Redacting {
    fn hide_in(&self, attributes: &mut [KeyValue]) {
        for attribute in attributes {
            if let Value::String(text) = &attribute.value {
                attribute.value = self.secrets.hide(text.as_str()).into();
            }
        }
    }
}

impl SpanExporter for Redacting {
    async fn export(&self, mut spans: Vec<SpanData>) -> OTelSdkResult {
        for span in &mut spans {
            self.hide_in(&mut span.attributes);
            for event in &mut span.events.events {
                event.name = self.secrets.hide(&event.name).into();
                self.hide_in(&mut event.attributes);
            }
            if let Status::Error { description } = &mut span.status {
                *description = self.secrets.hide(description).into();
            } else if span.attributes.contains(&KeyValue::new("status", "failed")) {
                span.status = Status::error("");
            }
        }
        // This is the batching thread, which has no runtime and nothing else to do.
        let sent = self.runtime.block_on(self.otlp.export(spans));
        sent.inspect_err(|error| self.warning.give(error.to_string().trim_start_matches("Operation failed: ")))
    }

    fn set_resource(&mut self, resource: &Resource) {
        let mut attributes: Vec<_> =
            resource.iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone())).collect();
        self.hide_in(&mut attributes);
        self.otlp.set_resource(&Resource::builder_empty().with_attributes(attributes).build());
    }
}

// The exporter's traits ask for `Debug`, which must not print secrets.
impl std::fmt::Debug for Client {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Client")
    }
}

impl std::fmt::Debug for Redacting {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Redacting")
    }
}
