//! Finds the data in a tool's text.

use serde_json::Value;

use super::keys::is_spelt_as_name;

/// The list or object that the text holds, or `None` for prose.
///
/// It may be JSON, also in a code fence or after a line of prose. JSON Lines, a Markdown table, and CSV or TSV with a
/// header give a list of objects. A table's cells stay text.
pub fn data_in(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}').trim_matches([' ', '\r', '\n']);
    bare(text).or_else(|| bare(fenced(text)?)).or_else(|| introduced(text)).or_else(|| markdown_table(text))
}

fn bare(text: &str) -> Option<Value> {
    json(text).or_else(|| b"\t,;".iter().find_map(|separator| separated(text, *separator)))
}

fn json(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['[', '{']) {
        return None;
    }
    let mut values: Vec<Value> = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>().ok()?;
    if values.len() == 1 { values.pop() } else { values.iter().all(Value::is_object).then(|| values.into()) }
}

/// With several fences there is no telling which holds the data.
fn fenced(text: &str) -> Option<&str> {
    let mut fences = text.match_indices("```").map(|(at, _)| at).filter(|at| *at == 0 || text[..*at].ends_with('\n'));
    let (Some(open), Some(close), None) = (fences.next(), fences.next(), fences.next()) else { return None };
    Some(text[open..close].split_once('\n')?.1)
}

/// Nothing may follow the data, since what follows might say that there is more.
fn introduced(text: &str) -> Option<Value> {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let (prose, on_the_line) = first.split_at(first.find(['[', '{']).unwrap_or(first.len()));
    if prose.trim().is_empty() {
        return None;
    }
    let announces = prose.trim_end().ends_with(':');
    match on_the_line {
        "" if announces => bare(rest.trim_start_matches(['\r', '\n'])),
        _ if announces => json(&text[prose.len()..]),
        _ => json(rest),
    }
}

fn records<R: AsRef<[String]>>(header: &[String], rows: &[R]) -> Option<Value> {
    let are_distinct = header.iter().collect::<std::collections::HashSet<_>>().len() == header.len();
    let record = |row: &R| header.iter().cloned().zip(row.as_ref().iter().cloned()).collect::<Value>();
    (are_distinct && rows.iter().all(|row| row.as_ref().len() == header.len()))
        .then(|| rows.iter().map(record).collect())
}

fn separated(text: &str, separator: u8) -> Option<Value> {
    let first = text.lines().next().filter(|line| line.as_bytes().contains(&separator))?;
    let reader = csv::ReaderBuilder::new().has_headers(false).delimiter(separator).from_reader(text.as_bytes());
    let mut rows = reader.into_records().map(|row| Some(row.ok()?.iter().map(|cell| cell.trim().to_owned()).collect()));
    let header: Vec<String> = rows.next()??;
    // A sentence has a space after its comma.
    let is_spaced = first.contains(&format!("{} ", char::from(separator)));
    let is_sentence = is_spaced && (header.len() < 3 || header.iter().any(|name| name.contains(' ')));
    let names = header.iter().filter(|name| is_spelt_as_name(&name.replace(['.', '/', '#'], "_"))).count();
    let has_value = header.iter().any(|name| name.contains('@') || name.starts_with(|c: char| c.is_ascii_digit()));
    if header.len() < 2 || is_sentence || has_value || names * 2 <= header.len() {
        return None;
    }
    let rows: Vec<Vec<String>> = rows.collect::<Option<_>>()?;
    // One line alone may as well be a list of words.
    let names_an_id =
        |name: &String| name.to_lowercase().rsplit(['_', ' ']).next() == Some("id") || name.ends_with("Id");
    records(&header, &rows).filter(|_| !rows.is_empty() || header.iter().any(names_an_id))
}

fn cells(line: &str) -> Vec<String> {
    let line = line.trim().replace("\\|", "\0");
    let inner = line.strip_prefix('|').unwrap_or(&line);
    inner.strip_suffix('|').unwrap_or(inner).split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

fn markdown_table(text: &str) -> Option<Value> {
    let lines: Vec<&str> = text.lines().collect();
    let is_rule =
        |line: &str| line.contains('|') && line.contains('-') && line.trim().chars().all(|c| "|-: ".contains(c));
    // A row of dashes further down stands for empty cells.
    let starts_table = |at: &usize| is_rule(lines[*at]) && (*at < 2 || !lines[at - 2].trim_start().starts_with('|'));
    let mut rules = (1..lines.len()).filter(starts_table);
    let (Some(rule), None) = (rules.next(), rules.next()) else { return None };
    let header: Vec<String> =
        cells(lines[rule - 1]).iter().map(|name| name.trim_matches(['*', '`']).to_owned()).collect();
    let rows: Vec<_> = lines[rule + 1..].iter().take_while(|line| line.contains('|')).map(|line| cells(line)).collect();
    // A row after a break means that a cell held a line break, and the rows before it are not all.
    let is_whole = !lines[rule + 1 + rows.len()..].iter().any(|line| line.contains('|'));
    records(&header, &rows).filter(|_| is_whole)
}
