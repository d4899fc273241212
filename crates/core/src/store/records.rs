//! The ledger's rows. `crate::ledger` gives them meaning.

use std::ops::ControlFlow;

use super::Store;
use crate::{Digest, Result};

pub struct Stored<'a> {
    pub chain: &'a str,
    pub number: i64,
    pub body: &'a [u8],
    pub hash: &'a [u8],
}

impl Store {
    /// Each chain's name and head.
    pub fn heads(&self) -> Result<Vec<(String, String)>> {
        self.sql.all("SELECT name, head FROM chains ORDER BY name", [], |row| row.try_into())
    }

    pub fn head(&self, chain: &str) -> Result<Option<String>> {
        self.sql.first("SELECT head FROM chains WHERE name = ?", [chain], |row| row.get(0))
    }

    pub fn set_head(&self, chain: &str, head: &str) -> Result<()> {
        self.sql.run(
            "INSERT INTO chains VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET head = ?2",
            [chain, head],
        )
    }

    pub fn add_record(&self, chain: &str, number: i64, body: &str, hash: Digest) -> Result<()> {
        self.sql.run("INSERT INTO records VALUES (?, ?, ?, ?)", (chain, number, body, hash))
    }

    /// Its body and hash.
    pub fn record(&self, chain: &str, number: i64) -> Result<Option<(String, Digest)>> {
        let sql = "SELECT body, hash FROM records WHERE chain = ? AND number = ?";
        self.sql.first(sql, (chain, number), |row| row.try_into())
    }

    /// Its number and hash.
    pub fn last_record(&self, chain: &str) -> Result<Option<(i64, Digest)>> {
        let sql = "SELECT number, hash FROM records WHERE chain = ? ORDER BY number DESC";
        self.sql.first(sql, [chain], |row| row.try_into())
    }

    pub fn remove_records(&self, chain: &str, through: i64) -> Result<()> {
        self.sql.run("DELETE FROM records WHERE chain = ? AND number <= ?", (chain, through))
    }

    /// Streams the records in the order of writing, or its reverse.
    pub fn each_record(
        &self,
        newest_first: bool,
        mut visit: impl FnMut(Stored) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let order = if newest_first { "DESC" } else { "ASC" };
        let mut statement = self.sql.0.prepare(&format!(
            "SELECT chain, number, body, hash FROM records ORDER BY rowid {order}"
        ))?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let bytes = |column: usize| {
                row.get_ref(column).map(|value| value.as_bytes().unwrap_or_default())
            };
            let chain = str::from_utf8(bytes(0)?).unwrap_or_default();
            if visit(Stored { chain, number: row.get(1)?, body: bytes(2)?, hash: bytes(3)? })?
                .is_break()
            {
                break;
            }
        }
        Ok(())
    }
}
