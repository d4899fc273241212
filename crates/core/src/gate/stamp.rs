//! Tells from a file's metadata whether it may have changed.

use std::fs;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use crate::clock::Moment;

/// File times lag the clock by up to this.
const TICK: SignedDuration = SignedDuration::from_millis(20);

/// When a file's content or name last changed. Unlike the modification time, no program can set it.
fn changed_at(metadata: &fs::Metadata) -> Timestamp {
    #[cfg(unix)]
    let time = {
        use std::os::unix::fs::MetadataExt;
        Timestamp::new(metadata.ctime(), metadata.ctime_nsec() as i32).ok()
    };
    #[cfg(not(unix))]
    let time = metadata.modified().ok().and_then(|time| time.try_into().ok());
    time.unwrap_or(Timestamp::MAX)
}

/// `None` for a file that changed so near `read_at` that it could change again with the same stamp.
pub fn stamp(path: &Path, read_at: Timestamp) -> Option<String> {
    let Ok(metadata) = path.metadata() else { return Some(String::new()) };
    let time = changed_at(&metadata);
    (read_at.duration_since(time) > TICK)
        .then(|| format!("{} {}", time.as_nanosecond(), metadata.len()))
}

/// Whether the file, or the folder that it is gone from, last changed before `time`.
pub fn is_older(path: &Path, time: Moment) -> bool {
    let changed = path.ancestors().find_map(|path| {
        Some(changed_at(&path.symlink_metadata().ok()?).max(changed_at(&path.metadata().ok()?)))
    });
    changed.is_some_and(|changed| time.earliest().duration_since(changed) > TICK)
}
