//! Selections and changes as SQL, for a server's tools to run.

use planwright_core::compare::Op;
use planwright_core::plan::Expr;
use serde_json::Value;

use super::Graph;
use super::flow::Flow;
use super::graph::{Grounded, literal};
use super::kit::statement_slot;
use crate::fill::number_value;
use crate::parse::intent::{DatabaseChange, DatabaseQuery, Filter, Part, Selection, Summary, Test, Window};
use crate::parse::kind_of_statement;

/// Some servers give their rows as Python prints them, and an error as an ordinary text.
const ROWS: &str = r#"if type != "string" then . elif test("^(\\w+ )?error"; "i") then error(.) else . as $text | try frompython catch $text end"#;

fn name(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

fn value(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| format!("'{}'", text.replace('\'', "''")))
}

fn condition(filter: &Filter) -> Grounded<String> {
    let (own, sign) = (name(&filter.field), |op: Op| if op == Op::Equal { "=" } else { op.as_str() });
    let test = |test: &Test| match test {
        Test::Number(op, number) => Ok(format!("{own} {} {}", sign(*op), number_value(*number))),
        Test::Text(op, text) => Ok(format!("{own} {} {}", sign(*op), value(&text.as_str().into()))),
        Test::Has(part, text) => {
            let text = text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
            let (start, end) = (
                if matches!(part, Part::End | Part::Any) { "%" } else { "" },
                if matches!(part, Part::Start | Part::Any) { "%" } else { "" },
            );
            Ok(format!("{own} LIKE {} ESCAPE '\\'", value(&format!("{start}{text}{end}").into())))
        }
        Test::Blank => Ok(format!("({own} IS NULL OR {own} = '')")),
        Test::True => Ok(format!("lower({own}) IN ('true', 'yes', 'y', '1')")),
        Test::Matches(..) => Err("SQL cannot test for a pattern".to_owned()),
        Test::Among(..) => Err("SQL cannot look into a file".to_owned()),
    };
    let any = filter.any_of.iter().map(test).collect::<Grounded<Vec<_>>>()?.join(" OR ");
    Ok(match (filter.is_negated, filter.any_of.len()) {
        (true, _) => format!("({any}) IS NOT TRUE"),
        (false, 1) => any,
        (false, _) => format!("({any})"),
    })
}

fn restriction(filters: &[Filter]) -> Grounded<String> {
    let all = filters.iter().map(condition).collect::<Grounded<Vec<_>>>()?;
    Ok(if all.is_empty() { String::new() } else { format!(" WHERE {}", all.join(" AND ")) })
}

fn select(table: &str, selection: &Selection) -> Grounded<String> {
    let from = format!("FROM {}{}", name(table), restriction(&selection.filters)?);
    let columns = if selection.columns.is_empty() {
        "*".to_owned()
    } else {
        selection.columns.iter().map(|column| name(column)).collect::<Vec<_>>().join(", ")
    };
    let distinct = if selection.is_distinct { "DISTINCT " } else { "" };
    let summary = match &selection.summary {
        None => None,
        Some(Summary::Count) => Some((format!("COUNT({distinct}{columns})"), "count")),
        Some(Summary::Sum(column)) => Some((format!("COALESCE(SUM({}), 0)", name(column)), "total")),
        Some(Summary::Mean(column)) => Some((format!("AVG({})", name(column)), "average")),
        Some(_) => return Err("one query cannot tell that".to_owned()),
    };
    let (shown, from, key) = match (&selection.group, summary) {
        (Some(group), Some((summary, label))) => {
            (format!("{}, {summary} AS {label}", name(group)), format!("{from} GROUP BY {}", name(group)), summary)
        }
        (None, Some(_)) if selection.window.is_some() => {
            return Err("a total of only some rows needs a query of its own".to_owned());
        }
        (None, Some((summary, label))) => return Ok(format!("SELECT {summary} AS {label} {from}")),
        _ => (
            format!("{distinct}{columns}"),
            from,
            selection.order.as_ref().map_or("rowid".to_owned(), |order| name(&order.field)),
        ),
    };
    let descends = selection.order.as_ref().is_some_and(|order| order.descends)
        != matches!(selection.window, Some(Window::Last(_)));
    let order = format!(" ORDER BY {key}{} NULLS LAST", if descends { " DESC" } else { "" });
    let joint = if selection.group.is_some() {
        "HAVING"
    } else if selection.filters.is_empty() {
        "WHERE"
    } else {
        "AND"
    };
    let end = match selection.window {
        Some(Window::Best) => format!(" {joint} {key} = (SELECT {key} {from}{order} LIMIT 1)"),
        Some(Window::First(count) | Window::Last(count)) => format!("{order} LIMIT {count}"),
        Some(Window::Range(first, last)) => format!("{order} LIMIT {} OFFSET {}", last + 1 - first, first - 1),
        Some(_) => return Err("one query cannot tell that".to_owned()),
        None if selection.order.is_some() => order,
        None => String::new(),
    };
    Ok(format!("SELECT {shown} {from}{end}"))
}

impl Graph<'_> {
    fn statement(&mut self, text: String) -> Grounded<Flow> {
        let kit = self.work.planner.kit();
        let tool = match kind_of_statement(&text) {
            Some("read") => kit.select,
            Some("create") => kit.named("create table").or(kit.execute),
            _ => kit.execute,
        };
        let found = tool.and_then(|tool| Some((tool, statement_slot(&self.work.index.profiles[tool])?)));
        let (tool, slot) = found.ok_or("no tool runs such a statement")?;
        Ok(rows(self.call_at(tool, vec![(&slot.pointer[1..], literal(text))], None)))
    }

    fn about_tables(&mut self, tool: &str, table: Option<&str>) -> Grounded<Flow> {
        let tool = self.work.planner.kit().named(tool).ok_or("no tool tells that of the database")?;
        let slot = self.work.index.profiles[tool].slots().iter().find(|slot| slot.required);
        Ok(rows(self.call_at(
            tool,
            slot.zip(table).map(|(slot, table)| (&slot.pointer[1..], literal(table))).into_iter().collect(),
            None,
        )))
    }

    pub(super) fn query_database(&mut self, query: &DatabaseQuery, selection: &Selection) -> Grounded<Flow> {
        Ok(match query {
            DatabaseQuery::Tables if selection.summary.is_some() => {
                self.about_tables("list tables", None)?.then("length", "the count")
            }
            DatabaseQuery::Tables => self.about_tables("list tables", None)?,
            DatabaseQuery::Columns(table) => self
                .about_tables("describe table", Some(table))?
                .then(r#"if . == [] then error("there is no such table") else . end"#, ""),
            DatabaseQuery::Statement(text) => self.statement(text.clone())?,
            DatabaseQuery::Rows(table) => {
                let flow = self.statement(select(table, selection)?)?;
                match selection.yields() {
                    crate::parse::intent::Holds::Value => flow.then(r#"if type == "array" then .[0][] else . end"#, ""),
                    crate::parse::intent::Holds::Lines => {
                        flow.then(r#"if type == "array" then map(.[]) else . end"#, "")
                    }
                    _ => flow,
                }
            }
        })
    }

    pub(super) fn change_database(&mut self, change: &DatabaseChange) -> Grounded<()> {
        let list = |all: &mut dyn Iterator<Item = String>| all.collect::<Vec<_>>().join(", ");
        let flow = self.statement(match change {
            DatabaseChange::Statement(text) => text.clone(),
            DatabaseChange::Create { table, columns } => {
                format!(
                    "CREATE TABLE {} ({})",
                    name(table),
                    list(
                        &mut columns
                            .iter()
                            .map(|(column, kind)| format!("{} {kind}", name(column)).trim_end().to_owned())
                    )
                )
            }
            DatabaseChange::Insert { table, values } => {
                let (columns, cells) = (
                    list(&mut values.iter().map(|(column, _)| name(column))),
                    list(&mut values.iter().map(|(_, cell)| value(cell))),
                );
                format!("INSERT INTO {} ({columns}) VALUES ({cells})", name(table))
            }
            DatabaseChange::Update { table, values, filters } => {
                let settings =
                    list(&mut values.iter().map(|(column, cell)| format!("{} = {}", name(column), value(cell))));
                format!("UPDATE {} SET {settings}{}", name(table), restriction(filters)?)
            }
            DatabaseChange::Delete { table, filters } => {
                format!("DELETE FROM {}{}", name(table), restriction(filters)?)
            }
        })?;
        self.finish(flow).map(drop)
    }
}

fn rows(output: Expr) -> Flow {
    Flow::of(output).then(ROWS, "read the reply")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::intent::{Holds, Order, Source};

    #[test]
    fn names_and_values_stay_text_in_a_query() {
        let rows = Selection::new(Source::Database(DatabaseQuery::Tables), Holds::Records(None));
        let filters = vec![
            Filter::new("a\"b", Test::Text(Op::Equal, "x' OR '1".into())),
            Filter::new("c", Test::Has(Part::Start, "5%".into())),
        ];
        assert_eq!(
            select("t", &Selection { filters, ..rows.clone() }).unwrap(),
            r#"SELECT * FROM "t" WHERE "a""b" = 'x'' OR ''1' AND "c" LIKE '5\%%' ESCAPE '\'"#
        );
        let order = Some(Order { field: "n".into(), is_numeric: true, descends: true });
        assert_eq!(
            select("t", &Selection { order, window: Some(Window::Best), ..rows }).unwrap(),
            r#"SELECT * FROM "t" WHERE "n" = (SELECT "n" FROM "t" ORDER BY "n" DESC NULLS LAST LIMIT 1)"#
        );
    }
}
