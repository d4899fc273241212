//! The state folder and its SQLite database. All SQL is in this folder; docs/ledger.md describes
//! what is stored.

mod journal;
mod local_pins;
mod records;
mod standing;

use std::fs::{self, File, OpenOptions};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, ToSql};
use rusqlite::{Transaction, TransactionBehavior};

use crate::error::check_version;
use crate::{Digest, Error, Result};
pub use journal::{Cause, Version};

const DATABASE: &str = "state.db";
const VERSION: i64 = 1;
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Store {
    pub folder: PathBuf,
    database: Connection,
}

impl Store {
    pub fn exists(folder: &Path) -> Result<bool> {
        folder.join(DATABASE).try_exists().map_err(|error| Error::state(folder, error))
    }

    /// Creates what is missing.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(DATABASE);
        if !Self::exists(folder)? {
            let _alone = lock(folder)?;
            // SQLite gives its side files this file's mode. It must not be opened here once it
            // exists, because closing it would drop the locks that SQLite holds.
            if !Self::exists(folder)? {
                private()
                    .create_new(true)
                    .open(&path)
                    .map_err(|error| Error::state(&path, error))?;
            }
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let store = Self {
            folder: folder.to_owned(),
            database: Connection::open_with_flags(&path, flags)?,
        };
        store.database.busy_timeout(PATIENCE)?;
        store.database.execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")?;
        if store.version()? == 0 {
            let _alone = lock(folder)?;
            if store.version()? == 0 {
                let schema = include_str!("schema.sql");
                store.database.execute_batch(&format!(
                    "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema} PRAGMA user_version = {VERSION}; COMMIT"
                ))?;
            }
        }
        check_version(store.version()?, VERSION)
            .map_err(|message| Error::State(format!("{} {message}", path.display())))?;
        Ok(store)
    }

    fn version(&self) -> Result<i64> {
        Ok(self.database.pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    /// Runs `work` as the only writer. Its changes are on disk, whole, when this returns.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    /// Runs `work` on one unchanging view.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let transaction = Transaction::new_unchecked(&self.database, behavior)?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.database.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    fn first<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.database.prepare_cached(sql)?.query_row(values, read).optional()?)
    }

    fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        Ok(self.database.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }
}

/// Keeps other processes from setting the folder up, until the file is dropped.
pub fn lock(folder: &Path) -> Result<File> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let file = builder
        .recursive(true)
        .create(folder)
        .and_then(|()| private().create(true).open(folder.join("setup.lock")));
    file.and_then(|file| file.lock().map(|()| file)).map_err(|error| Error::state(folder, error))
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        // Anything else means that the tables or their values are not what was written.
        let is_unavailable = error.sqlite_error_code().is_some_and(|code| {
            !matches!(
                code,
                ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown
            )
        });
        if is_unavailable {
            Self::State(format!("{DATABASE}: {error}"))
        } else {
            Self::Damaged(format!(
                "{DATABASE} in the state folder is damaged ({error}); restore it from a backup, or move the folder aside and pin again"
            ))
        }
    }
}

impl ToSql for Digest {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(assign)
    }
}

impl FromSql for Digest {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        FromSql::column_result(value).map(Self)
    }
}
