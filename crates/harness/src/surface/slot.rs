//! The places where a file would be on the surface, whether or not one is there yet.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::paths::{Pattern, split_glob};
use crate::{Kind, Loaded};

/// A glob of files that some harness would load.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot {
    /// Absolute, or empty for a slot that any folder has.
    pub folder: PathBuf,
    /// Below the folder.
    pub glob: String,
    /// What such a file would be.
    pub kind: Kind,
    /// How it would load.
    pub loaded: Loaded,
}

impl Slot {
    pub(super) fn new(pattern: &Pattern, kind: Kind, loaded: Loaded) -> Self {
        let (folder, glob) =
            split_glob(&pattern.base, &pattern.glob).unwrap_or_else(|| (pattern.literal(), ""));
        Self { folder, glob: glob.to_owned(), kind, loaded }
    }

    pub(super) fn at(path: PathBuf, kind: Kind, loaded: Loaded) -> Self {
        Self { folder: path, glob: String::new(), kind, loaded }
    }

    pub(super) fn anywhere(glob: &str, kind: Kind, loaded: Loaded) -> Self {
        Self { folder: PathBuf::new(), glob: format!("**/{glob}"), kind, loaded }
    }

    /// Whether a file at this absolute path fills it.
    pub fn fits(&self, path: &Path) -> bool {
        path.strip_prefix(&self.folder).is_ok_and(|rest| {
            fast_glob::glob_match(&self.glob, rest.as_os_str().as_encoded_bytes())
        })
    }
}
