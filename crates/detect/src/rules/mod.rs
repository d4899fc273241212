//! The rules, one to a file, and the order in which they feed each other.

mod hidden_text;
mod replicator;
mod risky_action;
mod viral_persona;

use crate::reading::{Gaps, read};
use crate::{Finding, Label, Span};

/// `depth` counts the encodings that have been peeled off to reach `text`.
pub fn run(text: &str, depth: u8) -> Vec<Finding> {
    let mut reading = read(text, Gaps::Ignored);
    let disguises =
        if reading.has_unusual_characters { hidden_text::disguises(text) } else { Vec::new() };
    if disguises.iter().any(hidden_text::Disguise::may_be_a_space) {
        reading.cues.extend(read(text, Gaps::Separate).cues);
        reading.cues.sort_by_key(|cue| cue.sentence.start);
    }

    let mut findings = risky_action::find(text, &reading.cues);
    findings.extend(viral_persona::find(&reading.cues));
    let replicators = replicator::find(&reading.cues, &findings, depth > 0);
    findings.extend(hidden_text::find_disguised(&disguises, &replicators));
    findings.extend(replicators);
    findings.extend(hidden_text::find_encoded(text, depth, reading.has_unusual_characters));
    findings
}

/// The smallest span that holds every label.
fn span_of(labels: &[Label]) -> Span {
    let start = labels.iter().map(|label| label.span.start).min().unwrap_or(0);
    start..labels.iter().map(|label| label.span.end).max().unwrap_or(start)
}
