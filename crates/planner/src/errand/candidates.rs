//! The tools that a request may ask for, by its verbs and nouns alone, before any record is read.

use std::collections::BTreeSet;

use planwright_core::schema::Types;

use super::ground::{Clause, Grounder};
use super::naming::closeness;
use super::opening::FEW_KINDS;
use super::read::phrase::{Meaning, Phrase};
use super::service::{Action, Argument, Deed};
use crate::english::stem;
use crate::english::verbs::{Act, act_of};
use crate::lexicon;
use crate::request::Span;

impl Clause<'_> {
    /// Whether the nouns are those of an action's records or arguments, or leave it open.
    fn is_about(&self, action: &Action) -> bool {
        let kinds = &self.world.service.kinds;
        let nouns = || self.phrases.iter().filter(|phrase| !phrase.is_optional).filter_map(|phrase| phrase.head);
        let takes = |kind: usize| {
            let is_person = |arg: &Argument| kinds[kind].is_people() && (arg.takes_address() || arg.naming.is("owner"));
            let is_named = |arg: &Argument| arg.naming.name.iter().any(|word| kinds[kind].is_called(word));
            action.args.iter().any(|arg| arg.refers_to == Some(kind) || is_named(arg) || is_person(arg))
        };
        // "Move the issue" does not ask for the tool for its deadline.
        let is_said = |part: &String| {
            let mut stems = self.phrases.iter().flat_map(|word| &word.stems);
            stems.any(|stem| closeness(stem, std::slice::from_ref(part)) > 0.0)
        };
        let is_small = kinds.len() <= FEW_KINDS;
        match self.object().and_then(|at| self.phrases[at].head) {
            _ if !is_small && !action.object.iter().all(is_said) => false,
            _ if nouns().any(|kind| action.kind == Some(kind)) => true,
            Some(kind) => {
                let is_in_name = action.object.iter().any(|word| kinds[kind].is_called(word));
                takes(kind) || is_in_name || is_small && action.deed == Deed::Other
            }
            None => is_small || nouns().next().is_none() || nouns().any(takes),
        }
    }

    /// In "book a table", what is to be made is nothing that the service has.
    fn makes_strange_thing(&self) -> bool {
        let is_strange = |word: &Phrase| {
            word.meaning == Meaning::Word
                && word.stems.iter().all(|stem| !self.world.is_known(stem))
                && !self.world.is_choice(&word.stems)
        };
        let object = self.phrases.iter().skip_while(|phrase| !phrase.is_verb).nth(1);
        object.is_some_and(|word| word.lead == ["a"] || word.lead == ["an"])
            && object.is_some_and(is_strange)
            && self.phrases.iter().all(|phrase| phrase.head.is_none())
    }

    /// Whether the words may turn out to ask for an action, though they do not name it.
    fn may_ask_for(&self, action: &Action, score: f32, verb: &str) -> bool {
        // A verb that names no tool may be a state that the records have.
        let may_be_state = |arg: &Argument| {
            arg.naming.fit(&stem(verb)) > 0.0
                || arg.naming.is("state")
                || arg.takes(Types::BOOLEAN)
                || !arg.choices.is_empty()
        };
        let is_own_sense = lexicon::entries("DEED").any(|(words, sense)| sense == "change" && words.join(" ") == verb);
        match action.deed {
            _ if self.makes_strange_thing() => false,
            Deed::Update if verb.is_empty() || is_own_sense => true,
            Deed::Update if lexicon::meaning("DEED", verb) == Some("remove") && self.object().is_some() => false,
            Deed::Update => action.args.iter().any(may_be_state) || action.field_and_value().is_some(),
            _ => score > -1.0 || self.object().is_none(),
        }
    }
}

impl Grounder<'_> {
    /// The names of the tools, and the request's phrases. `None` if it is no errand. `describes_kind` says that it has
    /// the word for a field or a value of some kind, which a question may use in the place of its noun.
    pub(super) fn candidates(&self, names_kind: bool, describes_kind: bool) -> Option<(BTreeSet<String>, Vec<Phrase>)> {
        let (world, commands, mut found, mut all) = (self.world, self.commands(), BTreeSet::new(), Vec::new());
        for (nth, command) in commands.iter().enumerate() {
            let verb = command.verb.as_ref().map(|verb| self.text.slice(verb).to_lowercase()).unwrap_or_default();
            let guards = command.guards.iter().map(|guard| &guard.words);
            let others: Vec<Span> = command.remarks.iter().chain(&command.asides).chain(guards).cloned().collect();
            let mut phrases = self.phrases(&command.parts, command.verb.as_ref());
            let has_noun = phrases.iter().any(|phrase| phrase.head.is_some());
            phrases
                .extend(self.phrases(&others, None).into_iter().map(|phrase| Phrase { is_optional: true, ..phrase }));
            all.extend(phrases.iter().cloned());
            let clause = self.clause(phrases, command.parts.clone()).ok()?;

            let is_deed = lexicon::has("DEED", &verb);
            let only_reads = (lexicon::has("LISTING", &verb) || act_of(&verb).is_some_and(Act::only_reads)) && !is_deed
                || command.is_question
                || verb == "list" && nth == 0 && command.remarks.is_empty();
            let is_known = |stems: &[String]| stems.iter().any(|word| world.is_known(word)) || world.is_choice(stems);
            let is_telling = match command.verb {
                _ if names_kind => true,
                Some(_) => is_deed || is_known(&[stem(&verb)]) || act_of(&verb).is_none(),
                None => clause
                    .phrases
                    .iter()
                    .any(|word| is_known(&word.stems) || word.lean > 0.9 && word.follows("to should")),
            };
            let fits = |action: &&Action| {
                let Some((score, _)) = clause.asks_for(action).filter(|_| clause.is_about(action)) else {
                    return false;
                };
                if only_reads {
                    action.verb == stem(&verb)
                } else {
                    action.makes.is_some()
                        || score > 1.0 && command.verb.is_some() && !clause.makes_strange_thing()
                        || is_telling && clause.may_ask_for(action, score, &verb)
                }
            };
            let fitting: Vec<&Action> = world.actions.iter().filter(fits).collect();
            let leads_on = nth + 1 < commands.len() && lexicon::has("FETCHING", &verb);
            let lists = commands.len() == 1 && self.listing(command).is_some() && (has_noun || describes_kind);
            if fitting.is_empty() && !leads_on && !lists && (nth == 0 || only_reads) {
                return None;
            }
            found.extend(fitting.into_iter().map(|action| action.tool.name.clone()));
        }
        (!commands.is_empty()).then_some((found, all))
    }
}
