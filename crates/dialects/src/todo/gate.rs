//! The todo gate. A call passes in two stages, so that a person can be asked in between.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planwright_app::Workspace;
use planwright_core::policy::Verdict;
use planwright_core::run::Millis;
use planwright_engine::store::event_log::Item;
use planwright_tools::call::{CallContext, Caller};
use planwright_tools::sources::builtin::changes::Operation;
use planwright_tools::sources::{BUILTIN, Freshness, Wanted, jq, model};
use planwright_tools::system::now;
use serde::Deserialize;
use serde_json::{Value, json};

use super::bundled::{Read, Request, Shell};
use super::names::{PLANNING_ID, PLANNING_TOOL};
use super::paths::{self, PathGuard};
use super::sessions::Past;
use super::settings::{Action, GateSettings};
use super::{Happening, Listed, Reply, Sessions, hiding, skills, tools};

const EXPIRY: Duration = Duration::from_hours(24);
const CONFIRM_TIMEOUT: Duration = Duration::from_mins(1);

pub struct Gate {
    pub workspace: Arc<Workspace>,
    settings: Arc<GateSettings>,
    sessions: Mutex<Sessions>,
    paths: PathGuard,
    /// Whether a page may be watching the checklists.
    is_watched: bool,
}

/// A call that has a plan, and that the policy does not deny.
pub struct AdmittedCall {
    pub tool: String,
    /// Why a person must confirm it first.
    pub confirm_reason: Option<String>,
    /// The arguments that say what it does.
    pub args: Value,
    pub session: String,
    plan: Value,
    work: Work,
}

enum Work {
    Shell(Shell, PathBuf),
    Read(Read, PathBuf, PathBuf),
    Edit(Vec<Operation>, PathBuf),
    Relay(Arc<dyn Caller>),
}

fn without(args: &Value, names: &[&str]) -> Value {
    args.as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| !names.contains(&name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

impl Gate {
    pub fn new(workspace: Arc<Workspace>, is_watched: bool) -> Self {
        let settings = workspace.config.table::<GateSettings>();
        let sessions = Sessions::new(settings.expiry.unwrap_or(EXPIRY).as_millis() as Millis, settings.share_plans);
        Self {
            sessions: Mutex::new(sessions),
            paths: PathGuard::of(&workspace.config, &settings),
            settings,
            workspace,
            is_watched,
        }
    }

    pub async fn definitions(&self) -> Vec<Value> {
        let catalog = self
            .workspace
            .tools
            .catalog(Freshness::Cached)
            .await
            .inspect_err(|error| self.workspace.host.front.warn_once(error.to_string()))
            .unwrap_or_default();
        let is_own = |tool: &&Arc<planwright_core::tool::Tool>| {
            ![BUILTIN, jq::SOURCE, model::SOURCE].contains(&tool.source.as_str()) && !skills::is_bundled(&tool.name)
        };
        let own =
            catalog.tools().filter(is_own).filter(|tool| !self.workspace.config.settings.policy.forbids(&tool.name));
        let secrets = self.workspace.host.secrets.distinctive();
        skills::definitions().into_iter().chain(own.map(|tool| secrets.hidden(skills::gated(tool)))).collect()
    }

    /// A result as the agent may have it. Every answer to a call passes through here.
    pub fn without_secrets(&self, mut result: Value) -> Value {
        hiding::hide_in_result(&mut result, &self.workspace.host.secrets);
        result
    }

    pub fn confirm_timeout(&self) -> Duration {
        self.settings.confirm_timeout.unwrap_or(CONFIRM_TIMEOUT)
    }

    /// An `Err` is the whole answer, whether it is a refusal, a document or a change to a checklist.
    pub async fn admit(&self, session: &str, tool: &str, args: &Value) -> Result<AdmittedCall, Reply> {
        if let Some(document) = skills::is_bundled(tool).then(|| skills::read(tool, args)).flatten() {
            return Err(document);
        }
        if tool == PLANNING_TOOL {
            let reply = self.sessions.lock().call(session, args, now())?;
            self.announce();
            return Err(reply);
        }
        // The secrets of the sources are known once those are open, and a bundled tool may read them in a file.
        let _ = self.workspace.tools.toolbox().await;
        let plan = json!({PLANNING_ID: args[PLANNING_ID]});
        let (work, args, verdict, refused) = if skills::is_bundled(tool) {
            self.admit_bundled(session, tool, args)?
        } else {
            self.admit_own(session, tool, args).await?
        };
        let unruled =
            || paths::verdict(self.settings.default_action.unwrap_or(Action::Allow), "no rule allows it".to_owned());
        let ruled = self
            .policy_verdicts(tool, &args, &work)
            .into_iter()
            .map(|verdict| if verdict == Verdict::Unruled { unruled() } else { verdict });
        let confirm_reason = match ruled.fold(verdict, Verdict::max) {
            Verdict::Deny(reason) => return Err(Reply::denied(tool, &reason).with(refused)),
            Verdict::Confirm(reason) => Some(reason),
            Verdict::Allow | Verdict::Unruled => None,
        };
        Ok(AdmittedCall { tool: tool.to_owned(), confirm_reason, args, session: session.to_owned(), plan, work })
    }

    /// A rule about a path holds for each file of the call, spelt from the project's root.
    fn policy_verdicts(&self, tool: &str, args: &Value, work: &Work) -> Vec<Verdict> {
        let (policy, project) = (&self.workspace.config.settings.policy, &self.paths.project);
        let about = |path: &PathBuf| policy.judge(tool, &json!({"path": project.relative(path)}));
        match work {
            Work::Read(_, path, _) => vec![about(path)],
            Work::Edit(operations, cwd) => {
                let here = project.seen_from(cwd);
                operations
                    .iter()
                    .flat_map(Operation::paths)
                    .filter_map(|path| here.resolve(path).ok())
                    .map(|path| about(&path))
                    .collect()
            }
            Work::Shell(..) => vec![policy.judge_unplanned(tool, args)],
            Work::Relay(_) => vec![
                policy
                    .judge_spellings(tool, args, |args| Some(self.workspace.tools.opened()?.with_project_paths(args))),
            ],
        }
    }

    /// The work, its arguments, the path guard's verdict, and the fields that a denial has.
    fn admit_bundled(&self, session: &str, tool: &str, args: &Value) -> Result<(Work, Value, Verdict, Value), Reply> {
        let request = Request::read(tool, args)?;
        skills::require_token(tool, args)?;
        self.sessions.lock().admit(session, tool, args, now())?;
        let cwd = self.paths.cwd(tool, args["cwd"].as_str())?;
        let resolve = |given: &str| {
            self.paths.project.seen_from(&cwd).resolve(given).map_err(|error| Reply::bad_request(error.to_string()))
        };
        let (work, places) = match request {
            Request::Shell(shell) => {
                let places = self.paths.named_by(&shell.exec, &cwd);
                (Work::Shell(shell, cwd.clone()), places)
            }
            Request::Read(read) => {
                resolve(&read.path).map(|path| (Work::Read(read, path.clone(), cwd.clone()), vec![path]))?
            }
            Request::Edit(written) => {
                let operations = Vec::<Operation>::deserialize(Value::from(written))
                    .map_err(|error| Reply::bad_request(error.to_string()))?;
                let places = operations.iter().flat_map(Operation::paths).map(resolve).collect::<Result<_, _>>()?;
                (Work::Edit(operations, cwd.clone()), places)
            }
        };
        let verdict = places
            .iter()
            .map(|place| self.paths.judge(place, !matches!(work, Work::Read(..))))
            .max()
            .unwrap_or(Verdict::Allow);
        let mut refused = json!({"cwd": cwd.to_string_lossy()});
        match &work {
            Work::Shell(shell, _) => refused["command"] = shell.exec.as_str().into(),
            _ => refused["affectedPaths"] = places.iter().map(|place| place.to_string_lossy()).collect(),
        }
        Ok((work, without(args, &[PLANNING_ID, "skillToken", "readSkill"]), verdict, refused))
    }

    async fn admit_own(&self, session: &str, name: &str, args: &Value) -> Result<(Work, Value, Verdict, Value), Reply> {
        let listed = self
            .workspace
            .tools
            .list(Wanted::Tools(&[name]), Freshness::Cached)
            .await
            .map_err(|error| Reply::failed(name, error.to_string()))?;
        let tool = listed.catalog.get(name).filter(|tool| ![BUILTIN, model::SOURCE].contains(&tool.source.as_str()));
        let tool = tool.ok_or_else(|| Reply::bad_request(format!("there is no tool `{name}`")))?;
        self.sessions.lock().admit(session, name, args, now())?;
        let caller = listed.caller(tool).map_err(|cause| Reply::failed(name, cause.into_message()))?;
        let takes_it_too = tool.input_schema["properties"].get(PLANNING_ID).is_some();
        let mut args = if takes_it_too { args.clone() } else { without(args, &[PLANNING_ID]) };
        if let Some(given) = args.as_object_mut() {
            for (argument, fixed) in &tool.fixed_args {
                if given.insert(argument.clone(), fixed.clone()).is_some_and(|other| other != *fixed) {
                    return Err(Reply::bad_request(format!("the settings fix `{argument}` of `{name}` as {fixed}")));
                }
            }
        }
        // The agent was shown a simpler schema.
        tool.validator()
            .ok()
            .map_or(Ok(()), |validator| planwright_core::schema::validate(validator, &args))
            .map_err(|cause| Reply::bad_request(cause.to_string()))?;
        Ok((Work::Relay(caller), args, Verdict::Allow, json!({})))
    }

    /// Makes the call, and gives its MCP result. The caller has had it confirmed, if it needs that.
    pub async fn pass(
        &self,
        AdmittedCall { tool, args, session, plan, work, .. }: AdmittedCall,
        context: CallContext,
    ) -> Value {
        // The plan may have been closed while a person was being asked.
        let key = match self.sessions.lock().admit(&session, &tool, &plan, now()) {
            Ok(key) => key,
            Err(refusal) => return refusal.into_result(),
        };
        let ((reply, happening), cwd) = match work {
            Work::Shell(shell, cwd) => {
                (tools::shell(&self.workspace, &self.paths.project, &shell, &cwd, &context.stop).await, cwd)
            }
            Work::Read(read, path, cwd) => (
                tools::read(
                    self.paths.project.seen_from(self.paths.project.root()),
                    self.workspace.host.secrets.clone(),
                    read,
                    path,
                )
                .await,
                cwd,
            ),
            Work::Edit(operations, cwd) => {
                (tools::edit(&self.paths.project, operations, self.paths.project.seen_from(&cwd)).await, cwd)
            }
            Work::Relay(caller) => {
                let attempt = Arc::new(hiding::Discreet(context.attempt.clone(), self.workspace.host.secrets.clone()));
                let relayed = caller.relay(&tool, args, CallContext { attempt, ..context }).await;
                let result = relayed.unwrap_or_else(|error| {
                    Reply::failed(&tool, self.workspace.host.secrets.hide(&error.into_message())).into_result()
                });
                self.sessions.lock().count(
                    &key,
                    if result["isError"] == true { Happening::OtherFailure } else { Happening::OtherSuccess },
                );
                return result;
            }
        };
        reply
            .with(json!({"cwd": cwd.to_string_lossy()}))
            .with(self.sessions.lock().count(&key, happening))
            .into_result()
    }

    pub fn checklists(&self) -> Vec<Listed> {
        self.sessions.lock().all(now())
    }

    pub fn checklist_history(&self) -> Vec<Past> {
        self.sessions.lock().history(now())
    }

    pub fn remove_checklist(&self, id: &str) -> bool {
        let was_there = self.sessions.lock().remove(id);
        self.announce();
        was_there
    }

    fn announce(&self) {
        // The lists do not depend on the store, so a failure here only leaves a page behind.
        let _ = self.is_watched.then(|| {
            self.workspace
                .host
                .store()
                .map(|store| store.announce(None, &Item::Other(json!({"type": "checklist_changed"}))))
        });
    }
}
