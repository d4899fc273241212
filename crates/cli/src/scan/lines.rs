//! Scans JSON Lines of `{"id", "text"}`, as they arrive.

use std::fs::File;
use std::io::{self, stdin};
use std::path::Path;

use inoculate_core::Document;
use inoculate_harness::{JsonLines, Line};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::output::Output;
use super::{Scanned, is_stdin};
use crate::status::error_at;

#[derive(Deserialize)]
struct Input {
    id: Option<Value>,
    /// As bytes, so that half of a surrogate pair does not cost the whole text.
    #[serde(with = "serde_bytes")]
    text: Vec<u8>,
}

pub fn scan(path: &Path, output: &mut Output) -> io::Result<()> {
    let progress = output.progress;
    let mut lines = if is_stdin(path) {
        Ok(JsonLines::new(stdin()))
    } else {
        File::open(path).map(JsonLines::new)
    };
    loop {
        match lines
            .as_mut()
            .map_err(|error| error.to_string())
            .and_then(|lines| lines.batch().map_err(|error| error.to_string()))
        {
            Ok(Some(batch)) => {
                let scanned = batch.into_par_iter().map(|line| scan_line(path, line));
                output.report(scanned.inspect(|_| progress.advance()).collect())?;
            }
            Ok(None) => return Ok(()),
            Err(error) => {
                output.trouble(error_at(path.display(), error));
                return Ok(());
            }
        }
    }
}

fn scan_line(path: &Path, Line { number, bytes }: Line) -> Scanned {
    let (id, document) = match bytes
        .as_deref()
        .map(|line| (line, serde_json::from_slice::<Input>(line)))
    {
        Err(why) => (None, Err(format!("line {number} {why}"))),
        Ok((_, Ok(input))) => (input.id, Ok(Document::decode(input.text))),
        Ok((line, Err(error))) => {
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
