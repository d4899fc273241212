//! Writes a scan's results in the chosen format, at once where the format allows it.

use std::io::{self, Write};

use inoculate_core::{Finding, Trouble};
use inoculate_report::terminal::{self, Options, Tally};
use inoculate_report::{json, sarif};
use serde_json::Value;

use super::Scanned;
use crate::arguments::{Scan, ScanFormat};
use crate::progress::Progress;
use crate::status::{complain, error_at};

pub struct Output<'a> {
    pub progress: &'a Progress,
    out: &'a mut dyn Write,
    arguments: &'a Scan,
    tally: Tally,
    /// Kept until the end, for the formats that are one document.
    inputs: Vec<Value>,
    findings: Vec<Finding>,
    troubles: Vec<Trouble>,
}

impl<'a> Output<'a> {
    pub fn new(out: &'a mut dyn Write, arguments: &'a Scan, progress: &'a Progress) -> Self {
        Self {
            progress,
            out,
            arguments,
            tally: Tally::default(),
            inputs: Vec::new(),
            findings: Vec::new(),
            troubles: Vec::new(),
        }
    }

    pub fn trouble(&mut self, trouble: Trouble) {
        self.progress.aside(|| complain(&trouble));
        self.tally.errors += usize::from(trouble.is_error);
        self.troubles.push(trouble);
    }

    pub fn report(&mut self, batch: Vec<Scanned>) -> io::Result<()> {
        let mut text = Vec::new();
        for Scanned { id, name, result } in batch {
            match self.arguments.format {
                ScanFormat::Jsonl => json::write(&mut text, &json::scanned(&id, &result), false)?,
                ScanFormat::Json => self.inputs.push(json::scanned(&id, &result)),
                ScanFormat::Text | ScanFormat::Sarif => {
                    self.findings.extend(result.iter().flatten().cloned())
                }
            }
            match result {
                Ok(findings) => {
                    self.tally.texts += 1;
                    self.tally.add(&findings);
                }
                Err(error) => self.trouble(error_at(name, error)),
            }
        }
        self.progress.aside(|| self.out.write_all(&text).and_then(|()| self.out.flush()))
    }

    pub fn finish(mut self) -> io::Result<Tally> {
        self.progress.aside(|| {
            match self.arguments.format {
                ScanFormat::Jsonl => {}
                ScanFormat::Json => json::write(self.out, &self.inputs, true)?,
                ScanFormat::Sarif => sarif::write(
                    self.out,
                    &std::env::current_dir()?,
                    &self.findings,
                    &self.troubles,
                )?,
                ScanFormat::Text => {
                    let options = Options {
                        all: self.arguments.output.all,
                        reveal: self.arguments.output.reveal,
                        home: None,
                    };
                    self.findings.sort_by_key(Finding::rank);
                    terminal::write_findings(self.out, &self.findings, options)?;
                    self.tally.write(
                        self.out,
                        if self.arguments.jsonl.is_some() { "text" } else { "file" },
                    )?;
                }
            }
            Ok(self.tally)
        })
    }
}
