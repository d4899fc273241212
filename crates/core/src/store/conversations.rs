//! What conversations have taken in. While a fleet's database is out of reach, this machine keeps
//! that itself, and hands it over afterwards.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Recent;
use super::folder::touch;
use super::sql::{Json, Sql};
use crate::fleet::Membership;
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
    /// Other processes or machines may know more, and cannot be asked.
    #[serde(skip)]
    pub is_partial: bool,
}

/// A text that has reached a conversation.
#[derive(Clone, Debug)]
pub struct Fingerprinted {
    pub source: String,
    pub is_web: bool,
    pub hashes: Vec<u32>,
}

impl Recent {
    pub fn context(&self, key: &str) -> Result<Context> {
        let read =
            |sql: &Sql| sql.first("SELECT context FROM conversations WHERE key = ?", &[&key]);
        let (found, is_partial) = self.wherever_possible(read)?;
        // A process that outlives `fleet join` no longer has the conversations.
        let has_moved = || self.kept.parent().is_some_and(Membership::shares_database);
        let is_partial = is_partial || (self.fleets.is_none() && (self.is_stand_in || has_moved()));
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
        self.fleets.iter().try_for_each(|_| end(&self.own))?;
        self.wherever_possible(end).map(drop)
    }

    /// Only what came from the web bears on a verdict, so the rest stays on this machine.
    pub fn add_arrival(
        &self,
        key: &str,
        Fingerprinted { source, is_web, hashes }: &Fingerprinted,
    ) -> Result<()> {
        let bytes: Vec<u8> = hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect();
        let add = |sql: &Sql| add_arrival(sql, key, source, *is_web, &bytes);
        if *is_web { self.wherever_possible(add).map(drop) } else { add(&self.own) }
    }

    pub fn arrivals(&self, key: &str) -> Result<Vec<Fingerprinted>> {
        let read = |sql: &Sql| {
            sql.all("SELECT source, is_web, hashes FROM arrivals WHERE conversation = ?", &[&key])
        };
        let (mut rows, is_own): (Vec<(String, bool, Vec<u8>)>, _) = self.wherever_possible(read)?;
        if self.fleets.is_some() && !is_own {
            rows.extend(read(&self.own)?);
        }
        let hashes =
            |bytes: Vec<u8>| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Ok(rows
            .into_iter()
            .map(|(source, is_web, bytes)| Fingerprinted { source, is_web, hashes: hashes(bytes) })
            .collect())
    }

    /// Also returns whether it had to make do with this machine's.
    fn wherever_possible<T>(&self, work: impl Fn(&Sql) -> Result<T>) -> Result<(T, bool)> {
        match self.hand_over().and_then(|()| work(self.shared())) {
            Err(Error::Fleet(_)) => {
                let done = work(&self.own)?;
                touch(&self.kept);
                Ok((done, true))
            }
            done => Ok((done?, false)),
        }
    }

    /// Moves what this machine has kept into the fleet's database, if there is one.
    pub fn hand_over(&self) -> Result<()> {
        let Some(fleets) = self.fleets.as_ref().filter(|_| self.kept.exists()) else {
            return Ok(());
        };
        self.move_conversations(fleets)?;
        // Once more, for what another process kept just before the mark went.
        let _ = std::fs::remove_file(&self.kept);
        self.move_conversations(fleets).inspect_err(|_| touch(&self.kept))
    }

    pub(super) fn move_conversations(&self, fleets: &Sql) -> Result<()> {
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
        let oldest = "SELECT rowid, conversation, source, hashes FROM arrivals WHERE is_web AND rowid > ? ORDER BY rowid LIMIT 1";
        let mut done = 0_i64;
        while let Some((row, key, source, bytes)) =
            self.own.first::<(i64, String, String, Vec<u8>)>(oldest, &[&done])?
        {
            add_arrival(fleets, &key, &source, true, &bytes)?;
            done = row;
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
