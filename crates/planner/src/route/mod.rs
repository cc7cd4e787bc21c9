//! Routes speech among tools that take words rather than arguments, such as skills.
//!
//! Speech has few marks, so `cuts` offers every place where a new request may begin, and the catalog's own example
//! phrases decide which stretches stand alone.

mod corrections;
mod cuts;
mod examples;
mod fitting;
mod joining;
mod matching;

use std::sync::Arc;

use planwright_core::tool::Tool;

use crate::english::among;
use crate::request::{Request, Span};
use crate::{Declined, MOST_CLAUSES, Planner};
use cuts::{Joint, Speech};
use joining::{FITS, RUNS_ON, STANDS_ALONE, Stretch, belongs_to, borrowed_verb, each, is_unfinished};

pub(crate) use examples::Examples;
pub use fitting::{is_at_odds, only_asks};

/// One thing that was asked for.
#[derive(Clone, Debug)]
pub struct Part {
    pub text: String,
    /// `None` if nothing in the catalog fits.
    pub tool: Option<Arc<Tool>>,
    /// It has a verb or a question of its own, which a remark has not.
    pub has_head: bool,
    /// It asks for a fact, whatever its subject.
    pub is_question: bool,
    /// It says to look something up that is not the speaker's own, so its subject does not choose the tool.
    pub is_lookup: bool,
    /// The words by which it is to be done only if, or only when, something holds.
    pub condition: Option<String>,
    /// It is to be done after the part before it.
    pub follows: bool,
    /// It speaks of what an earlier part gives.
    pub refers_back: bool,
    /// It speaks of several results.
    pub refers_to_all: bool,
    /// The same request for each thing of a list that it ends with.
    pub each: Vec<String>,
}

impl Planner {
    pub fn route(&self, text: &str) -> Result<Vec<Part>, Declined> {
        let (text, mut parts) = (corrections::amended(text), Vec::new());
        let pieces = corrections::around_retractions(&text);
        if pieces.len() > MOST_CLAUSES {
            return Err(Declined::TooManyClauses(pieces.len()));
        }
        for piece in pieces {
            parts.pop();
            parts.extend(self.route_as_said(piece)?);
        }
        Ok(parts)
    }

    fn route_as_said(&self, text: &str) -> Result<Vec<Part>, Declined> {
        let request = Request::read(text);
        let speech = Speech { request: &request, examples: self.examples.get_or_init(|| Examples::of(&self.index)) };
        let cuts = speech.cuts();
        if cuts.len() > MOST_CLAUSES {
            return Err(Declined::TooManyClauses(cuts.len()));
        }
        let matched = |span: &Span| matching::best(self, &speech, span);
        // Embedding them together is quicker than one at a time.
        self.embeddings
            .embed_transient(&cuts.iter().flat_map(|cut| matching::views(&speech, &cut.span)).collect::<Vec<_>>());
        let mut stretches: Vec<Stretch> = Vec::new();
        for cut in cuts {
            let own = Stretch {
                span: cut.span.clone(),
                found: matched(&cut.span),
                cut,
                listed: Vec::new(),
                borrowed: String::new(),
            };
            match stretches.last_mut() {
                Some(last) if belongs_to(&speech, last, &own) => {
                    let was_unfinished = is_unfinished(&speech, last, &own);
                    let is_listed = own.cut.joint == Joint::And && !own.cut.has_head;
                    last.listed.extend(is_listed.then(|| own.span.clone()));
                    last.span.end = own.span.end;
                    // What a request starts with says most about it, so more words only improve a poor match.
                    if was_unfinished {
                        (last.found, last.listed) = (matched(&last.span), Vec::new());
                    } else if last.found.score < STANDS_ALONE {
                        last.found = last.found.or_better(matched(&last.span));
                    }
                }
                last => {
                    let borrowed = last
                        .filter(|_| !own.cut.has_head && own.cut.joint == Joint::And)
                        .and_then(|last| borrowed_verb(&speech, last));
                    stretches.push(Stretch { borrowed: borrowed.unwrap_or_default(), ..own });
                }
            }
        }
        let fits = |stretch: &Stretch| stretch.found.score >= FITS;
        // A remark that only sets the scene is no request, unless there is nothing else.
        let asks_any = stretches.iter().any(|stretch| stretch.cut.has_head || fits(stretch));
        let is_a_reason = |stretch: &Stretch| (0..2).any(|gap| speech.word(stretch.span.end + gap) == "so");
        stretches.retain(|stretch| {
            !asks_any || !speech.is_remark(&stretch.span) || (stretch.found.score >= RUNS_ON && !is_a_reason(stretch))
        });
        // What is forbidden is no request either. Alone, it fits nothing.
        let forbids = |stretch: &Stretch| forbids(&speech.words(&stretch.span));
        if !stretches.iter().all(forbids) {
            stretches.retain(|stretch| !forbids(stretch));
        }
        let (mut parts, mut condition): (Vec<Part>, Option<String>) = (Vec::new(), None);
        let mut is_first_after = false;
        for (at, stretch) in stretches.iter().enumerate() {
            if speech.opens_condition(stretch.span.start) {
                let (words, next) = (speech.words(&stretch.span), stretches.get(at + 1));
                let is_joined = |stretch: &Stretch| speech.word(stretch.span.start.wrapping_sub(1)) == "and";
                // As in "do this, if that, and do the other".
                let trails = !is_joined(stretch) && next.is_none_or(is_joined);
                if let Some(last) = parts.last_mut().filter(|_| trails) {
                    last.condition = Some(words);
                    continue;
                }
                (condition, is_first_after) = (Some(words), true);
                if next.is_some() {
                    continue;
                }
            }
            // Speech does not show where the reach of a condition ends, so it holds for the rest of the sentence.
            let opens_reach = std::mem::take(&mut is_first_after);
            let goes_on = speech.word(stretch.span.start) == "otherwise" || stretch.cut.joint != Joint::Stop;
            condition = condition.filter(|_| opens_reach || goes_on);
            let closing = speech.closing_condition(&stretch.span);
            let tool = self
                .index
                .profiles
                .get(stretch.found.tool)
                .filter(|_| fits(stretch) && !forbids(stretch))
                .map(|profile| profile.tool.clone());
            let text = format!("{}{}", stretch.borrowed, speech.words(&stretch.span));
            let refers_back = !parts.is_empty() && speech.refers_back(&stretch.span);
            let part = Part {
                text,
                tool,
                is_question: speech.asks_for_fact(stretch.span.start),
                has_head: stretch.cut.has_head && !speech.is_remark(&stretch.span),
                is_lookup: speech.looks_up(stretch.span.start),
                follows: stretch.cut.joint == Joint::Then || opens_reach || closing.is_some(),
                condition: closing.or_else(|| condition.clone()),
                refers_to_all: stretch.span.clone().any(|at| among(speech.word(at), "them both everything")),
                refers_back,
                each: each(&speech, stretch),
            };
            match parts.len().checked_sub(1).filter(|_| stretch.cut.joint == Joint::ButFirst) {
                Some(last) => {
                    let follows = std::mem::replace(&mut parts[last].follows, true);
                    parts.insert(last, Part { follows, refers_back: false, ..part });
                }
                None => parts.push(part),
            }
        }
        Ok(parts)
    }
}

fn forbids(words: &str) -> bool {
    let words = words.to_lowercase().replace(['\'', '’'], "");
    let rest = ["dont ", "do not ", "never "]
        .iter()
        .find_map(|opening| words.trim_start_matches("please ").trim_start_matches("but ").strip_prefix(opening));
    // "Don't forget to" asks for what follows.
    rest.is_some_and(|rest| !["forget", "let me", "mind"].iter().any(|opening| rest.starts_with(opening)))
}
