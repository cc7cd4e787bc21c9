//! The one client for language models. Retries, deadlines and the cap on tokens are decided here, for every provider.
//!
//! Dropping a future of this module cancels its call.

mod endpoint;
mod error;
mod form;
mod id;
mod meter;
mod providers;
mod question;
mod repair;
mod retry;
mod schema_rules;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planwright_core::plan::duration;
use planwright_core::text::clip;
use planwright_net::secrets::Secrets;
use serde_json::Value;
use tokio::sync::OnceCell;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use endpoint::Endpoint;
use providers::openai::{self, Flavour};
use providers::{Completion, Ending, Request, anthropic, cli, ollama};

pub use error::{Fault, ModelError};
pub use form::{Field, Form};
pub use id::{IdError, ModelId, Provider};
pub use meter::{Meter, Usage, estimate_tokens};
pub use providers::agents::Command;
pub use providers::cli::{Launcher, result_in};
pub use question::Question;
pub use schema_rules::SchemaRules;

/// Hosted models may think before they answer, which counts against the reply's tokens.
const THINKING_TOKENS: u64 = 6000;
/// A provider that has refused this many different schemas is taken to refuse all.
const MOST_REFUSED_SCHEMAS: usize = 2;

/// What the settings may say about reaching one model.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// In tokens.
    pub context: Option<usize>,
    /// For one question, with its retries.
    pub timeout: Option<Duration>,
    pub retries: Option<u32>,
    /// For the provider `cli`.
    pub command: Vec<String>,
    /// The provider keys that the command may inherit.
    pub pass_env: Vec<String>,
}

#[derive(Debug)]
pub struct Answer {
    pub value: Value,
    /// What had to be repaired.
    pub repairs: Vec<&'static str>,
    /// The reply was not bare, valid JSON.
    pub is_repaired: bool,
}

enum Route {
    OpenAi(Endpoint, Flavour),
    Anthropic(Endpoint),
    Ollama(Endpoint),
    Cli(Command, Arc<dyn Launcher>),
}

pub struct Model {
    id: ModelId,
    route: Route,
    tuning: Tuning,
    billions: OnceCell<Option<f32>>,
    /// Prompts describe their replies too, so they work without a schema.
    refused_schemas: Mutex<Vec<Value>>,
    /// It is a local model that has spent a whole reply on thoughts.
    thinks: AtomicBool,
}

impl Model {
    /// Reads the provider's address and key from the environment. Nothing is sent yet.
    pub fn open(
        id: ModelId,
        tuning: Tuning,
        launcher: Arc<dyn Launcher>,
        secrets: Secrets,
    ) -> Result<Self, ModelError> {
        let route = match id.provider {
            Provider::Cli => {
                Command::of(&id.name, &tuning.command, &tuning.pass_env).map(|command| Route::Cli(command, launcher))
            }
            Provider::Anthropic => Endpoint::of(id.provider, secrets).map(Route::Anthropic),
            Provider::Ollama => Endpoint::of(id.provider, secrets).map(Route::Ollama),
            _ => Endpoint::of(id.provider, secrets).map(|endpoint| {
                let flavour = Flavour::of(&id, &endpoint);
                Route::OpenAi(endpoint, flavour)
            }),
        };
        let route = route.map_err(|error| error.fault.because(format!("{id}: {error}")))?;
        Ok(Self {
            id,
            route,
            tuning,
            billions: OnceCell::new(),
            refused_schemas: Mutex::default(),
            thinks: AtomicBool::new(false),
        })
    }

    pub fn id(&self) -> &ModelId {
        &self.id
    }

    /// Where prompts go: a host, or a command.
    pub fn place(&self) -> String {
        match &self.route {
            Route::OpenAi(endpoint, _) | Route::Anthropic(endpoint) | Route::Ollama(endpoint) => endpoint.place(),
            Route::Cli(command, _) => command.argv.join(" "),
        }
    }

    pub fn schema_rules(&self) -> SchemaRules {
        match &self.route {
            Route::OpenAi(_, flavour) => flavour.schema_rules(),
            Route::Ollama(_) => SchemaRules::Grammar,
            Route::Anthropic(_) | Route::Cli(..) => SchemaRules::Closed,
        }
    }

    /// The tokens that a prompt and its reply may have together.
    pub fn context(&self) -> usize {
        self.tuning.context.unwrap_or(match &self.route {
            Route::Ollama(_) => 8192,
            // Such a server cannot be told its context, and may cut a longer prompt without a word.
            Route::OpenAi(_, Flavour::Compatible) if id::billions_in(&self.id.name).is_some() => 4096,
            Route::OpenAi(_, Flavour::Compatible) => 16_384,
            _ => 128_000,
        })
    }

    /// The model's size in billions of parameters, where its name or its server tells it.
    pub async fn billions(&self) -> Option<f32> {
        let find = async || match (id::billions_in(&self.id.name), &self.route) {
            (None, Route::Ollama(endpoint)) => {
                tokio::time::timeout(Duration::from_secs(5), ollama::billions(endpoint, &self.id.name)).await.ok()?
            }
            (named, _) => named,
        };
        *self.billions.get_or_init(find).await
    }

    pub async fn text(&self, question: &Question, meter: &Meter) -> Result<String, ModelError> {
        let text = self.ask(question, None, meter).await?;
        match repair::without_thoughts(&text) {
            "" => Err(self.named(Fault::Unusable.because("the reply is empty"))),
            text => Ok(text.to_owned()),
        }
    }

    /// A reply that is steered to `form`, if there is one. The caller must still check it.
    ///
    /// `is_wanted` tells the answer from any other JSON that the reply may hold.
    pub async fn json(
        &self,
        question: &Question,
        form: Option<&Form>,
        is_wanted: fn(&Value) -> bool,
        meter: &Meter,
    ) -> Result<Answer, ModelError> {
        let schema_rules = self.schema_rules();
        let form = form.map(|form| schema_rules.fit(form));
        let schema = form.as_ref().map(|form| schema_rules.schema(form));
        let text = self.ask(question, schema.as_ref(), meter).await?;
        let read = |value: Value| match &form {
            Some(form) => schema_rules.read(form, value),
            None => value,
        };
        let found =
            repair::find_json(&text, |value| is_wanted(&read(value.clone()))).map_err(|error| self.named(error))?;
        let (is_repaired, mut repairs) = (!found.repairs.is_empty(), found.repairs);
        if schema.is_some_and(|schema| self.refuses(&schema)) {
            repairs.push("asked without a schema, which the provider refused");
        }
        Ok(Answer { value: read(found.value), repairs, is_repaired })
    }

    fn refuses(&self, schema: &Value) -> bool {
        let refused = self.refused_schemas.lock();
        refused.len() >= MOST_REFUSED_SCHEMAS || refused.contains(schema)
    }

    fn named(&self, error: ModelError) -> ModelError {
        error.fault.because(format!("{}: {error}", self.id))
    }

    async fn ask(&self, question: &Question, schema: Option<&Value>, meter: &Meter) -> Result<String, ModelError> {
        let timeout = self.tuning.timeout.unwrap_or(Duration::from_mins(5));
        let asked = tokio::time::timeout(timeout, self.ask_with_retries(question, schema, meter)).await;
        let timed_out = |_| Err(Fault::TimedOut.because(format!("no answer within {}", duration::format(timeout))));
        asked.unwrap_or_else(timed_out).map_err(|error| self.named(error))
    }

    async fn ask_with_retries(
        &self,
        question: &Question,
        schema: Option<&Value>,
        meter: &Meter,
    ) -> Result<String, ModelError> {
        let left = self.context().saturating_sub(question.tokens()) as u64;
        if left < question.reply_tokens.min(200) {
            let (tokens, context) = (question.tokens(), self.context());
            return Err(Fault::TooLong
                .because(format!("the prompt has about {tokens} tokens, and the model's `context` is {context}")));
        }
        let max_reply_tokens = left.min(question.max_reply_tokens.unwrap_or(u64::MAX));
        let is_local = self.schema_rules() == SchemaRules::Grammar;
        let thinking = if is_local && !self.thinks.load(Ordering::Relaxed) { 0 } else { THINKING_TOKENS };
        let (mut reply_tokens, mut was_cut_off) = ((question.reply_tokens + thinking).min(max_reply_tokens), false);
        let mut waits = retry::waits(self.tuning.retries.unwrap_or(2));
        loop {
            let schema = schema.filter(|schema| !self.refuses(schema));
            let call = || {
                let span = self.span();
                self.ask_once(question, schema, reply_tokens, meter, span.clone()).instrument(span)
            };
            let error = match retry::retrying(&mut waits, call).await {
                Ok(text) => return Ok(text),
                Err(error) => error,
            };
            match error.fault {
                Fault::SchemaRejected if schema.is_some() => self.refused_schemas.lock().extend(schema.cloned()),
                Fault::Empty if is_local && !self.thinks.swap(true, Ordering::Relaxed) => {
                    reply_tokens = (reply_tokens + THINKING_TOKENS).min(max_reply_tokens);
                }
                Fault::Empty => return Err(Fault::Unusable.because(error.message)),
                Fault::CutOff if !was_cut_off && reply_tokens < max_reply_tokens => {
                    (was_cut_off, reply_tokens) = (true, (2 * reply_tokens).min(max_reply_tokens))
                }
                _ => return Err(error),
            }
            tracing::debug!(fault = ?error.fault, "asking the model again, in another way");
        }
    }

    /// It holds no prompt, reply or address, any of which may be private.
    fn span(&self) -> Span {
        let ModelId { provider, name } = &self.id;
        tracing::info_span!("model_call", %provider, model = %name, input_tokens = Empty, output_tokens = Empty)
    }

    async fn ask_once(
        &self,
        question: &Question,
        schema: Option<&Value>,
        reply_tokens: u64,
        meter: &Meter,
        span: Span,
    ) -> Result<String, ModelError> {
        let shown_schema = schema
            .filter(|_| self.schema_rules() != SchemaRules::Grammar)
            .map_or(0, |schema| estimate_tokens(&schema.to_string()));
        let prompt = (question.tokens() + shown_schema) as u64;
        let allowance = meter.allow(prompt, reply_tokens).await?;
        let (request, started) = (
            Request {
                model: &self.id.name,
                question,
                schema,
                reply_tokens: allowance.reply_tokens,
                thinks: self.thinks.load(Ordering::Relaxed),
            },
            Instant::now(),
        );
        // Counted first, so that a call that is cancelled or times out is not forgotten.
        meter.charge(Usage { calls: 1, ..Usage::default() });
        let completion = match &self.route {
            Route::OpenAi(endpoint, flavour) => openai::complete(endpoint, *flavour, &request).await,
            Route::Anthropic(endpoint) => anthropic::complete(endpoint, &request).await,
            Route::Ollama(endpoint) => ollama::complete(endpoint, self.context(), &request).await,
            Route::Cli(..) if !question.pictures.is_empty() => {
                Err(Fault::Setup.because("a command cannot be shown a picture"))
            }
            Route::Cli(command, launcher) => cli::complete(launcher.as_ref(), command, &request).await,
        };
        meter.charge(Usage { duration_ms: started.elapsed().as_millis() as u64, ..Usage::default() });
        let Completion { text, ending, usage } = completion?;
        let usage = usage.unwrap_or_else(|| Usage {
            input_tokens: prompt,
            output_tokens: estimate_tokens(&text) as u64,
            estimated: true,
            ..Usage::default()
        });
        meter.charge(usage);
        span.record("input_tokens", usage.input_tokens).record("output_tokens", usage.output_tokens);
        match ending {
            Ending::Whole if text.trim().is_empty() => Err(Fault::Empty.because("the reply is empty")),
            Ending::Whole => Ok(text),
            Ending::OutOfTokens if allowance.reply_tokens < reply_tokens => {
                Err(Fault::Spent.because("the reply was cut off by the cap on tokens"))
            }
            Ending::OutOfTokens
                if repair::without_thoughts(&text).is_empty()
                    && !request.thinks
                    && self.schema_rules() == SchemaRules::Grammar =>
            {
                Err(Fault::Empty.because(format!("the reply has {reply_tokens} tokens of thoughts, and no answer")))
            }
            Ending::OutOfTokens => {
                Err(Fault::CutOff.because(format!("the reply was cut off at {reply_tokens} tokens")))
            }
            Ending::OutOfContext => {
                Err(Fault::TooLong.because("the reply was cut off at the end of the model's context"))
            }
            Ending::Refused(reason) => Err(Fault::Refused
                .because(format!("the model refused: {}", clip(&reason, 400)).trim_end_matches([':', ' ']))),
            Ending::Other(reason) => {
                Err(Fault::Unusable.because(format!("the reply did not end as it should ({})", clip(&reason, 80))))
            }
        }
    }
}
