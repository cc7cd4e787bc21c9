//! `read_file`.

use std::borrow::Cow;
use std::collections::VecDeque;

use planwright_core::encoding::{self, Decoded};
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::Output;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::error::{FileToolError, PathError};
use super::project::Project;
use super::text::Lines;
use crate::binary::Binary;
use crate::call::{CallContext, CallResult};

const MARK: &str = "\u{feff}";

#[derive(Deserialize)]
pub(super) struct Args {
    path: String,
    head: Option<usize>,
    tail: Option<usize>,
    start_line: Option<usize>,
    end_line: Option<usize>,
    #[serde(default)]
    binary: bool,
}

/// The value is the same however the file was saved. The text keeps its mark and line endings, so that a copy of a
/// UTF-8 file equals its original.
fn whole(bytes: Vec<u8>) -> Option<Output> {
    let Decoded { text, is_lossy, .. } = encoding::decode(&bytes);
    if is_lossy || encoding::is_binary(&text) {
        return None;
    }
    let mark = if bytes.starts_with(MARK.as_bytes()) { MARK } else { "" };
    let text = [mark, &text].concat();
    drop(bytes);
    Some(output_of(text))
}

fn output_of(text: String) -> Output {
    match encoding::plain(&text) {
        Cow::Borrowed(plain) if plain.len() == text.len() => Output::from_text(text),
        plain => Output::of(Output::from_text(plain.into_owned()).value, Some(text)),
    }
}

/// The most bytes that the call may read.
pub(super) fn size(project: &Project, args: &serde_json::Value) -> usize {
    let about = args["path"].as_str().and_then(|path| project.unresolved(path).metadata().ok());
    about.map_or(0, |about| about.len().min(OUTPUT_BYTES as u64) as usize)
}

pub(super) fn read(project: &Project, args: Args, stop: &CancellationToken) -> CallResult {
    let (path, given) = (project.admit(&args.path)?, &args.path);
    let not_text = || format!("`{given}` is not text in a known encoding");
    let (first, last) = match (args.head, args.tail, args.start_line, args.end_line) {
        (None, None, None, None) if args.binary => {
            let media_type = mime_guess::from_path(&path).first_or_octet_stream().to_string();
            return Ok(Output::structured(Binary { media_type, bytes: project.bytes_of(&path, given)? }.to_value()));
        }
        _ if args.binary => return Err("`binary` reads a whole file, and takes no lines".into()),
        (None, None, None, None) => {
            return Ok(whole(project.bytes_of(&path, given)?).ok_or_else(not_text)?);
        }
        (head, None, None, None) | (head @ None, Some(_), None, None) => (1, head.unwrap_or(usize::MAX)),
        (None, None, start, end) => (start.unwrap_or(1), end.unwrap_or(usize::MAX)),
        _ => return Err("give one of `head`, `tail` and a range of lines, not several".into()),
    };
    if last < first {
        return Err(format!("`end_line` {last} comes before `start_line` {first}").into());
    }
    let cannot = FileToolError::io("read", given);
    let (mut lines, mut kept, mut bytes, mut seen) =
        (Lines::open(project, &path).map_err(cannot)?, VecDeque::new(), 0, 0);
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
        return Err(PathError::NoSuchLine { number: first.to_string(), lines: seen }.at(given).into());
    }
    Ok(output_of(kept.into_iter().collect()))
}
