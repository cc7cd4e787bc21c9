//! What the grammar makes of a clause.

use super::intent::{Action, Condition};
use crate::audit::Role;
use crate::request::Span;

/// One or more clauses that follow each other, as the grammar understands them.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Positions among the request's clauses.
    pub clauses: Span,
    /// Empty if no reading uses every word.
    pub actions: Vec<Action>,
    pub condition: Option<Condition>,
    /// What each token became, or would have in the nearest reading.
    pub roles: Vec<(usize, Role)>,
    /// Some words show that it is about what the grammar took it for, and no outside tool need be considered.
    pub is_anchored: bool,
    pub objection: Option<String>,
    /// It only says again where the clause before it looks, and needs no step.
    pub is_aside: bool,
}

impl Reading {
    pub fn is_understood(&self) -> bool {
        !self.actions.is_empty() || self.is_aside
    }
}
