//! How the dates of a request follow from the day on which it is made.

use super::Kind;
use super::tokenizer::tokenize;
use crate::english::{among, split_words};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reckoning {
    /// It speaks of no time.
    Unspoken,
    /// Each date has its year.
    Fixed,
    /// Each is so many days from that day, as "tomorrow", "overdue" and "older than 30 days" are.
    InDays,
    /// In some other way, as "on Friday" and "this month" are.
    ByCalendar,
}

impl Reckoning {
    pub fn of(request: &str) -> Self {
        const DAYS: &str = "today tonight tomorrow yesterday day days weeks overdue late expired upcoming";
        const CALENDAR: &str = "week weekend month months quarter year years weekday weekdays";
        let tokens = tokenize(request);
        let spoken = tokens.iter().filter(|token| token.is_word() || token.kind == Kind::Date);
        let kinds: Vec<Self> = spoken
            .filter_map(|token| {
                let words = split_words(&token.lower);
                let has = |class: &str| words.iter().any(|word| among(word, class));
                let has_year = token.lower.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
                match token.kind == Kind::Date {
                    true if has_year => Some(Self::Fixed),
                    _ if has(CALENDAR) => Some(Self::ByCalendar),
                    _ if has(DAYS) => Some(Self::InDays),
                    is_date => is_date.then_some(Self::ByCalendar),
                }
            })
            .collect();
        // With several kinds, it cannot be told which date is of which.
        kinds
            .into_iter()
            .reduce(|one, other| if one == other { one } else { Self::ByCalendar })
            .unwrap_or(Self::Unspoken)
    }
}
