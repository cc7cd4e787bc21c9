//! How values travel in Temporal's payloads, each of which may hold 2 MB.

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Smaller values stay readable in Temporal's own tools.
const PLAIN_BYTES: usize = 8 << 10;
const UNPACKED_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
#[error("a payload cannot be read, perhaps because a newer release wrote it: {0}")]
pub struct Unreadable(String);

/// JSON, deflated if it is long.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Packed {
    Json(String),
    Deflated(String),
}

impl Packed {
    pub fn of(value: &impl Serialize) -> Self {
        let json = serde_json::to_string(value).unwrap_or_default();
        if json.len() <= PLAIN_BYTES {
            return Self::Json(json);
        }
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(3));
        let deflated = encoder.write_all(json.as_bytes()).and_then(|()| encoder.finish());
        deflated.map_or(Self::Json(json), |bytes| Self::Deflated(BASE64_STANDARD.encode(bytes)))
    }

    pub fn bytes(&self) -> usize {
        let (Self::Json(text) | Self::Deflated(text)) = self;
        text.len()
    }

    pub fn open<T: DeserializeOwned>(&self) -> Result<T, Unreadable> {
        let read = || -> Result<T, Box<dyn std::error::Error>> {
            Ok(match self {
                Self::Json(json) => serde_json::from_str(json)?,
                Self::Deflated(text) => {
                    let mut json = Vec::new();
                    DeflateDecoder::new(&BASE64_STANDARD.decode(text)?[..])
                        .take(UNPACKED_BYTES)
                        .read_to_end(&mut json)?;
                    serde_json::from_slice(&json)?
                }
            })
        };
        read().map_err(|error| Unreadable(error.to_string()))
    }
}

/// Temporal refuses a payload of 2 MiB, and a message of 4.
pub const PAYLOAD_BYTES: usize = 1900 << 10;
