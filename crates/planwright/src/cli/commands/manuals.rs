//! `completions` and `man`, both made from the flags.

use std::path::Path;

use planwright_app::Error;
use planwright_frontend::cli::{Context, Exit};
use planwright_tools::files;

use crate::cli::args::command;

pub fn completions(context: &Context, shell: clap_complete::Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "planwright", &mut script);
    context.terminal.print_data(&String::from_utf8_lossy(&script));
    Exit::Done
}

pub fn man(folder: &Path) -> Result<Exit, Error> {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command(), folder));
    written
        .map(|()| Exit::Done)
        .map_err(|error| Error::bad_input(format!("cannot write to {}: {}", folder.display(), files::cause(&error))))
}
