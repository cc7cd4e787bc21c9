//! A module for each group of commands.

mod batch;
pub mod check;
pub mod code;
pub mod decide;
pub mod doctor;
mod driving;
pub mod eval;
pub mod hook;
pub mod init;
pub mod keep;
pub mod login;
pub mod look;
pub mod manuals;
pub mod memory;
mod outcomes;
pub mod plan;
pub mod register;
pub mod repair;
mod review;
pub mod run;
pub mod serve;
pub mod tools;
pub mod visual;
pub mod worker;

use std::path::Path;

use planwright_tools::files;

use super::Context;
use crate::error::Error;

/// A file's name and bytes, where `-` is standard input.
fn read_file(context: &Context, path: &Path) -> Result<(String, Vec<u8>), Error> {
    if path == Path::new("-") {
        let bytes = context
            .terminal
            .read_input()
            .map_err(|error| Error::bad_input(format!("cannot read standard input: {}", files::cause(&error))))?;
        return Ok(("<stdin>".to_owned(), bytes));
    }
    Ok((path.display().to_string(), files::read_bytes(path).map_err(Error::bad_input)?))
}

fn read_text(context: &Context, path: &Path) -> Result<(String, String), Error> {
    let (name, bytes) = read_file(context, path)?;
    let text = planwright_core::document::decode(&bytes).map_err(|error| Error::bad_input(error.in_file(&name)))?;
    Ok((name, text))
}

fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    let written = files::write_whole(path, text.as_bytes());
    written.map_err(|error| Error::bad_input(format!("cannot write {}: {}", path.display(), files::cause(&error))))
}
