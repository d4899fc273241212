//! Scans JSON Lines of `{"id", "text"}`, as they arrive.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, stdin};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use inoculate_core::Document;
use inoculate_harness::MAX_BYTES;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::output::Output;
use super::{Scanned, is_stdin};
use crate::error_at;

const BUFFER_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct Line {
    id: Option<Value>,
    /// As bytes, so that half of a surrogate pair does not cost the whole text.
    #[serde(with = "serde_bytes")]
    text: Vec<u8>,
}

pub fn scan(path: &Path, output: &mut Output) -> io::Result<()> {
    let (progress, mut read) = (output.progress, 0);
    let mut reader = match open(path) {
        Ok(reader) => reader,
        Err(error) => {
            output.trouble(error_at(path.display(), error));
            return Ok(());
        }
    };
    loop {
        let mut batch = Vec::new();
        let more = fill(&mut reader, &mut batch);
        let lines = batch.par_iter().enumerate().filter(|(_, line)| !line.trim_ascii().is_empty());
        let scanned = lines
            .map(|(at, line)| scan_line(path, read + at + 1, line))
            .inspect(|_| progress.advance());
        output.report(scanned.collect())?;
        read += batch.len();
        match more {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => {
                output.trouble(error_at(format!("{}:{}", path.display(), read + 1), error));
                return Ok(());
            }
        }
    }
}

fn open(path: &Path) -> io::Result<BufReader<impl Read + use<>>> {
    let source: Box<dyn Read> =
        if is_stdin(path) { Box::new(stdin()) } else { Box::new(File::open(path)?) };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
    Ok(BufReader::with_capacity(BUFFER_BYTES, text))
}

/// Takes the lines that have arrived, so that a slow pipe is answered at once. False at the end.
fn fill(reader: &mut BufReader<impl Read>, batch: &mut Vec<Vec<u8>>) -> io::Result<bool> {
    loop {
        let mut line = Vec::new();
        match reader.take(MAX_BYTES + 1).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(false),
            length if length > MAX_BYTES => {
                let limit = MAX_BYTES >> 20;
                return Err(io::Error::other(format!(
                    "is longer than the size limit of {limit} MiB; the rest was not read"
                )));
            }
            _ => batch.push(line),
        }
        if !reader.buffer().contains(&b'\n') {
            return Ok(true);
        }
    }
}

fn scan_line(path: &Path, number: usize, line: &[u8]) -> Scanned {
    // Files that were joined keep their byte order marks.
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let (id, document) = match serde_json::from_slice::<Line>(line) {
        Ok(line) => (line.id, Ok(Document::decode(line.text))),
        Err(error) => {
            let id =
                serde_json::from_slice::<Value>(line).ok().and_then(|line| line.get("id").cloned());
            let cause = if error.is_data() {
                "has no `text` string".to_owned()
            } else {
                format!("is not valid JSON at column {}", error.column())
            };
            (
                id,
                Err(format!(
                    "line {number} {cause}; each line must be like {{\"id\": 1, \"text\": \"...\"}}"
                )),
            )
        }
    };
    let id = id.unwrap_or(number.into());
    let name = match (&document, id.as_str()) {
        (Err(_), _) => path.display().to_string(),
        (_, Some(id)) => id.to_owned(),
        (_, None) => id.to_string(),
    };
    Scanned::new(id, name, document)
}
