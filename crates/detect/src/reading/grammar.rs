//! Matches a language's patterns against a sentence.
//!
//! A pattern is run on sets of places, all at once, so there is no backtracking.

use std::ops::Range;

use super::cue::{Frame::*, Risk::*, Signal, Strength::*, Theme::*, Weight::*};
use super::encoding::{NEEDS, PATTERN_SET_WORDS};
use super::lexicon::{Classes, Term, Terms};
use super::members;
use super::sentence::{Places, Sentence};
use Step::*;

/// A signal in words `first..after` of a sentence.
#[derive(Clone, Copy)]
pub struct Match {
    pub signal: Signal,
    pub first: usize,
    pub after: usize,
}

type PatternSet = [u64; PATTERN_SET_WORDS];

struct Grammar {
    /// Named parts of patterns, each a list of alternatives.
    phrases: &'static [&'static [Pattern]],
    signals: &'static [(Signal, Pattern)],
    /// Of all patterns. Pointers to them would have to be relocated at every start of the program.
    steps: &'static [Step],
    leads: PatternSet,
    /// For each class and each need, the signals whose need that class meets.
    supplies: &'static [[PatternSet; NEEDS]],
}

struct Pattern {
    /// Each set must have a member in the sentence, which rules most patterns out at once.
    needs: [Classes; NEEDS],
    steps: Range<usize>,
}

enum Step {
    One(Choice),
    Maybe(Choice),
    Not(Choice),
    Gap(u8),
    ClauseEnd,
}

struct Choice {
    classes: Classes,
    /// A bit for each.
    phrases: u128,
}

static GRAMMARS: &[Grammar] = include!(concat!(env!("OUT_DIR"), "/grammars.rs"));

pub fn has_lead(language: usize, sentence: &Sentence, terms: &Terms) -> bool {
    let matcher = Matcher::new(language, sentence, terms);
    matcher.matching(matcher.grammar.leads).next().is_some()
}

pub fn find(language: usize, sentence: &Sentence, terms: &Terms, matches: &mut Vec<Match>) {
    let matcher = Matcher::new(language, sentence, terms);
    for (signal, pattern) in matcher.matching([u64::MAX; PATTERN_SET_WORDS]) {
        // From the right, so that of two matches with one end the shorter is kept.
        let mut ends_seen = 0;
        for first in (0..sentence.words.len()).rev() {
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
    language: usize,
    grammar: &'static Grammar,
    sentence: &'a Sentence,
    terms: &'a [Term],
    present: Classes,
}

impl<'a> Matcher<'a> {
    fn new(language: usize, sentence: &'a Sentence, Terms(terms): &'a Terms) -> Self {
        let present = terms.iter().fold(0, |all, term| all | term.classes(language));
        Self { language, grammar: &GRAMMARS[language], sentence, terms, present }
    }

    /// Those of the `wanted` signals whose patterns match somewhere.
    fn matching(&self, wanted: PatternSet) -> impl Iterator<Item = &'static (Signal, Pattern)> {
        let mut met = [[0; PATTERN_SET_WORDS]; NEEDS];
        for class in members(self.present) {
            let supplied = self.grammar.supplies[class].as_flattened();
            met.as_flattened_mut()
                .iter_mut()
                .zip(supplied)
                .for_each(|(met, supplied)| *met |= supplied);
        }
        let mut left: PatternSet =
            std::array::from_fn(|word| met.iter().fold(wanted[word], |all, need| all & need[word]));
        let candidates = std::iter::from_fn(move || {
            let (word, bits) = left.iter_mut().enumerate().find(|(_, bits)| **bits != 0)?;
            let number = word * 64 + bits.trailing_zeros() as usize;
            *bits &= *bits - 1;
            self.grammar.signals.get(number)
        });
        candidates.filter(|(_, pattern)| self.run(pattern, self.sentence.end() - 1) != 0)
    }

    /// The places where `pattern` can end, having started at one of `places`.
    fn run(&self, pattern: &Pattern, mut places: Places) -> Places {
        for step in &self.grammar.steps[pattern.steps.clone()] {
            places = match step {
                One(choice) => self.choose(choice, places),
                Maybe(choice) => places | self.choose(choice, places),
                Not(choice) => self.without(choice, places),
                Gap(words) => (0..*words).fold(places, |reach, _| reach | reach << 1),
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
                if term.classes(self.language) & choice.classes != 0 {
                    ends |= (places >> term.first & 1) << term.after;
                }
            }
        }
        for pattern in members(choice.phrases).flat_map(|phrase| self.grammar.phrases[phrase]) {
            if pattern.could_match(self.present) {
                ends |= self.run(pattern, places);
            }
        }
        ends
    }

    fn without(&self, choice: &Choice, places: Places) -> Places {
        let each = members(places).map(|place| 1 << place);
        each.filter(|place| self.choose(choice, *place) == 0).fold(0, |kept, place| kept | place)
    }
}
