//! A path that is used through a handle on a folder.
//!
//! A path is checked some time before it is used, and in between one of its parts may become a link. Through the
//! handle, such a link cannot lead out of the folder.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata, OpenOptions};

pub struct Place {
    folder: Dir,
    inner: PathBuf,
}

impl Place {
    /// `path` has its links resolved, but for one that is itself to be moved or removed.
    /// Whether it may lie outside `root` is for the caller to decide.
    pub fn within(root: &Path, path: &Path) -> io::Result<Self> {
        let Ok(inner) = path.strip_prefix(root) else { return Self::anywhere(path) };
        Ok(Self { folder: Dir::open_ambient_dir(root, ambient_authority())?, inner: Path::new(".").join(inner) })
    }

    /// For a path of our own choosing, such as one in the state folder.
    pub fn anywhere(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        Self::within(path.ancestors().skip(1).find(|above| above.is_dir()).unwrap_or(&path), &path)
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.folder.metadata(&self.inner)
    }

    pub fn open(&self) -> io::Result<File> {
        self.open_with(OpenOptions::new().read(true))
    }

    pub fn open_with(&self, options: &OpenOptions) -> io::Result<File> {
        Ok(self.folder.open_with(&self.inner, options)?.into_std())
    }

    pub fn make_parents(&self) -> io::Result<()> {
        self.inner.parent().map_or(Ok(()), |parent| self.folder.create_dir_all(parent))
    }

    pub fn make_folder(&self) -> io::Result<()> {
        self.folder.create_dir(&self.inner)
    }

    pub fn remove_empty_folder(&self) -> io::Result<()> {
        self.folder.remove_dir(&self.inner)
    }

    /// Removes whatever is there, and follows no link.
    pub fn remove(&self) -> io::Result<()> {
        match self.folder.symlink_metadata(&self.inner) {
            Ok(about) if about.is_dir() => self.folder.remove_dir_all(&self.inner),
            Ok(_) => self.remove_file(),
            Err(_) => Ok(()),
        }
    }

    pub fn remove_file(&self) -> io::Result<()> {
        self.folder.remove_file(&self.inner)
    }

    pub fn rename_to(&self, to: &Self) -> io::Result<()> {
        self.folder.rename(&self.inner, &to.folder, &to.inner)
    }

    /// Links are copied as links, so that nothing outside a folder is read.
    pub fn copy_to(&self, to: &Self, is_stopped: &dyn Fn() -> bool) -> io::Result<()> {
        copy(&self.folder, &self.inner, &to.folder, &to.inner, is_stopped)
    }
}

fn copy(source: &Dir, from: &Path, target: &Dir, to: &Path, is_stopped: &dyn Fn() -> bool) -> io::Result<()> {
    if is_stopped() {
        return Err(io::Error::other("the call was stopped"));
    }
    let about = source.symlink_metadata(from)?;
    if about.is_symlink() {
        target.symlink_contents(source.read_link_contents(from)?, to)
    } else if about.is_dir() {
        target.create_dir(to)?;
        for entry in source.read_dir(from)? {
            let name = entry?.file_name();
            copy(source, &from.join(&name), target, &to.join(&name), is_stopped)?;
        }
        target.set_permissions(to, about.permissions())
    } else if about.is_file() {
        source.copy(from, target, to).and_then(|_| target.open(to)?.sync_all())
    } else {
        Err(io::Error::other(format!("`{}` is not a regular file", from.file_name().unwrap_or_default().display())))
    }
}
