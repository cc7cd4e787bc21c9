//! The shapes of outputs that no schema describes: one for each tool, which holds only for the definition that gave it.

use planwright_tools::sources::Shapes;
use rusqlite::params;
use serde_json::Value;

use super::{Json, MemoryVersion, Result, Store, json};

impl Store {
    pub fn shape(&self, tool: &str, digest: &str) -> Result<Option<Value>> {
        let sql = "SELECT shape FROM shapes WHERE tool = ?1 AND digest = ?2";
        Ok(self.rows(sql, [tool, digest], |row| json(row, 0))?.pop())
    }

    pub fn put_shape(&self, tool: &str, digest: &str, shape: &Value) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO shapes (tool, digest, shape) VALUES (?1, ?2, ?3)";
        self.execute(sql, params![tool, digest, Json(shape)]).map(drop)
    }

    pub fn shapes(&self) -> Result<Shapes> {
        let read = |row: &rusqlite::Row<'_>| Ok((row.get(0)?, (row.get(1)?, json(row, 2)?)));
        Ok(self.rows("SELECT tool, digest, shape FROM shapes", [], read)?.into_iter().collect())
    }

    pub fn shapes_version(&self) -> Result<MemoryVersion> {
        self.row("SELECT count(*), coalesce(max(key), 0) FROM shapes", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn forget_shapes(&self) -> Result<()> {
        self.execute("DELETE FROM shapes", []).map(drop)
    }
}
