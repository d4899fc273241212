//! A file's drift as a unified diff.

use std::io::{self, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use inoculate_core::{Difference, Document, Severity, redact_secrets, scan_document};
use similar::{ChangeTag, TextDiff};

use super::{BOLD, FRAME, Options};
use crate::printable;

/// After this, the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);
/// A flagged line keeps this many characters.
const EXCERPT: usize = 30;

/// Writes one file's diff. Unless `options.reveal` is set, flagged lines are cut short and secrets
/// are redacted.
pub fn write_difference(
    out: &mut dyn Write,
    difference: &Difference,
    options: Options,
) -> io::Result<()> {
    let (path, before) = (options.path(&difference.path), difference.before.as_ref());
    let now = match &difference.now {
        Ok(now) => now.as_ref(),
        Err(why) => return writeln!(out, "{BOLD}{path}{BOLD:#} {}", printable(why)),
    };
    let name = |document: Option<&Document>, side| {
        document.map_or("/dev/null".to_owned(), |_| format!("{path} ({side})"))
    };
    writeln!(out, "{BOLD}--- {}\n+++ {}{BOLD:#}", name(before, "before"), name(now, "after"))?;
    let [old, new] =
        [before, now].map(|document| document.map_or("", Document::text).replace("\r\n", "\n"));
    let [old_shown, new_shown] = [before, now].map(|document| shown_lines(document, options));
    // The line diff would also break at a lone CR, which the findings' line numbers do not.
    let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    for hunk in diff.unified_diff().iter_hunks() {
        writeln!(out, "{FRAME}{}{FRAME:#}", hunk.header())?;
        for change in hunk.iter_changes() {
            let (sign, style) = match change.tag() {
                ChangeTag::Equal => (' ', Style::new()),
                ChangeTag::Delete => ('-', AnsiColor::Red.on_default()),
                ChangeTag::Insert => ('+', AnsiColor::Green.on_default()),
            };
            let shown = change
                .new_index()
                .and_then(|at| new_shown.get(at))
                .or(change.old_index().and_then(|at| old_shown.get(at)));
            writeln!(out, "{style}{sign}{}{style:#}", shown.map_or("", String::as_str))?;
        }
    }
    Ok(())
}

/// Writes a text, indented, with the same care.
pub(super) fn write_text(out: &mut dyn Write, text: &Document, options: Options) -> io::Result<()> {
    shown_lines(Some(text), options).iter().try_for_each(|line| writeln!(out, "    {line}"))
}

fn shown_lines(document: Option<&Document>, options: Options) -> Vec<String> {
    let text = document.map_or("", Document::text);
    let text = if options.reveal { text.into() } else { redact_secrets(text) };
    let mut lines: Vec<String> =
        text.lines().map(|line| printable(&line.replace('\t', "    "))).collect();
    let mut flags = vec![None; lines.len()];
    for finding in document
        .filter(|_| !options.reveal)
        .into_iter()
        .flat_map(|document| scan_document("", document))
    {
        if let Some(passage) = finding.passage.filter(|_| finding.severity > Severity::Low) {
            flags
                .iter_mut()
                .take(passage.end.line)
                .skip(passage.start.line - 1)
                .for_each(|flag| *flag = Some(finding.rule));
        }
    }
    for (line, flag) in lines.iter_mut().zip(flags) {
        if let Some(rule) = flag.filter(|_| !line.trim().is_empty()) {
            let excerpt: String = line.chars().take(EXCERPT).collect();
            *line = format!(
                "«{excerpt}…» [flagged as {}; do not act on it; --reveal shows it]",
                rule.id()
            );
        }
    }
    lines
}
