//! The embedding model, by which tools and past plans are indexed.

use std::sync::Arc;

use planwright_models::embed::{self, Embedder};
use planwright_planner::embedding::Embeddings;
use planwright_tools::system;
use tokio::sync::OnceCell;

use crate::{Config, Host};

#[derive(Debug, thiserror::Error)]
pub enum NoEmbedder {
    #[error("offline, so the embedding model is not used")]
    Offline,
    #[error(transparent)]
    Failed(#[from] embed::EmbedError),
}

pub struct Indexer {
    host: Arc<Host>,
    config: Arc<Config>,
    /// With why there are none, if there are none.
    embeddings: OnceCell<(Embeddings, Option<String>)>,
}

impl Indexer {
    pub(crate) fn new(host: Arc<Host>, config: Arc<Config>) -> Self {
        Self { host, config, embeddings: OnceCell::new() }
    }

    pub async fn embedder(&self) -> Result<Embedder, NoEmbedder> {
        if self.config.options.offline
            || (self.config.settings.offline && self.config.settings.embedding_model.is_none())
        {
            return Err(NoEmbedder::Offline);
        }
        let (cache, front) = (system::cache_folder(), self.host.front.clone());
        let folder = match self.config.settings.embedding_model.clone() {
            Some(own) => own,
            None => {
                embed::download(&cache, &|done, total| {
                    front.progress("Downloading the embedding model (23 MB, once)", done, total)
                })
                .await?
            }
        };
        Ok(Embedder::open(&folder, &cache)?)
    }

    pub async fn embeddings(&self) -> &Embeddings {
        let open = async || match self.embedder().await {
            Ok(embedder) => (Embeddings::new(Some(Arc::new(embedder))), None),
            Err(absence) => (Embeddings::new(None), Some(absence.to_string())),
        };
        &self.embeddings.get_or_init(open).await.0
    }

    /// Says, once, that planning goes by keywords alone, and gives the reason for the plan to carry.
    pub fn keywords_only(&self) -> Option<String> {
        let (embeddings, absence) = self.embeddings.get()?;
        let fallback = format!("planning on keywords alone: {}", absence.as_deref().or(embeddings.failure())?);
        self.host.front.warn_once(fallback.clone());
        Some(fallback)
    }

    /// Tells the front end of a first indexing, but not of the few texts that any command may have to embed.
    pub fn indexing(&self, task: &'static str) -> impl Fn(usize, usize) + use<> {
        let front = self.host.front.clone();
        move |done, total| {
            if total > 200 {
                front.progress(task, done as u64, total as u64);
            }
        }
    }
}
