//! What a machine and the server that it reports to say to each other.

use std::path::PathBuf;

use inoculate_outbreak::Specimen;
use serde::{Deserialize, Serialize};

use crate::ledger::Head;
use crate::{Hold, HoldStatus};

/// What is new on a machine. Holds go by their ids there.
#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    /// Signs the server's copy of the chain, as it will be with `records`.
    pub(super) head: Head,
    #[serde(default)]
    pub(super) records: Vec<String>,
    #[serde(default)]
    pub(super) holds: Vec<ReportedHold>,
    /// Each hold's id, status and repeats.
    #[serde(default)]
    pub(super) statuses: Vec<(i64, HoldStatus, i64)>,
    /// The holds whose decisions it has followed, or could not.
    #[serde(default)]
    pub(super) decided: Vec<i64>,
    /// The revision of the cleaned strains that it has.
    #[serde(default)]
    pub(super) cleaned: i64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ReportedHold {
    pub id: i64,
    pub status: HoldStatus,
    pub hold: Hold,
    /// Each file before and after, with secrets redacted.
    pub files: Vec<(PathBuf, Option<String>, Option<String>)>,
}

/// The server's answer.
#[derive(Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub(super) name: String,
    /// Of its copy of the chain.
    pub(super) head: Option<Head>,
    pub(super) last_hold: i64,
    /// What the owner has decided there, and the machine has not heard.
    pub(super) decisions: Vec<(i64, HoldStatus)>,
    /// With their revision, if the machine has another.
    pub(super) cleaned: Option<(i64, Vec<Specimen>)>,
}

impl Report {
    pub(super) fn empty(head: Head, cleaned: i64) -> Self {
        let (records, holds, statuses, decided) = Default::default();
        Self { head, records, holds, statuses, decided, cleaned }
    }
}
