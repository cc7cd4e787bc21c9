//! Questions about rows and columns, whether they lie in a CSV file, a JSON list or a database.

use std::sync::Arc;

use jiff::civil::Date;
use planwright_core::compare::Op;
use planwright_core::text::quoted_list;

use super::intent::{self, Filter, Holds, Order, Place, Selection, Source, Summary, Test, Window};
use super::words::{Found, Part, Words};
use super::{documents, operators, periods};
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::names::{extension_of, title_of};
use crate::project::table::{Cells, Column, Table, only, stems};

pub fn is_table(path: &str) -> bool {
    matches!(extension_of(path).as_str(), "csv" | "tsv")
}

/// A question about the records of a file that the words name, or whose name is their noun.
pub fn take(words: &mut Words<'_>) -> Option<Selection> {
    // These ask about the file's text, whatever it holds.
    if words.has("OCCURRENCE|ANY_CASE|ASKED_MEASURE") && !words.has("times")
        || words.has("COUNT line|lines|word|words")
        || words.has("EDGE <n>? line|lines")
    {
        return None;
    }
    let files = documents::named_files(words, &|path| is_table(path) || documents::is_document(path));
    documents::first_file(words, files, &of_file)
}

fn of_file(words: &mut Words<'_>, file: &Place) -> Option<Selection> {
    let data = words.context.project.data(file.original())?;
    let (keys, rows) = documents::only_list(&data).unwrap_or((Vec::new(), &data));
    let table = Arc::new(Table::of(&format!("{} {}", title_of(&file.path), keys.join(" ")), rows)?);
    words.table = Some(table.clone());
    let has_noun = !words.is_spent();
    let selection = narrowed(words, Selection::new(Source::Data(file.clone(), keys), Holds::Records(Some(table))))?;
    (has_noun || !selection.is_plain()).then_some(selection)
}

struct Reader<'r, 'a> {
    words: &'r mut Words<'a>,
    table: &'r Table,
    /// The names of the measures that the clause's verbs speak of.
    hint: String,
    /// It asks "how much".
    is_priced: bool,
}

/// Reads the rest of the words as what is wanted of the records of `words.table`.
pub fn narrowed(words: &mut Words<'_>, mut selection: Selection) -> Option<Selection> {
    let table = words.table.clone()?;
    let mut reader = Reader { words, table: &table, hint: String::new(), is_priced: false };
    if reader.words.take("^ COLUMNS $", Role::Operator).is_some() {
        return Some(Selection { summary: Some(Summary::Keys), ..selection });
    }
    if reader.words.take("^ COUNT COLUMNS $", Role::Operator).is_some() {
        return reader.words.object("ask for the columns themselves");
    }
    reader.words.strike("is|are enough|plenty|fine $", Role::Filler);
    let asks_which = reader.words.has("^ which|what|who|who's|whos");
    let window = (!reader.words.has("top <n>")
        || !reader.words.has("by|EXTREME <column>")
            && !reader.words.has("top <n> EXTREME|<column>")
            && reader.words.has("top <n> row|rows|line|lines"))
    .then(|| operators::take_window(reader.words, "row|rows"))
    .flatten();
    selection.filters = reader.filters()?;
    selection.window = window;
    reader.summarise(&mut selection, asks_which)?;
    reader.strike_nouns();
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
    fn column(&self, part: &Part) -> Option<&'r Column> {
        part.is_there().then(|| self.table.column(&self.words.text(&part.span))).flatten()
    }

    fn is_noun(&self, at: usize) -> bool {
        self.words.is_free(at) && stems(self.words.word(at)).first().is_some_and(|stem| self.table.nouns.contains(stem))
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
    fn measure(&mut self, hint: &str) -> Option<&'r Column> {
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

    /// The column of numbers that ends just before a position, apart from linking words.
    fn numbers_before(&self, at: usize) -> Option<(&'r Column, std::ops::Range<usize>)> {
        let is_link = |between: usize| {
            among(
                self.words.word(between),
                "is are was were of at column field value has have a an : = that's went goes",
            )
        };
        self.words
            .all("<column>")
            .into_iter()
            .filter(|found| found.span.end <= at && (found.span.end..at).all(is_link))
            .find_map(|found| {
                Some((self.column(&found[0]).filter(|column| column.cells == Cells::Numbers)?, found.span.start..at))
            })
    }

    fn numbers_after(&self, at: usize) -> Option<(&'r Column, std::ops::Range<usize>)> {
        let is_link =
            |between: usize| among(self.words.word(between), "in of") || lexicon::has("UNIT", self.words.word(between));
        self.words
            .all("<column>")
            .into_iter()
            .filter(|found| found.span.start >= at && (at..found.span.start).all(is_link))
            .find_map(|found| {
                Some((self.column(&found[0]).filter(|column| column.cells == Cells::Numbers)?, at..found.span.end))
            })
    }

    fn filters(&mut self) -> Option<Vec<Filter>> {
        let mut filters = Vec::new();
        self.dates(&mut filters)?;
        self.years(&mut filters);
        self.truths(&mut filters);
        while let Some(bound) = operators::bound(self.words) {
            let named = self.numbers_before(bound.span.start).or_else(|| self.numbers_after(bound.span.end));
            named.iter().for_each(|(_, span)| self.words.claim(span, Role::Operator));
            let goes_on =
                among(self.words.word(bound.span.start.wrapping_sub(1)), "and or but") && bound.hint.is_empty();
            let last = filters
                .last()
                .filter(|_| goes_on)
                .and_then(|last: &Filter| self.table.column(&last.field))
                .filter(|column| column.cells == Cells::Numbers);
            let column = named.map(|(column, _)| column).or(last).or_else(|| self.measure(bound.hint))?;
            bound.add_to(self.words, &column.name, &mut filters);
        }
        self.values(&mut filters)?;
        self.equalities(&mut filters);
        self.presences(&mut filters);
        if operators::contradict(&filters) {
            return self.words.object("nothing can meet both of its limits");
        }
        Some(filters)
    }

    fn dates(&mut self, filters: &mut Vec<Filter>) -> Option<()> {
        let named = self
            .words
            .all("<column>")
            .into_iter()
            .find_map(|found| Some((self.column(&found[0]).filter(|column| column.cells == Cells::Dates)?, found)));
        let Some(column) = named.as_ref().map(|(column, _)| *column).or_else(|| only(self.table.dates())) else {
            return Some(());
        };
        let year = |value: Option<&String>| value?.get(..4)?.parse::<i16>().ok();
        let (first, last) = (year(column.values.first()), year(column.values.last()));
        let latest = last.and_then(|year| Date::new(year, 12, 31).ok()).unwrap_or(self.words.context.today);
        let has_year = self
            .words
            .span
            .clone()
            .any(|at| self.words.word(at).split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4));
        let names_month =
            self.words.span.clone().any(|at| {
                self.words.is_free(at) && self.words.word(at).split(' ').any(|word| lexicon::has("MONTH", word))
            });
        let Some(period) = periods::take(self.words, latest) else { return Some(()) };
        if names_month && !has_year && first != last {
            return self.words.object("the records span several years; say which");
        }
        let leads_it = |found: &Found| {
            (found.span.end..found.span.end + 2).any(|at| self.words.span.contains(&at) && !self.words.is_free(at))
        };
        named
            .filter(|(_, found)| {
                leads_it(found) && !among(self.words.word(found.span.start.wrapping_sub(1)), "which what")
            })
            .into_iter()
            .for_each(|(_, found)| self.words.claim(&found.span, Role::Operator));
        filters.extend(period.filters(&column.name));
        Some(())
    }

    /// "Before 2015", where a column holds years.
    fn years(&mut self, filters: &mut Vec<Filter>) {
        let Some(column) = self.table.named_among("year", |column| column.cells == Cells::Numbers) else { return };
        let read = |words: &Words<'_>, found: &Found| {
            let op = match words.word(found[0].span.start) {
                "before" => Op::Less,
                "after" => Op::Greater,
                "since" => Op::AtLeast,
                _ => Op::Equal,
            };
            words
                .number(&found[1])
                .filter(|year| (1000.0..2200.0).contains(year))
                .map(|year| Filter::new(&column.name, Test::Number(op, year)))
        };
        filters.extend(std::iter::from_fn(|| {
            self.words.take_with(
                "published|released|written? (before|after|since|in|from) <n> !OR_BEYOND",
                Role::Operator,
                read,
            )
        }));
    }

    /// "With consent no", "where paid is yes", "have auth off".
    fn truths(&mut self, filters: &mut Vec<Filter>) {
        let table = self.table;
        let read = |words: &Words<'_>, found: &Found| {
            let column = table.column(&words.text(&found[0].span)).filter(|column| column.cells == Cells::Truths)?;
            Some(Filter::new(&column.name, Test::True).negated_if(found[1].meaning == "false"))
        };
        filters.extend(std::iter::from_fn(|| {
            self.words.take_with("<column> is|=|:|set|turned? to? (TRUTH) !<word>", Role::Operator, read)
        }));
        let opposite = |words: &Words<'_>, found: &Found| {
            let column = table.column(found[0].meaning).filter(|column| {
                column.cells == Cells::Truths && table.column(words.word(found.span.start)).is_none()
            })?;
            Some(Filter::new(&column.name, Test::True).negated_if(true))
        };
        filters.extend(self.words.take_with("(OPPOSITE)", Role::Operator, opposite));
    }

    /// Takes a "not" or an "except" that comes before a position, with only linking words between.
    fn take_denial(&mut self, at: usize) -> bool {
        let is_link = |between: usize| {
            let word = self.words.word(between);
            !self.words.is_free(between)
                || ["FILLER", "RELATION"].iter().any(|class| lexicon::has(class, word)) && !among(word, "and but")
        };
        let denial = self.words.all("NOT|EXCEPT").into_iter().find(|found| {
            let is_mere_but = found.span.len() == 1
                && self.words.word(found.span.start) == "but"
                && !among(self.words.word(found.span.start.wrapping_sub(1)), "all everything everyone");
            found.span.end <= at && (found.span.end..at).all(is_link) && !is_mere_but
        });
        denial.inspect(|found| self.words.claim(&found.span, Role::Operator)).is_some()
    }

    /// Values that the records are known to hold: "paid", "from Berlin or Lyon".
    fn values(&mut self, filters: &mut Vec<Filter>) -> Option<()> {
        for found in self.words.all("<cell>") {
            let (span, text) = (found[0].span.clone(), self.words.text(&found[0].span));
            let is_grammar = [
                "RECORD", "COLUMN", "SUMMARY", "EXTREME", "COUNT", "DISTINCT", "SORT", "EDGE", "FILLER", "SHOW",
                "RELATION",
            ]
            .iter()
            .any(|class| lexicon::has(class, &text.to_lowercase()));
            let holding = self.table.holding(&text);
            let is_exact =
                holding.iter().any(|(_, values)| values.iter().any(|value| value.eq_ignore_ascii_case(&text)));
            let names_else =
                self.table.column(&text).is_some() || is_grammar || (span.len() == 1 && self.is_noun(span.start));
            if !span.clone().all(|at| self.words.is_free(at))
                || (names_else && (!is_exact || self.table.column(&text).is_some()))
            {
                continue;
            }
            let beside = self.words.all("<column>").into_iter().find_map(|label| {
                let is_link = |at: usize| {
                    among(
                        self.words.word(at),
                        "is are was of = : as column field set to equal equals not isn't the named called",
                    )
                };
                let is_before = label.span.end <= span.start
                    && (label.span.end..span.start).all(is_link)
                    && !among(self.words.word(label.span.start.wrapping_sub(1)), "which what many");
                let column = self.column(&label[0]).filter(|_| is_before || label.span.start == span.end)?;
                holding.iter().position(|(own, _)| own.name == column.name).map(|nth| (nth, label.span))
            });
            let (column, values) = match (&beside, &holding[..]) {
                (Some((nth, _)), _) => &holding[*nth],
                (None, [only]) => only,
                _ => {
                    return self.words.object(format!(
                        "\"{text}\" is a value of {}; say which",
                        quoted_list(holding.iter().map(|(column, _)| column.name.as_str()))
                    ));
                }
            };
            self.words.claim(&span, Role::Value);
            beside.iter().for_each(|(_, label)| self.words.claim(label, Role::Operator));
            let joint = (self.words.span.start..span.start)
                .rfind(|at| !among(self.words.word(*at), "the in from a an"))
                .filter(|at| among(self.words.word(*at), "or and , nor"));
            let tests = values.iter().map(|value| Test::Text(Op::Equal, value.clone()));
            match filters.last_mut().filter(|last| last.field == column.name && joint.is_some()) {
                Some(last) => {
                    last.any_of.extend(tests);
                    joint.into_iter().for_each(|at| self.words.claim(&(at..at + 1), Role::Operator));
                }
                None => {
                    let is_negated = self.take_denial(span.start);
                    filters.push(Filter { field: column.name.clone(), any_of: tests.collect(), is_negated });
                }
            }
        }
        // "Unpaid" is all but "paid".
        for at in self.words.unused() {
            let word = self.words.word(at);
            let rest =
                ["non-", "un", "in"].iter().find_map(|prefix| word.strip_prefix(prefix)).filter(|rest| rest.len() > 3);
            let flag = rest.and_then(|rest| self.table.column(rest)).filter(|column| column.cells == Cells::Truths);
            let cell = rest.and_then(|rest| {
                only(self.table.holding(rest))
                    .filter(|(_, values)| values.iter().all(|value| value.eq_ignore_ascii_case(rest)))
            });
            let filter = flag
                .map(|column| Filter::new(&column.name, Test::True))
                .or(cell.map(|(column, values)| Filter::new(&column.name, Test::Text(Op::Equal, values[0].clone()))));
            filter.into_iter().for_each(|filter| {
                (self.words.claim(&(at..at + 1), Role::Value), filters.push(filter.negated_if(true))).1
            });
        }
        Some(())
    }

    /// "With 0 stock", "order 17", "where city is Ghent".
    fn equalities(&mut self, filters: &mut Vec<Filter>) {
        for found in self.words.all("<n>") {
            let (at, before) = (found.span.start, self.words.word(found.span.start.wrapping_sub(1)));
            let is_count = among(before, "top the")
                || self.words.phrase_at("EXTREME", at + 1).is_some()
                || lexicon::has("EXTREME", before);
            let id =
                self.table.column("id").filter(|_| self.is_noun(at.wrapping_sub(1))).map(|column| (column, at - 1..at));
            let named = self.numbers_before(at).or_else(|| self.numbers_after(at + 1)).or(id).filter(|_| !is_count);
            if let Some(((column, span), value)) = named.zip(self.words.number(&found[0])) {
                self.words.claim(&span, Role::Operator);
                self.words.claim(&found.span, Role::Value);
                let is_negated = self.take_denial(span.start.min(at));
                filters.push(Filter::new(&column.name, Test::Number(Op::Equal, value)).negated_if(is_negated));
            }
        }
        let table = self.table;
        let given = |words: &Words<'_>, found: &Found| {
            let (column, text) = (table.column(&words.text(&found[0].span))?, words.text(&found[3].span));
            let token = words.token(found[3].span.start);
            let has = |part: intent::Part| Test::Has(part, text.clone());
            let test = match found[2].meaning {
                "" if column.cells == Cells::Truths => {
                    return Some(
                        Filter::new(&column.name, Test::True)
                            .negated_if(found[1].is_there() == crate::project::table::is_true(&text)),
                    );
                }
                "" if token.is_value() || token.is_name => has(intent::Part::Whole),
                "start" => has(intent::Part::Start),
                "end" => has(intent::Part::End),
                "text" | "topic" if !among(words.word(found[2].span.start), "with has have having got") => {
                    has(intent::Part::Any)
                }
                _ => return None,
            };
            Some(Filter::new(&column.name, test).negated_if(found[1].is_there()))
        };
        for pattern in ["<column> that|which? (NOT)? (CONTAIN) <word>", "<column> is|=|:|equals (NOT)? (to)? <word>"] {
            filters.extend(std::iter::from_fn(|| self.words.take_with(pattern, Role::Operator, given)));
        }
    }

    /// "Out of stock", "with no email", "active".
    fn presences(&mut self, filters: &mut Vec<Filter>) {
        let table = self.table;
        let lacking = |words: &Words<'_>, found: &Found| {
            let column = table.column(&words.text(&found[0].span))?;
            let mut filter = Filter::new(&column.name, Test::Blank);
            let is_blank =
                among(words.word(found.span.start), "missing blank empty") || found[0].span.start == found.span.start;
            filter.any_of.extend((column.cells == Cells::Numbers && !is_blank).then_some(Test::Number(Op::Equal, 0.0)));
            (column.cells != Cells::Truths).then_some(filter)
        };
        for pattern in ["LACKING <column>", "<column> is|are? missing|empty|blank|null"] {
            filters.extend(std::iter::from_fn(|| self.words.take_with(pattern, Role::Operator, lacking)));
        }
        for found in self.words.all("<column>") {
            if let Some(column) = self
                .column(&found[0])
                .filter(|column| column.cells == Cells::Truths && self.words.is_free(found.span.start))
            {
                self.words.claim(&found.span, Role::Operator);
                let is_negated = self.take_denial(found.span.start);
                filters.push(Filter::new(&column.name, Test::True).negated_if(is_negated));
            }
        }
    }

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

    fn summarise(&mut self, selection: &mut Selection, asks_which: bool) -> Option<()> {
        let is_number = |column: &Column| column.cells == Cells::Numbers;
        let mut kind = self.take_summary();
        let mut counts = self
            .words
            .take_with("COUNT", Role::Operator, |words, found| {
                (!words.all("<column>").iter().any(|column| column.span == found.span)).then_some(())
            })
            .is_some();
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
            selection.summary = Some(match kind {
                "sum" => Summary::Sum(field),
                "mean" => Summary::Mean(field),
                _ => Summary::Median(field),
            });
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
        selection.is_distinct |=
            asks_which && columns.len() == 1 && columns[0].cells == Cells::Texts && selection.order.is_none();
        selection.columns = columns.iter().map(|column| column.name.clone()).collect();
        Some(())
    }
}
