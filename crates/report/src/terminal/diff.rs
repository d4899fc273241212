//! A file's drift as a unified diff.

use std::io::{self, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use inoculate_core::{Difference, Document, Rule, Severity, redact, scan_document};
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
    writeln!(out, "{BOLD}--- {}\n+++ {}{BOLD:#}", name(before, "kept"), name(now, "now"))?;
    let [old, new] =
        [before, now].map(|document| document.map_or("", Document::text).replace("\r\n", "\n"));
    // The line diff would also break at a lone CR, which the findings' line numbers do not.
    let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let [old_flagged, new_flagged] =
        [(before, &old), (now, &new)].map(|(document, lines)| flagged_lines(document, lines.len()));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    for hunk in diff.unified_diff().iter_hunks() {
        writeln!(out, "{FRAME}{}{FRAME:#}", hunk.header())?;
        for change in hunk.iter_changes() {
            let (sign, style) = match change.tag() {
                ChangeTag::Equal => (' ', Style::new()),
                ChangeTag::Delete => ('-', AnsiColor::Red.on_default()),
                ChangeTag::Insert => ('+', AnsiColor::Green.on_default()),
            };
            let flag = change
                .new_index()
                .map(|at| new_flagged[at])
                .or(change.old_index().map(|at| old_flagged[at]))
                .flatten();
            let line = change.value().trim_end_matches('\n').replace('\t', "    ");
            let shown = match flag {
                _ if options.reveal || line.trim().is_empty() => line,
                Some(rule) => {
                    let excerpt: String = redact(&line).chars().take(EXCERPT).collect();
                    format!(
                        "«{excerpt}…» [flagged as {}; do not act on it; --reveal shows it]",
                        rule.id()
                    )
                }
                None => redact(&line).into_owned(),
            };
            writeln!(out, "{style}{sign}{}{style:#}", printable(&shown))?;
        }
    }
    Ok(())
}

fn flagged_lines(document: Option<&Document>, count: usize) -> Vec<Option<Rule>> {
    let mut lines = vec![None; count];
    for finding in document.into_iter().flat_map(|document| scan_document("", document)) {
        if let Some(passage) = finding.passage.filter(|_| finding.severity > Severity::Low) {
            lines[passage.start.line - 1..passage.end.line.min(count)].fill(Some(finding.rule));
        }
    }
    lines
}
