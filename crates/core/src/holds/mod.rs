//! Actions that were not carried out, kept whole for the owner.

mod elsewhere;
mod review;
mod texts;

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Digest;
pub use review::Approved;
pub(crate) use review::settle;
pub use texts::ApprovedWrite;

/// A held action or a parked note.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hold {
    /// Its number.
    #[serde(skip)]
    pub id: i64,
    /// What has become of it.
    #[serde(skip)]
    pub status: HoldStatus,
    /// How often the agent has tried again.
    #[serde(skip)]
    pub repeats: i64,
    /// When it was first tried.
    pub time: Timestamp,
    /// Where.
    pub workspace: PathBuf,
    /// By whom.
    pub agent: String,
    /// Why it was held.
    pub reason: String,
    /// What the conversation had taken in, where that may be the text's origin.
    pub sources: Vec<String>,
    /// The id of its ledger record.
    pub record: String,
    /// The command, message or tool arguments. It may be live.
    pub call: String,
    /// For a parked note, the text to be added to the first of `files`.
    pub note: Option<String>,
    /// The surface files that it would change.
    pub files: Vec<HeldFile>,
    /// Approving writes `files`. Otherwise it lets the same call through once.
    pub is_write: bool,
    /// The name of the machine that it is from, if that is another.
    #[serde(skip)]
    pub machine: Option<String>,
    /// That machine has a store of its own, and this is a copy to be shown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reported: bool,
}

impl Hold {
    /// The name of the text that it would change, if that is not a file.
    pub fn text_name(&self) -> Option<&str> {
        crate::workspace::text_name(&self.files.first()?.path)
    }

    /// Whether approving here writes its files. Otherwise it permits the change.
    fn is_within_reach(&self) -> bool {
        self.is_write && self.text_name().is_none() && self.machine.is_none()
    }

    /// Whether a call on this machine can be the same action. One path is another file on each.
    pub(crate) fn applies_here(&self) -> bool {
        self.machine.is_none() || self.files.is_empty() || self.text_name().is_some()
    }

    /// That of the machine that it is from.
    pub(crate) fn chain(&self) -> &str {
        self.record.split(':').next().unwrap_or_default()
    }
}

/// One file of a hold. The hashes name copies in the state folder; `None` stands for no file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldFile {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// As it was.
    pub before: Option<Digest>,
    /// As it would be, if `is_foreseen`.
    pub after: Option<Digest>,
    /// The result could be told in advance.
    pub is_foreseen: bool,
}

/// Where a hold stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HoldStatus {
    /// The owner has not decided.
    #[default]
    Waiting,
    /// The same call may go through once, or its machine or program is yet to carry it out.
    Permitted,
    /// It was carried out.
    Approved,
    /// The owner said no. It is still kept.
    Rejected,
}

impl HoldStatus {
    pub(crate) const ALL: [Self; 4] =
        [Self::Waiting, Self::Permitted, Self::Approved, Self::Rejected];

    /// As stored and shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Permitted => "permitted",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
        }
    }
}
