//! What is wanted of some records: columns, a count, a total for each group, the biggest.

use super::intent::{Order, Selection, Summary, Window};
use super::operators;
use super::records::Reader;
use super::words::{Found, Words};
use crate::audit::Role;
use crate::english::{among, stems};
use crate::project::table::{Cells, Column};

impl<'r> Reader<'r, '_> {
    fn take_column(&mut self, pattern: &str, fits: impl Fn(&Column) -> bool) -> Option<&'r Column> {
        let table = self.table;
        self.words.take_with(pattern, Role::Operator, |words, found| {
            table.column(&words.text(&found[0].span)).filter(|column| fits(column))
        })
    }

    /// The summary's kind. "Total" may be a column's name too, and is a sum only where nothing else is done with it.
    fn take_summary(&mut self) -> Option<&'static str> {
        let table = self.table;
        let is_own_word = |words: &Words<'_>, found: &Found| {
            let starts_column = words
                .all("<column>")
                .iter()
                .any(|column| column.span.start == found.span.start && column.span.end >= found.span.end);
            (!starts_column).then_some(found[0].meaning)
        };
        let named = self.words.take_with("(SUMMARY)", Role::Operator, is_own_word);
        let is_column = table.column("total").is_some()
            && self.words.has("total|totals")
            && !self.words.has("EXTREME|SORT|by|DIRECTION");
        let asks_amount = self.words.strike("how much", Role::Operator) && !self.words.has("EXTREME");
        self.is_priced = asks_amount;
        named.or((is_column && !self.words.has("COUNT") || asks_amount).then_some("sum"))
    }

    /// "Who was hired first" goes by that date, and not by the order of the rows.
    fn order_by_event(&self, selection: &mut Selection, columns: &mut Vec<&Column>, asks_which: bool) {
        let (count, descends) = match selection.window {
            Some(Window::First(count)) => (count, false),
            Some(Window::Last(count)) => (count, true),
            _ => return,
        };
        let is_participle = |column: &Column| {
            let mut said = self.words.span.clone().map(|at| self.words.word(at));
            said.any(|word| word.ends_with("ed") && self.table.column(word) == Some(column))
        };
        let event = columns.iter().find(|column| column.cells == Cells::Dates && (asks_which || is_participle(column)));
        let Some(event) = event.filter(|_| selection.order.is_none() && selection.summary.is_none()) else { return };
        selection.order = Some(Order { field: event.name.clone(), is_numeric: false, descends });
        selection.window = Some(if count == 1 { Window::Best } else { Window::First(count) });
        if columns.len() == 1 {
            columns.clear();
        }
    }

    pub fn summarise(&mut self, selection: &mut Selection, asks_which: bool) -> Option<()> {
        let is_number = |column: &Column| column.cells == Cells::Numbers;
        let joins_count = self.words.has("and COUNT") || self.words.has("COUNT <text>? and SUMMARY");
        let mut kind = self.take_summary();
        let mut counts = self
            .words
            .take_with("COUNT", Role::Operator, |words, found| {
                let holds_it = |column: &Found| column.span.contains(&found.span.start);
                (!words.all("<column>").iter().any(holds_it)).then_some(())
            })
            .is_some();
        if kind.is_some() && counts && joins_count {
            return self.words.object("ask for a count and a total one at a time");
        }
        counts |= self.words.strike("times", Role::Operator);
        let sorted = self.take_column("SORT by|on <column>", |_| true).or_else(|| {
            self.words.strike("SORT", Role::Operator).then(|| self.take_column("by|on <column>", |_| true)).flatten()
        });
        // "Views by section" sums them, where "orders by date" only sorts.
        let names_measure = !self.words.has("EXTREME|DIRECTION")
            && self.words.all("<column> by").iter().any(|found| self.column(&found[0]).is_some_and(is_number));
        let ranked = self
            .take_column("by <column>", |column| is_number(column) || (kind.is_none() && !counts && !names_measure));
        let mut group = self.take_column("PER <column>", |_| true);
        kind = kind.or((group.is_some()
            && !counts
            && self.words.all("<column>").iter().any(|found| self.column(&found[0]).is_some_and(is_number))
            && !self.words.has("EXTREME"))
        .then_some("sum"));
        self.words.strike("across|over all <column> $", Role::Filler);
        let direction = operators::take_direction(self.words);
        // A column may be called "max" or "high".
        let names_column = self.words.all("<column>").iter().any(|column| {
            self.words.phrase_at("EXTREME", column.span.start).is_some_and(|(end, _)| end <= column.span.end)
        }) && self.words.all("EXTREME").len() == 1
            && (kind.is_some() || sorted.is_some());
        let best = (!names_column).then(|| operators::take_superlative(self.words)).flatten();
        let is_frequency = best.is_some()
            && (self.words.strike("FREQUENT", Role::Operator)
                | self
                    .words
                    .take_with("(OCCUR)", Role::Operator, |_, found| (found[0].meaning == "text").then_some(()))
                    .is_some());
        let after_best = best.as_ref().and_then(|best| {
            let found = self.words.all("<column>").into_iter().find(|found| {
                found.span.start >= best.end && (best.end..found.span.start).all(|at| !self.words.is_free(at))
            })?;
            let column = self
                .column(&found[0])
                .filter(|column| is_number(column) || column.cells == Cells::Dates && best.hint.contains("date"))?;
            self.words.claim(&found.span, Role::Operator);
            Some(column)
        });
        let counts_records = best.as_ref().is_some_and(|best| {
            let is_records = self.is_noun(best.end) || self.words.phrase_at("RECORD", best.end).is_some();
            // The noun may have been taken as the file's name.
            let was_noun = stems(self.words.word(best.end)).first().is_some_and(|stem| self.table.nouns.contains(stem));
            best.hint.is_empty()
                && after_best.is_none()
                && among(self.words.word(best.end - 1), "most fewest least")
                && (is_records || was_noun)
        });
        let mut columns: Vec<&Column> = std::iter::from_fn(|| self.take_column("<column>", |_| true)).collect();
        columns.dedup_by_key(|column| &column.name);
        selection.is_distinct = self.words.strike("DISTINCT", Role::Operator);
        let measured = columns.iter().position(|column| is_number(column));
        if counts
            && let Some(nth) = measured
                .filter(|nth| self.table.measures().any(|own| own.name == columns[*nth].name) && !selection.is_distinct)
        {
            (kind, counts) = (kind.or(Some("sum")), false);
            columns.swap(0, nth);
        }
        let by = sorted.or(ranked).or(after_best);
        if let Some(best) = &best {
            // "Which customer spent the most" is about customers, and not about one of their rows.
            let subject = columns.iter().position(|column| column.has_repeats && !is_number(column));
            let is_of_all = best.hint.is_empty()
                && (among(self.words.word(best.end - 1), "most least fewest")
                    || self.words.span.clone().any(|at| self.words.word(at) == "top"));
            if group.is_none()
                && let Some(nth) = subject.filter(|_| is_of_all || kind.is_some() || is_frequency)
            {
                group = Some(columns.remove(nth));
                counts |= is_frequency || counts_records;
                kind = kind.or((!counts).then_some("sum"));
            } else if is_frequency || counts_records {
                return self.words.object("say of which column the most common value is wanted");
            }
        }
        if let Some(kind) = kind {
            let named = columns.iter().position(|column| is_number(column)).map(|nth| columns.remove(nth));
            let hint = best.as_ref().map_or("", |best| best.hint);
            let field = named.or(by.filter(|column| is_number(column))).or_else(|| self.measure(hint))?.name.clone();
            selection.summary = Some(Summary::named(kind, field));
        } else if counts {
            selection.summary = Some(Summary::Count);
            // "How many customers" in a table of orders counts each once.
            let is_noun = |column: &&Column| column.stems.iter().all(|stem| self.table.nouns.contains(stem));
            columns.retain(|column| selection.is_distinct || !is_noun(column));
            selection.is_distinct |= columns.len() == 1 && group.is_none();
        }
        selection.group = group.map(|column| column.name.clone());
        if group.is_some() && selection.summary.is_none() {
            return self.words.object("say what is wanted for each: a count, a total or an average");
        }
        if selection.summary.is_some() && !columns.is_empty() && !(counts && group.is_none()) {
            return self.words.object(format!("the plan would not use the column `{}`", columns[0].name));
        }
        let descends = direction.or(best.as_ref().map(|best| best.descends));
        if group.is_some() {
            selection.order = descends.map(|descends| Order { field: String::new(), is_numeric: false, descends });
        } else if by.is_some() || descends.is_some() {
            let listed = columns
                .iter()
                .copied()
                .find(|column| is_number(column))
                .or(columns.first().copied().filter(|_| best.is_none()));
            let hinted =
                best.as_ref().and_then(|best| self.table.named_among(best.hint, |column| column.cells != Cells::Texts));
            let column =
                by.or(hinted).or(listed).or_else(|| self.measure(best.as_ref().map_or("", |best| best.hint)))?;
            let is_turned = column.cells == Cells::Numbers
                && best.as_ref().is_some_and(|best| best.hint.contains("date") && best.hint.contains("age"));
            selection.order = Some(Order {
                field: column.name.clone(),
                is_numeric: is_number(column),
                descends: descends.unwrap_or(false) != (is_turned && column.stems == ["age"]),
            });
            // "Who owes the least" asks for the record, and not for the amount alone.
            let asks_who = asks_which || self.words.span.clone().any(|at| among(self.words.word(at), "who whose whom"));
            if asks_who && best.is_some() && matches!(columns[..], [only] if only.name == column.name) {
                columns.clear();
            }
            // The value that decided it is a part of the answer.
            columns.extend(
                (best.is_some() && !columns.is_empty() && !columns.iter().any(|own| own.name == column.name))
                    .then_some(column),
            );
        }
        selection.window = selection.window.or(best.and_then(|best| best.window)).or_else(|| {
            let edge = self.words.take("(EDGE)", Role::Operator)?;
            Some(if edge[0].meaning == "first" { Window::First(1) } else { Window::Last(1) })
        });
        self.order_by_event(selection, &mut columns, asks_which);
        selection.is_distinct |=
            asks_which && columns.len() == 1 && columns[0].cells == Cells::Texts && selection.order.is_none();
        selection.columns = columns.iter().map(|column| column.name.clone()).collect();
        Some(())
    }
}
