//! What Unix keeps about a file besides its content.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

/// Stays with a file or folder when it is renamed.
pub fn identity(about: &Metadata) -> (u64, u64) {
    (about.dev(), about.ino())
}

pub fn mode(about: &Metadata) -> u32 {
    about.mode() & 0o7777
}

pub fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

pub fn has_other_names(about: &Metadata) -> bool {
    about.nlink() > 1
}

/// Gives `file` the owner and group of another, which only some users may do.
pub fn copy_owner(from: &Metadata, file: &File) -> io::Result<()> {
    let own = file.metadata()?;
    if (own.uid(), own.gid()) == (from.uid(), from.gid()) {
        return Ok(());
    }
    std::os::unix::fs::fchown(file, Some(from.uid()), Some(from.gid()))
}

pub fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
