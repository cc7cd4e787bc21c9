//! Embeddings on disk, by a digest of their text. Any failure here only means embedding again.

use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use sha2::{Digest, Sha256};

use super::Vector;

/// Another model would need another name.
const FILE: &str = "embeddings-minilm-l6-q8.db";

pub(super) type Key = [u8; 16];

pub(super) fn key_of(text: &str) -> Key {
    let digest = Sha256::digest(text);
    std::array::from_fn(|at| digest[at])
}

pub(super) struct Cache(Connection);

impl Cache {
    pub fn open(folder: &Path) -> Option<Self> {
        std::fs::create_dir_all(folder).ok()?;
        let connection = Connection::open(folder.join(FILE)).ok()?;
        connection.busy_timeout(Duration::from_secs(2)).ok()?;
        let schema = "CREATE TABLE IF NOT EXISTS vectors (key BLOB NOT NULL UNIQUE, vector BLOB NOT NULL)";
        connection
            .execute_batch(&format!(
                "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {schema}"
            ))
            .ok()?;
        Some(Self(connection))
    }

    pub fn read(&self, keys: impl Iterator<Item = Key>) -> Vec<(Key, Vector)> {
        let _one_snapshot = self.0.unchecked_transaction();
        let Ok(mut select) = self.0.prepare_cached("SELECT vector FROM vectors WHERE key = ?1") else {
            return Vec::new();
        };
        let decode = |row: &rusqlite::Row<'_>| {
            Ok(Vector(row.get_ref(0)?.as_blob()?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()))
        };
        keys.filter_map(|key| Some((key, select.query_row([&key[..]], decode).ok()?))).collect()
    }

    pub fn write(&self, vectors: &[(Key, Vector)]) {
        let _ = self.0.unchecked_transaction().and_then(|transaction| {
            for (key, vector) in vectors {
                let bytes: Vec<u8> = vector.0.iter().flat_map(|value| value.to_le_bytes()).collect();
                transaction
                    .prepare_cached("INSERT OR IGNORE INTO vectors (key, vector) VALUES (?1, ?2)")?
                    .execute((&key[..], bytes))?;
            }
            transaction.commit()
        });
    }
}
