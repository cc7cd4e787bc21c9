//! The words that narrow down any list: comparisons, the first few, the biggest.

use planwright_core::compare::Op;

use super::intent::{Filter, Test, Window};
use super::words::{Found, Part, Words};
use crate::audit::Role;
use crate::english::among;
use crate::request::numbers;

/// The two halves of a meaning such as "> price cost": what is done, and the measures that it may be done to.
pub fn halves(meaning: &'static str) -> (&'static str, &'static str) {
    meaning.split_once(' ').unwrap_or((meaning, ""))
}

/// A comparison with a number, and the words that it took up.
pub struct Bound {
    pub tests: Vec<(Op, f64)>,
    /// The measures that its adjective speaks of.
    pub hint: &'static str,
    pub span: std::ops::Range<usize>,
    pub is_negated: bool,
}

/// A number that starts here, in bytes if it has a unit of size, with its end and whether it had one.
fn amount_at(words: &Words<'_>, at: usize) -> Option<(f64, usize, bool)> {
    let at = at + usize::from(words.word(at) == "a" && words.phrase_at("BYTES", at + 1).is_none());
    let token = words.is_free(at).then(|| words.token(at))?;
    let scale = |meaning: &str| meaning.parse::<f64>().ok();
    let digits = token.lower.trim_end_matches(char::is_alphabetic);
    if let Some(unit) = crate::lexicon::meaning("BYTES", &token.lower[digits.len()..])
        .filter(|_| token.lower.ends_with('b') && !digits.is_empty())
    {
        return Some((digits.parse::<f64>().ok()? * scale(unit)?, at + 1, true));
    }
    let value = if token.lower == "a" { 1.0 } else { numbers::of(token).filter(|number| !number.is_ordinal)?.value };
    Some(match words.phrase_at("BYTES", at + 1) {
        Some((end, unit)) => (value * scale(unit)?, end, true),
        None => (value, at + 1, false),
    })
}

/// The first comparison among the free words. Nothing is taken.
pub fn bound(words: &Words<'_>) -> Option<Bound> {
    let hint_for = |has_unit: bool, hint: &'static str| if has_unit { "bytes" } else { hint };
    let between = |found: &Found| {
        let (low, end, _) = amount_at(words, found.span.end)?;
        let (high, end, has_unit) = amount_at(words, end + 1).filter(|_| among(words.word(end), "and to"))?;
        let tests = vec![(Op::AtLeast, low.min(high)), (Op::AtMost, low.max(high))];
        Some(Bound {
            tests,
            hint: hint_for(has_unit, ""),
            span: found.span.start..end,
            is_negated: found[0].is_there(),
        })
    };
    let compared = |found: &Found| {
        let ((op, hint), (value, end, has_unit)) = (halves(found[1].meaning), amount_at(words, found.span.end)?);
        let tests = vec![(Op::parse(op)?, value)];
        Some(Bound {
            tests,
            hint: hint_for(has_unit, hint),
            span: found.span.start..end,
            is_negated: found[0].is_there(),
        })
    };
    let open_ended = |found: &Found| {
        let (op, hint) = halves(found[1].meaning);
        let tests = vec![(Op::parse(op)?, words.number(&found[0])?)];
        Some(Bound { tests, hint, span: found.span.clone(), is_negated: false })
    };
    let all = [
        words.all("(NOT)? between").iter().find_map(between),
        words.all("(NOT)? (COMPARE)").iter().find_map(compared),
        words.all("<n> (OR_BEYOND)").iter().find_map(open_ended),
    ];
    all.into_iter().flatten().min_by_key(|bound| bound.span.start)
}

impl Bound {
    /// Takes its words and adds it to the filters: after "or", as one more way to pass the last of them.
    pub fn add_to(self, words: &mut Words<'_>, field: &str, filters: &mut Vec<Filter>) {
        words.claim(&self.span, Role::Operator);
        let joint = (words.span.start..self.span.start)
            .rfind(|at| words.is_free(*at) && !among(words.word(*at), "is are it it's"));
        let joint = joint.filter(|at| words.word(*at) == "or");
        let last = filters.last_mut().filter(|last| last.field == field && !last.is_negated && !self.is_negated);
        match (joint, last, &self.tests[..]) {
            (Some(joint), Some(last), &[(op, value)]) => {
                last.any_of.push(Test::Number(op, value));
                words.claim(&(joint..joint + 1), Role::Operator);
            }
            (.., &[(_, low), (_, high)]) if self.is_negated => {
                let any_of = vec![Test::Number(Op::Less, low), Test::Number(Op::Greater, high)];
                filters.push(Filter { field: field.to_owned(), any_of, is_negated: false });
            }
            _ => filters.extend(
                self.tests
                    .iter()
                    .map(|(op, value)| Filter::new(field, Test::Number(*op, *value)).negated_if(self.is_negated)),
            ),
        }
    }
}

/// Whether no value could pass all the filters of some field.
pub fn contradict(filters: &[Filter]) -> bool {
    let plain = || filters.iter().filter(|filter| !filter.is_negated && filter.any_of.len() == 1);
    let clash = |low: &Filter, high: &Filter| match (&low.any_of[0], &high.any_of[0]) {
        (
            Test::Number(above @ (Op::Greater | Op::AtLeast), low),
            Test::Number(below @ (Op::Less | Op::AtMost), high),
        ) => low > high || (low == high && (*above == Op::Greater || *below == Op::Less)),
        (Test::Text(Op::Equal, one), Test::Text(Op::Equal, other)) => one != other,
        _ => false,
    };
    plain().any(|low| plain().any(|high| low.field == high.field && clash(low, high)))
}

fn how_many(words: &Words<'_>, number: &Part, few: &Part) -> Option<usize> {
    if number.is_there() { words.count(number) } else { few.meaning.parse().ok() }
}

/// "Lines 3 to 7", "the second line", "the last five". `noun` is the pattern for what is counted.
pub fn take_window(words: &mut Words<'_>, noun: &str) -> Option<Window> {
    or_rest(words, |words| take_plain_window(words, noun))
}

/// The window that `read` takes, or after "all but" or "except" all that it leaves out.
fn or_rest(words: &mut Words<'_>, read: impl FnOnce(&mut Words<'_>) -> Option<Window>) -> Option<Window> {
    words.attempt(|words| {
        let free: Vec<usize> = words.span.clone().filter(|at| words.is_free(*at)).collect();
        let window = read(words)?;
        let start = free.into_iter().find(|at| !words.is_free(*at))?;
        if take_exception_before(words, start) { window.rest() } else { Some(window) }
    })
}

fn take_exception_before(words: &mut Words<'_>, start: usize) -> bool {
    let leads_to_it =
        |_: &Words<'_>, found: &Found| (found.span.end <= start && start - found.span.end <= 1).then_some(());
    words.take_with("all|everything|anything? EXCEPT", Role::Operator, leads_to_it).is_some()
}

fn take_plain_window(words: &mut Words<'_>, noun: &str) -> Option<Window> {
    let open_ended = |words: &Words<'_>, found: &Found| {
        let nth = words.count(&found[1])?;
        match words.word(found[0].span.start) {
            "after" => Some(Window::From(nth + 1)),
            "from" | "starting" => Some(Window::From(nth)),
            "before" => (nth > 1).then(|| Window::First(nth - 1)),
            _ => Some(Window::First(nth)),
        }
    };
    let edge =
        |meaning: &str, count: usize| if meaning == "first" { Window::First(count) } else { Window::Last(count) };
    let range = |words: &Words<'_>, found: &Found| {
        let (first, last) = (words.count(&found[0])?, words.count(&found[1])?);
        let is_pair = found.span.clone().any(|at| words.word(at) == "and")
            && !found.span.clone().any(|at| words.word(at) == "between");
        (first <= last && (!is_pair || last == first + 1)).then_some(Window::Range(first, last))
    };
    let dashed = |words: &Words<'_>, found: &Found| {
        let text = words.text(&found[0].span).replace("..", "-").replace('–', "-");
        let (first, last) = text.split_once('-')?;
        let (first, last) = (first.parse().ok()?, last.parse().ok()?);
        (1 <= first && first <= last).then_some(Window::Range(first, last))
    };
    let one = |words: &Words<'_>, found: &Found| words.count(&found[0]).map(|nth| Window::Range(nth, nth));
    let counted =
        |words: &Words<'_>, found: &Found| Some(edge(found[0].meaning, how_many(words, &found[1], &found[2])?));
    let role = Role::Operator;
    words
        .take_with(
            &format!("from|between? {noun} from|between? <n> to|through|thru|and|-|until {noun}? <n>"),
            role,
            range,
        )
        .or_else(|| words.take_with(&format!("{noun} <word>"), role, dashed))
        .or_else(|| {
            words.take_with(
                "everything|LINE? (after|from|starting|before|until|up) at|from|to? line|row <n> on|onwards|onward?",
                role,
                open_ended,
            )
        })
        .or_else(|| words.take_with("(EDGE) <n>? (FEW)?", role, counted))
        .or_else(|| {
            words.take_with("<n> (EDGE)", role, |words, found| Some(edge(found[1].meaning, words.count(&found[0])?)))
        })
        .or_else(|| words.take_with("on? line|row number|no? <n>", role, one))
        .or_else(|| words.take_with(&format!("<nth> {noun}"), role, one))
}

/// "The first" or "the last" with no number: one, or ten of "the top of the file".
pub fn take_edge(words: &mut Words<'_>) -> Option<Window> {
    or_rest(words, take_plain_edge)
}

fn take_plain_edge(words: &mut Words<'_>) -> Option<Window> {
    const GLANCE: usize = 10;
    let found = words.take("very? (EDGE|POSITION) !MODIFIED", Role::Operator)?;
    let is_glance = among(words.word(found[0].span.start), "head tail top bottom start end beginning")
        && !words.has("line|row|entry|one");
    let count = if is_glance || words.has("^ lines|rows|entries") { GLANCE } else { 1 };
    Some(if among(found[0].meaning, "first start") { Window::First(count) } else { Window::Last(count) })
}

pub struct Superlative {
    pub descends: bool,
    pub hint: &'static str,
    /// `None` for "the biggest first", which only sorts.
    pub window: Option<Window>,
    /// Where its words end.
    pub end: usize,
}

/// "The three biggest", "top 5", "newest first".
pub fn take_superlative(words: &mut Words<'_>) -> Option<Superlative> {
    let found = words.take_any(&["top <n> (EXTREME) <n>? (first)?", "<n>? (EXTREME) <n>? (first)?"], Role::Operator)?;
    let (direction, hint) = halves(found[1].meaning);
    let window = words
        .count(&found[0])
        .or(words.count(&found[2]))
        .map(Window::First)
        .or((!found[3].is_there()).then_some(Window::Best));
    let nth = words.take_with("<nth>", Role::Operator, |words, own| {
        words.count(&own[0]).filter(|_| own.span.end == found.span.start)
    });
    let window = nth.map(|nth| Window::Range(nth, nth)).or(window);
    let rest = window.and_then(Window::rest).filter(|_| take_exception_before(words, found.span.start));
    let window = rest.or(window);
    Some(Superlative { descends: direction == "down", hint, window, end: found.span.end })
}

/// Whether "descending" or the like was said, and which way.
pub fn take_direction(words: &mut Words<'_>) -> Option<bool> {
    words.take("in|from? (DIRECTION)", Role::Operator).map(|found| found[0].meaning == "down")
}
