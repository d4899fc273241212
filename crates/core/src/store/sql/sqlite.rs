//! A private SQLite database that many processes share.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{
    Connection, ErrorCode, OpenFlags, ToSql, Transaction, TransactionBehavior, params_from_iter,
};

use super::{Value, Visit};
use crate::store::{lock, private};
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub struct Sqlite(Connection);

impl Sqlite {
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

    pub fn in_memory(steps: &[&str]) -> Result<Self> {
        let database = Connection::open_in_memory()?;
        database.execute_batch(&steps.concat())?;
        Ok(Self(database))
    }

    /// Differs after a write by any connection.
    pub fn writes(&self) -> Result<(i64, i64)> {
        let others =
            self.0.prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))?;
        Ok((others, self.0.total_changes() as i64))
    }

    pub(super) fn transact<T>(&self, writes: bool, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let behavior =
            if writes { TransactionBehavior::Immediate } else { TransactionBehavior::Deferred };
        let transaction = Transaction::new_unchecked(&self.0, behavior)?;
        let result = work()?;
        transaction.commit()?;
        Ok(result)
    }

    pub(super) fn each(&self, sql: &str, values: &[Value], visit: Visit) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql)?;
        let (columns, mut rows) =
            (statement.column_count(), statement.query(params_from_iter(values))?);
        while let Some(row) = rows.next()? {
            let values = (0..columns).map(|column| row.get_ref(column).map(value));
            if visit(&values.collect::<Result<Vec<_>, _>>()?)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn value(stored: ValueRef) -> Value {
    match stored {
        ValueRef::Null | ValueRef::Real(_) => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Text(bytes) => str::from_utf8(bytes)
            .map_or(Value::Bytes(bytes.into()), |text| Value::Text(text.into())),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => None::<i64>.to_sql(assign),
            Self::Integer(number) => number.to_sql(assign),
            Self::Text(text) => text.to_sql(assign),
            Self::Bytes(bytes) => bytes.to_sql(assign),
        }
    }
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
        if error.sqlite_extended_error_code() == Some(rusqlite::ffi::SQLITE_CONSTRAINT_TRIGGER) {
            Self::Fleet(error.to_string())
        } else if is_unavailable {
            Self::State(format!("{error}; check its disk's free space and its permissions"))
        } else {
            super::damaged(error)
        }
    }
}
