//! Private files and locks in the state folder.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::{Error, Result};

/// Keeps other processes from doing `job`, until the file is dropped.
pub fn lock(folder: &Path, job: &str) -> Result<File> {
    lock_file(folder, job)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|error| Error::state(folder, error))
}

/// The same, unless another is doing it.
pub fn try_lock(folder: &Path, job: &str) -> Option<File> {
    lock_file(folder, job).ok().filter(|file| file.try_lock().is_ok())
}

fn lock_file(folder: &Path, job: &str) -> io::Result<File> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    private().create(true).open(folder.join(format!("{job}.lock")))
}

/// Opens a file that only its owner can read.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// Notes the time for other processes. At worst they repeat some work, so it cannot fail.
pub fn touch(path: &Path) {
    let _ = private().create(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

/// `None` if the file is absent. After the clock has gone back, it counts as very old.
pub fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or(Duration::MAX))
}
