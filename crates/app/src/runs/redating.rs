//! A plan holds the dates that its request meant on one day. To be run on another, it must work them out again.

use jiff::ZonedDateTime;
use jiff::civil::{Date, DateTime};
use planwright_core::check::TIMES;
use planwright_core::jq;
use planwright_core::plan::{Draft, Expr, Step};
use planwright_planner::Reckoning;
use serde_json::{Value, json};

const DATE_CHARS: usize = "2000-01-01".len();

/// A date in any order of its parts, perhaps with a time after it.
fn is_date(text: &str) -> bool {
    let day = text.split(['T', ' ']).next().unwrap_or_default();
    let parts: Vec<&str> = day.split(['-', '/', '.']).collect();
    let has_only_time = text[day.len()..].chars().all(|c| c.is_ascii_digit() || "T :.+-Z".contains(c));
    let is_number = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    has_only_time
        && parts.len() == 3
        && parts.iter().all(is_number)
        && [parts[0], parts[2]].iter().any(|part| part.len() == 4)
}

fn literal(value: impl Into<Value>) -> Expr {
    Expr::Literal(value.into())
}

fn in_words(days: i32) -> String {
    match days {
        0 => "today".to_owned(),
        -1 => "yesterday".to_owned(),
        1 => "tomorrow".to_owned(),
        ..0 => format!("{} days ago", -days),
        _ => format!("{days} days from today"),
    }
}

struct Redating<'a> {
    made: &'a ZonedDateTime,
    reckoning: Reckoning,
    /// Each date that could not be worked out, in the order of the inputs that ask for them.
    asked: Vec<String>,
    /// Each date that was, with its distance from the day of the run.
    moved: Vec<(String, i32)>,
    uses_now: bool,
}

fn input_name(nth: usize) -> String {
    format!("date{}", nth + 1)
}

fn step_id(days: i32) -> String {
    format!("day_{}_{}", if days < 0 { "minus" } else { "plus" }, days.abs())
}

impl Redating<'_> {
    fn is_now(&self, text: &str) -> bool {
        let time = text.parse::<jiff::Timestamp>().ok().or_else(|| {
            Some(text.parse::<DateTime>().ok()?.to_zoned_datetime(self.made.time_zone().clone()).ok()?.timestamp())
        });
        text.len() > DATE_CHARS
            && time.is_some_and(|time| time.duration_since(self.made.timestamp()).as_secs().abs() <= 60)
    }

    /// `None` where the date does not follow from the day.
    fn value_for(&mut self, text: &str) -> Option<Expr> {
        let (day, time) = text.split_at_checked(DATE_CHARS).unwrap_or_default();
        let days = day.parse::<Date>().ok().and_then(|day| Some(self.made.date().until(day).ok()?.get_days()));
        // An offset from UTC changes with the season, and another time of day may have come from the clock.
        let is_whole_day = ["", "T00:00:00", "T23:59:59"].contains(&time);
        match (self.reckoning, days) {
            (Reckoning::Fixed, _) => return None,
            (Reckoning::Unspoken, _) if days != Some(0) => return None,
            (Reckoning::Unspoken | Reckoning::InDays, Some(days)) if is_whole_day => {
                self.moved.push((day.to_owned(), days));
                let day = if days == 0 { Expr::Input(TIMES[1].to_owned()) } else { Expr::output(step_id(days), "") };
                return Some(if time.is_empty() { day } else { Expr::Text(vec![day, literal(time)]) });
            }
            (Reckoning::Unspoken | Reckoning::InDays, _) if self.is_now(text) => {
                self.uses_now = true;
                return Some(if text.ends_with('Z') {
                    Expr::Input(TIMES[0].to_owned())
                } else {
                    Expr::output("now", "")
                });
            }
            _ => {}
        }
        let nth = self.asked.iter().position(|known| known == text).unwrap_or(self.asked.len());
        self.asked.extend((nth == self.asked.len()).then(|| text.to_owned()));
        Some(Expr::Input(input_name(nth)))
    }
}

fn computing(id: String, title: String, filter: String, input: &str) -> Step {
    let args = [("filter", literal(filter)), ("input", Expr::Input(input.to_owned()))];
    let args = Expr::Object(args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect());
    Step { id, title, tool: jq::TOOL.to_owned(), args, ..Step::default() }
}

/// A date that is so many days from the day when the plan was `made` comes to count from the day of each run. Any other
/// that followed from that day becomes an input with no default, so that no run takes the old one unasked.
pub(super) fn redate(draft: &mut Draft, made: &ZonedDateTime) {
    let reckoning = Reckoning::of(&draft.request);
    let mut redating = Redating { made, reckoning, asked: Vec::new(), moved: Vec::new(), uses_now: false };
    for step in &mut draft.steps {
        step.transform(&mut |value| {
            let Expr::Literal(Value::String(text)) = value else { return };
            let is_derived = is_date(text) && !draft.request.contains(text.as_str());
            if let Some(new) = is_derived.then(|| redating.value_for(text)).flatten() {
                *value = new;
            }
        });
        redating.moved.iter().for_each(|(day, days)| step.title = step.title.replace(day, &in_words(*days)));
    }
    let Redating { asked, mut moved, uses_now, .. } = redating;
    for (nth, old) in asked.iter().enumerate() {
        let description = format!("A date that the request means. On {} it was {old}.", made.date());
        draft.inputs.insert(input_name(nth), json!({"type": "string", "description": description}));
    }
    for (name, _) in TIMES.into_iter().zip([uses_now, !moved.is_empty()]).filter(|(_, is_used)| *is_used) {
        draft.inputs.entry(name.to_owned()).or_insert(json!({"type": "string"}));
    }
    moved.sort_by_key(|(_, days)| *days);
    moved.dedup();
    let day = |(_, days): &(String, i32)| {
        let filter = format!("fromdate + {days} * 86400 | todate | .[:{DATE_CHARS}]");
        computing(step_id(*days), format!("the date {}", in_words(*days)), filter, TIMES[1])
    };
    let takes_now = draft.steps.iter().flat_map(Step::references).any(|(_, from)| uses_now && from.step == "now");
    let now = takes_now
        .then(|| computing("now".to_owned(), "the time on this clock".to_owned(), "local".to_owned(), TIMES[0]));
    draft.steps.splice(0..0, moved.iter().filter(|(_, days)| *days != 0).map(day).chain(now));
}
