//! Findings as the reports show them.

use inoculate_detect::{Part, Severity, Span};
use inoculate_harness::Problem;

use crate::Rule;
use crate::workspace::Workspace;

/// Something wrong with a file.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// How much it matters.
    pub severity: Severity,
    /// In an audit, relative if it is inside the folder.
    pub path: String,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub help: String,
    /// Where in the file, for a finding about content.
    pub passage: Option<Passage>,
    /// The passage with the rest of its lines, or the setting and its value. It may be a live
    /// virus or hold a key, so show it only on request.
    pub subject: String,
    /// Names this rule, file and subject, for `[[accept]]` in the config. Audits only.
    pub fingerprint: Option<String>,
    /// The reason that the config gives for accepting it.
    pub accepted: Option<String>,
    /// The owner has approved that config.
    pub(crate) is_waived: bool,
}

/// A flagged stretch of text.
#[derive(Clone, Debug)]
pub struct Passage {
    /// Its first character.
    pub start: Position,
    /// Just past its last.
    pub end: Position,
    /// Its bytes in the decoded text.
    pub span: Span,
    /// The pieces that made the finding, in text order.
    pub labels: Vec<Label>,
}

/// One piece of a passage.
#[derive(Clone, Debug)]
pub struct Label {
    /// What the piece does.
    pub part: Part,
    /// Its first character.
    pub start: Position,
    /// Just past its last.
    pub end: Position,
    /// Its text, shortened, with control characters still in it.
    pub excerpt: String,
}

/// A place in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// In the bytes as saved.
    pub offset: usize,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
}

/// Something that stood in the way of a check.
#[derive(Clone, Debug)]
pub struct Trouble {
    /// The file or folder.
    pub path: String,
    /// What happened.
    pub message: String,
    /// Something went unchecked. Otherwise this is only a note.
    pub is_error: bool,
}

impl Trouble {
    pub(crate) fn of(workspace: &Workspace, problem: &Problem) -> Self {
        Self {
            path: workspace.name(&problem.path),
            message: problem.message.clone(),
            is_error: problem.is_error,
        }
    }
}

impl Finding {
    /// A sort key that puts the worst first.
    pub fn rank(&self) -> impl Ord + use<> {
        (std::cmp::Reverse(self.severity), self.rule)
    }

    /// One with the rule's usual message and help.
    pub(crate) fn new(rule: Rule, severity: Severity, path: &str) -> Self {
        Self {
            rule,
            severity,
            path: path.to_owned(),
            message: rule.summary().to_owned(),
            help: rule.help().to_owned(),
            passage: None,
            subject: String::new(),
            fingerprint: None,
            accepted: None,
            is_waived: false,
        }
    }
}
