//! Taking back what the built-in tools did to files. Each run has a folder in the state folder, with a journal and
//! copies of what was replaced or removed.

mod history;
mod journal;
mod restoring;
mod state;

use std::io;
use std::path::{Path, PathBuf};

use crate::files;

pub use journal::{Entry, Journal, Trace};
pub use restoring::{Restoring, Reversal};
pub use state::digest_of_part;

const UNDONE: &str = "undone";
const COPIES: &str = "copies";

fn folder_of(state: &Path, run: &str) -> PathBuf {
    state.join("undo").join(files::safe_name(run))
}

fn private_folder_of(run: &str) -> PathBuf {
    folder_of(&crate::system::data_folder(), run)
}

/// Whether taking the run back has begun, so that its steps' results no longer hold.
pub fn is_undone(state: &Path, run: &str) -> bool {
    folder_of(state, run).join(UNDONE).exists()
}

pub fn free(state: &Path, run: &str) -> io::Result<()> {
    files::remove(&private_folder_of(run)).and_then(|()| files::remove(&folder_of(state, run)))
}
