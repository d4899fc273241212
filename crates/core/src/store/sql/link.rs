//! One connection to PostgreSQL, driven by the thread that waits for it.

use std::cell::Cell;
use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use bytes::BytesMut;
use tokio::runtime::{Builder, Handle};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{AsyncMessage, Client, Row, SimpleQueryMessage, Statement};

use super::{Address, Value};

type Converted<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

thread_local! {
    static MAY_BLOCK: Cell<bool> = const { Cell::new(false) };
}

#[derive(Debug)]
pub struct Link {
    client: Client,
    statements: HashMap<String, Statement>,
    /// What other connections have announced.
    pub notifications: Receiver<String>,
    runtime: Runtime,
}

pub enum Fault {
    /// No answer came in time.
    Silence,
    Database(tokio_postgres::Error),
    Setup(crate::Error),
}

#[derive(Debug)]
struct Runtime(Option<tokio::runtime::Runtime>);

/// Says that this thread of a Tokio runtime runs no async code, which saves starting another for
/// each query to a fleet's database.
pub fn allow_blocking() {
    MAY_BLOCK.set(true);
}

impl Link {
    pub fn open(address: &Address, patience: Duration) -> Result<Self, Fault> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = Runtime(Some(
            runtime.map_err(|error| Fault::Setup(crate::Error::Fleet(error.to_string())))?,
        ));
        let (tls, (sender, notifications)) = (address.tls().map_err(Fault::Setup)?, channel());
        let client = runtime.wait(patience, async {
            let (client, mut connection) = address.config.connect(tls).await?;
            tokio::spawn(async move {
                while let Some(Ok(message)) =
                    poll_fn(|context| connection.poll_message(context)).await
                {
                    if let AsyncMessage::Notification(notification) = message {
                        let _ = sender.send(notification.payload().to_owned());
                    }
                }
            });
            Ok(client)
        })?;
        Ok(Self { client, statements: HashMap::new(), notifications, runtime })
    }

    /// Runs several statements, and returns the last value that they give.
    pub fn batch(&mut self, sql: &str, patience: Duration) -> Result<Option<String>, Fault> {
        let messages = self.runtime.wait(patience, self.client.simple_query(sql))?;
        Ok(messages.iter().rev().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => Some(row.get(0)?.to_owned()),
            _ => None,
        }))
    }

    pub fn query(
        &mut self,
        sql: &str,
        values: &[Value],
        patience: Duration,
    ) -> Result<Vec<Row>, Fault> {
        let values: Vec<&(dyn ToSql + Sync)> = values.iter().map(|value| value as _).collect();
        self.runtime.wait(patience, async {
            if !self.statements.contains_key(sql) {
                self.statements.insert(sql.to_owned(), self.client.prepare(&numbered(sql)).await?);
            }
            self.client.query(&self.statements[sql], &values).await
        })
    }
}

impl Runtime {
    fn wait<T: Send>(
        &self,
        patience: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>> + Send,
    ) -> Result<T, Fault> {
        let wait =
            || self.0.as_ref()?.block_on(async { tokio::time::timeout(patience, work).await.ok() });
        // Tokio panics if one runtime is driven from a task of another.
        let done = if MAY_BLOCK.get() || Handle::try_current().is_err() {
            wait()
        } else {
            std::thread::scope(|scope| scope.spawn(wait).join().ok().flatten())
        };
        done.ok_or(Fault::Silence)?.map_err(Fault::Database)
    }
}

impl Drop for Runtime {
    /// Dropping it would wait for a stuck name look-up.
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}

/// With its causes, which say what happened. None of them holds the password.
pub fn describe(error: &tokio_postgres::Error) -> String {
    let causes =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    error.as_db_error().map_or_else(
        || causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
        |error| error.message().to_owned(),
    )
}

/// `?` and `?N` become `$N`. No statement has a question mark in a string.
fn numbered(sql: &str) -> String {
    let piece = |(at, piece): (usize, &str)| match at {
        0 => piece.to_owned(),
        _ if piece.starts_with(|next: char| next.is_ascii_digit()) => format!("${piece}"),
        _ => format!("${at}{piece}"),
    };
    sql.split('?').enumerate().map(piece).collect()
}

impl ToSql for Value<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) if *kind == Type::INT4 => {
                i32::try_from(*number)?.to_sql(kind, out)
            }
            Self::Integer(number) => number.to_sql_checked(kind, out),
            // Its text cannot hold NUL. JSON has that escaped, so only names are changed.
            Self::Text(text) if text.contains('\0') => {
                text.replace('\0', "\u{fffd}").to_sql_checked(kind, out)
            }
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Converted<Self> {
        Ok(match *kind {
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::INT4 => Self::Integer(i32::from_sql(kind, raw)?.into()),
            Type::TEXT => Self::Text(str::from_utf8(raw)?.into()),
            _ => Self::Bytes(raw.into()),
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
