//! Things that stood in the way of reading.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Something to tell the user about a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    /// The file or folder.
    pub path: PathBuf,
    /// What happened.
    pub message: String,
    /// Something went unchecked. Otherwise this is only a note.
    pub is_error: bool,
}

impl Problem {
    /// Something that went unchecked.
    pub fn error(path: &Path, message: impl Display) -> Self {
        Self { path: path.to_owned(), message: message.to_string(), is_error: true }
    }

    /// Something odd, which hid nothing.
    pub fn note(path: &Path, message: impl Display) -> Self {
        Self { is_error: false, ..Self::error(path, message) }
    }
}
