//! Which records are meant: "paid", "over 100", "in March", "out of stock".

use super::intent::{self, Filter, Test};
use super::records::Reader;
use super::words::{Found, Words};
use super::{operators, periods};
use crate::audit::Role;
use crate::english::among;
use crate::lexicon;
use crate::project::table::{Cells, Column, only};
use jiff::civil::Date;
use planwright_core::compare::Op;
use planwright_core::text::quoted_list;

impl<'r> Reader<'r, '_> {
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

    pub fn filters(&mut self) -> Option<Vec<Filter>> {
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
                    if let Some(at) = joint {
                        self.words.claim(&(at..at + 1), Role::Operator);
                    }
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
            if let Some(filter) = filter {
                self.words.claim(&(at..at + 1), Role::Value);
                filters.push(filter.negated_if(true));
            }
        }
        Some(())
    }

    /// The rest of "2, 6 or 9", from the end of its first number. One with a column of its own is no part of it.
    fn further_numbers(&mut self, mut end: usize) -> Vec<f64> {
        let mut values = Vec::new();
        for found in self.words.all("<n>") {
            let at = found.span.start;
            let is_listed = end < at && (end..at).all(|joint| among(self.words.word(joint), ", or and nor"));
            let has_own = self.numbers_after(at + 1).is_some() && self.words.word(at + 1) != "in";
            if let Some(value) = self.words.number(&found[0]).filter(|_| is_listed && !has_own) {
                self.words.claim(&(end..at), Role::Operator);
                self.words.claim(&found.span, Role::Value);
                values.push(value);
                end = found.span.end;
            }
        }
        values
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
            let denied = self.numbers_before(at.saturating_sub(1)).filter(|_| among(before, "not isn't neither"));
            let is_denied = denied.is_some();
            let named = denied.map(|(column, span)| (column, span.start..at)).or_else(|| self.numbers_before(at));
            let named =
                named.or_else(|| self.numbers_after(at + 1)).or(id).filter(|_| !is_count && self.words.is_free(at));
            let Some(((column, span), value)) = named.zip(self.words.number(&found[0])) else { continue };
            let start = span.start.min(at);
            self.words.claim(&span, Role::Operator);
            self.words.claim(&found.span, Role::Value);
            let values = std::iter::once(value).chain(self.further_numbers(found.span.end));
            let any_of: Vec<Test> = values.map(|value| Test::Number(Op::Equal, value)).collect();
            let goes_on = |last: &&mut Filter| last.field == column.name && !last.is_negated && !is_denied;
            match filters.last_mut().filter(goes_on).filter(|_| self.words.word(start.wrapping_sub(1)) == "or") {
                Some(last) => {
                    last.any_of.extend(any_of);
                    self.words.claim(&(start - 1..start), Role::Operator);
                }
                None => {
                    let is_negated = is_denied || self.take_denial(start);
                    filters.push(Filter { field: column.name.clone(), any_of, is_negated });
                }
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
        // "Have a tip" selects, and asks for no total of the tips.
        let having = |words: &Words<'_>, found: &Found| {
            let is_article = among(words.word(found[0].span.start - 1), "a an");
            let filter = lacking(words, found).filter(|_| is_article)?;
            (table.column(&filter.field)?.cells == Cells::Numbers).then(|| filter.negated_if(true))
        };
        filters.extend(self.words.take_with("have|has|had|with|got <column> $", Role::Operator, having));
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
}
