//! What a run was asked for: the outputs of its final steps, in the form that suits each.

use console::style;
use indexmap::IndexSet;
use planwright_app::describe;
use planwright_app::runs::RunReport;
use planwright_app::runs::results::Kind;
use planwright_core::jq;
use planwright_core::output::Output;
use planwright_core::plan::{Reference, Step};
use planwright_core::run::SkipCause;
use planwright_core::text::{clip, count};
use planwright_core::tool::Effect;
use serde_json::Value;

use super::{safe, table};

const MOST_ANSWERS: usize = 20;
const MOST_LINES: usize = 200;
const LINE_CHARS: usize = 1000;
const CELL_CHARS: usize = 200;
const NOTHING: &str = "Nothing matched.";

/// Text that is safe for a terminal.
#[derive(Default)]
struct Answer {
    lines: Vec<String>,
    is_cut: bool,
}

pub fn of_run(report: &RunReport) -> String {
    let taken = report.leading_steps();
    let steps = || report.draft.steps.iter().zip(report.steps.iter().map(|step| &step.result));
    let unmet = SkipCause::Condition.to_string();
    let skipped: Vec<&Step> =
        steps().filter(|(_, result)| result.reason.as_ref() == Some(&unmet)).map(|(step, _)| step).collect();
    let summary = steps().find(|(step, _)| report.presentation(&step.tool).sums_up);
    if let Some(output) = summary.and_then(|(_, result)| result.output.as_ref())
        && report.line.status == planwright_core::run::RunStatus::Succeeded
    {
        return format!("\n{}\n", safe::lines(&output.as_text()));
    }
    let finals: Vec<(&Step, &Output)> = steps()
        .filter(|(step, _)| !taken.contains(&step.id))
        .filter_map(|(step, result)| Some((step, result.output.as_ref()?)))
        .collect();
    // Where words of ours follow, a tool's text is indented so that it cannot pass for them.
    let stands_alone = finals.len() == 1 && report.line.status == planwright_core::run::RunStatus::Succeeded;

    let mut text: String =
        skipped.iter().take(MOST_ANSWERS).map(|step| format!("\n{}\n", skip(step, report))).collect();
    for (step, output) in finals.iter().take(MOST_ANSWERS) {
        let kind = report.tools.get(&step.tool).map_or(Kind::Data, Kind::of);
        let Answer { lines, is_cut } = Answer::of(output, kind, step.for_each.is_some());
        let heading = style(format!("{}:", safe::line(if step.title.is_empty() { &step.id } else { &step.title })));
        text += &match lines.as_slice() {
            _ if stands_alone => format!("\n{}\n", lines.join("\n")),
            [only] => format!("\n{} {only}\n", heading.bold()),
            _ => format!("\n{}\n  {}\n", heading.bold(), lines.join("\n  ")),
        };
        if is_cut {
            let hint = format!("(cut; all of it: planwright show {} --step {})", report.line.run, safe::word(&step.id));
            text += &format!("{}\n", style(hint).dim());
        }
    }
    for (step, _) in steps().filter(|(step, result)| result.output_bytes.is_some() && !taken.contains(&step.id)) {
        let hint =
            format!("(too much to show here: planwright show {} --step {})", report.line.run, safe::word(&step.id));
        text += &format!("{}\n", style(hint).dim());
    }
    match finals.len().saturating_sub(MOST_ANSWERS) {
        0 => text,
        rest => format!("{text}\n{}\n", style(format!("({}; --json shows all)", count(rest, "more output"))).dim()),
    }
}

fn skip(step: &Step, report: &RunReport) -> String {
    let reads = |step: &Step| report.tools.get(&step.tool).is_some_and(|tool| tool.effect() == Effect::Reads);
    // A person asked for the write, and not for the steps that lead up to it.
    let mut chain = vec![step];
    for later in &report.draft.steps {
        let follows = |earlier: &&Step| {
            later.needs.contains(&earlier.id) || later.references().iter().any(|(_, from)| from.step == earlier.id)
        };
        chain.extend(chain.iter().any(follows).then_some(later));
    }
    let meant = chain.into_iter().find(|step| !reads(step)).filter(|_| step.tool == jq::TOOL).unwrap_or(step);
    let name =
        if meant.title.is_empty() { format!("{} ({})", meant.id, meant.tool) } else { format!("\"{}\"", meant.title) };
    let conditions: Vec<String> = step.conditions().iter().map(describe::describe).collect();
    let tested = step.references().into_iter().filter(|(path, from)| path.starts_with("/when") && from.run.is_none());
    let count = |from: &Reference| {
        let (source, result) =
            report.draft.steps.iter().zip(&report.steps).find(|(source, _)| source.id == from.step)?;
        let number = result.result.output.as_ref()?.value.tree()?.as_number().filter(|_| !source.title.is_empty())?;
        Some(format!(" The step to {} gave {number}.", source.title))
    };
    let counts: String = tested.filter_map(|(_, from)| count(from)).collect();
    let conditions = conditions.join(" and ");
    safe::line(&format!("{name} was not done, because its condition does not hold: {conditions}.{counts}")).into_owned()
}

impl Answer {
    fn of(output: &Output, kind: Kind, is_each: bool) -> Self {
        let mut answer = Self::default();
        let start = output.value.start();
        let value = start.as_ref().unwrap_or_else(|| &output.value);
        match value.as_array().filter(|_| is_each) {
            Some(calls) => answer.calls(calls, &output.element_texts, kind),
            None => answer.output(value, output.text.as_deref(), kind),
        }
        answer.is_cut |= start.is_some();
        if answer.lines.iter().all(|line| line.trim().is_empty()) {
            let said = match kind {
                _ if is_each && value.as_array().is_some_and(Vec::is_empty) => NOTHING,
                Kind::Data => NOTHING,
                Kind::File => "There is no text in it.",
                Kind::Printout => "Done; it printed nothing.",
                Kind::Change => "Done.",
            };
            answer.lines = vec![said.to_owned()];
        }
        answer
    }

    /// The calls of a `for_each`: one table if each gave a record or records, else one after another.
    fn calls(&mut self, calls: &[Value], texts: &[Option<String>], kind: Kind) {
        let each = || calls.iter().enumerate().map(|(at, call)| (call, texts.get(at).and_then(Option::as_deref)));
        let records: Vec<&Value> = calls.iter().flat_map(elements).collect();
        if records.iter().all(|record| record.is_object() && media_type(record).is_none())
            && each().all(|(call, text)| kind.own_words(text, call.is_null()).is_none())
        {
            return self.list(&records);
        }
        each().for_each(|(call, text)| self.output(call, text, kind));
    }

    fn output(&mut self, value: &Value, text: Option<&str>, kind: Kind) {
        let media: Vec<&str> = elements(value).iter().filter_map(media_type).collect();
        match kind.own_words(text, value.is_null()) {
            _ if !media.is_empty() => {
                self.text(Kind::Data.own_words(text, value.is_null()).unwrap_or_default());
                self.text(&format!("({}; --json has the data)", media.join(", ")));
            }
            Some(words) => self.text(words),
            None => self.value(value),
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => {}
            Value::Bool(truth) => self.text(if *truth { "Yes." } else { "No." }),
            Value::Number(number) => self.text(&number.to_string()),
            Value::String(text) => self.text(text),
            Value::Array(items) => self.list(&items.iter().collect::<Vec<_>>()),
            // Servers wrap a list, since structured content must be an object.
            Value::Object(fields) if fields.len() == 1 && fields.values().all(Value::is_array) => {
                fields.values().for_each(|list| self.value(list));
            }
            Value::Object(_) if let Some(line) = hit(value) => self.line(&line),
            Value::Object(fields) => fields.iter().for_each(|(name, field)| self.field(name, field)),
        }
    }

    fn field(&mut self, name: &str, field: &Value) {
        let has_lines = field.as_str().is_some_and(|text| text.trim_end().contains('\n'));
        if !has_lines && !elements(field).iter().any(Value::is_object) {
            return self.line(&format!("{name}: {}", cell(field)));
        }
        self.line(&format!("{name}:"));
        let start = self.lines.len();
        self.value(field);
        self.lines[start..].iter_mut().for_each(|line| line.insert_str(0, "  "));
    }

    fn list(&mut self, items: &[&Value]) {
        self.is_cut |= items.len() > MOST_LINES;
        let shown = &items[..items.len().min(MOST_LINES)];
        if let Some(hits) = shown.iter().map(|item| hit(item)).collect::<Option<Vec<_>>>() {
            hits.iter().for_each(|line| self.line(line));
        } else if let Some(records) = shown.iter().map(|item| item.as_object()).collect::<Option<Vec<_>>>() {
            let names: IndexSet<&String> = records.iter().flat_map(|record| record.keys()).collect();
            let rows = records.iter().map(|record| names.iter().map(|name| record.get(*name).map(cell)).collect());
            let header = names.iter().map(|name| Some((*name).clone())).collect();
            self.table(std::iter::once(header).chain(rows).collect());
        } else if let Some(rows) = shown.iter().map(|item| item.as_array()).collect::<Option<Vec<_>>>() {
            self.table(rows.iter().map(|row| row.iter().map(|item| Some(cell(item))).collect()).collect());
        } else {
            for item in shown {
                match item.as_str() {
                    Some(text) if text.contains('\n') => self.text(text),
                    _ => self.line(&describe::typed(item)),
                }
            }
        }
    }

    fn table(&mut self, rows: Vec<Vec<Option<String>>>) {
        let mut fitted = |cell: Option<String>| self.clipped(&cell.unwrap_or_default(), CELL_CHARS, safe::line);
        let rows: Vec<Vec<String>> = rows.into_iter().map(|row| row.into_iter().map(&mut fitted).collect()).collect();
        table(&rows).lines().for_each(|line| self.line(line));
    }

    fn text(&mut self, text: &str) {
        text.trim_start_matches('\u{feff}').trim_end().lines().take(MOST_LINES + 1).for_each(|line| self.line(line));
    }

    fn line(&mut self, line: &str) {
        if self.lines.len() == MOST_LINES {
            self.is_cut = true;
            return;
        }
        let line = self.clipped(line, LINE_CHARS, safe::lines);
        self.lines.push(line.replace('\n', "\\n"));
    }

    fn clipped(&mut self, text: &str, limit: usize, escape: fn(&str) -> std::borrow::Cow<'_, str>) -> String {
        let kept = clip(text, limit);
        self.is_cut |= kept != text;
        escape(&kept).into_owned()
    }
}

fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn media_type(block: &Value) -> Option<&str> {
    block.get("data").or(block.get("base64")).and(block["mimeType"].as_str())
}

/// A match of a search, as editors and terminals know it.
fn hit(record: &Value) -> Option<String> {
    let (path, line, text) = (record["path"].as_str()?, record["line"].as_u64()?, record["text"].as_str()?);
    (record.as_object()?.len() == 3).then(|| format!("{path}:{line}:{text}"))
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(items) if !items.iter().any(|item| item.is_array() || item.is_object()) => {
            items.iter().map(describe::typed).collect::<Vec<_>>().join(", ")
        }
        other => describe::typed(other),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn data(value: Value) -> Output {
        Output::structured(value)
    }

    fn text(text: &str) -> Output {
        Output::from_text(text.to_owned())
    }

    #[test]
    fn each_output_takes_the_form_that_suits_it() {
        let hit = json!({"path": "a.rs", "line": 3, "text": "\t// TODO"});
        let said = |value: Value, text: &str| Output::with_text(value, Some(text.to_owned()));
        for (kind, output, expected) in [
            (Kind::Data, data(json!(0)), "0"),
            (Kind::Data, data(json!(false)), "No."),
            (Kind::Data, data(json!(["a", 2, null])), "a\n2\nnull"),
            (Kind::Data, data(json!([hit, hit])), "a.rs:3:\t// TODO\na.rs:3:\t// TODO"),
            (Kind::Data, data(hit.clone()), "a.rs:3:\t// TODO"),
            (
                Kind::Data,
                data(json!([{"name": "Ana", "n": 1}, {"name": "Li", "to": ["x", "y"]}])),
                "name  n  to\nAna   1\nLi       x, y",
            ),
            (Kind::Data, data(json!([["a", 10], ["bcd", 2]])), "a    10\nbcd  2"),
            (
                Kind::Data,
                data(json!({"n": 2, "rows": [{"a": 1}], "in": {"b": "x\ny"}})),
                "n: 2\nrows:\n  a\n  1\nin:\n  b:\n    x\n    y",
            ),
            (Kind::Data, text(r#"{"result": [{"a": 1}]}"#), "a\n1"),
            (Kind::Data, text("3.10"), "3.10"),
            (Kind::Data, said(json!({"content": "[FILE] a"}), "[FILE] a"), "[FILE] a"),
            (
                Kind::Data,
                said(json!([{"data": "AAAA", "mimeType": "image/png"}]), "A cat"),
                "A cat\n(image/png; --json has the data)",
            ),
            (Kind::Data, data(json!(null)), NOTHING),
            (Kind::Data, said(json!([]), ""), NOTHING),
            (Kind::Data, text(r#"{"result": []}"#), NOTHING),
            (Kind::Data, text(" \n"), NOTHING),
            (Kind::File, text("{\r\n  \"a\": []\r\n}\r\n"), "{\n  \"a\": []\n}"),
            (Kind::File, text(""), "There is no text in it."),
            (Kind::Printout, text("[]\n"), "[]"),
            (Kind::Printout, text(""), "Done; it printed nothing."),
            (Kind::Change, said(json!({"path": "a"}), "created a"), "created a"),
            (Kind::Change, text("{}"), "Done."),
            (Kind::Data, text("a\u{1b}[2Jb\rc"), "a\\u001b[2Jb\\rc"),
            (Kind::Data, data(json!([{"\u{1b}": "a\nb"}])), "\\u001b\na\\nb"),
            (Kind::Data, data(json!({"a\nb": "\u{202e}"})), "a\\nb: \\u202e"),
        ] {
            let answer = Answer::of(&output, kind, false);
            assert_eq!((answer.lines.join("\n").as_str(), answer.is_cut), (expected, false));
        }
    }

    #[test]
    fn the_calls_of_a_for_each_make_one_answer() {
        let change = |name: &str| Output::with_text(json!({"path": name}), Some(format!("created {name}")));
        for (kind, calls, expected) in [
            (Kind::Change, vec![change("a"), change("b")], "created a\ncreated b"),
            (Kind::Change, vec![], NOTHING),
            (Kind::Data, vec![text(r#"{"a": 1}"#), text(r#"[{"a": 2}]"#), text("[]")], "a\n1\n2"),
            (Kind::Data, vec![data(json!(["a"])), data(json!([])), data(json!(["b", "c"]))], "a\nb\nc"),
            (Kind::Data, vec![data(json!([])), data(json!(null))], NOTHING),
            (Kind::File, vec![text("1.10\n"), text("b\n")], "1.10\nb"),
        ] {
            assert_eq!(Answer::of(&Output::list_of(calls), kind, true).lines.join("\n"), expected);
        }
    }

    #[test]
    fn whatever_is_cut_is_known_to_be() {
        let long = "x".repeat(LINE_CHARS + 1);
        for value in [
            json!(vec![1; 201]),
            json!("a\n".repeat(201)),
            json!(vec![json!({"a": 1}); 200]),
            json!(long),
            json!([[long]]),
        ] {
            let answer = Answer::of(&data(value), Kind::Data, false);
            assert!(answer.is_cut && answer.lines.len() <= MOST_LINES);
        }
    }
}
