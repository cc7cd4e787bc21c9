//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use planwright_core::document;
use planwright_core::limits::DOCUMENT_BYTES;
use tempfile::NamedTempFile;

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

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    File::open(path)
        .and_then(read_bounded)
        .map_err(|error| format!("cannot read {}: {}", path.display(), cause(&error)))
}

pub fn read_text(path: &Path) -> Result<String, String> {
    document::decode(&read_bytes(path)?).map_err(|error| error.in_file(&path.display().to_string()))
}

/// Parses TOML, with the place of a fault in the message.
pub fn parse_toml<T: serde::de::DeserializeOwned>(name: &str, text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let position = error.span().map(|span| document::position_of(text, span.start));
        document::SyntaxError { message: error.message().trim().to_owned(), position }.in_file(name)
    })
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

pub fn put_in_place(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    staged.persist(path)?;
    // Not every file system can sync a folder, and the file is in place either way.
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Readers see the old content or the new, never a part.
pub fn write_whole(path: &Path, content: &[u8]) -> io::Result<()> {
    put_in_place(stage(path, content)?, path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
