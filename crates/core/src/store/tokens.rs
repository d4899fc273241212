//! The rows of the tokens that all of a fleet's servers accept.

use std::collections::HashMap;

use super::Store;
use crate::Result;

impl Store {
    /// Names, by the hashes of their tokens.
    pub fn tokens(&self) -> Result<HashMap<String, String>> {
        self.sql
            .all::<(String, String)>("SELECT hash, name FROM tokens", &[])
            .map(HashMap::from_iter)
    }

    /// Differs whenever they do.
    pub fn tokens_revision(&self) -> Result<(i64, i64)> {
        Ok(self
            .sql
            .first("SELECT count(*), coalesce(max(rowid), 0) FROM tokens", &[])?
            .unwrap_or_default())
    }

    pub fn add_token(&self, hash: &str, name: &str) -> Result<()> {
        self.sql.run("INSERT INTO tokens VALUES (?, ?) ON CONFLICT DO NOTHING", &[&hash, &name])
    }

    /// Returns how many the name had.
    pub fn remove_tokens(&self, name: &str) -> Result<usize> {
        Ok(self
            .sql
            .all::<String>("DELETE FROM tokens WHERE name = ? RETURNING hash", &[&name])?
            .len())
    }
}
