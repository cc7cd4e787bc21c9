//! Whether a command's verb asks for what a tool does.

use super::clause::{Clause, Mask};
use super::filters::identifies;
use crate::english::{among, stem};
use crate::errand::naming::{closeness, is_akin, is_same_word};
use crate::errand::read::mentions::Likeness;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::service::{Action, Argument, Deed};
use crate::lexicon;

fn has_sense(phrase: &Phrase, wanted: &str) -> bool {
    let written = phrase.written.to_lowercase();
    lexicon::entries("DEED").any(|(words, sense)| sense == wanted && words.join(" ") == written)
}

/// A verb that could be said of any tool.
fn is_generic(verb: &Phrase) -> bool {
    let written = verb.written.to_lowercase();
    lexicon::has("DEED", &written)
        && (has_sense(verb, "change") || has_sense(verb, "remove") || among(&written, "create new"))
        && verb.stems[0] == stem(&written)
        || has_sense(verb, "create") && has_sense(verb, "change")
}

impl Clause<'_> {
    /// How well the words ask for the tool, and which words do. `None` if they do not.
    pub fn asks_for(&self, action: &Action) -> Option<(f32, Mask)> {
        let is_label = |word: &Phrase| {
            matches!(word.meaning, Meaning::Word | Meaning::State(_))
                && !word.is_negated
                && (word.lean > -1.0 || !word.is_value())
        };
        let fit = |word: &Phrase, names: &[String]| {
            if is_label(word) { word.stems.iter().map(|stem| closeness(stem, names)).fold(1.0, f32::min) } else { 0.0 }
        };
        let own = std::slice::from_ref(&action.verb);
        let objects = self.mask(|word| fit(word, &action.object) > 0.0 && !(word.is_exact() && word.lean < 0.0));
        let is_object_said = action
            .object
            .iter()
            .all(|part| self.phrases.iter().any(|word| fit(word, std::slice::from_ref(part)) > 0.0));
        let kind = action.kind.map(|kind| &self.world.service.kinds[kind]);
        let is_noun = |word: &Phrase| {
            word.meaning == Meaning::Word && kind.is_some_and(|kind| word.stems.iter().all(|stem| kind.is_called(stem)))
        };
        let is_new = |word: &Phrase| {
            is_noun(word)
                && !word.is_verb
                && !word.is_owner
                && (word.follows("a an another")
                    || self.is_indefinite(word)
                    || self.phrases.iter().any(|other| {
                        other.written.eq_ignore_ascii_case("new")
                            && other.span.end <= word.span.start
                            && other.span.end + 2 > word.span.start
                    }))
        };
        let has_own_sense = |wanted: &str| {
            lexicon::entries("DEED")
                .any(|(words, sense)| sense == wanted && words.len() == 1 && stem(&words[0]) == action.verb)
        };
        let is_tool_plain = if action.deed == Deed::Other {
            among(&action.verb, "add creat make new put post get mark")
        } else {
            ["create", "change", "remove"].into_iter().any(has_own_sense)
        };
        // "Mark it as shipped" and "they need to be deleted" name a tool by another word than their verb.
        let is_outcome = |word: &Phrase| {
            !word.is_verb
                && word.head.is_none()
                && fit(word, own) > 0.0
                && (!word.is_optional || !self.has_own_value())
                && (word.lean > 0.0 || word.follows("be a an"))
        };
        let outcomes = self.mask(is_outcome);
        let verb = self.verb();
        let sense = |wanted: &str| verb.map_or(wanted == "change", |verb| has_sense(verb, wanted));
        let by_name = verb.map_or(0.0, |verb| self.names_verb(verb, action));
        let outcomes = if self.has_particle(action) { outcomes } else { 0 };
        let is_described = verb.is_some_and(|verb| {
            !is_generic(verb)
                && action.described.iter().any(|word| {
                    closeness(&verb.stems[0], std::slice::from_ref(word)) > 0.0
                        && (*word != action.verb || self.has_particle(action))
                })
        });
        let (score, is_verb_used) = match action.deed {
            Deed::Remove if !self.may_remove(action) || !is_object_said || !self.may_take_off(action, objects) => {
                return None;
            }
            Deed::Remove
                if by_name > 0.0
                    || sense("remove")
                    || verb.is_none()
                        && self.phrases.iter().any(|word| word.follows("be") && has_sense(word, "remove")) =>
            {
                (2.0, true)
            }
            Deed::Remove if sense("cancel") && !self.can_cancel(action) => (1.0, true),
            Deed::Remove => return None,
            _ if by_name > 0.0 && !is_tool_plain => (2.0 + by_name, true),
            // A tool that is named for the verb is meant, and may do more than another that sets a state.
            _ if by_name == 0.0
                && verb.is_some_and(|verb| self.has_own_tool(verb, action))
                && (is_described || action.deed == Deed::Update && !sense("change")) =>
            {
                (-2.0, false)
            }
            _ if is_described => (2.2, true),
            Deed::Other if outcomes != 0 && (sense("change") || sense("create")) => (
                3.0 + 2.5
                    * f32::from(self.phrases.iter().any(|word| is_outcome(word) && word.is_value() && word.lean > 0.0)),
                true,
            ),
            Deed::Other
                if objects != 0
                    && (verb.is_some_and(|verb| fit(verb, &action.object) > 0.0) && has_own_sense("create")
                        || is_object_said
                            && has_own_sense("create")
                            && sense("create")
                            && !self.phrases.iter().any(is_new)
                        || is_tool_plain && action.makes.is_none() && sense("change") && !sense("remove")) =>
            {
                (1.5, true)
            }
            Deed::Other if by_name > 0.0 => (1.5, true),
            // "Give her five more days."
            Deed::Other
                if is_akin(&action.verb, "extend")
                    && sense("change")
                    && self.way(true).is_some_and(|(sign, _)| sign > 0.0) =>
            {
                (1.0, true)
            }
            Deed::Other => return None,
            Deed::Create
                if verb.is_some_and(|verb| {
                    is_noun(verb)
                        || kind.is_some_and(|kind| kind.noun.iter().any(|noun| is_same_word(&verb.stems[0], noun)))
                }) =>
            {
                (2.0, true)
            }
            // "Put the ticket called X in Y" makes no second X.
            Deed::Create
                if sense("change")
                    && self.phrases.iter().any(|word| is_noun(word) && word.follows("the") && !is_new(word))
                    && self.phrases.iter().flat_map(|word| &word.hits).any(|hit| {
                        Some(hit.kind) == action.kind
                            && hit.likeness == Likeness::Whole
                            && self.world.table(hit.kind).and_then(|table| table.title()) == Some(hit.field)
                    }) =>
            {
                return None;
            }
            Deed::Create if sense("create") || verb.is_none() && self.phrases.iter().any(is_new) => {
                let is_said = self.phrases.iter().any(is_noun) || objects != 0;
                if !is_said && (self.adds_to_field(action) || self.verb_is("make")) {
                    return None;
                }
                (
                    if self.phrases.iter().any(is_new) {
                        2.5
                    } else if is_said && !sense("change") {
                        1.5
                    } else if is_said {
                        0.0
                    } else {
                        -1.5
                    },
                    true,
                )
            }
            Deed::Create => return None,
            Deed::Update
                if self
                    .phrases
                    .iter()
                    .any(|word| is_new(word) && word.lean <= 0.0 && !word.follows("with in of on for"))
                    && sense("create") =>
            {
                return None;
            }
            Deed::Update if sense("change") => {
                (1.5 + 0.6 * by_name * f32::from(!self.verb_is("update change set edit modify")), true)
            }
            // Any other verb has to be the name of an argument or of a value.
            Deed::Update => (0.5, false),
        };
        let object_score = if action.object.is_empty() {
            0.0
        } else if is_object_said {
            0.8
        } else if action.deed == Deed::Create && by_name == 0.0 {
            return None;
        } else if by_name > 0.0 && !is_tool_plain {
            -0.7
        } else {
            -1.5
        };
        let is_described = |word: &Phrase| {
            word.meaning == Meaning::Word
                && word.lean > -1.0
                && !word.is_value()
                && !word.is_negated
                && word.head.is_none()
                && action.deed != Deed::Update
                && action.deed != Deed::Remove
                && word.stems.iter().all(|stem| action.about.contains(stem))
        };
        let is_further_verb = |word: &Phrase| {
            !word.is_verb
                && !word.is_value()
                && word.meaning == Meaning::Word
                && (self.parts.iter().any(|part| part.start == word.span.start)
                    || word.lead.last().is_some_and(|cue| among(cue, "to can should must")) && !word.is_negated)
                && !has_sense(word, "remove")
                && !lexicon::has("PROVISO", &word.written)
                && (has_sense(word, "change")
                    || has_sense(word, "create")
                    || lexicon::has("FETCHING", &word.written.to_lowercase()))
        };
        let words = self.mask(|word| {
            is_noun(word) && !word.is_verb
                || word.is_verb && is_verb_used
                || is_described(word)
                || is_further_verb(word)
                || action.deed == Deed::Remove && word.follows("be") && has_sense(word, "remove")
                || action.deed == Deed::Create && word.written.eq_ignore_ascii_case("new")
        });
        // For one record that is named, the tool's plain use comes to the same.
        let object_score = object_score - if action.makes.is_some() { 2.5 } else { 0.0 };
        Some((score + object_score, words | objects | if action.deed == Deed::Other { outcomes } else { 0 }))
    }

    /// "Add it to Ana's notes" is about a field of a record that is there, whatever else can be made with notes.
    fn adds_to_field(&self, making: &Action) -> bool {
        let updates =
            self.world.service.actions.iter().filter(|other| other.deed == Deed::Update && other.kind != making.kind);
        let names: Vec<&Vec<String>> = updates.flat_map(|other| &other.args).map(|arg| &arg.naming.name).collect();
        let is_field = |word: &Phrase| {
            word.meaning == Meaning::Word && !word.is_verb && word.head.is_none() && names.contains(&&word.stems)
        };
        let is_owned = |pair: &[Phrase]| pair[0].is_owner && pair[1].head.is_none() && !pair[1].is_value();
        self.verb_is("add append") && (self.phrases.iter().any(is_field) || self.phrases.windows(2).any(is_owned))
    }

    fn has_own_tool(&self, verb: &Phrase, action: &Action) -> bool {
        let mut others =
            self.world.actions.iter().filter(|other| other.kind == action.kind && other.deed == Deed::Other);
        others.any(|other| other.object.is_empty() && self.names_verb(verb, other) >= 1.0)
    }

    /// "Check in" is not "check out".
    fn has_particle(&self, action: &Action) -> bool {
        action.particle.as_ref().is_none_or(|particle| self.says(particle))
    }

    /// How well the command's verb is the tool's own, from 0 to 1.
    fn names_verb(&self, verb: &Phrase, action: &Action) -> f32 {
        let (said, own) = (&verb.stems[0], [action.verb.clone()]);
        let whole = [stem(&format!("{}{}", action.verb, action.particle.as_deref().unwrap_or_default()))];
        let is_split = |particle: &str| {
            self.says(particle) && stem(&format!("{}{particle}", verb.written.to_lowercase())) == action.verb
        };
        match &action.particle {
            _ if ["in", "out", "up", "off"].into_iter().any(is_split) => 1.0,
            Some(_) if self.has_particle(action) && closeness(said, &own) >= 1.0 => 1.0,
            _ => verb.stems.iter().map(|word| closeness(word, &whole)).fold(1.0, f32::min),
        }
    }

    /// Whether a record can be cancelled without being deleted.
    fn can_cancel(&self, action: &Action) -> bool {
        let cancels = |other: &Action| {
            let is_state = |choice: &serde_json::Value| {
                choice.as_str().is_some_and(|choice| is_akin(&stem(&choice.to_lowercase()), "cancelled"))
            };
            is_akin(&other.verb, "cancelled") || other.args.iter().flat_map(|arg| &arg.choices).any(is_state)
        };
        let is_held = action
            .kind
            .into_iter()
            .flat_map(|kind| self.world.fields(kind))
            .filter(|field| field.naming.is("state"))
            .flat_map(|field| &field.values)
            .any(|(_, stems)| is_akin(&stems.concat(), "cancelled"));
        is_held || self.world.service.actions.iter().filter(|other| other.kind == action.kind).any(cancels)
    }

    /// "Delete the label" takes no label off a ticket, and a tool that takes all off is not asked for by one.
    fn may_take_off(&self, action: &Action, objects: Mask) -> bool {
        let names_part = |arg: &Argument| {
            !arg.is_given && arg.is_key() && arg.refers_to.is_some_and(|kind| action.kind != Some(kind))
                || arg.naming.name.iter().any(|word| action.object.contains(word))
        };
        let is_all = self.mask(Phrase::is_plural) & objects != 0;
        let takes_all = action.label().ends_with('s') && !action.args.iter().any(names_part);
        action.object.is_empty() || self.says("from off on of") && (is_all || !takes_all)
    }

    /// "Remove the tag from the order" must not remove the order, nor "drop its price" the product.
    fn may_remove(&self, action: &Action) -> bool {
        let Some(kind) = action.kind.filter(|_| action.object.is_empty()) else { return true };
        // "Remove the keeper from the hive" cuts a link, and deletes nobody.
        // So may "remove the batch from the tank", where a batch need not be in one.
        let is_optional = |other: usize| {
            let mut links = self.world.fields(kind).iter().filter(|field| field.has_blanks());
            self.verb_is("remove drop") && links.any(|field| field.link.is_some_and(|(target, _)| target == other))
        };
        let may_be_link = |other: usize| self.has_many(kind, other) || is_optional(other);
        let is_unlinked =
            self.phrases.iter().filter(|word| word.follows("from off") && !word.is_optional).any(|word| {
                let named = word.hits.iter().filter(|hit| identifies(self.world, hit.kind, hit.field));
                word.head.into_iter().chain(named.map(|hit| hit.kind)).any(may_be_link)
            });
        let names_it = |word: &&Phrase| {
            word.head == Some(kind)
                || word.hits.iter().any(|hit| hit.kind == kind && identifies(self.world, kind, hit.field))
        };
        let Some(target) = self.phrases.iter().filter(|word| !word.is_verb && !word.is_optional).find(names_it) else {
            return !is_unlinked;
        };
        let earlier = |word: &&Phrase| {
            word.span.start < target.span.start
                && !word.is_optional
                && self.verb().is_some_and(|verb| verb.span.start < word.span.start)
        };
        let is_inner = self.phrases.iter().filter(earlier).chain([target]).any(|word| word.follows("from off on in"));
        let is_owner = target.is_owner && self.phrases.iter().all(|word| word.head != Some(kind) || word.is_owner);
        !is_inner
            && !is_unlinked
            && !is_owner
            && !self
                .plain_words()
                .any(|at| among(self.text.word(at), "down") || self.verb_is("drop") && self.text.word(at) == "to")
    }
}
