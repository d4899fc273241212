//! Reads what agents said and wrote, in whichever format it was saved, as events for tracing.

mod ahead;
mod databases;
mod event_line;
mod input;
mod logs;
mod message;
mod message_list;
mod otlp;
mod talk;
mod time;

use std::path::PathBuf;

pub use ahead::read_all;
use inoculate_harness::{Harness, Machine, walk};
pub use input::{Input, Skipped};

/// The transcripts that a harness has kept on this machine.
pub fn find(harness: &str, machine: &Machine) -> Vec<PathBuf> {
    Harness::named(harness).map_or(Vec::new(), |harness| harness.transcripts(machine))
}

/// The files in a folder that may hold events.
pub fn in_folder(folder: &std::path::Path) -> Vec<PathBuf> {
    let fits = |name: &std::ffi::OsStr, is_folder: bool| {
        let name = name.to_string_lossy();
        !is_folder
            && !name.ends_with(".meta.json")
            && [".jsonl", ".ndjson", ".json", ".db", ".sqlite"]
                .iter()
                .any(|end| name.ends_with(end))
    };
    walk(folder, usize::MAX, &fits).paths
}
