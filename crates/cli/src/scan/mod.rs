//! `inoculate scan`

mod lines;
mod output;

use std::io::{self, IsTerminal, Write, stdin};
use std::path::{Path, PathBuf};

use inoculate_core::{Document, Finding, Trouble, scan_document};
use inoculate_harness::{read_file, read_stream, walk};
use inoculate_report::terminal::Tally;
use rayon::prelude::*;
use serde_json::Value;

use crate::arguments::Scan;
use crate::progress::Progress;
use crate::status::error_at;
use output::Output;

/// Files are scanned this many at a time on all cores, and then reported in order.
const BATCH: usize = 256;

/// One input's findings, or why it was not scanned.
struct Scanned {
    id: Value,
    name: String,
    result: Result<Vec<Finding>, String>,
}

impl Scanned {
    fn new(id: Value, name: String, document: Result<Document, String>) -> Self {
        Self { result: document.map(|document| scan_document(&name, &document)), id, name }
    }
}

pub fn run(out: &mut dyn Write, arguments: &Scan) -> io::Result<Tally> {
    let progress = Progress::start();
    let mut output = Output::new(out, arguments, &progress);
    match &arguments.jsonl {
        Some(path) => lines::scan(path, &mut output)?,
        None if !arguments.paths.is_empty() => scan_paths(&arguments.paths, &mut output)?,
        None if stdin().is_terminal() => {
            output.trouble(error_at("scan", "give a file or folder, or pipe text in"))
        }
        None => scan_paths(&["-".into()], &mut output)?,
    }
    output.finish()
}

fn scan_paths(paths: &[PathBuf], output: &mut Output) -> io::Result<()> {
    let mut files = Vec::new();
    for (at, path) in paths.iter().enumerate() {
        if is_stdin(path) && paths[..at].iter().any(|earlier| is_stdin(earlier)) {
            output.trouble(error_at(path.display(), "stdin can be read only once"));
            continue;
        }
        if is_stdin(path) || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let found = walk(path, usize::MAX, &|_, is_folder| !is_folder);
        for problem in found.problems {
            output.trouble(Trouble {
                is_error: problem.is_error,
                ..error_at(problem.path.display(), problem.message)
            });
        }
        files.extend(found.paths);
    }
    output.progress.set_total(files.len());
    let progress = output.progress;
    let scan = |path: &PathBuf| {
        let document = if is_stdin(path) { read_stream(stdin()) } else { read_file(path) };
        let name = path.to_string_lossy().into_owned();
        let scanned =
            Scanned::new(name.clone().into(), name, document.map_err(|error| error.to_string()));
        progress.advance();
        scanned
    };
    for batch in files.chunks(BATCH) {
        // Starting the thread pool would cost a single file more than its scan.
        output.report(if let [only] = batch {
            vec![scan(only)]
        } else {
            batch.par_iter().with_max_len(1).map(scan).collect()
        })?;
    }
    Ok(())
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-" || path.as_os_str() == "/dev/stdin"
}
