//! Outputs that are too large for a history, in a shared folder or an S3 bucket.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt};
use planwright_core::digest::sha256;
use planwright_core::output::Output;

use crate::error::TemporalError;
use crate::state::{Place, StoredOutput};

const ADVICE: &str = "name a shared folder or an s3:// address as `outputs` under [temporal], or in PLANWRIGHT_OUTPUTS";

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("its output of {bytes} bytes is over the {room} that Temporal's history has room for; {ADVICE}")]
    NoRoom { bytes: usize, room: usize },
    #[error("its output could not be stored: {0}")]
    NotStored(object_store::Error),
    #[error("an output of {0} bytes is in the output store; {ADVICE}")]
    NoStore(usize),
    #[error("an output cannot be read from the output store: {0}")]
    NotRead(object_store::Error),
    #[error("the output {0} has been changed in the output store")]
    Changed(String),
    #[error("an output is damaged")]
    Damaged,
}

#[derive(Clone)]
pub struct Outputs(Option<Arc<dyn ObjectStore>>);

impl Outputs {
    pub fn open(place: Option<&str>) -> Result<Self, TemporalError> {
        let Some(place) = place else { return Ok(Self(None)) };
        let open = || -> Result<Arc<dyn ObjectStore>, Box<dyn std::error::Error>> {
            if let Some(rest) = place.strip_prefix("s3://") {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                return Ok(Arc::new(PrefixStore::new(
                    AmazonS3Builder::from_env().with_bucket_name(bucket).build()?,
                    prefix,
                )));
            }
            if place.contains("://") {
                return Err("it is neither a folder nor an s3:// address".into());
            }
            std::fs::create_dir_all(place)?;
            Ok(Arc::new(LocalFileSystem::new_with_prefix(place)?))
        };
        let store =
            open().map_err(|error| TemporalError::OutputStore { place: place.into(), cause: error.to_string() })?;
        Ok(Self(Some(store)))
    }

    /// Moves the output to the store if it takes more than `room`.
    pub async fn fit(&self, run: &str, stored: StoredOutput, room: usize) -> Result<StoredOutput, OutputError> {
        let text = match stored.place {
            Place::Inline(text) if text.len() > room => text,
            place => return Ok(StoredOutput { place, ..stored }),
        };
        let (key, bytes) = (format!("{run}/{}", sha256(text.as_bytes())), text.len());
        let store = self.0.as_ref().ok_or(OutputError::NoRoom { bytes, room })?;
        store.put(&key.as_str().into(), text.into()).await.map_err(OutputError::NotStored)?;
        Ok(StoredOutput { place: Place::Stored { key, bytes }, ..stored })
    }

    pub async fn remove(&self, run: &str) -> object_store::Result<()> {
        let Some(store) = &self.0 else { return Ok(()) };
        let stored = store.list(Some(&run.into())).map_ok(|object| object.location).boxed();
        store.delete_stream(stored).try_collect::<Vec<_>>().await.map(drop)
    }

    pub async fn read(&self, stored: &StoredOutput) -> Result<Output, OutputError> {
        let (key, bytes) = match &stored.place {
            Place::Inline(text) => return StoredOutput::read(text).ok_or(OutputError::Damaged),
            Place::Stored { key, bytes } => (key, bytes),
        };
        let store = self.0.as_ref().ok_or(OutputError::NoStore(*bytes))?;
        let fetch = async { store.get(&key.as_str().into()).await?.bytes().await };
        let stored = fetch.await.map_err(OutputError::NotRead)?;
        if !key.ends_with(&sha256(&stored)) {
            return Err(OutputError::Changed(key.clone()));
        }
        std::str::from_utf8(&stored).ok().and_then(StoredOutput::read).ok_or(OutputError::Damaged)
    }
}
