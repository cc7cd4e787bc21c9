//! What is worked out once for a catalog, and kept for every request.

use std::sync::{Arc, OnceLock};

use planwright_core::catalog::Catalog;
use planwright_core::policy::Policy;

use crate::embedding::Embeddings;
use crate::ground::Kit;
use crate::index::Index;
use crate::request::Request;
use crate::weights::Weights;
use crate::{errand, route};

pub struct Planner {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) index: Index,
    pub(crate) embeddings: Embeddings,
    pub(crate) weights: Arc<Weights>,
    pub(crate) examples: OnceLock<route::Examples>,
    pub(crate) kit: OnceLock<Kit>,
    pub(crate) services: OnceLock<Vec<errand::Service>>,
}

impl Planner {
    /// Indexes the catalog. `progress` hears of the texts that have to be embedded because no cache has them.
    pub fn new(
        catalog: Arc<Catalog>,
        policy: &Policy,
        embeddings: Embeddings,
        progress: &dyn Fn(usize, usize),
    ) -> Self {
        let index = Index::new(catalog.tools().filter(|tool| !policy.forbids(&tool.name)), &embeddings, progress);
        Self {
            catalog,
            index,
            embeddings,
            weights: Weights::shipped(),
            examples: OnceLock::new(),
            kit: OnceLock::new(),
            services: OnceLock::new(),
        }
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn set_weights(&mut self, weights: Arc<Weights>) {
        self.weights = weights;
    }

    pub(crate) fn kit(&self) -> &Kit {
        self.kit.get_or_init(|| Kit::new(&self.index))
    }

    pub(crate) fn services(&self) -> &[errand::Service] {
        self.services.get_or_init(|| {
            let can = self.kit().abilities(&self.index, &Request::read(""));
            errand::services(&self.index, |tool| self.kit().covers(&self.index.profiles[tool], tool, can))
        })
    }
}
