//! The ways in which a phrase can be a new time: a date, a shift, a length or a gap.

use jiff::civil::Time;
use planwright_core::schema::Types;

use super::changes::{Candidate, Place};
use super::clause::Clause;
use super::measures::time_unit;
use crate::english::among;
use crate::errand::intent::{FreeTime, Moment, NewValue};
use crate::errand::read::Unit;
use crate::errand::read::phrase::Meaning;
use crate::errand::read::times::{Period, Side};
use crate::errand::service::{Action, Argument};
use crate::errand::table::{Form, Holds};

/// How an argument says that its time is to be written.
pub fn stated_form(arg: &Argument) -> Option<Form> {
    let (said, text) = (arg.slot.description.to_uppercase(), |form: &str| Some(Form::Text(form.to_owned())));
    let is_picture = |c: char| "YMDHS-/.:TZ ".contains(c);
    let picture = said.find("YYYY").map(|at| {
        let start = said[..at]
            .rfind(|c: char| !is_picture(c) || c == ' ')
            .map_or(0, |before| before + said[before..].chars().next().map_or(1, char::len_utf8));
        let words = said[start..].split(|c: char| !is_picture(c)).next().unwrap_or_default().split(' ');
        words.take_while(|word| word.contains("YYYY") || word.starts_with("HH")).collect::<Vec<_>>().join(" ")
    });
    let parts = [("YYYY", "%Y"), ("HH:MM", "%H:%i"), ("MM", "%m"), ("DD", "%d"), ("SS", "%S"), ("%i", "%M")];
    let pictured = picture.map(|picture| {
        parts.iter().fold(picture.trim_end_matches(['.', ':']).to_owned(), |form, (from, to)| form.replace(from, to))
    });
    match arg.slot.format.as_str() {
        _ if said.contains("UNIX") || said.contains("EPOCH") => {
            Some(Form::Count(if said.contains("MILLI") { 1000 } else { 1 }))
        }
        _ if !arg.takes(Types::STRING) => None,
        _ if let Some(form) = pictured.filter(|form| form.contains("%d")) => text(&form),
        "date" => text("%Y-%m-%d"),
        "date-time" => text("%Y-%m-%dT%H:%M:%SZ"),
        _ => None,
    }
}

impl Clause<'_> {
    /// `None` if the argument takes no time.
    pub(super) fn form_of(&self, place: &Place<'_>) -> Option<Form> {
        let said = place.arg.slot.description.to_uppercase();
        let is_iso = said.contains("ISO 8601")
            || said.contains("ISO-8601")
            || said.contains("RFC 3339")
            || said.contains("RFC3339");
        let standard = is_iso.then(|| {
            Form::Text(
                if said.contains("TIME") || !said.contains("DATE") { "%Y-%m-%dT%H:%M:%SZ" } else { "%Y-%m-%d" }
                    .to_owned(),
            )
        });
        let own = place.field.and_then(|(_, field)| field.form()).filter(|form| {
            matches!(form, Form::Count(_)) == !place.arg.takes(Types::STRING) || place.arg.selector.is_some()
        });
        stated_form(place.arg).or_else(|| own.cloned()).or(standard)
    }

    pub(super) fn is_lengthened(&self) -> bool {
        self.verb_is("extend lengthen shorten prolong renew cut")
            || self.says("longer shorter more another extra until through till")
    }

    pub(super) fn moments(&self, at: usize, place: &Place<'_>, form: &Form) -> Vec<Candidate> {
        let (phrase, naming) = (&self.phrases[at], &place.arg.naming);
        let is_lengthened = self.is_lengthened();
        let is_end = naming.is("end") || naming.is("due");
        let preference = if naming.is("start") {
            if is_lengthened { -0.6 } else { 0.6 }
        } else if is_end {
            if is_lengthened { 0.6 } else { 0.0 }
        } else {
            -0.6 * f32::from(naming.is("made"))
        };
        let candidate =
            |moment: Moment, fit: f32, words| (NewValue::Time(moment, form.clone()), fit + preference, words);
        match &phrase.meaning {
            Meaning::Time(when) if phrase.op.is_none() => {
                let is_past = place.field.is_some_and(|(_, field)| self.is_past(field));
                let period = when.on(if is_past { Side::Past } else { Side::Ahead });
                // "Valid until May 3" and "due by Friday" name that day.
                let is_point = !period.is_open
                    || period.from.is_none()
                        && is_end
                        && !among(self.text.word(phrase.span.start), "before prior earlier older");
                self.moment(period, place, form)
                    .filter(|_| is_point)
                    .map(|moment| candidate(moment, 1.8, 0))
                    .into_iter()
                    .collect()
            }
            Meaning::Amount(amount)
                if let Some(seconds) = amount.seconds()
                    && phrase.op.is_none() =>
            {
                let by_verb = (phrase.follows("by") && self.verb_is("move shift reschedule")).then_some((1.0, 0));
                // What is made longer still starts when it did.
                let stays = is_lengthened && naming.is("start") && place.label < 0.5;
                let shift = self
                    .way(true)
                    .or(by_verb)
                    .filter(|_| form.has_clock() || seconds % 86_400 == 0)
                    .zip(place.own())
                    .filter(|_| !phrase.follows("to") && !stays)
                    .map(|((sign, words), own)| {
                        let moment = match amount.unit {
                            Unit::Time(unit @ 2_592_000..) if amount.value.fract() == 0.0 => {
                                Moment::PlusMonths(own, (sign * amount.value) as i64 * (unit / 2_592_000))
                            }
                            _ => Moment::Plus(Box::new(Moment::Own(own)), sign as i64 * seconds),
                        };
                        candidate(moment, if phrase.lean < 0.0 { 2.5 } else { 1.8 }, words)
                    });
                let lasting =
                    (is_end && place.action.creates()).then(|| (NewValue::Lasting(seconds, form.clone()), 1.0, 0));
                shift.into_iter().chain(lasting).collect()
            }
            Meaning::FreeTime => self
                .free_time(at, place)
                .map(|(free, words)| candidate(Moment::Free(free), 3.0, words))
                .into_iter()
                .collect(),
            _ => Vec::new(),
        }
    }

    fn moment(&self, period: Period, place: &Place<'_>, form: &Form) -> Option<Moment> {
        let own =
            place.own().filter(|_| place.field.is_some_and(|(_, field)| field.form().is_some_and(Form::has_clock)));
        // Some services end every period at the same hour.
        let usual = place.field.and_then(|(_, field)| {
            let mut clocks = field.times.iter().flatten().map(|time| time.time());
            let first = clocks.next()?;
            (clocks.clone().count() >= 2 && clocks.all(|clock| clock == first)).then_some(first)
        });
        match (period.day, period.clock) {
            (Some(day), Some(clock)) if form.has_clock() => Some(Moment::At(day.to_datetime(clock))),
            (Some(day), None) if !form.has_clock() => Some(Moment::At(day.into())),
            (Some(day), None) => usual
                .map(|clock| Moment::At(day.to_datetime(clock)))
                .or(own.map(|own| Moment::OnDay(own, day)))
                .or_else(|| {
                    let is_deadline = place.arg.naming.is("due") && place.field.is_some();
                    is_deadline.then(|| Moment::At(day.to_datetime(Time::constant(23, 59, 59, 0))))
                }),
            (None, Some(clock)) if form.has_clock() => Some(Moment::AtClock(own?, clock)),
            _ => None,
        }
    }

    fn free_time(&self, at: usize, place: &Place<'_>) -> Option<(FreeTime, u128)> {
        let (kind, (start, _)) = (place.action.makes.or(place.action.kind)?, place.field?);
        let fields = || self.world.fields(kind).iter().enumerate();
        let length = fields().find_map(|(at, field)| {
            Some((at, Some(time_unit(&field.naming).filter(|_| field.holds == Holds::Number)?)))
        });
        let end = length.or_else(|| {
            fields().find(|(_, field)| field.form().is_some() && field.naming.is("end")).map(|(at, _)| (at, None))
        })?;
        let seconds = self
            .phrases
            .iter()
            .find_map(|phrase| if let Meaning::Amount(amount) = phrase.meaning { amount.seconds() } else { None })?;
        let (within, words) = match self.phrases.get(at + 1).map(|next| (&next.meaning, next.follows("from"))) {
            Some((Meaning::Time(when), is_start)) => (
                Period { until: when.on(Side::Ahead).until.filter(|_| !is_start), ..when.on(Side::Ahead) },
                1 << (at + 1),
            ),
            _ => (Period::default(), 0),
        };
        Some((FreeTime { kind, start, end, within, seconds }, words))
    }

    /// Something that is moved keeps its length, and a length gives an end. False if a length has no start.
    pub(super) fn settle_ends(&self, action: &Action, values: &mut Vec<(usize, NewValue)>) -> bool {
        let is_start = |at: &usize| action.args[*at].naming.is("start");
        let start = values.iter().find_map(|(at, value)| {
            if let NewValue::Time(moment, _) = value { is_start(at).then(|| (*at, moment.clone())) } else { None }
        });
        for (_, value) in values.iter_mut() {
            if let NewValue::Lasting(seconds, form) = value {
                let Some((_, start)) = &start else { return false };
                *value = NewValue::Time(Moment::Plus(Box::new(start.clone()), *seconds), form.clone());
            }
        }
        let table = action
            .kind
            .and_then(|kind| self.world.table(kind))
            .filter(|_| !action.creates() && !self.says("start starts begin begins"));
        let end = (0..action.args.len())
            .find(|at| action.args[*at].naming.is("end") && values.iter().all(|(set, _)| set != at));
        let kept = || {
            let ((first, moment), (last, table)) = (start.clone()?, end.zip(table)?);
            let (from, to) = (table.field_for(&action.args[first])?, table.field_for(&action.args[last])?);
            let form = self.form_of(&Place {
                action,
                arg: &action.args[last],
                field: Some((to, &table.fields[to])),
                label: 0.0,
            })?;
            Some((last, NewValue::Time(Moment::Keeping(Box::new(moment), from, to), form)))
        };
        let kept = kept();
        values.extend(kept);
        true
    }
}
