//! From intents to calls of the catalog's tools.
//!
//! An intent of the grammar's has one way to be done, which the modules here know. Any other clause gets the tools that
//! `choose` ranks first, with the values that `fill` finds for them (`ranked`).

mod changes;
mod conditions;
mod database;
mod flow;
mod implied;
mod kit;
mod notes;
mod operators;
mod ranked;
mod referring;
mod repository;
mod sources;

use std::collections::HashMap;

use planwright_core::plan::Expr;
use serde_json::Value;

pub use kit::Kit;
pub use ranked::local_folder;

use crate::Work;
use crate::choose::{Choice, Pick, Reason, Unmet};
use crate::fill::{Call, Offer, Source, Written};
use crate::lower::step_id;
use crate::parse::Reading;
use crate::parse::intent::Action;
use crate::request::Span;
use flow::Flow;

/// Why an intent that was understood cannot be done.
type Grounded<T> = Result<T, String>;

/// What a clause has given, for a later one to take.
#[derive(Clone)]
struct Given {
    value: Expr,
    /// A list of paths has grown into records with a `path`.
    has_fields: bool,
    /// The matches all come from one file, whose name then tells nothing.
    is_of_one_file: bool,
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
    given: HashMap<usize, Given>,
    verdicts: HashMap<Span, conditions::Verdict>,
    /// The clause that is being grounded, and its words.
    current: (usize, Span),
}

pub fn literal(value: impl Into<Value>) -> Expr {
    Expr::Literal(value.into())
}

/// `readings` has the intents that are to be used, and `choice` the tools for the other clauses.
pub fn ground<'a>(work: &'a Work<'a>, readings: &[Reading], Choice { mut picks, unmet }: Choice) -> Graph<'a> {
    work.recall.reorder(&mut picks, &work.request);
    let (calls, refusals, given, verdicts) = Default::default();
    let mut graph = Graph { work, calls, picks: Vec::new(), refusals, unmet, given, verdicts, current: (0, 0..0) };
    let mut understood = readings.iter().filter(|reading| reading.is_understood()).peekable();
    for pick in &picks {
        while let Some(reading) = understood.next_if(|reading| reading.clauses.start < pick.clause) {
            graph.add_reading(reading);
        }
        let reading = readings.iter().find(|reading| reading.clauses.contains(&pick.clause));
        graph.add_pick(pick, reading.and_then(|reading| reading.condition.as_ref()));
    }
    understood.for_each(|reading| graph.add_reading(reading));
    graph
}

impl Graph<'_> {
    fn add_reading(&mut self, reading: &Reading) {
        let (clauses, before) = (&self.work.request.clauses[reading.clauses.clone()], self.calls.len());
        self.current = (reading.clauses.start, clauses[0].span.start..clauses[clauses.len() - 1].span.end);
        let guard = clauses.iter().find_map(|clause| clause.condition.as_ref()).zip(reading.condition.as_ref());
        let guard = guard.map(|(words, condition)| self.guard(words, condition));
        let first = self.calls.len();
        match reading.actions.iter().try_for_each(|action| self.act(action)) {
            Ok(()) => guard.into_iter().for_each(|guard| self.apply(&guard, first)),
            Err(reason) => {
                self.calls.truncate(before);
                self.picks.truncate(before);
                self.given.remove(&reading.clauses.start);
                self.verdicts.retain(|_, verdict| verdict.calls <= before);
                self.refusals.push((reading.clauses.start, reason));
            }
        }
    }

    fn act(&mut self, action: &Action) -> Grounded<()> {
        match action {
            Action::Show(selection) => self.show(selection),
            Action::Repository(change) => self.change_repository(change),
            Action::Database(change) => self.change_database(change),
            Action::Notes(change) => self.change_notes(change),
            other => self.change_files(other),
        }
    }

    /// Adds a call whose arguments are known, and gives its output.
    fn call_at(&mut self, tool: usize, args: Vec<(&str, Expr)>, title: Option<String>) -> Expr {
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
            Some(Offer::new(source, None, None, Default::default()))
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
    fn repository(&self) -> &str {
        self.work.request.repositories().next().map_or(".", |at| &self.work.request.tokens[at].text)
    }

    fn built_in(&self, name: &str) -> Grounded<usize> {
        Kit::built_in(self.work.index, name)
            .ok_or_else(|| format!("it takes the built-in tool `{name}`, which is not at hand"))
    }

    fn call(&mut self, name: &str, args: Vec<(&str, Expr)>) -> Grounded<Expr> {
        Ok(self.call_at(self.built_in(name)?, args, None))
    }

    /// Has the last call made once for each element of a list.
    fn repeat_for(&mut self, list: Expr) {
        self.calls
            .last_mut()
            .and_then(|call| call.written.as_mut())
            .into_iter()
            .for_each(|written| written.for_each = Some(list.clone()));
    }

    /// The flow's value, through a `jq` step if anything is done to it.
    fn finish(&mut self, flow: Flow) -> Grounded<Expr> {
        match flow.into_step() {
            Err(unchanged) => Ok(unchanged),
            Ok((args, title)) => Ok(self.call_at(self.built_in("jq")?, args, Some(title))),
        }
    }
}
