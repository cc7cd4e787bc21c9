//! One thing that the agenda keeps, and how it is spoken of.

use jiff::{Timestamp, ZonedDateTime};
use planwright_core::text::count;
use planwright_planner::agenda::Entries;
use planwright_planner::terms;

#[derive(Clone, Debug)]
pub struct Entry {
    /// The call that made it, so that repeating the call makes no second one.
    pub id: String,
    pub kind: String,
    pub list: Option<String>,
    pub text: String,
    /// A timer's whole length.
    pub seconds: Option<i64>,
    pub due: Option<Timestamp>,
}

pub fn length(seconds: i64) -> String {
    let parts = [
        (seconds / 86_400, "day"),
        (seconds / 3600 % 24, "hour"),
        (seconds / 60 % 60, "minute"),
        (seconds % 60, "second"),
    ];
    let said = parts.into_iter().filter(|(number, _)| *number > 0).map(|(number, unit)| count(number as usize, unit));
    Some(said.collect::<Vec<_>>().join(" ")).filter(|said| !said.is_empty()).unwrap_or("no time".to_owned())
}

pub fn moment(time: &ZonedDateTime) -> String {
    time.strftime("%-I:%M %P on %A %-d %B").to_string()
}

impl Entry {
    /// As "the timer for 5 minutes (tea)".
    pub fn describe(&self, now: &ZonedDateTime) -> String {
        let when =
            self.seconds.map(length).or(self.due.map(|due| moment(&due.to_zoned_datetime(now.time_zone().clone()))));
        let text = if self.text.is_empty() { String::new() } else { format!(" ({})", self.text) };
        match (self.kind.as_str(), when) {
            ("item" | "note", _) => self.text.clone(),
            (kind, Some(when)) => format!("the {kind} for {when}{text}"),
            (kind, None) => format!("the {kind} with no time{text}"),
        }
    }

    /// Whether it is of the kind, on the list and at the time that are asked for.
    pub fn is_among(&self, wanted: &Entries, now: &ZonedDateTime) -> bool {
        let due =
            |form: &str| self.due.map(|due| due.to_zoned_datetime(now.time_zone().clone()).strftime(form).to_string());
        self.kind == wanted.kind
            && (wanted.list.is_none() || self.list == wanted.list)
            && (wanted.seconds.is_none() || self.seconds == wanted.seconds)
            && (wanted.clocks.is_empty() || due("%H:%M").is_some_and(|clock| wanted.clocks.contains(&clock)))
            && (wanted.day.is_none() || due("%F") == wanted.day)
    }

    pub fn is_called(&self, words: &str) -> bool {
        self.text.eq_ignore_ascii_case(words)
            || (!terms(words).is_empty() && terms(&self.text) == terms(words) && !words.contains(char::is_numeric))
    }

    pub fn mentions(&self, words: &str) -> bool {
        let (own, lower) = (terms(&self.text), self.text.to_lowercase());
        let is_there = |word: &str| match &terms(word)[..] {
            [] => {
                !word.contains(char::is_numeric) || lower.split(|c: char| !c.is_alphanumeric()).any(|own| own == word)
            }
            stems => stems.iter().all(|stem| own.contains(stem)),
        };
        words.contains(|c: char| c.is_numeric()) | !terms(words).is_empty()
            && words.to_lowercase().split(' ').all(is_there)
    }
}
