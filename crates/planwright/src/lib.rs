//! Planwright turns a request in plain words into a checked plan over your own tools, and runs it once approved.
//!
//! ```no_run
//! # async fn example() -> Result<(), planwright::Error> {
//! let planwright = planwright::Planwright::open(planwright::Options::new("."))?;
//! let plan = planwright.plan("find the TODO comments in src and save them to todo.txt").await?;
//! println!("{:#}", plan.to_json());
//! let run = planwright.submit(&plan, &[]).await?;
//! planwright.approve(&run)?;
//! assert_eq!(planwright.resume(&run).await?["status"], "succeeded");
//! # Ok(())
//! # }
//! ```
//!
//! What this page shows is the public Rust API. The `planwright-*` crates behind it may change in any release.

#[doc(hidden)]
pub mod cli;
mod log;
mod mcp;
mod server;

use std::sync::Arc;

use planwright_app::running::{Driving, driving};
pub use planwright_app::{Error, Options};
use planwright_app::{Silent, Workspace, as_remembered};
use planwright_core::approval::{Approver, Choice};
use serde_json::Value;

/// Call this first in `main`, and `jq` steps run in child processes of your own program. In such a child it does not return.
///
/// Without it they need a `planwright` of the same release on the `PATH`.
pub fn host_filters() {
    planwright_tools::sources::jq::host_filters();
}

/// One project's planner, tools and runs. Its methods must be called inside a Tokio runtime.
pub struct Planwright(Workspace);

/// A plan that has passed the checker.
pub struct Plan {
    checked: planwright_core::check::Plan,
    digest: String,
}

impl Plan {
    /// The plan in the format of plan files.
    pub fn to_json(&self) -> Value {
        self.checked.draft().to_json()
    }

    /// Covers the plan, the policy and the definitions of the tools that the plan uses.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}

impl Planwright {
    /// Reads the settings. No server is started until one is needed.
    pub fn open(options: Options) -> Result<Self, Error> {
        Workspace::open(options, Arc::new(Silent), &planwright_dialects::extensions()).map(Self)
    }

    pub async fn plan(&self, request: &str) -> Result<Plan, Error> {
        let proposal = self.0.planning.plan(request).await?;
        Ok(self.wrap(proposal.plan))
    }

    /// Checks a plan in the format of plan files.
    pub async fn check(&self, plan: &Value) -> Result<Plan, Error> {
        let checked = self.0.checker.check(planwright_core::plan::read(plan)).await?;
        Ok(self.wrap(checked))
    }

    /// Stores a run that awaits approval, and returns its id. `inputs` are read as `--input NAME=VALUE` is.
    pub async fn submit(&self, plan: &Plan, inputs: &[(String, String)]) -> Result<String, Error> {
        let submission = self.0.submissions.prepare(plan.checked.clone(), &plan.checked.read_inputs(inputs), false)?;
        Ok(self.0.submissions.submit(submission)?.id)
    }

    /// Records a person's approval of a run or of one request for consent. Nothing runs until [`Self::resume`].
    pub fn approve(&self, id: &str) -> Result<(), Error> {
        self.0.approvals.decide(id, &Choice::of(true), Approver::Library).map(drop)
    }

    /// Approves a request that shows real calls, but for the rows with these numbers.
    pub fn approve_except(&self, id: &str, rows: &[usize]) -> Result<(), Error> {
        self.0.approvals.decide(id, &Choice::Approve { left_out: rows.to_vec() }, Approver::Library).map(drop)
    }

    pub fn reject(&self, id: &str) -> Result<(), Error> {
        self.0.approvals.decide(id, &Choice::Reject, Approver::Library).map(drop)
    }

    /// Drives an approved run, with the sources that it remembers, until it ends or waits for a person. Returns what [`Self::show`] does.
    pub async fn resume(&self, run: &str) -> Result<Value, Error> {
        let found = self.0.runs.find(run)?;
        as_remembered(&self.0, &found, async |own| driving::drive(own, &found, &Driving::default()).await).await?;
        self.show(run)
    }

    /// The run as `planwright show --json` prints it.
    pub fn show(&self, run: &str) -> Result<Value, Error> {
        self.0.runs.refuse_overdue()?;
        let found = self.0.runs.find(run)?;
        Ok(serde_json::json!(self.0.reports.report(&found)?))
    }

    fn wrap(&self, checked: planwright_core::check::Plan) -> Plan {
        Plan { digest: self.0.checker.digest(&checked), checked }
    }
}
