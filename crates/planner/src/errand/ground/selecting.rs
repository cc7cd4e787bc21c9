//! Puts a reading's filters together as one selection, and tells "the one" from "all".

use super::clause::{Choice, Clause, Mask, Use};
use super::rows;
use super::search::Partial;
use crate::english::among;
use crate::errand::intent::{self, Selection, Test};
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::service::Action;

impl Clause<'_> {
    pub(super) fn unsaid(
        &self,
        target: &Selection,
        partial: &Partial<'_>,
        action: Option<&Action>,
        deed: &intent::Deed,
    ) -> Vec<Test> {
        let filters = || {
            self.phrases.iter().zip(&partial.chosen).filter_map(|(phrase, choice)| {
                if let Use::Filter(test) = &choice.usage { Some((phrase, test)) } else { None }
            })
        };
        let is_named = partial.chosen.iter().any(|choice| {
            choice.usage == Use::Earlier
                || choice.identifies && choice.rows.as_ref().is_none_or(|rows| rows::count(rows) == 1)
        }) && target.is_one;
        let eligible = match (action, deed) {
            (Some(action), intent::Deed::Act(_, values)) if !is_named && !target.tests.iter().any(Test::is_given) => {
                self.eligible(action, target.kind, values, target.is_one)
            }
            _ => None,
        };
        let direction = filters().find_map(|(phrase, test)| self.direction(target.kind, test.field()?, phrase));
        let said: Vec<usize> =
            filters().filter(|(phrase, _)| !phrase.is_excepted).flat_map(|(_, test)| test.fields()).collect();
        [eligible, direction]
            .into_iter()
            .flatten()
            .filter(|test| test.fields().iter().all(|field| !said.contains(field)))
            .collect()
    }

    /// Whether "and" joins two values of a field that may hold both at once: "tagged red and blue".
    pub(super) fn is_second_of_list(&self, at: usize, kind: usize, partial: &Partial<'_>) -> bool {
        let field = |at: usize| match &partial.chosen[at].usage {
            Use::Filter(Test::OneOf(field, _) | Test::Linked(field, _)) => Some(*field),
            _ => None,
        };
        let phrase = &self.phrases[at];
        let is_about_many = || match [at - 1, at].map(|at| &partial.chosen[at].usage) {
            [Use::Filter(earlier), Use::Filter(later)] => {
                self.is_about_many(kind, later)
                    && self.of_one_record(kind, (at - 1, earlier), (at, later), false).is_none()
            }
            _ => false,
        };
        phrase.joiner == Some("and")
            && !phrase.is_excepted
            && field(at).is_some_and(|own| {
                field(at - 1) == Some(own) && (self.world.field(kind, own).is_in_list() || is_about_many())
            })
    }

    /// Whether an "or" stands between two filters. Under one "not", it says that neither holds.
    fn is_alternative(&self, first: usize, second: usize) -> Result<bool, String> {
        let (one, other) = (&self.phrases[first], &self.phrases[second]);
        let between = one.span.end..other.span.start;
        let is_or = |at: usize| self.text.word(at) == "or" && self.text.phrase("OR_BEYOND", at).is_none();
        let has_own_verb = between.clone().any(|at| self.text.phrase("FINITE", at).is_some());
        match one.is_negated && !self.text.says("NEGATION", &between) && !has_own_verb {
            _ if one.is_optional != other.is_optional || !between.clone().any(is_or) => Ok(false),
            true if !other.is_negated => {
                Err(format!("it is not clear whether the \"not\" is about \"{}\" too", other.written))
            }
            is_neither => Ok(!is_neither),
        }
    }

    pub(super) fn follows_both(&self, at: usize) -> bool {
        let start = self.phrases[at].span.start;
        self.text.before(start - usize::from(among(self.text.before(start), "a an"))) == "both"
    }

    /// With `is_question`, a plural with no filter means all the records.
    pub(super) fn selection(
        &self,
        kind: usize,
        partial: &Partial<'_>,
        is_question: bool,
        score: &mut f32,
    ) -> Result<Selection, String> {
        let label = &self.world.service.kinds[kind].label;
        let (mut tests, mut excepted, mut order): (Vec<Test>, Vec<Test>, _) = (Vec::new(), Vec::new(), None);
        let (mut left, mut is_list, mut said): (Option<Vec<bool>>, _, Vec<&Phrase>) = (None, false, Vec::new());
        let mut merged: Mask = 0;
        for (at, (phrase, choice)) in self.phrases.iter().zip(&partial.chosen).enumerate() {
            said.extend(
                (matches!(choice.usage, Use::Filter(_) | Use::Order(_)) || phrase.head == Some(kind)).then_some(phrase),
            );
            let test = match &choice.usage {
                Use::Filter(test) => test.clone(),
                Use::Order(own) if !phrase.is_excepted && !phrase.is_negated => {
                    order = Some(own.clone());
                    continue;
                }
                Use::Earlier => {
                    tests.extend(self.earlier.iter().flat_map(|earlier| earlier.tests.clone()));
                    order = self.earlier.as_ref().and_then(|earlier| earlier.order.clone());
                    continue;
                }
                Use::Order(_) => return Err(format!("\"{}\" cannot be excepted", phrase.written)),
                _ => continue,
            };
            let group = if phrase.is_excepted { &mut excepted } else { &mut tests };
            let previous = partial.chosen[..at].iter().rposition(|other| matches!(other.usage, Use::Filter(_)));
            let previous = previous.filter(|previous| self.phrases[*previous].is_excepted == phrase.is_excepted);
            let test = self.of_every_one(at, kind, test)?;
            if let Some((previous, last)) = previous.zip(group.last_mut())
                && let Some(whole) =
                    self.of_one_record(kind, (previous, last), (at, &test), merged & 1 << previous != 0)
            {
                (*last, left) = (whole, None);
                merged |= 1 << at;
                continue;
            }
            let earlier = partial.chosen[..at].iter().rfind(|other| other.usage != Use::Label);
            let is_single = |choice: &Choice| choice.rows.as_ref().is_none_or(|rows| rows::count(rows) == 1);
            let is_alike = |last: &Test| {
                matches!((last, &test), (Test::Given(_) | Test::Any(_), Test::Given(_)))
                    || last.field().is_some()
                        && last.field() == test.field()
                        && !matches!(test, Test::Number(..) | Test::Within(..))
                    || choice.identifies && earlier.is_some_and(|earlier| earlier.identifies)
            };
            let is_listed = phrase.joiner.is_some()
                || phrase.follows(",")
                || self.text.word(phrase.span.start.wrapping_sub(1)) == ",";
            let is_rival = |other: &Test| {
                other.field() == test.field()
                    && *other != test
                    && matches!(
                        (other, &test),
                        (Test::OneOf(..), Test::OneOf(..)) | (Test::Linked(..), Test::Linked(..))
                    )
            };
            let contradicts = group.iter().any(is_rival)
                && test.field().is_some_and(|field| !self.world.field(kind, field).is_in_list())
                && !self.is_two_sided(&test, group)
                && !self.is_about_many(kind, &test);
            let is_alternative = previous.map_or(Ok(false), |previous| self.is_alternative(previous, at))?;
            // In "red, large or new", the comma is an "or" too.
            let ends_row = previous.is_some_and(|previous| self.text.before(self.phrases[previous].span.start) == ",");
            if is_alternative && ends_row && group.len() > 1 && !matches!(group.last(), Some(Test::Any(_))) {
                return Err(format!("put \"or\" between all the alternatives before \"{}\"", phrase.written));
            }
            let needs_both = self.is_second_of_list(at, kind, partial) && self.follows_both(at - 1);
            match group.last_mut() {
                _ if needs_both => group.push(test),
                Some(last)
                    if is_listed && is_alike(last)
                        || is_alternative
                        || phrase.is_excepted && phrase.follows("and or") =>
                {
                    if choice.identifies
                        && !phrase.is_excepted
                        && !(is_single(choice) && earlier.is_none_or(|earlier| is_single(earlier)))
                    {
                        return Err(format!("\"{}\" and the name before it must each be one {label}", phrase.written));
                    }
                    is_list |= choice.identifies && !phrase.is_excepted;
                    *last = Test::Any(
                        [if let Test::Any(known) = last { known.clone() } else { vec![last.clone()] }, vec![test]]
                            .concat(),
                    );
                    left = None;
                    continue;
                }
                _ if contradicts => {
                    return Err(format!("\"{}\" contradicts what is said before it", phrase.written));
                }
                _ => group.push(test),
            }
            if let Some(rows) = choice.rows.as_ref().filter(|_| !phrase.is_excepted) {
                left = Some(left.map_or_else(
                    || rows.clone(),
                    |left| left.iter().zip(rows).map(|(one, other)| *one && *other).collect(),
                ));
            }
        }
        self.refuse_split_denial(kind, partial, merged)?;
        *score -= f32::from(left.is_some_and(|left| !left.contains(&true))) * 0.6;
        tests.extend((!excepted.is_empty()).then(|| Test::All(excepted).negated_if(true)));
        let chosen = || self.phrases.iter().zip(&partial.chosen);
        let is_named = chosen().any(|(phrase, choice)| choice.identifies && !phrase.is_excepted);
        let is_every = chosen().any(|(phrase, _)| {
            phrase.meaning == Meaning::Every && !phrase.is_excepted && !(is_named && phrase.is_optional)
        });
        let stand_ins = self.stand_ins(kind);
        let stands_in = |phrase: &Phrase| {
            self.object().is_some_and(|at| stand_ins & 1 << at != 0 && self.phrases[at].span == phrase.span)
        };
        let is_noun = |phrase: &Phrase| {
            (phrase.stems.last().is_some_and(|noun| self.world.service.kinds[kind].is_called(noun))
                || stands_in(phrase))
                && !phrase.is_verb
                && !phrase.is_excepted
        };
        let is_plural = if chosen().any(|(phrase, _)| is_noun(phrase)) {
            chosen().any(|(phrase, _)| is_noun(phrase) && phrase.is_plural())
        } else {
            !is_named
                && chosen().any(|(phrase, choice)| {
                    phrase.is_plural()
                        && phrase.head.is_none()
                        && !phrase.is_excepted
                        && !matches!(choice.usage, Use::Set(..) | Use::Filter(Test::Linked(..)))
                })
        };
        let is_plural = is_plural
            || self.asks_who()
            || chosen().any(|(phrase, choice)| matches!(choice.usage, Use::Answer(..)) && phrase.is_plural());
        let is_one = order.as_ref().map_or(!is_every && !is_plural && !is_list, |order| order.count == 1);
        if let Some(earlier) =
            self.earlier.as_ref().filter(|_| chosen().any(|(_, choice)| choice.usage == Use::Earlier))
        {
            return Ok(Selection { tests, order, ..earlier.clone() });
        }
        let has_owners =
            self.world.fields(kind).iter().any(|field| field.naming.is("owner") && field.values.len() != 1);
        let needs_records = if tests.iter().any(Test::is_given) {
            tests.len() > 1 || order.is_some()
        } else {
            self.world.table(kind).is_none()
        };
        if tests.is_empty()
            && order.is_none()
            && !(is_question && is_plural)
            && !(is_every && chosen().any(|(phrase, _)| is_noun(phrase) && !phrase.is_optional))
        {
            Err(format!("it does not say which {label} is meant"))
        } else if needs_records {
            Err("the records have to be read".to_owned())
        } else if order.as_ref().is_some_and(|order| order.count == 1)
            && (is_plural && !is_named && self.is_ordered_plural(kind) || self.says("each per"))
        {
            Err(format!("it does not say how many of the {label}s are meant"))
        } else if !is_one && let Some((phrase, _)) = chosen().find(|(_, choice)| choice.is_unfound) {
            Err(format!("no {label} that was read has \"{}\"", phrase.written))
        } else if !is_one
            && !is_list
            && let Some((phrase, _)) =
                chosen().find(|(phrase, _)| phrase.is_guessed && phrase.head == Some(kind) && !phrase.is_optional)
        {
            // It may be the word for only some of them.
            Err(format!(
                "it is not known whether \"{}\" means any {label}; say \"{label}s\" if it does",
                phrase.written
            ))
        } else if !is_named && has_owners && self.says("my mine") {
            Err(format!("it is not known whose {label}s \"my\" means; name the person"))
        } else {
            let span = said
                .iter()
                .filter(|phrase| !phrase.is_optional)
                .map(|phrase| phrase.span.clone())
                .reduce(|all, next| all.start.min(next.start)..all.end.max(next.end));
            let is_whole = said.iter().all(|phrase| {
                !phrase.is_optional
                    && self.text.slice(&phrase.span) == phrase.written
                    && self.parts.iter().any(|part| part.contains(&phrase.span.start))
            });
            let words = span.filter(|_| is_whole).map_or_else(
                || said.iter().map(|phrase| phrase.written.as_str()).collect::<Vec<_>>().join(" "),
                |span| {
                    self.text.text[self.text.tokens[span.start].bytes.start..self.text.tokens[span.end - 1].bytes.end]
                        .to_owned()
                },
            );
            Ok(Selection { kind, tests, order, is_one, words })
        }
    }

    /// Two things that are said of one missing record would each be denied by itself, and not together.
    fn refuse_split_denial(&self, kind: usize, partial: &Partial<'_>, merged: Mask) -> Result<(), String> {
        for (noun, phrase) in self.phrases.iter().enumerate().filter(|(at, _)| self.denied_nouns() & 1 << at != 0) {
            let is_about_it = |(at, choice): &(usize, &&Choice)| {
                matches!(choice.usage, Use::Filter(_))
                    && merged & 1 << at == 0
                    && (*at == noun || choice.explains & 1 << noun != 0)
            };
            if phrase.head != Some(kind) && partial.chosen.iter().enumerate().filter(is_about_it).count() > 1 {
                return Err(format!("only one thing can be said of the \"{}\" that is to be missing", phrase.written));
            }
        }
        Ok(())
    }

    /// Two things may be said of one linked record: "books by Woolf in French".
    fn is_two_sided(&self, test: &Test, group: &[Test]) -> bool {
        let inner = |test: &Test| if let Test::Linked(_, lookup) = test { lookup.test.field() } else { None };
        inner(test).is_some() && group.iter().all(|other| other.field() != test.field() || inner(other) != inner(test))
    }

    /// "The oldest tickets" wants a number, but "the oldest of the tickets" does not.
    fn is_ordered_plural(&self, kind: usize) -> bool {
        let order = self.phrases.iter().position(|phrase| matches!(phrase.meaning, Meaning::Order(_))).unwrap_or(0);
        let rest = self.phrases[order + 1..].iter().take_while(|next| next.lead.is_empty());
        rest.into_iter().any(|next| next.head == Some(kind) && next.is_plural())
    }
}
