//! The state folder and its SQLite databases. All SQL is in this folder; docs/ledger.md describes
//! what is stored.

mod holds;
mod journal;
mod local_pins;
mod prompts;
mod recent;
mod records;
mod sql;
mod standing;
mod strains;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use inoculate_outbreak::Catalog;

use crate::error::check_version;
use crate::{Error, Result};
pub use journal::{Cause, Version};
pub use recent::{Call, Context, Recent, Seen};
use sql::Sql;
pub use sql::{lock, private};

const DATABASE: &str = "state.db";
const STEPS: [&str; 2] = [include_str!("schema.sql"), include_str!("schema-2.sql")];

/// What must not be lost. A write is on disk when it returns.
#[derive(Debug)]
pub struct Store {
    pub folder: PathBuf,
    sql: Sql,
    /// The cleaned strains, and the last row of them.
    cleaned: RefCell<(i64, Arc<Catalog>)>,
}

impl Store {
    pub fn exists(folder: &Path) -> Result<bool> {
        folder.join(DATABASE).try_exists().map_err(|error| Error::state(folder, error))
    }

    /// Creates what is missing.
    pub fn open(folder: &Path) -> Result<Self> {
        let pragmas = "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
        let sql = Sql::open(folder, DATABASE, pragmas, "PRAGMA journal_mode = WAL", &STEPS)?;
        check_version(sql.version()?, STEPS.len() as i64).map_err(|message| {
            Error::State(format!("{} {message}", folder.join(DATABASE).display()))
        })?;
        Ok(Self { folder: folder.to_owned(), sql, cleaned: RefCell::default() })
    }

    /// Differs after a write by any connection.
    pub fn writes(&self) -> Result<(i64, u64)> {
        let others = self.sql.first("PRAGMA data_version", [], |row| row.get(0))?;
        Ok((others.unwrap_or_default(), self.sql.0.total_changes()))
    }

    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.sql.write(work)
    }

    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.sql.read(work)
    }
}
