//! The report for people. It is always styled; the caller's stream strips what it cannot show.

mod diff;
mod findings;
pub mod holds;
pub mod ledger;
pub mod outbreaks;
pub mod pins;
mod surface;

use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use inoculate_core::{Audit, Finding, Severity, Trouble};

use crate::printable;
pub use diff::write_difference;
pub use findings::write_findings;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const FRAME: Style = AnsiColor::BrightBlue.on_default().bold();

/// How much to show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Every file and finding on its own, with fingerprints.
    pub all: bool,
    /// Flagged passages whole.
    pub reveal: bool,
    /// Paths under this are shortened to `~`.
    pub home: Option<&'a Path>,
}

/// Writes the surface, the findings and a closing line.
pub fn audit(out: &mut dyn Write, audit: &Audit, options: Options) -> io::Result<()> {
    surface::write(out, audit, options)?;
    write_findings(out, &audit.findings, options)?;
    if !audit.waived.is_empty() {
        writeln!(
            out,
            "{DIM}{} accepted in the approved config{DIM:#}",
            counted(audit.waived.len(), "finding")
        )?;
    }
    Tally::of(audit).write(out, "file")
}

/// Writes an error or a note on one line.
pub fn trouble(out: &mut dyn Write, trouble: &Trouble) -> io::Result<()> {
    let (word, style) =
        if trouble.is_error { ("error", style_of(Severity::High)) } else { ("note", BOLD) };
    writeln!(
        out,
        "{style}{word}{style:#}: {}: {}",
        printable(&trouble.path),
        printable(&trouble.message)
    )
}

/// Writes a message after `error` or `warning`.
pub fn remark(out: &mut dyn Write, word: &str, message: &str) -> io::Result<()> {
    let style = style_of(if word == "error" { Severity::High } else { Severity::Medium });
    writeln!(out, "{style}{word}{style:#}: {}", printable(message))
}

/// The counts for the closing line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// How many files or texts were looked at.
    pub texts: usize,
    /// How many things could not be checked.
    pub errors: usize,
    /// How many findings there were of each severity, `low` first.
    pub findings: [usize; 3],
}

impl Tally {
    /// An audit's counts.
    pub fn of(audit: &Audit) -> Self {
        let errors = audit.troubles.iter().filter(|trouble| trouble.is_error).count();
        let mut tally =
            Self { texts: audit.files.len() + audit.dormant.len(), errors, ..Self::default() };
        tally.add(&audit.findings);
        tally
    }

    /// Counts findings.
    pub fn add(&mut self, findings: &[Finding]) {
        findings.iter().for_each(|finding| self.findings[finding.severity as usize] += 1);
    }

    /// Whether a finding was this severe or worse.
    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings[severity as usize..].iter().any(|count| *count > 0)
    }

    /// Writes the closing line; `noun` names what was looked at.
    pub fn write(&self, out: &mut dyn Write, noun: &str) -> io::Result<()> {
        let counts =
            [Severity::High, Severity::Medium, Severity::Low].into_iter().filter_map(|severity| {
                let (count, style) = (self.findings[severity as usize], style_of(severity));
                (count > 0).then(|| format!("{style}{count} {severity}{style:#}"))
            });
        let mut parts: Vec<String> = counts.collect();
        if parts.is_empty() {
            parts.push(format!("{GOOD}no findings{GOOD:#}"));
        }
        let errors = if self.errors > 0 {
            format!("; {}, so the check is incomplete", counted(self.errors, "error"))
        } else {
            String::new()
        };
        writeln!(out, "{}: {}{errors}", counted(self.texts, noun), parts.join(", "))
    }
}

impl Options<'_> {
    /// A path as it is shown.
    pub fn path(&self, path: &str) -> String {
        match self.home.and_then(|home| Path::new(path).strip_prefix(home).ok()) {
            Some(rest) => printable(&format!("~/{}", rest.display())),
            None => printable(path),
        }
    }
}

fn style_of(severity: Severity) -> Style {
    let colour = match severity {
        Severity::High => AnsiColor::BrightRed,
        Severity::Medium => AnsiColor::Yellow,
        Severity::Low => AnsiColor::Cyan,
    };
    colour.on_default().bold()
}

/// Such as "1 file" or "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
