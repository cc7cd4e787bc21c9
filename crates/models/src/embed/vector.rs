//! A text's embedding.

use std::sync::Arc;

/// A direction, of length 1.
#[derive(Clone, Debug)]
pub struct Vector(pub(super) Arc<[f32]>);

impl Vector {
    pub fn values(&self) -> &[f32] {
        &self.0
    }

    /// The cosine: 1 for the same meaning, and near 0 for unrelated texts.
    pub fn similarity(&self, other: &Self) -> f32 {
        // Separate sums let the compiler use vector instructions.
        let mut sums = [0.0; 16];
        for (left, right) in self.0.as_chunks::<16>().0.iter().zip(other.0.as_chunks::<16>().0) {
            (0..16).for_each(|lane| sums[lane] += left[lane] * right[lane]);
        }
        sums.iter().sum()
    }
}
