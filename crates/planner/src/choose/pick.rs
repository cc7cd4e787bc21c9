//! The tools that were picked for a request, and why.

use crate::request::Span;
use crate::weights::Answer;
use crate::work::Work;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// An intent of the grammar's is done with it.
    Parsed,
    /// The request asks for it.
    Asked,
    /// The request asks for it, and for it to take the output of the step before.
    Receives,
    /// It reads what the step beside it works on.
    Prepares,
    /// Approved plans for like requests had it.
    Remembered,
    /// It yields an argument of a later step.
    Yields,
}

#[derive(Clone, Debug)]
pub struct Pick {
    pub tool: usize,
    pub clause: usize,
    /// The words that it was picked for.
    pub words: Span,
    /// Where its values are looked for first.
    pub region: Vec<Span>,
    pub reason: Reason,
    pub confidence: f32,
    pub runners_up: Vec<usize>,
}

/// A clause that asks for something that no tool does.
pub struct Unmet {
    pub clause: usize,
    pub closest: Vec<usize>,
}

#[derive(Default)]
pub struct Choice {
    pub picks: Vec<Pick>,
    pub unmet: Vec<Unmet>,
}

impl Work<'_> {
    pub fn answer_for(&self, tool: usize, picks: &[Pick]) -> Answer {
        Answer::Tool(self.index.profiles[tool].tool.name.clone(), picks.iter().filter(|pick| pick.tool == tool).count())
    }
}
