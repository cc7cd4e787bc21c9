//! Whether a request means what a pattern's did, with other values. Every word of either has to be accounted for.

use planwright_core::catalog::Catalog;
use planwright_core::output::text_of;

use super::links::{Given, Rule};
use super::pattern::{Pattern, Slot, length_in};
use super::wording::Wording;
use crate::errand::naming::{closeness, is_akin};
use crate::errand::read::mentions::{Likeness, likeness};
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::{Amount, Unit};
use crate::errand::service::Action;
use crate::errand::table::{Holds, stems_of};
use crate::errand::world::World;
use crate::lexicon;
use crate::request::Kind;

const MOST_SLOTS: usize = 10;

/// A phrase of the request in a slot of the pattern.
#[derive(Clone)]
pub struct Filling {
    pub phrase: usize,
    /// As the tool or the records spell it.
    pub text: String,
    score: f32,
    /// Its form, its place or the records show that it is the same sort of thing.
    is_sure: bool,
}

pub struct Match {
    pub fillings: Vec<Filling>,
    pub are_values_sure: bool,
    /// Both name the same kinds of record.
    pub are_nouns_sure: bool,
}

pub struct Matcher<'a> {
    pub world: &'a World<'a>,
    pub catalog: &'a Catalog,
    pub pattern: &'a Pattern,
    pub asked: &'a Wording,
}

fn senses(phrase: &Phrase) -> Vec<&'static str> {
    let written = phrase.written.to_lowercase();
    lexicon::entries("DEED").filter(|(words, _)| words.join(" ") == written).map(|(_, sense)| sense).collect()
}

fn have_same_marks(one: &Phrase, other: &Phrase) -> bool {
    (one.op, one.is_negated, one.is_excepted, one.is_model)
        == (other.op, other.is_negated, other.is_excepted, other.is_model)
}

impl Matcher<'_> {
    pub fn find(&self) -> Option<Match> {
        let (taught, asked, slots) = (&self.pattern.wording, self.asked, &self.pattern.slots);
        let holding = |wording: &Wording| wording.guards.iter().map(|(_, holds)| *holds).collect::<Vec<_>>();
        let amounts = taught
            .phrases
            .iter()
            .filter(|phrase| taught.guard_of(phrase).is_none() && phrase.op.is_none() && !phrase.is_optional);
        let measure = amounts.into_iter().find_map(|phrase| {
            if let Meaning::Amount(amount) = phrase.meaning { Some((amount, phrase.follows("to"))) } else { None }
        });
        let way = |wording: &Wording| match measure {
            Some((_, true)) => None,
            Some((Amount { unit: Unit::Time(_), .. }, _)) => {
                wording.ways[0].or(wording.phrases.iter().any(|phrase| phrase.follows("by")).then_some(1.0))
            }
            Some(_) => wording.ways[1],
            None => wording.ways[1]
                .filter(|_| wording.phrases.iter().all(|phrase| phrase.lean <= 0.0 || !phrase.is_value())),
        };
        if slots.len() > MOST_SLOTS
            || holding(taught) != holding(asked)
            || taught.is_about_many() != asked.is_about_many()
            || way(taught) != way(asked)
        {
            return None;
        }
        let options: Vec<Vec<Filling>> = slots
            .iter()
            .map(|slot| (0..asked.phrases.len()).filter_map(|at| self.filling(slot, at)).collect())
            .collect();
        let mut all: Vec<Vec<Filling>> = vec![Vec::new()];
        for own in &options {
            let grow = |chosen: &Vec<Filling>| {
                own.iter()
                    .filter(|next| chosen.iter().all(|other| other.phrase != next.phrase))
                    .map(|next| [&chosen[..], std::slice::from_ref(next)].concat())
                    .collect::<Vec<_>>()
            };
            all = all.iter().flat_map(grow).take(500).collect();
        }
        let in_order = |chosen: &[Filling]| {
            (0..chosen.len()).all(|one| {
                (0..one).all(|other| {
                    (slots[one].phrase < slots[other].phrase) == (chosen[one].phrase < chosen[other].phrase)
                })
            })
        };
        let mut whole: Vec<(f32, Match)> = all
            .into_iter()
            .filter_map(|fillings| {
                let (are_nouns_sure, are_values_sure) =
                    (self.frames_agree(&fillings)?, fillings.iter().all(|filling| filling.is_sure));
                let is_list = fillings.iter().any(|filling| asked.phrases[filling.phrase].joiner.is_some());
                Some((
                    fillings.iter().map(|filling| filling.score).sum::<f32>()
                        + f32::from(is_list && in_order(&fillings)),
                    Match { fillings, are_values_sure, are_nouns_sure },
                ))
            })
            .collect();
        whole.sort_by(|left, right| right.0.total_cmp(&left.0));
        let is_clear = whole.get(1).is_none_or(|(next, _)| whole[0].0 - next >= 0.5);
        whole.into_iter().next().filter(|_| is_clear).map(|(_, found)| found)
    }

    fn filling(&self, slot: &Slot, at: usize) -> Option<Filling> {
        let (taught, asked) = (&self.pattern.wording, self.asked);
        let (old, new) = (&taught.phrases[slot.phrase], &asked.phrases[at]);
        let is_placed = !old.is_optional && !new.is_optional;
        let is_opposed = is_placed && (old.lean >= 0.9 && new.lean <= -0.9 || old.lean <= -0.9 && new.lean >= 0.9);
        // A remark's name stands for a pronoun, and no pronoun describes a noun.
        let is_misplaced = old.is_optional != new.is_optional
            && [old, new].iter().any(|one| !one.is_optional && one.is_modifier && !one.is_owner);
        let is_frame = !old.written.eq_ignore_ascii_case(&new.written)
            && !new.is_value()
            && taught.phrases.iter().any(|own| own.written.eq_ignore_ascii_case(&new.written) && own.is_optional);
        if new.is_verb
            || is_opposed
            || is_misplaced
            || is_frame
            || !have_same_marks(old, new)
            || taught.guard_of(old) != asked.guard_of(new) && is_placed
        {
            return None;
        }
        let has_same_cue = old.lead.last() == new.lead.last() && old.is_owner == new.is_owner;
        let score = 2.0 * old.lean * new.lean + 0.6 * f32::from(has_same_cue && is_placed) - f32::from(new.is_optional)
            + self.shared_labels(slot.phrase, at)
            + f32::from(self.have_same_neighbours(old, new));
        let filling =
            |text: String, is_sure: bool, more: f32| Some(Filling { phrase: at, text, score: score + more, is_sure });
        match (&old.meaning, &new.meaning) {
            _ if matches!(slot.links[0].rule, Rule::Text(_)) => {
                self.text(slot, old, new).and_then(|(text, is_sure, more)| filling(text, is_sure, more))
            }
            (Meaning::Amount(one), Meaning::Amount(other)) => {
                let is_alike = std::mem::discriminant(&one.unit) == std::mem::discriminant(&other.unit)
                    || [one.unit, other.unit].iter().all(|unit| matches!(unit, Unit::None | Unit::Money));
                let is_goal = |phrase: &Phrase| phrase.lead.last().is_some_and(|word| word == "to");
                let is_relative = |phrase: &Phrase, wording: &Wording| {
                    !is_goal(phrase) && (phrase.follows("by") || wording.ways[1].is_some())
                };
                filling(String::new(), true, 0.0).filter(|_| {
                    is_alike
                        && (old.op.is_some()
                            || one.seconds().is_some()
                            || is_relative(old, taught) == is_relative(new, asked))
                })
            }
            (Meaning::Time(one), Meaning::Time(other)) => {
                let shape = |when: &crate::errand::read::times::When| {
                    let period = when.on(slot.side);
                    let kind = |bound: Option<crate::errand::read::times::Bound>| {
                        bound.map(|bound| std::mem::discriminant(&bound))
                    };
                    let has_both = [false, true].iter().all(|end| {
                        slot.links
                            .iter()
                            .any(|link| matches!(link.rule, Rule::Time { from_end, .. } if from_end == *end))
                    });
                    (kind(period.from), kind(period.until), period.clock.is_some(), has_both || period.day.is_some())
                };
                filling(String::new(), true, 0.0).filter(|_| shape(one) == shape(other))
            }
            _ => None,
        }
    }

    fn have_same_neighbours(&self, old: &Phrase, new: &Phrase) -> bool {
        let (taught, asked) = (&self.pattern.wording.text, &self.asked.text);
        taught.before(old.span.start) == asked.before(new.span.start)
            && taught.word(old.span.end) == asked.word(new.span.end)
            && old.is_owner == new.is_owner
    }

    /// Whether two plain verbs ask for the same. To cancel is to delete only where nothing else cancels.
    fn have_same_sense(&self, one: &Phrase, other: &Phrase) -> bool {
        let (own, theirs, names) = (senses(one), senses(other), &self.pattern.names);
        let is_removal = names.iter().any(|name| is_akin(name, "cancelled") || name == "delet");
        let removes = |senses: &[&str]| {
            senses.iter().all(|sense| *sense == "remove" || *sense == "cancel")
                || senses.contains(&"remove") && is_removal
        };
        let cancels = |action: &Action| {
            is_akin(&action.verb, "cancelled") || action.args.iter().any(|arg| arg.naming.is("state"))
        };
        match (removes(&own), removes(&theirs)) {
            (true, true) => {
                own.contains(&"cancel") == theirs.contains(&"cancel") || !self.world.service.actions.iter().any(cancels)
            }
            (false, false) => own.iter().any(|sense| theirs.contains(sense)),
            _ => false,
        }
    }

    /// Values of one sort are told apart by the word before them.
    fn shared_labels(&self, old: usize, new: usize) -> f32 {
        let before = |wording: &Wording, at: usize| {
            at.checked_sub(1)
                .map(|at| wording.phrases[at].clone())
                .filter(|word| word.meaning == Meaning::Word && !word.is_value() && !word.is_verb)
        };
        before(&self.pattern.wording, old)
            .zip(before(self.asked, new))
            .map_or(0.0, |(one, other)| closeness(&one.stems[0], &other.stems))
    }

    /// The text for a slot, whether it surely belongs there, and how well it fits.
    fn text(&self, slot: &Slot, old: &Phrase, new: &Phrase) -> Option<(String, bool, f32)> {
        let (one, other) = (&self.pattern.wording.text.tokens[old.span.start], &self.asked.text.tokens[new.span.start]);
        let is_same = old.written.eq_ignore_ascii_case(&new.written);
        let is_name = new.meaning == Meaning::Text
            || new.meaning == Meaning::Word
                && new.head.is_none()
                && (new.is_value() || !self.world.is_known(&new.stems[0]))
            || matches!(new.meaning, Meaning::State(_)) && new.is_exact()
            || self.world.is_choice(&new.stems);
        if !is_name && !is_same
            || old.holds != new.holds
            || old.joiner == Some("or") && new.joiner != Some("or")
            || new.joiner == Some("or") && old.joiner != Some("or")
        {
            return None;
        }
        let choices = slot.links.iter().filter(|link| link.bytes.is_none()).find_map(|link| {
            let (step, place) = self.pattern.sites[link.site].pointer[1..].split_once("/args")?;
            let tool = self.catalog.get(self.pattern.steps[step.parse::<usize>().ok()?]["tool"].as_str()?)?;
            Some(tool.input().at(place).ok()?.choices().into_iter().cloned().collect::<Vec<_>>())
                .filter(|choices| !choices.is_empty())
        });
        if let Some(choices) = choices {
            let said = stems_of(&new.written.as_str().into());
            return choices
                .iter()
                .find(|choice| likeness(&said, &stems_of(choice), false) == Some(Likeness::Whole))
                .map(|choice| (text_of(choice).into_owned(), true, 2.0));
        }
        let is_free =
            old.names.is_some() || one.is_quoted && (old.lean > 0.0 || !old.is_exact() || old.holds.is_some());
        let best =
            old.hits.iter().map(|hit| hit.likeness).reduce(|left, right| if left > right { left } else { right });
        let shared = new.hits.iter().find(|hit| {
            old.hits.iter().any(|own| (own.kind, own.field) == (hit.kind, hit.field) && Some(own.likeness) == best)
        });
        let outline = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "").to_lowercase();
        let has_same_form = (one.kind == other.kind
            || one.is_quoted != other.is_quoted && [one.kind, other.kind].contains(&Kind::Text))
            && (one.kind != Kind::Symbol || outline(&one.text) == outline(&other.text) || !one.text.contains('-'));
        match shared {
            _ if is_free => (new.meaning == Meaning::Text).then(|| {
                (new.written.clone(), other.is_quoted || new.names.is_some(), f32::from(old.names == new.names))
            }),
            Some(hit) => {
                let is_own_spelling = hit.values.len() == 1
                    && (hit.likeness == Likeness::Whole || best == Some(Likeness::Whole))
                    && self.world.field(hit.kind, hit.field).holds != Holds::Address;
                let is_clear = is_own_spelling || self.world.field(hit.kind, hit.field).holds == Holds::Name;
                is_clear.then(|| {
                    (
                        if is_own_spelling { text_of(&hit.values[0]).into_owned() } else { new.written.clone() },
                        true,
                        2.0,
                    )
                })
            }
            None if !old.hits.is_empty() && old.holds.is_none()
                || !has_same_form
                || new.is_exact() && old.holds.is_none() =>
            {
                None
            }
            None => {
                let is_marked = other.kind != Kind::Word || is_same;
                let is_cued = old.is_owner && new.is_owner
                    || self.have_same_neighbours(old, new) && (old.span.len() > 1 || new.span.len() == 1)
                    || new.lead.last().is_some_and(|cue| crate::english::among(cue, "with from to for"))
                        && (old.is_optional || old.lead.last() == new.lead.last())
                        && new.span.len() <= 2;
                let is_read = self.world.has_records();
                // Only a search shows that a word is a name, and not a state that the filter would never find.
                let is_searched = slot.links.iter().any(|link| {
                    self.pattern.sites[link.site]
                        .pointer
                        .split('/')
                        .nth(3)
                        .is_none_or(|name| lexicon::has("TEXT_ARGUMENT", name))
                        || self.pattern.sites[link.site].pointer.contains("/for_each")
                });
                let is_name = new.meaning == Meaning::Text && (old.meaning == Meaning::Text || is_searched);
                let text = new.written.strip_suffix('s').filter(|_| slot.is_singular).unwrap_or(&new.written);
                Some((
                    text.to_owned(),
                    is_marked
                        || is_cued && is_searched
                        || is_name && (old.is_owner == new.is_owner) && (!is_read || old.hits.is_empty()),
                    0.0,
                ))
            }
        }
    }

    /// `None` if a word of either request has nothing to answer it. True if even their nouns and verbs agree.
    fn frames_agree(&self, fillings: &[Filling]) -> Option<bool> {
        let (pattern, taught) = (self.pattern, &self.pattern.wording);
        let rest = |wording: &'_ Wording, is_used: &dyn Fn(usize) -> bool| -> Vec<Phrase> {
            let counts = |(at, phrase): &(usize, &Phrase)| {
                !is_used(*at)
                    && !matches!(phrase.meaning, Meaning::Every | Meaning::Pronoun)
                    && !lexicon::has("LIGHT", &phrase.written)
            };
            wording.phrases.iter().enumerate().filter(counts).map(|(_, phrase)| phrase.clone()).collect()
        };
        let old = rest(taught, &|at| pattern.slots.iter().any(|slot| slot.phrase == at));
        let new = rest(self.asked, &|at| fillings.iter().any(|filling| filling.phrase == at));
        let is_plain_verb = |phrase: &Phrase| !senses(phrase).is_empty();
        let is_alike = |one: &Phrase, other: &Phrase| {
            have_same_marks(one, other)
                && match (&one.meaning, &other.meaning) {
                    (Meaning::Word | Meaning::Text, Meaning::Word | Meaning::Text)
                        if one.is_verb && other.is_verb && is_plain_verb(one) && is_plain_verb(other) =>
                    {
                        self.have_same_sense(one, other)
                    }
                    // A name that the plan did not use as it stands may have meant anything, so it must stand as it did.
                    (Meaning::Text, Meaning::Text) => {
                        one.written == other.written && one.lead.last() == other.lead.last()
                    }
                    (Meaning::Word | Meaning::Text, Meaning::Word | Meaning::Text) => {
                        one.head.is_some() && one.head == other.head
                            || one.stems.len() == other.stems.len()
                                && one.stems.iter().all(|word| closeness(word, &other.stems) > 0.0)
                    }
                    (Meaning::Order(left), Meaning::Order(right)) => {
                        left == right || [left, right].iter().all(|order| crate::english::among(order, "last newest"))
                    }
                    (Meaning::Time(_), Meaning::Time(_)) => one.written.eq_ignore_ascii_case(&other.written),
                    (left, right) => left == right,
                }
        };
        // A word that only names what the plan uses anyway may be said or not.
        let is_spare = |phrase: &Phrase| {
            let is_word = phrase.meaning == Meaning::Word
                && (phrase.is_verb || self.world.is_label(&phrase.stems[0]) || !self.world.is_choice(&phrase.stems))
                && !phrase.is_negated
                && phrase.op.is_none()
                && !phrase.is_excepted;
            let is_named = phrase.stems.iter().all(|word| closeness(word, &pattern.names) > 0.0)
                || phrase.head.is_some_and(|kind| {
                    self.world.service.kinds[kind].noun.iter().all(|noun| pattern.names.contains(noun))
                });
            let is_described = phrase.stems.iter().all(|word| pattern.described.contains(word))
                && !phrase.is_value()
                && phrase.head.is_none();
            let narrows =
                phrase.lean <= -1.0 && phrase.head.is_none() && (phrase.is_exact() || phrase.written.ends_with("ed"));
            let written = phrase.written.to_lowercase();
            let is_way = lexicon::has("WAY", &written)
                || lexicon::has("WAY_OF_VERB", &written) && phrase.is_verb && !senses(phrase).contains(&"remove");
            let is_harmless_verb = phrase.is_verb
                && senses(phrase).contains(&"change")
                && !senses(phrase).contains(&"remove")
                && old.iter().filter(|verb| verb.is_verb).all(|verb| senses(verb).contains(&"change"));
            phrase.is_optional
                && !(self.asked.is_about_many()
                    && (phrase.is_exact() || phrase.op.is_some() || phrase.lean <= -1.0 && !phrase.is_negated))
                || is_word
                    && !narrows
                    && (is_named && !phrase.is_verb
                        || is_described && phrase.lean > -1.0 && !phrase.is_verb
                        || is_way
                        || is_harmless_verb)
        };
        let names_tool =
            |verb: &Phrase| verb.is_verb && !is_plain_verb(verb) && closeness(&verb.stems[0], &pattern.names) > 0.0;
        let has_tool_verb = new.iter().any(names_tool);
        let is_answered = |phrase: &Phrase, others: &[Phrase]| others.iter().any(|other| is_alike(phrase, other));
        // A bare number or text could go anywhere, so the word that said where has to be said again.
        let has_bare_value = pattern.slots.iter().any(|slot| {
            matches!(taught.phrases[slot.phrase].meaning, Meaning::Amount(Amount { unit: Unit::None, .. }))
        });
        let is_needed = |phrase: &Phrase| {
            has_bare_value
                && !phrase.is_verb
                && phrase.head.is_none()
                && self.world.is_known(&phrase.stems[0])
                && !lexicon::has("WAY", &phrase.written)
        };
        // A remark that gives one value of the plan may give others.
        let is_told = fillings.iter().any(|filling| self.asked.phrases[filling.phrase].is_optional);
        let is_more = |phrase: &Phrase| {
            is_told
                && phrase.is_optional
                && (self.world.is_choice(&phrase.stems)
                    || matches!(phrase.meaning, Meaning::Amount(_))
                    || matches!(phrase.meaning, Meaning::Time(_)) && !phrase.follows("is are"))
        };
        let is_whole = old.iter().all(|phrase| {
            is_answered(phrase, &new)
                || is_spare(phrase) && !is_needed(phrase)
                || phrase.is_optional
                || phrase.is_verb && has_tool_verb && is_plain_verb(phrase)
        }) && new
            .iter()
            .all(|phrase| is_answered(phrase, &old) || is_spare(phrase) && !is_more(phrase) || names_tool(phrase));
        let nouns = |phrases: &[Phrase], others: &[Phrase]| {
            phrases
                .iter()
                .filter(|phrase| phrase.head.is_some() && !phrase.is_optional)
                .all(|phrase| is_answered(phrase, others))
        };
        // A word that only the lesson knows says as much of the kind as a noun does.
        let is_own_word = |phrase: &Phrase| {
            !phrase.is_optional
                && !is_plain_verb(phrase)
                && phrase.meaning == Meaning::Word
                && !self.world.is_known(&phrase.stems[0])
        };
        let has_noun =
            old.iter().any(|phrase| phrase.head.is_some() || is_own_word(phrase)) || self.world.service.kinds.len() < 2;
        is_whole.then(|| has_noun && nouns(&old, &new) && nouns(&new, &old))
    }

    pub fn given<'g>(&self, slot: &Slot, filling: &'g Filling, rule: &Rule) -> Given<'g> {
        let phrase = &self.asked.phrases[filling.phrase];
        match (rule, &phrase.meaning) {
            (Rule::Text(_), _) => Given::Text(&filling.text),
            (Rule::Time { .. }, Meaning::Time(when)) => Given::Period(when.on(slot.side)),
            _ => length_in(&self.asked.text, phrase).map_or(Given::Text(""), Given::Amount),
        }
    }
}
