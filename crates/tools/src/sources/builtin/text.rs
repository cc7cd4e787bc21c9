//! Files as text: line by line for reading, and whole for an edit that keeps their encoding and line endings.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use planwright_core::encoding::{self, Decoded, Form};
use planwright_core::limits::OUTPUT_BYTES;

use super::error::{FileToolError, PathError};
use super::project::Project;

const BLOCK_BYTES: u64 = 1 << 20;

pub(super) fn without_ending(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    line.strip_suffix('\r').unwrap_or(line)
}

fn terminator_of(text: &str) -> u8 {
    if encoding::newline_of(text) == "\r" { b'\r' } else { b'\n' }
}

/// A file's lines with their endings, in memory that does not grow with the file.
pub(super) struct Lines {
    reader: BufReader<DecodeReaderBytes<File, Vec<u8>>>,
    terminator: u8,
    /// Whole lines, and how far they have been given out.
    block: String,
    given: usize,
    /// The file is not text, and has no lines.
    pub is_binary: bool,
}

impl Lines {
    pub fn open(project: &Project, path: &Path) -> io::Result<Self> {
        let place = project.place(path)?;
        // Opening a pipe would wait for ever.
        if !place.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        // UTF-16 cannot be cut into lines as bytes, so this makes it UTF-8, and passes all else on.
        let stream = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(place.open()?);
        let (mut reader, mut opening) = (BufReader::new(stream), Vec::new());
        reader.by_ref().take(BLOCK_BYTES).read_to_end(&mut opening)?;
        // Control characters and line endings are the same in every encoding that is left.
        let rough = String::from_utf8_lossy(&opening);
        let (is_binary, terminator) = (encoding::is_binary(&rough), terminator_of(&rough));
        let mut lines = Self { reader, terminator, block: String::new(), given: 0, is_binary };
        if !is_binary {
            lines.finish_block(opening)?;
        }
        Ok(lines)
    }

    fn finish_block(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        let start = bytes.iter().rposition(|byte| *byte == self.terminator).map_or(0, |last| last + 1);
        self.reader.by_ref().take(OUTPUT_BYTES as u64 + 1).read_until(self.terminator, &mut bytes)?;
        if bytes.len() - start > OUTPUT_BYTES {
            return Err(io::Error::other(format!("a line is over the limit of {OUTPUT_BYTES} bytes")));
        }
        (self.block, self.given) = (encoding::decode(&bytes).text.into_owned(), 0);
        Ok(())
    }

    fn read(&mut self) -> io::Result<Option<String>> {
        if self.given == self.block.len() && !self.is_binary {
            let mut bytes = Vec::new();
            self.reader.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes)?;
            self.finish_block(bytes)?;
        }
        let line = self.block[self.given..].split_inclusive(char::from(self.terminator)).next();
        self.given += line.map_or(0, str::len);
        Ok(line.map(str::to_owned))
    }
}

impl Iterator for Lines {
    type Item = io::Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// A whole file, without its byte order mark.
pub(super) struct Text {
    pub body: String,
    /// The line ending that most of its lines have.
    pub newline: &'static str,
    form: Form,
    name: String,
}

impl Text {
    /// Refuses a file that would not be written back byte for byte.
    pub fn decode(bytes: &[u8], given: &str) -> Result<Self, FileToolError> {
        let Decoded { text, form, .. } = encoding::decode(bytes);
        if encoding::is_binary(&text) || !form.encode_file(&text).is_ok_and(|again| again == bytes) {
            return Err(PathError::CannotEditBinary.at(given));
        }
        Ok(Self { newline: encoding::newline_of(&text), body: text.into_owned(), form, name: given.to_owned() })
    }

    /// With their endings.
    pub fn lines(&self) -> Vec<&str> {
        self.body.split_inclusive(char::from(terminator_of(self.newline))).collect()
    }

    /// Other text with this file's line ending.
    pub fn with_own_newlines(&self, text: &str) -> String {
        encoding::plain(text).replace('\n', self.newline)
    }

    /// A new body as this file would store it.
    pub fn encode(&self, body: &str) -> Result<Vec<u8>, FileToolError> {
        self.form.encode_file(body).map_err(|cause| PathError::Unencodable { cause: cause.to_string() }.at(&self.name))
    }
}
