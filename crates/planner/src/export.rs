//! "... and save them as CSV": the last part of a request whose result is records.

use planwright_core::plan::{Draft, Expr, Step};
use planwright_core::{jq, look};

use crate::english::among;
use crate::lexicon;
use crate::request::tokenizer::tokenize;
use crate::request::{Kind, Token};

pub const WRITER: &str = "write_file";
const FORMATS: &str = "csv tsv json";

#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    /// Without one, a person is asked.
    pub path: Option<String>,
    /// One of `FORMATS`.
    pub format: String,
}

impl Export {
    /// The words before it, which may be none, and the export.
    pub fn split(request: &str) -> Option<(&str, Self)> {
        let tokens = tokenize(request);
        let start = tokens.iter().rposition(|token| token.is_word() && lexicon::has("EXPORTING", &token.lower))?;
        let is_joint =
            |token: &Token| token.kind == Kind::Punctuation || among(&token.lower, "and then now also please but");
        let head = tokens[..start].iter().rposition(|token| !is_joint(token));
        let (mut path, mut format) = (None, None);
        for token in &tokens[start + 1..] {
            match token.kind {
                Kind::Path if token.has_extension() && path.is_none() => path = Some(token.text.clone()),
                Kind::Word if among(&token.lower, FORMATS) => format = Some(token.lower.clone()),
                _ if token.kind == Kind::Punctuation || token.is_word() && lexicon::has("EXPORTED", &token.lower) => {}
                _ => return None,
            }
        }
        let ending = path.as_deref().and_then(|path| path.rsplit('.').next()).map(str::to_lowercase);
        let ending = ending.filter(|ending| among(ending, FORMATS));
        let format = format.or(ending.clone()).filter(|format| ending.is_none_or(|ending| ending == *format))?;
        // A quotation's closing mark lies between its token and the next.
        let before = head.map_or("", |at| request[..tokens[at + 1].bytes.start].trim_end());
        head.is_none_or(|at| at + 1 < start).then_some((before, Self { path, format }))
    }

    /// "Save the open tasks to a.csv" as "list the open tasks and save them to a.csv".
    pub fn put_last(request: &str) -> Option<String> {
        let [verb, object @ .., cue, file] = &tokenize(request.trim_end_matches('.'))[..] else { return None };
        let is_export = lexicon::has("EXPORTING", &verb.lower) && among(&cue.lower, "to as into in");
        let (head, tail) = (request.get(verb.bytes.end..cue.bytes.start)?, &request[cue.bytes.start..]);
        (is_export && !object.is_empty() && file.kind == Kind::Path).then(|| format!("list{head}and save them {tail}"))
    }

    pub fn words(&self) -> String {
        let path = self
            .path
            .as_ref()
            .map(|path| format!(" to {}", if path.contains(' ') { format!("\"{path}\"") } else { path.clone() }));
        format!("save it as {}{}", self.format.to_uppercase(), path.unwrap_or_default())
    }

    fn path(&self) -> Expr {
        let question = || Expr::Ask(format!("What should the {} file be called?", self.format.to_uppercase()));
        self.path.as_deref().map_or_else(question, |path| Expr::Literal(path.into()))
    }

    /// Saves the output of the last step. If the plan looks first, that is still open.
    pub fn add_to(&self, steps: &mut Vec<Step>) -> Option<()> {
        let last = steps.last()?;
        let (mut content, mut for_each) = (Expr::output(&last.id, ""), None);
        if last.tool == look::TOOL {
            for_each = Some(std::mem::replace(&mut content, Expr::Item("/content".to_owned())));
        } else {
            let table = converting(free_id(steps)?, &self.format, content);
            content = Expr::output(&table.id, "");
            steps.push(table);
        }
        let write = step(free_id(steps)?, &self.words(), WRITER, [("path", self.path()), ("content", content)]);
        steps.push(Step { for_each, ..write });
        Some(())
    }
}

fn free_id(steps: &[Step]) -> Option<String> {
    (steps.len() + 1..).map(|number| format!("s{number}")).find(|id| steps.iter().all(|step| step.id != *id))
}

fn step(id: String, title: &str, tool: &str, args: [(&str, Expr); 2]) -> Step {
    let args = Expr::Object(args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect());
    Step { id, title: title.to_owned(), tool: tool.to_owned(), args, ..Step::default() }
}

fn converting(id: String, format: &str, records: Expr) -> Step {
    let filter = match format {
        "json" => "(try data catch null) // . | tojson".to_owned(),
        table => format!("torows | tocsv({:?})", if table == "csv" { "," } else { "\t" }),
    };
    let args = [("filter", Expr::Literal(filter.into())), ("input", records)];
    step(id, &format!("as {}", format.to_uppercase()), jq::TOOL, args)
}

/// Records that a step writes straight into a CSV file become a table first, wherever in the plan that is.
pub fn write_as_tables(steps: &mut Vec<Step>, lists_records: impl Fn(&Step) -> bool) {
    let format_of = |steps: &[Step], write: &Step| {
        let (Expr::Literal(path), Expr::From(from)) = (write.args.field("path")?, write.args.field("content")?) else {
            return None;
        };
        let format = path.as_str()?.rsplit_once('.')?.1.to_lowercase();
        let is_of_records = steps.iter().any(|source| source.id == from.step && lists_records(source));
        (write.tool == WRITER && is_of_records && among(&format, "csv tsv")).then_some(format)
    };
    for at in (0..steps.len()).rev() {
        let Some((format, id)) = format_of(steps, &steps[at]).zip(free_id(steps)) else { continue };
        let Expr::Object(args) = &mut steps[at].args else { continue };
        let records = args.insert("content".to_owned(), Expr::output(&id, "")).unwrap_or_default();
        steps.insert(at, converting(id, &format, records));
    }
}

/// Whether a plan has one result, and changes nothing.
pub fn can_be_saved(draft: &Draft, only_reads: impl Fn(&Step) -> bool) -> bool {
    let taken: Vec<&String> = draft
        .steps
        .iter()
        .flat_map(|step| step.references().into_iter().map(|(_, from)| &from.step).chain(&step.needs))
        .collect();
    draft.gaps.is_empty()
        && draft.steps.iter().all(only_reads)
        && draft.steps.iter().filter(|step| !taken.contains(&&step.id)).count() == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_last_command_that_saves_the_result_is_split_off() {
        let split = |request| Export::split(request).map(|(head, export)| format!("{head}|{}", export.words()));
        assert_eq!(
            split("list the tasks called 'a b', then export them to out/T.CSV.").unwrap(),
            "list the tasks called 'a b'|save it as CSV to out/T.CSV"
        );
        assert_eq!(split("now save the result as a json file").unwrap(), "|save it as JSON");
        for other in [
            "list them and save the open ones to a.csv",
            "list them and save them to a.txt",
            "show what we export to a.csv",
            "save a.json as b.csv",
        ] {
            assert_eq!(split(other), None, "{other}");
        }
    }
}
