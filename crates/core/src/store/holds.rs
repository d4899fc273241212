//! The rows of held actions.

use std::path::Path;

use rusqlite::Row;

use super::Store;
use super::sql::Json;
use crate::{Digest, Hold, HoldStatus, Result};

impl Store {
    /// The latest with this key.
    pub fn hold_by_key(&self, key: Digest) -> Result<Option<Hold>> {
        self.sql.first(
            "SELECT id, status, repeats, body FROM holds WHERE key = ? ORDER BY id DESC",
            [key],
            hold,
        )
    }

    pub fn hold(&self, id: i64) -> Result<Option<Hold>> {
        self.sql.first("SELECT id, status, repeats, body FROM holds WHERE id = ?", [id], hold)
    }

    /// Of all workspaces, oldest first.
    pub fn holds(&self, status: Option<HoldStatus>) -> Result<Vec<Hold>> {
        let sql = "SELECT id, status, repeats, body FROM holds WHERE status = coalesce(?, status) ORDER BY id";
        self.sql.all(sql, [status.map(HoldStatus::name)], hold)
    }

    /// Returns its id.
    pub fn add_hold(&self, workspace: &Path, key: Digest, hold: &Hold) -> Result<i64> {
        let sql =
            "INSERT INTO holds (workspace, key, status, repeats, body) VALUES (?, ?, ?, 0, ?)";
        self.sql.run(sql, (workspace.to_string_lossy(), key, hold.status.name(), Json(hold)))?;
        Ok(self.sql.0.last_insert_rowid())
    }

    pub fn repeat_hold(&self, id: i64) -> Result<()> {
        self.sql.run("UPDATE holds SET repeats = repeats + 1 WHERE id = ?", [id])
    }

    pub fn set_hold_status(&self, id: i64, status: HoldStatus) -> Result<()> {
        self.sql.run("UPDATE holds SET status = ? WHERE id = ?", (status.name(), id))
    }
}

fn hold(row: &Row) -> rusqlite::Result<Hold> {
    let (id, status, repeats, Json(hold)): (_, String, _, Json<Hold>) = row.try_into()?;
    let status =
        HoldStatus::ALL.into_iter().find(|known| known.name() == status).unwrap_or_default();
    Ok(Hold { id, status, repeats, ..hold })
}
