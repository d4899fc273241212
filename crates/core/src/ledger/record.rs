//! What the ledger holds.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Digest, redact};

/// What was decided, and from what.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    /// What it is about, such as `drift` or `pin`.
    pub kind: String,
    /// What came of it, such as `warn` or `deny`.
    pub outcome: String,
    /// Why.
    pub reason: String,
    /// `None` for the owner's commands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The conversation, as its harness names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// Where its input came from.
    pub provenance: Provenance,
    /// Flagged text, whole. It is live, so show it only on request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}

/// Where a decision's input came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// A file, a sender or a tool.
    pub source: String,
    /// Of the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_hash: Option<Digest>,
    /// The ids of the records that led to this one.
    pub causes: Vec<String>,
}

/// A decision with its place in the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// `CHAIN:NUMBER`
    pub id: String,
    /// By the writer's clock.
    pub time: Timestamp,
    /// What was decided.
    #[serde(flatten)]
    pub decision: Decision,
    /// Of this record and, through the one before, of its whole chain. It is not part of what
    /// is hashed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<Digest>,
}

impl Decision {
    pub(super) fn redacted(mut self) -> Self {
        let optional =
            [&mut self.agent, &mut self.session, &mut self.workspace, &mut self.evidence];
        let required =
            [&mut self.kind, &mut self.outcome, &mut self.reason, &mut self.provenance.source];
        for text in optional.into_iter().flatten().chain(required) {
            *text = redact(text).into_owned();
        }
        self
    }
}
