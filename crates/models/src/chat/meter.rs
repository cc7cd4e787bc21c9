//! What a plan or a run has spent on a model, and the cap on it.

use std::fmt;
use std::ops::AddAssign;

use parking_lot::Mutex;
use planwright_core::text::count;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{Fault, ModelError};

/// A reply with fewer tokens than this could not be of use.
const LEAST_REPLY_TOKENS: u64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The part of the input that the provider had cached.
    pub cached_tokens: u64,
    /// The time spent waiting for the model.
    pub duration_ms: u64,
    /// Some of the counts are our own estimates, because the provider gave none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl Usage {
    /// What has been added to `before`.
    pub fn since(self, before: Self) -> Self {
        Self {
            calls: self.calls - before.calls,
            input_tokens: self.input_tokens - before.input_tokens,
            output_tokens: self.output_tokens - before.output_tokens,
            cached_tokens: self.cached_tokens - before.cached_tokens,
            duration_ms: self.duration_ms - before.duration_ms,
            ..self
        }
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.duration_ms += other.duration_ms;
        self.estimated |= other.estimated;
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (calls, about) = (count(self.calls as usize, "call"), if self.estimated { "about " } else { "" });
        let seconds = self.duration_ms as f64 / 1000.0;
        write!(out, "{calls}, {about}{} tokens in and {} out, {seconds:.1} s", self.input_tokens, self.output_tokens)
    }
}

/// A little above what common tokenizers make of English and JSON, so that a budget holds.
pub fn estimate_tokens(text: &str) -> usize {
    let weight = |c: char| {
        if c.is_ascii_alphabetic() || c == ' ' {
            24
        } else if c.is_ascii() {
            75
        } else {
            100
        }
    };
    text.chars().map(weight).sum::<usize>().div_ceil(100)
}

#[derive(Default)]
pub struct Meter {
    cap: Option<u64>,
    /// What is spent, and the tokens that calls in flight may still spend.
    account: Mutex<(Usage, u64)>,
    settled: Notify,
}

/// Tokens set aside for one call, so that calls side by side cannot pass the cap together.
pub(super) struct Allowance<'a> {
    meter: &'a Meter,
    held: u64,
    pub reply_tokens: u64,
}

impl Meter {
    pub fn new(cap: Option<u64>, spent: Usage) -> Self {
        Self { cap, account: Mutex::new((spent, 0)), settled: Notify::new() }
    }

    pub fn usage(&self) -> Usage {
        self.account.lock().0
    }

    pub(super) fn charge(&self, usage: Usage) {
        self.account.lock().0 += usage;
    }

    pub(super) async fn allow(&self, prompt: u64, reply_tokens: u64) -> Result<Allowance<'_>, ModelError> {
        let Some(cap) = self.cap else { return Ok(Allowance { meter: self, held: 0, reply_tokens }) };
        loop {
            let settled = self.settled.notified();
            {
                let (spent, held) = &mut *self.account.lock();
                let reply_tokens = reply_tokens.min(cap.saturating_sub(spent.tokens().saturating_add(prompt)));
                if reply_tokens < LEAST_REPLY_TOKENS {
                    return Err(Fault::Spent.because(format!(
                        "the cap of {cap} tokens is reached: {} are spent, and the next prompt has about {prompt}",
                        spent.tokens()
                    )));
                }
                if spent.tokens() + *held + prompt + reply_tokens <= cap {
                    *held += prompt + reply_tokens;
                    return Ok(Allowance { meter: self, held: prompt + reply_tokens, reply_tokens });
                }
            }
            settled.await;
        }
    }
}

impl Drop for Allowance<'_> {
    fn drop(&mut self) {
        self.meter.account.lock().1 -= self.held;
        self.meter.settled.notify_waiters();
    }
}
