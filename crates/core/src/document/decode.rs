//! From bytes to text.

use super::{SyntaxError, position_of};
use crate::limits;

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, and gives every line a `\n` ending.
pub fn decode(bytes: &[u8]) -> Result<String, SyntaxError> {
    if bytes.len() > limits::DOCUMENT_BYTES {
        return Err(SyntaxError::new(format!("the file is over the limit of {} MiB", limits::DOCUMENT_BYTES >> 20)));
    }
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let valid = String::from_utf8_lossy(&bytes[..error.utf8_error().valid_up_to()]);
            SyntaxError {
                message: "this is not UTF-8 or UTF-16 text; save the file as UTF-8".to_owned(),
                position: Some(position_of(&valid, valid.len())),
            }
        })?,
    };
    if !text.starts_with('\u{feff}') && !text.contains('\r') {
        return Ok(text);
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, SyntaxError> {
    let (pairs, rest) = bytes.as_chunks::<2>();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok()
        .filter(|text| rest.is_empty() && !text.contains('\0'))
        .ok_or_else(|| SyntaxError::new("this is not UTF-8 or UTF-16 text; save the file as UTF-8"))
}
