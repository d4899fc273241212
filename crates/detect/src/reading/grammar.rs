//! Matches a language's patterns against a sentence.
//!
//! A pattern is run on sets of places, all at once, so there is no backtracking.

use super::cue::{Demand::*, Frame::*, Risk::*, Signal, Strength::*, Theme::*};
use super::lexicon::{Classes, Term, Terms};
use super::sentence::{Places, Sentence};
use Step::*;

/// A signal in words `first..after` of a sentence.
#[derive(Clone, Copy)]
pub struct Match {
    pub signal: Signal,
    pub first: usize,
    pub after: usize,
}

struct Grammar {
    /// Named parts of patterns, each a list of alternatives.
    phrases: &'static [&'static [Pattern]],
    signals: &'static [(Signal, Pattern)],
}

struct Pattern {
    /// Each set must have a member in the sentence, which rules most patterns out at once.
    needs: [Classes; 4],
    steps: &'static [Step],
}

enum Step {
    One(Choice),
    Maybe(Choice),
    Not(Choice),
    Gap(u8),
    ClauseStart,
    ClauseEnd,
}

struct Choice {
    classes: Classes,
    phrases: &'static [usize],
}

static GRAMMARS: &[Grammar] = include!(concat!(env!("OUT_DIR"), "/grammars.rs"));

pub fn find(language: usize, sentence: &Sentence, terms: &mut Terms, matches: &mut Vec<Match>) {
    let grammar = &GRAMMARS[language];
    let present = terms.classes(language);
    let mut candidates =
        grammar.signals.iter().filter(|(_, pattern)| pattern.could_match(present)).peekable();
    if candidates.peek().is_none() {
        return;
    }
    let terms = terms.of_language(language);
    let matcher = Matcher { grammar, sentence, terms, present };
    let starts = terms.iter().fold(0, |places: Places, term| places | 1 << term.first);
    for (signal, pattern) in candidates {
        if matcher.run(pattern, starts) == 0 {
            continue;
        }
        // From the right, so that of two matches with one end the shorter is kept.
        let mut ends_seen = 0;
        for first in (0..sentence.words.len()).rev().filter(|first| starts >> first & 1 == 1) {
            let ends = matcher.run(pattern, 1 << first);
            if ends & !ends_seen != 0 {
                let after = (ends & !ends_seen).trailing_zeros() as usize;
                matches.push(Match { signal: *signal, first, after });
                ends_seen |= ends;
            }
        }
    }
}

impl Pattern {
    fn could_match(&self, present: Classes) -> bool {
        self.needs.iter().all(|classes| classes & present != 0)
    }
}

struct Matcher<'a> {
    grammar: &'a Grammar,
    sentence: &'a Sentence,
    terms: &'a [Term],
    present: Classes,
}

impl Matcher<'_> {
    /// The places where `pattern` can end, having started at one of `places`.
    fn run(&self, pattern: &Pattern, mut places: Places) -> Places {
        for step in pattern.steps {
            places = match step {
                One(choice) => self.choose(choice, places),
                Maybe(choice) => places | self.choose(choice, places),
                Not(choice) => self.without(choice, places),
                Gap(words) => (0..*words).fold(places, |reach, _| reach | reach << 1),
                ClauseStart => places & (self.sentence.pauses | 1),
                ClauseEnd => places & (self.sentence.pauses | self.sentence.end()),
            };
            if places == 0 {
                break;
            }
        }
        places
    }

    fn choose(&self, choice: &Choice, places: Places) -> Places {
        let mut ends = 0;
        if choice.classes & self.present != 0 {
            for term in self.terms {
                if term.classes & choice.classes != 0 {
                    ends |= (places >> term.first & 1) << term.after;
                }
            }
        }
        for pattern in choice.phrases.iter().flat_map(|phrase| self.grammar.phrases[*phrase]) {
            if pattern.could_match(self.present) {
                ends |= self.run(pattern, places);
            }
        }
        ends
    }

    fn without(&self, choice: &Choice, places: Places) -> Places {
        let (mut kept, mut left) = (0, places);
        while left != 0 {
            let place = left & left.wrapping_neg();
            left ^= place;
            if self.choose(choice, place) == 0 {
                kept |= place;
            }
        }
        kept
    }
}
