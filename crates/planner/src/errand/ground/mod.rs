//! From the commands of a request to intents: which tool, on which records, with which values.
//!
//! Each phrase has a few possible uses, each with a score. A reading gives every phrase one of them, and counts only
//! if no word is left over. Two readings with close scores are both kept, for a person to choose between.

mod answers;
mod arguments;
mod changes;
mod clause;
mod commands;
mod dependents;
mod editing;
mod filters;
mod idioms;
mod implied;
mod links;
mod measures;
pub mod moments;
mod numbers;
mod pronouns;
mod references;
mod rows;
pub mod search;
mod selecting;
mod verbs;

use std::collections::BTreeMap;

use planwright_core::compare::Op;
use planwright_core::output::text_of;

use super::intent::{Deed, Guard, NewValue, Selection};
use super::read::Text;
use super::read::clauses::{self, Command};
use super::read::phrase::{Meaning, Phrase};
use super::read::phrases::Reader;
use super::world::World;
use crate::lexicon;
use crate::request::Span;
use clause::MOST_PHRASES;
use search::Aim;

pub use changes::number;
pub use clause::{Clause, Use};
pub use search::{Reading, Refusal};

/// Two readings whose scores differ by less are a question.
const MARGIN: f32 = 1.0;
/// Neighbouring commands are also tried as one, so their number bounds the work.
const MOST_COMMANDS: usize = 8;

/// The readings of one command that cannot be told apart, the best first.
pub type Readings = Vec<Reading>;

pub struct Grounder<'a> {
    pub world: &'a World<'a>,
    pub text: &'a Text,
}

impl<'a> Grounder<'a> {
    pub fn phrases(&self, spans: &[Span], verb: Option<&Span>) -> Vec<Phrase> {
        let reader = Reader { world: self.world, text: self.text, verb: verb.cloned() };
        spans.iter().flat_map(|span| reader.read(span)).collect()
    }

    pub fn read(&self) -> Result<Vec<Readings>, Refusal> {
        let commands = self.commands();
        if commands.is_empty() || commands.len() > MOST_COMMANDS {
            return Err(Refusal::because(format!(
                "an errand has 1 to {MOST_COMMANDS} commands, and this has {}",
                commands.len()
            )));
        }
        let mut all = self.read_from(&commands, None)?;
        // "I need them deleted. Can you delete them?" asks once.
        all.dedup_by(|later, first| {
            let [one, other] = [&later[0].intent, &first[0].intent];
            one.deed == other.deed
                && one.target.as_ref().map(|target| &target.tests) == other.target.as_ref().map(|target| &target.tests)
                && one.target.is_some()
        });
        Ok(all)
    }

    fn read_from(&self, commands: &[Command], previous: Option<&Reading>) -> Result<Vec<Readings>, Refusal> {
        let Some((first, rest)) = commands.split_first() else { return Ok(Vec::new()) };
        let is_whole = |all: &Result<Vec<Readings>, Refusal>| {
            all.as_ref().is_ok_and(|all| all.iter().all(|readings| !readings[0].intent.asks()))
        };
        let fetches = !rest.is_empty()
            && first.verb.as_ref().is_some_and(|verb| lexicon::has("FETCHING", &self.text.slice(verb).to_lowercase()));
        let apart = self
            .read_command(first, previous)
            .and_then(|own| Ok([vec![own.clone()], self.read_from(rest, Some(&own[0]))?].concat()));
        let Some((second, rest)) = rest.split_first().filter(|_| !is_whole(&apart)) else { return apart };
        let mut joined = first.clone();
        joined.absorb(second);
        if fetches {
            joined.verb.clone_from(&second.verb);
        }
        let together = self.read_from(&[&[joined], rest].concat(), previous);
        if is_whole(&together) || apart.is_err() && together.is_ok() { together } else { apart }
    }

    fn read_command(&self, command: &Command, previous: Option<&Reading>) -> Result<Readings, Refusal> {
        let own = self.phrases(&command.parts, command.verb.as_ref());
        let is_many =
            own.iter().any(|phrase| phrase.meaning == Meaning::Every || phrase.head.is_some() && phrase.is_plural());
        // In "close the tickets if they are solved", the condition is on each ticket.
        let is_per_record = |guard: &&clauses::Guard| {
            let words = self.phrases(std::slice::from_ref(&guard.words), None);
            guard.follows_command
                && is_many
                && words.iter().all(|phrase| phrase.head.is_none() && !self.is_name(phrase))
        };
        let (conditions, guards): (Vec<_>, Vec<_>) = command.guards.iter().partition(is_per_record);
        let mut phrases = own;
        for guard in &conditions {
            let words = self
                .phrases(std::slice::from_ref(&guard.words), None)
                .into_iter()
                .filter(|phrase| phrase.meaning != Meaning::Pronoun);
            phrases.extend(words.map(|phrase| Phrase {
                lean: if phrase.is_value() { -1.0 } else { -0.5 },
                is_excepted: !guard.holds,
                ..phrase
            }));
        }
        phrases.extend(
            self.phrases(&command.asides, None)
                .into_iter()
                .filter(|phrase| phrase.meaning != Meaning::Pronoun)
                .map(|phrase| Phrase { is_optional: true, ..phrase }),
        );
        let attempt = |borrows: bool| {
            let phrases = self.resolve(phrases.clone(), command, previous, borrows)?;
            let earlier = previous.and_then(|reading| reading.intent.target.clone());
            let clause = Clause { earlier, ..self.clause(phrases, command.parts.clone())? };
            let listing = self.listing(command);
            let acts = (0..self.world.actions.len()).filter(|_| !command.is_question).map(Aim::Act);
            let is_question = listing.is_some() && self.world.actions.is_empty();
            let shows = clause.asked_about().into_iter().filter(|_| is_question).map(Aim::Show);
            let mut readings = best(self.world, acts.chain(shows).map(|aim| clause.read_as(aim)))?;
            readings
                .iter_mut()
                .filter(|reading| reading.intent.deed == Deed::Show(Vec::new()) && listing == Some("count"))
                .for_each(|reading| reading.intent.deed = Deed::Count);
            Ok::<_, Refusal>(readings)
        };
        let mut readings = match attempt(false) {
            Ok(readings) if !readings[0].intent.asks() => readings,
            first if command.remarks.is_empty() && command.guards.is_empty() && previous.is_none() => first?,
            first => attempt(true).or(first)?,
        };
        let guards =
            guards.into_iter().map(|guard| self.guard(guard, &readings[0], command)).collect::<Result<Vec<_>, _>>()?;
        readings.iter_mut().for_each(|reading| reading.intent.guards.clone_from(&guards));
        Ok(readings)
    }

    pub fn clause(&self, phrases: Vec<Phrase>, parts: Vec<Span>) -> Result<Clause<'a>, Refusal> {
        match phrases.len() {
            1..MOST_PHRASES => Ok(Clause::new(self.world, self.text, phrases, parts)),
            _ => Err(Refusal::because(format!("a command has 1 to {MOST_PHRASES} words that matter"))),
        }
    }

    fn guard(&self, guard: &clauses::Guard, main: &Reading, command: &Command) -> Result<Guard, Refusal> {
        let mut phrases = self.in_guard(self.phrases(std::slice::from_ref(&guard.words), None), main, command)?;
        // "If she has no open tasks" denies the whole, and "if she has tasks that are not done" a part.
        let noun =
            phrases.iter().position(|phrase| phrase.head.is_some() && phrase.is_plural()).unwrap_or(phrases.len());
        let denial =
            phrases.iter_mut().take(noun + 1).find(|phrase| phrase.is_negated).map(|phrase| phrase.is_negated = false);
        phrases.iter_mut().for_each(|phrase| phrase.lean = phrase.lean.min(-0.5));
        phrases.push(Phrase {
            meaning: Meaning::Every,
            head: None,
            hits: Vec::new(),
            stems: vec![String::new()],
            is_excepted: false,
            is_optional: false,
            ..phrases.last().cloned().ok_or_else(|| Refusal::because("the condition is empty"))?
        });
        let clause = self.clause(phrases, vec![guard.words.clone()])?;
        let own_kind = main.intent.target.as_ref().map(|target| target.kind);
        let prefer = |kind: usize| {
            let (mut readings, refusal) = clause.read_as(Aim::Test(kind));
            readings.iter_mut().for_each(|reading| reading.score += f32::from(own_kind == Some(kind)));
            (readings, refusal)
        };
        let words = self.text.slice(&guard.words).to_owned();
        let mut readings = best(self.world, self.world.tables().map(|(kind, _)| prefer(kind))).map_err(|refusal| {
            Refusal { reason: format!("the condition \"{words}\" cannot be tested: {}", refusal.reason), ..refusal }
        })?;
        let outcome = |reading: &Reading| {
            let (op, bound) = reading.count.unwrap_or((Op::Greater, 0.0));
            Some(rows::compare(rows::selected(self.world, reading.intent.target.as_ref()?)?.len() as f64, op, bound))
        };
        // Readings that come to the same need no choosing between.
        readings.dedup_by(|later, first| outcome(first).is_some() && outcome(later) == outcome(first));
        let Reading { intent, count, .. } = readings.remove(0);
        match intent.target.filter(|_| readings.is_empty()) {
            Some(target) => Ok(Guard {
                selection: super::intent::Selection { words, ..target },
                count: count.unwrap_or((Op::Greater, 0.0)),
                holds: guard.holds == denial.is_none(),
            }),
            None => Err(Refusal::because(format!(
                "the condition \"{words}\" could be about several fields; name the one that is meant"
            ))),
        }
    }
}

/// The tool and its arguments, where a reading comes to one call that can be told now.
fn sole_call<'w>(world: &'w World<'_>, reading: &Reading) -> Option<(&'w str, BTreeMap<&'w str, String>)> {
    let Deed::Act(at, values) = &reading.intent.deed else { return None };
    let action = &world.actions[*at];
    let cell = |selection: &Selection, field: usize| {
        let [row] = rows::selected(world, selection)?.try_into().ok()?;
        Some(text_of(world.field(selection.kind, field).cells[row].first()?).into_owned())
    };
    let mut args = BTreeMap::new();
    for (arg, value) in values {
        let text = match value {
            NewValue::Literal(value) => text_of(value).into_owned(),
            NewValue::Looked(lookup) => {
                let one = Selection { kind: lookup.kind, tests: vec![lookup.test.clone()], ..Selection::default() };
                cell(&one, lookup.field)?
            }
            _ => return None,
        };
        args.insert(action.args[*arg].slot.pointer.as_str(), text);
    }
    if let Some(target) = &reading.intent.target {
        let arg = &action.args[action.subject?];
        args.insert(arg.slot.pointer.as_str(), cell(target, world.table(target.kind)?.identifier_for(arg)?)?);
    }
    Some((&action.tool.name, args))
}

fn best(world: &World<'_>, all: impl Iterator<Item = (Vec<Reading>, Option<Refusal>)>) -> Result<Readings, Refusal> {
    let (readings, refusals): (Vec<_>, Vec<_>) = all.unzip();
    let mut readings: Vec<Reading> = readings.into_iter().flatten().collect();
    readings.sort_by(|left, right| right.score.total_cmp(&left.score));
    let refusal = refusals.into_iter().flatten().max_by(|left, right| left.score.total_cmp(&right.score));
    let Some(top) = readings.first().map(|reading| reading.score) else {
        return Err(refusal.unwrap_or_else(|| Refusal::because("no tool does what its verb asks")));
    };
    // A much better reading that cannot be done is what was meant.
    if let Some(refusal) = refusal.filter(|refusal| refusal.is_whole && refusal.score > top) {
        return Err(refusal);
    }
    let mut close: Readings = Vec::new();
    let selected = |reading: &Reading| rows::selected(world, reading.intent.target.as_ref()?);
    // To say that nothing matched is an answer too, so it must be as sure as a write.
    let is_void = readings[0].count.is_none() && selected(&readings[0]).is_some_and(|rows| rows.is_empty());
    let margin = if is_void { 1.5 * MARGIN } else { MARGIN };
    let mut known = Vec::new();
    for reading in readings.into_iter().take_while(|reading| reading.score > top - margin) {
        let target = reading.intent.target.as_ref().map(|target| {
            (target.kind, selected(&reading).ok_or_else(|| (target.tests.clone(), target.order.clone())))
        });
        // Two ways to do the same to the same records are one.
        let key = (reading.intent.deed.clone(), target);
        let is_same_call =
            |other: &Reading| sole_call(world, other).is_some_and(|call| Some(call) == sole_call(world, &reading));
        if !known.contains(&key)
            && !close.iter().any(is_same_call)
            && (close.is_empty() || !reading.intent.asks() || close[0].intent.asks())
        {
            known.push(key);
            close.push(reading);
        }
    }
    close.truncate(4);
    Ok(close)
}
