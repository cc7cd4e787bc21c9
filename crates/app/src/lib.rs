//! What every front end and dialect works through, and the only code that joins planning to running.
//!
//! A [`Workspace`] is a handful of parts, each with one job. What takes several of them, such as driving a run, is a
//! function of the workspace.
//!
//! Invariant: nothing here prints, or knows a front end or a dialect.

pub mod approvals;
mod config;
pub mod describe;
pub mod doctor;
pub mod error;
mod extension;
mod front;
mod host;
mod models;
pub mod notifying;
mod options;
pub mod planning;
pub mod plans;
pub mod running;
pub mod runs;
pub mod settings;
mod supervisor;
mod temporal;
mod tools;
pub mod trust;
pub mod worker;
mod workspace;

pub use config::{BUILTIN_PLANNER, Config};
pub use error::{Error, Kind};
pub use extension::{Activity, Claiming, Extension, Presentation};
pub use front::{Front, FrontEnd, Silent};
pub use host::Host;
pub use models::Models;
pub use options::Options;
pub use supervisor::{ProgressNote, Supervisor};
pub use tools::Tools;
pub use workspace::{Workspace, as_remembered};
