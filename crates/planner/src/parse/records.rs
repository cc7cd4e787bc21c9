//! Questions about rows and columns, whether they lie in a CSV file, a JSON list or a database.

use std::sync::Arc;

use planwright_core::compare::Op;
use planwright_core::text::quoted_list;
use serde_json::Value;

use super::data_files::is_table;
use super::intent::{Filter, Holds, Place, Selection, Source, Summary, Test};
use super::search::WHOLE_TEXT;
use super::words::{Part, Words};
use super::{data_files, operators, other_table};
use crate::audit::Role;
use crate::english::{among, split_words, stem, stems};
use crate::lexicon;
use crate::project::names::title_of;
use crate::project::table::{Cells, Column, Table, only};
use crate::request::Mood;

/// A question about the records of a file that the words name, or whose name is their noun.
pub fn take(words: &mut Words<'_>) -> Option<Selection> {
    // These ask about the file's text, whatever it holds.
    if words.has("OCCURRENCE|ANY_CASE|ASKED_MEASURE") && !words.has("times")
        || words.has("COUNT line|lines|word|words")
        || words.has("EDGE <n>? line|lines")
    {
        return None;
    }
    let files = data_files::named_files(words, &|path| is_table(path) || data_files::is_document(path));
    data_files::first_file(words, files, &of_file)
}

/// Whether it asks only how many rows a table has, which is not the number of its lines.
pub fn counts_rows(words: &Words<'_>) -> bool {
    let is_all =
        |(_, mut rest): (Place, Words<'_>)| rest.take("^ COUNT rows|records|entries $", Role::Operator).is_some();
    words.has("COUNT rows|records|entries") && data_files::named_files(words, &is_table).into_iter().any(is_all)
}

/// A spreadsheet's last row may be its totals, which would count everything twice. Gives the other rows, and the filter
/// that leaves that one out.
fn split_off_totals(rows: &[Value]) -> (&[Value], Option<Filter>) {
    let label = |(name, cell): (&String, &Value)| {
        let text = cell
            .as_str()
            .filter(|text| lexicon::meaning("SUMMARY", text.to_lowercase().trim_end_matches(':')) == Some("sum"))?;
        let is_alone = rows.iter().filter(|row| row[name] == *cell).count() == 1;
        is_alone.then(|| Filter::new(name, Test::Text(Op::Equal, text.to_owned())).negated_if(true))
    };
    let filter = rows.last().and_then(Value::as_object).and_then(|last| last.iter().find_map(label));
    (&rows[..rows.len() - usize::from(filter.is_some())], filter)
}

/// A title above the header is one cell, where each line after it has several. A spreadsheet pads it with empty ones.
fn has_title(words: &Words<'_>, file: &Place) -> bool {
    const SEPARATORS: [char; 3] = [',', ';', '\t'];
    let has_cells =
        |line: &str| line.replace(", ", "").replace("; ", "").trim_end_matches(SEPARATORS).contains(SEPARATORS);
    let text = words.context.project.text(file.original()).filter(|_| is_table(&file.path)).unwrap_or_default();
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).take(5).collect();
    let is_one_cell = |line: &str| !line.trim_end_matches(SEPARATORS).contains(SEPARATORS);
    matches!(&lines[..], [first, rest @ ..] if rest.len() > 1 && is_one_cell(first) && rest.iter().all(|line| has_cells(line)))
}

fn of_file(words: &mut Words<'_>, file: &Place) -> Option<Selection> {
    let Some(data) = words.context.project.data(file.original()).filter(|_| !has_title(words, file)) else {
        let text = words.context.project.text(file.original())?;
        (text.len() < WHOLE_TEXT && words.has("SUMMARY|COUNT|RECORD|where|whose")).then_some(())?;
        let form = if is_table(&file.path) {
            "a table whose first line is its header"
        } else {
            "data, for a fault in its syntax"
        };
        words.claim_words(&words.unused(), Role::Operator);
        return words.object(format!("`{}` cannot be read as {form}", file.path));
    };
    let (keys, rows) = data_files::only_list(&data).unwrap_or((Vec::new(), &data));
    let (rows, without_totals) = split_off_totals(rows.as_array()?);
    if rows.is_empty() && words.take("^ COUNT RECORD $", Role::Operator).is_some() {
        let all = Selection::new(Source::Data(file.clone(), keys), Holds::Records(None));
        return Some(Selection { summary: Some(Summary::Count), ..all });
    }
    let table = Arc::new(Table::of(&format!("{} {}", title_of(&file.path), keys.join(" ")), rows)?);
    words.table = Some(table.clone());
    let has_noun = !words.is_spent();
    let membership = other_table::take_membership(words, &table);
    let mut selection = narrowed(words, Selection::new(Source::Data(file.clone(), keys), Holds::Records(Some(table))))?;
    selection.filters.extend(membership);
    let is_asked = has_noun || !selection.is_plain();
    is_asked.then(|| Selection {
        filters: without_totals.into_iter().chain(selection.filters.clone()).collect(),
        ..selection
    })
}

pub struct Reader<'r, 'a> {
    pub words: &'r mut Words<'a>,
    pub table: &'r Table,
    /// The names of the measures that the clause's verbs speak of.
    pub hint: String,
    /// It asks "how much".
    pub is_priced: bool,
}

/// "Join a.csv" and "ship the orders" are commands, and do not ask for the columns `joined` and `shipped`.
fn is_verb_like_column(words: &Words<'_>, table: &Table) -> bool {
    let (at, clauses) = (words.span.start, &words.context.request.clauses);
    let is_verb = lexicon::has("COMBINE", words.word(at))
        || clauses.iter().any(|clause| clause.verb == Some(at) && clause.mood == Mood::Command);
    let is_other_form = |column: &Column| !split_words(&column.name).iter().any(|word| word == words.word(at));
    let is_operator = ["SUMMARY", "COUNT", "SORT"].iter().any(|class| lexicon::has(class, words.word(at)));
    words.is_free(at) && is_verb && !is_operator && table.column(words.word(at)).is_some_and(is_other_form)
}

/// Reads the rest of the words as what is wanted of the records of `words.table`.
pub fn narrowed(words: &mut Words<'_>, mut selection: Selection) -> Option<Selection> {
    let table = words.table.clone()?;
    if is_verb_like_column(words, &table) {
        return None;
    }
    let mut reader = Reader { words, table: &table, hint: String::new(), is_priced: false };
    if reader.words.take("^ COLUMNS $", Role::Operator).is_some() {
        return Some(Selection { summary: Some(Summary::Keys), ..selection });
    }
    if reader.words.take("^ COUNT COLUMNS $", Role::Operator).is_some() {
        return Some(Selection { summary: Some(Summary::KeyCount), ..selection });
    }
    reader.words.strike("is|are enough|plenty|fine $", Role::Filler);
    let asks_which = reader.words.has("^ which|what|who|who's|whos");
    reader.words.strike("without|no header|headers row|line?", Role::Filler);
    if table.dates().next().is_some() && reader.words.has("last|first|past <n> PERIOD") {
        return reader.words.object("a span of time is no number of rows; name its first day, as in \"since 1 March\"");
    }
    let window = (!reader.words.has("top <n>")
        || !reader.words.has("by|EXTREME <column>")
            && !reader.words.has("top <n> EXTREME|<column>")
            && reader.words.has("top <n> row|rows|line|lines"))
    .then(|| operators::take_window(reader.words, "row|rows"))
    .flatten();
    selection.filters = reader.filters()?;
    if let Some(word) = reader.lost_adjective() {
        return reader.words.object(format!("no record has the value \"{word}\""));
    }
    selection.window = window;
    reader.summarise(&mut selection, asks_which)?;
    reader.strike_nouns();
    (selection.summary != Some(Summary::Count)
        || table
            .columns
            .iter()
            .find(|column| column.cells == Cells::Texts)
            .is_some_and(|first| !first.has_repeats && among(&first.name, "name nickname")))
    .then(|| reader.words.strike("SUBJECT", Role::Filler));
    // In "which team owns the travel page", a verb only joins the column that is asked for to the value.
    if let [verb] = reader.words.unused()[..]
        && asks_which
        && !selection.columns.is_empty()
        && !selection.filters.is_empty()
        && reader.is_joining(verb)
    {
        reader.words.claim(&(verb..verb + 1), Role::Filler);
    }
    Some(selection)
}

/// Only the filters, for a change to the records.
pub fn take_filters(words: &mut Words<'_>) -> Option<Vec<Filter>> {
    let table = words.table.clone()?;
    let mut reader = Reader { words, table: &table, hint: String::new(), is_priced: false };
    let filters = reader.filters()?;
    reader.strike_nouns();
    Some(filters)
}

impl<'r> Reader<'r, '_> {
    pub fn column(&self, part: &Part) -> Option<&'r Column> {
        part.is_there().then(|| self.table.column(&self.words.text(&part.span))).flatten()
    }

    pub fn is_noun(&self, at: usize) -> bool {
        self.words.is_free(at) && stems(self.words.word(at)).first().is_some_and(|stem| self.table.nouns.contains(stem))
    }

    /// In "the paid orders" the word selects, where in "what they paid" it only names a measure.
    fn lost_adjective(&self) -> Option<String> {
        let is_records =
            |at: usize| stems(self.words.word(at)).first().is_some_and(|stem| self.table.nouns.contains(stem));
        let is_lost = |at: &usize| {
            let word = self.words.word(*at);
            among(self.words.word(at.wrapping_sub(1)), "the of all many")
                && is_records(at + 1)
                && self.table.column(word).is_none()
        };
        let mut verbs = self.words.all("MEASURING").into_iter().map(|found| found.span.start);
        verbs.find(is_lost).map(|at| self.words.word(at).to_owned())
    }

    fn is_joining(&self, at: usize) -> bool {
        let (word, after) = (self.words.word(at), at + 1 + usize::from(self.words.word(at + 1) == "the"));
        let follows_column = self.table.column(self.words.word(at.wrapping_sub(1))).is_some();
        word.ends_with('s')
            && follows_column
            && self.words.span.contains(&after)
            && !self.table.holding(&self.words.token(after).text).is_empty()
    }

    fn strike_nouns(&mut self) {
        self.words
            .span
            .clone()
            .filter(|at| self.is_noun(*at))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|at| self.words.claim(&(at..at + 1), Role::Place));
        self.words.strike("RECORD|COLUMN|RELATION|UNIT|MEASURING|table", Role::Filler);
    }

    /// The measure that an adjective or a verb speaks of, or else the only one that there is.
    pub fn measure(&mut self, hint: &str) -> Option<&'r Column> {
        let verbs: Vec<&str> = self.words.all("(MEASURING)").iter().map(|found| found[0].meaning).collect();
        self.hint = format!("{} {}", self.hint, verbs.join(" "));
        let table = self.table;
        let hinted =
            |names: &str| table.named_among(names, |column| matches!(column.cells, Cells::Numbers | Cells::Dates));
        let dated = || hint.contains("date").then(|| only(table.dates())).flatten();
        // The only numbers that there are need not be a price or a revenue.
        let is_any = self.hint.trim().is_empty() && (hint.is_empty() || hint.contains("bytes"));
        let sole = || only(table.measures()).filter(|_| is_any);
        let priced = || hinted("price cost").filter(|_| self.is_priced && hint.is_empty());
        // What was spent on a row that has a quantity is not its price.
        let is_spending = hint.is_empty() && self.hint.trim_start().starts_with("amount");
        let price = hinted(&self.hint).filter(|column| is_spending && column.stems.contains(&stem("price")));
        if let Some((price, quantity)) = price.zip(hinted("qty quantity units")) {
            let (price, quantity) = (&price.name, &quantity.name);
            return self
                .words
                .object(format!("the rows have a `{price}` and a `{quantity}`, but no column for their product"));
        }
        hinted(hint)
            .or_else(dated)
            .or_else(|| hinted(&self.hint).filter(|_| hint.is_empty()))
            .or_else(sole)
            .or_else(priced)
            .or_else(|| {
                let names = quoted_list(table.measures().map(|column| column.name.as_str()));
                self.words.object(if names.is_empty() {
                    "the records have no numbers".to_owned()
                } else {
                    format!("say which column is meant: {names}")
                })
            })
    }
}
