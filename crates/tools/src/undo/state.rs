//! What is at a path, as far as taking a change back must know.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use planwright_core::digest::{hex, sha256};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::process::inode;

/// A mode is absent where the system will choose it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Absent,
    Folder {
        mode: Option<u32>,
    },
    /// The digest is left out until it is needed, since the file may be a huge log.
    File {
        bytes: u64,
        digest: Option<String>,
        mode: Option<u32>,
    },
    Link {
        target: OsString,
    },
    /// A pipe, a socket or a device.
    Special,
}

pub fn digest_of_part(path: &Path, offset: u64, bytes: u64) -> io::Result<String> {
    let (mut file, mut hasher, mut block) =
        (File::open(path)?, Sha256::new(), vec![0; bytes.clamp(1, 1 << 16) as usize]);
    file.seek(SeekFrom::Start(offset))?;
    let mut part = file.take(bytes);
    while let length @ 1.. = part.read(&mut block)? {
        hasher.update(&block[..length]);
    }
    Ok(hex(&hasher.finalize()))
}

impl State {
    /// Without reading a file's content.
    pub fn without_digest(path: &Path) -> io::Result<Self> {
        Ok(match path.symlink_metadata() {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Self::Absent
            }
            Err(error) => return Err(error),
            Ok(about) if about.is_dir() => Self::Folder { mode: Some(inode::mode(&about)) },
            Ok(about) if about.is_file() => {
                Self::File { bytes: about.len(), digest: None, mode: Some(inode::mode(&about)) }
            }
            Ok(about) if about.is_symlink() => Self::Link { target: fs::read_link(path)?.into() },
            Ok(_) => Self::Special,
        })
    }

    pub fn of(path: &Path) -> io::Result<Self> {
        let mut state = Self::without_digest(path)?;
        state.read(path).map(|()| state)
    }

    /// Fills in a file's digest from the start of `source`.
    pub fn read(&mut self, source: &Path) -> io::Result<()> {
        if let Self::File { bytes, digest: digest @ None, .. } = self {
            *digest = Some(digest_of_part(source, 0, *bytes)?);
        }
        Ok(())
    }

    /// What this becomes when it is given new content.
    pub fn holding(&self, content: &[u8]) -> Self {
        let mode = if let Self::File { mode, .. } = self { *mode } else { None };
        Self::File { bytes: content.len() as u64, digest: Some(sha256(content)), mode }
    }

    pub fn digest(&self) -> Option<&String> {
        if let Self::File { digest, .. } = self { digest.as_ref() } else { None }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            (Self::File { digest, mode, .. }, Self::File { digest: other_digest, mode: other_mode, .. }) => {
                digest == other_digest && mode.zip(*other_mode).is_none_or(|(one, other)| one == other)
            }
            _ => self == other,
        }
    }
}
