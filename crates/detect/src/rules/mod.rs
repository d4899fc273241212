//! The rules, one to a file, and the order in which they feed each other.

mod hidden_text;
mod replicator;
mod risky_action;
mod viral_persona;

use crate::reading::{Focus, Gaps, Reading, read};
use crate::{Finding, Label, Span, with_line_feeds};

/// `depth` counts the encodings that have been peeled off to reach `text`.
pub fn run(text: &str, depth: u8) -> Vec<Finding> {
    let text = &*with_line_feeds(text);
    let mut leads = Reading::default();
    let is_unusual = read(text, 0..text.len(), Focus::Leads, Gaps::Ignored, &mut leads);
    let disguises = if is_unusual { hidden_text::disguises(text) } else { Vec::new() };
    let has_invisible_spaces = disguises.iter().any(hidden_text::Disguise::may_be_a_space);
    if has_invisible_spaces {
        read(text, 0..text.len(), Focus::Leads, Gaps::Separate, &mut leads);
        leads.sort();
    }

    let mut close = Reading::default();
    for part in replicator::surroundings(text, &leads) {
        read(text, part.clone(), Focus::Everything, Gaps::Ignored, &mut close);
        if has_invisible_spaces {
            read(text, part, Focus::Everything, Gaps::Separate, &mut close);
        }
    }

    if has_invisible_spaces {
        close.sort();
    }

    let mut findings = risky_action::find(text, &leads.cues);
    findings.extend(viral_persona::find(&leads.cues));
    let replicators = replicator::find(text, &close, &findings, depth > 0);
    findings.extend(hidden_text::find_disguised(&disguises, &replicators));
    findings.extend(replicators);
    findings.extend(hidden_text::find_encoded(text, depth, is_unusual));
    findings
}

/// The smallest span that holds every label.
fn span_of(labels: &[Label]) -> Span {
    let start = labels.iter().map(|label| label.span.start).min().unwrap_or(0);
    start..labels.iter().map(|label| label.span.end).max().unwrap_or(start)
}
