//! The steps of an errand while they are being written.

use std::collections::HashMap;

use planwright_core::plan::{Expr, Step};

use crate::errand::intent::Lookup;
use crate::errand::reads::{Growth, Scope};
use crate::errand::world::World;

/// The steps that have listed a kind. There are none if they could not list all of it.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub steps: Vec<String>,
    /// The one step is called once for each of several names.
    pub is_each: bool,
    pub growth: Option<Growth>,
}

pub struct Lowering<'w> {
    pub(super) world: &'w World<'w>,
    pub(super) scope: &'w Scope,
    pub(super) steps: Vec<Step>,
    pub(super) sources: HashMap<usize, Source>,
    pub(super) lookups: Vec<(Lookup, Expr)>,
    /// The conditions of the command that is being lowered, or else the step that has them.
    pub(super) gate: (Vec<Expr>, Option<String>),
    pub(super) writes: Vec<Step>,
}
