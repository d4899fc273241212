//! Each file's versions, and the copies of their bytes.

use std::path::{Path, PathBuf};

use inoculate_detect::Document;
use jiff::Timestamp;

use super::Store;
use super::sql::{Column, Row, Value};
use crate::{Digest, Error, Result};

/// Why a version was kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The owner pinned it.
    Approved,
    /// It was found so.
    Seen,
    /// The same, having lost most of its text.
    Shrunk,
    /// Inoculate was about to overwrite it.
    Replaced,
    /// `restore` wrote it.
    Restored,
    /// `init` wrote it.
    Installed,
}

/// A file at one time.
#[derive(Clone, Debug)]
pub struct Version {
    /// From 1, for each file.
    pub number: i64,
    /// RFC 3339.
    pub time: String,
    /// Why it was kept.
    pub cause: Cause,
    /// `None` if the file was absent.
    pub digest: Option<Digest>,
    /// In bytes.
    pub size: i64,
    /// The id of the ledger record that goes with it.
    pub record: Option<String>,
    copy: Option<Digest>,
}

macro_rules! versions_where {
    ($rest:literal) => {
        concat!(
            "SELECT number, time, cause, digest, coalesce(length(bytes), 0), record, copy ",
            "FROM versions LEFT JOIN copies ON hash = copy WHERE path = ?1 ",
            $rest
        )
    };
}

impl Store {
    pub fn versions(&self, path: &Path) -> Result<Vec<Version>> {
        self.sql.all(versions_where!("ORDER BY number"), &[&path])
    }

    pub fn latest(&self, path: &Path) -> Result<Option<Version>> {
        self.sql.first(versions_where!("ORDER BY number DESC LIMIT 1"), &[&path])
    }

    /// The latest approved version, of those with this digest if one is given.
    pub fn approved(&self, path: &Path, digest: Option<Digest>) -> Result<Option<Version>> {
        let sql = versions_where!(
            "AND cause = 'approved' AND (digest = ?2 OR ?2 IS NULL) ORDER BY number DESC LIMIT 1"
        );
        self.sql.first(sql, &[&path, &digest])
    }

    /// The bytes of that version.
    pub fn approved_copy(&self, path: &Path, digest: Option<Digest>) -> Result<Option<Document>> {
        self.copy_of(self.approved(path, digest)?.and_then(|version| version.copy))
    }

    /// The version before a loss that the owner has neither approved nor undone.
    pub fn before_loss(&self, path: &Path) -> Result<Option<Version>> {
        let sql = versions_where!(
            "AND number + 1 = (SELECT min(number) FROM versions WHERE path = ?1 AND cause = 'shrunk' AND number >
               (SELECT coalesce(max(number), 0) FROM versions WHERE path = ?1 AND cause IN ('approved', 'restored')))"
        );
        self.sql.first(sql, &[&path])
    }

    /// Returns the new version's number.
    pub fn add_version(
        &self,
        path: &Path,
        cause: Cause,
        document: Option<&Document>,
        record: Option<&str>,
    ) -> Result<i64> {
        let copy = document.map(|document| self.keep_copy(document)).transpose()?;
        self.is_revising.update(|is_revising| is_revising || cause == Cause::Approved);
        let number = self.latest(path)?.map_or(1, |latest| latest.number + 1);
        let (time, digest) =
            (format!("{:.9}", Timestamp::now()), document.map(Digest::of_document));
        self.sql.run(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)",
            &[&path, &number, &time, &cause.name(), &copy, &digest, &record],
        )?;
        Ok(number)
    }

    /// The same, unless the latest version has these very bytes.
    pub fn keep_version(
        &self,
        path: &Path,
        cause: Cause,
        document: Option<&Document>,
    ) -> Result<i64> {
        let copy = document.map(|document| Digest::of(&[document.bytes()]));
        match self.latest(path)? {
            Some(latest) if latest.copy == copy => Ok(latest.number),
            _ => self.add_version(path, cause, document, None),
        }
    }

    pub fn keep_copy(&self, document: &Document) -> Result<Digest> {
        let hash = Digest::of(&[document.bytes()]);
        self.sql.run(
            "INSERT INTO copies VALUES (?, ?) ON CONFLICT DO NOTHING",
            &[&hash, &document.bytes()],
        )?;
        Ok(hash)
    }

    /// `None` if the file was absent.
    pub fn copy(&self, version: &Version) -> Result<Option<Document>> {
        self.copy_of(version.copy)
    }

    pub fn copy_of(&self, hash: Option<Digest>) -> Result<Option<Document>> {
        hash.map(|hash| self.checked_copy(hash).map(Document::decode)).transpose()
    }

    pub fn version_copy(&self, path: &Path, number: i64) -> Result<Option<Document>> {
        let found: Option<Version> =
            self.sql.first(versions_where!("AND number = ?2"), &[&path, &number])?;
        self.copy_of(found.and_then(|version| version.copy))
    }

    /// The files under a folder that have versions, such as those that `prompt` was given.
    pub fn journalled(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let sql = "SELECT DISTINCT path FROM versions WHERE path > ?1 || '/' AND path < ?1 || '0'";
        self.sql.all(sql, &[&folder])
    }

    /// The folders that have been pinned.
    pub fn workspaces(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT DISTINCT path FROM versions WHERE cause = 'approved' AND path LIKE '%_inoculate.lock'";
        let lockfiles: Vec<PathBuf> = self.sql.all(sql, &[])?;
        Ok(lockfiles.iter().filter_map(|path| Some(path.parent()?.to_owned())).collect())
    }

    pub fn check_copies(&self) -> Result<()> {
        let hashes: Vec<Digest> = self.sql.all(
            "SELECT copy FROM versions WHERE copy IS NOT NULL UNION SELECT hash FROM copies",
            &[],
        )?;
        hashes.into_iter().try_for_each(|hash| self.checked_copy(hash).map(drop))
    }

    fn checked_copy(&self, hash: Digest) -> Result<Vec<u8>> {
        let bytes: Option<Vec<u8>> =
            self.sql.first("SELECT bytes FROM copies WHERE hash = ?", &[&hash])?;
        bytes.filter(|bytes| Digest::of(&[bytes]) == hash).ok_or_else(|| {
            Error::Damaged(format!("the kept copy {hash} is missing or was altered"))
        })
    }
}

impl Row for Version {
    fn read(values: &[Value]) -> Option<Self> {
        let (number, time, cause, digest, size, record, copy) = Row::read(values)?;
        Some(Self { number, time, cause, digest, size, record, copy })
    }
}

impl Cause {
    /// As stored and shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Seen => "seen",
            Self::Shrunk => "shrunk",
            Self::Replaced => "replaced",
            Self::Restored => "restored",
            Self::Installed => "installed",
        }
    }
}

impl Column for Cause {
    fn of(value: &Value) -> Option<Self> {
        let all = [
            Self::Approved,
            Self::Seen,
            Self::Shrunk,
            Self::Replaced,
            Self::Restored,
            Self::Installed,
        ];
        let name = value.text()?;
        all.into_iter().find(|cause| cause.name() == name)
    }
}
