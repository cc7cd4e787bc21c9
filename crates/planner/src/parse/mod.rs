//! From clauses to intents. A clause has an intent only if one reading of it uses every word that matters.
//!
//! The grammar knows files, their text and data, commands, git, databases, notes and clocks. A clause about anything
//! else is left for `ground` to rank against the catalog.

pub mod agenda;
mod asking;
mod clock;
mod commands;
mod conditions;
mod context;
mod data_files;
mod database;
mod documents;
mod edits;
mod file_names;
mod fragments;
pub mod intent;
mod line_edits;
mod lines;
mod measures;
mod notes;
mod operators;
mod other_table;
mod periods;
pub mod pictures;
mod places;
mod reading;
mod record_filters;
mod record_summaries;
mod records;
mod rephrasing;
mod repository;
mod repository_changes;
mod scope;
mod search;
mod selection;
mod settings;
mod storing;
mod topics;
mod transfers;
mod words;

use crate::audit::Role;
use crate::english::among;
use crate::request::{Clause, Mood, Request, Span};
use context::Topic;
use intent::{Action, Check, Condition};
use words::Words;

pub use context::{Abilities, Context};
pub use data_files::is_table;
pub use database::kind_of_statement;
pub use reading::Reading;
pub use rephrasing::{Rephrasing, rephrasings};
pub use scope::pattern_for;

/// Patterns take time that grows faster than a clause's length. A text of any length fits in one quotation.
const LONGEST_CLAUSE: usize = 80;
const MOST_JOINED: usize = 3;

fn action(words: &mut Words<'_>) -> Option<Action> {
    let can = words.context.abilities;
    let with_files = |rule: fn(&mut Words<'_>) -> Option<Action>| {
        move |words: &mut Words<'_>| can.files.then(|| rule(words)).flatten()
    };
    let names_other = words.has("DATABASE|TABLE|MEMORY") && !words.has("FILE");
    let elsewhere = |words: &mut Words<'_>| {
        words.first_of(&[&|words| can.database.then(|| database::change(words)).flatten(), &|words| {
            can.notes.then(|| notes::change(words)).flatten()
        }])
    };
    words.first_of(&[
        &|words| can.repository.then(|| repository_changes::change(words)).flatten(),
        &|words| names_other.then(|| elsewhere(words)).flatten(),
        &|words| {
            if !can.repository || !words.has("^ RUN? git") {
                return None;
            }
            words.strike("^ RUN", Role::Action);
            repository::query(words).map(Action::Show)
        },
        &with_files(transfers::make_folders),
        &with_files(commands::run),
        &with_files(transfers::clear),
        &with_files(transfers::transfer),
        &with_files(storing::create),
        &with_files(line_edits::rewrite),
        &with_files(line_edits::remove_lines),
        &with_files(transfers::delete),
        &with_files(line_edits::change_lines),
        &with_files(settings::tick),
        &with_files(settings::add_key),
        &with_files(settings::set),
        &with_files(edits::replace),
        &with_files(storing::combine),
        &with_files(commands::on_files),
        &asking::show,
        &with_files(storing::store),
        &elsewhere,
    ])
}

impl<'a> Context<'a> {
    /// The action of a span, with the words in `hidden` left out.
    fn action_of(&self, span: Span, hidden: Option<Span>) -> (Option<Action>, Reading) {
        self.places.borrow_mut().clear();
        let mut words = if span.len() <= LONGEST_CLAUSE {
            Words::new(self, span.clone())
        } else {
            Words::whole(self, span.clone())
        };
        if let Some(span) = &hidden {
            words.claim(span, Role::Filler);
        }
        let found = (span.len() <= LONGEST_CLAUSE && self.abilities != Abilities::default())
            .then(|| action(&mut words))
            .flatten();
        let roles = words.roles().into_iter().filter(|(at, _)| !hidden.iter().any(|span| span.contains(at))).collect();
        (found, Reading { roles, is_anchored: words.is_anchored, objection: words.objection, ..Reading::default() })
    }

    /// "Write 'a' to x and 'b' to y" is two actions with one verb, and with one place if only its end names any.
    fn actions_of_parts(&self, clause: &Clause, span: &Span) -> Option<Reading> {
        if span.len() > LONGEST_CLAUSE || self.abilities == Abilities::default() {
            return None;
        }
        let verb = clause.verb.map_or(span.start, |verb| verb + 1);
        let joints = (verb + 1..span.end - 1).filter(|at| {
            self.request.word(*at) == "and"
                && !self.request.tokens[*at].is_quoted
                && crate::english::verbs::act_of(self.request.word(at + 1)).is_none()
        });
        joints.take(MOST_JOINED).find_map(|joint| {
            let has_place = (verb..joint).any(|at| self.request.tokens[at].kind == crate::request::Kind::Path);
            let shared = (joint + 2..span.end)
                .rfind(|at| among(self.request.word(*at), "in from everywhere"))
                .filter(|_| !has_place);
            let (first, one) = self.action_of(span.clone(), Some(joint..shared.unwrap_or(span.end)));
            let (second, other) = self.action_of(span.clone(), Some(verb..joint + 1));
            let (first, second) = (first?, second?);
            let is_open = |action: &Action| {
                matches!(
                    action,
                    Action::Transfer { to: None, .. } | Action::Store { content: intent::Content::Open, .. }
                )
            };
            // In "total fare and tip for Ali", the filter may be that of both.
            if let (Action::Show(one), Action::Show(other)) = (&first, &second)
                && !has_place
                && (one.summary.is_some() || one.order.is_some())
                && (one.filters != other.filters || other.summary.is_none() && other.order.is_none())
                && matches!(one.source, intent::Source::Data(..))
            {
                return None;
            }
            if std::mem::discriminant(&first) != std::mem::discriminant(&second) || is_open(&first) || is_open(&second)
            {
                return None;
            }
            let roles = [one.roles, other.roles, vec![(joint, Role::Filler)]].concat();
            Some(Reading {
                actions: vec![first, second],
                roles,
                is_anchored: one.is_anchored && other.is_anchored,
                ..Reading::default()
            })
        })
    }

    fn condition_of(
        &self,
        (span, must_hold): &(Span, bool),
        action: Option<&Action>,
    ) -> (Condition, Vec<(usize, Role)>, Option<String>) {
        self.places.borrow_mut().clear();
        let mut words = Words::new(self, span.clone());
        let found = (span.len() <= LONGEST_CLAUSE).then(|| conditions::take(&mut words, action)).flatten();
        let Condition { check, must_hold: as_said } =
            found.unwrap_or(Condition { check: Check::Unknown, must_hold: true });
        let roles = (span.start - 1..span.end).map(|at| (at, Role::Condition)).collect();
        (Condition { check, must_hold: as_said == *must_hold }, roles, words.objection)
    }

    /// Reads some clauses as one, and notes what they name and make.
    fn read(&mut self, positions: Span) -> Reading {
        let all = &self.request.clauses;
        let (clause, last) = (&all[positions.start], &all[positions.end - 1]);
        let span = clause.span.start..last.span.end;
        let guard = all[positions.clone()].iter().find_map(|clause| clause.condition.as_ref());
        self.is_guarded = guard.is_some();
        self.goes_on_to_commit =
            all[positions.end..].iter().any(|later| self.request.word(later.span.start) == "commit");
        let leading = guard.map(|guard| self.condition_of(guard, None));
        if let Some((condition, ..)) = &leading {
            self.note_condition(condition, positions.start);
        }
        let hidden = guard.map(|(words, _)| words.start - 1..words.end);
        let (found, whole) = self.action_of(span.clone(), hidden.clone());
        let mut reading = match found {
            Some(action) => Reading { actions: vec![action], ..whole },
            None => self
                .actions_of_parts(clause, &span)
                .filter(|_| hidden.iter().all(|words| !span.contains(&words.start)))
                .unwrap_or(whole),
        };
        // "Delete a.txt if it exists" needs the action to say what "it" is.
        let speaks_of_action =
            guard.is_some_and(|(words, _)| words.clone().any(|at| among(self.request.word(at), "it it's its one")));
        let again = guard
            .zip(reading.actions.first())
            .filter(|_| speaks_of_action)
            .map(|(guard, action)| self.with_subject(action).condition_of(guard, Some(action)));
        let is_better = |(new, ..): &(Condition, _, _)| {
            let is_own = matches!(&new.check, Check::Exists(_))
                || matches!(&new.check, Check::Any(of) if !matches!(of.source, intent::Source::Earlier(..)));
            new.check != Check::Unknown
                && (is_own || leading.as_ref().is_some_and(|(old, ..)| old.check == Check::Unknown))
        };
        if let Some((condition, roles, objection)) = again.filter(is_better).or(leading) {
            reading.roles.extend(roles);
            reading.objection = reading.objection.or(objection);
            reading.condition = Some(condition);
        }
        if reading.objection.is_some() {
            reading.actions.clear();
        }
        self.note(&reading.actions, clause, positions.start);
        Reading { clauses: positions, ..reading }
    }
}

/// What a condition tests, where "it" is a text that an earlier clause at this position has given.
pub fn condition_alone(mut context: Context<'_>, words: &(Span, bool), earlier: Option<usize>) -> Condition {
    context.topics.extend(earlier.map(|clause| Topic::Output { clause, holds: intent::Holds::Text }));
    context.condition_of(words, None).0
}

/// Whether a clause may be only the rest of the one before it.
fn may_join(request: &Request, first: &Clause, next: &Clause) -> bool {
    let has_own_condition = first.condition.is_some() && next.condition.is_some() && first.condition != next.condition;
    let is_later = (first.span.end..next.span.start).any(|at| request.word(at) == "then");
    let gains_condition = first.condition.is_none() && next.condition.is_some() && first.mood == Mood::Command;
    first.span.end <= next.span.start && !has_own_condition && !is_later && !gains_condition
}

/// A reading for each clause, or for each run of clauses that only make sense as one.
pub fn parse(mut context: Context<'_>) -> Vec<Reading> {
    let (request, mut readings, mut before) = (context.request, Vec::<Reading>::new(), context.clone());
    for (at, clause) in request.clauses.iter().enumerate() {
        let joinable = readings
            .last()
            .filter(|last| last.clauses.len() < MOST_JOINED && may_join(request, &request.clauses[at - 1], clause));
        let joined = joinable.map(|last| {
            let mut context = before.clone();
            (context.read(last.clauses.start..at + 1), context, last.is_understood())
        });
        let mut apart = context.clone();
        let alone = apart.read(at..at + 1);
        // "Newest first" could stand alone, but hardly does.
        let is_fragment = clause.verb.is_none() && clause.mood != Mood::Question;
        let is_one = |(joined, _, was_understood): &(Reading, _, bool)| {
            let goes_on = is_fragment
                || readings.last().is_some_and(|last| fragments::is_elliptical(last, &alone, request))
                || opens_with_exception(request, clause)
                || matches!(joined.actions[..], [Action::Rewrite { .. }]);
            (joined.is_understood() || joined.objection.is_some() && !alone.is_understood() && !was_understood)
                && (!alone.is_understood()
                    || !was_understood && !is_only_context(request, &readings, &alone)
                    || goes_on)
                && !swallows(request, joined, clause)
        };
        match joined.filter(is_one) {
            Some((joined, after, _)) => {
                readings.pop();
                readings.push(joined);
                context = after;
            }
            None => {
                readings.push(alone);
                before = std::mem::replace(&mut context, apart);
            }
        }
    }
    fragments::settle(request, &mut readings);
    readings
}

fn opens_with_exception(request: &Request, clause: &Clause) -> bool {
    crate::lexicon::phrases_at("EXCEPT", &request.tokens[clause.span.clone()]).next().is_some()
}

/// Whether a joined reading takes a further command for a part of some text, as it would "and email it to Bob" after
/// "create a.txt saying hi". Text that has its file after it cannot be such a command.
fn swallows(request: &Request, joined: &Reading, clause: &Clause) -> bool {
    let has_role = |at: usize, role: Role| joined.roles.contains(&(at, role));
    let points_back = clause.span.clone().any(|at| among(request.word(at), "it them me that"));
    let is_text = has_role(clause.span.start, Role::Value)
        && has_role(clause.span.start - 1, Role::Value)
        && request.word(clause.span.start - 1) != ":";
    clause.mood != Mood::Wish && is_text && (points_back || !has_role(clause.span.end - 1, Role::Place))
}

/// Whether the last reading is a statement that the next one only points back to.
fn is_only_context(request: &Request, readings: &[Reading], next: &Reading) -> bool {
    let is_statement = readings.last().is_some_and(|last| request.clauses[last.clauses.start].mood == Mood::Statement);
    is_statement && request.clauses[next.clauses.start].span.clone().any(|at| among(request.word(at), "it there them"))
}

#[cfg(test)]
mod tests;
