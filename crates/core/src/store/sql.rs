//! A private SQLite database that many processes share.

use std::fs::{self, File, OpenOptions};
use std::path::Path;
use std::time::Duration;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, ToSql};
use rusqlite::{Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Digest, Error, Result};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub struct Sql(pub(super) Connection);

/// A value in a column of JSON text.
pub struct Json<T>(pub T);

impl Sql {
    /// Runs `pragmas` each time, and `first_pragmas` before any of `steps`, each of which takes
    /// the database to the next version.
    pub fn open(
        folder: &Path,
        name: &str,
        pragmas: &str,
        first_pragmas: &str,
        steps: &[&str],
    ) -> Result<Self> {
        let path = folder.join(name);
        if !path.exists() {
            let _alone = lock(folder, "setup")?;
            // SQLite gives its side files this file's mode. It must not be opened here once it
            // exists, because closing it would drop the locks that SQLite holds.
            if !path.exists() {
                private()
                    .create_new(true)
                    .open(&path)
                    .map_err(|error| Error::state(&path, error))?;
            }
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let sql = Self(Connection::open_with_flags(&path, flags)?);
        sql.0.busy_timeout(PATIENCE)?;
        sql.0.execute_batch(pragmas)?;
        let version = steps.len() as i64;
        if sql.version()? < version {
            let _alone = lock(folder, "setup")?;
            if let Some(left) = steps.get(sql.version()? as usize..).filter(|left| !left.is_empty())
            {
                let steps = left.concat();
                sql.0.execute_batch(&format!("{first_pragmas}; BEGIN IMMEDIATE; {steps} PRAGMA user_version = {version}; COMMIT"))?;
            }
        }
        Ok(sql)
    }

    pub fn version(&self) -> Result<i64> {
        Ok(self.0.pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    /// Runs `work` as the only writer. Its changes are made whole or not at all.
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
        let transaction = Transaction::new_unchecked(&self.0, behavior)?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    pub fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.0.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    pub fn first<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(values, read).optional()?)
    }

    pub fn all<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        Ok(self.0.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }
}

/// Keeps other processes from doing `job`, until the file is dropped.
pub fn lock(folder: &Path, job: &str) -> Result<File> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let file = builder
        .recursive(true)
        .create(folder)
        .and_then(|()| private().create(true).open(folder.join(format!("{job}.lock"))));
    file.and_then(|file| file.lock().map(|()| file)).map_err(|error| Error::state(folder, error))
}

/// Opens a file that only its owner can read.
pub fn private() -> OpenOptions {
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
            Self::State(format!("{error}"))
        } else {
            Self::Damaged(format!(
                "a database in the state folder is damaged ({error}); restore it from a backup, or move the folder aside and pin again"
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

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        text.to_sql(assign)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}
