//! Embeddings where there is a model, and nothing where there is none.

use std::sync::{Arc, OnceLock};

use planwright_models::embed::{Embedder, Keep, Vector};

/// Without a model every embedding is absent, and every similarity is 0.
#[derive(Clone, Debug, Default)]
pub struct Embedding(Option<Vector>);

impl Embedding {
    pub fn values(&self) -> Option<&[f32]> {
        self.0.as_ref().map(Vector::values)
    }

    pub fn similarity(&self, other: &Self) -> f32 {
        self.0.as_ref().zip(other.0.as_ref()).map_or(0.0, |(left, right)| left.similarity(right))
    }
}

#[derive(Clone, Default)]
pub struct Embeddings {
    embedder: Option<Arc<Embedder>>,
    /// Fitting reads the same requests many times, so it keeps their embeddings too.
    keeps_requests: bool,
    failure: Arc<OnceLock<String>>,
}

impl Embeddings {
    pub fn new(embedder: Option<Arc<Embedder>>) -> Self {
        Self { embedder, ..Self::default() }
    }

    pub fn keeping_requests(self) -> Self {
        Self { keeps_requests: true, ..self }
    }

    pub fn are_available(&self) -> bool {
        self.embedder.is_some() && self.failure.get().is_none()
    }

    /// Why embeddings stopped working, if they did.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// For texts that later commands will need again.
    pub(crate) fn embed_cached(&self, texts: &[impl AsRef<str>], progress: &dyn Fn(usize, usize)) -> Vec<Embedding> {
        self.embed(texts, Keep::OnDisk, progress)
    }

    /// For the words of a request.
    pub(crate) fn embed_transient(&self, texts: &[impl AsRef<str>]) -> Vec<Embedding> {
        self.embed(texts, if self.keeps_requests { Keep::OnDisk } else { Keep::InMemory }, &|_, _| {})
    }

    fn embed(&self, texts: &[impl AsRef<str>], keep: Keep, progress: &dyn Fn(usize, usize)) -> Vec<Embedding> {
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let embedded = self
            .embedder
            .as_ref()
            .filter(|_| self.are_available())
            .map(|embedder| embedder.embed(&texts, keep, progress));
        match embedded.transpose().map_err(|cause| self.failure.get_or_init(|| cause.to_string())) {
            Ok(Some(vectors)) => vectors.into_iter().map(|vector| Embedding(Some(vector))).collect(),
            _ => vec![Embedding::default(); texts.len()],
        }
    }
}
