//! Finds a request's commands: which words are verbs for this service, and which requests only ask.

use planwright_core::schema::Types;

use super::Grounder;
use super::clause::without_un;
use crate::english::verbs::act_of;
use crate::errand::naming::{self, closeness};
use crate::errand::read::clauses::{Command, Splitter};
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::service::{Argument, Deed};
use crate::errand::table::stems_of;
use crate::lexicon;
use crate::request::Span;

impl Grounder<'_> {
    pub fn commands(&self) -> Vec<Command> {
        let (world, text) = (self.world, self.text);
        let verb_at = |at: usize| {
            let token = text.tokens.get(at).filter(|token| token.is_word())?;
            let phrasal = text.phrase("SAID_FOR", at).filter(|(length, _)| *length > 1);
            let listed = ["DEED", "ADDING", "FETCHING", "LISTING", "WAY_OF_VERB"]
                .iter()
                .filter_map(|class| text.phrase(class, at))
                // After a comma, "who is away" asks nothing.
                .filter(|(_, meaning)| *meaning != "answer" || at == 0)
                .chain(phrasal)
                .map(|(length, _)| length)
                .max();
            let forms = [Some(token.stem.as_str()), without_un(&token.stem)];
            let is_verb = |word: &str| {
                world.actions.iter().any(|action| {
                    let is_state = |choice: &serde_json::Value| {
                        closeness(word, &stems_of(choice)) > 0.0 && stems_of(choice).len() == 1
                    };
                    let is_argument = |arg: &Argument| {
                        arg.naming.is("state") && arg.choices.iter().any(is_state)
                            || (arg.slot.is_list || arg.takes(Types::BOOLEAN) || word.starts_with("re"))
                                && arg.naming.fit(word) > 0.0
                    };
                    closeness(word, std::slice::from_ref(&action.verb)) > 0.0
                        || closeness(word, &action.object) > 0.0 && action.subject.is_some()
                        || action.particle.as_ref().is_some_and(|particle| word == format!("{}{particle}", action.verb))
                        || action.about.first().is_some_and(|first| first == word)
                        || action.args.iter().any(is_argument)
                })
            };
            let is_plain = !token.lower.ends_with("ed")
                && !token.lower.ends_with("ing")
                && (!token.lower.ends_with('s') || token.lower.ends_with("ss"));
            let is_switch = ["enabled", "disabled", "closed", "solved", "opened", "done", "tag", "held"]
                .iter()
                .any(|group| naming::is_akin(&token.stem, group))
                && !crate::english::among(&token.lower, "active inactive live done held");
            // After a comma, the name of an argument leads to its value.
            let takes_value = |arg: &Argument| {
                arg.naming.name.contains(&token.stem) && !arg.slot.is_list && !arg.takes(Types::BOOLEAN)
            };
            let is_label = crate::english::among(text.before(at), ", : (")
                && world.actions.iter().all(|action| action.verb != token.stem)
                && world.actions.iter().flat_map(|action| &action.args).any(takes_value);
            let is_sum = at == 0 && lexicon::has("SUMMARY", &token.lower);
            let is_plain = is_plain && !is_label && !is_sum && !self.is_adjective(at);
            listed.or((is_plain
                && (act_of(&token.lower).is_some() || is_switch || forms.into_iter().flatten().any(is_verb)))
            .then_some(1))
        };
        let mut commands = Splitter { text, verb_at: &verb_at }.commands();
        for command in commands.iter_mut().filter(|command| command.verb.is_none() && !command.is_question) {
            command.verb = self.told_verb(command);
            command.is_question = command.verb.is_none() && self.only_names_records(command);
        }
        commands
    }

    /// In "organic batches", a flag or a state is said as the tools spell it, and no object follows as after a verb.
    fn is_adjective(&self, at: usize) -> bool {
        let (text, actions) = (self.text, &self.world.service.actions);
        let (word, next) = (text.word(at), text.word(at + 1));
        let is_spelt = |arg: &Argument| {
            arg.takes(Types::BOOLEAN) && arg.slot.label.trim_start_matches("is ") == word
                || arg.choices.iter().any(|choice| choice.as_str().is_some_and(|own| own.eq_ignore_ascii_case(word)))
        };
        let is_bare = text.tokens.get(at + 1).is_some_and(|next| next.is_word() && !next.is_name)
            && !text.tokens[at + 1].is_function_word()
            && !lexicon::has("EVERY", next)
            && text.tokens.get(at + 2).is_none_or(|after| !after.is_value());
        at == 0
            && is_bare
            && act_of(word).is_none()
            && actions.iter().all(|action| action.verb != text.tokens[at].stem)
            && actions.iter().flat_map(|action| &action.args).any(is_spelt)
    }

    /// "Overdue orders" and "the cheapest flat" ask to see them. Nothing in such words says that anything is to change.
    fn only_names_records(&self, command: &Command) -> bool {
        let (phrases, text) = (self.phrases(&command.parts, None), self.text);
        let whole = 0..text.tokens.len();
        let is_many = |phrase: &Phrase| {
            phrase.is_plural() && (phrase.head.is_some() || phrase.is_exact() || self.world.is_choice(&phrase.stems))
                || matches!(phrase.meaning, Meaning::Order(_))
        };
        let is_wish = ["WISHING", "FINITE", "POLITE", "EVERY"].iter().any(|class| text.says(class, &whole))
            || phrases.iter().any(|phrase| phrase.lean >= 1.0);
        let is_field = matches!(&phrases[..], [owner, field] if owner.is_owner && !field.is_value());
        command.remarks.is_empty() && command.guards.is_empty() && !is_wish && (is_field || phrases.iter().any(is_many))
    }

    /// In "Ana has returned it" and "Ana wants to borrow it", the verb of a tool stands inside a statement.
    fn told_verb(&self, command: &Command) -> Option<Span> {
        let (phrases, text) = (self.phrases(&command.parts, None), self.text);
        let names_tool = |stem: &str| {
            let own = self.world.actions.iter().filter(|action| matches!(action.deed, Deed::Other | Deed::Create));
            own.flat_map(|action| action.described.iter().chain([&action.verb]))
                .any(|verb| closeness(stem, std::slice::from_ref(verb)) > 0.0)
        };
        let is_told = |(at, word): &(usize, &Phrase)| {
            let is_past = word.written.ends_with("ed")
                || lexicon::has("SAID_FOR", &word.written)
                || self.split_verb(word).is_some();
            let is_wished = text.before(word.span.start) == "to" && word.follows("wants want like needs");
            let is_inner = word.follows("that which who not")
                || phrases[..*at]
                    .iter()
                    .any(|earlier| earlier.head.is_some() && earlier.is_plural() || earlier.meaning == Meaning::Every);
            let stem = self.split_verb(word).map_or(word.stems[0].clone(), |(_, verb)| crate::english::stem(verb));
            *at > 0
                && word.meaning == Meaning::Word
                && (is_past || is_wished)
                && !is_inner
                && !word.is_modifier
                && !word.is_negated
                && (word.lean < 1.0 || is_wished)
                && names_tool(&stem)
        };
        let (_, verb) = phrases.iter().enumerate().find(is_told)?;
        Some(verb.span.start..verb.span.start + self.split_verb(verb).map_or(1, |(length, _)| length))
    }

    /// Its meaning in the lexicon's `LISTING`, if the command asks to be told.
    pub fn listing(&self, command: &Command) -> Option<&'static str> {
        let of_verb = |verb: &Span| lexicon::meaning("LISTING", &self.text.slice(verb).to_lowercase());
        command.verb.as_ref().and_then(of_verb).or(command.is_question.then_some("answer"))
    }

    fn split_verb(&self, word: &Phrase) -> Option<(usize, &'static str)> {
        self.text.phrase("SAID_FOR", word.span.start).filter(|(length, _)| *length > 1)
    }
}
