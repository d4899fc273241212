//! Finds the lexicon's words and phrases in a sentence.

use super::encoding::{MAX_ENTRIES, check_bits, hash_word, place, slot};
use super::members;
use super::sentence::{Places, Sentence};

/// A set of one language's word classes.
pub type Classes = u128;

struct Entry {
    /// A longer phrase starts with this one.
    continues: bool,
    /// The languages whose leads (low half) and other patterns (high half) this could set off.
    triggers: u64,
}

include!(concat!(env!("OUT_DIR"), "/lexicon.rs"));

/// Words `first..after` of a sentence, and their entry's number.
#[derive(Clone, Copy)]
pub struct Term {
    entry: u16,
    pub first: u8,
    pub after: u8,
}

impl Term {
    pub fn classes(self, language: usize) -> Classes {
        CLASSES[language][usize::from(self.entry)]
    }
}

/// One sentence's terms. Reused, to save allocating.
#[derive(Default)]
pub struct Terms(pub Vec<Term>);

impl Terms {
    /// Returns the sets of languages in which a lead, and any pattern, could match.
    pub fn look_up(&mut self, sentence: &Sentence) -> (u32, u32) {
        // Whether a word is known cannot be predicted, so this loop does not branch on it.
        let mut triggers = 0;
        let mut phrase_starts: Places = 0;
        self.0.clear();
        self.0.extend(sentence.words.iter().enumerate().map(|(at, word)| {
            let entry = entry_number(word.hash);
            triggers |= ENTRIES[usize::from(entry)].triggers;
            phrase_starts |= Places::from(ENTRIES[usize::from(entry)].continues) << at;
            Term { entry, first: at as u8, after: at as u8 + 1 }
        }));
        for first in members(phrase_starts) {
            let mut hash = sentence.words[first].hash;
            for (last, word) in sentence.words.iter().enumerate().skip(first + 1) {
                hash = hash_word(hash, word.hash);
                let entry = entry_number(hash);
                if entry == 0 {
                    break;
                }
                triggers |= ENTRIES[usize::from(entry)].triggers;
                self.0.push(Term { entry, first: first as u8, after: last as u8 + 1 });
            }
        }
        (triggers as u32, triggers as u32 | (triggers >> 32) as u32)
    }
}

/// Zero for a word that no language lists.
fn entry_number(hash: u64) -> u16 {
    let found = SLOTS[slot(hash, PILOTS[place(hash, PILOTS.len())], SLOTS.len())];
    let entry = found ^ check_bits(hash);
    std::hint::select_unpredictable(entry < MAX_ENTRIES, entry as u16, 0)
}
