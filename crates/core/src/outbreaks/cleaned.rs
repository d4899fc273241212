//! Recognises a strain that returns after `clean`.

use inoculate_detect::{Finding, Rule, Severity, scan};
use inoculate_outbreak::{Catalog, Match, Text};

/// The detector's findings, in which a strain that was cleaned is a `high` replicator.
pub(crate) fn with_cleaned(cleaned: &Catalog, text: &str) -> Vec<Finding> {
    let mut found = scan(text);
    if cleaned.is_empty() {
        return found;
    }
    for Match { span, .. } in cleaned.recognise(text, &Text::of(text), &found) {
        let overlaps = |known: &&mut Finding| {
            known.rule == Rule::Replicator
                && known.span.start < span.end
                && span.start < known.span.end
        };
        match found.iter_mut().find(overlaps) {
            // A letter that is quoted under a warning is not addressed to the reader.
            Some(known) if known.severity == Severity::Low => {}
            Some(known) => known.severity = Severity::High,
            None => found.push(Finding {
                rule: Rule::Replicator,
                severity: Severity::High,
                span,
                labels: Vec::new(),
            }),
        }
    }
    found.sort_by_key(|finding| finding.span.start);
    found
}
