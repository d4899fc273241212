//! One way to run SQL on either database. Statements are written once, with SQLite's `?` and `?N`.

mod address;
mod link;
mod postgres;
mod sqlite;
mod value;

use std::ops::ControlFlow;
use std::sync::Arc;

use crate::{Error, Result};
pub use address::Address;
pub use link::allow_blocking;
pub use postgres::{Patience, Postgres};
pub use sqlite::Sqlite;
pub use value::{Column, Json, Parameter, Row, Value};

pub type Parameters<'a> = &'a [&'a dyn Parameter];
type Visit<'a> = &'a mut dyn FnMut(&[Value]) -> Result<ControlFlow<()>>;

#[derive(Debug)]
pub enum Sql {
    Sqlite(Sqlite),
    Postgres(Arc<Postgres>, Patience),
}

impl Sql {
    /// Runs `work` as the only writer for `machine`. Its changes are made whole or not at all.
    pub fn write<T>(&self, machine: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        match self {
            Self::Sqlite(database) => database.transact(true, work),
            Self::Postgres(database, _) => database.transact(Some(machine), work),
        }
    }

    /// Runs `work` on one unchanging view.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        match self {
            Self::Sqlite(database) => database.transact(false, work),
            Self::Postgres(database, _) => database.transact(None, work),
        }
    }

    pub fn each(&self, sql: &str, values: Parameters, visit: Visit) -> Result<()> {
        let values = values.iter().map(|value| value.value()).collect::<Result<Vec<_>>>()?;
        match self {
            Self::Sqlite(database) => database.each(sql, &values, visit),
            Self::Postgres(database, patience) => database.each(sql, &values, *patience, visit),
        }
    }

    pub fn run(&self, sql: &str, values: Parameters) -> Result<()> {
        self.each(sql, values, &mut |_| Ok(ControlFlow::Continue(())))
    }

    /// For a statement that gives at most one row.
    pub fn first<T: Row>(&self, sql: &str, values: Parameters) -> Result<Option<T>> {
        self.all(sql, values).map(|mut rows| rows.pop())
    }

    pub fn all<T: Row>(&self, sql: &str, values: Parameters) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, values, &mut |row| {
            rows.push(T::read(row).ok_or_else(|| damaged("a value has the wrong form"))?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(rows)
    }
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Damaged(format!(
        "a database of Inoculate's is damaged ({why}); restore it from a backup, or move the state folder aside and pin again"
    ))
}
