//! What a call would do to files, without doing it.

use planwright_core::text::clip;
use planwright_core::tool::Tool;
use serde_json::Value;
use similar::TextDiff;
use tokio_util::sync::CancellationToken;

use super::changes::Changes;
use super::{Project, editor};
use crate::call::CallError;
use crate::sources::BUILTIN;

const DIFF_CHARS: usize = 100_000;

/// Any tool that writes a `content` to a `path` is taken to replace that file. Later calls see what this one would leave.
pub fn diff(project: &mut Project, tool: &Tool, args: &Value) -> Option<String> {
    let changes = match tool.name.as_str() {
        name if tool.binding == BUILTIN
            && let Some(editor) = editor(name) =>
        {
            editor(project, args.clone(), &CancellationToken::new()).map_err(CallError::into_message)
        }
        name if name.contains("write") => {
            let (mut changes, content) = (Changes::default(), args["content"].as_str()?);
            let opened =
                changes.open(project, args["path"].as_str()?, None).map(|file| file.new = Some(content.into()));
            // A server's own files may lie where ours may not.
            if tool.binding != BUILTIN && opened.is_err() {
                return None;
            }
            opened.map(|()| changes)
        }
        _ => return None,
    };
    let Changes { files, .. } = match changes {
        Ok(changes) => changes,
        Err(cause) => return Some(format!("As the files now are, this would fail: {cause}\n")),
    };
    project.rehearsed.extend(files.iter().filter_map(|file| Some((file.path.clone(), file.new.clone()?))));
    let of_file = |file: &super::changes::FileChange| {
        let [old, new] =
            [&file.old, &file.new].map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
        let diff =
            TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(old.as_ref(), new.as_ref());
        diff.unified_diff().header(if file.old.is_some() { &file.name } else { "/dev/null" }, &file.name).to_string()
    };
    Some(clip(&files.iter().map(of_file).collect::<String>(), DIFF_CHARS).into_owned())
}
