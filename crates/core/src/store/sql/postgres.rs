//! A fleet's database, as one machine sees it. It connects when needed, and again after a failure.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_postgres::error::SqlState;

use super::link::{Fault, Link, describe};
use super::{Address, Value, Visit};
use crate::error::check_version;
use crate::store::folder::{age, touch};
use crate::{Digest, Error, Result};

const SCHEMA: &str = include_str!("../schemas/postgres-1.sql");
const VERSION: i64 = 1;
/// After a silence, no process on this machine waits for the database again for this long.
const REST: Duration = Duration::from_secs(5);
const SILENT_FILE: &str = "fleet.silent";

/// How long to wait for an answer.
#[derive(Clone, Copy, Debug)]
pub enum Patience {
    /// For what every event asks, so that an outage holds little up.
    Short,
    Long,
}

#[derive(Debug)]
pub struct Postgres {
    address: Address,
    /// Sets each new connection up.
    greeting: String,
    silent: PathBuf,
    line: Mutex<Line>,
}

#[derive(Debug, Default)]
struct Line {
    link: Option<Link>,
    /// If so, a new connection would carry on outside the transaction.
    in_transaction: bool,
}

/// Ends a transaction that was not committed, even after a panic.
struct Unfinished<'a>(&'a Postgres);

impl Postgres {
    /// `machine` is its chain's name, which is hex.
    pub fn new(address: Address, machine: &str, folder: &Path) -> Self {
        let greeting = format!(
            "SET search_path = \"{}\"; SET inoculate.machine = '{machine}'; SET synchronous_commit = off; SET jit = off;
             SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '60s';",
            address.schema
        );
        Self { address, greeting, silent: folder.join(SILENT_FILE), line: Mutex::default() }
    }

    /// Another connection, which hears [`Postgres::notifications`].
    pub fn listening(&self) -> Self {
        let greeting = format!("{} LISTEN \"{}\";", self.greeting, self.address.schema);
        Self {
            greeting,
            address: self.address.clone(),
            silent: self.silent.clone(),
            line: Mutex::default(),
        }
    }

    /// All that were announced before the last statement began.
    pub fn notifications(&self) -> Vec<String> {
        self.line().link.iter().flat_map(|link| link.notifications.try_iter()).collect()
    }

    /// Makes the tables, unless another machine has.
    pub fn create(&self) -> Result<()> {
        let (schema, patience) = (&self.address.schema, Patience::Long.duration());
        let create = || {
            let mut link = Link::open(&self.address, patience)?;
            let begin = format!(
                "{} BEGIN; SELECT pg_advisory_xact_lock({});",
                self.greeting,
                lock_key(schema)
            );
            // Its user may own the schema, and not be allowed to make one.
            if link
                .batch(&format!("{begin} SELECT coalesce(current_schema(), '')"), patience)?
                .as_ref()
                != Some(schema)
            {
                link.batch(&format!("CREATE SCHEMA \"{schema}\""), patience)?;
            }
            if link.batch("SELECT to_regclass('format') IS NULL", patience)?.as_deref() == Some("t")
            {
                link.batch(SCHEMA, patience)?;
            }
            link.batch("COMMIT", patience)
        };
        create().map_err(explain)?;
        let _ = std::fs::remove_file(&self.silent);
        Ok(())
    }

    /// With `writer`, waits for that machine's other writers, and at the end for the disk.
    pub(super) fn transact<T>(
        &self,
        writer: Option<&str>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let begin = match writer {
            Some(_) => "BEGIN; SET LOCAL synchronous_commit = on",
            None => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        };
        self.on_link(|link| link.batch(begin, Patience::Short.duration()))?;
        self.line().in_transaction = true;
        let unfinished = Unfinished(self);
        if let Some(machine) = writer {
            let key = [Value::Integer(lock_key(&format!("{} {machine}", self.address.schema)))];
            self.on_link(|link| {
                link.query("SELECT pg_advisory_xact_lock(?)", &key, Patience::Long.duration())
            })?;
        }
        let result = work()?;
        self.on_link(|link| link.batch("COMMIT", Patience::Long.duration()))?;
        self.line().in_transaction = false;
        drop(unfinished);
        Ok(result)
    }

    pub(super) fn each(
        &self,
        sql: &str,
        values: &[Value],
        patience: Patience,
        visit: Visit,
    ) -> Result<()> {
        for row in self.on_link(|link| link.query(sql, values, patience.duration()))? {
            let values =
                (0..row.len()).map(|column| row.try_get(column)).collect::<Result<Vec<_>, _>>();
            if visit(&values.map_err(super::damaged)?)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Any failure costs the connection, and so rolls back.
    fn on_link<T>(&self, work: impl Fn(&mut Link) -> Result<T, Fault>) -> Result<T> {
        let line = &mut *self.line();
        let attempt = |mut link: Link| work(&mut link).map(|done| (done, link));
        let outcome = match line.link.take().map(attempt) {
            None if line.in_transaction => return Err(unusable("the connection was lost")),
            None => self.connect().and_then(attempt),
            // It may have been closed long ago, by a restart.
            Some(Err(Fault::Database(error))) if !line.in_transaction && is_lost(&error) => {
                self.connect().and_then(attempt)
            }
            Some(outcome) => outcome,
        };
        if let Err(Fault::Silence) = outcome {
            touch(&self.silent);
        }
        let (done, link) = outcome.map_err(explain)?;
        line.link = Some(link);
        Ok(done)
    }

    fn connect(&self) -> Result<Link, Fault> {
        let (silence, patience) = (age(&self.silent), Patience::Short.duration());
        match silence {
            Some(age) if age < REST => return Err(Fault::Setup(explain(Fault::Silence))),
            // One caller finds out, and the others go on.
            Some(_) => touch(&self.silent),
            None => {}
        }
        let greet = |mut link: Link| {
            let version =
                link.batch(&format!("{} SELECT version FROM format", self.greeting), patience)?;
            check_version(version.and_then(|version| version.parse().ok()).unwrap_or(0), VERSION)
                .map_err(|why| Fault::Setup(Error::Fleet(format!("the fleet's database {why}"))))?;
            Ok(link)
        };
        let link = Link::open(&self.address, patience).and_then(greet);
        if silence.is_some() && !matches!(link, Err(Fault::Silence)) {
            let _ = std::fs::remove_file(&self.silent);
        }
        link
    }

    fn line(&self) -> MutexGuard<'_, Line> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        let mut line = self.0.line();
        if line.in_transaction {
            *line = Line::default();
        }
    }
}

impl Patience {
    fn duration(self) -> Duration {
        Duration::from_secs(match self {
            Self::Short => 2,
            Self::Long => 20,
        })
    }
}

fn lock_key(name: &str) -> i64 {
    i64::from_le_bytes(Digest::of(&[name.as_bytes()]).0.as_chunks().0[0]) & i64::MAX
}

fn is_lost(error: &tokio_postgres::Error) -> bool {
    error.code().is_none_or(|code| code.code().starts_with("57P"))
}

fn explain(fault: Fault) -> Error {
    match fault {
        Fault::Silence => unusable("it does not answer; check its server"),
        Fault::Database(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => {
            super::damaged(describe(&error))
        }
        Fault::Database(error) => {
            let why = describe(&error);
            let advice = match error.code() {
                Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                    "; its user needs CREATE on the database, or to own the schema"
                }
                None if why.contains("UnknownIssuer") => {
                    "; `sslrootcert` in the URL names a certificate to trust"
                }
                None if why.contains("TLS") => "; `sslmode=disable` in the URL does without TLS",
                _ => "; check its server, or give another URL with `inoculate fleet join`",
            };
            unusable(&(why + advice))
        }
        Fault::Setup(error) => error,
    }
}

fn unusable(why: &str) -> Error {
    Error::Fleet(format!("the fleet's database cannot be used: {why}"))
}
