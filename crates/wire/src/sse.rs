//! Cuts a stream of server-sent events at their ends, keeping their bytes.

use std::borrow::Cow;

#[derive(Debug, Default)]
pub struct Splitter {
    buffer: Vec<u8>,
    /// Where the next event starts, where its last line does, and how far that has been searched.
    start: usize,
    line: usize,
    searched: usize,
}

impl Splitter {
    pub fn feed(&mut self, bytes: &[u8]) {
        let done = std::mem::take(&mut self.start);
        self.buffer.drain(..done);
        (self.line, self.searched) = (self.line - done, self.searched - done);
        self.buffer.extend_from_slice(bytes);
    }

    pub fn waiting(&self) -> usize {
        self.buffer.len() - self.start
    }

    /// The next event, with its blank line.
    pub fn next_event(&mut self) -> Option<&[u8]> {
        loop {
            let rest = &self.buffer[self.searched..];
            self.searched += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let length = match self.buffer[self.searched..] {
                [] | [b'\r'] => return None,
                [b'\r', b'\n', ..] => 2,
                _ => 1,
            };
            let is_blank = self.searched == self.line;
            self.searched += length;
            self.line = self.searched;
            if is_blank {
                return Some(
                    &self.buffer[std::mem::replace(&mut self.start, self.line)..self.line],
                );
            }
        }
    }

    /// Whatever is left.
    pub fn rest(&mut self) -> Option<&[u8]> {
        (self.line, self.searched) = (self.buffer.len(), self.buffer.len());
        Some(&self.buffer[std::mem::replace(&mut self.start, self.line)..])
            .filter(|rest| !rest.is_empty())
    }
}

/// An event's `data` lines, joined.
pub fn data(event: &str) -> Cow<'_, str> {
    let event = event.trim_start_matches('\u{feff}');
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', event.as_bytes()).chain([event.len()]);
    let lines = ends.map(|end| &event[std::mem::replace(&mut start, end + 1)..end]);
    let values = lines.filter_map(|line| Some(Cow::from(line.strip_prefix("data:")?.trim_ascii())));
    values.reduce(|all, more| (all.into_owned() + "\n" + &more).into()).unwrap_or_default()
}

/// One event, with no `event:` line if `name` is empty.
pub fn event(name: &str, json: &str) -> String {
    let line =
        |field: &str, value: &str| format!("{field}: {}\n", value.replace(['\r', '\n'], " "));
    let named = if name.is_empty() { String::new() } else { line("event", name) };
    named + &line("data", json) + "\n"
}
