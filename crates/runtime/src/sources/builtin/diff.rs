//! What a call would do to files, without doing it.

use planwright_core::text::clip;
use planwright_core::tool::Tool;
use serde_json::Value;
use similar::TextDiff;

use super::changes::Changes;
use super::{Project, edit, typed};
use crate::sources::BUILTIN;

const DIFF_CHARS: usize = 100_000;

/// Any tool that writes a `content` to a `path` is taken to replace that file.
pub fn diff(project: &Project, tool: &Tool, args: &Value) -> Option<String> {
    let changes = match tool.name.as_str() {
        "append_file" if tool.binding == BUILTIN => typed(args.clone()).and_then(|args| edit::append(project, args)),
        "multi_edit_file" if tool.binding == BUILTIN => {
            typed(args.clone()).and_then(|args| edit::replace(project, args))
        }
        name if name.contains("write") => {
            let (mut changes, content) = (Changes::default(), args["content"].as_str()?);
            changes.open(project, args["path"].as_str()?, None).ok()?.new = Some(content.into());
            Ok(changes)
        }
        _ => return None,
    };
    let Changes { files, .. } = match changes {
        Ok(changes) => changes,
        Err(cause) => return Some(format!("As the files now are, this would fail: {cause}\n")),
    };
    let of_file = |file: &super::changes::FileChange| {
        let [old, new] =
            [&file.old, &file.new].map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
        let diff =
            TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(old.as_ref(), new.as_ref());
        diff.unified_diff().header(if file.old.is_some() { &file.name } else { "/dev/null" }, &file.name).to_string()
    };
    Some(clip(&files.iter().map(of_file).collect::<String>(), DIFF_CHARS).into_owned())
}
