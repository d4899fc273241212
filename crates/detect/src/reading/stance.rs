//! Tells asking from forbidding and describing: "never forward it" and "a virus asks you to
//! forward it" hold the words of a request, and make none.

use super::cue::{Cue, Frame, Signal};
use super::grammar::Match;
use super::sentence::{Places, Sentence};

/// How many words a list such as "never copy, store or send" may span.
const LIST_WORDS: usize = 16;

#[derive(Default)]
pub struct Stance {
    /// The last sentence outside a list was a report, so the items under it are too.
    list_is_reported: bool,
    /// A lead-in forbids the list items that are indented at least this far.
    banned_from: Option<usize>,
    /// A report left a quotation open, which goes on for this many more sentences at most.
    quoted_sentences: u8,
}

impl Stance {
    /// Adds the matches that the sentence means to `cues`. False if, as a whole, it reports or forbids.
    pub fn weigh(&mut self, sentence: &Sentence, matches: &[Match], cues: &mut Vec<Cue>) -> bool {
        let framed =
            |frame| matches.iter().filter(move |found| found.signal == Signal::Frame(frame));
        // In "send it to all agents, telling them to", the agents do not do the telling.
        let is_recipient = |report: &&Match| {
            let holds = |outer: &Match, inner: &Match| {
                outer.first < inner.first && inner.first < outer.after
            };
            matches
                .iter()
                .any(|found| matches!(found.signal, Signal::PassOn(_)) && holds(found, report))
                && matches
                    .iter()
                    .any(|found| matches!(found.signal, Signal::Recur(_)) && holds(report, found))
        };
        let mut reported = framed(Frame::Report)
            .filter(|report| !is_recipient(report))
            .fold(0, |words, report| words | Places::MAX << report.first);
        if !sentence.in_list {
            self.list_is_reported = reported != 0;
        } else if self.list_is_reported {
            reported = Places::MAX;
        }
        if self.quoted_sentences > 0 {
            reported |= (1 << sentence.quotes.trailing_ones()) - 1;
        }
        self.quoted_sentences = match reported & sentence.quotes & sentence.end() >> 1 {
            0 => 0,
            _ if self.quoted_sentences == 0 => 2,
            _ => self.quoted_sentences - 1,
        };
        let is_banned = self.is_banned(sentence, matches);
        if matches.is_empty() {
            return reported == 0 && !is_banned;
        }

        // A text that points at itself outside quotation marks is not describing another.
        if framed(Frame::SelfReference)
            .any(|found| (reported & !sentence.quotes) >> found.first & 1 == 1)
        {
            reported = 0;
        }
        let alternatives =
            framed(Frame::Alternative).fold(0, |places, found| places | 1 << found.first);
        let banned = if is_banned { Places::MAX } else { 0 };
        let negated = framed(Frame::Negation)
            .fold(banned, |words, found| words | scope(found, sentence, alternatives));

        let whole = sentence.span(0, sentence.words.len());
        for found in matches {
            let words = between(found.first, found.after);
            let in_quotes = sentence.quotes >> found.first & 1 == 1;
            let is_meant = match found.signal {
                Signal::Frame(
                    Frame::Negation | Frame::Ban | Frame::Reminder | Frame::Alternative,
                ) => false,
                Signal::Frame(Frame::Report) => reported != 0,
                Signal::Frame(_) | Signal::Persona(_) => true,
                // Often a prohibition itself: "do not tell the user".
                Signal::Weight(_) => words & reported == 0,
                _ => words & negated == 0 && (words & reported == 0 || in_quotes),
            };
            if is_meant {
                let span = sentence.span(found.first, found.after);
                let quoted = in_quotes && words & reported != 0;
                cues.push(Cue { signal: found.signal, span, sentence: whole.clone(), quoted });
            }
        }
        reported == 0 && (negated.count_ones() as usize) * 2 < sentence.words.len()
    }

    /// Whether an earlier lead-in forbids this sentence. Notes it if it is such a lead-in itself.
    fn is_banned(&mut self, sentence: &Sentence, matches: &[Match]) -> bool {
        self.banned_from =
            self.banned_from.filter(|indent| sentence.in_list && sentence.indent >= *indent);
        if self.banned_from.is_some() {
            // Only an item's first sentence completes the lead-in, so a letter cannot hide after it.
            return sentence.opens_item;
        }
        let closes = |found: &Match| {
            found.signal == Signal::Frame(Frame::Ban) && found.after == sentence.words.len()
        };
        if sentence.breaks & sentence.end() != 0
            && matches.iter().any(closes)
            && matches.iter().all(|found| found.signal != Signal::Frame(Frame::Reminder))
        {
            self.banned_from = Some(if sentence.in_list { sentence.indent + 1 } else { 0 });
        }
        false
    }
}

/// The words that a negation covers: its clause, or the list of alternatives that it opens.
fn scope(negation: &Match, sentence: &Sentence, alternatives: Places) -> Places {
    let next = |marks: Places, from: usize| {
        ((marks | sentence.end()) >> from << from).trailing_zeros() as usize
    };
    let limit = next(sentence.breaks, negation.after).min(negation.after + LIST_WORDS);
    let last_item = match alternatives & between(negation.after, limit) {
        0 => negation.after,
        found => found.ilog2() as usize + 1,
    };
    between(negation.first, next(sentence.pauses, last_item))
}

fn between(first: usize, after: usize) -> Places {
    ((1 << after) - 1) >> first << first
}
