//! From text to cues: sentences of folded words, then the lexicon's terms, then the grammar's
//! patterns, then what the sentence means by them; beside the patterns, a classifier's guess.
//! The rules see only the result.

pub mod ascii;
pub mod characters;
mod classifier;
pub mod cue;
mod encoding;
pub mod features;
mod grammar;
pub mod lexicon;
pub mod sentence;
pub mod splitter;
mod stance;

pub use classifier::Guess;
use cue::Cue;
pub use splitter::Gaps;

use crate::Span;

/// Which sentences are read closely.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Focus {
    /// Those with a cue that could start a finding. Most texts have none, so this is quick.
    Leads,
    Everything,
}

/// What the patterns matched, and what the classifier guessed.
#[derive(Default)]
pub struct Reading {
    pub cues: Vec<Cue>,
    pub guesses: Vec<Guess>,
}

impl Reading {
    /// Restores text order after a second pass over the same text.
    pub fn sort(&mut self) {
        self.cues.sort_by_key(|cue| cue.sentence.start);
        self.guesses.sort_by_key(|guess| guess.sentence.start);
        self.guesses
            .dedup_by(|next, kept| next.sentence == kept.sentence && next.points == kept.points);
    }
}

/// Adds what is in `part` of `text`, and says whether it has invisible, styled or look-alike
/// characters.
pub fn read(text: &str, part: Span, focus: Focus, gaps: Gaps, reading: &mut Reading) -> bool {
    let mut terms = lexicon::Terms::default();
    let mut matches = Vec::new();
    let mut stance = stance::Stance::default();
    splitter::split(&text[..part.end], part.start, gaps, |sentence| {
        let (with_leads, with_any) = terms.look_up(sentence);
        let guess = classifier::guess(sentence, &terms);
        let has_lead = |language| grammar::has_lead(language, sentence, &terms);
        if focus == Focus::Leads && !members(with_leads.into()).any(has_lead) {
            stance = stance::Stance::default();
            reading.guesses.extend(guess);
            return;
        }
        matches.clear();
        for language in members(with_any.into()) {
            grammar::find(language, sentence, &terms, &mut matches);
        }
        let is_in_earnest = stance.weigh(sentence, &matches, &mut reading.cues);
        reading.guesses.extend(guess.filter(|_| is_in_earnest));
    })
}

/// The positions of a set's bits, lowest first.
fn members(mut set: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
