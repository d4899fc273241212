//! Words that are rare in general and everywhere in this input, such as a project's name.

use foldhash::{HashMap, HashSet};

/// Only so many texts are counted.
const SAMPLE: u32 = 4096;
/// A word is jargon in this many texts, if that is one in so many.
const LEAST_TEXTS: u32 = 4;
const ONE_IN: u32 = 25;

#[derive(Debug, Default)]
pub struct Jargon {
    texts: u32,
    counts: HashMap<u32, u32>,
}

impl Jargon {
    /// Counts the content words of a text that holds no strain.
    pub fn add(&mut self, content: &[u32]) {
        if self.texts < SAMPLE {
            self.texts += 1;
            let distinct: HashSet<u32> = content.iter().copied().collect();
            distinct.into_iter().for_each(|word| *self.counts.entry(word).or_default() += 1);
        }
    }

    pub fn has(&self, word: u32) -> bool {
        self.counts.get(&word).is_some_and(|count| *count >= LEAST_TEXTS.max(self.texts / ONE_IN))
    }
}
