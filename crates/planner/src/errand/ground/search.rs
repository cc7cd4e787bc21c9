//! Finds the uses of a clause's phrases that fit together best, and refuses any that leave a word unused.

use planwright_core::compare::Op;
use planwright_core::text::quoted_list;

use super::clause::{Choice, Clause, Mask, Use};
use super::rows;
use crate::english::terms;
use crate::errand::intent::{self, Intent, Lookup, NewValue, Selection, Test};
use crate::errand::naming::closeness;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::{Amount, Unit};
use crate::errand::service::{Action, Deed};
use crate::errand::table::Holds;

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
pub(super) struct Partial<'c> {
    pub chosen: Vec<&'c Choice>,
    score: f32,
    explained: Mask,
}

impl Clause<'_> {
    fn choices(&self, at: usize, aim: Aim, action: Option<&Action>, kind: Option<usize>) -> Vec<Choice> {
        let phrase = &self.phrases[at];
        // "To Ben" and "as done" say what is to be, and never select.
        let is_goal = phrase.lean >= 1.0
            && !phrase.is_optional
            && !phrase.follows("get gets take takes have")
            && action.is_some_and(|action| action.deed != Deed::Other || !phrase.follows("to"));
        let mut found: Vec<Choice> =
            kind.filter(|_| !phrase.is_model && !is_goal).map(|kind| self.filters(at, kind)).unwrap_or_default();
        if let Some(action) = action.filter(|action| action.deed == Deed::Other && phrase.lean > 0.0) {
            found.retain(|_| closeness(&phrase.stems[0], std::slice::from_ref(&action.verb)) == 0.0);
        }
        let is_earlier = phrase.meaning == Meaning::Pronoun
            && self.earlier.as_ref().is_some_and(|earlier| Some(earlier.kind) == kind);
        found.extend(is_earlier.then(|| Choice::new(Use::Earlier, 4.0, 0)));
        if let Some((arg, kind)) = action.and_then(|action| Some((&action.args[action.subject?], action.kind?))) {
            let given = self.given_key(at, arg, kind).filter(|_| !phrase.is_model);
            found.extend(
                given.map(|key| Choice { identifies: true, ..Choice::new(Use::Filter(Test::Given(key)), 3.0, 0) }),
            );
        }
        found.extend(action.map(|action| self.changes(at, action)).unwrap_or_default());
        if let (Aim::Test(kind), Meaning::Amount(Amount { value, unit: Unit::None })) = (aim, &phrase.meaning) {
            let noun = self.phrases[at + 1..]
                .iter()
                .take_while(|next| next.lead.is_empty() || next.follows("of"))
                .any(|next| next.head == Some(kind) || next.head.is_some() && self.stand_ins(kind) != 0);
            found.extend(noun.then(|| Choice::new(Use::Count(phrase.op.unwrap_or(Op::Equal), *value), 6.0, 0)));
        }
        if let Aim::Show(kind) = aim {
            found.extend(self.answers(at, kind));
        }
        self.heed_numbering(at, kind, &mut found);
        found.sort_by(|left, right| right.score.total_cmp(&left.score));
        found.truncate(MOST_CHOICES);
        found.push(Choice::new(Use::Label, 0.0, 0));
        found
    }

    /// In "close tickets 8, 11 and 14", the numbers are those of the records, and no count or value of theirs.
    fn heed_numbering(&self, at: usize, kind: Option<usize>, found: &mut Vec<Choice>) {
        if self.is_in_row_of_signs(at) && found.iter().any(|choice| choice.identifies) {
            found.retain(|choice| choice.identifies);
        }
        let Some(noun) = self.numbered_noun(at) else { return };
        // A record that a tool takes by its number is not looked up by an id that happens to be the same.
        let is_by_id = |lookup: &Lookup| {
            let holds = |field: usize| &self.world.field(lookup.kind, field).holds;
            matches!(lookup.test, Test::OneOf(field, _) if *holds(field) == Holds::Key)
                && *holds(lookup.field) == Holds::Number
        };
        found.retain(|choice| !matches!(&choice.usage, Use::Set(_, NewValue::Looked(lookup)) if is_by_id(lookup)));
        if self.phrases[noun].head == kind
            && (!self.world.has_records() || found.iter().any(|choice| choice.identifies))
        {
            let may_be_value = self.object() != Some(noun);
            found.retain(|choice| choice.identifies || may_be_value && matches!(choice.usage, Use::Set(..)));
        }
    }

    fn can_join(&self, at: usize, choice: &Choice, partial: &Partial<'_>, action: Option<&Action>) -> bool {
        let is_joined = self.phrases[at].joiner.is_some();
        // "Ana and Ben" have one role.
        let partner =
            partial.chosen.last().filter(|_| is_joined && self.phrases[at - 1].meaning == self.phrases[at].meaning);
        let is_split = partner.is_some_and(|other| {
            matches!((&choice.usage, &other.usage), (Use::Set(..), Use::Filter(_)) | (Use::Filter(_), Use::Set(..)))
        });
        !is_split
            && partial.chosen.iter().all(|other| match (&choice.usage, &other.usage) {
                (Use::Set(arg, _), Use::Set(taken, _)) if arg == taken => {
                    let can_repeat = |action: &Action| {
                        (action.args[*arg].slot.is_list || action.deed != Deed::Update)
                            && !action.args[*arg].slot.pointer.contains("/0/")
                    };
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
            (Aim::Show(kind) | Aim::Test(kind), _) => (
                Some(kind),
                (
                    0.0,
                    self.mask(|word| {
                        word.is_verb
                            || word.head == Some(kind)
                            || word.meaning == Meaning::Word
                                && word.stems.iter().all(|stem| self.world.service.kinds[kind].is_called(stem))
                    }),
                ),
            ),
            (Aim::Act(_), None) => return (Vec::new(), None),
        };
        if let Some(clause) = kind.and_then(|kind| self.with_denied_nouns(kind)) {
            return clause.read_as(aim);
        }
        let stand_ins = kind
            .filter(|_| action.is_none_or(|action| action.deed == Deed::Other) && !matches!(aim, Aim::Show(_)))
            .map_or(0, |kind| self.stand_ins(kind));
        let (score, explained) =
            (score - 0.8 * f32::from(stand_ins != 0), explained | stand_ins | kind.map_or(0, |kind| self.places(kind)));
        let choices: Vec<Vec<Choice>> = (0..self.phrases.len()).map(|at| self.choices(at, aim, action, kind)).collect();
        let explained = explained
            | self.mask(|word| {
                word.meaning == Meaning::Every || crate::lexicon::has("LIGHT", &word.written) && !word.is_negated
            });
        let possible = choices.iter().flatten().fold(explained, |mask, choice| mask | choice.explains);
        let mut beam = vec![Partial { chosen: Vec::new(), score, explained }];
        for (at, own) in choices.iter().enumerate() {
            let hope = if possible & 1 << at != 0 {
                LABEL
            } else if self.phrases[at].is_optional {
                0.0
            } else {
                -4.0
            };
            let grow = |partial: &Partial<'_>, choice: &Choice| {
                partial.score + if choice.usage == Use::Label { hope } else { choice.score }
            };
            let mut next: Vec<Partial<'_>> = Vec::new();
            for partial in &beam {
                let fitting = own.iter().filter(|choice| self.can_join(at, choice, partial, action));
                next.extend(fitting.map(|choice| Partial {
                    chosen: [&partial.chosen[..], &[choice]].concat(),
                    score: grow(partial, choice),
                    explained: partial.explained | choice.explains,
                }));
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

    fn finish(
        &self,
        partial: &Partial<'_>,
        fit: f32,
        aim: Aim,
        action: Option<&Action>,
        kind: Option<usize>,
    ) -> Result<Reading, Refusal> {
        let used =
            || self.phrases.iter().zip(&partial.chosen).enumerate().map(|(at, (phrase, choice))| (at, phrase, *choice));
        let labels = || used().filter(|(.., choice)| choice.usage == Use::Label);
        let is_explained = |at: usize| partial.explained & 1 << at != 0;
        let mut score = fit + used().map(|(.., choice)| choice.score).sum::<f32>();
        score += labels()
            .filter(|(at, ..)| is_explained(*at))
            .map(|(_, phrase, _)| if phrase.is_optional { 0.3 } else { LABEL })
            .sum::<f32>();
        score -= self.strain(partial);
        // Records that are reached only through others, and never called by their noun, are seldom the ones meant.
        let is_direct = |choice: &&Choice| {
            matches!(&choice.usage, Use::Filter(test) if !matches!(test, Test::Linked(..)))
                || matches!(choice.usage, Use::Earlier | Use::Order(_))
        };
        let is_far = action.is_some_and(|action| action.deed != Deed::Other)
            && kind.is_some_and(|kind| self.nouns(0, kind).1 == 0)
            && !partial.chosen.iter().any(is_direct);
        score -= 1.5 * f32::from(is_far);
        let is_every = self.phrases.iter().any(|phrase| phrase.meaning == Meaning::Every);
        // "Promote Ana" is no step up for her tasks.
        let is_step = used()
            .any(|(_, phrase, choice)| phrase.is_verb && matches!(choice.usage, Use::Set(_, NewValue::Step { .. })));
        if let Some(action) = action.filter(|action| is_step || action.deed == Deed::Remove && action.object.is_empty())
            && is_far
            && !is_every
        {
            let reason = format!("it does not name a record that `{}` is for", action.tool.name);
            return Err(Refusal { score: score - 6.0, ..Refusal::because(reason) });
        }
        if let Some(noun) = action.and_then(|action| self.other_object(action, partial)) {
            return Err(Refusal { score: score - 6.0, ..Refusal::because(format!("no tool does that to a {noun}")) });
        }
        let target = kind.map(|kind| self.selection(kind, partial, matches!(aim, Aim::Show(_)), &mut score));
        let is_many = target.as_ref().is_some_and(|target| target.as_ref().is_ok_and(|target| !target.is_one));
        let unused = self.unused(partial, is_many);
        let refusal = |reason: String, score: f32| Refusal { reason, score, is_whole: false };
        if !unused.is_empty() {
            let words = quoted_list(unused.iter().map(|phrase| phrase.written.as_str()));
            return Err(refusal(
                format!("nothing in the tools or the records that were read accounts for {words}"),
                score - 4.0 * unused.len() as f32,
            ));
        }
        let mut target = target.transpose().map_err(|reason| refusal(reason, score - 3.0))?;
        let deed = match (aim, action) {
            (Aim::Act(at), Some(action)) => intent::Deed::Act(
                at,
                self.values(action, partial, target.as_ref(), &mut score)
                    .map_err(|reason| refusal(reason, score - 3.0))?,
            ),
            (Aim::Test(_), _) => intent::Deed::Show(Vec::new()),
            _ => self.answer(partial, target.as_ref()).map_err(|reason| refusal(reason, score - 3.0))?,
        };
        if let Some(target) = &mut target {
            target.tests.extend(self.unsaid(target, partial, action, &deed));
        }
        let pairs =
            || (0..self.phrases.len()).filter(|at| kind.is_some_and(|kind| self.is_second_of_list(*at, kind, partial)));
        if let Some(at) = pairs().find(|at| !self.follows_both(at - 1)) {
            let [one, other] = [at - 1, at].map(|at| &self.phrases[at].written);
            let reason =
                format!("say \"both {one} and {other}\" or \"{one} or {other}\", since a record may have both");
            return Err(Refusal { is_whole: true, ..refusal(reason, score + 1.0) });
        }
        if let Some((objection, bonus)) = self.objection(partial, target.as_ref().filter(|_| action.is_some())) {
            return Err(Refusal { is_whole: true, ..refusal(objection, score + bonus) });
        }
        let count = used()
            .find_map(|(.., choice)| if let Use::Count(op, count) = choice.usage { Some((op, count)) } else { None });
        let words = self.parts.iter().map(|part| self.text.slice(part)).collect::<Vec<_>>().join(", ");
        let uses = used().map(|(_, phrase, choice)| (phrase.clone(), choice.usage.clone())).collect();
        Ok(Reading {
            intent: Intent { deed, target, guards: Vec::new(), words },
            score,
            count,
            has_unfound: partial.chosen.iter().any(|choice| choice.is_unfound),
            uses,
        })
    }

    /// The phrases that matter, and that a reading neither uses nor accounts for.
    fn unused(&self, partial: &Partial<'_>, is_many: bool) -> Vec<&Phrase> {
        let used = || self.phrases.iter().zip(&partial.chosen);
        let is_borrowed =
            used().all(|(phrase, choice)| phrase.is_optional || !matches!(choice.usage, Use::Filter(_) | Use::Earlier));
        let is_joined = |later: usize| {
            self.phrases.get(later).is_some_and(|own| own.joiner.is_some())
                && partial.chosen[later.saturating_sub(1)..=later].iter().any(|choice| choice.usage != Use::Label)
        };
        // What a remark says of many records may narrow them down, so it cannot be passed over.
        let narrows = |phrase: &Phrase| {
            phrase.is_exact() && (phrase.lean < 0.0 || is_borrowed)
                || phrase.op.is_some()
                || phrase.lean <= -1.0 && phrase.meaning != Meaning::Pronoun && !phrase.is_negated
        };
        // Until the records are read, any unknown word in such a remark may be one of their values.
        let may_narrow = |at: usize| is_borrowed && !self.world.has_records() && self.is_strange(at);
        let is_unused = |(at, (phrase, choice)): &(usize, (&Phrase, &&Choice))| {
            let is_paired = phrase.is_value() && (is_joined(*at) || is_joined(at + 1));
            let is_needed = !phrase.is_optional || is_paired || is_many && (narrows(phrase) || may_narrow(*at));
            choice.usage == Use::Label && partial.explained & 1 << at == 0 && is_needed
        };
        used().enumerate().filter(is_unused).map(|(_, (phrase, _))| phrase).collect()
    }

    /// Why a reading that uses every word is still not acted on, and how far that outweighs the next reading.
    fn objection(&self, partial: &Partial<'_>, target: Option<&Selection>) -> Option<(String, f32)> {
        let used = || self.phrases.iter().zip(&partial.chosen);
        let own = used().find_map(|(_, choice)| Some((choice.objection.clone()?, 1.0)));
        let may_run_on = |phrase: &Phrase| phrase.names == Some("title") && self.text.may_run_on(&phrase.span);
        if !self.world.has_records() && self.phrases.iter().any(may_run_on) {
            return Some(("the records have to be read".to_owned(), 0.0));
        }
        let Some(target) = target.filter(|target| own.is_none() && !target.tests.iter().any(Test::is_given)) else {
            return own;
        };
        let is_both = used().any(|(phrase, _)| phrase.written.eq_ignore_ascii_case("both") && !phrase.is_optional)
            && !(0..self.phrases.len()).any(|at| self.is_second_of_list(at, target.kind, partial));
        let guess = used().find(|(_, choice)| choice.is_guess).map(|(phrase, _)| &phrase.written);
        if !is_both && guess.is_none() && self.world.has_records() {
            return None;
        }
        let objection = match (rows::selected(self.world, target).map(|rows| rows.len()), guess) {
            (None, _) if is_both || guess.is_some() || self.is_blind(target.kind) => {
                "the records have to be read".to_owned()
            }
            (Some(count), _) if is_both && count != 2 => format!("it says \"both\", and {count} records match"),
            (Some(0), Some(guess)) if !target.is_one => {
                format!(
                    "no record matches \"{}\", but it is not clear what \"{guess}\" goes by; name the field",
                    target.words
                )
            }
            _ => return None,
        };
        Some((objection, 0.0))
    }

    /// The words for where a kind's records are kept, as its tools' names and descriptions have them.
    fn places(&self, kind: usize) -> Mask {
        let service = self.world.service;
        let making = service
            .actions
            .iter()
            .filter(|action| action.kind == Some(kind) && action.subject.is_none())
            .flat_map(|action| action.about.iter().take(3));
        let names = service.kinds[kind].listers.iter().flat_map(|lister| terms(&lister.tool.name));
        let about: Vec<String> = service.kinds[kind]
            .about
            .iter()
            .chain(making)
            .cloned()
            .chain(names)
            .chain(terms("system database app"))
            .collect();
        self.mask(|word| {
            matches!(word.meaning, Meaning::Word | Meaning::Text)
                && word.hits.is_empty()
                && !word.is_modifier
                && word.head.is_none()
                && word.follows("in on from off")
                && word.follows("the my our")
                && word.stems.iter().all(|stem| about.contains(stem))
        })
    }

    /// What a reading has gained by using a word twice, or by narrowing down a record that is already named.
    fn strain(&self, partial: &Partial<'_>) -> f32 {
        let is_named = partial.chosen.iter().zip(&self.phrases).any(|(choice, phrase)| {
            choice.identifies && !phrase.is_excepted && choice.rows.as_ref().is_some_and(|rows| rows::count(rows) == 1)
        });
        let of = |(at, choice): (usize, &&Choice)| {
            let (phrase, is_filter) = (&self.phrases[at], matches!(choice.usage, Use::Filter(_)));
            let is_label =
                partial.chosen.iter().enumerate().any(|(other, choice)| other != at && choice.explains & 1 << at != 0);
            let labels_value = |(other, choice): (usize, &&Choice)| {
                other != at && matches!(choice.usage, Use::Set(..)) && choice.explains & 1 << at != 0
            };
            let is_flag = matches!(choice.usage, Use::Set(_, NewValue::Literal(serde_json::Value::Bool(_))));
            // "Rate 40" does not also switch on `night_rated`.
            if is_flag && !phrase.is_verb && partial.chosen.iter().enumerate().any(labels_value) {
                choice.score + 1.0
            } else if is_filter && is_label {
                if phrase.is_exact() { 1.0 } else { 2.5 }
            } else if is_filter && is_named && !choice.identifies && phrase.lean > -1.0 {
                (choice.score - if phrase.is_optional { -0.6 } else { 1.2 }).max(0.0)
            } else {
                0.0
            }
        };
        partial.chosen.iter().enumerate().map(of).sum()
    }

    /// The noun that the verb governs, if the action is about something else: no ticket is deleted for "delete the user".
    fn other_object(&self, action: &Action, partial: &Partial<'_>) -> Option<&str> {
        let at = self.object()?;
        let (head, own) = (self.phrases[at].head?, action.kind?);
        let about = &self.world.service.kinds[head];
        let is_said = action.subject.is_none() && self.phrases.iter().any(|phrase| phrase.head == Some(own))
            || self.phrases[at].stems.iter().all(|word| self.world.service.kinds[own].is_called(word));
        let is_for_it = |arg: usize, value: &NewValue| {
            matches!(value, NewValue::Looked(_))
                || action.args[arg].naming.name.iter().any(|word| about.is_called(word))
        };
        let is_set = partial.chosen.iter().any(|choice| {
            matches!(&choice.usage, Use::Set(arg, value) if is_for_it(*arg, value)) && choice.explains & 1 << at != 0
        });
        let is_in_name = action.object.iter().any(|word| about.is_called(word));
        let stands_in = action.deed == Deed::Other && self.stand_ins(own) & 1 << at != 0;
        (!is_said && !is_set && !is_in_name && !stands_in).then_some(&about.label)
    }
}
