//! Does the work of the bundled tools, with the same code as a plan's steps.

use std::path::{Path, PathBuf};
use std::time::Instant;

use planwright_app::Workspace;
use planwright_core::encoding;
use planwright_net::secrets::Secrets;
use planwright_tools::call::CallError;
use planwright_tools::sources::BUILTIN;
use planwright_tools::sources::builtin::changes::{Changes, Operation};
use planwright_tools::sources::builtin::{Project, Site};
use planwright_tools::{files, process};
use tokio_util::sync::CancellationToken;

use super::bundled::{self, Changed, FILE_BYTES, Read, STREAM_BYTES, Shell};
use super::names::{EDIT, READ, SHELL};
use super::{Happening, Reply};

pub(super) async fn shell(
    workspace: &Workspace,
    project: &Project,
    shell: &Shell,
    cwd: &Path,
    stop: &CancellationToken,
) -> (Reply, Happening) {
    let editing = &project.editing;
    let _alone =
        if shell.writes.as_ref().is_some_and(|paths| !paths.is_empty()) { Some(editing.lock().await) } else { None };
    let (argv, started) = (process::shell(&shell.exec), Instant::now());
    let mut command = process::command(&argv[0], &workspace.config.settings.overrides().of(BUILTIN).pass_env);
    let over = stop.run_until_cancelled(tokio::time::sleep(shell.timeout()));
    match process::capture(
        command.args(&argv[1..]).current_dir(cwd).stdin(std::process::Stdio::null()),
        STREAM_BYTES,
        over,
        |_, _| {},
    )
    .await
    {
        Ok((status, streams)) => {
            let streams = streams.map(|stream| (workspace.host.secrets.hide(&stream.text()), stream.is_cut));
            shell.reply(status.map(|status| status.code()), started.elapsed(), streams)
        }
        Err(error) => {
            (Reply::failed(SHELL, format!("cannot start the shell: {}", files::cause(&error))), Happening::OtherFailure)
        }
    }
}

pub(super) async fn read(project: Project, secrets: Secrets, read: Read, path: PathBuf) -> (Reply, Happening) {
    let reading = move || {
        if std::fs::metadata(&path).is_ok_and(|about| about.len() > FILE_BYTES) {
            return Err(format!("`{}` is over the limit of {} MiB", read.path, FILE_BYTES >> 20).into());
        }
        let bytes = project.bytes_of(&path, &read.path)?;
        let text = encoding::decode(&bytes).text;
        if encoding::is_binary(&text) {
            return Err(format!("`{}` is a binary file", read.path).into());
        }
        Ok(read.reply(&path.display().to_string(), bytes.len(), &secrets.hide(&encoding::plain(&text))))
    };
    match on_a_thread(reading).await {
        Ok(reply) => (reply, Happening::Read),
        Err(cause) => (Reply::failed(READ, cause.into_message()), Happening::FailedRead),
    }
}

pub(super) async fn edit(project: &Project, operations: Vec<Operation>, here: Project) -> (Reply, Happening) {
    let lock = project.lock().await;
    let editing = move || {
        let lock = lock?;
        for operation in &operations {
            let Operation::Edit { path, edits } = operation else { continue };
            if let Some(slip) = edits.iter().enumerate().find_map(|(at, edit)| edit.likely_mistake(&edits[..at])) {
                return Err(format!("`{path}`: {slip}; no file was changed").into());
            }
        }
        let changes = Changes::of(&here, &operations)?;
        changes.write(&Site { project: &here, lock: &lock, journal: &Default::default() })?;
        let changed = changes.files.iter().map(|file| Changed {
            path: &file.name,
            old_bytes: file.old.as_ref().map(Vec::len),
            new_bytes: file.new.as_ref().map(Vec::len),
            moved_from: file.moved_from.as_deref(),
        });
        Ok(bundled::edit_reply(&changed.collect::<Vec<_>>()))
    };
    match on_a_thread(editing).await {
        Ok(reply) => (reply, Happening::OtherSuccess),
        Err(cause) => (Reply::failed(EDIT, cause.into_message()), Happening::FailedEdit),
    }
}

async fn on_a_thread(work: impl FnOnce() -> Result<Reply, CallError> + Send + 'static) -> Result<Reply, CallError> {
    tokio::task::spawn_blocking(work).await?
}
