//! `read_file`.

use std::collections::VecDeque;
use std::path::Path;

use planwright_core::document;
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::Output;
use planwright_core::text::count;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::project::Project;
use super::text::Lines;
use crate::call::{CallContext, CallResult};
use crate::files;

#[derive(Deserialize)]
pub(super) struct Args {
    path: String,
    head: Option<usize>,
    tail: Option<usize>,
    start_line: Option<usize>,
    end_line: Option<usize>,
}

pub fn bytes_of(path: &Path, given: &str) -> Result<Vec<u8>, String> {
    let cannot = |error| format!("cannot read `{given}`: {}", files::cause(&error));
    match std::fs::metadata(path).map_err(cannot)? {
        about if about.is_dir() => Err(format!("`{given}` is a folder, not a file")),
        about if !about.is_file() => Err(format!("`{given}` is not a regular file")),
        about if about.len() > OUTPUT_BYTES as u64 => {
            Err(format!("`{given}` is over the limit of {} MiB", OUTPUT_BYTES >> 20))
        }
        _ => std::fs::read(path).map_err(cannot),
    }
}

/// UTF-8 is kept byte for byte, so that a copy equals its original.
fn text_of(bytes: Vec<u8>) -> Result<String, Vec<u8>> {
    if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) {
        return document::decode(&bytes).map_err(|_| bytes);
    }
    if bytes.contains(&0) { Err(bytes) } else { String::from_utf8(bytes).map_err(|error| error.into_bytes()) }
}

/// A byte-order mark stays in the text, and does not keep JSON from being read as such.
fn whole(text: String) -> Output {
    match text.strip_prefix('\u{feff}').map(|rest| Output::from_text(rest.to_owned())) {
        Some(parsed) if parsed.text.is_some() => Output::of(parsed.value, Some(text)),
        _ => Output::from_text(text),
    }
}

pub(super) fn read(project: &Project, args: Args, stop: &CancellationToken) -> CallResult {
    let (path, given) = (project.admit(&args.path)?, &args.path);
    let not_text = || format!("`{given}` is not UTF-8 or UTF-16 text");
    let (first, last) = match (args.head, args.tail, args.start_line, args.end_line) {
        (None, None, None, None) => {
            return Ok(whole(text_of(bytes_of(&path, given)?).map_err(|_| not_text())?));
        }
        (head, None, None, None) | (head @ None, Some(_), None, None) => (1, head.unwrap_or(usize::MAX)),
        (None, None, start, end) => (start.unwrap_or(1), end.unwrap_or(usize::MAX)),
        _ => return Err("give one of `head`, `tail` and a range of lines, not several".to_owned().into()),
    };
    if last < first {
        return Err(format!("`end_line` {last} comes before `start_line` {first}").into());
    }
    let cannot = |error| format!("cannot read `{given}`: {}", files::cause(&error));
    let (mut lines, mut kept, mut bytes, mut seen) = (Lines::open(&path).map_err(cannot)?, VecDeque::new(), 0, 0);
    for line in lines.by_ref().take(last) {
        let line = line.map_err(cannot)?;
        seen += 1;
        if seen >= first {
            bytes += line.len();
            kept.push_back(line);
        }
        if args.tail.is_some_and(|tail| kept.len() > tail) {
            bytes -= kept.pop_front().map_or(0, |line| line.len());
        }
        if bytes > OUTPUT_BYTES {
            return Err(format!("those lines of `{given}` are over the limit of {} MiB", OUTPUT_BYTES >> 20).into());
        }
        if seen % 4096 == 0 && stop.is_cancelled() {
            return Err(CallContext::stopped());
        }
    }
    if lines.is_binary {
        return Err(not_text().into());
    }
    if args.start_line.is_some_and(|start| start > seen) {
        return Err(format!("`{given}` has no line {first}: it has {}", count(seen, "line")).into());
    }
    Ok(Output::from_text(kept.into_iter().collect()))
}
