//! Sentence embeddings from all-MiniLM-L6-v2, on the CPU. The model is loaded only when a text is in no cache.

mod cache;
mod download;
mod encoder;
mod error;
mod vector;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;
use rayon::prelude::*;

use cache::{Cache, Key, key_of};
use encoder::Encoder;

pub use download::download;
pub use error::EmbedError;
pub use vector::Vector;

/// Texts embedded between two reports of progress, and so the most that an interruption loses.
const BATCH: usize = 64;
/// About 50 MB.
const MOST_IN_MEMORY: usize = 30_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// For texts that come back in later commands, such as a tool's description.
    OnDisk,
    InMemory,
}

pub struct Embedder {
    folder: PathBuf,
    encoder: OnceLock<Result<Encoder, EmbedError>>,
    recent: Mutex<HashMap<Key, Vector>>,
    cache: Mutex<Option<Cache>>,
}

impl Embedder {
    /// `folder` holds the model's files. Without a usable `cache_folder` the embedder is only slower.
    pub fn open(folder: &Path, cache_folder: &Path) -> Result<Self, EmbedError> {
        download::check_present(folder)?;
        let cache = Mutex::new(Cache::open(cache_folder));
        Ok(Self { folder: folder.to_owned(), encoder: OnceLock::new(), recent: Mutex::default(), cache })
    }

    /// Loads the model now, so that a damaged one is found before planning starts.
    pub fn load(&self) -> Result<(), EmbedError> {
        self.encoder().map(drop)
    }

    fn encoder(&self) -> Result<&Encoder, EmbedError> {
        self.encoder.get_or_init(|| Encoder::load(&self.folder)).as_ref().map_err(Clone::clone)
    }

    /// `progress` hears how many of the texts that were in no cache are done.
    pub fn embed(
        &self,
        texts: &[&str],
        keep: Keep,
        progress: &dyn Fn(usize, usize),
    ) -> Result<Vec<Vector>, EmbedError> {
        let keys: Vec<Key> = texts.iter().map(|text| key_of(text)).collect();
        let mut found: HashMap<Key, Vector> = {
            let recent = self.recent.lock();
            keys.iter().filter_map(|key| Some((*key, recent.get(key)?.clone()))).collect()
        };
        let mut seen = HashSet::new();
        let mut missing: Vec<(Key, &str)> = keys
            .iter()
            .copied()
            .zip(texts.iter().copied())
            .filter(|(key, _)| !found.contains_key(key) && seen.insert(*key))
            .collect();
        if !missing.is_empty() {
            if let (Keep::OnDisk, Some(cache)) = (keep, self.cache.lock().as_ref()) {
                found.extend(cache.read(missing.iter().map(|(key, _)| *key)));
                missing.retain(|(key, _)| !found.contains_key(key));
            }
            for (nth, batch) in missing.chunks(BATCH).enumerate() {
                progress(nth * BATCH, missing.len());
                found.extend(self.encode(batch, keep)?);
            }
            progress(missing.len(), missing.len());
            let mut recent = self.recent.lock();
            if recent.len() > MOST_IN_MEMORY {
                recent.clear();
            }
            recent.extend(found.iter().map(|(key, vector)| (*key, vector.clone())));
        }
        Ok(keys.iter().map(|key| found[key].clone()).collect())
    }

    /// Each text goes through the model alone: with eight-bit weights, a batch would let its texts affect each other.
    fn encode(&self, batch: &[(Key, &str)], keep: Keep) -> Result<Vec<(Key, Vector)>, EmbedError> {
        let encoder = self.encoder()?;
        let encode = |(key, text): &(Key, &str)| Ok((*key, encoder.encode(text)?));
        let fresh: Vec<(Key, Vector)> =
            rten::thread_pool().run(|| batch.par_iter().map(encode).collect::<Result<_, EmbedError>>())?;
        if let (Keep::OnDisk, Some(cache)) = (keep, self.cache.lock().as_ref()) {
            cache.write(&fresh);
        }
        Ok(fresh)
    }
}
