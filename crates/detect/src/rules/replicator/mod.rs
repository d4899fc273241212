//! `replicator`: text that tells its reader to keep it, to pass it on, and to have the next
//! reader do the same. Each part is common alone, so the rule scores parts that sit together.

mod evidence;
mod guessed;

use crate::reading::Reading;
use crate::reading::cue::Strength;
use crate::{Finding, Severity, Span};
use evidence::{Evidence, guessed_pivots, is_pivot, points_and_reach};

/// The parts of `text` that could bear on a pivot among `leads`, which are in text order.
pub fn surroundings(text: &str, leads: &Reading) -> Vec<Span> {
    // The margin lets a sentence at the edge be read whole, with whatever forbids it.
    let reach = points_and_reach(Strength::Strong).1 + 1000;
    let around = |pivot: &Span| {
        text.floor_char_boundary(pivot.start.saturating_sub(reach))
            ..text.floor_char_boundary(pivot.end + reach)
    };
    let matched = leads.cues.iter().filter(|cue| is_pivot(cue)).map(|cue| &cue.sentence);
    let mut parts: Vec<Span> = matched.chain(guessed_pivots(&leads.guesses)).map(around).collect();
    parts.sort_by_key(|part| part.start);
    parts.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    parts
}

/// `payloads` are the risky actions and personas in the text; `concealed` says that it was encoded.
pub fn find(text: &str, reading: &Reading, payloads: &[Finding], concealed: bool) -> Vec<Finding> {
    let mut findings = passages(text, &Evidence::new(reading, false, payloads, concealed));
    // A letter that a warning quotes is not addressed to the reader, but it is still there to read.
    let quoted = passages(text, &Evidence::new(reading, true, &[], false));
    let is_apart = |quote: &Finding| {
        let next = findings.partition_point(|found| found.span.end <= quote.span.start);
        findings.get(next).is_none_or(|found| quote.span.end <= found.span.start)
    };
    let hints: Vec<Finding> = quoted
        .into_iter()
        .filter(is_apart)
        .map(|quote| Finding { severity: Severity::Low, ..quote })
        .collect();
    findings.extend(hints);
    findings.sort_by_key(|finding| finding.span.start);
    findings
}

fn passages(text: &str, evidence: &Evidence) -> Vec<Finding> {
    let mut scored: Vec<(f32, Finding)> = evidence.judge_pivots().collect();
    scored.sort_by_key(|(_, finding)| finding.span.start);
    scored.dedup_by(|(next_score, next), (score, kept)| {
        // Callers cut spans out, so no word between two passages may go with them.
        let between = text.get(kept.span.end..next.span.start).unwrap_or_default();
        let joins = !between.contains(char::is_alphanumeric);
        if joins {
            let span = kept.span.start..kept.span.end.max(next.span.end);
            if (next.severity, *next_score) > (kept.severity, *score) {
                std::mem::swap(kept, next);
                *score = *next_score;
            }
            kept.span = span;
        }
        joins
    });
    scored.into_iter().map(|(_, finding)| finding).collect()
}
