//! The command line. It reads flags, calls the application and renders; it decides nothing.

mod args;
mod commands;
mod start;

pub use start::main;
