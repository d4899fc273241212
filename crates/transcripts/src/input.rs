//! One file of events, which can be read again and again with the same result.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use inoculate_harness::{JsonLines, Line, parse_json, read_file, with_advice};
use inoculate_outbreak::{Event, Id};
use rayon::prelude::*;
use serde::de::IgnoredAny;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::databases;
use crate::event_line::EventLine;
use crate::logs::{Log, UNKNOWN};

const NAMED: usize = 100;
const BATCH: usize = 1024;

/// Event lines are read from the disk each time. Other formats are converted once, and kept.
pub struct Input {
    /// As it was given.
    pub path: PathBuf,
    /// What could not be used.
    pub skipped: Skipped,
    /// Why the rest of the file could not be read.
    pub error: Option<String>,
    /// Event ids begin with the file's name, because there are several.
    names_itself: bool,
    copy: Option<NamedTempFile>,
    /// The last line that held an event at the first reading.
    last_line: usize,
    converted: Option<Vec<Event>>,
}

/// Lines or rows that were bad.
#[derive(Debug, Default)]
pub struct Skipped {
    /// How many.
    pub count: usize,
    /// The first of them: where, and why.
    pub named: Vec<(String, String)>,
}

enum Parsed {
    Events(Vec<Event>),
    Other(Value),
    Bad(String),
}

impl Skipped {
    pub(crate) fn add(&mut self, place: String, why: String) {
        self.count += 1;
        self.named.extend((self.named.len() < NAMED).then_some((place, why)));
    }
}

impl Input {
    /// `-` is stdin.
    pub fn new(path: PathBuf, names_itself: bool) -> Self {
        Self {
            path,
            skipped: Skipped::default(),
            error: None,
            names_itself,
            copy: None,
            last_line: 0,
            converted: None,
        }
    }

    /// Hands over its events in batches.
    pub(crate) fn read(&mut self, take: &mut dyn FnMut(Vec<Event>)) {
        let read =
            if self.converted.is_none() { self.read_first(take) } else { self.read_again(take) };
        self.error = self.error.take().or(read.err().map(|error| error.to_string()));
        self.converted.get_or_insert_default().chunks(BATCH).for_each(|batch| take(batch.to_vec()));
    }

    fn file(&self) -> &Path {
        self.copy.as_ref().map_or(&self.path, NamedTempFile::path)
    }

    fn id(&self, number: usize) -> Id {
        match self.names_itself {
            true => Id::Name(format!("{}:{number}", self.path.display()).into()),
            false => Id::Number(number as i64),
        }
    }

    fn read_first(&mut self, take: &mut dyn FnMut(Vec<Event>)) -> io::Result<()> {
        if !self.path.is_file() {
            let mut pipe: Box<dyn Read> = if self.path == *"-" {
                Box::new(io::stdin())
            } else {
                Box::new(File::open(&self.path).map_err(with_advice)?)
            };
            io::copy(&mut pipe, self.copy.insert(NamedTempFile::new()?))?;
        }
        let mut start = Vec::new();
        File::open(self.file())
            .map_err(with_advice)?
            .take(databases::MAGIC.len() as u64)
            .read_to_end(&mut start)?;
        if start == databases::MAGIC {
            let path = self.file().to_owned();
            self.converted =
                Some(databases::events(&path, &mut self.skipped).map_err(io::Error::other)?);
            return Ok(());
        }
        let (mut log, mut own) = (Log::new(&self.path), Vec::new());
        if let Some(document) = self.whole_document()? {
            let records = match document {
                Value::Array(records) if records.iter().all(|record| record["role"].is_null()) => {
                    records
                }
                document => vec![document],
            };
            for (number, record) in (1..).zip(records) {
                let parsed = self.parse(&Line { number, bytes: Ok(record.to_string().into()) });
                self.sort(number, parsed, &mut log, &mut own);
            }
            self.last_line = 0;
        } else {
            let mut lines = JsonLines::new(File::open(self.file())?);
            while let Some(batch) = lines.batch()? {
                let parsed: Vec<Parsed> = batch.par_iter().map(|line| self.parse(line)).collect();
                batch
                    .iter()
                    .zip(parsed)
                    .for_each(|(line, parsed)| self.sort(line.number, parsed, &mut log, &mut own));
                take(std::mem::take(&mut own));
            }
        }
        own.extend(log.finish());
        self.converted = Some(own);
        Ok(())
    }

    /// The file's one JSON value, if it is a list or runs over several lines.
    fn whole_document(&self) -> io::Result<Option<Value>> {
        let mut lines = JsonLines::new(File::open(self.file())?);
        let mut lines = std::iter::from_fn(|| lines.batch().ok()?).flatten();
        let first = lines.next();
        // A line of JSON Lines may have been cut after its first byte.
        let mut has_own_line = || {
            lines.next().is_some_and(|line| {
                matches!(self.parse(&line), Parsed::Events(_) | Parsed::Other(_))
            })
        };
        let first = first.and_then(|line| line.bytes.ok()).unwrap_or_default();
        let is_cut =
            serde_json::from_slice::<IgnoredAny>(&first).is_err_and(|error| error.is_eof());
        let is_open = is_cut || first.trim_ascii().starts_with(b"[");
        match is_open.then(|| parse_json(read_file(self.file()).ok()?.text())).flatten() {
            None if matches!(first.trim_ascii(), b"{" | b"[") && !has_own_line() => {
                Err(io::Error::other("begins as one JSON value, which is cut short or not valid"))
            }
            document => Ok(document),
        }
    }

    fn sort(&mut self, number: usize, parsed: Parsed, log: &mut Log, own: &mut Vec<Event>) {
        let used = match parsed {
            Parsed::Events(events) => {
                own.extend(events);
                self.last_line = number;
                Ok(())
            }
            Parsed::Other(record) => log.add(self.id(number), record),
            Parsed::Bad(why) => Err(why),
        };
        used.unwrap_or_else(|why| self.skipped.add(format!("line {number}"), why));
    }

    fn read_again(&self, take: &mut dyn FnMut(Vec<Event>)) -> io::Result<()> {
        if self.last_line == 0 {
            return Ok(());
        }
        let mut lines = JsonLines::new(File::open(self.file())?);
        while let Some(batch) = lines.batch()? {
            let events = |line: &Line| match self.parse(line) {
                Parsed::Events(events) if line.number <= self.last_line => events,
                _ => Vec::new(),
            };
            take(batch.par_iter().flat_map_iter(events).collect());
        }
        Ok(())
    }

    fn parse(&self, line: &Line) -> Parsed {
        let bytes = match &line.bytes {
            Ok(bytes) => bytes.trim_ascii(),
            Err(why) => return Parsed::Bad(why.clone()),
        };
        let error = match serde_json::from_slice::<EventLine>(bytes) {
            // Serde would read a list as the fields in order.
            Ok(event) if event.messages.is_none() && bytes.starts_with(b"{") => {
                return event
                    .events(|| self.id(line.number))
                    .map_or_else(Parsed::Bad, Parsed::Events);
            }
            other => other.err(),
        };
        match (parse_json(&String::from_utf8_lossy(bytes)), error) {
            (Some(record), Some(error))
                if record.get("agent").is_some()
                    && record["type"].is_null()
                    && record["messages"].is_null() =>
            {
                let is_wrong = |name: &&str| !record[*name].is_string() && !record[*name].is_null();
                let wrong = ["agent", "text", "to", "from", "path"].into_iter().find(is_wrong);
                Parsed::Bad(wrong.map_or(
                    error.to_string().replace(" at line 1 column ", " at column "),
                    |name| format!("`{name}` must be a string"),
                ))
            }
            (Some(record), _) if record.is_object() || record.is_array() => Parsed::Other(record),
            (Some(_), _) => Parsed::Bad(UNKNOWN.to_owned()),
            (None, Some(error)) if error.is_eof() => Parsed::Bad("is cut short".to_owned()),
            (None, _) => Parsed::Bad("is not valid JSON".to_owned()),
        }
    }
}
