//! What the gate remembers from one call to the next, in a database that never waits for the disk.

use std::path::{Path, PathBuf};

use inoculate_harness::{Kind, Loaded};
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::sql::{Json, Sql};
use crate::{Digest, Error, Heard, Result};

const DATABASE: &str = "recent.db";
const STEPS: [&str; 3] =
    [include_str!("recent.sql"), include_str!("recent-2.sql"), include_str!("recent-3.sql")];
const HEARD_KEPT: i64 = 20_000;
const KEPT_SECONDS: i64 = 7 * 24 * 3600;

#[derive(Debug)]
pub struct Recent(pub(super) Sql);

/// A file or folder as it was last seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub path: PathBuf,
    /// `None` for a folder.
    pub role: Option<(Kind, Loaded)>,
    /// Changes whenever the file does. Empty if it is absent, and `None` if it cannot be trusted to.
    pub stamp: Option<String>,
    /// Its number in the journal.
    pub version: Option<i64>,
}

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
}

/// A call that has begun.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Call {
    pub started: Timestamp,
    pub hold: Option<i64>,
    /// The surface files that it was judged on.
    pub files: Vec<crate::HeldFile>,
    /// If the call runs, the owner has said yes to it.
    pub is_granted: bool,
}

impl Recent {
    pub fn open(folder: &Path) -> Result<Self> {
        let open = || {
            let sql = Sql::open(
                folder,
                DATABASE,
                "PRAGMA synchronous = OFF; PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 65536",
                "",
                &STEPS,
            )?;
            if sql.version()? == STEPS.len() as i64 {
                Ok(Self(sql))
            } else {
                Err(Error::Damaged(String::new()))
            }
        };
        match open() {
            Err(Error::Damaged(_)) => Self::discard(folder).and_then(|()| open()),
            opened => opened,
        }
    }

    pub fn is_damaged(&self) -> bool {
        self.0
            .first("PRAGMA quick_check", [], |row| row.get::<_, String>(0))
            .ok()
            .flatten()
            .as_deref()
            != Some("ok")
    }

    pub fn discard(folder: &Path) -> Result<()> {
        std::fs::remove_file(folder.join(DATABASE)).map_err(|error| Error::state(folder, error))
    }

    /// For when the state folder cannot be used.
    pub fn in_memory() -> Result<Self> {
        let database = Connection::open_in_memory()?;
        database.execute_batch(&STEPS.concat())?;
        Ok(Self(Sql(database)))
    }

    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.write(work)
    }

    pub fn slots<T: serde::de::DeserializeOwned>(&self, workspace: &Path) -> Result<Option<T>> {
        let found = self.0.first(
            "SELECT slots FROM watches WHERE workspace = ?",
            [workspace.to_string_lossy()],
            |row| row.get(0),
        )?;
        Ok(found.map(|Json(slots)| slots))
    }

    /// Also forgets the workspace's files, and whatever has expired.
    pub fn begin_watch(&self, workspace: &Path, slots: &impl Serialize) -> Result<()> {
        self.0.run(
            "REPLACE INTO watches VALUES (?, ?)",
            (workspace.to_string_lossy(), Json(slots)),
        )?;
        self.0.run("DELETE FROM files WHERE workspace = ?", [workspace.to_string_lossy()])?;
        self.expire()
    }

    pub fn expire(&self) -> Result<()> {
        let surplus = "DELETE FROM heard WHERE time < (SELECT time FROM heard ORDER BY time DESC LIMIT 1 OFFSET ?)";
        self.0.run(surplus, [HEARD_KEPT])?;
        ["conversations", "arrivals", "calls", "habits", "strains", "cases", "heard"]
            .iter()
            .try_for_each(|table| {
                self.0.run(
                    &format!("DELETE FROM {table} WHERE time < unixepoch() - ?"),
                    [KEPT_SECONDS],
                )
            })
    }

    pub fn set_seen(&self, workspace: &Path, key: &str, seen: &Seen) -> Result<()> {
        let is_standing = seen.role.is_some_and(|(_, loaded)| loaded == Loaded::Always);
        self.0.run(
            "REPLACE INTO files VALUES (?, ?, ?, ?)",
            (workspace.to_string_lossy(), key, is_standing, Json(seen)),
        )
    }

    /// What is at `key`, and below it.
    pub fn seen_at(&self, workspace: &Path, key: &str) -> Result<Vec<Seen>> {
        let sql = "SELECT file FROM files WHERE workspace = ?1 AND is_standing IN (0, 1) AND path >= ?2 AND path < ?2 || '0'
                     AND (path = ?2 OR path > ?2 || '/')";
        self.0.all(sql, (workspace.to_string_lossy(), key.trim_end_matches('/')), |row| {
            row.get(0).map(|Json(seen)| seen)
        })
    }

    /// With `only_standing`, just the files that load on waking.
    pub fn all_seen(&self, workspace: &Path, only_standing: bool) -> Result<Vec<Seen>> {
        let sql = "SELECT file FROM files WHERE workspace = ? AND is_standing >= ?";
        self.0.all(sql, (workspace.to_string_lossy(), only_standing), |row| {
            row.get(0).map(|Json(seen)| seen)
        })
    }

    pub fn context(&self, key: &str) -> Result<Context> {
        let found =
            self.0.first("SELECT context FROM conversations WHERE key = ?", [key], |row| {
                row.get(0)
            })?;
        Ok(found.map(|Json(context)| context).unwrap_or_default())
    }

    pub fn change_context(&self, key: &str, change: impl FnOnce(&mut Context)) -> Result<()> {
        self.write(|| {
            let mut context = self.context(key)?;
            change(&mut context);
            self.0
                .run("REPLACE INTO conversations VALUES (?, unixepoch(), ?)", (key, Json(&context)))
        })
    }

    pub fn end_conversation(&self, key: &str) -> Result<()> {
        self.0.run("DELETE FROM arrivals WHERE conversation = ?", [key])?;
        self.0.run("DELETE FROM conversations WHERE key = ?", [key])
    }

    pub fn add_arrival(&self, key: &str, source: &str, is_web: bool, hashes: &[u32]) -> Result<()> {
        let bytes: Vec<u8> = hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect();
        self.0.run(
            "INSERT INTO arrivals VALUES (?, unixepoch(), ?, ?, ?)",
            (key, source, is_web, bytes),
        )
    }

    /// Each one's source, whether it is the web, and its fingerprints.
    pub fn arrivals(&self, key: &str) -> Result<Vec<(String, bool, Vec<u32>)>> {
        self.0.all(
            "SELECT source, is_web, hashes FROM arrivals WHERE conversation = ?",
            [key],
            |row| {
                let bytes: Vec<u8> = row.get(2)?;
                Ok((
                    row.get(0)?,
                    row.get(1)?,
                    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
                ))
            },
        )
    }

    pub fn set_heard(&self, key: Digest, heard: &Heard) -> Result<()> {
        self.0.run("REPLACE INTO heard VALUES (?, unixepoch(), ?)", (key, Json(heard)))
    }

    pub fn all_heard(&self) -> Result<Vec<(Digest, Heard)>> {
        let sql =
            "SELECT key, heard FROM (SELECT * FROM heard ORDER BY time DESC LIMIT ?) ORDER BY time";
        self.0.all(sql, [HEARD_KEPT], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))
    }

    pub fn call(&self, key: Digest) -> Result<Option<Call>> {
        Ok(self
            .0
            .first("SELECT call FROM calls WHERE key = ?", [key], |row| row.get(0))?
            .map(|Json(call)| call))
    }

    pub fn set_call(&self, key: Digest, call: &Call) -> Result<()> {
        self.0.run("REPLACE INTO calls VALUES (?, unixepoch(), ?)", (key, Json(call)))
    }
}
