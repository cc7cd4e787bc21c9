//! What an errand means, in terms of one service's kinds, fields and arguments.

use jiff::civil::{Date, DateTime, Time};
use planwright_core::compare::Op;
use serde_json::Value;

use super::read::times::{Bound, Period};
use super::table::Form;

/// A field is known by its position in the table of the kind that is being tested.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// The request gives the very value that the tool wants, so no record has to be read.
    Given(Value),
    OneOf(usize, Vec<Value>),
    /// The text is `within` the field, or at its `start` or its `end`.
    Holds(usize, &'static str, String),
    Number(usize, Op, f64),
    Fields(usize, Op, usize),
    Within(usize, Option<Bound>, Option<Bound>),
    /// Blank, false or zero.
    Empty(usize),
    Linked(usize, Box<Lookup>),
    /// So many of the records that are looked up hold the field's value.
    Counted(usize, Box<Lookup>, Op, f64),
    Not(Box<Test>),
    Any(Vec<Test>),
    All(Vec<Test>),
}

impl Test {
    pub fn negated_if(self, is_negated: bool) -> Self {
        if is_negated { Self::Not(Box::new(self)) } else { self }
    }

    pub fn field(&self) -> Option<usize> {
        match self {
            Self::OneOf(field, _) | Self::Holds(field, ..) | Self::Number(field, ..) | Self::Fields(field, ..) => {
                Some(*field)
            }
            Self::Within(field, ..) | Self::Empty(field) | Self::Linked(field, _) => Some(*field),
            Self::Counted(field, ..) => Some(*field),
            Self::Any(tests) => tests.first()?.field(),
            Self::Given(_) | Self::Not(_) | Self::All(_) => None,
        }
    }

    pub fn is_given(&self) -> bool {
        matches!(self, Self::Given(_)) || matches!(self, Self::Any(tests) if tests.iter().any(Self::is_given))
    }

    pub fn fields(&self) -> Vec<usize> {
        match self {
            Self::Not(inner) => inner.fields(),
            Self::All(tests) | Self::Any(tests) => tests.iter().flat_map(Self::fields).collect(),
            other => other.field().into_iter().collect(),
        }
    }
}

/// A field of the records that pass a test.
#[derive(Clone, Debug, PartialEq)]
pub struct Lookup {
    pub kind: usize,
    pub test: Test,
    pub field: usize,
    /// The request's words for them.
    pub words: String,
    /// There must be exactly one.
    pub is_one: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub field: usize,
    pub is_descending: bool,
    /// The field's values from the lowest, if they are words.
    pub scale: Vec<Value>,
    pub count: usize,
    /// Only what lies ahead, or only what lies behind.
    pub side: Option<Test>,
    /// It goes by how many of these hold the field's value.
    pub counted: Option<Lookup>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub kind: usize,
    pub tests: Vec<Test>,
    pub order: Option<Order>,
    /// "The" record: none or several is a question.
    pub is_one: bool,
    pub words: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Moment {
    At(DateTime),
    Own(usize),
    /// The record's own time of day, on another day.
    OnDay(usize, Date),
    AtClock(usize, Time),
    Of(Lookup),
    Plus(Box<Moment>, i64),
    PlusMonths(usize, i64),
    /// As far from a new start as the second field now is from the first.
    Keeping(Box<Moment>, usize, usize),
    Free(FreeTime),
}

/// The first gap between a kind's records that is long enough.
#[derive(Clone, Debug, PartialEq)]
pub struct FreeTime {
    pub kind: usize,
    pub start: usize,
    /// The field of the end, or that of the length with its unit in seconds.
    pub end: (usize, Option<i64>),
    pub within: Period,
    pub seconds: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NewValue {
    Literal(Value),
    Looked(Lookup),
    Own(usize),
    /// The field times a factor, plus a number.
    Linear {
        field: usize,
        factor: f64,
        plus: f64,
    },
    Step {
        field: usize,
        scale: Vec<Value>,
        by: i64,
    },
    /// The record's own list, with a value added or taken out.
    Edited {
        field: usize,
        value: Box<NewValue>,
        adds: bool,
        /// What an added value takes the place of.
        former: Vec<Value>,
    },
    /// A text that follows the record's own prose. Any other field has to be blank.
    Added {
        field: usize,
        text: String,
        is_prose: bool,
    },
    Time(Moment, Form),
    /// A length of time, for an argument that says when something ends.
    Lasting(i64, Form),
    Several(Vec<NewValue>),
    Ask,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    pub selection: Selection,
    pub count: (Op, f64),
    pub holds: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    /// A position in the world's actions, and values by the positions of its arguments.
    Act(usize, Vec<(usize, NewValue)>),
    /// The records, or only these fields of theirs.
    Show(Vec<usize>),
    Count,
    /// The `sum` or the `mean` of a field.
    Summarise(&'static str, usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Intent {
    pub deed: Deed,
    pub target: Option<Selection>,
    pub guards: Vec<Guard>,
    pub words: String,
}

impl Intent {
    pub fn values(&self) -> &[(usize, NewValue)] {
        if let Deed::Act(_, values) = &self.deed { values } else { &[] }
    }

    pub fn asks(&self) -> bool {
        self.values().iter().any(|(_, value)| *value == NewValue::Ask)
    }
}
