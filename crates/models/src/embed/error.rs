//! Why there are no embeddings.

use std::path::PathBuf;

#[derive(Clone, Debug, thiserror::Error)]
pub enum EmbedError {
    #[error("{} does not hold {file} of {repository}", folder.display())]
    Missing { folder: PathBuf, file: &'static str, repository: &'static str },
    #[error("the embedding model could not be downloaded: {cause}")]
    Download { cause: String },
    #[error("the embedding model in {} is damaged ({cause}); remove that folder to download it again", folder.display())]
    Damaged { folder: PathBuf, cause: String },
    #[error("the embedding model failed: {cause}")]
    Inference { cause: String },
}
