//! Passing word between a fleet's servers. It goes through the database, and is not stored.

use std::sync::Arc;

use super::Store;
use super::sql::{Patience, Postgres, Sql};
use crate::Result;

/// PostgreSQL's limit for one notification, less room for the sender.
const MOST_BYTES: usize = 7900;

/// One server's line to the others.
#[derive(Debug)]
pub struct News {
    database: Arc<Postgres>,
    /// Starts what this one says, which comes back to it too.
    sender: String,
}

impl Store {
    /// `None` if the store is not shared.
    pub fn news(&self) -> Option<News> {
        let sender = format!("{:016x}\n", getrandom::u64().unwrap_or_default());
        Some(News { database: self.postgres()?.listening().into(), sender })
    }
}

impl News {
    /// Tells the others these lines, leaving out any of about 8 KB or more. Returns the lines that
    /// they had told by the time of this call.
    pub fn exchange(&self, lines: &[String]) -> Result<Vec<String>> {
        let mut batches: Vec<String> = Vec::new();
        for line in lines.iter().filter(|line| line.len() < MOST_BYTES) {
            match batches.last_mut().filter(|batch| batch.len() + line.len() < MOST_BYTES) {
                Some(batch) => batch.extend(["\n", line]),
                None => batches.push(format!("{}{line}", self.sender)),
            }
        }
        let sql = Sql::Postgres(self.database.clone(), Patience::Short);
        batches
            .iter()
            .try_for_each(|batch| sql.run("SELECT pg_notify(current_schema(), ?)", &[batch]))?;
        if batches.is_empty() {
            sql.run("SELECT", &[])?;
        }
        let heard = self.database.notifications();
        let others = heard.iter().filter(|batch| !batch.starts_with(&self.sender));
        Ok(others.flat_map(|batch| batch.lines().skip(1)).map(str::to_owned).collect())
    }
}
