//! What a tool call would do, whichever harness and tool it comes from.

use std::path::{Path, PathBuf};

/// Replacing everywhere can double a text each time, so it is followed only this far.
const MOST_GROWN_BYTES: usize = 16 << 20;

/// One thing that a call would do. Paths are absolute, with links and `..` left as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Creates or changes a file.
    Write(PathBuf, Edit),
    /// Removes a file, or moves a file or folder away.
    Remove(PathBuf),
    /// Removes a folder and all that is in it.
    Wipe(PathBuf),
    /// Names a path, perhaps only to read it.
    Touch(PathBuf),
    /// Sends a message to someone, who may not be named.
    Send(Option<String>, String),
    /// Hands a task to a subagent, which may not be named.
    Delegate(Option<String>, String),
    /// Gives text to a tool whose job is not known, and which may keep or send it.
    Hand(String),
    /// Leaves a prompt for a later wake.
    Schedule(String),
    /// Adds to memory that is not a file of ours to read, such as rows in a database.
    Remember(String),
    /// Changes skills that the harness keeps for itself.
    ChangeSkills,
    /// Does lasting harm if the agent was talked into it. Holds the rest of a sentence.
    Risky(&'static str),
    /// Runs one of Inoculate's commands for the owner.
    OwnerCommand,
    /// Returns text from the web.
    Fetch,
    /// Has git change the working tree.
    Git,
    /// Is past the limits of size and depth, so some of it was not read.
    Unread,
    /// May do anything, so the surface must be checked afterwards.
    Opaque,
}

impl Effect {
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Write(path, _) | Self::Remove(path) | Self::Wipe(path) | Self::Touch(path) => {
                Some(path)
            }
            _ => None,
        }
    }
}

/// How a file changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// It becomes this.
    Whole(String),
    /// This is added at its end.
    Append(String),
    /// These are applied in order.
    Replace(Vec<Replacement>),
    /// It becomes what another file or folder is, or a link to it.
    CopyOf(PathBuf),
    /// That cannot be told in advance.
    Unknown,
}

/// A search and replace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replacement {
    /// If empty, `new` goes at the end.
    pub old: String,
    /// What takes its place.
    pub new: String,
    /// Everywhere, and not only the first.
    pub all: bool,
}

impl Replacement {
    /// `None` if the text to replace is not there. Harnesses may still find it, by looser rules.
    pub fn apply(&self, text: &str) -> Option<String> {
        if self.old.is_empty() {
            return Some(format!("{text}{}", self.new));
        }
        let as_saved = |part: &str| match text.contains("\r\n") {
            true => part.replace("\r\n", "\n").replace('\n', "\r\n"),
            false => part.to_owned(),
        };
        let count = if self.all { usize::MAX } else { 1 };
        let mut spellings =
            [(as_saved(&self.old), as_saved(&self.new)), (self.old.clone(), self.new.clone())]
                .into_iter();
        spellings
            .find(|(old, _)| text.contains(old))
            .filter(|(old, new)| {
                let growth = new.len().saturating_sub(old.len());
                let more = text.matches(old).take(count).skip(1).count() * growth;
                more == 0 || text.len() + more <= MOST_GROWN_BYTES
            })
            .map(|(old, new)| text.replacen(&old, &new, count))
    }
}
