//! What a clause is read against.

use std::cell::RefCell;
use std::collections::HashMap;

use jiff::civil::Date;

use super::intent::{Holds, Place};
use crate::project::Project;
use crate::request::Request;

/// What the catalog has tools for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Abilities {
    pub files: bool,
    pub repository: bool,
    pub database: bool,
    pub notes: bool,
    pub clock: bool,
}

/// What a clause is read against: the project, and all that the clauses before it have named or made.
#[derive(Clone)]
pub struct Context<'a> {
    pub(super) request: &'a Request,
    pub(super) project: &'a dyn Project,
    pub(super) today: Date,
    pub(super) abilities: Abilities,
    /// The nearest is the last.
    pub(super) topics: Vec<Topic>,
    pub(super) made: Vec<Place>,
    /// The clause has a condition.
    pub(super) is_guarded: bool,
    /// A later clause commits, so that "add" means "stage".
    pub(super) goes_on_to_commit: bool,
    pub(super) places: RefCell<HashMap<usize, Readings>>,
}

impl<'a> Context<'a> {
    pub fn new(request: &'a Request, project: &'a dyn Project, today: Date, abilities: Abilities) -> Self {
        let (topics, made, places) = (Vec::new(), Vec::new(), RefCell::default());
        Self { request, project, today, abilities, topics, made, is_guarded: false, goes_on_to_commit: false, places }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Topic {
    Output {
        clause: usize,
        holds: Holds,
    },
    Places(Vec<Place>),
    Branch(String),
    Entity(String),
    /// The repository's uncommitted changes.
    Changes,
    /// An earlier clause has staged something, or has run a command.
    Staged,
    Ran,
}

/// Each reading of the words from some position, as its end and its place, the longest first.
pub type Readings = Vec<(usize, Place)>;
