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
mod describe;
mod error;
mod mcp;
mod server;
mod service;
mod settings;
mod trust;
mod view;

use std::sync::Arc;

use serde_json::Value;

pub use error::Error;
pub use service::Options;
use service::{Driving, Service, Silent};

/// Call this first in `main`, and `jq` steps run in child processes of your own program. In such a child it does not return.
///
/// Without it they need a `planwright` of the same release on the `PATH`.
pub fn host_filters() {
    planwright_tools::sources::jq::host_filters();
}

/// One project's planner, tools and runs. Its methods must be called inside a Tokio runtime.
pub struct Planwright(Service);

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
        Service::open(options, Arc::new(Silent)).map(Self)
    }

    pub async fn plan(&self, request: &str) -> Result<Plan, Error> {
        let proposal = self.0.plan(request).await?;
        Ok(self.wrap(proposal.plan))
    }

    /// Checks a plan in the format of plan files.
    pub async fn check(&self, plan: &Value) -> Result<Plan, Error> {
        let checked = self.0.check(planwright_core::plan::read(plan)).await?;
        Ok(self.wrap(checked))
    }

    /// Stores a run that awaits approval, and returns its id. `inputs` are read as `--input NAME=VALUE` is.
    pub async fn submit(&self, plan: &Plan, inputs: &[(String, String)]) -> Result<String, Error> {
        let submission = self.0.prepare(plan.checked.clone(), &plan.checked.read_inputs(inputs), false)?;
        Ok(self.0.submit(submission)?.id)
    }

    /// Records a person's approval of a run or of one request for consent. Nothing runs until [`Self::resume`].
    pub fn approve(&self, id: &str) -> Result<(), Error> {
        self.0.decide(id, true, "api").map(drop)
    }

    /// Approves a request that shows real calls, but for the rows with these numbers.
    pub fn approve_except(&self, id: &str, rows: &[usize]) -> Result<(), Error> {
        self.0.choose(id, &planwright_core::approval::Choice::Approve { left_out: rows.to_vec() }, "api").map(drop)
    }

    pub fn reject(&self, id: &str) -> Result<(), Error> {
        self.0.decide(id, false, "api").map(drop)
    }

    /// Drives an approved run, with the sources that it remembers, until it ends or waits for a person. Returns what [`Self::show`] does.
    pub async fn resume(&self, run: &str) -> Result<Value, Error> {
        let found = self.0.find_run(run)?;
        match self.0.as_remembered(&found)? {
            Some(own) => {
                let driven = own.drive(&found, &Driving::default()).await;
                own.close().await;
                driven?
            }
            None => self.0.drive(&found, &Driving::default()).await?,
        };
        self.show(run)
    }

    /// The run as `planwright show --json` prints it.
    pub fn show(&self, run: &str) -> Result<Value, Error> {
        self.0.refuse_overdue()?;
        let found = self.0.find_run(run)?;
        Ok(serde_json::json!(self.0.report(&found)?))
    }

    fn wrap(&self, checked: planwright_core::check::Plan) -> Plan {
        Plan { digest: self.0.digest(&checked), checked }
    }
}
