//! Routes speech among tools that take words rather than arguments, such as skills.
//!
//! The parser finds the clauses, with `joints` to say where one begins. `matching` gives each its tool, and the audit
//! says which of the others must be mentioned.

mod corrections;
mod examples;
mod fitted;
pub mod fitting;
mod joints;
mod matching;
mod odds;
mod wording;

use std::sync::Arc;

use planwright_core::tool::Tool;

use crate::english::among;
use crate::english::verbs::Act;
use crate::request::{Clause, Mood, Request, Span};
use crate::{Declined, MOST_CLAUSES, Planner, audit};

pub(crate) use examples::Examples;
pub use fitted::{Fitted, Label};
pub use odds::{is_at_odds, only_asks};

/// One thing that was asked for.
#[derive(Clone, Debug)]
pub struct Part {
    pub text: String,
    /// `None` if nothing in the catalog fits.
    pub tool: Option<Arc<Tool>>,
    /// The fitted label of the words, whichever tool takes them.
    pub label: Option<String>,
    /// It has a verb or a question of its own, which a remark has not.
    pub has_head: bool,
    /// It asks to be told something.
    pub only_looks: bool,
    pub condition: Option<Condition>,
    /// It is to be done after the part before it.
    pub follows: bool,
    /// It speaks of what an earlier part gives.
    pub refers_back: bool,
    /// It speaks of several results.
    pub refers_to_all: bool,
    /// The same request for each thing of a list that it ends with.
    pub each: Vec<String>,
}

/// That by which a part is to be done only if, or only when, something holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// With the "if" or "unless".
    pub said: String,
    pub words: String,
    pub must_hold: bool,
    /// It is a "when", which waits for something and so cannot be tested now.
    pub waits: bool,
}

fn bare_clause(span: Span) -> Clause {
    let pieces = vec![span.clone()];
    Clause { span, mood: Mood::Wish, verb: None, act: None, follows: false, condition: None, pieces }
}

fn read(text: &str, fitted: &Fitted) -> Request {
    let mut request = Request::read_with(text, Some(&|tokens, joint| joints::begins_clause(fitted, tokens, joint)));
    // The parser takes "good morning" for a courtesy, and "if only" for a condition on nothing.
    if request.clauses.is_empty() && request.tokens.iter().any(|token| token.is_word()) {
        request.clauses.push(bare_clause(0..request.tokens.len()));
    }
    request
}

fn condition_of(request: &Request, (words, must_hold): &(Span, bool)) -> Condition {
    let opens = |at: &usize| {
        crate::lexicon::phrases_at("CONDITION", &request.tokens[*at..]).any(|(length, _)| at + length == words.start)
    };
    let start = (words.start.saturating_sub(3)..words.start).find(opens).unwrap_or(words.start);
    let said = request.slice(&(start..words.end));
    let is_otherwise = *must_hold == among(request.word(start), "unless except");
    Condition {
        said: if is_otherwise { format!("{said}, otherwise") } else { said.to_owned() },
        words: request.slice(words).to_owned(),
        must_hold: *must_hold,
        waits: among(request.word(words.start - 1), "when whenever once"),
    }
}

/// The clauses as speech means them. A message keeps an "if" of its own. Speech does not show where the reach of a
/// condition ends, so one that opens a sentence holds for the rest of it.
fn spoken_clauses(request: &Request) -> Vec<Clause> {
    let mut clauses = request.clauses.clone();
    // "If it is five in Berlin what time is it here" is a question, and no condition on another clause.
    let asks = |words: &Span| (words.start + 2..words.end).any(|at| among(request.word(at), "what what's how"));
    for at in (0..clauses.len()).rev() {
        let Some((words, _)) = clauses[at].condition.take_if(|(words, _)| asks(words)) else { continue };
        if at == 0 || clauses[at - 1].condition.as_ref().is_none_or(|(earlier, _)| *earlier != words) {
            let place = at + usize::from(words.start > clauses[at].span.start);
            clauses.insert(place, bare_clause(words.start - 1..words.end));
        }
    }
    for at in 0..clauses.len() {
        let span = clauses[at].span.clone();
        match (clauses[at].condition.clone(), at.checked_sub(1).and_then(|last| clauses[last].condition.clone())) {
            (Some((words, _)), _) if words.start > span.end && wording::dictates(&request.tokens[span.clone()]) => {
                (clauses[at].span.end, clauses[at].condition) = (words.end, None)
            }
            (None, Some(earlier)) if earlier.0.end <= clauses[at - 1].span.start && earlier.0.end < span.start => {
                let goes_on = !request.tokens[earlier.0.end..span.start].iter().any(|token| token.ends_sentence());
                clauses[at].condition = goes_on.then_some(earlier);
            }
            _ => {}
        }
    }
    clauses
}

impl Planner {
    pub fn route(&self, text: &str, fitted: &Fitted) -> Result<Vec<Part>, Declined> {
        let (text, mut parts) = (corrections::amended(&wording::without_noises(text)), Vec::new());
        let pieces = corrections::around_retractions(&text);
        if pieces.len() > MOST_CLAUSES {
            return Err(Declined::TooManyClauses(pieces.len()));
        }
        for piece in pieces {
            parts.pop();
            parts.extend(self.route_as_said(piece, fitted)?);
        }
        Ok(parts)
    }

    /// The fitted label of words that are known to ask for one thing.
    pub fn label_of(&self, text: &str, fitted: &Fitted) -> Option<String> {
        self.match_all(&[text.to_owned()], fitted).pop()?.label
    }

    fn route_as_said(&self, text: &str, fitted: &Fitted) -> Result<Vec<Part>, Declined> {
        let request = read(text, fitted);
        let clauses = spoken_clauses(&request);
        if clauses.len() > MOST_CLAUSES {
            return Err(Declined::TooManyClauses(clauses.len()));
        }
        let spans: Vec<Span> = clauses.iter().map(|clause| wording::telling_span(&request, &clause.span)).collect();
        let text_of = |at: usize| {
            let verb =
                at.checked_sub(1).and_then(|last| wording::borrowed_verb(&request, &clauses[last], &clauses[at]));
            verb.into_iter().chain([request.slice(&spans[at])]).collect::<Vec<_>>().join(" ")
        };
        let texts: Vec<String> = (0..clauses.len()).map(text_of).collect();
        let (matches, mut parts) = (self.match_all(&texts, fitted), Vec::<Part>::new());
        for (((clause, span), text), found) in clauses.iter().zip(&spans).zip(texts).zip(matches) {
            // "Don't let me forget" asks for what follows.
            let asks_to_remember = span.clone().take(5).any(|at| request.word(at) == "forget");
            let is_forbidden = clause.mood == Mood::Prohibition && !asks_to_remember;
            let is_a_reason = clause.mood == Mood::Statement && (0..2).any(|gap| request.word(span.end + gap) == "so");
            let is_idle = audit::is_filler(&request, clause) && !(found.is_sure && found.tool.is_some());
            let is_unasked = is_forbidden || is_a_reason || is_idle && !asks_to_remember;
            if clauses.len() > 1 && is_unasked && !wording::holds_a_request(&request, span) {
                continue;
            }
            let condition = clause.condition.as_ref().map(|condition| condition_of(&request, condition));
            let is_newly_guarded = condition.is_some() && parts.last().is_none_or(|last| last.condition != condition);
            parts.push(Part {
                tool: found.tool.filter(|_| !is_forbidden),
                label: found.label,
                has_head: clause.mood != Mood::Statement,
                only_looks: clause.act.is_some_and(Act::only_reads) || clause.verb.is_none(),
                follows: clause.follows || is_newly_guarded,
                condition,
                refers_back: !parts.is_empty() && wording::refers_back(&request, span),
                refers_to_all: span.clone().any(|at| among(request.word(at), "them both everything")),
                each: wording::each(&request, clause, span),
                text,
            });
        }
        Ok(parts)
    }
}
