//! The functions that read a text. An output that was parsed as JSON on its way here is read as its tool wrote it.

use jaq_json::Val;
use planwright_core::document::{parse_json, parse_yaml, position_of};
use planwright_core::seen::data_in;

use super::{Call, Outcome, json, python, quoted, string, text};

pub(super) fn whole(function: &str, (context, input): &Call<'_>) -> Outcome {
    match (context.data().own_text(input), input) {
        (Some(own), _) => Ok(own.clone()),
        (_, Val::TStr(_)) => Ok(input.clone()),
        (_, Val::Num(_) | Val::Bool(_)) => Ok(string(&json::text(input))),
        (_, Val::Arr(items)) if items.iter().all(|item| matches!(item, Val::TStr(_))) => {
            Ok(Val::utf8_str(items.iter().map(|line| json::text(line) + "\n").collect::<String>()))
        }
        _ => Err(format!("`{function}` takes text, but got {}", quoted(input))),
    }
}

/// The text without its byte order mark, to be read bit by bit.
pub(super) fn reader(function: &str, call: &Call<'_>) -> Result<std::io::Cursor<bytes::Bytes>, String> {
    let bytes = whole(function, call)?.try_as_bytes_owned().map_err(|error| error.to_string())?;
    Ok(std::io::Cursor::new(bytes.slice(if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }..)))
}

pub(super) fn lines(call: &Call<'_>) -> Result<impl Iterator<Item = Outcome> + use<>, String> {
    let mut reader = reader("lines", call)?;
    if !reader.get_ref().contains(&b'\n') {
        reader = std::io::Cursor::new(
            reader.get_ref().iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect(),
        );
    }
    let lines = std::io::BufRead::lines(reader);
    Ok(lines.map(|line| line.map(Val::utf8_str).map_err(|error| error.to_string())))
}

/// What is parsed already passes through.
fn parsed(function: &str, call: &Call<'_>, parse: fn(&str) -> Outcome) -> Outcome {
    let source = call.0.data().own_text(&call.1).unwrap_or(&call.1);
    match source {
        Val::TStr(_) => parse(text(function, source)?.trim_start_matches('\u{feff}'))
            .map_err(|cause| format!("`{function}` cannot read {}: {cause}", quoted(source))),
        _ => Ok(source.clone()),
    }
}

pub(super) fn from_json(call: &Call<'_>) -> Outcome {
    if !matches!(call.1, Val::TStr(_)) || call.0.data().own_text(&call.1).is_some() {
        return Ok(call.1.clone());
    }
    parsed("fromjson", call, |text| {
        let with_comments = |_| json::from_json(parse_json(text).map_err(|error| error.to_string())?);
        jaq_json::read::parse_single(text.as_bytes()).or_else(with_comments)
    })
}

pub(super) fn data(input: &Val) -> Outcome {
    if !matches!(input, Val::TStr(_)) {
        return Ok(input.clone());
    }
    let text = text("data", input)?;
    let as_python = || python::parse(text).ok().filter(|value| matches!(value, Val::Arr(_) | Val::Obj(_)));
    match data_in(text) {
        Some(data) => json::from_json(data),
        None if text.trim().is_empty() => Err("wanted JSON or a table, but the text is empty".to_owned()),
        None => as_python().ok_or_else(|| format!("wanted JSON or a table, but got the text {}", quoted(input))),
    }
}

pub(super) fn from_yaml(call: &Call<'_>) -> Outcome {
    parsed("fromyaml", call, |text| json::from_json(parse_yaml(text).map_err(|error| error.to_string())?))
}

pub(super) fn from_python(call: &Call<'_>) -> Outcome {
    parsed("frompython", call, python::parse)
}

pub(super) fn from_toml(call: &Call<'_>) -> Outcome {
    parsed("fromtoml", call, |text| {
        text.parse().map(|table| of_toml(toml::Value::Table(table))).map_err(|error: toml::de::Error| {
            let (line, column) = position_of(text, error.span().map_or(0, |span| span.start));
            format!("{} at line {line}, column {column}", error.message())
        })
    })
}

fn of_toml(value: toml::Value) -> Val {
    match value {
        toml::Value::String(text) => Val::utf8_str(text),
        toml::Value::Integer(whole) => Val::Num(jaq_json::Num::from_integral(whole)),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(time) => Val::utf8_str(time.to_string()),
        toml::Value::Array(items) => items.into_iter().map(of_toml).collect(),
        toml::Value::Table(fields) => {
            Val::obj(fields.into_iter().map(|(key, inner)| (Val::utf8_str(key), of_toml(inner))).collect())
        }
    }
}

/// The words in lower case, with a space on either side of each, so that a search finds only whole ones.
pub(super) fn words(value: &Val) -> Val {
    let lower = json::text(value).to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    Val::utf8_str(words.fold(" ".to_owned(), |all, word| all + word + " "))
}
