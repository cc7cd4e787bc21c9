//! `undo`: takes back what a run's built-in tools did to files, and names all else that it did.

use planwright_core::approval::Subject;
use planwright_core::digest::digest_of;
use planwright_core::run::{Call, CallState, Event};
use planwright_core::tool::Effect;
use planwright_engine::driver::Capabilities;
use planwright_engine::store::RunSummary;
use planwright_tools::files::cause;
use planwright_tools::sources::builtin::{self, Project};
use planwright_tools::undo::{Restoring, Reversal};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::error::conflict;
use crate::{Error, Kind, Workspace};

#[derive(Serialize, ToSchema)]
#[schema(as = Undoing)]
pub struct UndoReport {
    pub run: String,
    /// Whether the changes have been made, or are only shown.
    pub done: bool,
    /// Binds an undo to the changes that were shown.
    pub digest: String,
    /// Each has `path`, an `action` of `restore`, `remove` or `keep`, and `bytes` or the `reason` why it is kept.
    #[schema(value_type = Vec<Object>)]
    pub files: Vec<Reversal>,
    /// The steps whose effects cannot be taken back.
    pub lasting: Vec<Lasting>,
    /// The run has not ended, and is cancelled first.
    pub cancels: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Lasting {
    pub step: String,
    pub tool: String,
    /// Those that succeeded, or may have had an effect.
    pub calls: usize,
    /// It changed files before copies were kept.
    pub lacks_copies: bool,
}

impl UndoReport {
    /// Whether every file is, or will be, as it was before the run.
    pub fn is_whole(&self) -> bool {
        self.files.iter().all(|file| file.reason.is_none()) && self.lasting.iter().all(|step| !step.lacks_copies)
    }

    pub fn changes_nothing(&self) -> bool {
        self.files.iter().all(|file| file.reason.is_some())
    }
}

fn failed(error: std::io::Error) -> Error {
    Error::new(Kind::StoreFailed, format!("the run's copies cannot be used: {}", cause(&error)))
}

/// The files of the project that the run was made in.
fn files_of(workspace: &Workspace, run: &RunSummary) -> Result<Project, Error> {
    if let Capabilities { place: Some(place), calls_here: false, .. } = workspace.host.capabilities() {
        return Err(Error::bad_input(format!("`undo` is not available on {place}; workers keep no copies of files")));
    }
    let setup = workspace.host.store()?.setup(run.key)?;
    // A state folder inside the project moves with it; one that is kept elsewhere may serve many projects.
    let root = if workspace.config.options.state.is_some() { &setup.project } else { workspace.config.project() };
    Ok(Project::new(&crate::config::canonical(root)?, &workspace.config.state_folder()))
}

fn lasting(workspace: &Workspace, run: &RunSummary, restoring: &Restoring) -> Result<Vec<Lasting>, Error> {
    let store = workspace.host.store()?;
    let (machine, draft, mut earlier) =
        (store.machine(run.key)?, store.record(run.key)?.draft, store.earlier_calls(run.key)?);
    let mut calls: Vec<(String, String, Call)> = Vec::new();
    for step in &draft.steps {
        for call in machine.progress(&step.id).into_iter().flat_map(|progress| &progress.calls) {
            let tool = call.record.and_then(|key| earlier.remove(&key)).map_or(step.tool.clone(), |made| made.tool);
            calls.push((step.id.clone(), tool, call.clone()));
        }
    }
    calls.extend(earlier.into_values().map(|made| (made.step, made.tool, made.call)));
    let snapshot = |subject| if let Subject::Plan { snapshot, .. } = subject { Some(snapshot) } else { None };
    let bases: Vec<_> = store.consents(run.key)?.into_iter().filter_map(|consent| snapshot(consent.subject)).collect();
    let mut all: Vec<Lasting> = Vec::new();
    for group in calls.chunk_by(|one, next| (&one.0, &one.1) == (&next.0, &next.1)) {
        let (step, name, _) = &group[0];
        let Some(tool) =
            bases.iter().rev().find_map(|snapshot| snapshot.tool(name)).filter(|tool| tool.effect() != Effect::Reads)
        else {
            continue;
        };
        let lacks_copies = builtin::changes_files(&tool);
        let has_acted = |call: &Call| match call.state {
            CallState::Succeeded { .. } => !lacks_copies || !restoring.steps.contains(step) && call.attempt > 0,
            // A command that fails may have done a part of its work.
            CallState::Failed { .. } => call.attempt > 0 && name == planwright_core::policy::SHELL_TOOL,
            CallState::InDoubt { .. } | CallState::Running | CallState::Detached => !lacks_copies,
            _ => false,
        };
        let calls = group.iter().filter(|(_, _, call)| has_acted(call)).count();
        match all.iter_mut().find(|known| (&known.step, &known.tool) == (step, name)) {
            Some(known) => known.calls += calls,
            None if calls > 0 => all.push(Lasting { step: step.clone(), tool: name.clone(), calls, lacks_copies }),
            None => {}
        }
    }
    Ok(all)
}

fn describe_undo(
    workspace: &Workspace,
    run: &RunSummary,
    project: &Project,
    restoring: &Restoring,
) -> Result<UndoReport, Error> {
    let (files, cancels) =
        (restoring.reversals(project), !workspace.host.store()?.summary(run.key)?.status.has_ended());
    let (digest, lasting) = (digest_of(json!([run.id, files])), lasting(workspace, run, restoring)?);
    Ok(UndoReport { run: run.id.clone(), done: false, digest, files, lasting, cancels })
}

/// What [`undo`] would do now.
pub fn plan_undo(workspace: &Workspace, run: &RunSummary) -> Result<UndoReport, Error> {
    let project = files_of(workspace, run)?;
    if workspace.runs.is_driven(run)? {
        return Err(still_driven(run));
    }
    describe_undo(
        workspace,
        run,
        &project,
        &Restoring::of(&project, &workspace.config.state_folder(), &run.id).map_err(failed)?,
    )
}

/// With a `digest`, nothing is changed unless the changes are still those that it was given for.
pub async fn undo(workspace: &Workspace, run: &RunSummary, digest: Option<&str>) -> Result<UndoReport, Error> {
    let (project, store) = (files_of(workspace, run)?, workspace.host.store()?);
    let lock = store.try_lock(run.key)?.ok_or_else(|| still_driven(run))?;
    let alone = project.lock().await.map_err(|cause| Error::new(Kind::StoreFailed, cause))?;
    let mut restoring = Restoring::of(&project, &workspace.config.state_folder(), &run.id).map_err(failed)?;
    let shown = describe_undo(workspace, run, &project, &restoring)?;
    if digest.is_some_and(|digest| digest != shown.digest) {
        return Err(conflict(
            "the files have changed since that was shown, so nothing was undone; look again".to_owned(),
        ));
    }
    let cancels = shown.cancels && !shown.changes_nothing();
    if cancels {
        workspace.runs.record(run.key, Some(&lock), |machine| {
            Ok(Vec::from_iter((!machine.status().has_ended()).then_some(Event::Cancelled)))
        })?;
    }
    restoring.perform(&alone).map_err(failed)?;
    drop(lock);
    workspace.host.driver()?.catch_up(run.key)?;
    Ok(UndoReport { done: true, files: restoring.reversals(&project), cancels, ..shown })
}

fn still_driven(run: &RunSummary) -> Error {
    conflict(format!(
        "another process is at work on the run; wait for it, or stop it with `planwright cancel {}`",
        run.id
    ))
}
