//! Finds the uses of a clause's phrases that fit together best, and refuses any that leave a word unused.

use planwright_core::compare::Op;
use planwright_core::pointer;
use planwright_core::text::quoted_list;

use super::clause::{Choice, Clause, Mask, Use};
use super::rows;
use crate::english::{among, terms};
use crate::errand::intent::{self, Intent, NewValue, Selection, Test};
use crate::errand::naming::closeness;
use crate::errand::read::phrases::{Meaning, Phrase};
use crate::errand::read::{Amount, Unit};
use crate::errand::service::{Action, Deed};

const BEAM: usize = 96;
const MOST_CHOICES: usize = 6;
/// For each word that a reading accounts for, so that a word is a label where it can be.
const LABEL: f32 = 1.0;

/// What a clause is read as asking for.
#[derive(Clone, Copy)]
pub enum Aim {
    /// A position in the world's actions.
    Act(usize),
    Show(usize),
    /// A condition on records of a kind.
    Test(usize),
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub intent: Intent,
    pub score: f32,
    pub count: Option<(Op, f64)>,
    /// It looks for words that no record that was read has.
    pub has_unfound: bool,
    /// Each phrase with its use.
    pub uses: Vec<(Phrase, Use)>,
}

/// Why the most promising reading was not taken.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: String,
    pub score: f32,
    /// It made sense of every word, so a much worse reading is not what was meant.
    pub is_whole: bool,
}

impl Refusal {
    pub fn because(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), score: f32::MIN, is_whole: false }
    }
}

#[derive(Clone)]
struct Partial<'c> {
    chosen: Vec<&'c Choice>,
    score: f32,
    explained: Mask,
}

impl Clause<'_> {
    fn choices(&self, at: usize, aim: Aim, action: Option<&Action>, kind: Option<usize>) -> Vec<Choice> {
        let phrase = &self.phrases[at];
        // "To Ben" and "as done" say what is to be, and never select.
        let is_goal = phrase.lean >= 1.0 && !phrase.is_optional && !phrase.follows("get gets take takes have") && action.is_some_and(|action| action.deed != Deed::Other || !phrase.follows("to"));
        let mut found: Vec<Choice> = kind.filter(|_| !phrase.is_model && !is_goal).map(|kind| self.filters(at, kind)).unwrap_or_default();
        if let Some(action) = action.filter(|action| action.deed == Deed::Other && phrase.lean > 0.0) {
            found.retain(|_| closeness(&phrase.stems[0], std::slice::from_ref(&action.verb)) == 0.0);
        }
        let is_earlier = phrase.meaning == Meaning::Pronoun && self.earlier.as_ref().is_some_and(|earlier| Some(earlier.kind) == kind);
        found.extend(is_earlier.then(|| Choice::new(Use::Earlier, 4.0, 0)));
        if let Some((arg, kind)) = action.and_then(|action| Some((&action.args[action.subject?], action.kind?))) {
            let given = self.given_key(at, arg, kind).filter(|_| !phrase.is_model);
            found.extend(given.map(|key| Choice { identifies: true, ..Choice::new(Use::Filter(Test::Given(key)), 3.0, 0) }));
        }
        found.extend(action.map(|action| self.changes(at, action)).unwrap_or_default());
        if let (Aim::Test(kind), Meaning::Amount(Amount { value, unit: Unit::None })) = (aim, &phrase.meaning) {
            let noun = self.phrases[at + 1..].iter().take_while(|next| next.lead.is_empty() || next.follows("of")).any(|next| next.head == Some(kind) || next.head.is_some() && self.stand_ins(kind) != 0);
            found.extend(noun.then(|| Choice::new(Use::Count(phrase.op.unwrap_or(Op::Equal), *value), 6.0, 0)));
        }
        found.sort_by(|left, right| right.score.total_cmp(&left.score));
        found.truncate(MOST_CHOICES);
        found.push(Choice::new(Use::Label, 0.0, 0));
        found
    }

    fn can_join(&self, at: usize, choice: &Choice, partial: &Partial<'_>, action: Option<&Action>) -> bool {
        let is_joined = self.phrases[at].joiner.is_some();
        // "Ana and Ben" have one role.
        let partner = partial.chosen.last().filter(|_| is_joined && self.phrases[at - 1].meaning == self.phrases[at].meaning);
        let is_split = partner.is_some_and(|other| matches!((&choice.usage, &other.usage), (Use::Set(..), Use::Filter(_)) | (Use::Filter(_), Use::Set(..))));
        !is_split && partial.chosen.iter().all(|other| match (&choice.usage, &other.usage) {
            (Use::Set(arg, _), Use::Set(taken, _)) if arg == taken => {
                let can_repeat = |action: &Action| (action.args[*arg].slot.is_list || action.deed != Deed::Update) && !action.args[*arg].slot.pointer.contains("/0/");
                is_joined && action.is_some_and(can_repeat)
            }
            (Use::Order(_), Use::Order(_)) | (Use::Count(..), Use::Count(..)) => false,
            _ => true,
        })
    }

    /// The readings for one aim, and why the best one that is not among them was refused.
    pub fn read_as(&self, aim: Aim) -> (Vec<Reading>, Option<Refusal>) {
        let action = if let Aim::Act(at) = aim { Some(&self.world.actions[at]) } else { None };
        let (kind, (score, explained)) = match (aim, action) {
            (_, Some(action)) => match self.asks_for(action) {
                Some(fit) => (action.kind.filter(|_| action.subject.is_some()), fit),
                None => return (Vec::new(), None),
            },
            (Aim::Show(kind) | Aim::Test(kind), _) => (Some(kind), (0.0, self.mask(|word| word.is_verb || word.head == Some(kind) || word.meaning == Meaning::Word && word.stems.iter().all(|stem| self.world.service.kinds[kind].is_called(stem))))),
            (Aim::Act(_), None) => return (Vec::new(), None),
        };
        let stand_ins = kind.filter(|_| action.is_none_or(|action| action.deed == Deed::Other) && !matches!(aim, Aim::Show(_))).map_or(0, |kind| self.stand_ins(kind));
        let (score, explained) = (score - 0.8 * f32::from(stand_ins != 0), explained | stand_ins | kind.map_or(0, |kind| self.places(kind)));
        let choices: Vec<Vec<Choice>> = (0..self.phrases.len()).map(|at| self.choices(at, aim, action, kind)).collect();
        let explained = explained | self.mask(|word| word.meaning == Meaning::Every || crate::lexicon::has("LIGHT", &word.written) && !word.is_negated);
        let possible = choices.iter().flatten().fold(explained, |mask, choice| mask | choice.explains);
        let mut beam = vec![Partial { chosen: Vec::new(), score, explained }];
        for (at, own) in choices.iter().enumerate() {
            let hope = match () {
                () if possible & 1 << at != 0 => LABEL,
                () if self.phrases[at].is_optional => 0.0,
                () => -4.0,
            };
            let grow = |partial: &Partial<'_>, choice: &Choice| partial.score + if choice.usage == Use::Label { hope } else { choice.score };
            let mut next: Vec<Partial<'_>> = Vec::new();
            for partial in &beam {
                let fitting = own.iter().filter(|choice| self.can_join(at, choice, partial, action));
                next.extend(fitting.map(|choice| Partial { chosen: [&partial.chosen[..], &[choice]].concat(), score: grow(partial, choice), explained: partial.explained | choice.explains }));
            }
            next.sort_by(|left, right| right.score.total_cmp(&left.score));
            next.truncate(BEAM);
            beam = next;
        }
        let (mut readings, mut refusal) = (Vec::new(), None::<Refusal>);
        for partial in &beam {
            match self.finish(partial, score, aim, action, kind) {
                Ok(reading) => readings.push(reading),
                Err(other) => refusal = Some(refusal.filter(|known| known.score >= other.score).unwrap_or(other)),
            }
        }
        (readings, refusal)
    }

    fn finish(&self, partial: &Partial<'_>, fit: f32, aim: Aim, action: Option<&Action>, kind: Option<usize>) -> Result<Reading, Refusal> {
        let used = || self.phrases.iter().zip(&partial.chosen).enumerate().map(|(at, (phrase, choice))| (at, phrase, *choice));
        let labels = || used().filter(|(.., choice)| choice.usage == Use::Label);
        let is_explained = |at: usize| partial.explained & 1 << at != 0;
        let mut score = fit + used().map(|(.., choice)| choice.score).sum::<f32>();
        score += labels().filter(|(at, ..)| is_explained(*at)).map(|(_, phrase, _)| if phrase.is_optional { 0.3 } else { LABEL }).sum::<f32>();
        score -= self.strain(partial);
        // Records that are reached only through others, and never called by their noun, are seldom the ones meant.
        let is_direct = |choice: &&Choice| matches!(&choice.usage, Use::Filter(test) if !matches!(test, Test::Linked(..))) || matches!(choice.usage, Use::Earlier | Use::Order(_));
        let is_far = action.is_some_and(|action| action.deed != Deed::Other) && kind.is_some_and(|kind| self.nouns(0, kind).1 == 0) && !partial.chosen.iter().any(is_direct);
        score -= 1.5 * f32::from(is_far);
        if let Some(noun) = action.and_then(|action| self.other_object(action, partial)) {
            return Err(Refusal { score: score - 6.0, ..Refusal::because(format!("no tool does that to a {noun}")) });
        }
        let target = kind.map(|kind| self.selection(kind, partial, &mut score));
        let is_many = target.as_ref().is_some_and(|target| target.as_ref().is_ok_and(|target| !target.is_one));
        // What a remark says of many records may narrow them down, so it cannot be passed over.
        let is_needed = |phrase: &Phrase| !phrase.is_optional || is_many && (phrase.is_exact() && phrase.lean < 0.0 || phrase.op.is_some() || phrase.lean <= -1.0 && phrase.meaning != Meaning::Pronoun && !phrase.is_negated);
        let unused: Vec<&Phrase> = labels().filter(|(at, phrase, _)| !is_explained(*at) && is_needed(phrase)).map(|(_, phrase, _)| phrase).collect();
        let refusal = |reason: String, score: f32| Refusal { reason, score, is_whole: false };
        if !unused.is_empty() {
            let words = quoted_list(unused.iter().map(|phrase| phrase.written.as_str()));
            let words = if std::env::var_os("HF_DBG").is_some() { unused.iter().map(|p| format!("<{}>", match &p.meaning { _ if p.is_verb => format!("verb known={} deed={}", self.world.is_known(&p.stems[0]), crate::lexicon::has("DEED", &p.written.to_lowercase())), _ if p.head.is_some() => "head".into(), Meaning::Word if p.is_value() => format!("value goal={}", p.lean > 0.0), Meaning::Word => format!("word {} mod={} form={}", if self.world.is_label(&p.stems[0]) {"label"} else if self.world.is_known(&p.stems[0]) {"known"} else {"unknown"}, p.is_modifier, if p.written.ends_with("ed") || p.written.ends_with("ing") {"participle"} else {"plain"}), m => format!("{} goal={} hits={}", format!("{m:?}").split('(').next().unwrap_or_default(), p.lean > 0.0, !p.hits.is_empty()) })).collect::<String>() } else { words }; // DBG
            return Err(refusal(format!("nothing in the tools or the records that were read accounts for {words}"), score - 4.0 * unused.len() as f32));
        }
        let mut target = target.transpose().map_err(|reason| refusal(reason, score - 3.0))?;
        let deed = match (aim, action) {
            (Aim::Act(at), Some(action)) => intent::Deed::Act(at, self.values(action, partial, target.as_ref(), &mut score).map_err(|reason| refusal(reason, score - 3.0))?),
            _ => intent::Deed::Show,
        };
        if let Some(target) = &mut target {
            target.tests.extend(self.unsaid(target, partial, action, &deed));
        }
        if let Some(doubt) = used().find_map(|(.., choice)| choice.doubt.clone()) {
            return Err(Refusal { is_whole: true, ..refusal(doubt, score + 1.0) });
        }
        let count = used().find_map(|(.., choice)| if let Use::Count(op, count) = choice.usage { Some((op, count)) } else { None });
        let words = self.parts.iter().map(|part| self.text.slice(part)).collect::<Vec<_>>().join(", ");
        let uses = used().map(|(_, phrase, choice)| (phrase.clone(), choice.usage.clone())).collect();
        Ok(Reading { intent: Intent { deed, target, guards: Vec::new(), words }, score, count, has_unfound: partial.chosen.iter().any(|choice| choice.is_unfound), uses })
    }

    /// The words for where a kind's records are kept, as its tools' names and descriptions have them.
    fn places(&self, kind: usize) -> Mask {
        let service = self.world.service;
        let making = service.actions.iter().filter(|action| action.kind == Some(kind) && action.subject.is_none()).flat_map(|action| action.about.iter().take(3));
        let names = service.kinds[kind].listers.iter().flat_map(|lister| terms(&lister.tool.name));
        let about: Vec<String> = service.kinds[kind].about.iter().chain(making).cloned().chain(names).chain(terms("system database app")).collect();
        self.mask(|word| matches!(word.meaning, Meaning::Word | Meaning::Text) && word.hits.is_empty() && !word.is_modifier && word.head.is_none() && word.follows("in on from off") && word.follows("the my our") && word.stems.iter().all(|stem| about.contains(stem)))
    }

    /// What a reading has gained by using a word twice, or by narrowing down a record that is already named.
    fn strain(&self, partial: &Partial<'_>) -> f32 {
        let is_named = partial.chosen.iter().zip(&self.phrases).any(|(choice, phrase)| choice.identifies && !phrase.is_excepted && choice.rows.as_ref().is_some_and(|rows| rows::count(rows) == 1));
        let of = |(at, choice): (usize, &&Choice)| {
            let (phrase, is_filter) = (&self.phrases[at], matches!(choice.usage, Use::Filter(_)));
            let is_label = partial.chosen.iter().enumerate().any(|(other, choice)| other != at && choice.explains & 1 << at != 0);
            match () {
                () if is_filter && is_label => if phrase.is_exact() { 1.0 } else { 2.5 },
                () if is_filter && is_named && !choice.identifies && phrase.lean > -1.0 => (choice.score - if phrase.is_optional { -0.6 } else { 1.2 }).max(0.0),
                () => 0.0,
            }
        };
        partial.chosen.iter().enumerate().map(of).sum()
    }

    /// The noun that the verb governs, if the action is about something else: no ticket is deleted for "delete the user".
    fn other_object(&self, action: &Action, partial: &Partial<'_>) -> Option<&str> {
        let at = self.object()?;
        let (head, own) = (self.phrases[at].head?, action.kind?);
        let about = &self.world.service.kinds[head];
        let is_said = action.subject.is_none() && self.phrases.iter().any(|phrase| phrase.head == Some(own)) || self.phrases[at].stems.iter().all(|word| self.world.service.kinds[own].is_called(word));
        let is_set = partial.chosen.iter().any(|choice| matches!(choice.usage, Use::Set(..)) && choice.explains & 1 << at != 0);
        let is_in_name = action.object.iter().any(|word| about.is_called(word));
        let stands_in = action.deed == Deed::Other && self.stand_ins(own) & 1 << at != 0;
        (!is_said && !is_set && !is_in_name && !stands_in).then_some(&about.label)
    }

    fn unsaid(&self, target: &Selection, partial: &Partial<'_>, action: Option<&Action>, deed: &intent::Deed) -> Vec<Test> {
        let filters = || self.phrases.iter().zip(&partial.chosen).filter_map(|(phrase, choice)| if let Use::Filter(test) = &choice.usage { Some((phrase, test)) } else { None });
        let is_named = partial.chosen.iter().any(|choice| choice.usage == Use::Earlier || choice.identifies && choice.rows.as_ref().is_none_or(|rows| rows::count(rows) == 1)) && target.is_one;
        let eligible = match (action, deed) {
            (Some(action), intent::Deed::Act(_, values)) if !is_named && !target.tests.iter().any(is_given) => self.eligible(action, target.kind, values, target.is_one),
            _ => None,
        };
        let direction = filters().find_map(|(phrase, test)| self.direction(target.kind, test.field()?, phrase));
        let said: Vec<usize> = filters().filter(|(phrase, _)| !phrase.is_excepted).flat_map(|(_, test)| test.fields()).collect();
        [eligible, direction].into_iter().flatten().filter(|test| test.fields().iter().all(|field| !said.contains(field))).collect()
    }

    fn selection(&self, kind: usize, partial: &Partial<'_>, score: &mut f32) -> Result<Selection, String> {
        let label = &self.world.service.kinds[kind].label;
        let (mut tests, mut excepted, mut order): (Vec<Test>, Vec<Test>, _) = (Vec::new(), Vec::new(), None);
        let (mut left, mut is_list, mut said): (Option<Vec<bool>>, _, Vec<&Phrase>) = (None, false, Vec::new());
        for (at, (phrase, choice)) in self.phrases.iter().zip(&partial.chosen).enumerate() {
            said.extend((matches!(choice.usage, Use::Filter(_) | Use::Order(_)) || phrase.head == Some(kind)).then_some(phrase));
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
            let earlier = partial.chosen[..at].iter().rfind(|other| other.usage != Use::Label);
            let is_single = |choice: &Choice| choice.rows.as_ref().is_none_or(|rows| rows::count(rows) == 1);
            let is_alike = |last: &Test| matches!((last, &test), (Test::Given(_) | Test::Any(_), Test::Given(_))) || last.field().is_some() && last.field() == test.field() && !matches!(test, Test::Number(..) | Test::Within(..)) || choice.identifies && earlier.is_some_and(|earlier| earlier.identifies);
            let is_listed = phrase.joiner.is_some() || phrase.follows(",") || self.text.word(phrase.span.start.wrapping_sub(1)) == ",";
            let is_rival = |other: &Test| other.field() == test.field() && *other != test && matches!((other, &test), (Test::OneOf(..), Test::OneOf(..)) | (Test::Linked(..), Test::Linked(..)));
            let contradicts = group.iter().any(is_rival) && test.field().is_some_and(|field| !self.world.field(kind, field).is_in_list()) && !self.is_two_sided(&test, group);
            match group.last_mut() {
                Some(last) if is_listed && is_alike(last) || phrase.joiner == Some("or") && !phrase.is_negated || phrase.is_excepted && phrase.follows("and or") => {
                    if choice.identifies && !phrase.is_excepted && !(is_single(choice) && earlier.is_none_or(|earlier| is_single(earlier))) {
                        return Err(format!("\"{}\" and the name before it must each be one {label}", phrase.written));
                    }
                    is_list |= choice.identifies && !phrase.is_excepted;
                    *last = Test::Any([if let Test::Any(known) = last { known.clone() } else { vec![last.clone()] }, vec![test]].concat());
                    left = None;
                    continue;
                }
                _ if contradicts => {
                    return Err(format!("\"{}\" contradicts what is said before it", phrase.written));
                }
                _ => group.push(test),
            }
            if let Some(rows) = choice.rows.as_ref().filter(|_| !phrase.is_excepted) {
                left = Some(left.map_or_else(|| rows.clone(), |left| left.iter().zip(rows).map(|(one, other)| *one && *other).collect()));
            }
        }
        *score -= f32::from(left.is_some_and(|left| !left.contains(&true))) * 0.6;
        tests.extend((!excepted.is_empty()).then(|| Test::All(excepted).negated_if(true)));
        let chosen = || self.phrases.iter().zip(&partial.chosen);
        let is_named = chosen().any(|(phrase, choice)| choice.identifies && !phrase.is_excepted);
        let is_every = chosen().any(|(phrase, _)| phrase.meaning == Meaning::Every && !phrase.is_excepted && !(is_named && phrase.is_optional));
        let stand_ins = self.stand_ins(kind);
        let stands_in = |phrase: &Phrase| self.object().is_some_and(|at| stand_ins & 1 << at != 0 && self.phrases[at].span == phrase.span);
        let is_noun = |phrase: &Phrase| (phrase.stems.last().is_some_and(|noun| self.world.service.kinds[kind].is_called(noun)) || stands_in(phrase)) && !phrase.is_verb && !phrase.is_excepted;
        let is_plural = match chosen().any(|(phrase, _)| is_noun(phrase)) {
            true => chosen().any(|(phrase, _)| is_noun(phrase) && phrase.is_plural()),
            false => !is_named && chosen().any(|(phrase, choice)| phrase.is_plural() && phrase.head.is_none() && !phrase.is_excepted && !matches!(choice.usage, Use::Set(..) | Use::Filter(Test::Linked(..)))),
        };
        let is_one = order.as_ref().map_or(!is_every && !is_plural && !is_list, |order| order.count == 1);
        if let Some(earlier) = self.earlier.as_ref().filter(|_| chosen().any(|(_, choice)| choice.usage == Use::Earlier)) {
            return Ok(Selection { tests, order, ..earlier.clone() });
        }
        let has_owners = self.world.fields(kind).iter().any(|field| field.naming.is("owner") && field.values.len() != 1);
        match () {
            () if tests.is_empty() && order.is_none() && !is_every => Err(format!("it does not say which {label} is meant")),
            () if tests.len() > 1 && tests.iter().any(is_given) || order.is_some() && tests.iter().any(is_given) => Err("the records have to be read".to_owned()),
            () if order.as_ref().is_some_and(|order| order.count == 1) && (is_plural && !is_named && self.is_ordered_plural(kind) || self.says("each per")) => Err(format!("it does not say how many of the {label}s are meant")),
            () if !is_one && let Some((phrase, _)) = chosen().find(|(_, choice)| choice.is_unfound) => Err(format!("no {label} that was read has \"{}\"", phrase.written)),
            // It may be the word for only some of them.
            () if !is_one && !is_list && let Some((phrase, _)) = chosen().find(|(phrase, _)| phrase.is_guessed && phrase.head == Some(kind) && !phrase.is_optional) => {
                Err(format!("it is not known whether \"{}\" means any {label}; say \"{label}s\" if it does", phrase.written))
            }
            () if !is_named && has_owners && self.says("my mine") => Err(format!("it is not known whose {label}s \"my\" means; name the person")),
            () => {
                let span = said.iter().filter(|phrase| !phrase.is_optional).map(|phrase| phrase.span.clone()).reduce(|all, next| all.start.min(next.start)..all.end.max(next.end));
                let is_whole = said.iter().all(|phrase| !phrase.is_optional && self.text.slice(&phrase.span) == phrase.written && self.parts.iter().any(|part| part.contains(&phrase.span.start)));
                let words = span.filter(|_| is_whole).map_or_else(|| said.iter().map(|phrase| phrase.written.as_str()).collect::<Vec<_>>().join(" "), |span| self.text.text[self.text.tokens[span.start].bytes.start..self.text.tokens[span.end - 1].bytes.end].to_owned());
                Ok(Selection { kind, tests, order, is_one, words })
            }
        }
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

    fn values(&self, action: &Action, partial: &Partial<'_>, target: Option<&Selection>, score: &mut f32) -> Result<Vec<(usize, NewValue)>, String> {
        let mut values: Vec<(usize, NewValue)> = Vec::new();
        for choice in &partial.chosen {
            let Use::Set(arg, value) = &choice.usage else { continue };
            match values.iter_mut().find(|(known, _)| known == arg) {
                Some((_, NewValue::Several(all))) => all.push(value.clone()),
                Some((_, NewValue::Edited { value: one, .. })) if let NewValue::Edited { value: more, .. } = value => **one = NewValue::Several(vec![(**one).clone(), (**more).clone()]),
                Some((_, one)) => *one = NewValue::Several(vec![one.clone(), value.clone()]),
                None => values.push((*arg, value.clone())),
            }
        }
        if values.is_empty() && action.deed == Deed::Update {
            return Err("it does not say what the new value is".to_owned());
        }
        if !self.settle_ends(action, &mut values) {
            return Err("it gives a length, but no start".to_owned());
        }
        for (at, _) in &values {
            let (outer, _) = action.args[*at].slot.pointer.rsplit_once('/').unwrap_or_default();
            let is_set = |name: &&str| values.iter().any(|(other, _)| action.args[*other].slot.pointer.starts_with(&pointer::join(outer, name)));
            let is_part = !action.args[*at].slot.required && !outer.is_empty() && action.tool.input().at(outer).is_ok_and(|whole| !whole.required().iter().all(is_set));
            if is_part && action.args.iter().all(|arg| !arg.slot.required || !arg.slot.pointer.starts_with(outer)) {
                return Err(format!("it gives only a part of `{}`", &outer[1..]));
            }
        }
        let table = action.kind.and_then(|kind| self.world.table(kind)).filter(|_| action.deed == Deed::Update);
        for (at, arg) in action.args.iter().enumerate().filter(|(at, arg)| arg.slot.required && !arg.is_given && action.subject != Some(*at)) {
            if values.iter().all(|(set, _)| *set != at) {
                let kept = table.and_then(|table| table.field_for(arg)).map(NewValue::Own);
                let value = arg.slot.default.clone().map(NewValue::Literal).or(kept).unwrap_or(NewValue::Ask);
                *score -= if value == NewValue::Ask { 2.0 } else { 0.0 };
                values.push((at, value));
            }
        }
        let needs_record = |value: &NewValue| !matches!(value, NewValue::Literal(_) | NewValue::Looked(_) | NewValue::Ask | NewValue::Time(intent::Moment::At(_), _));
        if target.is_some_and(|target| target.tests.iter().any(is_given)) && values.iter().any(|(_, value)| needs_record(value)) {
            return Err("the records have to be read".to_owned());
        }
        let is_doubled = values.len() > 1 && action.deed == Deed::Update && self.phrases.iter().zip(&partial.chosen).any(|(phrase, choice)| matches!(choice.usage, Use::Set(..)) && phrase.lean < 0.0 && !among(&phrase.lead.concat(), "by"));
        *score -= f32::from(is_doubled);
        values.sort_by_key(|(at, _)| *at);
        Ok(values)
    }
}

pub fn is_given(test: &Test) -> bool {
    matches!(test, Test::Given(_)) || matches!(test, Test::Any(tests) if tests.iter().any(is_given))
}
