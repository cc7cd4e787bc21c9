//! Puts what a pronoun stands for in its place.

use super::filters::identifies;
use super::{Grounder, Reading, Refusal, Use};
use crate::english::among;
use crate::errand::read::clauses::Command;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::lexicon;

/// The phrases that chose a reading's records.
fn selectors(reading: &Reading) -> Vec<Phrase> {
    let kind = reading.intent.target.as_ref().map(|target| target.kind);
    let selects = |(phrase, usage): &&(Phrase, Use)| {
        matches!(usage, Use::Filter(_) | Use::Order(_))
            || phrase.head.is_some() && phrase.head == kind
            || phrase.meaning == Meaning::Every
    };
    let is_label = |(phrase, usage): &&(Phrase, Use)| *usage == Use::Label && !phrase.is_verb && phrase.lean < 0.0;
    let own = reading.uses.iter().filter(|entry| selects(entry) || is_label(entry));
    own.map(|entry| Phrase {
        lean: if selects(&entry) { -1.0 } else { -0.5 },
        is_optional: !selects(&entry),
        lead: Vec::new(),
        ..entry.0.clone()
    })
    .collect()
}

impl Grounder<'_> {
    /// Whether a phrase names one record.
    pub(super) fn is_name(&self, phrase: &Phrase) -> bool {
        !phrase.is_verb
            && !matches!(phrase.meaning, Meaning::Amount(_))
            && phrase.hits.iter().any(|hit| identifies(self.world, hit.kind, hit.field))
    }

    fn is_person(&self, phrase: &Phrase) -> bool {
        self.is_name(phrase)
            && phrase.hits.iter().any(|hit| {
                self.world.service.kinds[hit.kind].is_people() && identifies(self.world, hit.kind, hit.field)
            })
    }

    /// "Some tasks aren't Ana's" denies a value of the records. "We don't need Ana's tasks" denies only the need.
    fn is_denied_of_records(&self, phrase: &Phrase) -> bool {
        let before = (0..phrase.span.start).rev().take_while(|at| !self.text.tokens[*at].ends_sentence());
        let mut before = before.map(|at| self.text.word(at));
        let is_denial = |word: &str| word.ends_with("n't") || among(word, "not no non never without dont doesnt");
        let governs =
            |word: &str| among(word, "need needs want wants like likes use uses require requires care keep attend");
        before.find(|word| is_denial(word) || governs(word)).is_none_or(is_denial)
    }

    /// With `borrows`, what was said before is offered to a command that lacks something, though no pronoun points to it.
    pub(super) fn resolve(
        &self,
        phrases: Vec<Phrase>,
        command: &Command,
        previous: Option<&Reading>,
        borrows: bool,
    ) -> Result<Vec<Phrase>, Refusal> {
        let guards: Vec<_> = command.guards.iter().map(|guard| guard.words.clone()).collect();
        let (remarks, guards) = (self.phrases(&command.remarks, None), self.phrases(&guards, None));
        let earlier = || {
            previous
                .into_iter()
                .flat_map(|reading| &reading.uses)
                .map(|(phrase, _)| phrase)
                .chain(&guards)
                .chain(&remarks)
        };
        let things: Vec<&Phrase> = remarks.iter().filter(|phrase| phrase.is_exact() && !phrase.is_verb).collect();
        let has_noun =
            phrases.iter().any(|phrase| phrase.head.is_some() && phrase.lean <= 0.0 && !phrase.follows("a an"));
        let has_own_name = phrases.iter().any(|phrase| self.is_name(phrase) && phrase.lean <= 0.0);
        let has_own = |before: &[Phrase]| {
            has_noun
                || before.iter().any(|phrase| {
                    self.is_name(phrase) && phrase.lean <= 0.0
                        || phrase.meaning == Meaning::Every && phrase.written.len() > 5
                })
        };
        let (mut resolved, mut imports): (Vec<Phrase>, bool) = (Vec::new(), false);
        for phrase in phrases.iter().cloned() {
            let word = phrase.written.to_lowercase();
            if phrase.meaning != Meaning::Pronoun {
                resolved.push(phrase);
                continue;
            }
            let is_brought_in = phrase.lead.last().is_some_and(|cue| among(cue, "with for from by"))
                || phrase.lean > 0.0 && phrase.follows("to");
            let is_person = lexicon::has("PERSON", &word) && !among(&word, "its them they")
                || word == "they"
                || word == "them" && is_brought_in;
            let is_owner = among(&word, "his their")
                || word == "her"
                    && phrases.iter().any(|next| next.span.start == phrase.span.end && next.lead == phrase.lead[..0])
                    && !self.text.tokens[phrase.span.end].is_function_word();
            let is_value = phrase.holds.is_some()
                || phrase.lead.last().is_some_and(|cue| among(cue, "with from by")) && word != "its"
                || among(&word, "their its")
                    && phrases.iter().any(|other| other.head.is_some())
                    && !things.is_empty()
                    && !has_own_name;
            let people: Vec<&Phrase> = earlier().filter(|other| self.is_person(other)).collect();
            let named = people
                .first()
                .copied()
                .or_else(|| resolved.iter().find(|other| self.is_person(other)))
                .or_else(|| {
                    earlier().find(|other| {
                        self.is_name(other)
                            && (word.starts_with("th")
                                || other.hits.iter().all(|hit| {
                                    self.world.table(hit.kind).and_then(|table| table.title()) != Some(hit.field)
                                }))
                    })
                })
                .cloned();
            match named.filter(|_| is_person) {
                Some(_) if people.iter().any(|other| other.stems[0] != people[0].stems[0]) => {
                    return Err(Refusal::because(format!("it is not clear who \"{word}\" is")));
                }
                Some(named) if resolved.iter().any(|other| other.span == named.span && other.lean <= 0.0) => {}
                Some(named) => {
                    let lean = if is_owner {
                        -1.0
                    } else if among(&word, "he she they") && phrase.lean != 0.3 {
                        -0.8
                    } else {
                        phrase.lean
                    };
                    resolved.push(Phrase {
                        written: named.written,
                        stems: named.stems,
                        meaning: named.meaning,
                        hits: named.hits,
                        is_owner,
                        lean,
                        ..phrase
                    });
                }
                None if is_person && !among(&word, "their they them") => resolved.push(phrase),
                None if is_value && let [thing] = &things[..] => resolved.push(Phrase {
                    written: thing.written.clone(),
                    stems: thing.stems.clone(),
                    meaning: thing.meaning.clone(),
                    hits: thing.hits.clone(),
                    ..phrase
                }),
                None if is_value && (phrase.holds.is_some() || has_own(&resolved)) => resolved.push(phrase),
                None if !has_own(&resolved)
                    && previous.is_some_and(|reading| reading.intent.target.is_some())
                    && !borrows =>
                {
                    resolved.push(phrase)
                }
                None if has_own(&resolved) && (earlier().next().is_none() || word != "ones") => {}
                None => imports = true,
            }
        }
        let optional = |phrase: &Phrase| Phrase {
            is_optional: true,
            is_negated: phrase.is_negated && phrase.is_value() && self.is_denied_of_records(phrase),
            ..phrase.clone()
        };
        let said = || remarks.iter().filter(|phrase| phrase.meaning != Meaning::Pronoun).map(optional);
        let is_plural = phrases
            .iter()
            .any(|phrase| phrase.meaning == Meaning::Pronoun && among(&phrase.written, "them those these"));
        let from_guards = |is_whole: bool| {
            guards
                .iter()
                .filter(move |phrase| {
                    phrase.meaning != Meaning::Pronoun && (is_whole && phrase.op.is_none() || self.is_name(phrase))
                })
                .map(|phrase| Phrase { is_negated: false, ..optional(phrase) })
        };
        let borrowed: Vec<Phrase> = match previous {
            Some(reading) if imports && reading.intent.target.is_none() => {
                return Err(Refusal::because("a record that the errand makes cannot be changed by it as well"));
            }
            Some(reading) if imports || borrows && !has_noun => selectors(reading),
            _ if imports
                && remarks.is_empty()
                && guards.is_empty()
                && resolved.iter().any(|phrase| phrase.meaning == Meaning::Every) =>
            {
                return Err(Refusal::because("it does not say what its pronoun stands for"));
            }
            _ if imports || borrows => said().chain(from_guards(is_plural && imports)).collect(),
            _ => Vec::new(),
        };
        let is_new = |phrase: &Phrase| resolved.iter().all(|own| own.written != phrase.written);
        Ok(borrowed.into_iter().filter(is_new).chain(resolved.iter().cloned()).collect())
    }

    /// In a condition, "it" is what the command acts on, and "she" is a person that the request names.
    pub(super) fn in_guard(
        &self,
        phrases: Vec<Phrase>,
        main: &Reading,
        command: &Command,
    ) -> Result<Vec<Phrase>, Refusal> {
        let remarks = self.phrases(&command.remarks, None);
        let mut resolved = Vec::new();
        for phrase in phrases {
            let is_person = lexicon::has("PERSON", &phrase.written.to_lowercase()) && phrase.written != "its";
            let person = remarks
                .iter()
                .chain(main.uses.iter().map(|(phrase, _)| phrase))
                .find(|other| is_person && self.is_person(other));
            match person {
                _ if phrase.meaning != Meaning::Pronoun => resolved.push(phrase),
                Some(named) => resolved.push(Phrase {
                    written: named.written.clone(),
                    stems: named.stems.clone(),
                    meaning: named.meaning.clone(),
                    hits: named.hits.clone(),
                    ..phrase
                }),
                None if main.intent.target.as_ref().is_some_and(|target| target.order.is_none()) => {
                    resolved.extend(selectors(main))
                }
                None => return Err(Refusal::because(format!("it is not clear what \"{}\" is", phrase.written))),
            }
        }
        Ok(resolved)
    }
}
