//! Stand-ins: empty folders or files in the place of surface files that do not exist yet, so that
//! a sandbox has something to make read-only. To us they are not there.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::paths::Places;
use crate::{Agent, Machine};

/// The mode bit that tells a stand-in from anything of the user's.
pub const STAND_IN_MARK: u32 = 0o1000;

/// What a harness can bear in an empty place. Where harnesses differ, the later one wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StandIn {
    /// The best, because git ignores it.
    #[default]
    Folder,
    /// For a harness that fails on a folder.
    File,
    /// Either would stop another file from loading.
    Nothing,
}

/// Whether `path` is one.
pub fn is_stand_in(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| is_marked_and_empty(path, &found))
}

/// Whether anything but a stand-in is there.
pub fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !is_marked_and_empty(path, &found))
}

pub fn is_marked_and_empty(path: &Path, found: &fs::Metadata) -> bool {
    #[cfg(unix)]
    let mode = std::os::unix::fs::MetadataExt::mode(found);
    #[cfg(not(unix))]
    let mode = 0;
    mode & STAND_IN_MARK != 0
        && fs::read_dir(path).map_or(found.len() == 0, |mut entries| entries.next().is_none())
}

impl Agent<'_> {
    /// The folders through which its client would find a server outside a sandbox.
    pub fn servers(&self) -> Vec<PathBuf> {
        let Some((home, _found)) =
            self.home.as_ref().and_then(|home| Some((home, home.metadata().ok()?)))
        else {
            return Vec::new();
        };
        #[cfg(unix)]
        let user = std::os::unix::fs::MetadataExt::uid(&_found).to_string();
        #[cfg(not(unix))]
        let user = String::new();
        self.harness
            .servers
            .iter()
            .map(|folder| home.join(folder.replace("{uid}", &user)))
            .collect()
    }

    /// The empty places that this harness would load from.
    pub fn stand_ins(&self, machine: &Machine) -> Vec<(PathBuf, StandIn)> {
        let places = Places::without_settings(machine, self.home.as_deref());
        let is_loaded = |name: &String| self.loads.iter().any(|load| load.path.ends_with(name));
        let mut found = Vec::new();
        for group in &self.harness.stand_ins {
            let form =
                if group.would_hide.iter().any(is_loaded) { StandIn::Nothing } else { group.form };
            let patterns =
                group.paths.iter().flat_map(|path| places.resolve(path, &self.workspace));
            let paths = patterns.map(|pattern| pattern.literal()).filter(|path| !is_present(path));
            found.extend(paths.map(|path| (path, form)));
        }
        found
    }
}
