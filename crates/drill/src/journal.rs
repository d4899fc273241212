//! Finished runs, a line each, so that an interrupted drill can go on.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::stage::Record;

/// The runs of one plan.
#[derive(Default)]
pub struct Journal {
    file: Option<(File, PathBuf)>,
    pub(crate) done: HashMap<String, Record>,
}

impl Journal {
    /// Fails with [`io::ErrorKind::WouldBlock`] if another drill is using it.
    pub fn open(path: &Path, is_fresh: bool) -> io::Result<Self> {
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        file.try_lock()?;
        if is_fresh {
            file.set_len(0)?;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // A line that was being written when the drill was killed is just run again.
        let done = bytes
            .split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect();
        Ok(Self { file: Some((file, path.to_owned())), done })
    }

    /// How many runs it holds.
    pub fn runs(&self) -> usize {
        self.done.len()
    }

    /// For a drill that is complete.
    pub fn remove(self) -> io::Result<()> {
        self.file.map_or(Ok(()), |(_, path)| fs::remove_file(path))
    }

    pub(crate) fn add(&self, key: &str, record: &Record) -> io::Result<()> {
        let Some((file, _)) = &self.file else { return Ok(()) };
        (&*file).write_all(format!("\n{}", serde_json::to_string(&(key, record))?).as_bytes())
    }
}
