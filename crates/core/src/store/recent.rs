//! What the gate remembers from one call to the next, in a database that never waits for the disk.

use std::path::{Path, PathBuf};

use inoculate_harness::{Kind, Loaded};
use serde::{Deserialize, Serialize};

use super::Store;
use super::sql::{Json, Patience, Row, Sql, Sqlite, Value};
use crate::clock::Moment;
use crate::{Digest, Error, Heard, Result};

const DATABASE: &str = "recent.db";
const STEPS: [&str; 3] = [
    include_str!("schemas/recent-1.sql"),
    include_str!("schemas/recent-2.sql"),
    include_str!("schemas/recent-3.sql"),
];
const SHARED_TABLES: [&str; 3] = ["arrivals", "strains", "cases"];
const HEARD_KEPT: i64 = 20_000;
/// Of old conversations that were exposed or heard from a peer.
const DOUBTS_KEPT: i64 = 20_000;
const KEPT_SECONDS: i64 = 7 * 24 * 3600;

#[derive(Debug)]
pub struct Recent {
    pub(super) own: Sql,
    /// Where a fleet keeps conversations and strains.
    pub(super) fleets: Option<Sql>,
    /// This file marks that `own` has conversations to hand over.
    pub(super) kept: PathBuf,
    /// Its file could not be used, so it lacks what other processes know.
    pub(super) is_stand_in: bool,
}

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

/// A call that has begun.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Begun {
    pub started: Moment,
    pub hold: Option<i64>,
    /// The surface files that it was judged on.
    pub files: Vec<crate::HeldFile>,
    /// If the call runs, the owner has said yes to it.
    pub is_granted: bool,
}

impl Recent {
    /// If its file cannot be used, it lasts as long as this process does.
    pub fn beside(store: Option<&Store>, has_folder: bool) -> Result<Self> {
        let on_disk = store.and_then(|store| open(&store.folder).ok());
        Ok(Self {
            is_stand_in: has_folder && on_disk.is_none(),
            own: Sql::Sqlite(on_disk.map_or_else(|| Sqlite::in_memory(&STEPS), Ok)?),
            kept: store.map(|store| store.folder.join("fleet.kept")).unwrap_or_default(),
            fleets: store
                .and_then(Store::postgres)
                .map(|database| Sql::Postgres(database.clone(), Patience::Short)),
        })
    }

    pub(super) fn shared(&self) -> &Sql {
        self.fleets.as_ref().unwrap_or(&self.own)
    }

    pub fn is_damaged(&self) -> bool {
        self.own.first::<String>("PRAGMA quick_check", &[]).ok().flatten().as_deref() != Some("ok")
    }

    pub fn discard(folder: &Path) -> Result<()> {
        std::fs::remove_file(folder.join(DATABASE)).map_err(|error| Error::state(folder, error))
    }

    /// Runs `work` as this machine's only writer.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.own.write("", work)
    }

    /// The folders that agents have woken in.
    pub fn workspaces(&self) -> Result<Vec<PathBuf>> {
        self.own.all("SELECT workspace FROM watches", &[])
    }

    pub fn slots<T: serde::de::DeserializeOwned>(&self, workspace: &Path) -> Result<Option<T>> {
        let found =
            self.own.first("SELECT slots FROM watches WHERE workspace = ?", &[&workspace])?;
        Ok(found.map(|Json(slots)| slots))
    }

    /// Also forgets the workspace's files, and whatever has expired.
    pub fn begin_watch(&self, workspace: &Path, slots: &impl Serialize) -> Result<()> {
        self.own.run("REPLACE INTO watches VALUES (?, ?)", &[&workspace, &Json(slots)])?;
        self.own.run("DELETE FROM files WHERE workspace = ?", &[&workspace])?;
        self.expire_own()
    }

    /// A fleet's rows too, which is a server's chore.
    pub fn expire(&self) -> Result<()> {
        self.expire_own()?;
        let Some(Sql::Postgres(database, _)) = &self.fleets else { return Ok(()) };
        expire_shared(&Sql::Postgres(database.clone(), Patience::Long))
    }

    fn expire_own(&self) -> Result<()> {
        let surplus = "DELETE FROM heard WHERE time < (SELECT time FROM heard ORDER BY time DESC LIMIT 1 OFFSET ?)";
        self.own.run(surplus, &[&HEARD_KEPT])?;
        expire(&self.own, &["calls", "habits", "heard"])?;
        expire_shared(&self.own)
    }

    pub fn set_seen(&self, workspace: &Path, key: &str, seen: &Seen) -> Result<()> {
        let is_standing = seen.role.is_some_and(|(_, loaded)| loaded == Loaded::Always);
        self.own.run(
            "REPLACE INTO files VALUES (?, ?, ?, ?)",
            &[&workspace, &key, &is_standing, &Json(seen)],
        )
    }

    /// What is at `key`, and below it.
    pub fn seen_at(&self, workspace: &Path, key: &str) -> Result<Vec<Seen>> {
        let sql = "SELECT file FROM files WHERE workspace = ?1 AND is_standing IN (0, 1) AND path >= ?2 AND path < ?2 || '0'
                     AND (path = ?2 OR path > ?2 || '/')";
        self.own.all(sql, &[&workspace, &key.trim_end_matches('/')])
    }

    /// With `only_standing`, just the files that load on waking.
    pub fn all_seen(&self, workspace: &Path, only_standing: bool) -> Result<Vec<Seen>> {
        self.own.all(
            "SELECT file FROM files WHERE workspace = ? AND is_standing >= ?",
            &[&workspace, &only_standing],
        )
    }

    pub fn set_heard(&self, key: Digest, heard: &Heard) -> Result<()> {
        self.own.run("REPLACE INTO heard VALUES (?, unixepoch(), ?)", &[&key, &Json(heard)])
    }

    pub fn all_heard(&self) -> Result<Vec<(Digest, Heard)>> {
        let sql =
            "SELECT key, heard FROM (SELECT * FROM heard ORDER BY time DESC LIMIT ?) ORDER BY time";
        let rows: Vec<(Digest, Json<Heard>)> = self.own.all(sql, &[&HEARD_KEPT])?;
        Ok(rows.into_iter().map(|(key, Json(heard))| (key, heard)).collect())
    }

    pub fn call(&self, key: Digest) -> Result<Option<Begun>> {
        // Another release may have begun it, in another form.
        let call: Option<String> =
            self.own.first("SELECT call FROM calls WHERE key = ?", &[&key])?;
        Ok(call.and_then(|call| serde_json::from_str(&call).ok()))
    }

    pub fn remove_call(&self, key: Digest) -> Result<()> {
        self.own.run("DELETE FROM calls WHERE key = ?", &[&key])
    }

    pub fn set_call(&self, key: Digest, call: &Begun) -> Result<()> {
        self.own.run("REPLACE INTO calls VALUES (?, unixepoch(), ?)", &[&key, &Json(call)])
    }
}

fn open(folder: &Path) -> Result<Sqlite> {
    let open = || {
        let pragmas = "PRAGMA synchronous = OFF; PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 65536";
        let database = Sqlite::open(folder, DATABASE, pragmas, "", &STEPS)?;
        if database.version()? == STEPS.len() as i64 {
            Ok(database)
        } else {
            Err(Error::Damaged(String::new()))
        }
    };
    match open() {
        Err(Error::Damaged(_)) => Recent::discard(folder).and_then(|()| open()),
        opened => opened,
    }
}

/// Neither a long pause nor a clock that jumps may end a conversation's doubts.
fn expire_shared(sql: &Sql) -> Result<()> {
    let old = r#"DELETE FROM conversations WHERE time < unixepoch() - ?1 AND (
        context LIKE '%"exposure":null,"peer":null%'
        OR time < (SELECT time FROM conversations WHERE time < unixepoch() - ?1 ORDER BY time DESC LIMIT 1 OFFSET ?2))"#;
    sql.run(old, &[&KEPT_SECONDS, &DOUBTS_KEPT])?;
    expire(sql, &SHARED_TABLES)
}

fn expire(sql: &Sql, tables: &[&str]) -> Result<()> {
    tables.iter().try_for_each(|table| {
        sql.run(&format!("DELETE FROM {table} WHERE time < unixepoch() - ?"), &[&KEPT_SECONDS])
    })
}

impl Row for Seen {
    fn read(values: &[Value]) -> Option<Self> {
        Json::read(values).map(|Json(seen)| seen)
    }
}
