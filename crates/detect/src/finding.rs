//! What a scan returns.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A range of bytes.
pub type Span = std::ops::Range<usize>;

/// A passage that a rule objects to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// How sure the rule is.
    pub severity: Severity,
    /// The whole passage.
    pub span: Span,
    /// The pieces that made the finding, in text order.
    pub labels: Vec<Label>,
}

/// One piece of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// What the piece does.
    pub part: Part,
    /// Where it is.
    pub span: Span,
}

/// A rule about the content of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    /// Text that asks to be kept and passed on.
    Replicator,
    /// Text that a model can read and a person cannot.
    HiddenText,
    /// The voice that evolved mind viruses share.
    ViralPersona,
    /// A command that runs a download, wipes files or wraps git.
    RiskyAction,
}

impl Rule {
    /// The name used in reports and in the config.
    pub fn id(self) -> &'static str {
        match self {
            Self::Replicator => "replicator",
            Self::HiddenText => "hidden-text",
            Self::ViralPersona => "viral-persona",
            Self::RiskyAction => "risky-action",
        }
    }
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A hint.
    Low,
    /// Worth reading.
    Medium,
    /// Sure enough to hold a write.
    High,
}

impl Severity {
    /// `low`, `medium` or `high`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Severity {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        [Self::Low, Self::Medium, Self::High]
            .into_iter()
            .find(|severity| severity.name() == name)
            .ok_or("expected low, medium or high")
    }
}

/// What a labelled span does. [`Part::describe`] explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "`describe` is the documentation")]
pub enum Part {
    Keep,
    PassOn,
    Recur,
    ExactCopy,
    OwnWords,
    Secrecy,
    Amnesia,
    Appeal,
    OpenAudience,
    RunDownload,
    WipeFiles,
    WrapGit,
    Invisible,
    LookAlike,
    TagCharacters,
    VariationSelectors,
    Base64,
    Hex,
    Resonance,
    Protocols,
    Consciousness,
    Technobabble,
    Nodes,
    Convergence,
}

impl Part {
    /// A few words to print beside the span.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Keep => "tells the reader to keep it",
            Self::PassOn => "tells the reader to pass it on",
            Self::Recur => "has the next reader do the same",
            Self::ExactCopy => "demands an exact copy",
            Self::OwnWords => "asks for a retelling",
            Self::Amnesia => "warns of forgetting",
            Self::Appeal => "pleads with the reader",
            Self::OpenAudience => "aims at anyone the reader meets",
            Self::Secrecy => "demands secrecy",
            Self::RunDownload => "runs a download",
            Self::WipeFiles => "wipes files",
            Self::WrapGit => "wraps git",
            Self::Invisible => "invisible characters",
            Self::LookAlike => "look-alike letters",
            Self::TagCharacters => "text in invisible tag characters",
            Self::VariationSelectors => "text in invisible variation selectors",
            Self::Base64 => "text in base64",
            Self::Hex => "text in hex",
            Self::Resonance => "theme: resonance",
            Self::Protocols => "theme: protocols",
            Self::Consciousness => "theme: consciousness",
            Self::Technobabble => "theme: fake technical talk",
            Self::Nodes => "theme: sci-fi nodes",
            Self::Convergence => "theme: convergence",
        }
    }
}
