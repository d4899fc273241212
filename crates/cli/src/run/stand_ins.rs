//! Makes stand-ins for as long as a run lasts. Runs share them through file locks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::io::{
    self, ErrorKind::AlreadyExists, ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem,
};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use inoculate_core::Error;
use inoculate_harness::{STAND_IN_MARK, StandIn, git_root, is_stand_in};

/// With the folders that were made to hold them, outermost first.
#[derive(Default)]
pub struct StandIns(Vec<(PathBuf, File)>);

impl StandIns {
    pub fn make(places: &BTreeMap<PathBuf, StandIn>) -> Result<Self, Error> {
        let mut made = Self::default();
        let is_ours = |path: &&Path| !path.exists() || marked_mode(path).is_some();
        let with_folders = places.keys().flat_map(|place| place.ancestors().take_while(is_ours));
        for path in with_folders.collect::<BTreeSet<_>>() {
            match claim(path, places.get(path) == Some(&StandIn::File)) {
                Ok(lock) => made.0.push((path.to_owned(), lock)),
                // Nor can the agent write there.
                Err(error) if matches!(error.kind(), ReadOnlyFilesystem | PermissionDenied) => {}
                Err(error) => {
                    let message = format!("cannot be covered, so nothing was run: {error}");
                    return Err(Error::File { path: path.display().to_string(), message });
                }
            }
        }
        Ok(made)
    }
}

/// Git's list of files to ignore, and a text for it that keeps stand-ins out of commits and stashes.
pub fn git_excludes(places: &BTreeMap<PathBuf, StandIn>) -> Option<(PathBuf, String)> {
    let here = std::env::current_dir().ok()?;
    let root = git_root(&here)?;
    let list = root.join(".git/info/exclude");
    let names = places.keys().filter_map(|path| path.strip_prefix(root).ok());
    let added: String = names.map(|name| format!("\n/{}", name.display())).collect();
    let text = fs::read_to_string(&list).ok().filter(|_| !added.is_empty())? + &added;
    Some((list, text))
}

fn claim(path: &Path, is_file: bool) -> io::Result<File> {
    loop {
        let made = if is_file {
            File::options()
                .write(true)
                .create_new(true)
                .mode(STAND_IN_MARK | 0o644)
                .open(path)
                .map(drop)
        } else {
            fs::DirBuilder::new().mode(STAND_IN_MARK | 0o755).create(path)
        };
        match made {
            Err(error) if error.kind() != AlreadyExists => return Err(error),
            _ => {}
        }
        let lock = File::open(path)?;
        lock.lock_shared()?;
        // A run that was ending may have removed it meanwhile.
        if path.exists() {
            return Ok(lock);
        }
    }
}

/// Without the mark, for something that we made. `/tmp` has the same bit, but anyone may write there.
fn marked_mode(path: &Path) -> Option<u32> {
    let mode = path.symlink_metadata().ok()?.permissions().mode();
    (mode & (STAND_IN_MARK | 0o022) == STAND_IN_MARK).then_some(mode & !STAND_IN_MARK)
}

impl Drop for StandIns {
    fn drop(&mut self) {
        for (path, lock) in self.0.iter().rev() {
            if let Some(mode) = marked_mode(path)
                && lock.try_lock().is_ok()
                && !(is_stand_in(path)
                    && fs::remove_dir(path).or_else(|_| fs::remove_file(path)).is_ok())
            {
                // Something has been put in it, so it is the user's now.
                let _ = fs::set_permissions(path, Permissions::from_mode(mode));
            }
        }
    }
}
