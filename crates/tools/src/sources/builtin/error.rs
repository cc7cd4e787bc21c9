//! Why a file tool did nothing. A path is spelt as the call gave it, or from the project's folder.

use std::io;

use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::text::count;

use crate::call::Failure;
use crate::files::cause;

/// Each message goes on from the path.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("is outside the project, where the built-in tools do not go")]
    Outside,
    #[error("is in Planwright's state folder, where the built-in tools do not go")]
    InStateFolder,
    #[error("is git's own, where the built-in tools do not go")]
    InGit,
    #[error("is where the built-in tools do not go")]
    Protected,
    #[error("holds `{inner}`, where the built-in tools do not go")]
    HoldsProtected { inner: String },
    #[error("is the project itself; name what is in it")]
    ProjectItself,
    #[error("is a folder, not a file")]
    CannotReadFolder,
    #[error("is a folder; name a file in it")]
    CannotWriteFolder,
    #[error("is not a regular file")]
    NotRegular,
    #[error("is over the limit of {} MiB", OUTPUT_BYTES >> 20)]
    TooLarge,
    #[error("is read-only; make it writable first")]
    ReadOnly,
    #[error("is a link, which is not deleted or moved")]
    Link,
    #[error("is named twice; put its edits in one list")]
    NamedTwice,
    #[error("exists already; set `overwrite` to replace it")]
    Exists,
    #[error("exists already, and a folder is never replaced")]
    FolderExists,
    #[error("is a file, which a folder cannot replace")]
    FolderOverFile,
    #[error("cannot go into itself")]
    IntoItself,
    #[error("is a link to `{target}`, which it cannot replace")]
    LinkToTarget { target: String },
    #[error("and `{other}` would both become `{target}`")]
    SameTarget { other: String, target: String },
    #[error("is not text in a known encoding, so it cannot be edited")]
    CannotEditBinary,
    #[error("is not text, so nothing can be added to it")]
    CannotAppendToBinary,
    #[error("would get bytes that are not text, which only `write_file` saves")]
    CannotAppendBinary,
    #[error("{cause}")]
    Unencodable { cause: String },
    #[error("does not contain `{text}`")]
    TextAbsent { text: String },
    #[error("contains `{text}` {times} times; give more of the text, or set `replace_all`")]
    TextRepeated { text: String, times: usize },
    #[error("has no line {number}: it has {}", count(*lines, "line"))]
    NoSuchLine { number: String, lines: usize },
}

impl PathError {
    pub(super) fn at(self, path: &str) -> FileToolError {
        FileToolError::Path { path: path.to_owned(), problem: self }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum FileToolError {
    #[error("`{path}` {problem}")]
    Path { path: String, problem: PathError },
    #[error("cannot {verb} `{path}`: {}", cause(source))]
    Io { verb: &'static str, path: String, source: io::Error },
    #[error("cannot {verb} `{from}` to `{to}`: {}", cause(source))]
    Transfer { verb: &'static str, from: String, to: String, source: io::Error },
    #[error("cannot lock the project's files: {}", cause(.0))]
    Lock(io::Error),
    #[error(transparent)]
    Arguments(#[from] serde_json::Error),
    #[error("give exactly one of {arguments}")]
    NotOneOf { arguments: &'static str },
    #[error("the last line, {last}, comes before the first, {first}")]
    BackwardRange { first: usize, last: usize },
    #[error(transparent)]
    Glob(#[from] ignore::Error),
    #[error("`{pattern}` is not a regular expression: {cause}")]
    Regex { pattern: String, cause: String },
    #[error("the pattern is too long")]
    PatternTooLong,
    #[error("no line of `{path}` has `{text}`")]
    NoMatch { path: String, text: String },
    #[error("{times} lines of `{path}` have `{text}`: {listed}; {remedy}")]
    SeveralMatches { path: String, text: String, times: usize, listed: String, remedy: &'static str },
    #[error("{0}; no file was changed")]
    NoFileChanged(Box<Self>),
}

impl FileToolError {
    pub(super) fn io(verb: &'static str, path: &str) -> impl Fn(io::Error) -> Self + Copy {
        move |source| Self::Io { verb, path: path.to_owned(), source }
    }
}

impl Failure for FileToolError {}
