//! Turns plans, runs and faults into text. All text from outside goes through [`safe`] first.

mod answer;
pub mod calls;

pub mod diagnostics;
pub mod diagram;
mod next;
pub mod plan;
pub mod review;

pub mod run;
pub mod safe;
pub mod shape;
pub mod skipped;
pub mod stakes;
mod table;
pub mod undo;

use table::pad;
pub use table::{column_width, table};
