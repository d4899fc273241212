//! Prints: hashes of exact runs of words, which show copying.

use serde::{Deserialize, Serialize};

use super::mix;
use super::text::Text;

/// A text with fewer prints is too short to be anyone's in particular.
const FEWEST: usize = 5;
const SKETCH: usize = 16;

/// One for each run of three content words.
pub fn runs(content: impl IntoIterator<Item = u32>) -> impl Iterator<Item = u32> {
    let roll = |run: &mut u64, word: u32| {
        *run = (*run << 22) ^ u64::from(word >> 10);
        Some(mix(*run))
    };
    content.into_iter().scan(0, roll).skip(2)
}

/// Sorted, without repeats.
pub fn of(content: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut prints: Vec<u32> = runs(content).collect();
    prints.sort_unstable();
    prints.dedup();
    prints
}

/// The share of `part` that `whole` has too.
pub fn share_in(part: &[u32], whole: &[u32]) -> f32 {
    let shared = part.iter().filter(|print| whole.binary_search(print).is_ok()).count();
    shared as f32 / part.len().max(1) as f32
}

/// A few numbers that near-identical texts mostly share, and from which no word can be read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sketch(pub(crate) [u32; SKETCH]);

impl Sketch {
    /// `None` for a very short text.
    pub fn of(text: &Text) -> Option<Self> {
        Self::of_content(text.content())
    }

    pub(crate) fn of_content(content: impl IntoIterator<Item = u32>) -> Option<Self> {
        // Each print falls in one bin, which keeps its least.
        let (mut least, mut count) = ([u32::MAX; SKETCH], 0);
        for print in runs(content) {
            let bin = &mut least[print as usize % SKETCH];
            (*bin, count) = (print.min(*bin), count + 1);
        }
        // In a short text, an empty bin takes the next one's.
        let filled = |at: usize| {
            (at..at + SKETCH).map(|at| least[at % SKETCH]).find(|print| *print != u32::MAX)
        };
        (count >= FEWEST).then(|| Self(std::array::from_fn(|at| filled(at).unwrap_or_default())))
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).map(|(one, other)| u32::from(one == other)).sum::<u32>() * 2
            > SKETCH as u32
    }
}
