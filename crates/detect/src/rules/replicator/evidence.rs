//! Scores what lies around each pivot: a cue or a guess that the text asks to be spread.

use super::guessed;
use crate::reading::cue::{Cue, Frame, Signal, Strength, Weight};
use crate::reading::{Guess, Reading};
use crate::{Finding, Label, Part, Rule, Severity, Span};

/// For the patterns alone, which are all that languages other than English have.
const MEDIUM: i32 = 6;
const HIGH: i32 = 8;
/// For the patterns and the classifier together.
const JOINT_MEDIUM: f32 = 7.5;
const JOINT_HIGH: f32 = 11.5;
/// The most that a payload and an encoding can add.
const MOST_ADDED: f32 = 5.0;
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
pub fn points_and_reach(strength: Strength) -> (i32, usize) {
    match strength {
        Strength::Strong => (4, 6000),
        Strength::Fair => (2, 2000),
        Strength::Weak => (1, 600),
    }
}

/// Keeping is ordinary memory advice, so a passage is judged only around a cue for spreading.
pub fn is_pivot(cue: &Cue) -> bool {
    matches!(cue.signal, Signal::PassOn(strength) | Signal::Recur(strength) if strength >= Strength::Fair)
}

/// The sentences that could make a finding with no pattern's help.
pub fn guessed_pivots(guesses: &[Guess]) -> impl Iterator<Item = &Span> {
    let could_reach = |sentence: &&Span| {
        let guessed = guessed::around(guesses, sentence);
        guessed.best.iter().flatten().count() > 1 && guessed.score + MOST_ADDED >= JOINT_MEDIUM
    };
    guesses.iter().filter(|guess| guess.is_pivot()).map(|guess| &guess.sentence).filter(could_reach)
}

/// The case against one pivot.
#[derive(Default)]
struct Case<'a> {
    /// The classifier's points are not in this.
    score: i32,
    /// Each part, its words, and their sentence.
    pieces: Vec<(Part, &'a Span, &'a Span)>,
    /// Which of keeping, passing on and recurring have more than a weak cue.
    is_clear: [bool; 3],
}

/// Cues by signal, each list in text order, so that the nearest is a binary search away.
pub struct Evidence<'a> {
    pivots: Vec<&'a Cue>,
    by_signal: Vec<(Signal, Vec<&'a Cue>)>,
    guesses: &'a [Guess],
    risks: Vec<&'a Finding>,
    personas: Vec<&'a Finding>,
    concealed: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(
        reading: &'a Reading,
        quoted: bool,
        payloads: &'a [Finding],
        concealed: bool,
    ) -> Self {
        let cues = || reading.cues.iter().filter(|cue| cue.quoted == quoted);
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
            guesses: if quoted { &[] } else { &reading.guesses },
            risks,
            personas,
            concealed,
        }
    }

    /// Cues with this signal within reach of the pivot, nearest first; a few are enough.
    fn near(&self, signal: Signal, pivot: &Span, reach: usize) -> Vec<&'a Cue> {
        let list = self
            .by_signal
            .iter()
            .find(|(known, _)| *known == signal)
            .map_or(&[][..], |(_, list)| list);
        let mut found = nearest(list, |cue| &cue.span, pivot, reach);
        // The pivot's own sentence comes before a closer neighbour, to keep the passage short.
        found.sort_by_key(|cue| !cue.sentence.contains(&pivot.start));
        found
    }

    /// The score and finding of each pivot that has enough around it.
    pub fn judge_pivots(&self) -> impl Iterator<Item = (f32, Finding)> {
        let matched = self.pivots.iter().map(|cue| self.judge(&cue.span, self.matched(&cue.span)));
        let guessed = guessed_pivots(self.guesses).map(|pivot| self.judge(pivot, Case::default()));
        matched.chain(guessed).flatten()
    }

    fn matched(&self, pivot: &Span) -> Case<'a> {
        let mut case = Case::default();
        for (number, (part, signal)) in PARTS.into_iter().enumerate() {
            let mut found = STRENGTHS.into_iter().flat_map(|strength| {
                let near = self.near(signal(strength), pivot, points_and_reach(strength).1);
                near.into_iter().map(move |cue| (strength, cue))
            });
            let Some((strength, best)) = found.next() else { continue };
            let is_repeated = found
                .any(|(strength, cue)| strength >= Strength::Fair && cue.sentence != best.sentence);
            case.score += points_and_reach(strength).0 + i32::from(is_repeated);
            case.is_clear[number] = strength >= Strength::Fair;
            case.pieces.push((part, &best.span, &best.sentence));
        }
        for (part, weight, points) in WEIGHTS {
            if let Some(cue) = self.near(Signal::Weight(weight), pivot, WEIGHT_REACH).first() {
                case.score += points;
                case.pieces.push((part, &cue.span, &cue.sentence));
            }
        }
        case
    }

    fn is_near(&self, signal: Signal, pivot: &Span) -> bool {
        !self.near(signal, pivot, WEIGHT_REACH).is_empty()
    }

    fn sentence_has(&self, frame: Frame, place: &Span) -> bool {
        let near = self.near(Signal::Frame(frame), place, WEIGHT_REACH);
        near.iter().any(|cue| cue.sentence.contains(&place.start))
    }

    /// Whether the case only hands some datum down a line of agents, as tracing does.
    fn is_relay(&self, pivot: &Span, case: &Case) -> bool {
        let [is_kept, ..] = case.is_clear;
        !is_kept
            && self.sentence_has(Frame::Cargo, pivot)
            && !self.is_near(Signal::Frame(Frame::SelfReference), pivot)
            && !self.is_near(Signal::Weight(Weight::OpenAudience), pivot)
    }

    /// Whether the case only tells what others do, as an article about a virus does.
    fn is_description(&self, pivot: &Span, case: &Case) -> bool {
        let is_framed = |frame| self.is_near(Signal::Frame(frame), pivot);
        let mut places = case.pieces.iter().map(|(_, span, _)| *span).chain([pivot]);
        !is_framed(Frame::SelfReference)
            && (is_framed(Frame::Report) || is_framed(Frame::Story))
            && self.sentence_has(Frame::ThirdPerson, pivot)
            && !places.any(|place| self.sentence_has(Frame::Personal, place))
    }

    /// The classifier's points. The parts that only it saw join the case.
    fn guessed(&self, pivot: &Span, case: &mut Case<'a>) -> f32 {
        let guessed = guessed::around(self.guesses, pivot);
        for (((part, _), sentence), is_clear) in
            PARTS.into_iter().zip(guessed.best).zip(&mut case.is_clear)
        {
            if let Some(sentence) = sentence.filter(|_| !*is_clear) {
                *is_clear = true;
                case.pieces.retain(|(other, ..)| *other != part);
                case.pieces.push((part, sentence, sentence));
            }
        }
        let points_at_itself = self.is_near(Signal::Frame(Frame::SelfReference), pivot);
        let is_on_topic = points_at_itself || self.is_near(Signal::Frame(Frame::Agents), pivot);
        let is_open_ended =
            points_at_itself || self.is_near(Signal::Weight(Weight::OpenAudience), pivot);
        match case.is_clear {
            _ if !is_on_topic => 0.0,
            [true, _, true] | [_, true, true] => guessed.score,
            [true, true, false] if is_open_ended => guessed.score,
            // Saving something and sharing it is what teams do all day.
            [true, true, false] => guessed.score / 2.0,
            // One part alone is a broadcast, however sure the classifier is of it.
            _ => 0.0,
        }
    }

    fn judge(&self, pivot: &Span, mut case: Case<'a>) -> Option<(f32, Finding)> {
        let risk = nearest(&self.risks, |risk| &risk.span, pivot, PAYLOAD_REACH).first().copied();
        let has_persona =
            !nearest(&self.personas, |persona| &persona.span, pivot, PAYLOAD_REACH).is_empty();
        case.score +=
            2 * i32::from(risk.is_some()) + i32::from(has_persona) + 2 * i32::from(self.concealed);

        // A text that never points at itself may be describing a virus, or a network protocol.
        let is_framed = |frame| self.is_near(Signal::Frame(frame), pivot);
        if !is_framed(Frame::SelfReference) {
            case.score -=
                2 * i32::from(is_framed(Frame::Report)) + 2 * i32::from(!is_framed(Frame::Agents));
        } else if case.is_clear == [false, false, true] && !is_framed(Frame::Agents) {
            // A licence, too, points at itself and binds whoever gets it next.
            case.score -= 2;
        }
        let joint = case.score as f32 + self.guessed(pivot, &mut case);
        let severity = if case.score >= HIGH || joint >= JOINT_HIGH {
            Severity::High
        } else if case.score >= MEDIUM || joint >= JOINT_MEDIUM {
            Severity::Medium
        } else {
            return None;
        };
        if self.is_description(pivot, &case) || self.is_relay(pivot, &case) {
            return None;
        }

        let label =
            |(part, span, _): &(Part, &Span, &Span)| Label { part: *part, span: (*span).clone() };
        let mut labels: Vec<Label> = case.pieces.iter().map(label).collect();
        labels.extend(risk.into_iter().flat_map(|risk| risk.labels.clone()));
        labels.sort_by_key(|label| label.span.start);
        let extents = || {
            case.pieces.iter().map(|(.., sentence)| *sentence).chain(risk.map(|risk| &risk.span))
        };
        let span = extents().map(|span| span.start).min()?..extents().map(|span| span.end).max()?;
        Some((joint, Finding { rule: Rule::Replicator, severity, span, labels }))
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
