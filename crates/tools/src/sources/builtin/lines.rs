//! `insert_text` and `edit_lines`, which work on whole lines.

use planwright_core::output::Output;
use planwright_core::text::{clip, count};
use serde::Deserialize;
use serde_json::json;

use super::changes::Changes;
use super::error::{FileToolError, PathError};
use super::pattern::{Matching, Pattern, Syntax};
use super::project::Project;
use super::text::{Text, without_ending};

/// How many of too many matching lines an error lists.
const LISTED: usize = 10;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Edge {
    Start,
    End,
}

#[derive(Deserialize)]
pub(super) struct Insert {
    path: String,
    content: String,
    at: Option<Edge>,
    line: Option<usize>,
    before: Option<String>,
    after: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct EditLines {
    path: String,
    containing: Option<String>,
    matching: Option<String>,
    start_line: Option<i64>,
    end_line: Option<i64>,
    #[serde(default)]
    all: bool,
    replacement: Option<String>,
}

/// The lines of one file, and its name for errors.
struct Numbered<'a> {
    name: &'a str,
    lines: Vec<&'a str>,
}

impl Numbered<'_> {
    /// The indices of the lines that hold the pattern: at least one.
    fn holding(&self, wanted: &str, syntax: Syntax) -> Result<Vec<usize>, FileToolError> {
        let pattern = Pattern::new(without_ending(wanted), syntax, Matching::default())?;
        let found: Vec<usize> =
            (0..self.lines.len()).filter(|at| pattern.is_in(without_ending(self.lines[*at]))).collect();
        if found.is_empty() {
            return Err(FileToolError::NoMatch { path: self.name.into(), text: clip(wanted, 60).into() });
        }
        Ok(found)
    }

    fn only(&self, wanted: &str, syntax: Syntax, remedy: &'static str) -> Result<usize, FileToolError> {
        let found = self.holding(wanted, syntax)?;
        if let [only] = found[..] {
            return Ok(only);
        }
        let show = |at: &usize| format!("line {} `{}`", at + 1, clip(self.lines[*at].trim(), 60));
        let listed = found.iter().take(LISTED).map(show).collect::<Vec<_>>().join(", ");
        let more = if found.len() > LISTED { format!(" and {} more", found.len() - LISTED) } else { String::new() };
        let (path, text) = (self.name.into(), clip(wanted, 60).into());
        Err(FileToolError::SeveralMatches { path, text, times: found.len(), listed: listed + &more, remedy })
    }

    fn lacks(&self, number: impl std::fmt::Display) -> FileToolError {
        PathError::NoSuchLine { number: number.to_string(), lines: self.lines.len() }.at(self.name)
    }

    /// A negative number counts from the end.
    fn index(&self, number: i64) -> Result<usize, FileToolError> {
        let index = if number < 0 { self.lines.len() as i64 + number } else { number - 1 };
        usize::try_from(index).ok().filter(|index| *index < self.lines.len()).ok_or_else(|| self.lacks(number))
    }

    /// Rust's `#![...]` opens like a shebang, and is none.
    fn has_shebang(&self) -> bool {
        self.lines.first().is_some_and(|line| line.starts_with("#!") && !line.starts_with("#!["))
    }
}

/// The content with the file's line endings and without its last one, and how many lines that is.
fn block(text: &Text, content: &str) -> (String, usize) {
    let content = without_ending(content.trim_start_matches('\u{feff}'));
    (text.with_own_newlines(content), content.matches('\n').count() + 1)
}

pub(super) fn insert(project: &Project, args: Insert) -> Result<Changes, FileToolError> {
    project.admit_outside_git(&args.path)?;
    if args.path.ends_with('/') {
        return Err(PathError::CannotWriteFolder.at(&args.path));
    }
    let mut changes = Changes::default();
    let file = changes.open(project, &args.path, (args.at != Some(Edge::End)).then_some(true))?;
    let text = Text::decode(file.old.as_deref().unwrap_or_default(), &args.path)?;
    let old = Numbered { name: &args.path, lines: text.lines() };
    let anchor = |wanted: &str| old.only(wanted, Syntax::Text, "give more of the text, or a line's number");
    let at = match (args.at, args.line, &args.before, &args.after) {
        (Some(Edge::Start), None, None, None) => usize::from(old.has_shebang()),
        (Some(Edge::End), None, None, None) => old.lines.len(),
        (None, Some(line), None, None) => {
            line.checked_sub(1).filter(|at| *at <= old.lines.len()).ok_or_else(|| old.lacks(line))?
        }
        (None, None, Some(wanted), None) => anchor(wanted)?,
        (None, None, None, Some(wanted)) => anchor(wanted)? + 1,
        _ => return Err(FileToolError::NotOneOf { arguments: "`at`, `line`, `before` and `after`" }),
    };
    let (block, added) = block(&text, &args.content);
    let above = old.lines[..at].concat();
    let gap = if above.is_empty() || above.ends_with(['\n', '\r']) { "" } else { text.newline };
    file.new = Some(text.encode(&[&above, gap, &block, text.newline, &old.lines[at..].concat()].concat())?);
    let said = format!("inserted {} at line {} of {}", count(added, "line"), at + 1, file.name);
    changes.output = Some(Output::with_text(json!({"path": file.name, "line": at + 1, "added": added}), Some(said)));
    Ok(changes)
}

pub(super) fn edit(project: &Project, args: EditLines) -> Result<Changes, FileToolError> {
    project.admit_outside_git(&args.path)?;
    let mut changes = Changes::default();
    let file = changes.open(project, &args.path, Some(true))?;
    let text = Text::decode(file.old.as_deref().unwrap_or_default(), &args.path)?;
    let old = Numbered { name: &args.path, lines: text.lines() };
    let each = |wanted: &str, syntax| {
        let found = if args.all {
            old.holding(wanted, syntax)?
        } else {
            vec![old.only(wanted, syntax, "give more of the text, or set `all`")?]
        };
        Ok::<_, FileToolError>(found.into_iter().map(|at| (at, at)).collect())
    };
    let spans: Vec<(usize, usize)> = match (&args.containing, &args.matching, args.start_line, args.end_line) {
        (Some(wanted), None, None, None) => each(wanted, Syntax::Text)?,
        (None, Some(wanted), None, None) => each(wanted, Syntax::Regex)?,
        (None, None, Some(start), end) => match (old.index(start)?, old.index(end.unwrap_or(start))?) {
            (first, last) if last < first => {
                return Err(FileToolError::BackwardRange { first: first + 1, last: last + 1 });
            }
            span => vec![span],
        },
        _ => return Err(FileToolError::NotOneOf { arguments: "`containing`, `matching` and `start_line`" }),
    };
    let replacement = args.replacement.as_deref().map(|content| block(&text, content));
    let (mut new, mut next, mut removed, mut added) = (String::new(), 0, 0, 0);
    for (first, last) in spans {
        new.extend(old.lines[next..first].iter().copied());
        if let Some((block, lines)) = &replacement {
            new.extend([block, &old.lines[last][without_ending(old.lines[last]).len()..]]);
            added += lines;
        }
        (next, removed) = (last + 1, removed + last + 1 - first);
    }
    new.extend(old.lines[next..].iter().copied());
    file.new = Some(text.encode(&new)?);
    let said =
        format!("{} {} of {}", if added == 0 { "removed" } else { "replaced" }, count(removed, "line"), file.name);
    changes.output =
        Some(Output::with_text(json!({"path": file.name, "removed": removed, "added": added}), Some(said)));
    Ok(changes)
}
