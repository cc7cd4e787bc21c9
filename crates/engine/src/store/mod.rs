//! The SQLite store in a project's state folder.

mod changes;
mod columns;
mod connection;
mod consents;
mod error;
pub mod event_log;
mod integrity;
mod lock;
mod machine;
mod memory;
mod migrations;
mod opening;
mod output_files;
mod outputs;
mod pruning;
mod resumption;
mod retries;
mod runs;
mod shapes;
mod tasks;

use columns::now;
pub use columns::{Json, json, millis};
pub use connection::{RunKey, Store};
pub use error::{Result, StoreError};
pub use lock::RunLock;
pub use memory::{MemoryVersion, Remembered};
pub use outputs::StagedOutput;
pub use runs::{RunFilter, RunHeading, RunRecord, RunSummary, Setup};
pub use tasks::Task;
