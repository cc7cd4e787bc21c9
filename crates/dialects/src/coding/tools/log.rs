//! What a step's commands have printed. It is read by offsets that stay true when a long log loses its middle.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use planwright_core::text::{clip, size};
use serde::Serialize;
use utoipa::ToSchema;

/// A log is files of about this size, each named by the offset at which it begins.
const PART_BYTES: u64 = 8 << 20;
/// The first part is kept, and so many of the last.
const LAST_PARTS: usize = 3;
const PAGE_BYTES: u64 = 2 << 20;
/// What begins a line of our own.
pub(super) const HEADING: &str = "=== ";

fn parts(folder: &Path) -> Vec<u64> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut starts: Vec<u64> = files.filter_map(|file| file.file_name().to_str()?.parse().ok()).collect();
    starts.sort_unstable();
    starts
}

fn part(folder: &Path, start: u64) -> PathBuf {
    folder.join(start.to_string())
}

/// Adds whole lines.
pub(super) fn append(folder: &Path, lines: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let starts = parts(folder);
    let mut start = starts.last().copied().unwrap_or(0);
    let length = fs::metadata(part(folder, start)).map_or(0, |about| about.len());
    if length >= PART_BYTES {
        start += length;
        let mut middle = starts.iter().skip(1).rev().skip(LAST_PARTS - 1);
        middle.try_for_each(|old| fs::remove_file(part(folder, *old)))?;
    }
    File::options().create(true).append(true).open(part(folder, start))?.write_all(lines.as_bytes())
}

#[derive(Serialize, ToSchema)]
pub struct LogPage {
    /// Whole lines. It is empty if there are no more for now.
    pub text: String,
    /// The offset from which to read on.
    pub next: u64,
}

fn read_part(folder: &Path, start: u64, from: SeekFrom) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(part(folder, start))?, Vec::new());
    file.seek(from)?;
    file.take(PAGE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn read(folder: &Path, offset: u64) -> LogPage {
    let starts = parts(folder);
    let holding = starts.iter().rfind(|start| **start <= offset);
    let bytes = holding.and_then(|start| read_part(folder, *start, SeekFrom::Start(offset - start)).ok());
    let bytes = bytes.unwrap_or_default();
    // The last line may be on its way to the disk.
    let whole = &bytes[..bytes.rfind_byte(b'\n').map_or(0, |end| end + 1)];
    match starts.iter().find(|start| **start > offset) {
        Some(&next) if whole.is_empty() => {
            LogPage { text: format!("{HEADING}{} are left out here\n", size(next - offset)), next }
        }
        _ => LogPage { text: whole.to_str_lossy().into_owned(), next: offset + whole.len() as u64 },
    }
}

/// The last line that the latest command has printed.
pub(super) fn last_line(folder: &Path) -> Option<String> {
    let start = *parts(folder).last()?;
    let length = fs::metadata(part(folder, start)).ok()?.len();
    let end = read_part(folder, start, SeekFrom::Start(length.saturating_sub(4096))).ok()?;
    let line = end.lines().rfind(|line| !line.trim().is_empty())?.to_str_lossy();
    (!line.starts_with(HEADING)).then(|| clip(line.trim(), 200).into_owned())
}
