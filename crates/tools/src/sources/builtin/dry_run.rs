//! What calls would do to files, without doing it. Each sees what the ones before it would leave.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use planwright_core::approval::FileEffect;
use planwright_core::encoding;
use planwright_core::text::{clip, count, size};
use planwright_core::tool::Tool;
use planwright_net::secrets::Secrets;
use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;
use tokio_util::sync::CancellationToken;

use super::arranging::{Action, Pair, TransferKind};
use super::changes::{Changes, FileChange};
use super::error::FileToolError;
use super::project::Project;
use super::writing::{Write, preparer};
use crate::call::CallError;
use crate::sources::BUILTIN;

const DIFF_CHARS: usize = 100_000;
/// An approval shows no diff of a larger file, which a preview does.
const DIFFED_BYTES: usize = 1 << 20;

/// What one call puts at stake.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stake {
    /// Such as "replaces notes.txt (2 kB)".
    pub effects: Vec<FileEffect>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

/// What happens to a file that is there.
#[derive(Clone, Copy)]
enum Verb {
    Append,
    Replace,
    Edit,
    Delete,
}

pub struct DryRun {
    project: Project,
    secrets: Secrets,
    /// What earlier calls write, move or remove, with a result that is not known here.
    unknown: HashSet<PathBuf>,
    /// An earlier call may change any file.
    is_unsure: bool,
}

/// Any tool that writes a `content` to a `path` is taken to replace that file.
fn acts_as(tool: &Tool) -> Option<&str> {
    match tool.name.as_str() {
        name if tool.binding == BUILTIN => Some(name),
        name => (name.contains("write") && tool.input().field_names().contains(&"content")).then_some("write_file"),
    }
}

fn extent(path: &Path) -> String {
    let all = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    let sizes: Vec<u64> = all
        .filter_map(|entry| entry.metadata().ok())
        .filter(|about| !about.is_dir())
        .map(|about| about.len())
        .collect();
    let bytes = size(sizes.iter().sum());
    if path.is_dir() { format!("{}, {bytes}", count(sizes.len(), "file")) } else { bytes }
}

impl DryRun {
    pub fn new(project: Project, secrets: Secrets) -> Self {
        Self { project, secrets, unknown: HashSet::new(), is_unsure: false }
    }

    fn prepare(&self, tool: &Tool, args: &Value) -> Option<Result<Write, CallError>> {
        let prepared = preparer(acts_as(tool)?)?(&self.project, args.clone(), &CancellationToken::new());
        // A server's own files may lie where ours may not.
        Some(prepared).filter(|prepared| prepared.is_ok() || tool.binding == BUILTIN)
    }

    /// The texts that the change would leave, which later calls then see.
    fn files(&mut self, write: Write) -> Result<Vec<FileChange>, FileToolError> {
        let mut changes = Changes::default();
        match write {
            Write::Whole(whole) => changes.open(&self.project, &whole.name, None)?.new = Some(whole.content),
            Write::Append(append) => {
                let file = changes.open(&self.project, &append.tail.name, None)?;
                file.new = Some([file.old.clone().unwrap_or_default(), append.addition].concat());
            }
            Write::Edit(edit) => changes = edit,
            Write::Arrange(_) => {}
        }
        self.project
            .simulated
            .extend(changes.files.iter().filter_map(|file| Some((file.path.clone(), file.new.clone()?))));
        Ok(changes.files)
    }

    fn unified<'a>(&self, files: impl Iterator<Item = &'a FileChange>) -> String {
        let of_file = |file: &FileChange| {
            let [old, new] =
                [&file.old, &file.new].map(|bytes| encoding::decode(bytes.as_deref().unwrap_or_default()).text);
            if encoding::is_binary(&old) {
                return String::new();
            }
            let [old, new] = [old, new].map(|text| self.secrets.hide(&encoding::plain(&text)));
            let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(&old, &new);
            diff.unified_diff()
                .header(if file.old.is_some() { &file.name } else { "/dev/null" }, &file.name)
                .to_string()
        };
        clip(&files.map(of_file).collect::<String>(), DIFF_CHARS).into_owned()
    }

    /// For a preview, in which the arguments are whole.
    pub fn diff(&mut self, tool: &Tool, args: &Value) -> Option<String> {
        let write = self.prepare(tool, args).filter(|write| !matches!(write, Ok(Write::Arrange(_))))?;
        Some(match write.and_then(|write| Ok(self.files(write)?)) {
            Ok(files) => self.unified(files.iter()),
            Err(cause) => {
                format!("As the files now are, this would fail: {}\n", self.secrets.hide(&cause.into_message()))
            }
        })
    }

    fn is_touched(&self, path: &Path) -> bool {
        path.ancestors().any(|place| self.unknown.contains(place))
    }

    fn effect(&self, verb: Verb, path: &Path) -> FileEffect {
        let name = self.project.relative(path);
        let file = if path.symlink_metadata().is_ok() {
            format!("{name} ({})", extent(path))
        } else if self.is_touched(path) || self.project.simulated.contains_key(path) {
            name
        } else {
            return FileEffect::Harmless(format!("creates {name}"));
        };
        match verb {
            Verb::Append => FileEffect::Harmless(format!("adds to {file}")),
            Verb::Replace => FileEffect::Other(format!("replaces {file}")),
            Verb::Edit => FileEffect::Other(format!("edits {file}")),
            Verb::Delete => FileEffect::Other(format!("deletes {file}")),
        }
    }

    fn arrange(&mut self, action: &Action) -> Option<FileEffect> {
        let name = |path: &Path| self.project.relative(path);
        let (effect, places) = match action {
            Action::Transfer(TransferKind::Copy, Pair { to, .. }) => (self.effect(Verb::Replace, to), vec![to]),
            Action::Transfer(_, Pair { from, to, .. }) => (
                FileEffect::Other(format!("moves {}, and {}", name(from), self.effect(Verb::Replace, to).text())),
                vec![from, to],
            ),
            Action::Delete(path) => (self.effect(Verb::Delete, path), vec![path]),
            Action::MakeFolder(path) => {
                return (!path.is_dir()).then(|| FileEffect::Harmless(format!("creates {}/", name(path))));
            }
        };
        self.unknown.extend(places.into_iter().cloned());
        Some(effect)
    }

    /// If it cannot tell what a tool that writes will do, later calls may find other files than it does.
    pub fn can_tell(&mut self, tool: &Tool) -> bool {
        let can_tell = acts_as(tool).and_then(preparer).is_some();
        self.is_unsure |= !can_tell;
        can_tell
    }

    /// For an approval. `args` lacks the values that are not known yet, unless `is_whole`.
    pub fn stake(&mut self, tool: &Tool, args: &Value, is_whole: bool) -> Stake {
        let verb = match acts_as(tool).unwrap_or_default() {
            "write_file" => Verb::Replace,
            "append_file" => Verb::Append,
            _ => Verb::Edit,
        };
        let mut stake = Stake::default();
        match is_whole.then(|| self.prepare(tool, args)).flatten() {
            Some(Ok(Write::Arrange(all))) => {
                stake.effects.extend(all.actions.iter().filter_map(|action| self.arrange(action)))
            }
            Some(Ok(Write::Edit(changes))) => {
                stake.effects.extend(changes.files.iter().map(|file| self.effect(verb, &file.path)));
                stake.diff = self.diff_where_known(Write::Edit(changes));
            }
            Some(Ok(Write::Whole(whole))) => {
                stake.effects.push(self.effect(verb, &whole.path));
                stake.diff = self.diff_where_known(Write::Whole(whole));
            }
            Some(Err(cause)) if !self.is_unsure && self.unknown.is_empty() => {
                let cause = self.secrets.hide(&cause.into_message());
                stake.effects.push(FileEffect::Other(format!("would fail as the files now are: {cause}")));
            }
            _ => {
                match args["path"].as_str().and_then(|path| self.project.admit(path).ok()).filter(|path| !path.is_dir())
                {
                    Some(path) => {
                        stake.effects.push(self.effect(verb, &path));
                        self.unknown.insert(path);
                    }
                    None => {
                        let target = args["to"].as_str().filter(|_| args["overwrite"] == true);
                        stake.effects.extend(
                            target
                                .map(|target| format!("replaces whatever is in its way at {target}"))
                                .map(FileEffect::Other),
                        );
                        self.is_unsure = true;
                    }
                }
            }
        }
        stake
    }

    fn diff_where_known(&mut self, write: Write) -> String {
        let files = self.files(write).unwrap_or_default();
        let is_known = |file: &&FileChange| {
            file.old.as_ref().is_some_and(|old| old.len() <= DIFFED_BYTES)
                && !self.is_touched(&file.path)
                && !super::keys::holds_keys(&file.name)
        };
        self.unified(files.iter().filter(is_known))
    }
}
