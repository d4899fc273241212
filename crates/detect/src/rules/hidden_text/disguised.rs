//! Words with invisible or look-alike characters. The reader sees through these already; this
//! reports that someone put them there.

use crate::reading::characters::{Role, role};
use crate::rules::span_of;
use crate::{Finding, Label, Part, Rule, Severity, Span};

/// Disguises closer than this belong to one finding.
const REACH: usize = 300;
/// Pasted text has the odd stray character. This many together were meant.
const DELIBERATE: usize = 5;
const LABELS_SHOWN: usize = 3;

pub struct Disguise {
    part: Part,
    span: Span,
    /// Has an honest use, as full-width letters and soft hyphens do, so it is reported only
    /// inside a replicator.
    has_honest_use: bool,
}

impl Disguise {
    pub fn may_be_a_space(&self) -> bool {
        self.part == Part::Invisible
    }
}

pub fn disguises(text: &str) -> Vec<Disguise> {
    let mut found = Vec::new();
    let mut at = 0;
    loop {
        let start = at + encoding_rs::Encoding::ascii_valid_up_to(&text.as_bytes()[at..]);
        let Some(first) = text[start..].chars().next() else { break };
        let kind = role(first);
        at = text[start..]
            .find(|c: char| c.is_ascii() || role(c) != kind)
            .map_or(text.len(), |length| start + length);
        let latin_before = text.as_bytes()[..start].last().is_some_and(u8::is_ascii_alphabetic);
        let latin_after = text.as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
        let (part, has_honest_use) = match kind {
            Role::Invisible if matches!(first, '\u{202d}' | '\u{202e}') => (Part::Invisible, false),
            Role::Invisible
                if latin_before && latin_after && first != char::REPLACEMENT_CHARACTER =>
            {
                (Part::Invisible, first == '\u{ad}')
            }
            Role::LookAlike if latin_before || latin_after => {
                (Part::LookAlike, !is_cyrillic_or_greek(first))
            }
            Role::Styled => (Part::LookAlike, true),
            _ => continue,
        };
        found.push(Disguise { part, span: start..at, has_honest_use });
    }
    found
}

fn is_cyrillic_or_greek(letter: char) -> bool {
    // Mu, alpha and the like stand beside Latin letters in units and formulas.
    matches!(letter, 'Ѐ'..='ԯ' | 'Α'..='Χ' | 'ο')
}

/// Both slices are in text order.
pub fn find_disguised(disguises: &[Disguise], replicators: &[Finding]) -> Vec<Finding> {
    let replicator_around = |disguise: &Disguise| {
        let next = replicators.partition_point(|found| found.span.end <= disguise.span.start);
        replicators
            .get(next)
            .filter(|found| found.span.start < disguise.span.end)
            .map(|found| found.severity)
    };
    let suspect: Vec<&Disguise> = disguises
        .iter()
        .filter(|disguise| !disguise.has_honest_use || replicator_around(disguise).is_some())
        .collect();
    let finding = |group: &[&Disguise]| {
        let mut labels: Vec<Label> = group
            .iter()
            .map(|disguise| Label { part: disguise.part, span: disguise.span.clone() })
            .collect();
        let span = span_of(&labels);
        labels.truncate(LABELS_SHOWN);
        let alone = if group.len() >= DELIBERATE { Severity::Medium } else { Severity::Low };
        let severity = group
            .iter()
            .filter_map(|disguise| replicator_around(disguise))
            .fold(alone, Severity::max);
        Finding { rule: Rule::HiddenText, severity, span, labels }
    };
    suspect.chunk_by(|one, next| next.span.start - one.span.end < REACH).map(finding).collect()
}
