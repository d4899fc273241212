//! The calls that need no guard.

use std::path::PathBuf;

use inoculate_core::{Document, Guard, Machine, Untrusted, WARNING, scan_document, wrap};
use serde::{Deserialize, Serialize};

use crate::{Handle, Outcome, Reply, invalid};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Scan(Unit),
    Wrap { kind: String, source: String },
    Warning,
    Open { workspace: PathBuf, strict: bool, state: Option<PathBuf> },
}

/// What the caller's language counts in, when it indexes the text.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Bytes,
    Characters,
    Utf16,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: inoculate_core::Severity,
    start: usize,
    end: usize,
    line: usize,
    column: usize,
    message: &'a str,
    help: &'a str,
}

pub fn answer(request: Request, text: Vec<u8>) -> Outcome {
    match request {
        Request::Scan(unit) => scan(&Document::decode(text), unit),
        Request::Wrap { kind, source } => {
            let kind = Untrusted::named(&kind).map_err(invalid)?;
            Reply::text(wrap(kind, &source, str::from_utf8(&text).map_err(invalid)?))
        }
        Request::Warning => Reply::text(WARNING.to_owned()),
        Request::Open { workspace, strict, state } => {
            let mut machine = Machine::current();
            machine.state =
                state.map(std::path::absolute).transpose().map_err(invalid)?.or(machine.state);
            let guard = Guard::open_on(workspace, machine)?;
            Reply::handle(Handle::Guard(if strict { guard.strict() } else { guard }))
        }
    }
}

fn scan(document: &Document, unit: Unit) -> Outcome {
    let (found, bytes) = (scan_document("", document), document.bytes());
    let (mut read, mut counted) = (0, 0);
    // Findings come in order of their starts, so the text is counted once.
    let findings = found.iter().filter_map(|finding| {
        let passage = finding.passage.as_ref()?;
        let (start, end) = (passage.start.offset, passage.end.offset);
        counted += unit.count(&bytes[std::mem::replace(&mut read, start)..start]);
        Some(Finding {
            rule: finding.rule.id(),
            severity: finding.severity,
            start: counted,
            end: counted + unit.count(&bytes[start..end]),
            line: passage.start.line,
            column: passage.start.column,
            message: &finding.message,
            help: &finding.help,
        })
    });
    Reply::of(findings.collect::<Vec<_>>())
}

impl Unit {
    fn count(self, utf8: &[u8]) -> usize {
        let starts = || utf8.iter().filter(|byte| **byte & 0xc0 != 0x80).count();
        match self {
            Self::Bytes => utf8.len(),
            Self::Characters => starts(),
            Self::Utf16 => starts() + utf8.iter().filter(|byte| **byte >= 0xf0).count(),
        }
    }
}
