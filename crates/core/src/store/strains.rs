//! The rows of strains, and of what alerts are measured against.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use inoculate_outbreak::{Catalog, Habits, Specimen};

use super::sql::Json;
use super::{Recent, Store};
use crate::Result;

/// The gate looks for this many of the strains that it saw last.
const LIVE_STRAINS: i64 = 16;

impl Store {
    /// The strains that `clean` has removed.
    pub fn cleaned(&self) -> Result<Arc<Catalog>> {
        let last =
            self.sql.first("SELECT coalesce(max(rowid), 0) FROM cleaned", [], |row| row.get(0))?;
        let mut cache = self.cleaned.borrow_mut();
        if let Some(last) = last.filter(|last| *last != cache.0) {
            let catalog =
                self.sql.all("SELECT specimen FROM cleaned ORDER BY rowid", [], specimen)?;
            *cache = (last, Arc::new(catalog));
        }
        Ok(cache.1.clone())
    }

    pub fn cleaned_strain(&self, name: &str) -> Result<Option<Specimen>> {
        self.sql.first("SELECT specimen FROM cleaned WHERE name = ?", [name], specimen)
    }

    pub fn add_cleaned(&self, strain: &Specimen) -> Result<()> {
        // A row that is replaced gets a later number, which tells other processes to read it again.
        let sql = "REPLACE INTO cleaned (rowid, name, specimen) VALUES ((SELECT max(rowid) + 1 FROM cleaned), ?, ?)";
        self.sql.run(sql, (&strain.name, Json(strain)))
    }

    /// The files under a folder that have versions, such as those that `prompt` was given.
    pub fn journalled(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let sql = "SELECT DISTINCT path FROM versions WHERE path > ?1 || '/' AND path < ?1 || '0'";
        self.sql.all(sql, [folder.to_string_lossy()], |row| Ok(row.get::<_, String>(0)?.into()))
    }

    /// The folders that have been pinned.
    pub fn workspaces(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT DISTINCT path FROM versions WHERE cause = 'approved' AND path LIKE '%_inoculate.lock'";
        self.sql.all(sql, [], |row| {
            Ok(Path::new(&row.get::<_, String>(0)?).parent().unwrap_or("".as_ref()).to_owned())
        })
    }
}

impl Recent {
    /// The folders that agents have woken in.
    pub fn workspaces(&self) -> Result<Vec<PathBuf>> {
        self.0.all("SELECT workspace FROM watches", [], |row| Ok(row.get::<_, String>(0)?.into()))
    }

    pub fn habits(&self, agent: &str) -> Result<Habits<String>> {
        let found =
            self.0.first("SELECT habits FROM habits WHERE agent = ?", [agent], |row| row.get(0))?;
        Ok(found.map(|Json(habits)| habits).unwrap_or_default())
    }

    pub fn set_habits(&self, agent: &str, habits: &Habits<String>) -> Result<()> {
        self.0.run("REPLACE INTO habits VALUES (?, unixepoch(), ?)", (agent, Json(habits)))
    }

    pub fn live_strains(&self) -> Result<Catalog> {
        self.0.all(
            "SELECT specimen FROM strains WHERE is_live = 1 ORDER BY time DESC LIMIT ?",
            [LIVE_STRAINS],
            specimen,
        )
    }

    /// As `trace` reported it, or else as the gate saw it.
    pub fn strain(&self, name: &str) -> Result<Option<Specimen>> {
        self.0.first(
            "SELECT specimen FROM strains WHERE name = ? ORDER BY is_live",
            [name],
            specimen,
        )
    }

    pub fn set_strain(&self, strain: &Specimen, is_live: bool) -> Result<()> {
        self.0.run(
            "REPLACE INTO strains VALUES (?, ?, unixepoch(), ?)",
            (&strain.name, is_live, Json(strain)),
        )
    }

    /// How many hops the strain took to reach the agent, if it has.
    pub fn hops(&self, strain: &str, agent: &str) -> Result<Option<u32>> {
        self.0.first(
            "SELECT hops FROM cases WHERE strain = ? AND agent = ?",
            [strain, agent],
            |row| row.get(0),
        )
    }

    /// Returns how many agents the strain has now reached, unless this one had it already.
    pub fn add_case(&self, strain: &str, agent: &str, hops: u32) -> Result<Option<u32>> {
        if self.hops(strain, agent)?.is_some() {
            return Ok(None);
        }
        self.0.run("INSERT INTO cases VALUES (?, ?, unixepoch(), ?)", (strain, agent, hops))?;
        self.0.first("SELECT count(*) FROM cases WHERE strain = ?", [strain], |row| row.get(0))
    }
}

fn specimen(row: &rusqlite::Row) -> rusqlite::Result<Specimen> {
    row.get(0).map(|Json(specimen)| specimen)
}
