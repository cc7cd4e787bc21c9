//! Records that are chosen by a second file: "the members whose plot is not in payments.csv".

use super::data_files::is_table;
use super::intent::{Filter, Place, Test};
use super::words::Words;
use crate::audit::Role;
use crate::project::names::title_of;
use crate::project::table::{Cells, Column, Table, only};

/// The words that lead to the second file, and whether they keep the records that it lacks.
const CUES: [(&str, bool); 4] = [
    ("that|which|who? is|are? missing|absent from|in <place>", true),
    ("that|which|who? is|are|do|does? NOT also? listed|found|appear|occur? in <place>", true),
    ("that|which|who? is|are|appear|appears|occur|occurs also? listed|found? in <place>", false),
    ("also in <place>", false),
];

/// The other table's column for one of ours. Its own `id` is another thing's, unless both list the same kind of thing.
fn counterpart<'t>(own: &Column, table: &Table, other: &'t Table) -> Option<&'t Column> {
    let refers = |column: &&Column| matches!(column.stems.split_first(), Some((noun, rest)) if table.nouns.contains(noun) && rest == own.stems);
    let names = |table: &Table| table.columns.iter().map(|column| column.name.clone()).collect::<Vec<_>>();
    let is_same = |column: &&Column| column.stems == own.stems && (own.stems != ["id"] || names(table) == names(other));
    only(other.columns.iter().filter(refers)).or_else(|| other.columns.iter().find(is_same))
}

fn table_in(words: &Words<'_>, file: &Place) -> Option<Table> {
    Table::of(title_of(&file.path), words.context.project.data(file.original())?.as_array()?)
}

pub fn take_membership(words: &mut Words<'_>, table: &Table) -> Option<Filter> {
    // The file that is asked about has been taken, and comes first.
    let own_place = words.roles().into_iter().find(|(_, role)| *role == Role::Place).map_or(0, |(at, _)| at);
    let (found, is_negated) = CUES.iter().find_map(|(cue, is_negated)| {
        Some((words.all(cue).into_iter().find(|found| found[0].span.start > own_place)?, *is_negated))
    })?;
    let file = words.place(&found[0]).filter(|file| file.exists && is_table(&file.path))?;
    let other = table_in(words, &file)?;
    let label = words.all("whose|where|by|on|have|has|with <column>").into_iter().find(|label| {
        let has_link = (label.span.end..found.span.start + 1).all(|at| !words.is_free(at) || at == found.span.start);
        label.span.start == found.span.end || label.span.end <= found.span.start && has_link
    });
    let is_key = |column: &&Column| !column.has_repeats && matches!(column.cells, Cells::Texts | Cells::Numbers);
    let pair = |own: &Column| Some((own.name.clone(), counterpart(own, table, &other)?.name.clone()));
    let named = label.as_ref().and_then(|label| table.column(&words.text(&label[0].span)));
    let pair = named.map_or_else(|| only(table.columns.iter().filter(is_key).filter_map(pair)), pair);
    words.accept(&found, Role::Operator);
    words.rely_on(&file);
    label.iter().for_each(|label| words.claim(&label.span, Role::Operator));
    let Some((field, theirs)) = pair else {
        return words
            .object(format!("name a column that both files have, as in \"whose email is not in {}\"", file.path));
    };
    Some(Filter::new(&field, Test::Among(file, theirs)).negated_if(is_negated))
}
