//! The state folder, and its SQLite databases or a fleet's PostgreSQL. All SQL is in this folder;
//! docs/ledger.md describes what is stored.

mod conversations;
pub mod folder;
mod holds;
mod journal;
mod local_pins;
mod machines;
mod moving;
mod news;
mod prompts;
mod recent;
mod records;
mod sql;
mod standing;
mod strains;
mod tokens;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use inoculate_outbreak::Catalog;

use crate::error::check_version;
use crate::fleet::Membership;
use crate::ledger::own_chain;
use crate::{Error, Result};
pub use conversations::{Context, Fingerprinted};
pub use folder::{lock, private};
pub use journal::{Cause, Version};
pub use machines::{Member, Reported};
pub use news::News;
pub use recent::{Begun, Recent, Seen};
pub use records::Stored;
pub use sql::allow_blocking;
use sql::{Address, Patience, Postgres, Sql, Sqlite};

pub const DATABASE: &str = "state.db";
/// A fleet's machines go by a revision for this long. Whoever changes it waits as long before
/// returning, so that no later event is judged by the old one.
pub const LEASE: Duration = Duration::from_millis(20);
const STEPS: [&str; 3] = [
    include_str!("schemas/state-1.sql"),
    include_str!("schemas/state-2.sql"),
    include_str!("schemas/state-3.sql"),
];

/// What must not be lost. A write is on disk when it returns.
#[derive(Debug)]
pub struct Store {
    pub folder: PathBuf,
    sql: Sql,
    /// In a fleet's database, this machine's chain. Otherwise empty.
    machine: String,
    /// The cleaned strains, and the last row of them.
    cleaned: RefCell<(i64, Arc<Catalog>)>,
    /// The write that is under way changes the revision.
    is_revising: Cell<bool>,
}

impl Store {
    pub fn exists(folder: &Path) -> Result<bool> {
        let exists =
            folder.join(DATABASE).try_exists().map_err(|error| Error::state(folder, error))?;
        Ok(exists || Membership::exists(folder))
    }

    /// Creates what is missing. A fleet's database is not asked anything yet.
    pub fn open(folder: &Path) -> Result<Self> {
        match Membership::read(folder)?.and_then(|membership| membership.database) {
            Some(url) => Self::at(&url, folder),
            None => Self::local(folder),
        }
    }

    pub fn local(folder: &Path) -> Result<Self> {
        let pragmas = "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
        let database =
            Sqlite::open(folder, DATABASE, pragmas, "PRAGMA journal_mode = WAL", &STEPS)?;
        check_version(database.version()?, STEPS.len() as i64).map_err(|message| {
            Error::State(format!("{} {message}", folder.join(DATABASE).display()))
        })?;
        Ok(Self::of(Sql::Sqlite(database), String::new(), folder))
    }

    pub fn at(url: &str, folder: &Path) -> Result<Self> {
        let (address, machine) = (Address::parse(url)?, own_chain(folder)?);
        let database = Postgres::new(address, &machine, folder);
        Ok(Self::of(Sql::Postgres(database.into(), Patience::Long), machine, folder))
    }

    fn of(sql: Sql, machine: String, folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            sql,
            machine,
            cleaned: RefCell::default(),
            is_revising: Cell::default(),
        }
    }

    /// Whether other machines use it too.
    pub fn is_shared(&self) -> bool {
        self.postgres().is_some()
    }

    fn postgres(&self) -> Option<&Arc<Postgres>> {
        if let Sql::Postgres(database, _) = &self.sql { Some(database) } else { None }
    }

    /// Differs after any approval on this machine, and after any `clean`.
    pub fn revision(&self) -> Result<(i64, i64)> {
        match &self.sql {
            Sql::Sqlite(database) => database.writes(),
            Sql::Postgres(database, _) => {
                let sql =
                    "SELECT (SELECT coalesce(max(rowid), 0) FROM cleaned), coalesce(max(rowid), 0)
                           FROM all_versions WHERE machine = ? AND cause = 'approved'";
                Ok(Sql::Postgres(database.clone(), Patience::Short)
                    .first(sql, &[&self.machine])?
                    .unwrap_or_default())
            }
        }
    }

    /// Runs `work` as this machine's only writer. Its changes are made whole or not at all.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.write_for(&self.machine, work)
    }

    pub fn write_for<T>(&self, chain: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let done = self.sql.write(chain, work);
        if self.is_revising.take() && self.is_shared() {
            std::thread::sleep(LEASE);
        }
        done
    }

    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.sql.read(work)
    }
}
