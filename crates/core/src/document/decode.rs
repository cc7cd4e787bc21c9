//! A document's text.

use super::SyntaxError;
use crate::encoding::{self, Decoded};
use crate::limits;

/// Gives every line a `\n` ending.
pub fn decode(bytes: &[u8]) -> Result<String, SyntaxError> {
    if bytes.len() > limits::DOCUMENT_BYTES {
        return Err(SyntaxError::new(format!("the file is over the limit of {} MiB", limits::DOCUMENT_BYTES >> 20)));
    }
    let Decoded { text, is_lossy, .. } = encoding::decode(bytes);
    if is_lossy || text.contains('\0') {
        return Err(SyntaxError::new("this is not text in a known encoding; save the file as UTF-8"));
    }
    Ok(encoding::plain(&text).into_owned())
}
