//! The size, length and age of files: "bigger than 1 kB", "the newest", "how many lines".

use super::intent::{Filter, Order, Selection, Source, Summary, Test, Window};
use super::words::Words;
use super::{operators, periods};
use crate::audit::Role;
use crate::english::among;
use planwright_core::compare::Op;

/// What a clause says about the size, length and age of files.
#[derive(Default)]
pub struct Measuring {
    pub filters: Vec<Filter>,
    pub order: Option<Order>,
    pub window: Option<Window>,
    /// The measure that is asked for.
    pub asked: Option<&'static str>,
    pub counts: bool,
    /// "For each file", "with their sizes".
    pub is_each: bool,
    /// "The most", of something that is no measure.
    pub most: Option<(bool, Option<Window>)>,
}

impl Measuring {
    pub fn take(words: &mut Words<'_>, counts: bool) -> Self {
        let mut own = Self { counts, ..Self::default() };
        let by = |field: &str, descends: bool| Some(Order { field: field.to_owned(), is_numeric: false, descends });
        if words.has("MODIFIED|older|newer")
            && let Some(period) = periods::take(words, words.context.today)
        {
            words.strike("last? MODIFIED", Role::Operator);
            own.filters = period.filters("modified");
        }
        while let Some(bound) = operators::bound(words) {
            let after = words.phrase_at("MEASURE", bound.span.end);
            let known = bound.hint.split(' ').next().filter(|first| among(first, "bytes lines"));
            let Some(field) = after.map(|(_, field)| field).or(known) else { break };
            words.claim(
                &(bound.span.end..after.map_or(0, |(end, _)| end + usize::from(words.word(end) == "long"))),
                Role::Operator,
            );
            bound.add_to(words, field, &mut own.filters);
        }
        if let Some(found) = words
            .take("(NOT)? EMPTY !LINE", Role::Operator)
            .or_else(|| words.take("(non-empty|nonempty) !LINE", Role::Operator))
        {
            own.filters.push(Filter::new("bytes", Test::Number(Op::Equal, 0.0)).negated_if(found[0].is_there()));
        }
        if words.take("when was|were|did? i|we? last? MODIFIED? last?", Role::Operator).is_some() {
            own.asked =
                words.take("last? MODIFIED|change|edit last?", Role::Operator).map(|_| "modified").or(own.asked);
            own.asked = own.asked.or(words
                .span
                .clone()
                .any(|at| crate::lexicon::has("MODIFIED", words.word(at)))
                .then_some("modified"));
        } else if words.has("FILE|one")
            && words
                .take_any(&["last MODIFIED", "MODIFIED|touch|edit|change|modify|update|save last"], Role::Operator)
                .is_some()
        {
            (own.order, own.window) = (by("modified", true), Some(Window::Best));
        }
        let sorted = words
            .take_any(&["SORT? by (MEASURE)", "SORT? by number|count of (MEASURE)"], Role::Operator)
            .map(|found| found[0].meaning);
        if let Some(best) =
            (!words.has("top <n>? LINE") && !words.has("top of")).then(|| operators::take_superlative(words)).flatten()
        {
            let measure = words.phrase_at("MEASURE", best.end).filter(|(_, field)| *field != "path");
            words.claim(&(best.end..measure.map_or(0, |(end, _)| end)), Role::Operator);
            let known = best.hint.split(' ').next().filter(|first| among(first, "bytes lines modified"));
            match measure.map(|(_, field)| field).or(sorted).or(known) {
                Some(field) => (own.order, own.window) = (by(field, best.descends), best.window),
                None if best.hint.is_empty() => own.most = Some((best.descends, best.window)),
                None => drop(words.object::<()>("files have a size, a length and a time, and no other measure")),
            }
            words.strike("MODIFIED|touch|edit|change|modify|update", Role::Operator);
        } else if let Some(field) = sorted {
            own.order = by(field, operators::take_direction(words).unwrap_or(field != "path"));
        }
        let asked = words.take("(ASKED_MEASURE) take|takes|taking? up?", Role::Operator).map(|found| found[0].meaning);
        let listed = words.take("with|and their? (MEASURE) $", Role::Operator).map(|found| found[0].meaning);
        own.is_each = listed.is_some() | words.strike("PER FILE", Role::Operator);
        own.asked = own.asked.or(asked).or(listed);
        own
    }

    /// Whether the words asked anything that only files can answer.
    pub fn is_about_files(&self) -> bool {
        !self.filters.is_empty() || self.order.is_some() || self.asked.is_some()
    }

    pub fn applied_to(mut self, words: &mut Words<'_>, mut selection: Selection) -> Option<Selection> {
        let averages = words.strike("average|avg|mean", Role::Operator);
        // "The lines of x" are its text. Only "how many lines" or "its line count" is a number.
        let measure = words.take_with("(MEASURE)", Role::Operator, |words, found| {
            let is_counted = self.counts
                || self.asked.is_some()
                || averages
                || !among(words.word(found[0].span.end - 1), "line lines word words");
            (is_counted || words.has("total")).then_some(found[0].meaning)
        });
        self.asked = measure.or(self.asked).filter(|field| *field != "path");
        words.take_with("in (MEASURE)", Role::Filler, |_, found| (Some(found[0].meaning) == self.asked).then_some(()));
        if self.most.is_some() {
            return words.object("the most of what? Files have a size, a length and a time");
        }
        let sorts = words.strike("SORT", Role::Operator);
        let by_name = operators::take_direction(words).or(sorts.then_some(false));
        let by_name = by_name.map(|descends| Order { field: "path".to_owned(), is_numeric: false, descends });
        selection.window = self.window.or_else(|| operators::take_window(words, "FILE"));
        (selection.filters, selection.order) = ([selection.filters, self.filters].concat(), self.order.or(by_name));
        let is_one = matches!(&selection.source, Source::Named(places) if places.len() == 1);
        let totals = words.has("total|altogether|together|overall") | words.strike("combined|sum", Role::Operator);
        let is_listed = self.is_each
            || words.has("each|every|sizes")
            || selection.window.is_some()
            || (matches!(selection.source, Source::Named(_)) && !totals);
        match self.asked {
            Some(field) if averages => selection.summary = Some(Summary::Mean(field.to_owned())),
            Some(field) if field == "modified" && is_one => selection.columns = vec![field.to_owned()],
            Some(field) if field != "modified" && (is_one || !is_listed) => {
                selection.summary = Some(Summary::Sum(field.to_owned()))
            }
            Some(field) => selection.columns = vec!["path".to_owned(), field.to_owned()],
            None => selection.summary = self.counts.then_some(Summary::Count),
        }
        if operators::contradict(&selection.filters) {
            return words.object("nothing can meet both of its limits");
        }
        Some(selection)
    }
}
