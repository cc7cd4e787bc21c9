//! One request to a provider, and what its failure means. Every provider's errors are read by the same rules.

use std::time::Duration;

use planwright_core::text::clip;
use planwright_net::http::{self, HttpError, Purpose};
use planwright_net::secrets::Secrets;
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;

use super::{Fault, ModelError, Provider};

const LONGEST_REPLY: usize = 16 << 20;

pub(super) struct Endpoint {
    base: Url,
    key: Option<String>,
    key_variable: &'static str,
    /// Whether the environment names the address.
    pub has_own_address: bool,
    headers: HeaderMap,
    /// Providers repeat the key in some errors.
    secrets: Secrets,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Provider {
    /// The variable for the address, the address without it, and the variables for the key.
    fn environment(self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Self::OpenAi => ("OPENAI_BASE_URL", "https://api.openai.com/v1", &["OPENAI_API_KEY"]),
            Self::Anthropic => {
                ("ANTHROPIC_BASE_URL", "https://api.anthropic.com", &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
            }
            Self::OpenRouter => ("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"]),
            Self::Gemini => (
                "GEMINI_BASE_URL",
                "https://generativelanguage.googleapis.com/v1beta/openai",
                &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            ),
            Self::Ollama => ("OLLAMA_HOST", "http://127.0.0.1:11434", &["OLLAMA_API_KEY"]),
            Self::Cli => ("", "", &[]),
        }
    }

    /// Whether the environment has a key or an address for the provider.
    pub fn is_set_up(self) -> bool {
        let (address, _, keys) = self.environment();
        self != Self::Cli && keys.iter().chain([&address]).any(|name| variable(name).is_some())
    }
}

impl Endpoint {
    pub fn of(provider: Provider, secrets: Secrets) -> Result<Self, ModelError> {
        let (address_variable, usual, key_variables) = provider.environment();
        let given = variable(address_variable);
        let base = parse_address(given.as_deref().unwrap_or(usual), provider)
            .ok_or_else(|| Fault::Setup.because(format!("{address_variable} is not an HTTP address")))?;
        let found = key_variables.iter().find_map(|name| Some((*name, variable(name)?)));
        let (key_variable, key) = found.map_or((key_variables[0], None), |(name, key)| (name, Some(key)));
        // A server of one's own often needs no key.
        if key.is_none() && given.is_none() && provider != Provider::Ollama {
            return Err(Fault::Setup.because(format!("{key_variable} is not set")));
        }
        let mut headers = HeaderMap::new();
        if let Some(key) = &key {
            let (name, value) = if key_variable == "ANTHROPIC_API_KEY" {
                ("x-api-key", key.clone())
            } else {
                ("authorization", format!("Bearer {key}"))
            };
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| Fault::Setup.because(format!("{key_variable} holds a character that no key has")))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        if provider == Provider::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        Ok(Self { base, key, key_variable, has_own_address: given.is_some(), headers, secrets })
    }

    /// The host and port, which unlike the rest of an address hold no secret.
    pub fn place(&self) -> String {
        let port = self.base.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}{port}", self.base.host_str().unwrap_or_default())
    }

    fn url(&self, path: &str) -> Url {
        let base = self.base.path().trim_end_matches('/');
        // People write Anthropic's address with and without its `/v1`.
        let base =
            base.strip_suffix("/v1").filter(|_| path.starts_with("v1/") || path.starts_with("api/")).unwrap_or(base);
        let mut url = self.base.clone();
        url.set_path(&format!("{base}/{path}"));
        url
    }

    async fn exchange(&self, path: &str, body: &Value) -> Result<(u16, HeaderMap, Vec<u8>), HttpError> {
        let request = http::client(Purpose::Model)?.post(self.url(path)).headers(self.headers.clone());
        let response = request.json(body).send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        tracing::debug!(host = self.place(), path, status, "the provider answered");
        Ok((status, headers, http::read_body(response, LONGEST_REPLY).await?))
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value, ModelError> {
        let (status, headers, bytes) = self.exchange(path, body).await.map_err(|error| match error {
            HttpError::Transport { cause } => {
                Fault::Transient(None).because(format!("cannot reach {}: {cause}", self.place()))
            }
            HttpError::TooLarge { .. } => Fault::Rejected.because(error.to_string()),
            _ => Fault::Setup.because(error.to_string()),
        })?;
        let text = self.secrets.distinctive().hide(&String::from_utf8_lossy(&bytes));
        let reply: Value = serde_json::from_str(&text).unwrap_or_default();
        // Gemini puts its error in a list, and OpenRouter sends one with a 200 once generation has begun.
        let error = ["/error", "/0/error", "/choices/0/error"]
            .iter()
            .find_map(|at| reply.pointer(at).filter(|error| !error.is_null()));
        match (status, error) {
            (200..300, None) if reply.is_object() => Ok(reply),
            (200..300, None) => Err(Fault::Rejected.because(format!(
                "{} did not answer with JSON: {}",
                self.place(),
                clip(text.trim(), 200)
            ))),
            (200..300, Some(error)) => Err(self.failure(status_inside(error), &headers, error)),
            (_, error) => Err(self.failure(status, &headers, error.unwrap_or(&text.trim().into()))),
        }
    }

    fn failure(&self, status: u16, headers: &HeaderMap, error: &Value) -> ModelError {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let whole = error.to_string().to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| whole.contains(phrase));
        let is_spent = status == 402
            || mentions(&[
                "insufficient_quota",
                "credit_balance",
                "credit balance",
                "spend_limit",
                "usage_limit",
                "usage limit",
            ]);
        let is_transient =
            header("x-should-retry").map_or(matches!(status, 408 | 409 | 429 | 500..), |verdict| verdict == "true");
        let (fault, meaning) = match status {
            _ if is_spent => (Fault::Rejected, "the quota or credit is spent".to_owned()),
            401 if self.key.is_none() => {
                (Fault::Rejected, format!("a key is wanted, and {} is not set", self.key_variable))
            }
            401 => (Fault::Rejected, format!("the key in {} was refused", self.key_variable)),
            413 => (Fault::TooLong, "the prompt is too large".to_owned()),
            400 if mentions(&[
                "context_length",
                "context length",
                "context_size",
                "context window",
                "prompt is too long",
            ]) =>
            {
                (Fault::TooLong, "the prompt does not fit the model's context".to_owned())
            }
            400 | 422 if mentions(&["response_format", "output_config", "schema", "structured output"]) => {
                (Fault::SchemaRejected, "the schema was refused".to_owned())
            }
            404 if mentions(&["can handle the requested parameters"]) => {
                (Fault::SchemaRejected, "the model takes no schema".to_owned())
            }
            400 | 404 | 410
                if mentions(&[
                    "model_not_found",
                    "decommissioned",
                    "has been deprecated",
                    "has been retired",
                    "no longer available",
                    "no longer supported",
                ]) && mentions(&["model"])
                    || status == 404 && mentions(&["\"model: "]) =>
            {
                (Fault::NotFound, format!("{} has no such model: it is retired, or misspelt", self.place()))
            }
            _ if is_transient => (
                Fault::Transient(planwright_net::http::wait_asked(headers).or_else(|| wait_inside(error))),
                "the provider is busy or failing".to_owned(),
            ),
            404 => (Fault::NotFound, format!("{} has no such model or route", self.place())),
            _ => (Fault::Rejected, "the request was refused".to_owned()),
        };
        let said = error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
        fault.because(
            format!("{meaning} (HTTP {status}: {})", clip(&self.secrets.distinctive().hide(&said), 400))
                .replace(": )", ")"),
        )
    }
}

/// The status that an error inside a 200 stands for.
fn status_inside(error: &Value) -> u16 {
    let code =
        error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
    code.unwrap_or(match error["type"].as_str().unwrap_or_default() {
        "authentication_error" => 401,
        "invalid_request_error" | "permission_error" => 400,
        _ => 502,
    })
}

/// Gemini names its wait in the error, as in `"retryDelay": "7s"`.
fn wait_inside(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    planwright_net::http::read_wait(delay.strip_suffix('s')?)
}

/// `OLLAMA_HOST` is commonly a bare host, with or without a port.
fn parse_address(text: &str, provider: Provider) -> Option<Url> {
    let is_bare = provider == Provider::Ollama && !text.contains("://");
    let host = if text.starts_with(':') { "127.0.0.1" } else { "" };
    let mut url = Url::parse(&if is_bare { format!("http://{host}{text}") } else { text.to_owned() }).ok()?;
    if is_bare && url.port().is_none() && !text.ends_with(":80") {
        url.set_port(Some(11434)).ok()?;
    }
    ["http", "https"].contains(&url.scheme()).then_some(url)
}
