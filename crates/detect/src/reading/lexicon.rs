//! Finds the lexicon's words and phrases in a sentence.

use super::encoding::{ENTRY_BITS, first_slot, hash_word};
use super::sentence::Sentence;

/// A set of one language's word classes.
pub type Classes = u128;

struct Entry {
    continues: bool,
    triggers: u32,
    classes: [Classes; LANGUAGES],
}

include!(concat!(env!("OUT_DIR"), "/lexicon.rs"));

/// Words `first..after` of a sentence, and the classes that they belong to.
#[derive(Clone, Copy)]
pub struct Term {
    pub classes: Classes,
    pub first: u8,
    pub after: u8,
}

/// One sentence's terms. Reused, to save allocating.
#[derive(Default)]
pub struct Terms {
    found: Vec<(&'static Entry, u8, u8)>,
    selected: Vec<Term>,
}

impl Terms {
    /// Returns the set of languages whose patterns could match.
    pub fn look_up(&mut self, sentence: &Sentence) -> u32 {
        self.found.clear();
        let mut languages = 0;
        for (first, word) in sentence.words.iter().enumerate() {
            let (mut hash, mut after) = (word.hash, first + 1);
            while let Some(entry) = entry(hash) {
                languages |= entry.triggers;
                self.found.push((entry, first as u8, after as u8));
                let Some(next) = sentence.words.get(after).filter(|_| entry.continues) else {
                    break;
                };
                (hash, after) = (hash_word(hash, next.hash), after + 1);
            }
        }
        languages
    }

    /// The classes of `language` that the sentence holds.
    pub fn classes(&self, language: usize) -> Classes {
        self.found.iter().fold(0, |all, (entry, ..)| all | entry.classes[language])
    }

    pub fn of_language(&mut self, language: usize) -> &[Term] {
        self.selected.clear();
        let terms = self.found.iter().map(|&(entry, first, after)| Term {
            classes: entry.classes[language],
            first,
            after,
        });
        self.selected.extend(terms.filter(|term| term.classes != 0));
        &self.selected
    }
}

fn entry(hash: u64) -> Option<&'static Entry> {
    let mut slot = first_slot(hash, SLOTS.len());
    while SLOTS[slot] != 0 {
        if (SLOTS[slot] ^ hash) & !ENTRY_BITS == 0 {
            return ENTRIES.get((SLOTS[slot] & ENTRY_BITS) as usize);
        }
        slot = (slot + 1) % SLOTS.len();
    }
    None
}
