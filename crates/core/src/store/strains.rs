//! The rows of strains, and of what alerts are measured against.

use std::sync::Arc;

use inoculate_outbreak::{Catalog, Habits, Specimen};

use super::sql::{Json, Row, Value};
use super::{Recent, Store};
use crate::Result;

/// The gate looks for this many of the strains that it saw last.
const LIVE_STRAINS: i64 = 16;

impl Store {
    /// The strains that `clean` has removed.
    pub fn cleaned(&self) -> Result<Arc<Catalog>> {
        let (last, mut cache) = (self.cleaned_revision()?, self.cleaned.borrow_mut());
        if last != cache.0 {
            *cache = (last, Arc::new(self.cleaned_strains()?.into_iter().collect()));
        }
        Ok(cache.1.clone())
    }

    /// Differs whenever they do.
    pub fn cleaned_revision(&self) -> Result<i64> {
        Ok(self.sql.first("SELECT coalesce(max(rowid), 0) FROM cleaned", &[])?.unwrap_or_default())
    }

    /// One that was forgotten has no wordings.
    pub fn cleaned_strains(&self) -> Result<Vec<Specimen>> {
        self.sql.all("SELECT specimen FROM cleaned ORDER BY rowid", &[])
    }

    pub fn cleaned_strain(&self, name: &str) -> Result<Option<Specimen>> {
        self.sql.first("SELECT specimen FROM cleaned WHERE name = ?", &[&name])
    }

    pub fn add_cleaned(&self, strain: &Specimen) -> Result<()> {
        self.is_revising.set(true);
        // A row that is replaced gets a later number, which tells other processes to read it again.
        let sql = "INSERT INTO cleaned (rowid, name, specimen) VALUES (?1, ?2, ?3)
                   ON CONFLICT (name) DO UPDATE SET rowid = ?1, specimen = ?3";
        self.sql.run(sql, &[&(self.cleaned_revision()? + 1), &strain.name, &Json(strain)])
    }
}

impl Recent {
    pub fn habits(&self, agent: &str) -> Result<Habits<String>> {
        let found = self.own.first("SELECT habits FROM habits WHERE agent = ?", &[&agent])?;
        Ok(found.map(|Json(habits)| habits).unwrap_or_default())
    }

    pub fn set_habits(&self, agent: &str, habits: &Habits<String>) -> Result<()> {
        self.own.run("REPLACE INTO habits VALUES (?, unixepoch(), ?)", &[&agent, &Json(habits)])
    }

    pub fn live_strains(&self) -> Result<Catalog> {
        let sql = "SELECT specimen FROM strains WHERE is_live = 1 ORDER BY time DESC, name LIMIT ?";
        let specimens: Vec<Specimen> = self.shared().all(sql, &[&LIVE_STRAINS])?;
        Ok(specimens.into_iter().collect())
    }

    /// As `trace` reported it, or else as the gate saw it.
    pub fn strain(&self, name: &str) -> Result<Option<Specimen>> {
        self.shared()
            .first("SELECT specimen FROM strains WHERE name = ? ORDER BY is_live LIMIT 1", &[&name])
    }

    pub fn set_strain(&self, strain: &Specimen, is_live: bool) -> Result<()> {
        let sql = "INSERT INTO strains VALUES (?1, ?2, unixepoch(), ?3)
                   ON CONFLICT (is_live, name) DO UPDATE SET time = unixepoch(), specimen = ?3";
        self.shared().run(sql, &[&strain.name, &is_live, &Json(strain)])
    }

    /// How many hops the strain took to reach the agent, if it has.
    pub fn hops(&self, strain: &str, agent: &str) -> Result<Option<u32>> {
        self.shared()
            .first("SELECT hops FROM cases WHERE strain = ? AND agent = ?", &[&strain, &agent])
    }

    /// Returns how many agents the strain has now reached, unless this one had it already.
    pub fn add_case(&self, strain: &str, agent: &str, hops: u32) -> Result<Option<u32>> {
        let sql =
            "INSERT INTO cases VALUES (?, ?, unixepoch(), ?) ON CONFLICT DO NOTHING RETURNING hops";
        if self.shared().first::<u32>(sql, &[&strain, &agent, &hops])?.is_none() {
            return Ok(None);
        }
        self.shared().first("SELECT count(*) FROM cases WHERE strain = ?", &[&strain])
    }
}

impl Row for Specimen {
    fn read(values: &[Value]) -> Option<Self> {
        Json::read(values).map(|Json(specimen)| specimen)
    }
}
