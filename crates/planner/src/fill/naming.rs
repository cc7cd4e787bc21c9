//! Values whose argument the request itself names. No weight may overrule that.

use planwright_core::output::text_of;

use super::{Candidate, Class, Filler, Mention, Source, suggested};
use crate::english::verbs::Act;
use crate::english::{among, match_in, terms, words};
use crate::index::{Slot, SlotType};
use crate::request::Kind;

/// The least odds of a named value, which are above those of any guess.
const NAMED: f32 = 6.0;

impl Filler<'_> {
    /// "In namespace billing", "the volume to 25", `called "Weekend"`, "the job backup".
    fn is_named_for(&self, mention: &Mention, slot: &Slot) -> bool {
        let (request, slots) = (&self.work.request, self.profile.slots());
        let (start, is_word) = (mention.span.start, mention.class == Class::Phrase);
        let is_link = |at: usize| among(request.word(at), "is to of : = as");
        let Some(last) = (start.saturating_sub(2)..start).rfind(|at| !is_link(*at)) else { return false };
        let (label, is_adjacent) = (&request.tokens[last], last + 1 == start);
        let is_only =
            |fits: &dyn Fn(&Slot) -> bool| fits(slot) && slots.iter().filter(|other| fits(other)).count() == 1;
        let is_new = |stem: &String| {
            [&self.profile.name, &self.profile.about].iter().all(|known| match_in(stem, known) == 0.0)
                && slots.iter().all(|other| !other.name.contains(stem))
        };
        let is_whole = mention.is_strong()
            || is_word && mention.span.len() == 1 && !mention.is_cut.1 && mention.stems.iter().all(is_new);
        let is_name = |other: &Slot| among(&other.label, "name title");
        let is_called = among(&label.lower, "called named titled")
            && (is_only(&is_name)
                || !slots.iter().any(is_name)
                    && is_only(&|other| {
                        other.required && other.label.ends_with("name") && self.profile.invents(other)
                    }));
        let follows_label = match mention.class {
            Class::Phrase => {
                slot.name == [label.stem.clone()]
                    && is_adjacent
                    && words::PREPOSITIONS.has(request.word(last.wrapping_sub(1)))
            }
            Class::Typed(Kind::Number) => {
                slot.slot_type.is_numeric()
                    && request.word(start - 1) == "to"
                    && is_only(&|other| other.name.contains(&label.stem))
            }
            _ => false,
        };
        let follows_kind = is_word
            && is_adjacent
            && slot.required
            && slot.label == "name"
            && self.profile.name.last() == Some(&label.stem);
        is_whole && self.scope.holds(&mention.span) && (is_called || follows_label || follows_kind)
    }

    /// "The second chapter" for a `chapter_number`, and "milestone 2" for the `id` of a tool that edits a milestone.
    fn is_numbered_for(&self, mention: &Mention, slot: &Slot) -> bool {
        let Some(number) = mention.number.as_ref().filter(|_| slot.required && self.scope.holds(&mention.span)) else {
            return false;
        };
        let beside = if number.is_ordinal { mention.span.end } else { mention.span.start.wrapping_sub(1) };
        let Some(kind) = self.work.request.tokens.get(beside).filter(|token| token.is_word()) else { return false };
        match slot.name.as_slice() {
            [own, last] => *own == kind.stem && last == "number",
            [only] => only == "id" && !number.is_ordinal && self.profile.name.last() == Some(&kind.stem),
            _ => false,
        }
    }

    /// The slots that the words right beside a value name: "a height of 5", "b = 2", "12 feet in length", "3 nights".
    pub(super) fn labelled_slots(&self, mention: &Mention) -> Vec<usize> {
        let (request, slots, span) = (&self.work.request, self.profile.slots(), &mention.span);
        let before =
            (span.start.saturating_sub(3)..span.start).rfind(|at| !among(request.word(*at), "is was be to of : = as"));
        let after = if request.word(span.end + 1) == "in" && mention.number.is_some() {
            span.end + 2
        } else if among(request.word(span.end), "as in") {
            span.end + 1 + usize::from(request.word(span.end + 1) == "the")
        } else {
            span.end
        };
        let named_by = |words: [Option<usize>; 2]| -> Vec<usize> {
            let has = |slot: &Slot, at: Option<usize>| {
                at.and_then(|at| request.tokens.get(at)).is_some_and(|token| {
                    !token.is_quoted && (slot.name.contains(&token.stem) || slot.name == terms(&token.text))
                })
            };
            let score = |slot: &Slot| if has(slot, words[0]) { 1 + usize::from(has(slot, words[1])) } else { 0 };
            let best = slots.iter().map(score).max().filter(|best| *best > 0);
            (0..slots.len()).filter(|at| Some(score(&slots[*at])) == best).collect()
        };
        let by_before = named_by([before, before.and_then(|at| at.checked_sub(1))]);
        if by_before.is_empty() { named_by([Some(after), Some(after + 1)]) } else { by_before }
    }

    pub(super) fn heed_names(&self, slot: &Slot, candidates: &mut [Candidate]) {
        for candidate in candidates.iter_mut().filter(|_| slot.choices.is_empty()) {
            if self
                .mention_of(candidate)
                .is_some_and(|mention| self.is_named_for(mention, slot) || self.is_numbered_for(mention, slot))
            {
                candidate.margin = candidate.margin.max(NAMED);
            }
        }
    }

    /// "Close" sets a state to `closed`, and "archive" sets the flag `archived`.
    pub(super) fn heed_verb(&self, slot: &Slot, candidates: &mut Vec<Candidate>) {
        let Some(at) = self.scope.clause.verb.filter(|_| !self.profile.reads && self.profile.act == Some(Act::Change))
        else {
            return;
        };
        let verb = &self.work.request.tokens[at].stem;
        let value = if slot.slot_type == SlotType::Flag {
            (slot.name == std::slice::from_ref(verb)).then_some(true.into())
        } else if suggested::is_state(slot) {
            let states = if slot.choices.is_empty() {
                suggested::values(self.work, self.tool, slot)
            } else {
                slot.choices.clone()
            };
            states.into_iter().find(|state| suggested::brings_about(verb, &terms(&text_of(state))))
        } else {
            None
        };
        if let Some(value) = value {
            *candidates = vec![Candidate {
                margin: NAMED,
                ..Candidate::new(Source::Literal(value), Some(at..at + 1), None, Default::default())
            }];
        }
    }

    /// `fern/docs` is two values for a tool that takes an owner and the name of what is owned.
    pub(super) fn split_owned_name(&self, values: &mut [Option<Candidate>]) {
        let position = |labels: &str| {
            self.profile
                .slots()
                .iter()
                .position(|slot| among(&slot.label.replace(' ', "_"), labels) && slot.slot_type != SlotType::Path)
        };
        let slots =
            position("owner org organization workspace").zip(position("repo repository repo_name repo_slug project"));
        let halves = |mention: &&Mention| {
            let (owner, name) = mention
                .text
                .split_once('/')
                .filter(|_| mention.span.len() == 1 && self.scope.is_near(mention.span.start))?;
            let is_name =
                |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            let is_labelled = among(self.work.request.word(mention.span.start.wrapping_sub(1)), "repo repository");
            let is_other_value = values.iter().zip(self.profile.slots()).any(|(value, slot)| {
                value.as_ref().is_some_and(|candidate| candidate.span.as_ref() == Some(&mention.span))
                    && slot.mentions("path branch head base ref")
                    && !is_labelled
                    && mention.cue != "in"
            });
            (is_name(owner) && is_name(name) && !is_other_value)
                .then(|| (mention.span.clone(), [owner.to_owned(), name.to_owned()], is_labelled))
        };
        let found = self
            .mentions
            .iter()
            .filter_map(halves)
            .rev()
            .max_by_key(|(span, _, is_labelled)| (*is_labelled, self.scope.holds(span)));
        let Some(((owner, name), (span, texts, _))) = slots.zip(found) else { return };
        values.iter_mut().for_each(|value| drop(value.take_if(|candidate| candidate.span.as_ref() == Some(&span))));
        for (at, text) in [owner, name].into_iter().zip(texts) {
            values[at] =
                Some(Candidate::new(Source::Literal(text.into()), Some(span.clone()), None, Default::default()));
        }
    }
}
