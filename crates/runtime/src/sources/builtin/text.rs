//! Files as text: line by line for reading, and whole for an edit that keeps their encoding and line endings.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use planwright_core::limits::OUTPUT_BYTES;

pub(super) fn without_ending(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    line.strip_suffix('\r').unwrap_or(line)
}

/// A file's lines with their endings, in memory that does not grow with the file.
pub(super) struct Lines {
    reader: BufReader<DecodeReaderBytes<File, Vec<u8>>>,
    terminator: u8,
    /// A NUL has been met, which ends the lines: the file is not text.
    pub is_binary: bool,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
        let mut opening = Vec::new();
        File::open(path)?.take(1 << 16).read_to_end(&mut opening)?;
        let is_binary = opening.contains(&0) && Encoding::for_bom(&opening).is_none();
        // A return in the last place may be the first half of a CRLF.
        let has_lone_returns = !opening.contains(&b'\n') && opening.iter().rev().skip(1).any(|byte| *byte == b'\r');
        let terminator = if has_lone_returns { b'\r' } else { b'\n' };
        Ok(Self { reader: BufReader::new(decoded), terminator, is_binary })
    }

    fn read(&mut self) -> io::Result<Option<String>> {
        let mut line = Vec::new();
        if !self.is_binary {
            self.reader.by_ref().take(OUTPUT_BYTES as u64 + 1).read_until(self.terminator, &mut line)?;
        }
        self.is_binary |= line.contains(&0);
        if line.is_empty() || self.is_binary {
            return Ok(None);
        }
        if line.len() > OUTPUT_BYTES {
            return Err(io::Error::other(format!("a line is over the limit of {OUTPUT_BYTES} bytes")));
        }
        Ok(Some(String::from_utf8(line).unwrap_or_else(|error| legacy(error.as_bytes()))))
    }
}

impl Iterator for Lines {
    type Item = io::Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// A fallback for reading what is not Unicode: Windows-1252 is what spreadsheets and old editors most often save.
pub(super) fn legacy(bytes: &[u8]) -> String {
    WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned()
}

/// A whole file, without its byte-order mark.
pub(super) struct Text {
    pub body: String,
    /// The line ending that most of its lines have.
    pub newline: &'static str,
    /// The encoding that its byte-order mark names, if it has one.
    marked: Option<&'static Encoding>,
}

impl Text {
    pub fn decode(bytes: &[u8], given: &str) -> Result<Self, String> {
        let mark = Encoding::for_bom(bytes);
        let (encoding, start) = mark.unwrap_or((UTF_8, 0));
        let body = encoding
            .decode_without_bom_handling_and_without_replacement(&bytes[start..])
            .filter(|body| !body.contains('\0'))
            .ok_or_else(|| format!("`{given}` is not UTF-8 or UTF-16 text, so it cannot be edited"))?;
        let newline = match body.matches('\n').count() {
            0 if body.contains('\r') => "\r",
            feeds if 2 * body.matches("\r\n").count() > feeds => "\r\n",
            _ => "\n",
        };
        Ok(Self { body: body.into_owned(), newline, marked: mark.map(|(encoding, _)| encoding) })
    }

    /// With their endings.
    pub fn lines(&self) -> Vec<&str> {
        self.body.split_inclusive(if self.newline == "\r" { '\r' } else { '\n' }).collect()
    }

    /// Other text with this file's line ending.
    pub fn adopt(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', self.newline)
    }

    /// A new body as this file would store it.
    pub fn encode(&self, body: &str) -> Vec<u8> {
        let text = if self.marked.is_some() { format!("\u{feff}{body}") } else { body.to_owned() };
        match self.marked {
            Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }
}
