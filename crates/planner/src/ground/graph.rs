//! The calls that a request has come to so far.

use std::collections::HashMap;

use planwright_core::plan::Expr;
use serde_json::Value;

use super::flow::Flow;
use super::kit::{Kit, local_folder};
use crate::choose::{Pick, Reason, Unmet};
use crate::fill::{Call, Candidate, Source, Written};
use crate::request::Span;
use crate::work::Work;

/// Why an intent that was understood cannot be done.
pub(super) type Grounded<T> = Result<T, String>;

/// What a clause has given, for a later one to take.
#[derive(Clone)]
pub(super) struct Given {
    pub value: Expr,
    /// A list of paths has grown into records with a `path`.
    pub has_fields: bool,
    /// The matches all come from one file, whose name then tells nothing.
    pub is_of_one_file: bool,
}

/// A condition, tested once however many clauses it guards.
#[derive(Clone)]
pub(super) struct Verdict {
    /// For a clause that runs if the words are true, and for one that runs if they are not.
    pub guards: [Guard; 2],
    pub given: Option<Given>,
    /// How many calls there were once it had been tested.
    pub calls: usize,
}

#[derive(Clone)]
pub(super) enum Guard {
    When(Expr),
    /// The steps before must have succeeded.
    Follows,
}

pub struct Graph<'a> {
    pub work: &'a Work<'a>,
    pub calls: Vec<Call>,
    /// The pick behind each call.
    pub picks: Vec<Pick>,
    /// The readings that could not be done, by their first clause, with the reason.
    pub refusals: Vec<(usize, String)>,
    /// The clauses that ask for something which no tool does.
    pub unmet: Vec<Unmet>,
    pub(super) given: HashMap<usize, Given>,
    pub(super) verdicts: HashMap<Span, Verdict>,
    /// The clause that is being grounded, and its words.
    pub(super) current: (usize, Span),
}

pub fn literal(value: impl Into<Value>) -> Expr {
    Expr::Literal(value.into())
}

pub fn step_id(call: usize) -> String {
    format!("s{}", call + 1)
}

impl Graph<'_> {
    /// Adds a call whose arguments are known, and gives its output.
    pub(super) fn call_at(&mut self, tool: usize, args: Vec<(&str, Expr)>, title: Option<String>) -> Expr {
        let tool = self.work.recall.stand_in(tool, &args, self.work.index).unwrap_or(tool);
        let (profile, (clause, words)) = (&self.work.index.profiles[tool], self.current.clone());
        let mut args: indexmap::IndexMap<String, Expr> =
            args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        for slot in profile.slots().iter().filter(|slot| local_folder(profile, slot)) {
            args.entry(slot.pointer[1..].to_owned()).or_insert(literal(self.repository()));
        }
        let value_of = |pointer: &str| {
            let source = match args.get(&pointer[1..])? {
                Expr::Literal(value) => Source::Literal(value.clone()),
                _ => Source::Computed,
            };
            Some(Candidate::given(source))
        };
        let values = profile.slots().iter().map(|slot| value_of(&slot.pointer)).collect();
        let written = Some(Written { args: Expr::Object(args), for_each: None, title });
        self.calls.push(Call { written, ..Call::new(tool, clause, values) });
        let region = vec![words.clone()];
        self.picks.push(Pick {
            tool,
            clause,
            words,
            region,
            reason: Reason::Parsed,
            confidence: 1.0,
            runners_up: Vec::new(),
        });
        Expr::output(step_id(self.calls.len() - 1), "")
    }

    /// The one that the request names, or else the project.
    pub(super) fn repository(&self) -> &str {
        self.work.request.repositories().next().map_or(".", |at| &self.work.request.tokens[at].text)
    }

    pub(super) fn built_in(&self, name: &str) -> Grounded<usize> {
        Kit::built_in(self.work.index, name)
            .ok_or_else(|| format!("it takes the built-in tool `{name}`, which is not at hand"))
    }

    pub(super) fn call(&mut self, name: &str, args: Vec<(&str, Expr)>) -> Grounded<Expr> {
        Ok(self.call_at(self.built_in(name)?, args, None))
    }

    /// Has the last call made once for each element of a list.
    pub(super) fn repeat_for(&mut self, list: Expr) {
        self.calls
            .last_mut()
            .and_then(|call| call.written.as_mut())
            .into_iter()
            .for_each(|written| written.for_each = Some(list.clone()));
    }

    /// The flow's value, through a `jq` step if anything is done to it.
    pub(super) fn finish(&mut self, flow: Flow) -> Grounded<Expr> {
        match flow.into_step() {
            Err(unchanged) => Ok(unchanged),
            Ok((args, title)) => Ok(self.call_at(self.built_in("jq")?, args, Some(title))),
        }
    }
}
