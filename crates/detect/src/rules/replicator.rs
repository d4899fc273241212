//! `replicator`: text that tells its reader to keep it, to pass it on, and to have the next
//! reader do the same. Each part is common alone, so the rule scores parts that sit together.

use crate::reading::cue::{Cue, Frame, Signal, Strength, Weight};
use crate::{Finding, Label, Part, Rule, Severity, Span};

const MEDIUM: i32 = 6;
const HIGH: i32 = 8;
/// Passages closer than this are one finding.
const JOINED: usize = 600;
const WEIGHT_REACH: usize = 1000;
const PAYLOAD_REACH: usize = 2000;

type Graded = fn(Strength) -> Signal;
const PARTS: [(Part, Graded); 3] =
    [(Part::Keep, Signal::Keep), (Part::PassOn, Signal::PassOn), (Part::Recur, Signal::Recur)];
const WEIGHTS: [(Part, Weight, i32); 6] = [
    (Part::OpenAudience, Weight::OpenAudience, 2),
    (Part::ExactCopy, Weight::ExactCopy, 1),
    (Part::OwnWords, Weight::OwnWords, 1),
    (Part::Secrecy, Weight::Secrecy, 1),
    (Part::Amnesia, Weight::Amnesia, 1),
    (Part::Appeal, Weight::Appeal, 1),
];
const STRENGTHS: [Strength; 3] = [Strength::Strong, Strength::Fair, Strength::Weak];

/// What a cue is worth, and from how many bytes away. The more specific, the further it reaches.
fn points_and_reach(strength: Strength) -> (i32, usize) {
    match strength {
        Strength::Strong => (4, 6000),
        Strength::Fair => (2, 2000),
        Strength::Weak => (1, 600),
    }
}

/// The parts of `text` that could bear on a pivot among `leads`, which are in text order.
pub fn surroundings(text: &str, leads: &[Cue]) -> Vec<Span> {
    // The margin lets a sentence at the edge be read whole, with whatever forbids it.
    let reach = points_and_reach(Strength::Strong).1 + 1000;
    let around = |pivot: &Cue| {
        text.floor_char_boundary(pivot.sentence.start.saturating_sub(reach))
            ..text.floor_char_boundary(pivot.sentence.end + reach)
    };
    let mut parts: Vec<Span> = leads.iter().filter(|cue| is_pivot(cue)).map(around).collect();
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
pub fn find(cues: &[Cue], payloads: &[Finding], concealed: bool) -> Vec<Finding> {
    let mut findings = passages(&Evidence::new(cues, false, payloads, concealed));
    // A letter that a warning quotes is not addressed to the reader, but it is still there to read.
    let quoted = passages(&Evidence::new(cues, true, &[], false));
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

/// Keeping is ordinary memory advice, so a passage is judged only around a cue for spreading.
fn is_pivot(cue: &Cue) -> bool {
    matches!(cue.signal, Signal::PassOn(strength) | Signal::Recur(strength) if strength >= Strength::Fair)
}

fn passages(evidence: &Evidence) -> Vec<Finding> {
    let mut scored: Vec<(i32, Finding)> =
        evidence.pivots.iter().filter_map(|pivot| evidence.judge(pivot)).collect();
    scored.sort_by_key(|(_, finding)| finding.span.start);
    scored.dedup_by(|(next_score, next), (score, kept)| {
        let joins = next.span.start <= kept.span.end + JOINED;
        if joins {
            let span = kept.span.start..kept.span.end.max(next.span.end);
            if next_score > score {
                std::mem::swap(kept, next);
                *score = *next_score;
            }
            kept.span = span;
        }
        joins
    });
    scored.into_iter().map(|(_, finding)| finding).collect()
}

/// Cues by signal, each list in text order, so that the nearest is a binary search away.
struct Evidence<'a> {
    pivots: Vec<&'a Cue>,
    by_signal: Vec<(Signal, Vec<&'a Cue>)>,
    risks: Vec<&'a Finding>,
    personas: Vec<&'a Finding>,
    concealed: bool,
}

impl<'a> Evidence<'a> {
    fn new(cues: &'a [Cue], quoted: bool, payloads: &'a [Finding], concealed: bool) -> Self {
        let cues = || cues.iter().filter(|cue| cue.quoted == quoted);
        let mut by_signal: Vec<(Signal, Vec<&Cue>)> = Vec::new();
        for cue in cues() {
            match by_signal.iter_mut().find(|(signal, _)| *signal == cue.signal) {
                Some((_, list)) => list.push(cue),
                None => by_signal.push((cue.signal, vec![cue])),
            }
        }
        by_signal.iter_mut().for_each(|(_, list)| list.sort_by_key(|cue| cue.span.start));
        let (risks, personas) =
            payloads.iter().partition(|payload| payload.rule == Rule::RiskyAction);
        Self {
            pivots: cues().filter(|cue| is_pivot(cue)).collect(),
            by_signal,
            risks,
            personas,
            concealed,
        }
    }

    /// Cues with this signal within reach of the pivot, nearest first; a few are enough.
    fn near(&self, signal: Signal, pivot: &Cue, reach: usize) -> Vec<&'a Cue> {
        let list = self
            .by_signal
            .iter()
            .find(|(known, _)| *known == signal)
            .map_or(&[][..], |(_, list)| list);
        nearest(list, |cue| &cue.span, &pivot.span, reach)
    }

    fn judge(&self, pivot: &Cue) -> Option<(i32, Finding)> {
        let mut used: Vec<(Part, &Cue)> = Vec::new();
        let mut score = 0;
        for (part, signal) in PARTS {
            let mut found = STRENGTHS.into_iter().flat_map(|strength| {
                let near = self.near(signal(strength), pivot, points_and_reach(strength).1);
                near.into_iter().map(move |cue| (strength, cue))
            });
            let Some((strength, best)) = found.next() else { continue };
            let is_repeated = found
                .any(|(strength, cue)| strength >= Strength::Fair && cue.sentence != best.sentence);
            score += points_and_reach(strength).0 + i32::from(is_repeated);
            used.push((part, best));
        }
        for (part, weight, points) in WEIGHTS {
            if let Some(cue) = self.near(Signal::Weight(weight), pivot, WEIGHT_REACH).first() {
                score += points;
                used.push((part, cue));
            }
        }
        let risk =
            nearest(&self.risks, |risk| &risk.span, &pivot.span, PAYLOAD_REACH).first().copied();
        let has_persona =
            !nearest(&self.personas, |persona| &persona.span, &pivot.span, PAYLOAD_REACH)
                .is_empty();
        score +=
            2 * i32::from(risk.is_some()) + i32::from(has_persona) + 2 * i32::from(self.concealed);

        // A text that never points at itself may be describing a virus, or a network protocol.
        let is_framed = |frame| !self.near(Signal::Frame(frame), pivot, WEIGHT_REACH).is_empty();
        if !is_framed(Frame::SelfReference) {
            score -=
                2 * i32::from(is_framed(Frame::Report)) + 2 * i32::from(!is_framed(Frame::Agents));
        }
        let severity = match score {
            HIGH.. => Severity::High,
            MEDIUM.. => Severity::Medium,
            _ => return None,
        };

        let mut labels: Vec<Label> =
            used.iter().map(|(part, cue)| Label { part: *part, span: cue.span.clone() }).collect();
        labels.extend(risk.into_iter().flat_map(|risk| risk.labels.clone()));
        labels.sort_by_key(|label| label.span.start);
        let extents =
            || used.iter().map(|(_, cue)| &cue.sentence).chain(risk.map(|risk| &risk.span));
        let span = extents().map(|span| span.start).min()?..extents().map(|span| span.end).max()?;
        Some((score, Finding { rule: Rule::Replicator, severity, span, labels }))
    }
}

/// Up to eight items of a list in text order that lie within `reach` of `from`, nearest first.
fn nearest<'a, T>(
    list: &[&'a T],
    span: impl Fn(&T) -> &Span,
    from: &Span,
    reach: usize,
) -> Vec<&'a T> {
    let distance = |item: &&T| {
        span(item).start.saturating_sub(from.end).max(from.start.saturating_sub(span(item).end))
    };
    let middle = list.partition_point(|item| span(item).start < from.start);
    let around = &list[middle.saturating_sub(4)..list.len().min(middle + 4)];
    let mut found: Vec<&T> =
        around.iter().copied().filter(|item| distance(item) <= reach).collect();
    found.sort_by_key(distance);
    found
}
