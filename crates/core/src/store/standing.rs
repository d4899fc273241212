//! Which concerns are already in the ledger.

use std::collections::HashMap;
use std::path::Path;

use super::Store;
use crate::{Digest, Result};

impl Store {
    /// Record ids, by file name and concern.
    pub fn standing(&self, workspace: &Path) -> Result<HashMap<(String, Digest), String>> {
        let sql = "SELECT name, concern, record FROM standing WHERE workspace = ?";
        let rows: Vec<(String, Digest, String)> = self.sql.all(sql, &[&workspace])?;
        Ok(rows.into_iter().map(|(name, concern, record)| ((name, concern), record)).collect())
    }

    pub fn add_standing(
        &self,
        workspace: &Path,
        name: &str,
        concern: Digest,
        record: &str,
    ) -> Result<()> {
        self.sql.run(
            "INSERT INTO standing VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
            &[&workspace, &name, &concern, &record],
        )
    }

    /// Forgets a file's concerns, so that the same change is recorded anew if it comes back.
    /// Returns their records' ids.
    pub fn settle(&self, workspace: &Path, name: &str) -> Result<Vec<String>> {
        let sql = "DELETE FROM standing WHERE workspace = ? AND name = ? RETURNING record";
        self.sql.all(sql, &[&workspace, &name])
    }
}
