//! Lengths of time and times of day as they are spoken: "an hour and ten minutes", "half past six tomorrow".

use jiff::ToSpan;
use jiff::civil::{Date, DateTime, Time};

use super::super::Words;
use crate::audit::Role;
use crate::english::among;
use crate::errand::read::times::{self, Bound, Side};
use crate::errand::read::{Text, Unit, amounts};
use crate::request::{Kind, Span, dates, numbers};

/// The hour of a reminder that has only a day.
const USUAL_HOUR: i8 = 9;

/// All that some words say of when something is due.
#[derive(Default)]
pub struct Moment {
    pub seconds: Option<i64>,
    /// Two where the words do not say which half of the day is meant.
    pub clocks: Vec<Time>,
    pub day: Option<Date>,
    /// The hour that a part of the day stands for.
    pub part: Option<i8>,
}

fn one_length(words: &Words<'_>, text: &Text, at: usize) -> Option<(usize, f64)> {
    let unit = |at: usize| words.phrase_at("PERIOD", at).and_then(|(end, each)| Some((end, each.parse::<f64>().ok()?)));
    let share = |share: f64, at: usize| unit(at).map(|(end, each)| (end, share * each));
    match [0, 1, 2].map(|nth| words.word(at + nth)) {
        ["half", "hour", _] => return share(0.5, at + 1),
        ["quarter", "of", "an"] => return share(0.25, at + 3),
        ["couple", "of", _] => return share(2.0, at + 2),
        _ => {}
    }
    let token = words.is_free(at).then(|| words.token(at))?;
    if let Some(number) = numbers::of(token).filter(|number| among(&number.unit, "s sec secs second")) {
        return Some((at + 1, number.value));
    }
    let (length, amount) = amounts::at(text, at)?;
    match (amount.seconds(), words.phrase_at("SECONDS", at + length)) {
        (Some(seconds), _) => Some((at + length, seconds as f64)),
        (None, Some((end, _))) if amount.unit == Unit::None => Some((end, amount.value)),
        _ => None,
    }
}

fn length_at(words: &Words<'_>, text: &Text, at: usize) -> Option<(usize, i64)> {
    let (mut end, mut seconds) = one_length(words, text, at)?;
    while let Some((next, more)) =
        one_length(words, text, end + usize::from(words.word(end) == "and")).filter(|(_, more)| *more < seconds)
    {
        (end, seconds) = (next, seconds + more);
    }
    Some((end, seconds.round() as i64))
}

/// A bare number is an hour only after a word such as "at".
fn clock_at(words: &Words<'_>, at: usize) -> Option<(usize, Vec<Time>)> {
    let whole = |at: usize, most: f64| {
        let number = words.is_free(at).then(|| numbers::of(words.token(at))).flatten()?;
        let is_plain = !number.is_ordinal && !number.is_money && number.unit.is_empty() && number.value.fract() == 0.0;
        (is_plain && (0.0..=most).contains(&number.value)).then_some(number.value as i64)
    };
    let minutes = match words.word(at) {
        "half" => Some(30),
        "quarter" => Some(15),
        _ => whole(at, 29.0).filter(|count| count % 5 == 0 && *count > 0),
    };
    let (offset, start) = match (minutes, words.word(at + 1)) {
        (Some(minutes), "past" | "after") => (minutes, at + 2),
        (Some(minutes), "to") if whole(at + 2, 12.0).is_some() => (-minutes, at + 2),
        _ => (0, at),
    };
    let token = words.is_free(start).then(|| words.token(start))?;
    let (mut end, time) = match token.kind {
        Kind::Time => (start + 1, dates::time_of(&token.text)?),
        _ => {
            let says_oh = usize::from(words.word(start + 1) == "oh");
            let minutes = whole(start + 1 + says_oh, 59.0).filter(|count| says_oh == 1 || *count >= 10);
            (
                start + 1 + minutes.map_or(0, |_| 1 + says_oh),
                Time::new(whole(start, 23.0)? as i8, minutes.unwrap_or(0) as i8, 0, 0).ok()?,
            )
        }
    };
    end += usize::from(among(words.word(end), "o'clock oclock"));
    let half = words.phrase_at("MERIDIEM", end);
    let is_counted = words.is_free(end)
        && words.token(end).is_word()
        && !words.token(end).is_function_word()
        && words.phrase_at("KEPT", end).is_none()
        && words.phrase_at("REMIND", end).is_none();
    let is_cued = among(words.word(at.wrapping_sub(1)), "at for by around after before") && !is_counted;
    if token.kind != Kind::Time && half.is_none() && offset == 0 && !is_cued && !words.word(end - 1).ends_with("clock")
    {
        return None;
    }
    let is_exact = token.lower.contains(['m', 'n']) && token.kind == Kind::Time
        || token.lower.starts_with('0')
        || !(1..=12).contains(&time.hour());
    let morning = time - i64::from(time.hour() / 12 * 12).hours();
    let times = match half {
        _ if is_exact => vec![time],
        Some((_, "am")) => vec![morning],
        Some(_) => vec![morning + 12.hours()],
        None => vec![morning, morning + 12.hours()],
    };
    Some((half.map_or(end, |(end, _)| end), times.into_iter().map(|time| time + offset.minutes()).collect()))
}

impl Moment {
    /// Takes the times that the span has. A length counts only after "in", unless `is_any_length`.
    pub fn take(words: &mut Words<'_>, text: &Text, span: Span, now: DateTime, is_any_length: bool) -> Option<Self> {
        let (mut moment, mut at) = (Self::default(), span.start);
        let mut is_twice = false;
        while at < span.end {
            let is_ahead = |end: usize| among(words.word(at.wrapping_sub(1)), "in after") || words.word(end) == "from";
            let length = length_at(words, text, at).filter(|(end, _)| is_any_length || is_ahead(*end));
            let is_about_days = length.is_some_and(|(_, seconds)| seconds % 86_400 == 0 && !is_any_length);
            let day = times::at(text, at, now).filter(|_| {
                words.is_free(at)
                    && words.token(at).kind != Kind::Time
                    && !among(words.word(at), "at in by before after from")
            });
            let day = day.and_then(|(length, when)| match (when.on(Side::Ahead).day, when.on(Side::Ahead).from) {
                (Some(day), _) => Some((length, day)),
                (None, Some(Bound::At(from))) if from > now && when.on(Side::Ahead).clock.is_none() => {
                    Some((length, from.date()))
                }
                _ => None,
            });
            let end = if let Some((end, seconds)) = length {
                is_twice |= match is_about_days {
                    true => moment
                        .day
                        .replace(now.date().checked_add(jiff::Span::new().try_days(seconds / 86_400).ok()?).ok()?)
                        .is_some(),
                    false => moment.seconds.replace(seconds).is_some(),
                };
                end
            } else if let Some((end, clocks)) = clock_at(words, at) {
                is_twice |= !std::mem::replace(&mut moment.clocks, clocks).is_empty();
                end
            } else if let Some((length, day)) = day {
                is_twice |= moment.day.replace(day).is_some_and(|other| other != day);
                moment.part = moment.part.or(words.phrase_at("DAY_PART", at).and_then(|(_, hour)| hour.parse().ok()));
                // The hour that follows a day is read as speech is.
                (at + 1..at + length)
                    .find(|next| {
                        among(words.word(*next), "at morning afternoon evening")
                            || words.token(*next).kind == Kind::Time
                    })
                    .unwrap_or(at + length)
            } else if let Some((end, hour)) = words
                .phrase_at("DAY_PART", at)
                .filter(|_| among(words.word(at.wrapping_sub(1)), "the this at") || moment.day.is_some())
            {
                moment.part = hour.parse().ok();
                end
            } else {
                at += 1;
                continue;
            };
            words.claim(&(at..end), Role::Value);
            at = end;
        }
        if is_twice { words.object("I heard more than one time; ask for each on its own") } else { Some(moment) }
    }

    pub fn is_empty(&self) -> bool {
        self.seconds.is_none() && self.clocks.is_empty() && self.day.is_none() && self.part.is_none()
    }

    /// The next such time. Of two halves of the day, an alarm takes the morning, and all else the waking hours.
    pub fn next(&self, now: DateTime, wakes: bool) -> Option<DateTime> {
        let mut clocks = self.clocks.clone();
        match (&self.clocks[..], self.part) {
            ([], part) => clocks.push(Time::new(part.unwrap_or(USUAL_HOUR), 0, 0, 0).ok()?),
            ([_, _], Some(part)) => clocks.retain(|clock| (clock.hour() < 12) == (part < 12)),
            ([morning, _], None) if wakes && morning.hour() >= 4 && self.day != Some(now.date()) => clocks.truncate(1),
            ([morning, _], None) if morning.hour() < 7 => drop(clocks.remove(0)),
            _ => {}
        }
        let days = self.day.map_or(vec![now.date(), now.date().tomorrow().ok()?], |day| vec![day]);
        days.iter().flat_map(|day| clocks.iter().map(|clock| day.to_datetime(*clock))).find(|time| *time > now)
    }
}
