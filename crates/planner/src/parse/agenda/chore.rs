//! What a request to the assistant's own agenda comes to.

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Timers,
    Reminders,
    Notes,
    Lists,
    Clock,
    Arithmetic,
}

/// Entries that are to be made, or what those that are meant have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entries {
    /// `timer`, `alarm`, `reminder`, `note` or `item`.
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub texts: Vec<String>,
    /// A timer's whole length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<i64>,
    /// They are due at one of these, each as `07:30`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clocks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day: Option<String>,
    /// Without it, exactly one is meant for each text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all: bool,
}

impl Entries {
    pub(super) fn of(kind: &str) -> Self {
        Self { kind: kind.to_owned(), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Due {
    /// Seconds from when the step runs.
    In(i64),
    At(DateTime),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Chore {
    Add(Entries, Option<Due>),
    Show(Entries),
    Remove(Entries),
    /// In these zones, or else the speaker's own.
    TellTime(Vec<String>),
    /// A `jq` filter of numbers and operators alone.
    Calculate(String),
}
