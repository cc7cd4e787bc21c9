//! Fetches the model's files from Hugging Face, or from the mirror that `HF_ENDPOINT` names.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};

use planwright_net::http::{self, Purpose, root_cause};
use sha2::{Digest, Sha256};

use super::EmbedError;

/// sentence-transformers/all-MiniLM-L6-v2, exported to ONNX with eight-bit weights.
const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";

/// A later commit may change the files, whose hashes are fixed.
const COMMIT: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

/// The planner's weights were fitted with exactly these files, so others are refused.
pub(super) struct ModelFile {
    pub path: &'static str,
    bytes: u64,
    sha256: &'static str,
}

pub(super) const VOCABULARY: ModelFile = ModelFile {
    path: "vocab.txt",
    bytes: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};
pub(super) const MODEL: ModelFile = ModelFile {
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};

impl ModelFile {
    fn is_in(&self, folder: &Path) -> bool {
        std::fs::metadata(folder.join(self.path)).is_ok_and(|about| about.len() == self.bytes)
    }
}

pub(super) fn check_present(folder: &Path) -> Result<(), EmbedError> {
    let absent = [VOCABULARY, MODEL].into_iter().find(|file| !file.is_in(folder));
    absent.map_or(Ok(()), |file| {
        Err(EmbedError::Missing { folder: folder.into(), file: file.path, repository: REPOSITORY })
    })
}

/// Returns the model's folder, after downloading what it lacks. `progress` hears of bytes done and in all.
pub async fn download(cache_folder: &Path, progress: &(dyn Fn(u64, u64) + Sync)) -> Result<PathBuf, EmbedError> {
    let folder = cache_folder.join("models").join(REPOSITORY);
    let missing: Vec<ModelFile> = [VOCABULARY, MODEL].into_iter().filter(|file| !file.is_in(&folder)).collect();
    let (total, mut done) = (missing.iter().map(|file| file.bytes).sum(), 0);
    for file in &missing {
        let fetched = fetch(file, &folder, &|bytes| progress(done + bytes, total)).await;
        if let Err(error) = fetched {
            progress(total, total);
            return Err(EmbedError::Download { cause: root_cause(error.as_ref()) });
        }
        done += file.bytes;
    }
    Ok(folder)
}

async fn fetch(
    file: &ModelFile,
    folder: &Path,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<(), Box<dyn Error + Send + Sync>> {
    let endpoint = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    let url = format!("{}/{REPOSITORY}/resolve/{COMMIT}/{}", endpoint.trim_end_matches('/'), file.path);
    let client = http::client(Purpose::Download)?;
    let mut response = client.get(url).send().await?.error_for_status().map_err(reqwest::Error::without_url)?;
    let target = folder.join(file.path);
    std::fs::create_dir_all(target.parent().unwrap_or(folder))?;
    let (mut staged, mut hasher, mut bytes) = (tempfile::NamedTempFile::new_in(folder)?, Sha256::new(), 0);
    while let Some(chunk) = response.chunk().await?.filter(|_| bytes <= file.bytes) {
        progress(bytes.min(file.bytes - 1));
        staged.write_all(&chunk)?;
        hasher.update(&chunk);
        bytes += chunk.len() as u64;
    }
    if planwright_core::digest::hex(&hasher.finalize()) != file.sha256 {
        return Err(format!("{} is not the file that this release expects", file.path).into());
    }
    staged.as_file().sync_all()?;
    staged.persist(target)?;
    progress(file.bytes);
    Ok(())
}
