//! A selection's filters, order, window and summary, as `jq`.

use planwright_core::compare::Op;

use super::flow::Flow;
use crate::fill::number_value;
use crate::parse::intent::{Filter, Order, Part, Selection, Summary, Test, Window};

/// The fields of the built-in tools' records, which are no user's words.
const OWN_FIELDS: [&str; 6] = ["path", "text", "bytes", "lines", "words", "modified"];
const IS_BLANK: &str = r#"(. == null or (tostring | test("^\\s*$")))"#;

/// The variable whose keys are the values of another file's column, and what makes a key of a value.
pub const KNOWN: &str = "known";
pub const AS_KEY: &str = "tostring | ascii_downcase";

fn field(flow: &mut Flow, name: &str) -> String {
    match name {
        "" => ".".to_owned(),
        _ if OWN_FIELDS.contains(&name) => format!(".{name}"),
        _ => format!(".[{}]", flow.var("column", name)),
    }
}

fn op_in_words(op: Op) -> &'static str {
    match op {
        Op::NotEqual => "other than",
        Op::Less => "under",
        Op::AtMost => "at most",
        Op::Greater => "over",
        Op::AtLeast => "at least",
        _ => "",
    }
}

/// A test of the value at hand, and the same in words.
fn test(flow: &mut Flow, test: &Test) -> (String, String) {
    match test {
        Test::Number(op, value) => {
            let (limit, value) = (flow.var("limit", number_value(*value)), number_value(*value));
            (
                format!("(({IS_BLANK} | not) and number {} {limit})", op.as_str()),
                format!("{} {value}", op_in_words(*op)),
            )
        }
        Test::Text(Op::Equal, text) => (format!("tostring == {}", flow.var("value", text.as_str())), text.clone()),
        Test::Text(op, text) => {
            let words = if *op == Op::Less { "before" } else { "from" };
            (
                format!("(({IS_BLANK} | not) and local {} {})", op.as_str(), flow.var("day", text.as_str())),
                format!("{words} {text}"),
            )
        }
        Test::Has(part, text) => {
            let (start, end) = (
                if matches!(part, Part::Whole | Part::Start) { "^" } else { "" },
                if matches!(part, Part::Whole | Part::End) { "$" } else { "" },
            );
            (
                format!(
                    "(tostring | test({}))",
                    flow.var("pattern", format!("(?i){start}{}{end}", regex::escape(text)))
                ),
                text.clone(),
            )
        }
        Test::Matches(pattern, words) => (format!("test({})", flow.var("pattern", pattern.as_str())), words.clone()),
        Test::Among(file, column) => {
            (format!("({AS_KEY} | in(${KNOWN}))"), format!("among the {column} of {}", file.path))
        }
        Test::Blank => (format!("(. == [] or {IS_BLANK})"), "blank".to_owned()),
        Test::True => (r#"(tostring | test("^(true|yes|y|1)$"; "i"))"#.to_owned(), "true".to_owned()),
    }
}

/// Whether the element at hand passes, and that in words.
pub fn predicate(flow: &mut Flow, filter: &Filter) -> (String, String) {
    let own = field(flow, &filter.field);
    let (tests, words): (Vec<String>, Vec<String>) = filter.any_of.iter().map(|one| test(flow, one)).unzip();
    let subject = if matches!(filter.field.as_str(), "" | "text" | "path") { "" } else { &filter.field };
    let words = format!("{subject} {}", words.iter().map(|words| words.trim()).collect::<Vec<_>>().join(" or "));
    let (start, end) =
        (if own == "." { String::new() } else { format!("{own} | ") }, if filter.is_negated { " | not" } else { "" });
    (format!("{start}{}{end}", tests.join(" or ")), words.trim().to_owned())
}

fn summary(flow: &mut Flow, summary: &Summary) -> (String, String) {
    let mut numbers = |name: &str| format!("map({} | select({IS_BLANK} | not) | number)", field(flow, name));
    match summary {
        Summary::Count => ("length".to_owned(), "count".to_owned()),
        Summary::Sum(name) => (format!("map({}) | total", field(flow, name)), format!("total {name}")),
        Summary::Mean(name) => {
            (format!("{} | if . == [] then [] else total / length end", numbers(name)), format!("average {name}"))
        }
        Summary::Median(name) => {
            let middle = "if . == [] then [] else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end";
            (format!("{} | sort | {middle}", numbers(name)), format!("median {name}"))
        }
        Summary::KeyCount => (".[0] // {} | length".to_owned(), "number of columns".to_owned()),
        Summary::Keys => {
            (r#"if type == "array" then .[0] // {} else . end | keys_unsorted"#.to_owned(), "names".to_owned())
        }
    }
}

/// What the elements are sorted by. Those that lack it cannot be the biggest or the smallest.
fn sort(flow: &mut Flow, order: &Order, window: Option<Window>) {
    let own = field(flow, &order.field);
    let key = if order.is_numeric {
        format!("{own} | if {IS_BLANK} then null else number end")
    } else if matches!(order.field.as_str(), "bytes" | "lines" | "words") {
        own.clone()
    } else if !order.field.is_empty() && order.field != "path" {
        format!(r#"{own} | if type == "string" then fromdate? // ascii_downcase else . end"#)
    } else {
        format!(r#"{own} | if type == "string" then ascii_downcase else . end"#)
    };
    if window.is_some() {
        flow.add(format!("map(select({own} | {IS_BLANK} | not))"), "");
    }
    let by = if order.field.is_empty() { String::new() } else { format!(" by {}", order.field) };
    if let Some(Window::Best | Window::AllButBest) = window {
        let (end, words) = if order.descends { ("max", "the highest") } else { ("min", "the lowest") };
        let (sign, lead) = if window == Some(Window::Best) { ("==", "") } else { ("!=", "all but ") };
        return flow.add(
            format!("(map({key}) | {end}) as $best | map(select(({key}) {sign} $best))"),
            format!("{lead}{words}{by}"),
        );
    }
    // Reversing twice keeps ties in their order.
    if order.descends {
        flow.add(format!("reverse | sort_by({key}) | reverse"), format!("sort{by}, highest first"))
    } else {
        flow.add(format!("sort_by({key})"), format!("sort{by}"))
    }
}

pub fn window(flow: &mut Flow, window: Window) {
    match window {
        Window::First(count) => flow.add(format!(".[:{count}]"), format!("the first {count}")),
        Window::Last(count) => flow.add(format!(".[-{count}:]"), format!("the last {count}")),
        Window::Range(first, last) => flow.add(format!(".[{}:{last}]", first - 1), format!("from {first} to {last}")),
        Window::From(first) => flow.add(format!(".[{}:]", first - 1), format!("from {first} on")),
        Window::AllButLast(count) => flow.add(format!(".[:-{count}]"), format!("all but the last {count}")),
        Window::Best | Window::AllButBest => {}
    }
}

/// Narrows down the list that the flow holds.
pub fn narrow(flow: &mut Flow, selection: &Selection) {
    for filter in &selection.filters {
        let (predicate, words) = predicate(flow, filter);
        flow.add(
            format!("map(select({predicate}))"),
            format!("keep those {} {words}", if filter.is_negated { "without" } else { "with" }),
        );
    }
    let mut order = selection.order.clone();
    if let Some((group, of_each)) = selection.group.as_ref().zip(selection.summary.as_ref()) {
        let ((filter, words), own) = (summary(flow, of_each), field(flow, group));
        let (key, label) = (flow.var("column", group.as_str()), flow.var("label", words.as_str()));
        flow.add(
            format!("group_by({own}) | map({{({key}): (.[0] | {own}), ({label}): ({filter})}})"),
            format!("{words} for each {group}"),
        );
        if let Some(order) = &mut order {
            order.field.clone_from(&words);
        }
    }
    if let Some(order) = &order {
        sort(flow, order, selection.window);
    }
    match &selection.columns[..] {
        [] => {}
        [only] => {
            let own = field(flow, only);
            flow.add(format!("map({own})"), format!("their {only}"));
        }
        several => {
            let names = flow.var("columns", several);
            flow.add(
                format!("map(. as $row | {names} | map({{(.): $row[.]}}) | add)"),
                format!("their {}", several.join(" and ")),
            );
        }
    }
    if selection.is_distinct {
        // A blank cell is no value.
        selection
            .columns
            .first()
            .filter(|_| selection.columns.len() == 1)
            .iter()
            .for_each(|_| flow.add(format!("map(select({IS_BLANK} | not))"), ""));
        flow.add("to_entries | unique_by(.value) | sort_by(.key) | map(.value)", "each once");
    }
    if let Some(own) = selection.window {
        window(flow, own);
    }
    if let Some(of_all) = selection.summary.as_ref().filter(|_| selection.group.is_none()) {
        let (filter, words) = summary(flow, of_all);
        flow.add(filter, format!("the {words}"));
    }
}
