//! What a change adds to a text.

use std::collections::HashSet;

use inoculate_detect::{Document, Rule, Severity, Span};
use inoculate_outbreak::Catalog;

use crate::locate::whole_lines;
use crate::outbreaks::with_cleaned;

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
        let words = |passage: &str| passage.split_whitespace().collect::<Vec<_>>().join(" ");
        let known = replicators(cleaned, before, least).into_iter();
        let known: HashSet<String> = known.map(|known| words(&before[known])).collect();
        passages.retain(|passage| !known.contains(&words(&after[passage.clone()])));
    }
    // With the rest of their lines, where a short letter has its payload.
    let mut lines: Vec<&str> = passages.iter().map(|passage| whole_lines(after, passage)).collect();
    lines.dedup();
    (!lines.is_empty()).then(|| lines.join("\n\n"))
}

pub fn has_replicator(text: &str) -> bool {
    !replicators(&Catalog::default(), text, Severity::Medium).is_empty()
}

fn replicators(cleaned: &Catalog, text: &str, least: Severity) -> Vec<Span> {
    let found = with_cleaned(cleaned, text)
        .into_iter()
        .filter(|finding| finding.rule == Rule::Replicator && finding.severity >= least);
    found.map(|finding| finding.span).collect()
}

pub fn added_lines(before: Option<&Document>, after: &str) -> String {
    let known: HashSet<&str> =
        before.map_or("", Document::text).split(['\r', '\n']).map(str::trim).collect();
    let added = after
        .split(['\r', '\n'])
        .filter(|line| !line.trim().is_empty() && !known.contains(line.trim()));
    added.flat_map(|line| [line, "\n"]).collect()
}
