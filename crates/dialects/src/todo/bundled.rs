//! The arguments and results of the three bundled tools.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::names::{EDIT, READ, SHELL};
use super::{Happening, Reply};

pub const STREAM_BYTES: usize = 128 << 10;
pub const FILE_BYTES: u64 = 10 << 20;
const MOST_LINES: usize = 2000;
const LINE_CHARS: usize = 4000;

pub enum Request {
    Shell(Shell),
    Read(Read),
    /// Each an operation with its `type`.
    Edit(Vec<Value>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shell {
    pub exec: String,
    timeout_ms: Option<u64>,
    pub writes: Option<Vec<String>>,
}

#[derive(Clone, Deserialize)]
pub struct Read {
    pub path: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

impl Request {
    pub fn read(tool: &str, args: &Value) -> Result<Self, Reply> {
        let is_blank = |name: &str| args[name].as_str().is_none_or(|text| text.trim().is_empty());
        match tool {
            _ if !args["cwd"].is_null() && !args["cwd"].is_string() => {
                Err(Reply::bad_request("`cwd` must be a string"))
            }
            SHELL if is_blank("exec") => Err(Reply::bad_request("`exec` must be a command")),
            SHELL => Shell::deserialize(args).map(Self::Shell).map_err(Reply::bad_request),
            READ if is_blank("path") => Err(Reply::bad_request("`path` must name a file")),
            READ => Read::deserialize(args).map(Self::Read).map_err(Reply::bad_request),
            _ => operations(args).map(Self::Edit),
        }
    }
}

fn operations(args: &Value) -> Result<Vec<Value>, Reply> {
    let list = |name: &str| match &args[name] {
        Value::Null => Ok(&[][..]),
        other => {
            other.as_array().map(Vec::as_slice).ok_or_else(|| Reply::bad_request(format!("`{name}` must be a list")))
        }
    };
    let single = (!args["path"].is_null() || !list("edits")?.is_empty()).then_some(args);
    let edits = single
        .into_iter()
        .chain(list("files")?)
        .map(|file| json!({"type": "edit", "path": file["path"], "edits": file["edits"]}));
    let all: Vec<Value> = edits.chain(list("operations")?.iter().cloned()).collect();
    let is_blank = |operation: &Value| {
        ["path", "from", "to"].iter().any(|name| operation[name].as_str().is_some_and(|path| path.trim().is_empty()))
    };
    if all.is_empty()
        || all
            .iter()
            .any(|operation| is_blank(operation) || (operation["type"] == "edit" && operation["edits"] == json!([])))
    {
        return Err(Reply::bad_request(
            "give `path` with `edits`, or `files`, or `operations`, and leave none of them empty",
        ));
    }
    Ok(all)
}

/// One stream of a command, with whether it was cut.
pub type Stream = (String, bool);

impl Shell {
    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(180_000).max(1000))
    }

    /// `ending` is `None` after a timeout, and holds no exit code after a signal.
    pub fn reply(
        &self,
        ending: Option<Option<i32>>,
        took: Duration,
        [(stdout, stdout_cut), (stderr, stderr_cut)]: [Stream; 2],
    ) -> (Reply, Happening) {
        let output = if stdout.is_empty() || stderr.is_empty() {
            stdout + &stderr
        } else {
            format!("{}\n[stderr]\n{stderr}", stdout.trim_end_matches('\n'))
        };
        let (mut reply, happening) = match ending {
            Some(Some(0)) if matches!(self.exec.split_whitespace().next(), Some("rg" | "rg.exe")) => {
                (Reply::completed(SHELL, ""), Happening::Search)
            }
            Some(Some(0)) => (Reply::completed(SHELL, ""), Happening::Command),
            Some(Some(code)) => {
                (Reply::failed(SHELL, format!("The command exited with status {code}.")), Happening::OtherFailure)
            }
            Some(None) => (Reply::failed(SHELL, "The command was ended by a signal."), Happening::OtherFailure),
            None => {
                let millis = self.timeout().as_millis() as u64;
                let reply =
                    Reply::error("timed_out", "ToolError", format!("The command was stopped after {millis} ms."));
                (reply.with(json!({"tool": SHELL, "timeoutMs": millis})), Happening::OtherFailure)
            }
        };
        reply.text = if reply.is_error() { format!("{}\n{output}", reply.text) } else { output };
        let fields = json!({
            "command": self.exec,
            "exitCode": ending.flatten(),
            "durationMs": took.as_millis() as u64,
            "stdoutTruncated": stdout_cut,
            "stderrTruncated": stderr_cut,
        });
        (reply.with(fields), happening)
    }
}

impl Read {
    pub fn reply(&self, path: &str, bytes: usize, text: &str) -> Reply {
        let (start, limit, total) = (
            self.offset.unwrap_or(1).max(1),
            self.limit.unwrap_or(MOST_LINES).clamp(1, MOST_LINES),
            text.lines().count(),
        );
        let lines: Vec<&str> = text.lines().skip(start - 1).take(limit).collect();
        let kept = |line: &str| line.char_indices().nth(LINE_CHARS).map_or(line.len(), |(end, _)| end);
        let content = lines
            .iter()
            .enumerate()
            .map(|(at, line)| format!("{}\t{}", start + at, &line[..kept(line)]))
            .collect::<Vec<_>>()
            .join("\n");
        let end = if lines.is_empty() { 0 } else { start + lines.len() - 1 };
        let shown = if lines.is_empty() {
            format!("There is nothing at line {start}: the file has {total} lines.")
        } else {
            content.clone()
        };
        Reply::completed(READ, shown).with(json!({
            "path": path,
            "startLine": start,
            "endLine": end,
            "limit": limit,
            "numLines": lines.len(),
            "totalLines": total,
            "totalBytes": bytes,
            "truncated": end > 0 && end < total,
            "lineTruncated": lines.iter().any(|line| kept(line) < line.len()),
            "empty": bytes == 0,
            "content": content,
            "lineNumberFormat": "line_number<TAB>content",
        }))
    }
}

/// One file's size before and after, where it exists.
pub struct Changed<'a> {
    pub path: &'a str,
    pub old_bytes: Option<usize>,
    pub new_bytes: Option<usize>,
    pub moved_from: Option<&'a str>,
}

pub fn edit_reply(files: &[Changed<'_>]) -> Reply {
    let kind = |file: &Changed<'_>| match (file.old_bytes, file.new_bytes) {
        (None, _) => "add",
        (_, None) => "delete",
        _ => "update",
    };
    let is_moved =
        |file: &Changed<'_>| file.moved_from.is_some() || files.iter().any(|other| other.moved_from == Some(file.path));
    let of_kind = |wanted: &str| {
        files.iter().filter(|file| kind(file) == wanted && !is_moved(file)).map(|file| file.path).collect::<Vec<_>>()
    };
    let moved: Vec<Value> =
        files.iter().filter_map(|file| Some(json!({"from": file.moved_from?, "to": file.path}))).collect();
    let changes: Vec<Value> = files.iter().map(|file| json!({"kind": kind(file), "path": file.path, "oldBytes": file.old_bytes, "newBytes": file.new_bytes})).collect();
    Reply::completed(
        EDIT,
        files.iter().map(|file| format!("{} {}", kind(file), file.path)).collect::<Vec<_>>().join("\n"),
    )
    .with(json!({
        "added": of_kind("add"),
        "modified": of_kind("update"),
        "deleted": of_kind("delete"),
        "moved": moved,
        "warnings": [],
        "delta": {"exact": true, "changeCount": changes.len(), "changes": changes},
    }))
}
