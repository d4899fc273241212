//! What a text may have, so that most variants are ruled out without reading it again.

use super::text::{Text, pairs};

const WORDS: usize = 128;

/// A bit for each of a text's terms, and for each pair of neighbours.
pub struct Sieve([u64; WORDS]);

impl Sieve {
    pub fn of(text: &Text) -> Self {
        let mut bits = [0; WORDS];
        for hash in text.hashes().chain(pairs(&text.terms)) {
            bits[hash as usize / 64 % WORDS] |= 1 << (hash % 64);
        }
        Self(bits)
    }

    /// Never false for one that the text has.
    pub fn may_have(&self, hash: u32) -> bool {
        self.0[hash as usize / 64 % WORDS] >> (hash % 64) & 1 == 1
    }
}
