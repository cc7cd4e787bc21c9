//! `read_file`, `list_files` and `search_files`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use planwright_core::document;
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::Output;
use regex::RegexBuilder;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::project::Project;
use crate::call::{CallContext, CallResult};
use crate::files;

#[derive(Deserialize)]
pub(super) struct Args {
    #[serde(default)]
    path: String,
    #[serde(default)]
    pattern: String,
    glob: Option<String>,
    recursive: Option<bool>,
    #[serde(default)]
    ignore_case: bool,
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

pub(super) fn read(project: &Project, args: Args) -> Result<Output, String> {
    let bytes = bytes_of(&project.admit(&args.path)?, &args.path)?;
    text_of(bytes).map(Output::from_text).map_err(|_| format!("`{}` is not UTF-8 or UTF-16 text", args.path))
}

/// Links are listed only where they lead to a file that the tools may use, and folders behind links are not entered.
fn walk<'a>(project: &'a Project, args: &'a Args) -> Result<impl Iterator<Item = (String, PathBuf)> + 'a, String> {
    let start = project.admit(&args.path)?;
    std::fs::metadata(&start).map_err(|error| format!("cannot read `{}`: {}", args.path, files::cause(&error)))?;
    let is_shallow = args.recursive == Some(false);
    let mut walk = ignore::WalkBuilder::new(&start);
    walk.hidden(false).require_git(false).parents(start != project.admit("")?).git_global(false);
    walk.max_depth(is_shallow.then_some(1)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".planwright");
    let glob = args
        .glob
        .as_deref()
        .map(|glob| GlobBuilder::new(glob.trim_start_matches("./")).literal_separator(true).build());
    let glob = glob.transpose().map_err(|error| error.to_string())?.map(|glob| glob.compile_matcher());
    Ok(walk.build().flatten().filter_map(move |entry| {
        let name = project.relative(entry.path());
        let spellings =
            [entry.file_name().as_ref(), name.as_ref(), entry.path().strip_prefix(&start).unwrap_or(entry.path())];
        // A name such as `[id].tsx` is also a glob for other names.
        let is_named = |path: &&std::path::Path| args.glob.as_deref() == path.to_str();
        let fits = glob.as_ref().is_none_or(|glob| spellings.iter().any(|path| glob.is_match(path) || is_named(path)));
        let kind = entry.file_type().filter(|_| fits && !project.is_closed(entry.path()))?;
        match () {
            () if kind.is_file() => Some((name, entry.into_path())),
            () if kind.is_dir() => (is_shallow && entry.depth() > 0).then(|| (name + "/", entry.into_path())),
            () => project.admit(&name).ok().filter(|target| target.is_file()).map(|target| (name, target)),
        }
    }))
}

pub(super) fn list(project: &Project, args: Args, stop: &CancellationToken) -> CallResult {
    let names =
        walk(project, &args)?.map(|(name, _)| if stop.is_cancelled() { Err(CallContext::stopped()) } else { Ok(name) });
    Ok(Output::structured(names.collect::<Result<Value, _>>()?))
}

/// A line matches if it holds the pattern as plain text or as a regular expression, so `f(x)` needs no escaping.
pub(super) fn search(project: &Project, args: Args, stop: &CancellationToken) -> CallResult {
    let build = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(args.ignore_case).build();
    let plain = regex::escape(&args.pattern);
    let pattern =
        build(&args.pattern).and_then(|_| build(&format!("{plain}|(?:{})", args.pattern))).or_else(|_| build(&plain));
    let pattern = pattern.map_err(|_| "the pattern is too long".to_owned())?;
    let (mut matches, mut lines) = (Vec::new(), String::new());
    for (name, path) in walk(project, &args)? {
        if stop.is_cancelled() {
            return Err(CallContext::stopped());
        }
        let text = match bytes_of(&path, &name).map(text_of) {
            Ok(Ok(text)) => text,
            Ok(Err(bytes)) if !bytes.contains(&0) => String::from_utf8_lossy(&bytes).into_owned(),
            _ => continue,
        };
        for (line, number) in
            text.trim_start_matches('\u{feff}').lines().zip(1_u64..).filter(|(line, _)| pattern.is_match(line))
        {
            let _ = writeln!(lines, "{name}:{number}:{line}");
            matches.push(json!({"path": name, "line": number, "text": line}));
            if lines.len() > OUTPUT_BYTES / 4 {
                return Err(
                    format!("the matches are over the limit of {} MiB; narrow the search", OUTPUT_BYTES >> 22).into()
                );
            }
        }
    }
    Ok(Output::with_text(matches.into(), Some(lines)))
}
