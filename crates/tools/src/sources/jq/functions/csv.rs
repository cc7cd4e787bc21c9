//! CSV as spreadsheets save it, and CSV that is safe to open in one.

use std::borrow::Cow;
use std::io::Read;

use csv::{ByteRecord, ReaderBuilder, WriterBuilder};
use indexmap::IndexSet;
use jaq_json::Val;

use super::{Call, Outcome, json, list, quoted, string, texts};

/// On a tie the last wins: a comma is the likeliest to be part of a cell.
const SEPARATORS: [u8; 4] = *b",|;\t";
/// The reader takes a quote that is never closed to reach to the end. It then swallows this row, which gives it away.
const LAST_ROW: &[u8] = b"\n\0end";

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text)
}

fn separator_of(given: &Val) -> Result<u8, String> {
    match json::text(given).as_bytes() {
        [single] if !b"\"\r\n".contains(single) => Ok(*single),
        _ => Err(format!("a separator is one ASCII character, not {}", quoted(given))),
    }
}

/// The one that splits the header, best of all if the next rows have as many cells.
fn find_separator(text: &[u8]) -> u8 {
    let merit = |separator: &u8| {
        let rows = reader(&text[..text.len().min(1 << 20)], *separator).into_byte_records();
        let widths: Vec<usize> = rows.take(20).flatten().map(|row| row.len()).collect();
        let header = widths.first().copied().filter(|width| *width > 1)?;
        Some((widths.iter().all(|width| *width == header), header))
    };
    SEPARATORS.into_iter().filter(|one| merit(one).is_some()).max_by_key(merit).unwrap_or(b',')
}

/// Excel's own way to name the separator, in a line of five bytes.
fn named_separator(text: &[u8]) -> Option<u8> {
    match text {
        [b's', b'e', b'p', b'=', named, b'\r' | b'\n', ..] => Some(*named),
        _ => None,
    }
}

/// The records of the start of a text, with the columns that `fromcsv` gives them.
pub fn first_records(text: &str) -> serde_json::Value {
    let named = named_separator(text.as_bytes());
    let text = &text.as_bytes()[if named.is_some() { 5 } else { 0 }..];
    let rows = reader(text, named.unwrap_or_else(|| find_separator(text))).into_byte_records().flatten();
    let mut rows = rows.filter(|row| !row.as_slice().trim_ascii().is_empty());
    let names = column_names(&rows.next().unwrap_or_default());
    let record = |row: ByteRecord| {
        let field = |(at, name): (usize, &Val)| {
            (json::text(name).into_owned(), String::from_utf8_lossy(row.get(at).unwrap_or_default()).trim().to_owned())
        };
        names.iter().enumerate().map(field).collect::<serde_json::Value>()
    };
    rows.map(record).collect()
}

/// The rows that are not blank.
fn read(
    function: &str,
    call: &Call<'_>,
    separator: Option<&Val>,
) -> Result<impl Iterator<Item = Result<ByteRecord, String>> + use<>, String> {
    let mut text = texts::reader(function, call)?;
    let named = named_separator(text.get_ref());
    text.set_position(if named.is_some() { 5 } else { 0 });
    let separator =
        separator.map(separator_of).transpose()?.or(named).unwrap_or_else(|| find_separator(text.get_ref()));
    let rows = reader(text.chain(LAST_ROW), separator).into_byte_records();
    Ok(rows.filter_map(|row| match row {
        Err(error) => Some(Err(error.to_string())),
        Ok(row) if row.as_slice().ends_with(LAST_ROW) => {
            Some(Err(format!("a quote in the row at line {} of the CSV is never closed", line_of(&row))))
        }
        Ok(row) if row.as_slice().starts_with(b"\0") || row.as_slice().trim_ascii().is_empty() => None,
        Ok(row) => Some(Ok(row)),
    }))
}

fn line_of(row: &ByteRecord) -> u64 {
    row.position().map_or(0, csv::Position::line)
}

fn cell(bytes: &[u8]) -> Val {
    Val::utf8_str(bytes.to_vec())
}

pub(super) fn rows(call: &Call<'_>, separator: Option<&Val>) -> Result<impl Iterator<Item = Outcome> + use<>, String> {
    Ok(read("csvrows", call, separator)?.map(|row| Ok(row?.iter().map(cell).collect())))
}

pub(super) fn records(
    call: &Call<'_>,
    separator: Option<&Val>,
) -> Result<impl Iterator<Item = Outcome> + use<>, String> {
    let mut rows = read("fromcsv", call, separator)?;
    let header = rows.next().transpose()?.unwrap_or_default();
    if header.len() > 2 && header.iter().filter(|name| !name.trim_ascii().is_empty()).count() == 1 {
        return Err("the CSV begins with a title rather than the names of its columns; `csvrows` reads it".to_owned());
    }
    let names = column_names(&header);
    Ok(rows.map(move |row| {
        let row = row?;
        if row.iter().skip(names.len()).any(|extra| !extra.trim_ascii().is_empty()) {
            let (line, cells, columns) = (line_of(&row), row.len(), names.len());
            return Err(format!("the row at line {line} of the CSV has {cells} cells, but the header has {columns}"));
        }
        let field = |(at, name): (usize, &Val)| (name.clone(), cell(row.get(at).unwrap_or_default().trim_ascii()));
        Ok(Val::obj(names.iter().enumerate().map(field).collect()))
    }))
}

/// No column is lost to a name that is blank or repeated.
fn column_names(header: &ByteRecord) -> Vec<Val> {
    let mut names = IndexSet::new();
    for (written, position) in header.iter().zip(1..) {
        let mut name = String::from_utf8_lossy(written).trim().to_owned();
        while name.is_empty() || names.contains(&name) {
            name = format!("{}_{position}", if name.is_empty() { "column" } else { &name });
        }
        names.insert(name);
    }
    names.into_iter().map(Val::utf8_str).collect()
}

/// A spreadsheet takes what follows an apostrophe as text.
fn harmless(value: &Val) -> Cow<'_, str> {
    let text = if *value == Val::Null { "".into() } else { json::text(value) };
    let may_compute = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if may_compute && planwright_core::number::written(&text).is_none() { format!("'{text}").into() } else { text }
}

pub(super) fn table(rows: &Val, separator: &Val) -> Outcome {
    let rows = list("tocsv", rows)?;
    let fields = rows.iter().filter_map(|row| if let Val::Obj(fields) = row { Some(fields.keys()) } else { None });
    let names: IndexSet<&Val> = fields.flatten().collect();
    let mut writer = WriterBuilder::new().flexible(true).delimiter(separator_of(separator)?).from_writer(Vec::new());
    let mut write = |cells: Vec<&Val>| {
        writer
            .write_record(cells.into_iter().map(|cell| harmless(cell).into_owned()))
            .map_err(|error| error.to_string())
    };
    if !names.is_empty() {
        write(names.iter().copied().collect())?;
    }
    let blank = Val::Null;
    for row in rows {
        write(match row {
            Val::Obj(fields) => names.iter().map(|name| fields.get(*name).unwrap_or(&blank)).collect(),
            Val::Arr(cells) => cells.iter().collect(),
            single => vec![single],
        })?;
    }
    writer.into_inner().map(Val::utf8_str).map_err(|error| error.to_string())
}

/// jq's `@csv`, which quotes every string.
pub(super) fn comma_row(row: &Val) -> Outcome {
    let written = |cell| match cell {
        &(Val::Null | Val::Bool(_) | Val::Num(_)) => harmless(cell).into_owned(),
        _ => format!("\"{}\"", harmless(cell).replace('"', "\"\"")),
    };
    Ok(string(&list("@csv", row)?.iter().map(written).collect::<Vec<_>>().join(",")))
}

pub(super) fn tab_row(row: &Val) -> Outcome {
    let written =
        |cell| harmless(cell).replace('\\', r"\\").replace('\t', r"\t").replace('\n', r"\n").replace('\r', r"\r");
    Ok(string(&list("@tsv", row)?.iter().map(written).collect::<Vec<_>>().join("\t")))
}
