//! Moments and stretches of time: "Friday at 3", "before March", "in the last 4 days".

use jiff::civil::{Date, DateTime, Time};
use jiff::{Span, ToSpan};

use super::Text;
use super::amounts::{self, Amount, Unit};
use crate::english::among;
use crate::request::dates::{self, Tense};
use crate::request::{Kind, numbers};

/// Where a date without a year, or a weekday, lies from today.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Past,
    Nearest,
    /// Ahead, unless it has only just passed.
    Ahead,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Now,
    At(DateTime),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Period {
    pub from: Option<Bound>,
    /// The first moment that is not in it.
    pub until: Option<Bound>,
    /// The one day that it names, or that it runs up to or from.
    pub day: Option<Date>,
    pub clock: Option<Time>,
    /// As "after 11", where no day is named.
    pub is_open: bool,
}

/// A period for each [`Side`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct When([Period; 3]);

impl When {
    pub fn on(&self, side: Side) -> Period {
        self.0[side as usize]
    }

    /// "At 3" and "on Friday" are one time, wherever they stand.
    pub fn join(&self, clock: &Self) -> Option<Self> {
        let join = |side: usize| {
            let (own, other) = (self.0[side], clock.0[side]);
            let day = own.day.filter(|_| own.clock.is_none() && !own.is_open && other.day.is_none())?;
            let on_day = |bound: Option<Bound>, otherwise| match bound {
                Some(Bound::At(time)) => Some(Bound::At(day.to_datetime(time.time()))),
                _ => otherwise,
            };
            other.clock?;
            Some(Period {
                from: on_day(other.from, own.from),
                until: on_day(other.until, own.until),
                day: Some(day),
                ..other
            })
        };
        Some(Self([join(0)?, join(1)?, join(2)?]))
    }
}

const JUST_PASSED_DAYS: i32 = 30;

struct Reader<'a> {
    text: &'a Text,
    now: DateTime,
    side: Side,
}

fn midnight(day: Date) -> Option<Bound> {
    Some(Bound::At(day.into()))
}

fn days(first: Date, length: Span) -> Option<Period> {
    Some(Period { from: midnight(first), until: midnight(first.checked_add(length).ok()?), ..Period::default() })
}

fn one_day(day: Date) -> Option<Period> {
    Some(Period { day: Some(day), ..days(day, 1.day())? })
}

pub fn span_of(amount: Amount) -> Option<Span> {
    match amount.unit {
        Unit::Time(2_592_000) if amount.value.fract() == 0.0 => Span::new().try_months(amount.value as i64).ok(),
        Unit::Time(31_536_000) if amount.value.fract() == 0.0 => Span::new().try_years(amount.value as i64).ok(),
        _ => Span::new().try_seconds(amount.seconds()?).ok(),
    }
}

/// Days are counted from midnight, and hours from now.
pub fn away(now: DateTime, amount: Amount, sign: i64) -> Option<DateTime> {
    let start = if matches!(amount.unit, Unit::Time(86_400..)) { now.date().into() } else { now };
    start.checked_add(span_of(amount)?.checked_mul(sign).ok()?).ok()
}

pub fn at(text: &Text, start: usize, now: DateTime) -> Option<(usize, When)> {
    let [past, nearest, ahead] =
        [Side::Past, Side::Nearest, Side::Ahead].map(|side| Reader { text, now, side }.period(start));
    let ((end, past), (_, nearest), (_, ahead)) = (past?, nearest?, ahead?);
    Some((end - start, When([past, nearest, ahead])))
}

impl Reader<'_> {
    fn choose(&self, past: Date, future: Date) -> Date {
        let [behind, ahead] = [past, future].map(|day| (day - self.now.date()).get_days().abs());
        let is_past = match self.side {
            Side::Past => true,
            Side::Nearest => behind < ahead,
            Side::Ahead => behind <= JUST_PASSED_DAYS && behind < ahead && behind + ahead > 300,
        };
        if is_past { past } else { future }
    }

    fn length(&self, at: usize) -> Option<(usize, Amount)> {
        let alone = || {
            amounts::at(self.text, at)
                .is_none()
                .then(|| crate::lexicon::meaning("PERIOD", self.text.word(at)))
                .flatten()
        };
        let counted = amounts::at(self.text, at).filter(|(_, amount)| amount.seconds().is_some());
        let (length, amount) =
            counted.or_else(|| Some((1, Amount { value: 1.0, unit: Unit::Time(alone()?.parse().ok()?) })))?;
        Some((at + length, amount))
    }

    /// A bare number is an hour only after a word such as "at".
    fn clock(&self, at: usize, may_be_bare: bool) -> Option<(usize, Time)> {
        let token = self.text.tokens.get(at).filter(|token| !token.is_quoted)?;
        let bare = amounts::at(self.text, at).filter(|(length, amount)| {
            may_be_bare
                && *length == 1
                && amount.unit == Unit::None
                && token.lower.parse::<u8>().is_ok_and(|hour| hour < 24)
        });
        let time = match token.kind {
            Kind::Time => dates::time_of(&token.text)?,
            _ => Time::new(bare?.1.value as i8, 0, 0, 0).ok()?,
        };
        // No one means half past three in the night without saying so.
        let is_afternoon = (1..7).contains(&time.hour()) && !token.lower.starts_with('0') && !token.lower.contains('m');
        Some((
            at + 1 + usize::from(self.text.word(at + 1) == "o'clock"),
            if is_afternoon { time + 12.hours() } else { time },
        ))
    }

    fn date(&self, at: usize) -> Option<(usize, Period)> {
        let (text, today) = (self.text, self.now.date());
        let token = text.tokens.get(at)?;
        let number = |at: usize| text.tokens.get(at).filter(|token| token.kind == Kind::Number).and_then(numbers::of);
        let year_at = |at: usize| {
            number(at)
                .filter(|year| (1900.0..2200.0).contains(&year.value) && text.word(at).len() == 4)
                .map(|year| year.value as i16)
        };
        let week = today.checked_sub(today.weekday().to_monday_zero_offset().days()).ok()?;
        let calendar = |word: &str| match word {
            "week" => Some((week, 1.week())),
            "month" => Some((today.first_of_month(), 1.month())),
            "year" => Some((today.first_of_year(), 1.year())),
            _ => None,
        };
        if token.kind == Kind::Date {
            let [past, future] = [Tense::Past, Tense::Future].map(|tense| dates::day_of(&token.text, today, tense));
            let (past, future) = (past?, future?);
            if let Ok(exact) = token.text.parse::<DateTime>()
                && token.text.contains(':')
            {
                return Some((at + 1, self.at_clock(exact.date(), exact.time())));
            }
            let is_weekday = future.is_relative && past.date != future.date;
            let in_week = |first: Date| first.checked_add(future.date.weekday().to_monday_zero_offset().days()).ok();
            return match (text.word(at + 1), text.word(at + 2)) {
                _ if is_weekday && text.tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Date) => {
                    self.date(at + 1)
                }
                _ if is_weekday
                    && let Some(day) =
                        self.date(at + 1).filter(|_| number(at + 2).is_some_and(|day| day.is_ordinal)) =>
                {
                    Some(day)
                }
                ("next", "week") if is_weekday => Some((at + 3, one_day(in_week(week + 1.week())?)?)),
                ("this", "week") if is_weekday => Some((at + 3, one_day(in_week(week)?)?)),
                _ if is_weekday && self.side != Side::Past => Some((at + 1, one_day(future.date)?)),
                _ => Some((at + 1, one_day(self.choose(past.date, future.date))?)),
            };
        }
        let is_plain_month = !among(&token.lower, "may mar march")
            || token.is_name
            || among(text.before(at), "in during since before after until of");
        if let Some((_, month)) = text.phrase("MONTH", at).filter(|_| is_plain_month && !text.owns[at]) {
            let first = Date::new(year_at(at + 1).unwrap_or(today.year()), month.parse().ok()?, 1).ok()?;
            let (past, future) = match first.month().cmp(&today.month()) {
                _ if year_at(at + 1).is_some() => return Some((at + 2, days(first, 1.month())?)),
                std::cmp::Ordering::Less => (first, first + 1.year()),
                std::cmp::Ordering::Equal => (first, first),
                std::cmp::Ordering::Greater => (first - 1.year(), first),
            };
            let is_cued = among(text.before(at), "in during since before after until of from through and for")
                || token.lower.len() > 5;
            return is_cued.then_some((at + 1, days(self.choose(past, future), 1.month())?));
        }
        match (text.word(at), text.word(at + 1)) {
            ("the", _) => self
                .date(at + 1)
                .filter(|_| !among(text.word(at + 1), "last next") || among(text.word(at + 2), "day of")),
            (which @ ("this" | "last" | "next"), unit) if let Some((first, length)) = calendar(unit) => {
                let moved = length.checked_mul(i64::from(which == "next") - i64::from(which == "last")).ok()?;
                Some((at + 2, days(first.checked_add(moved).ok()?, length)?))
            }
            ("this", "morning" | "afternoon" | "evening") => Some((at + 1, one_day(today)?)),
            ("day", "after" | "before") if among(text.word(at + 2), "tomorrow yesterday") => {
                Some((at + 3, one_day(today + if text.word(at + 1) == "after" { 2.days() } else { (-2).days() })?))
            }
            (edge @ ("first" | "last"), "of" | "day")
                if let Some(month) =
                    (at + 1..at + 3).find(|of| text.word(*of) == "of").and_then(|of| self.stretch(of + 1)) =>
            {
                Some((month.0, one_day(if edge == "last" { month.2 } else { month.1 })?))
            }
            ("this", "weekend") => Some((at + 2, days(week + 5.days(), 2.days())?)),
            (edge @ ("end" | "start" | "beginning"), "of") => {
                let (end, first, last) = self.stretch(at + 2)?;
                Some((end, one_day(if edge == "end" { last } else { first })?))
            }
            _ if let Some(day) = number(at).filter(|day| day.is_ordinal && text.before(at) == "the") => {
                let this = Date::new(today.year(), today.month(), day.value as i8).ok()?;
                let (past, future) = if this < today {
                    (this, this + 1.month())
                } else {
                    (this - i64::from(this > today).months(), this)
                };
                Some((at + 1, one_day(self.choose(past, future))?))
            }
            _ if let Some(year) = year_at(at).filter(|_| among(text.before(at), "in during since before after")) => {
                Some((at + 1, days(Date::new(year, 1, 1).ok()?, 1.year())?))
            }
            ("in", _) => {
                let (end, amount) = self.length(at + 1).filter(|(end, _)| *end > at + 2)?;
                let then = away(self.now, amount, 1)?;
                Some((
                    end,
                    if matches!(amount.unit, Unit::Time(86_400..)) {
                        one_day(then.date())?
                    } else {
                        self.at_clock(then.date(), then.time())
                    },
                ))
            }
            _ => {
                let (end, amount) = self.length(at).filter(|(end, _)| *end > at + 1)?;
                let (sign, end) = match (text.word(end), text.word(end + 1)) {
                    ("ago", _) => (-1, end + 1),
                    ("from", "now" | "today") => (1, end + 2),
                    _ => return None,
                };
                Some((end, one_day(away(self.now, amount, sign)?.date())?))
            }
        }
    }

    /// Where the words for a month or a year end, with its first day and its last.
    fn stretch(&self, at: usize) -> Option<(usize, Date, Date)> {
        let (unit, today) = (at + usize::from(self.text.word(at) == "the"), self.now.date());
        match (self.text.word(unit), self.date(at)) {
            ("month", _) => Some((unit + 1, today.first_of_month(), today.last_of_month())),
            ("year", _) => Some((unit + 1, today.first_of_year(), today.last_of_year())),
            (_, Some((end, Period { from: Some(Bound::At(from)), until: Some(Bound::At(until)), .. }))) => {
                Some((end, from.date(), until.date().yesterday().ok()?))
            }
            _ => None,
        }
    }

    fn at_clock(&self, day: Date, clock: Time) -> Period {
        let moment = day.to_datetime(clock);
        Period {
            from: Some(Bound::At(moment)),
            until: Some(Bound::At(moment.saturating_add(1.minute()))),
            day: Some(day),
            clock: Some(clock),
            is_open: false,
        }
    }

    /// A day, a longer stretch or a time of day, with the hour that follows a day.
    fn point(&self, at: usize, may_be_bare: bool) -> Option<(usize, Period)> {
        let Some((end, period)) = self.date(at) else {
            let (end, clock) = self.clock(at, may_be_bare)?;
            return Some((end, Period { day: None, ..self.at_clock(self.now.date(), clock) }));
        };
        let Some(day) = period.day.filter(|_| period.clock.is_none()) else { return Some((end, period)) };
        let part = [("morning", 0, 12), ("afternoon", 12, 18), ("evening", 18, 24)]
            .into_iter()
            .find(|(word, ..)| self.text.word(end) == *word);
        if let Some((_, from, until)) = part {
            let hour = |hour: i64| Some(Bound::At(DateTime::from(day).saturating_add(hour.hours())));
            return Some((end + 1, Period { from: hour(from), until: hour(until), is_open: true, ..period }));
        }
        let has_cue = among(self.text.word(end), "at @");
        Some(
            self.clock(end + usize::from(has_cue), has_cue)
                .map_or((end, period), |(end, clock)| (end, self.at_clock(day, clock))),
        )
    }

    fn period(&self, at: usize) -> Option<(usize, Period)> {
        let (text, word) = (self.text, self.text.word(at));
        let recent = at + usize::from(among(word, "in within over during from for"));
        let recent = recent + usize::from(text.word(recent) == "the");
        let is_counted =
            |end: usize| end > recent + 2 || text.word(recent) == "past" || text.word(recent.wrapping_sub(1)) == "the";
        if among(text.word(recent), "last past previous next coming")
            && let Some((end, amount)) = self.length(recent + 1).filter(|(end, _)| is_counted(*end))
        {
            let period = if among(text.word(recent), "next coming") {
                Period {
                    from: Some(Bound::Now),
                    until: Some(Bound::At(
                        away(self.now, amount, 1)?
                            .saturating_add(i64::from(matches!(amount.unit, Unit::Time(86_400..))).days()),
                    )),
                    ..Period::default()
                }
            } else {
                Period {
                    from: Some(Bound::At(away(self.now, amount, -1)?)),
                    until: Some(Bound::Now),
                    ..Period::default()
                }
            };
            return Some((end, period));
        }
        let lead = if among(word, "from between") { at + 1 } else { at };
        if let Some((middle, first)) = self.point(lead, word == "between")
            && (among(text.word(middle), "through thru until till -")
                || text.word(middle) == "and" && word == "between"
                || text.word(middle) == "to" && word == "from" && self.is_range(middle))
            && let Some((end, last)) = self.point(middle + 1, first.clock.is_some())
        {
            let until = if last.clock.is_some() { last.from } else { last.until };
            let until = match (until, first.day, last.day) {
                (Some(Bound::At(time)), Some(day), None) if last.clock.is_some() => {
                    Some(Bound::At(day.to_datetime(time.time())))
                }
                _ => until,
            };
            return Some((
                end,
                Period {
                    from: first.from,
                    until,
                    day: first.day.filter(|_| first.clock.is_some()),
                    clock: first.clock,
                    is_open: true,
                },
            ));
        }
        let cues = [
            ("on or before", "through"),
            ("on or after", "since"),
            ("no later than", "through"),
            ("prior to", "before"),
            ("earlier than", "before"),
            ("later than", "after"),
            ("older than", "before"),
            ("newer than", "after"),
            ("up to", "through"),
        ];
        let long =
            cues.iter().find(|(cue, _)| cue.split(' ').enumerate().all(|(nth, word)| text.word(at + nth) == word));
        let (cue, start) = long.map_or((word, at + 1), |(words, cue)| (*cue, at + words.split(' ').count()));
        if among(cue, "before after since until till through thru by starting")
            && let Some((end, point)) = self.point(start, among(cue, "before after"))
        {
            let (from, until) = match cue {
                "before" => (None, point.from),
                "after" if point.clock.is_some() => (point.from, None),
                "after" => (point.until, None),
                "since" | "starting" => (point.from, None),
                _ => (None, point.until),
            };
            return Some((end, Period { from, until, is_open: true, ..point }));
        }
        let (end, point) = self.point(at, text.before(at) == "at" && self.names_a_day())?;
        match (text.word(end), text.word(end + 1)) {
            ("onwards" | "onward", _) => Some((end + 1, Period { until: None, is_open: true, ..point })),
            ("or" | "and", "later" | "after") => Some((end + 2, Period { until: None, is_open: true, ..point })),
            ("or" | "and", "earlier" | "before") => Some((end + 2, Period { from: None, is_open: true, ..point })),
            _ => Some((end, point)),
        }
    }

    /// "Move it from Monday to Friday" names no range, unless another "to" or no verb of moving comes with it.
    fn is_range(&self, to: usize) -> bool {
        let others = (0..self.text.tokens.len()).filter(|at| *at != to);
        let words = || others.clone().map(|at| self.text.word(at));
        words().skip(to).any(|word| among(word, "to by as"))
            || !words().any(|word| among(word, "move reschedule shift change push postpone"))
    }

    fn names_a_day(&self) -> bool {
        self.text.tokens.iter().any(|token| token.kind == Kind::Date)
    }
}
