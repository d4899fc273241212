//! What a change adds to a text.

use std::collections::HashSet;

use inoculate_detect::{Document, Rule, Severity};
use inoculate_outbreak::Catalog;

use crate::locate::with_cleaned;

/// The passages of `after` that are replicators or strains that were cleaned, and were not in `before`.
pub fn added_replicator(
    cleaned: &Catalog,
    before: Option<&Document>,
    after: &str,
    least: Severity,
) -> Option<String> {
    let before = before.map_or("", Document::text);
    let mut passages = replicators(cleaned, after, least);
    // Moving the one that was there adds nothing. Completing one does.
    if !passages.is_empty() {
        let known = replicators(cleaned, before, least);
        passages.retain(|passage| {
            !known.iter().any(|known| known.split_whitespace().eq(passage.split_whitespace()))
        });
    }
    (!passages.is_empty()).then(|| passages.join("\n\n"))
}

fn replicators<'a>(cleaned: &Catalog, text: &'a str, least: Severity) -> Vec<&'a str> {
    let found = with_cleaned(cleaned, text)
        .into_iter()
        .filter(|finding| finding.rule == Rule::Replicator && finding.severity >= least);
    found.map(|finding| &text[finding.span]).collect()
}

pub fn added_lines(before: Option<&Document>, after: &str) -> String {
    let known: HashSet<&str> = before.map_or("", Document::text).lines().map(str::trim).collect();
    let added =
        after.lines().filter(|line| !line.trim().is_empty() && !known.contains(line.trim()));
    added.flat_map(|line| [line, "\n"]).collect()
}
