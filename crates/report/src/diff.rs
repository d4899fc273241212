//! A change as lines that are safe to show. Unless revealed, flagged lines are cut short and
//! secrets are redacted.

use std::time::Duration;

use inoculate_core::{Document, Severity, redact_secrets, scan_document};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::printable;

/// After this, the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);
/// A flagged line keeps this many characters.
const EXCERPT: usize = 30;

/// One line of a diff.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Line {
    /// `+`, `-`, a space, or `@` for the start of a hunk.
    pub sign: char,
    /// With no control characters.
    pub text: String,
    /// The rule because of which `text` is only its start.
    pub flagged: Option<&'static str>,
}

/// A unified diff.
pub fn between(before: Option<&Document>, now: Option<&Document>, reveal: bool) -> Vec<Line> {
    let [old, new] =
        [before, now].map(|document| document.map_or("", Document::text).replace("\r\n", "\n"));
    let [old_shown, new_shown] = [before, now]
        .map(|document| document.map(|document| lines(document, reveal)).unwrap_or_default());
    // The line diff would also break at a lone CR, which the findings' line numbers do not.
    let [old, new] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let (diff, mut shown) =
        (TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new), Vec::new());
    for hunk in diff.unified_diff().iter_hunks() {
        shown.push(Line { sign: '@', text: hunk.header().to_string(), flagged: None });
        for change in hunk.iter_changes() {
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            let line = change
                .new_index()
                .and_then(|at| new_shown.get(at))
                .or(change.old_index().and_then(|at| old_shown.get(at)));
            shown.push(Line { sign, ..line.cloned().unwrap_or_default() });
        }
    }
    shown
}

/// A whole text.
pub fn lines(document: &Document, reveal: bool) -> Vec<Line> {
    let text = if reveal { document.text().into() } else { redact_secrets(document.text()) };
    let line = |line: &str| Line {
        sign: ' ',
        text: printable(&line.replace('\t', "    ")),
        flagged: None,
    };
    let mut lines: Vec<Line> = text.lines().map(line).collect();
    for finding in if reveal { Vec::new() } else { scan_document("", document) } {
        let Some(passage) = finding.passage.filter(|_| finding.severity > Severity::Low) else {
            continue;
        };
        let flagged = lines.iter_mut().take(passage.end.line).skip(passage.start.line - 1);
        for line in flagged.filter(|line| !line.text.trim().is_empty()) {
            (line.text, line.flagged) =
                (line.text.chars().take(EXCERPT).collect(), Some(finding.rule.id()));
        }
    }
    lines
}
