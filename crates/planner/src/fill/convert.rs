//! From a mention to the value that a slot wants, in the slot's type and format.

use jiff::civil::Date;
use planwright_core::document::parse_yaml;
use planwright_core::schema::Types;
use serde_json::Value;

use super::mention::{Class, Mention};
use crate::english::{self, among, words};
use crate::index::{Profile, Slot, SlotType};
use crate::request::numbers::{self, Number};
use crate::request::{Kind, Request, dates, zones};

/// `None` if the mention cannot be such a value at all.
pub(super) fn convert(
    request: &Request,
    mention: &Mention,
    slot: &Slot,
    profile: &Profile,
    today: Date,
) -> Option<Value> {
    let (text, class) = (mention.text.as_str(), mention.class);
    if class == Class::Typed(Kind::Structure) {
        return structure(text, slot);
    }
    if let Some(number) = mention
        .number
        .as_ref()
        .filter(|_| slot.types.overlaps(Types::NUMBER) && (slot.types != Types::ANY || !mention.is_quoted))
    {
        return (slot.types != Types::ANY
            || !matches!(slot.slot_type, SlotType::Date | SlotType::Time | SlotType::Place))
        .then(|| {
            numeric(&Number { value: duration(request, mention, slot).unwrap_or(number.value), ..number.clone() }, slot)
        })
        .flatten();
    }
    if !slot.types.overlaps(Types::STRING) {
        // A number with more digits than a float has.
        return text.parse().map(Value::Number).ok().filter(|number| slot.types.overlaps(Types::of(number)));
    }
    let converted = match (slot.slot_type, class) {
        // "TODOs" are found by searching for TODO.
        (SlotType::Query, Class::Name)
            if text.len() > 3 && text.trim_end_matches('s').chars().all(|c| c.is_ascii_uppercase()) =>
        {
            text.trim_end_matches('s').to_owned()
        }
        (slot_type, Class::Measure) => (slot.types.is_only(Types::STRING)
            && matches!(slot_type, SlotType::Other | SlotType::Time | SlotType::Place))
        .then(|| text.to_owned())?,
        // "US" is only a part of "US dollars".
        (SlotType::Currency, Class::Name) if currency(request.word(mention.span.end)).is_some() => return None,
        (SlotType::Zone, _) => zones::named(text)?,
        (SlotType::Glob, Class::FileKind | Class::Typed(Kind::Glob | Kind::Path | Kind::Text)) => glob(text, profile),
        (SlotType::Glob, _) | (_, Class::FileKind) => return None,
        (slot_type, Class::Typed(Kind::Glob)) if slot_type.is_path() && text.contains('*') => return None,
        (slot_type, Class::Phrase | Class::Rest) if slot_type.is_path() && mention.span.len() > 1 => return None,
        // A plain word is a path only where the words around it say so.
        (slot_type, Class::Phrase | Class::Name)
            if slot_type.is_path() && !is_called_a_path(request, mention, slot) =>
        {
            return None;
        }
        (slot_type, Class::Here) => (slot_type.is_path() && slot_type != SlotType::File).then(|| text.to_owned())?,
        (SlotType::Date, Class::Typed(Kind::Date)) => date(request, mention, slot, today)?,
        (_, Class::Typed(Kind::Time)) if slot.mentions("hh:mm 24-hour") || slot.format == "time" => {
            dates::time_of(text)?.strftime("%H:%M").to_string()
        }
        (SlotType::Currency, Class::Name | Class::Phrase) => currency(text).unwrap_or(text).to_owned(),
        (_, Class::NumberWord) => numeric(mention.number.as_ref()?, slot)?.to_string(),
        (SlotType::Formula, Class::Formula) if slot.description.contains("**") => text.replace('^', "**"),
        (SlotType::File, Class::Typed(Kind::Path))
            if profile.slots().iter().filter(|slot| slot.slot_type.is_path()).count() == 1 =>
        {
            in_its_folder(request, mention)
        }
        _ => text.to_owned(),
    };
    Some(converted.into())
}

fn is_called_a_path(request: &Request, mention: &Mention, slot: &Slot) -> bool {
    let beside = [mention.span.start.wrapping_sub(1), mention.span.end].map(|at| request.word(at));
    let is_repository = slot.label.contains("repo");
    beside.iter().any(|word| among(word, "folder directory dir file repo repository"))
        || among(mention.cue, "in of") && !mention.has_article
        || !is_repository && (among(mention.cue, "naming to from and verb") || mention.class == Class::Name)
}

/// 90 for either part of "1 hour 30 minutes" where the slot is named for minutes.
fn duration(request: &Request, mention: &Mention, slot: &Slot) -> Option<f64> {
    const UNITS: [(&str, &str, f64); 5] = [
        ("second", "s sec secs", 1.0),
        ("minute", "min mins", 60.0),
        ("hour", "h hr hrs", 3600.0),
        ("day", "d", 86_400.0),
        ("week", "wk wks", 604_800.0),
    ];
    let by_name = |stem: &str| UNITS.iter().find(|(unit, ..)| english::stem(unit) == stem).map(|unit| unit.2);
    let seconds = |word: &str| {
        by_name(&english::stem(word)).or(UNITS.iter().find(|(_, short, _)| among(word, short)).map(|unit| unit.2))
    };
    // "Hours per day" is a rate, and no length of time.
    let is_rate = slot.name.iter().filter_map(|stem| by_name(stem)).count() > 1
        || [&slot.description, &slot.label].iter().any(|text| text.split(' ').any(|word| word == "per"));
    let wanted = by_name(slot.name.last().filter(|_| !is_rate)?)?;
    // A number with its unit, as its value, the unit's seconds and the token after it.
    let part = |at: usize| {
        let number = numbers::of(request.tokens.get(at)?)?;
        let (unit, next) =
            if number.unit.is_empty() { (request.word(at + 1), at + 2) } else { (number.unit.as_str(), at + 1) };
        Some((number.value, seconds(unit)?, next + usize::from(request.word(next) == "and")))
    };
    let (at, value) = (mention.span.end - 1, mention.number.as_ref()?.value);
    let (_, unit, next) = part(at)?;
    let larger = (at.saturating_sub(3)..at).filter_map(part).find(|other| other.2 == at && other.1 > unit);
    let other = larger.or(part(next).filter(|other| other.1 < unit));
    Some((value * unit + other.map_or(0.0, |other| other.0 * other.1)) / wanted)
}

pub fn number_value(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e15 { (number as i64).into() } else { number.into() }
}

fn numeric(number: &Number, slot: &Slot) -> Option<Value> {
    let wants_whole = slot.types.is_only(Types::INTEGER);
    let counts_in_percent = wants_whole
        || slot.mentions("percent %") && !slot.mentions("decimal fraction 0.")
        || slot.bounds.1.is_some_and(|most| most > 1.0);
    // Rounding drops what the division adds to 0.07.
    let value =
        if number.is_percent && !counts_in_percent { (number.value * 1e8).round() / 1e10 } else { number.value };
    let is_in_bounds =
        slot.bounds.0.is_none_or(|least| value >= least) && slot.bounds.1.is_none_or(|most| value <= most);
    // A long id would lose digits on its way through a float.
    let is_exact = value.abs() < 9e15 || !wants_whole;
    (is_in_bounds && is_exact && (!wants_whole || value.fract() == 0.0)).then(|| number_value(value))
}

/// YAML reads JSON, Python's single quotes and bare words alike.
fn structure(text: &str, slot: &Slot) -> Option<Value> {
    let parsed = parse_yaml(&text.replace("':", "': ").replace("\":", "\": ")).ok()?;
    match parsed {
        Value::Array(items) if slot.is_list => {
            let fit = |item: Value| {
                if slot.types.is_only(Types::STRING) && item.is_number() { item.to_string().into() } else { item }
            };
            Some(items.into_iter().map(fit).collect())
        }
        parsed if slot.types.overlaps(Types::of(&parsed)) => Some(parsed),
        _ => slot.types.overlaps(Types::STRING).then(|| text.into()),
    }
}

fn date(request: &Request, mention: &Mention, slot: &Slot, today: Date) -> Option<String> {
    let layouts = [
        ("YYYY-MM-DD", "%Y-%m-%d"),
        ("MM/DD/YYYY", "%m/%d/%Y"),
        ("DD/MM/YYYY", "%d/%m/%Y"),
        ("MM-DD-YYYY", "%m-%d-%Y"),
        ("DD-MM-YYYY", "%d-%m-%Y"),
        ("YYYYMMDD", "%Y%m%d"),
    ];
    let description = slot.description.to_uppercase();
    let stated = layouts.into_iter().find(|(name, _)| description.contains(name)).map(|(_, layout)| layout);
    let stated = stated.or((slot.format.starts_with("date") || description.contains("ISO")).then_some("%Y-%m-%d"));
    let day = dates::day_of(&mention.text, today, dates::tense_at(request, mention.span.start));
    let is_as_stated = stated.is_some_and(|layout| Date::strptime(layout, &mention.text).is_ok());
    if mention.text.contains(':')
        || (stated.is_none() && !day.as_ref().is_some_and(|day| day.is_spelt_out || day.is_relative))
        || (is_as_stated && slot.format != "date-time")
    {
        return Some(mention.text.clone());
    }
    let written = day?.date.strftime(stated.unwrap_or("%Y-%m-%d")).to_string();
    let beside = mention.span.start.saturating_sub(2)..(mention.span.end + 2).min(request.tokens.len());
    let time = request.tokens[beside]
        .iter()
        .find(|token| token.kind == Kind::Time)
        .and_then(|token| dates::time_of(&token.text));
    Some(match time {
        Some(time) if slot.format == "date-time" || slot.mentions("hh:mm datetime timestamp") => {
            format!("{written}T{time}")
        }
        _ => written,
    })
}

pub(super) fn currency(text: &str) -> Option<&'static str> {
    let lower = text.to_lowercase();
    words::CURRENCIES.iter().find(|(name, _)| lower.trim_end_matches('s').ends_with(name)).map(|(_, code)| *code)
}

fn glob(text: &str, profile: &Profile) -> String {
    let pattern = if text.starts_with('.') && !text.contains('/') { format!("*{text}") } else { text.to_owned() };
    // A tool that documents `**` does not search subfolders without it.
    if profile.tool.description.contains("**/") && !pattern.contains('/') { format!("**/{pattern}") } else { pattern }
}

/// "Notes.txt in the docs folder" is `docs/notes.txt`.
fn in_its_folder(request: &Request, mention: &Mention) -> String {
    let at = mention.span.end + 1 + usize::from(request.word(mention.span.end + 1) == "the");
    let is_folder = |token: &&crate::request::Token| {
        let is_called_one =
            among(request.word(at + 1), "folder directory dir") && !among(&token.lower, "this current same that");
        is_called_one || (token.kind == Kind::Path && !token.has_extension())
    };
    match request.tokens.get(at).filter(is_folder) {
        Some(folder) if among(request.word(mention.span.end), "in inside under") && !mention.text.contains('/') => {
            format!("{}/{}", folder.text.trim_end_matches('/'), mention.text)
        }
        _ => mention.text.clone(),
    }
}
