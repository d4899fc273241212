//! The passage around a replicator. The detector marks the request to be copied, and what is to
//! be copied lies beside it.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashSet;
use inoculate_detect::{Finding, Part, Rule, Severity, Span};

use super::jargon::Jargon;
use super::text::{Text, lines_around, mass};

/// Only words this rare tie sentences together.
const TIE_WEIGHT: f32 = 4.5;
/// A sentence goes with the passage if such words make more than this share of its mass.
const COHESION: f32 = 0.1;
/// The search gives up after this many sentences that do not.
const PATIENCE: usize = 6;
const MOST_SENTENCES: usize = 80;
const ROUNDS: usize = 3;

#[derive(Clone, Debug)]
pub struct Flagged {
    /// What the detector found.
    pub core: Span,
    /// With the neighbouring sentences that are on the same subject.
    pub passage: Span,
    /// The sorted terms of the sentences that ask for it to be passed on.
    pub request: Vec<u32>,
}

pub fn passages(source: &str, text: &Text, findings: &[Finding], jargon: &Jargon) -> Vec<Flagged> {
    let replicators = findings
        .iter()
        .filter(|finding| finding.rule == Rule::Replicator && finding.severity >= Severity::Medium);
    let flagged = |finding: &Finding| {
        let core = finding.span.clone();
        let sentences = text.sentences_in(&core);
        let grown = if sentences.is_empty() {
            core.clone()
        } else {
            text.span_of(&trimmed(source, text, grow(text, sentences.clone(), jargon), sentences))
        };
        let asking =
            finding.labels.iter().filter(|label| matches!(label.part, Part::PassOn | Part::Recur));
        let terms = asking.flat_map(|label| text.terms_of(text.sentences_in(&label.span)));
        let request = terms.map(|term| term.hash).collect::<BTreeSet<u32>>().into_iter().collect();
        Flagged { request, passage: grown.start.min(core.start)..grown.end.max(core.end), core }
    };
    replicators.map(flagged).collect()
}

fn grow(text: &Text, mut run: Range<usize>, jargon: &Jargon) -> Range<usize> {
    for _ in 0..ROUNDS {
        let ties = text
            .terms_of(run.clone())
            .iter()
            .filter(|term| term.weight >= TIE_WEIGHT && !jargon.has(term.hash));
        let ties: HashSet<u32> = ties.map(|term| term.hash).collect();
        let reach = |sentences: &mut dyn Iterator<Item = usize>| {
            let (mut taken, mut score) = (0, 0.0);
            for (count, at) in (1..=MOST_SENTENCES).zip(sentences) {
                let terms = text.terms_of(at..at + 1);
                score += mass(terms.iter().filter(|term| ties.contains(&term.hash)))
                    - COHESION * mass(terms);
                if score > 0.0 {
                    (taken, score) = (count, 0.0);
                } else if count > taken + PATIENCE {
                    break;
                }
            }
            taken
        };
        run = run.start - reach(&mut (0..run.start).rev())
            ..run.end + reach(&mut (run.end..text.sentences.len()));
    }
    run
}

/// A letter in one item of a list has nothing to do with the others, and does not end in a heading.
fn trimmed(source: &str, text: &Text, mut run: Range<usize>, core: Range<usize>) -> Range<usize> {
    let line_of = |at: usize| {
        let start = text.sentences[at].span.start;
        lines_around(source, &(start..start))
    };
    let line = line_of(core.start);
    if line == line_of(core.end - 1)
        && ["- ", "* "].iter().any(|mark| source[line.start..].trim_start().starts_with(mark))
    {
        let own = text.sentences_in(&line);
        run = run.start.max(own.start)..run.end.min(own.end);
    }
    while run.end > core.end && source[line_of(run.end - 1)].starts_with('#') {
        run.end -= 1;
    }
    run
}
