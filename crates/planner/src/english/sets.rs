//! Sets and maps of words.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::LazyLock;

/// FNV-1a, for tables that ranking reads in its innermost loops. Their keys are our own, so no input can crowd them.
pub struct WordHasher(u64);

impl Default for WordHasher {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Hasher for WordHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub type WordMap<K, V> = HashMap<K, V, BuildHasherDefault<WordHasher>>;

type Words = HashSet<&'static str, BuildHasherDefault<WordHasher>>;

/// A class of single words from the lexicon.
pub struct WordSet(LazyLock<Words>);

impl WordSet {
    pub const fn new(make: fn() -> Words) -> Self {
        Self(LazyLock::new(make))
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}
