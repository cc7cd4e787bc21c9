//! From "if there are any" or "unless it is above 30" to a `when`.

use planwright_core::compare::Op;
use planwright_core::plan::Expr;
use planwright_core::schema::Types;
use serde_json::json;

use crate::Work;
use crate::english::{among, match_in, words};
use crate::index::Profile;
use crate::request::{Span, numbers};

const COMPARISONS: [(&str, Op, Op); 5] = [
    ("above over more greater higher exceeds larger bigger", Op::Greater, Op::AtMost),
    ("below under less fewer lower smaller", Op::Less, Op::AtLeast),
    ("least", Op::AtLeast, Op::Less),
    ("most", Op::AtMost, Op::Greater),
    ("is equals equal", Op::Equal, Op::NotEqual),
];

const DENIALS: &str = "no not none nothing isn't aren't doesn't don't";

/// The text that an output is to contain. Several texts are more than one test can hold.
fn sought(work: &Work<'_>, span: Span) -> Option<String> {
    let tokens = &work.request.tokens;
    if span.clone().any(|at| among(work.request.word(at), "or and")) {
        return None;
    }
    let is_lead = |at: &usize| {
        tokens[*at].is_function_word() || among(work.request.word(*at), "no word words text string phrase")
    };
    let last = span.clone().rfind(|at| !tokens[*at].is_function_word())?;
    match span.clone().find(|at| tokens[*at].is_quoted) {
        Some(quoted) => Some(tokens[quoted].text.clone()),
        None => Some(work.request.slice(&(span.clone().find(|at| !is_lead(at)).unwrap_or(last)..last + 1)).to_owned()),
    }
}

/// A test on the output of `step`, or `None` if the words say something that no test can hold.
pub(super) fn test(work: &Work<'_>, words: &Span, must_hold: bool, step: &str, producer: &Profile) -> Option<Expr> {
    let tokens = &work.request.tokens[words.clone()];
    let position = |list: &str| tokens.iter().position(|token| !token.is_quoted && among(&token.lower, list));
    let holds = must_hold != position(DENIALS).is_some();
    let compare = |pointer: &str, op, right| {
        Expr::Test(Box::new(Expr::output(step, pointer)), op, Box::new(Expr::Literal(right)))
    };

    if let Some(verb) = tokens.iter().position(|token| !token.is_quoted && words::HOLDING.has(&token.lower)) {
        let wanted = sought(work, words.start + verb + 1..words.end)?;
        let holds = must_hold != position(DENIALS).is_some_and(|denial| denial <= verb + 1);
        // There is no operator for "does not contain", so the test itself is compared with false.
        let contains = compare("", Op::Contains, wanted.into());
        return Some(if holds {
            contains
        } else {
            Expr::Test(Box::new(contains), Op::Equal, Box::new(Expr::Literal(false.into())))
        });
    }
    let said: Vec<String> = tokens.iter().map(|token| token.stem.clone()).collect();
    let named = |types: Types| {
        let fields: Vec<_> =
            producer.outputs().iter().filter(|field| field.depth > 0 && field.types.is_only(types)).collect();
        let spoken = fields.iter().find(|field| field.name.iter().any(|stem| match_in(stem, &said) >= 0.7));
        spoken
            .or(fields.first().filter(|_| fields.len() == 1 && types == Types::NUMBER))
            .map(|field| field.pointer.as_str())
    };
    if let Some(number) = tokens.iter().find_map(numbers::of) {
        let (_, op, opposite) = COMPARISONS.into_iter().find(|(list, ..)| position(list).is_some())?;
        let pointer = named(Types::NUMBER)
            .or((producer.tool.output_schema.is_none() && position("it result").is_some()).then_some(""))?;
        return Some(compare(pointer, if holds { op } else { opposite }, json!(number.value)));
    }
    if let Some(pointer) = named(Types::BOOLEAN) {
        return Some(compare(pointer, Op::Equal, holds.into()));
    }
    position("any anything some found find finds matches results empty none nothing there")?;
    let output = producer.tool.output();
    let nothing = if output.types.is_only(Types::ARRAY) {
        json!([])
    } else {
        producer.tool.output_schema.is_none().then(|| json!(""))?
    };
    Some(if holds != position("empty").is_some() { Expr::output(step, "") } else { compare("", Op::Equal, nothing) })
}
