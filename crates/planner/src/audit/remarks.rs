//! Which clauses can go unserved without a word to the user.

use crate::english::among;
use crate::lexicon;
use crate::request::{Clause, Kind, Mood, Request, Span};

/// Whether a statement that no step took anything from could change what is meant. Reasons and greetings cannot.
pub(super) fn may_matter(request: &Request, span: &Span, is_pointed_at: bool) -> bool {
    let starts = |class: &str, at: usize| lexicon::phrases_at(class, &request.tokens[at..span.end]).next().is_some();
    let has_subject = span.clone().any(|at| {
        among(request.word(at), "i i'm we we're it's its it they they're is are was need needs because since")
    });
    span.clone().any(|at| {
        let token = &request.tokens[at];
        let is_courtesy = (starts("COURTESY", span.start) || starts("GREETING", span.start)) && span.len() <= 3;
        let is_denied = span.clone().any(|at| starts("NOT", at));
        starts("SCHEDULE", at)
            || (starts("RESERVATION", at) && !is_denied)
            || (token.is_value() || matches!(token.kind, Kind::Date | Kind::Time)) && !is_pointed_at
            || (!has_subject && !is_courtesy && !is_pointed_at && token.is_word() && !token.is_function_word())
    })
}

/// For a planner that serves whole clauses: whether one that it has not served needs no gap.
pub fn is_filler(request: &Request, clause: &Clause) -> bool {
    let opens_with = |class: &str| lexicon::phrases_at(class, &request.tokens[clause.span.clone()]).next();
    let is_all = |class: &str| opens_with(class).is_some_and(|(length, _)| length == clause.span.len());
    clause.mood == Mood::Prohibition
        || is_all("COURTESY")
        || is_all("GREETING")
        || opens_with("REASON").is_some()
        || (clause.mood == Mood::Statement && !may_matter(request, &clause.span, false))
}
