//! Folders of `SKILL.md` files. A skill can be planned over, but only an agent can follow it.

use std::path::Path;

use planwright_core::document::{SyntaxError, parse_yaml};
use planwright_core::tool::Tool;
use serde_json::{Map, Value, json};

use super::error::OpenError;
use super::{Reach, Source};
use crate::files::{self, FileError};

const DEEPEST: usize = 6;

pub(super) fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

pub(super) fn open(name: &str, origin: &str, path: &Path) -> Result<Source, OpenError> {
    let mut walk = ignore::WalkBuilder::new(path);
    walk.standard_filters(false).follow_links(true).max_depth(Some(DEEPEST)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules");
    let (mut tools, mut warnings) = (Vec::new(), Vec::new());
    for entry in walk.build().flatten().filter(|entry| is_skill_file(entry.path())) {
        let folder = entry.path().parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let read = |text: String| skill(&text, &folder).map_err(FileError::syntax(entry.path().display()));
        match files::read_text(entry.path()).and_then(read) {
            Ok(tool) => tools.push(tool),
            Err(cause) => warnings.push(format!("{cause}; the skill is left out")),
        }
    }
    if tools.is_empty() {
        let none = || format!("the folder {origin} holds no SKILL.md and no saved plan");
        return Err(OpenError::NothingUsable(vec![warnings.into_iter().next().unwrap_or_else(none)]));
    }
    let reach = Reach::None("holds skills: instructions for an agent, not programs");
    Ok(Source { warnings, ..Source::new(name, "skills", origin, tools, reach) })
}

fn skill(text: &str, folder: &str) -> Result<Tool, SyntaxError> {
    let at_top = |message: &str| SyntaxError { message: message.to_owned(), position: Some((1, 1)) };
    let mut lines = text.trim_start().lines();
    let is_fence = |line: &str| line.trim_end() == "---";
    if !lines.next().is_some_and(is_fence) || !lines.clone().any(is_fence) {
        return Err(at_top("expected front matter between two `---` lines"));
    }
    let front: Vec<&str> = lines.take_while(|line| !is_fence(line)).collect();
    let mut fields =
        parse_yaml(&front.join("\n")).ok().filter(Value::is_object).unwrap_or_else(|| plain_fields(&front));
    if fields["metadata"].is_string() {
        let after = front.iter().skip_while(|line| !line.starts_with("metadata:"));
        let block = after.enumerate().take_while(|(at, line)| *at == 0 || line.starts_with(' ')).map(|(_, line)| *line);
        fields["metadata"] =
            parse_yaml(&block.collect::<Vec<_>>().join("\n")).map(|own| own["metadata"].clone()).unwrap_or_default();
    }
    let text_of = |key: &str| fields[key].as_str().map(str::trim).filter(|text| !text.is_empty());
    let description = text_of("description").ok_or_else(|| at_top("the front matter has no `description`"))?;
    let schema =
        json!({"type": "object", "properties": {"task": {"type": "string", "description": "What to do, in words."}}});
    let mut tool = Tool::new(text_of("name").unwrap_or(folder), description, schema);
    let examples = planwright_core::output::text_of(&fields["metadata"]["examples"]).into_owned();
    let (about, triggers) = description.split_once("Triggers:").unwrap_or((description, ""));
    let quoted = about.split(['"', '“', '”']).skip(1).step_by(2);
    let listed = examples
        .split(['\n', ';'])
        .filter(|_| !fields["metadata"]["examples"].is_null())
        .chain(quoted)
        .chain(triggers.split(','));
    tool.phrases = listed
        .map(|phrase| phrase.trim_matches([' ', '"', '.', '…', '?']).to_owned())
        .filter(|phrase| !phrase.is_empty())
        .collect();
    tool.entry = fields;
    Ok(tool)
}

/// Reads `key: anything` lines. Many skills have an unquoted colon in their description, which YAML refuses.
fn plain_fields(lines: &[&str]) -> Value {
    let (mut fields, mut open) = (Map::new(), None::<(String, String)>);
    for line in lines {
        match (line.split_once(':').filter(|_| !line.starts_with(char::is_whitespace)), &mut open) {
            (Some((key, text)), _) => {
                open = Some((key.to_owned(), text.trim().trim_start_matches(['>', '|', '-']).to_owned()))
            }
            (None, Some((_, text))) => *text = format!("{text} {}", line.trim()),
            (None, None) => {}
        }
        if let Some((key, text)) = &open {
            fields.insert(key.clone(), text.trim().trim_matches(['"', '\'']).into());
        }
    }
    Value::Object(fields)
}
