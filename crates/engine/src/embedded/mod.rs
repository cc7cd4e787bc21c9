//! The embedded driver of the run machine: decide, commit, then act.

mod amended;
mod driver;
mod heavy;
mod recorder;
mod reporter;
mod run_loop;
mod shapes;
mod spares;
mod values;

pub use driver::Embedded;
