//! Reads JSON Lines as people save them, as the lines arrive.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::MAX_BYTES;

const BUFFER_BYTES: usize = 1 << 20;

/// A stream of lines.
pub struct JsonLines {
    reader: BufReader<Box<dyn Read>>,
    number: usize,
    is_within_refused_line: bool,
}

/// A line that is not blank.
pub struct Line {
    /// From 1.
    pub number: usize,
    /// The error for a line past the size limit.
    pub bytes: Result<Vec<u8>, String>,
}

impl JsonLines {
    /// Decodes UTF-8, or UTF-16 with a byte order mark.
    pub fn new(source: impl Read + 'static) -> Self {
        let text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let reader = BufReader::with_capacity(BUFFER_BYTES, Box::new(text) as _);
        Self { reader, number: 0, is_within_refused_line: false }
    }

    /// Waits for one line, and takes any others that have arrived. `None` at the end.
    pub fn batch(&mut self) -> io::Result<Option<Vec<Line>>> {
        if std::mem::take(&mut self.is_within_refused_line) {
            self.reader.skip_until(b'\n')?;
        }
        let mut batch = Vec::new();
        loop {
            let mut line = Vec::new();
            let length = (&mut self.reader).take(MAX_BYTES + 1).read_until(b'\n', &mut line)?;
            if length == 0 {
                return Ok(None);
            }
            self.number += 1;
            // Files that were joined keep their byte order marks.
            if line.starts_with("\u{feff}".as_bytes()) {
                line.drain(..3);
            }
            if length as u64 > MAX_BYTES && !line.ends_with(b"\n") {
                // The refusal does not wait for the end of the line, which may never come.
                self.is_within_refused_line = true;
                let why = format!("is longer than the size limit of {} MiB", MAX_BYTES >> 20);
                batch.push(Line { number: self.number, bytes: Err(why) });
                return Ok(Some(batch));
            }
            if !line.trim_ascii().is_empty() {
                batch.push(Line { number: self.number, bytes: Ok(line) });
            }
            if !self.reader.buffer().contains(&b'\n') {
                return Ok(Some(batch));
            }
        }
    }
}

/// `None` if it is not JSON.
pub fn parse_json(text: &str) -> Option<serde_json::Value> {
    read_json(text).ok()
}

/// JavaScript writes half of a surrogate pair as it is, and that must not cost the whole record.
pub fn read_json<T: serde::de::DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
}

fn without_lone_surrogates(json: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut done) = (json.to_owned(), 0);
    for (at, _) in json.match_indices('\\') {
        if at >= done {
            done = at
                + match (unit(at), unit(at + 6)) {
                    (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 12,
                    (Some(0xd800..0xe000), _) => {
                        mended.replace_range(at..at + 6, "\\ufffd");
                        6
                    }
                    _ => 2,
                };
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_without_end_is_refused_at_the_limit() {
        let batch = JsonLines::new(io::repeat(b'x')).batch().unwrap().unwrap();
        assert_eq!(batch[0].bytes, Err("is longer than the size limit of 256 MiB".into()));
    }
}
