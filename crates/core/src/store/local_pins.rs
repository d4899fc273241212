//! Pins for files that other checkouts do not have.

use std::collections::BTreeMap;
use std::path::Path;

use super::Store;
use crate::{Digest, Result};

impl Store {
    pub fn local_pins(&self, workspace: &Path) -> Result<BTreeMap<String, Option<Digest>>> {
        let sql = "SELECT name, digest FROM local_pins WHERE workspace = ?";
        self.sql.all::<(String, Option<Digest>)>(sql, &[&workspace]).map(BTreeMap::from_iter)
    }

    pub fn set_local_pins(
        &self,
        workspace: &Path,
        pins: &BTreeMap<String, Option<Digest>>,
    ) -> Result<()> {
        self.sql.run("DELETE FROM local_pins WHERE workspace = ?", &[&workspace])?;
        pins.iter().try_for_each(|(name, digest)| {
            self.sql.run("INSERT INTO local_pins VALUES (?, ?, ?)", &[&workspace, name, digest])
        })
    }
}
