//! What conversations have taken in. While a fleet's database is out of reach, this machine keeps
//! that itself, and hands it over afterwards.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Recent;
use super::sql::{Json, Sql};
use crate::{Digest, Error, Result};

/// A context that is in use is written again after this long, so that it does not expire.
const REFRESHED_SECONDS: i64 = 3600;

/// What has happened in a conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    pub workspace: Option<PathBuf>,
    /// The key of the conversation that delegated to it.
    pub parent: Option<String>,
    /// The record of the `high` replicator that arrived, and where it came from.
    pub exposure: Option<(String, String)>,
    /// The first peer that it heard from.
    pub peer: Option<String>,
    /// The circumstances of its last wake, and what its model was told.
    pub woken: Option<(Digest, Option<String>)>,
    /// Other machines may know more, and cannot be asked.
    #[serde(skip)]
    pub is_partial: bool,
}

impl Recent {
    pub fn context(&self, key: &str) -> Result<Context> {
        let read =
            |sql: &Sql| sql.first("SELECT context FROM conversations WHERE key = ?", &[&key]);
        let (found, is_partial) = self.wherever_possible(read)?;
        Ok(Context { is_partial, ..found.map(|Json(context)| context).unwrap_or_default() })
    }

    /// `change` may be run more than once.
    pub fn change_context(&self, key: &str, change: impl Fn(&mut Context)) -> Result<()> {
        self.wherever_possible(|sql| change_context(sql, key, &change)).map(drop)
    }

    pub fn end_conversation(&self, key: &str) -> Result<()> {
        let end = |sql: &Sql| {
            sql.run("DELETE FROM arrivals WHERE conversation = ?", &[&key])?;
            sql.run("DELETE FROM conversations WHERE key = ?", &[&key])
        };
        self.wherever_possible(end).map(drop)
    }

    pub fn add_arrival(&self, key: &str, source: &str, is_web: bool, hashes: &[u32]) -> Result<()> {
        let bytes: Vec<u8> = hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect();
        self.wherever_possible(|sql| add_arrival(sql, key, source, is_web, &bytes)).map(drop)
    }

    /// Each one's source, whether it is the web, and its fingerprints.
    pub fn arrivals(&self, key: &str) -> Result<Vec<(String, bool, Vec<u32>)>> {
        let read = |sql: &Sql| {
            sql.all("SELECT source, is_web, hashes FROM arrivals WHERE conversation = ?", &[&key])
        };
        let rows: Vec<(String, bool, Vec<u8>)> = self.wherever_possible(read)?.0;
        let hashes =
            |bytes: Vec<u8>| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Ok(rows
            .into_iter()
            .map(|(source, is_web, bytes)| (source, is_web, hashes(bytes)))
            .collect())
    }

    /// Also returns whether it had to make do with this machine's.
    fn wherever_possible<T>(&self, work: impl Fn(&Sql) -> Result<T>) -> Result<(T, bool)> {
        match self.hand_over().and_then(|()| work(self.shared())) {
            Err(Error::Fleet(_)) => Ok((work(&self.own)?, true)),
            done => Ok((done?, false)),
        }
    }

    /// Moves what this machine has kept into the fleet's database, if there is one.
    pub fn hand_over(&self) -> Result<()> {
        let Some(fleets) = &self.fleets else { return Ok(()) };
        while let Some((key, text)) = self
            .own
            .first::<(String, String)>("SELECT key, context FROM conversations LIMIT 1", &[])?
        {
            let kept: Context = serde_json::from_str(&text).unwrap_or_default();
            change_context(fleets, &key, |context| {
                let Context { workspace, parent, exposure, peer, .. } = kept.clone();
                context.workspace = context.workspace.take().or(workspace);
                context.parent = context.parent.take().or(parent);
                context.exposure = context.exposure.take().or(exposure);
                context.peer = context.peer.take().or(peer);
            })?;
            self.own
                .run("DELETE FROM conversations WHERE key = ? AND context = ?", &[&key, &text])?;
        }
        let oldest = "SELECT rowid, conversation, source, is_web, hashes FROM arrivals LIMIT 1";
        while let Some((row, key, source, is_web, bytes)) =
            self.own.first::<(i64, String, String, bool, Vec<u8>)>(oldest, &[])?
        {
            add_arrival(fleets, &key, &source, is_web, &bytes)?;
            self.own.run("DELETE FROM arrivals WHERE rowid = ?", &[&row])?;
        }
        Ok(())
    }
}

/// Writes only over what it read, so that no machine's change is lost, and none holds a lock.
fn change_context(sql: &Sql, key: &str, change: impl Fn(&mut Context)) -> Result<()> {
    loop {
        let read = "SELECT context, unixepoch() - time FROM conversations WHERE key = ?";
        let (text, age): (String, i64) = sql.first(read, &[&key])?.unwrap_or_default();
        let old: Context = serde_json::from_str(&text).unwrap_or_default();
        let mut new = old.clone();
        change(&mut new);
        let write = "INSERT INTO conversations VALUES (?1, unixepoch(), ?2) ON CONFLICT (key)
                     DO UPDATE SET time = unixepoch(), context = ?2 WHERE conversations.context = ?3 RETURNING time";
        if (new == old && age < REFRESHED_SECONDS)
            || sql.first::<i64>(write, &[&key, &Json(&new), &text])?.is_some()
        {
            return Ok(());
        }
    }
}

fn add_arrival(sql: &Sql, key: &str, source: &str, is_web: bool, hashes: &[u8]) -> Result<()> {
    sql.run(
        "INSERT INTO arrivals VALUES (?, unixepoch(), ?, ?, ?)",
        &[&key, &source, &is_web, &hashes],
    )
}
