//! Why a call did not do its job.

use std::fmt::Display;
use std::path::Path;

/// The result of most calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message says what went wrong and what to do next.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The agent may not wake. Holds the reasons.
    #[error("{}", .0.join("; "))]
    Blocked(Vec<String>),
    /// A request was refused. From a [`crate::Conversation`], the message is fit for the model.
    #[error("{0}")]
    Denied(String),
    /// A file could not be read, understood or written.
    #[error("{path}: {message}")]
    File {
        /// The file.
        path: String,
        /// What is wrong with it.
        message: String,
    },
    /// The state folder cannot be used.
    #[error("the state folder cannot be used: {0}")]
    State(String),
    /// The fleet's database or server cannot be used.
    #[error("{0}")]
    Fleet(String),
    /// What is in the state folder has been altered or damaged.
    #[error("{0}")]
    Damaged(String),
}

impl Error {
    /// About a file, or an option that is at fault.
    pub fn file(path: impl AsRef<Path>, message: impl Display) -> Self {
        Self::File { path: path.as_ref().display().to_string(), message: message.to_string() }
    }

    pub(crate) fn state(path: &Path, message: impl Display) -> Self {
        Self::State(format!("{}: {message}; INOCULATE_HOME names another", path.display()))
    }
}

/// Every stored format refuses a later version in these words.
pub(crate) fn check_version(found: i64, known: i64) -> Result<(), String> {
    if found <= known {
        return Ok(());
    }
    Err(format!(
        "has format version {found}, and this release reads up to {known}; upgrade Inoculate"
    ))
}
