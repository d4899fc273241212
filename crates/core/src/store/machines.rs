//! The rows of a fleet's machines, and of the holds that they report.

use jiff::Timestamp;

use super::Store;
use super::sql::{Row, Value};
use crate::{HoldStatus, Result};

/// A machine of a fleet.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Member {
    /// What its records' ids start with.
    pub chain: String,
    /// As it joined, or as its token names it.
    pub name: String,
    /// It has a store of its own, and reports to a server.
    pub reports: bool,
    /// When it last joined, served or reported.
    pub seen: Timestamp,
}

/// A hold that a machine has reported.
pub struct Reported {
    /// Its id on that machine, and its status there as last reported.
    pub number: i64,
    pub told: HoldStatus,
    pub status: HoldStatus,
    pub repeats: i64,
}

impl Store {
    pub fn members(&self) -> Result<Vec<Member>> {
        self.sql.all("SELECT chain, name, reports, seen FROM machines ORDER BY name, chain", &[])
    }

    pub fn member(&self, chain: &str) -> Result<Option<Member>> {
        self.sql.first("SELECT chain, name, reports, seen FROM machines WHERE chain = ?", &[&chain])
    }

    /// Adds it, or notes that it has been seen.
    pub fn set_member(&self, chain: &str, name: &str, reports: bool) -> Result<()> {
        let sql = "INSERT INTO machines VALUES (?1, ?2, ?3, unixepoch()) ON CONFLICT (chain) DO UPDATE SET name = ?2, seen = unixepoch()";
        self.sql.run(sql, &[&chain, &name, &reports])
    }

    /// For this machine, at most once a minute.
    pub fn note_seen(&self, name: &str) -> Result<()> {
        let sql = "UPDATE machines SET name = ?, seen = unixepoch() WHERE chain = ? AND seen < unixepoch() - 60";
        self.sql.run(sql, &[&name, &self.machine])
    }

    pub fn reported(&self, chain: &str) -> Result<Vec<Reported>> {
        let sql = "SELECT number, reported.status, holds.status, repeats FROM reported JOIN holds ON id = hold WHERE chain = ? ORDER BY number";
        self.sql.all(sql, &[&chain])
    }

    pub fn add_reported(
        &self,
        chain: &str,
        number: i64,
        status: HoldStatus,
        id: i64,
    ) -> Result<()> {
        self.sql.run(
            "INSERT INTO reported VALUES (?, ?, ?, ?)",
            &[&chain, &number, &status.name(), &id],
        )
    }

    pub fn update_reported(
        &self,
        chain: &str,
        Reported { number, told, status, repeats }: &Reported,
    ) -> Result<()> {
        let sql = "UPDATE reported SET status = ? WHERE chain = ? AND number = ? RETURNING hold";
        let id: Option<i64> = self.sql.first(sql, &[&told.name(), &chain, number])?;
        self.sql.run(
            "UPDATE holds SET status = ?, repeats = ? WHERE id = ?",
            &[&status.name(), repeats, &id],
        )
    }
}

impl Row for Member {
    fn read(values: &[Value]) -> Option<Self> {
        let (chain, name, reports, seen) = Row::read(values)?;
        Some(Self { chain, name, reports, seen: Timestamp::from_second(seen).ok()? })
    }
}

impl Row for Reported {
    fn read(values: &[Value]) -> Option<Self> {
        let (number, told, status, repeats) = Row::read(values)?;
        Some(Self { number, told, status, repeats })
    }
}
