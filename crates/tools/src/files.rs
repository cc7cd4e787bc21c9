//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use planwright_core::document::{self, SyntaxError};
use planwright_core::limits::DOCUMENT_BYTES;
use tempfile::{NamedTempFile, TempPath};

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot {action} {}: {}", path.display(), cause(source))]
    Failed { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{}", source.in_file(name))]
    Syntax { name: String, source: SyntaxError },
}

impl FileError {
    /// `action` completes "cannot ...".
    pub fn cannot(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |source| Self::Failed { action, path: path.into(), source }
    }

    pub fn syntax(name: impl ToString) -> impl FnOnce(SyntaxError) -> Self {
        move |source| Self::Syntax { name: name.to_string(), source }
    }
}

/// An error without the "(os error 2)" that means nothing to most readers.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_lowercase()
}

/// Reads one byte past the limit at most, so that an endless input is refused quickly.
pub fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    File::open(path).and_then(read_bounded).map_err(FileError::cannot("read", path))
}

pub fn read_text(path: &Path) -> Result<String, FileError> {
    document::decode(&read_bytes(path)?).map_err(FileError::syntax(path.display()))
}

/// Parses TOML, with the place of a fault in the message.
pub fn parse_toml<T: serde::de::DeserializeOwned>(name: &str, text: &str) -> Result<T, FileError> {
    toml::from_str(text).map_err(|error| {
        let position = error.span().map(|span| document::position_of(text, span.start));
        FileError::syntax(name)(SyntaxError { message: error.message().trim().to_owned(), position })
    })
}

/// JSON, YAML or TOML. A TOML file has no source in which to find places again.
pub fn read_document(path: &Path, name: &str) -> Result<(serde_json::Value, Option<document::Source>), FileError> {
    let bytes = read_bytes(path)?;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        return Ok((parse_toml(name, &document::decode(&bytes).map_err(FileError::syntax(name))?)?, None));
    }
    let document = document::Document::parse(name, &bytes).map_err(FileError::syntax(name))?;
    Ok((document.value, Some(document.source)))
}

/// The new content of `path`, complete on disk beside it, waiting to take its place.
pub fn stage(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let folder = folder_of(path);
    fs::create_dir_all(folder)?;
    let mut staged = tempfile::Builder::new().prefix(".planwright-").make_in(folder, |name| File::create_new(name))?;
    if let Ok(existing) = fs::metadata(path) {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.write_all(content)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

pub fn put_in_place(staged: TempPath, path: &Path) -> io::Result<()> {
    staged.persist(path)?;
    sync_folder_of(path);
    Ok(())
}

/// Not every file system can sync a folder, and its entries are in place either way.
pub fn sync_folder_of(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

/// The folders that must be made for there to be one at `folder`, from the outermost.
pub fn missing_folders(folder: &Path) -> Vec<&Path> {
    let mut missing: Vec<&Path> = folder.ancestors().take_while(|path| !path.is_dir()).collect();
    missing.reverse();
    missing
}

/// Removes whatever is there, and follows no link.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Readers see the old content or the new, never a part.
pub fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    put_in_place(stage(path, content)?.into_temp_path(), path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A text as one part of a path. Different texts give different names.
pub fn safe_name(text: &str) -> String {
    let is_plain = |c: &char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '_');
    let plain: String = text.chars().filter(is_plain).take(60).collect();
    if plain == text && !text.is_empty() {
        plain
    } else {
        format!("{plain}-{}", &planwright_core::digest::sha256(text.as_bytes())[..8])
    }
}

/// Waits for a lock that every process of this user shares. It lasts as long as the file is open.
pub async fn lock(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    let file = File::create(path)?;
    wait_for(|| file.try_lock()).await.map(|()| file)
}

pub async fn wait_for(try_lock: impl Fn() -> Result<(), fs::TryLockError>) -> io::Result<()> {
    loop {
        match try_lock() {
            Ok(()) => return Ok(()),
            Err(fs::TryLockError::WouldBlock) => tokio::time::sleep(std::time::Duration::from_millis(10)).await,
            Err(fs::TryLockError::Error(error)) => return Err(error),
        }
    }
}

/// The files in and below a folder that have one of these extensions, in any case.
pub fn under(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).max_depth(Some(8)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules");
    let fits = |path: &PathBuf| {
        path.extension().is_some_and(|own| extensions.iter().any(|wanted| own.eq_ignore_ascii_case(wanted)))
            && path.is_file()
    };
    walk.build().flatten().map(ignore::DirEntry::into_path).filter(fits).collect()
}
