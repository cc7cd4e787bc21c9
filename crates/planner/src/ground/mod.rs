//! From intents to calls of the catalog's tools.
//!
//! An intent of the grammar's has one way to be done, which the modules here know. Any other clause gets the tools that
//! `choose` ranks first, with the values that `fill` finds for them (`ranked`).

mod changes;
mod conditions;
mod database;
mod flow;
mod graph;
mod implied;
mod kit;
mod notes;
mod operators;
mod ranked;
mod referring;
mod repository;
mod sources;
mod texts;

use planwright_core::plan::Expr;

use crate::choose::Choice;
use crate::parse::intent::Action;
use crate::parse::{self, Reading};
use crate::request::Span;
use crate::work::Work;
use graph::{Given, Grounded, Guard};

pub use graph::{Graph, step_id};
pub use kit::Kit;
pub use kit::local_folder;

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

/// The calls that test a condition, and the value that is then true. `earlier` is what "it" stands for.
pub fn ground_condition<'a>(
    work: &'a Work<'a>,
    words: &(Span, bool),
    earlier: Option<Expr>,
) -> Option<(Graph<'a>, Expr)> {
    let position = work.request.clauses.len();
    let condition = parse::condition_alone(work.context(), words, earlier.as_ref().map(|_| position));
    let mut graph = ground(work, &[], Choice::default());
    graph.given.extend(earlier.map(|value| (position, Given { value, has_fields: false, is_of_one_file: false })));
    match graph.guard(words, &condition) {
        Guard::When(Expr::Ask(_)) | Guard::Follows => None,
        Guard::When(test) => Some((graph, test)),
    }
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
}
