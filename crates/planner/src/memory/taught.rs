//! A plan that a person has corrected or written is given back when the very same thing is asked.

use planwright_core::catalog::Catalog;
use planwright_core::check::check;
use planwright_core::plan;
use planwright_core::policy::Policy;
use serde_json::json;

use super::{Lesson, Memory, Origin};
use crate::embedding::Embeddings;
use crate::index::Index;
use crate::request::{Kind, Request};
use crate::{Explanation, Proposal, lexicon};

/// The key, under a plan's `planner`, that says that a person has chosen its steps.
pub const TAUGHT: &str = "taught";
/// Likewise, the request of the plan that this one follows.
pub const PATTERN: &str = "pattern";

/// The request without what makes no difference to it: its marks, and the case of its plain words.
fn wording(request: &Request) -> Vec<&str> {
    let words = request.tokens.iter().filter(|token| token.kind != Kind::Punctuation && token.lower != "please");
    words
        .map(|token| if token.is_word() && !token.is_name { token.lower.as_str() } else { token.text.as_str() })
        .collect()
}

/// Each is read and compared word by word, so their number bounds the time that a request takes.
const MOST_PATTERNS: usize = 12;

impl Memory {
    /// Whether the last verdict on a plan for this very request was against it.
    pub fn has_rejected(&self, text: &str) -> bool {
        self.lessons.iter().rfind(|lesson| lesson.request == text).is_some_and(|lesson| lesson.rejected)
    }

    /// The lessons that the request may follow, nearest first. There are none if a plan for it was rejected.
    pub(crate) fn patterns(&self, text: &str, index: &Index, embeddings: &Embeddings) -> Vec<&Lesson> {
        if self.has_rejected(text) || !self.lessons.iter().any(Lesson::is_pattern) {
            return Vec::new();
        }
        let nearest = self.nearest(&Request::read(text), embeddings).into_iter().map(|(at, _)| &self.lessons[at]);
        let is_current = |lesson: &&Lesson| lesson.steps.iter().all(|step| step.position_in(index).is_some());
        nearest.filter(|lesson| lesson.is_pattern()).filter(is_current).take(MOST_PATTERNS).collect()
    }

    pub(crate) fn taught(&self, text: &str, index: &Index, catalog: &Catalog) -> Option<Proposal> {
        let mut taught =
            self.lessons.iter().rev().filter(|lesson| lesson.origin == Origin::Taught && !lesson.rejected).peekable();
        taught.peek()?;
        let request = Request::read(text);
        // "Tomorrow" is another day by now.
        if request.tokens.iter().any(|token| token.kind == Kind::Date || lexicon::has("PERIOD", &token.lower)) {
            return None;
        }
        let (_, terms) = super::lesson::outline_and_terms(&request);
        let is_same =
            |lesson: &&Lesson| lesson.terms == terms && wording(&Request::read(&lesson.request)) == wording(&request);
        let lesson =
            taught.find(is_same).filter(|lesson| lesson.steps.iter().all(|step| step.position_in(index).is_some()))?;
        let steps = lesson.to_json()["steps"].take();
        let (mut draft, faults) = plan::read(
            &json!({"request": text, "planner": {"kind": "builtin", TAUGHT: true}, "inputs": lesson.inputs, "steps": steps}),
        );
        lesson.keep_order(&mut draft);
        crate::errand::insist_on_one(&mut draft, 0, catalog);
        (faults.errors.is_empty() && check(draft.clone(), catalog, &Policy::default()).is_ok()).then_some(())?;
        let explain = |step: &plan::Step| Explanation {
            step: step.id.clone(),
            words: text.to_owned(),
            added: Some("a person gave this plan for the same request".to_owned()),
            ..Explanation::default()
        };
        Some(Proposal { explanations: draft.steps.iter().map(explain).collect(), draft, marks: Vec::new() })
    }
}
