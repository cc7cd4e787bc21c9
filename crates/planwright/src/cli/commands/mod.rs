//! A module for each group of commands.

mod batch;
mod check;
mod decide;
mod dispatch;
mod doctor;
mod eval;
mod init;
mod keep;
mod login;
mod look;
mod manuals;
mod memory;
mod outcomes;
mod plan;
mod register;
mod repair;
mod run;
mod serve;
mod thresholds;
mod tools;
mod worker;

pub use dispatch::dispatch;
