//! The calls that had succeeded before a retry, which are known again by their arguments and not made twice.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::arguments::Arguments;
use crate::digest::{digest_of, sha256};
use crate::plan::Step;
use crate::resolve::Resolved;
use crate::run::{Call, CallState};
use crate::text::count;
use crate::tool::Tool;

/// Pairs the calls that a step is about to make with earlier ones of the same arguments. Each is taken once.
pub struct Spares<T> {
    places: HashMap<String, VecDeque<usize>>,
    calls: Vec<Option<T>>,
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self { places: HashMap::new(), calls: Vec::new() }
    }
}

impl<T> Spares<T> {
    /// A call may be known by several digests: of its own arguments, and of what stood for them in corrected plans.
    pub fn add(&mut self, digests: Vec<String>, call: T) {
        digests.into_iter().for_each(|digest| self.places.entry(digest).or_default().push_back(self.calls.len()));
        self.calls.push(Some(call));
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn take(&mut self, digest: &str) -> Option<T> {
        let places = self.places.get_mut(digest)?;
        std::iter::from_fn(|| places.pop_front()).find_map(|at| self.calls[at].take())
    }

    /// Those that have not been taken.
    pub fn left(&self) -> impl Iterator<Item = &T> {
        self.calls.iter().flatten()
    }
}

/// What a call is known by in a later plan. Its arguments have placeholders for their secrets.
pub fn call_digest(tool: &Tool, args: &Arguments) -> String {
    let whole = || json!(sha256(args.to_data().json().view().as_str().as_bytes()));
    digest_of(json!([tool.name, args.to_value().unwrap_or_else(|_| whole())]))
}

/// A call with what it was really given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MadeCall {
    pub step: String,
    pub element: Option<usize>,
    pub tool: String,
    /// Null if they cannot be worked out.
    pub args: Value,
    pub call: Call,
    pub is_repeatable: bool,
}

impl Spares<MadeCall> {
    /// Gives a step that is about to begin the calls that were made with the same arguments before a retry.
    ///
    /// `digests` has one for each of its calls, but for those that are left out.
    pub fn give_back(&mut self, digests: &[Option<String>]) -> Vec<(usize, Call)> {
        let spare = |(element, digest): (usize, &Option<String>)| Some((element, self.take(digest.as_ref()?)?.call));
        digests.iter().enumerate().filter_map(spare).collect()
    }

    /// Why a person must see the step's calls: an element that was done and has changed since looks like a new one.
    pub fn may_be_repeated_by(&self, step: &Step, is_in_plan: impl Fn(&str) -> bool) -> Option<String> {
        let is_lost = |made: &&MadeCall| {
            let is_own = made.step == step.id || !is_in_plan(&made.step) && made.tool == step.tool;
            is_own && made.element.is_some() && !made.is_repeatable && made.call.state != CallState::LeftOut
        };
        let lost = self.left().filter(is_lost).count();
        (lost > 0).then(|| {
            format!(
                "the list no longer has {} that succeeded before the retry, and these may repeat that",
                count(lost, "call")
            )
        })
    }
}

/// The [digests](call_digest) of a step's calls, by element.
pub fn call_digests(tool: &Tool, resolved: &Resolved) -> Vec<Option<String>> {
    (0..resolved.count()).map(|element| Some(call_digest(tool, resolved.call(element)?))).collect()
}
