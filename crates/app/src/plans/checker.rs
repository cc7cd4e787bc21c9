//! Checks drafts against the sources' tools, and tells how a plan differs from a digest that was approved.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use planwright_core::check::{Plan, check_read, tools_reached};
use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::digest::{ApprovalSnapshot, differences};
use planwright_core::plan::Draft;
use planwright_core::run::StepState;
use planwright_tools::sources::{Freshness, Wanted};
use planwright_tools::{files, process, system};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::runs::Runs;
use crate::{Config, Error, Host, Kind, Tools};

/// What a digest stood for. It only explains a mismatch, and never approves anything.
#[derive(Serialize, Deserialize)]
struct Covered {
    #[serde(rename = "basis")]
    snapshot: ApprovalSnapshot,
    plan: Value,
}

fn place_of(digest: &str) -> PathBuf {
    system::cache_folder().join("digests").join(digest)
}

fn outline(plan: &Plan) -> Value {
    json!({"inputs": plan.draft().inputs, "steps": plan.steps().iter().map(|step| (&step.id, json!(step))).collect::<Value>()})
}

pub struct Checker {
    host: Arc<Host>,
    config: Arc<Config>,
    tools: Arc<Tools>,
    runs: Arc<Runs>,
}

impl Checker {
    pub(crate) fn new(host: Arc<Host>, config: Arc<Config>, tools: Arc<Tools>, runs: Arc<Runs>) -> Self {
        Self { host, config, tools, runs }
    }

    /// Checks against the tools as they were last listed, and so may start no server.
    pub async fn check(&self, read: (Draft, Diagnostics)) -> Result<Plan, Error> {
        self.check_with(read, Freshness::Cached).await
    }

    /// Checks against the live definitions of the servers that the plan uses. The others are not started.
    pub async fn check_live(&self, read: (Draft, Diagnostics)) -> Result<Plan, Error> {
        self.check_with(read, Freshness::Live).await
    }

    async fn check_with(&self, (draft, mut faults): (Draft, Diagnostics), freshness: Freshness) -> Result<Plan, Error> {
        let reached = tools_reached(
            &draft,
            &self.tools.toolbox().await?.list(Wanted::Tools(&[]), Freshness::Cached).await.catalog,
        );
        let names: Vec<&str> = reached.iter().map(String::as_str).collect();
        let mut catalog = self.tools.list(Wanted::Tools(&names), freshness).await?.catalog.clone();
        if names.iter().any(|name| catalog.get(name).is_none()) {
            // The tool may be newer than the cached list; and if it is misspelt, its closest name may be on any server.
            self.tools.list(Wanted::Tools(&names), Freshness::Live).await?;
            catalog = self.tools.catalog(Freshness::Cached).await?;
        }
        self.check_earlier_runs(&draft, &mut faults)?;
        Ok(check_read(draft, faults, &catalog, &self.config.settings.policy)?)
    }

    fn check_earlier_runs(&self, draft: &Draft, faults: &mut Diagnostics) -> Result<(), Error> {
        let mut earlier = HashMap::new();
        for (at, step) in draft.steps.iter().enumerate() {
            for (path, reference) in step.references().into_iter().filter(|(_, reference)| reference.default.is_none())
            {
                let Some(id) = &reference.run else { continue };
                if !earlier.contains_key(id) {
                    let found = match self.runs.find(id) {
                        Ok(run) if run.id == *id => Some(self.host.store()?.machine(run.key)?),
                        Err(error) if error.kind() != Kind::NotFound => return Err(error),
                        _ => None,
                    };
                    earlier.insert(id, found);
                }
                let message = match earlier[id].as_ref().map(|run| run.progress(&reference.step)) {
                    Some(Some(progress)) if progress.state == StepState::Succeeded => continue,
                    Some(Some(progress)) if reference.partial && progress.state.has_ended() => continue,
                    Some(Some(progress)) => format!(
                        "the step `{}` of the run `{id}` has no output: it is {}",
                        reference.step,
                        progress.status()
                    ),
                    Some(None) => format!("the run `{id}` has no step `{}`", reference.step),
                    None => format!("there is no run `{id}`"),
                };
                faults.error(
                    Code::BadReference,
                    &format!("/steps/{at}{path}/run"),
                    message,
                    "`planwright runs` lists the runs, and `show` their steps",
                );
            }
        }
        Ok(())
    }

    pub fn digest(&self, plan: &Plan) -> String {
        ApprovalSnapshot::of(plan, &self.config.settings.policy).digest()
    }

    /// The plan's digest. What it covers is noted, so that a later difference can be shown.
    pub fn note_digest(&self, plan: &Plan) -> String {
        let snapshot = ApprovalSnapshot::of(plan, &self.config.settings.policy);
        let digest = snapshot.digest();
        if !place_of(&digest).exists() {
            let text = self.host.secrets.hide(&json!(Covered { snapshot, plan: outline(plan) }).to_string());
            let _ = process::write_private(&place_of(&digest), text.as_bytes());
        }
        digest
    }

    /// How the plan, the policy or the tools differ from what the digest covers. Empty if they do not.
    pub fn changes_since(&self, digest: &str, plan: &Plan) -> Result<Vec<String>, Error> {
        let digest = digest.trim().to_lowercase();
        if digest.len() != 64 || !digest.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(Error::bad_input(
                "`--approved` takes the whole digest that `planwright check` prints: 64 hexadecimal digits",
            ));
        }
        let now = self.note_digest(plan);
        if now == digest {
            return Ok(Vec::new());
        }
        let mut lines = ApprovalSnapshot::of(plan, &self.config.settings.policy).changes_since_release(&digest);
        if let Some(then) =
            files::read_bytes(&place_of(&digest)).ok().and_then(|bytes| serde_json::from_slice::<Covered>(&bytes).ok())
        {
            differences("the plan", "", &then.plan, &outline(plan), &mut lines);
            lines.extend(then.snapshot.changes_around(&ApprovalSnapshot::of(plan, &self.config.settings.policy)));
        }
        let unknown = if lines.is_empty() { "; this machine has no note of what the approved one covered" } else { "" };
        lines.push(format!("the digest is now {now}{unknown}"));
        Ok(lines)
    }
}
