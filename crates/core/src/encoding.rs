//! From bytes to text and back. Every file, and every command's output, is decoded here.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// The detector weighs two dozen encodings for each byte, so it is shown only this much of a large text.
const SAMPLE_BYTES: usize = 16 << 10;

/// Told no region, the detector takes `£5` in Windows-1252 for `Ł5`. It still tells other scripts from Latin.
const WESTERN: &[u8] = b"uk";

/// How a text was stored, so that more can be stored alike.
#[derive(Clone, Copy)]
pub struct Form {
    encoding: &'static Encoding,
    pub has_mark: bool,
}

pub struct Decoded<'a> {
    /// Without its byte order mark.
    pub text: Cow<'a, str>,
    pub form: Form,
    /// Some bytes mean nothing in its encoding.
    pub is_lossy: bool,
}

/// The part that tells most: where the bytes stop being UTF-8, unless they have shown by then that they are.
fn sample(bytes: &[u8]) -> std::ops::Range<usize> {
    let valid = Encoding::utf8_valid_up_to(bytes);
    let word = bytes[..valid].iter().rposition(|byte| *byte < b'0').unwrap_or(0);
    if bytes[..valid].is_ascii() { word..bytes.len().min(valid + SAMPLE_BYTES) } else { valid..valid }
}

pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    let (mut detector, sample) = (EncodingDetector::new(Iso2022JpDetection::Deny), sample(bytes));
    detector.feed(&bytes[sample.clone()], sample.end == bytes.len());
    let (text, encoding, is_lossy) = detector.guess(Some(WESTERN), Utf8Detection::Allow).decode(bytes);
    Decoded { text, form: Form { encoding, has_mark: Encoding::for_bom(bytes).is_some() }, is_lossy }
}

/// A stray run of NULs among lines, as a crash leaves in a log, does not make a text binary.
pub fn is_binary(text: &str) -> bool {
    let opening = &text.as_bytes()[..text.len().min(SAMPLE_BYTES)];
    let is_control = |byte: &u8| matches!(byte, 1..=6 | 14..=26 | 28..=31);
    let runs = || opening.chunk_by(|one, next| (*one == 0) == (*next == 0)).filter(|run| run[0] == 0).count();
    let has_lines = || opening.contains(&b'\n') || opening.contains(&b'\r');
    opening.contains(&0) && (!has_lines() || opening.iter().any(is_control) || runs() > 3.max(opening.len() / 64))
}

/// The line ending that most lines have.
pub fn newline_of(text: &str) -> &'static str {
    match text.matches('\n').count() {
        0 if text.contains('\r') => "\r",
        feeds if 2 * text.matches("\r\n").count() > feeds => "\r\n",
        _ => "\n",
    }
}

/// The text with no byte order mark, and `\n` at the end of each line.
pub fn plain(text: &str) -> Cow<'_, str> {
    match text.trim_start_matches('\u{feff}') {
        text if !text.contains('\r') => text.into(),
        text if text.contains('\n') => text.replace("\r\n", "\n").into(),
        text => text.replace('\r', "\n").into(),
    }
}

/// The message goes on from the file's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("is saved as {encoding}, which has no `{character}`; save it as UTF-8 first")]
pub struct Unencodable {
    pub encoding: &'static str,
    pub character: char,
}

impl Form {
    /// The bytes of a part of a text, without a mark.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, Unencodable> {
        // The library only reads UTF-16.
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            let unit = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(unit).collect());
        }
        match self.encoding.encode(text) {
            (bytes, _, false) => Ok(bytes.into_owned()),
            _ => {
                let lacks = |c: &char| self.encoding.encode(c.encode_utf8(&mut [0; 4])).2;
                Err(Unencodable {
                    encoding: self.encoding.name(),
                    character: text.chars().find(lacks).unwrap_or_default(),
                })
            }
        }
    }

    /// The bytes of a whole file.
    pub fn encode_file(self, text: &str) -> Result<Vec<u8>, Unencodable> {
        Ok([self.encode(if self.has_mark { "\u{feff}" } else { "" })?, self.encode(text)?].concat())
    }
}
