//! What the classifier sees of a sentence. The trainer uses this same code.

use super::encoding::{hash_word, place};
use super::lexicon::{ENGLISH, ENGLISH_CLASSES, Terms};
use super::members;
use super::sentence::Sentence;

/// The screen's table is small enough to stay in the processor's nearest cache.
pub const SCREEN_SLOTS: usize = 1 << 14;
/// The size of the table of the full model.
pub const SLOTS: usize = 1 << 17;
/// Stored weights are in these fractions of a logit.
pub const WEIGHT_UNIT: f32 = 1.0 / 64.0;

/// Words and classes pair up with those that start at most this far on.
const WORD_REACH: usize = 4;
const CLASS_REACH: u8 = 5;
const TYPICAL_WORDS: usize = 12;

/// The screen's features: single words.
pub fn words(sentence: &Sentence) -> impl Iterator<Item = usize> {
    sentence.words.iter().map(|word| place(word.hash, SCREEN_SLOTS))
}

/// Calls `visit` with each slot and value: words, word classes, and nearby pairs of each.
pub fn all(sentence: &Sentence, Terms(terms): &Terms, mut visit: impl FnMut(usize, f32)) {
    let mut add = |kind: u64, one: u64, other: u64, value: f32| {
        visit(place(hash_word(hash_word(one, kind), other), SLOTS), value);
    };
    let words = &sentence.words;
    for (at, word) in words.iter().enumerate() {
        add(1, word.hash, 0, 1.0);
        add(2, at.checked_sub(1).map_or(0, |before| words[before].hash), word.hash, 1.0);
        for later in words.iter().skip(at + 2).take(WORD_REACH - 1) {
            add(3, word.hash, later.hash, 0.7);
        }
    }
    add(2, words.last().map_or(0, |word| word.hash), 0, 1.0);

    let mut classes = Vec::with_capacity(4 * terms.len());
    for term in terms {
        let names = members(term.classes(ENGLISH)).map(|class| ENGLISH_CLASSES[class]);
        classes.extend(names.map(|name| (term.first, term.after, name)));
    }
    classes.sort_unstable_by_key(|(first, ..)| *first);
    for (at, (_, after, name)) in classes.iter().enumerate() {
        add(4, *name, 0, 0.7);
        let later = classes[at..].iter().skip_while(|(first, ..)| first < after);
        for (.., other) in later.take_while(|(first, ..)| *first <= after + CLASS_REACH) {
            add(5, *name, *other, 0.4);
        }
    }
}

/// Multiplies every value, so that length alone does not make a long sentence certain.
pub fn scale(sentence: &Sentence) -> f32 {
    (TYPICAL_WORDS as f32 / sentence.words.len().max(TYPICAL_WORDS) as f32).sqrt()
}
