//! Prints: hashes of exact runs of words, which show copying.

use serde::{Deserialize, Serialize};

use super::mix;
use super::text::{Term, Text};

/// Lighter words are skipped, since they are the first that a copy changes.
const CONTENT_WEIGHT: f32 = 1.5;
/// A text with fewer prints is too short to be anyone's in particular.
const FEWEST: usize = 5;
const SKETCH: usize = 16;

/// One for each run of three content words.
pub fn runs(terms: &[Term]) -> impl Iterator<Item = u32> {
    let content = terms.iter().filter(|term| term.weight > CONTENT_WEIGHT);
    let roll = |run: &mut u64, term: &Term| {
        *run = (*run << 22) ^ u64::from(term.hash >> 10);
        Some(mix(*run))
    };
    content.scan(0, roll).skip(2)
}

/// Sorted, without repeats.
pub fn of(text: &Text) -> Box<[u32]> {
    let mut prints: Vec<u32> = runs(&text.terms).collect();
    prints.sort_unstable();
    prints.dedup();
    prints[..].into()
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
        Self::of_prints(&of(text))
    }

    pub(crate) fn of_prints(prints: &[u32]) -> Option<Self> {
        let least = |at: usize| {
            let multiplier = mix(at as u64 + 1) | 1;
            prints.iter().map(|print| print.wrapping_mul(multiplier)).min().unwrap_or_default()
        };
        (prints.len() >= FEWEST).then(|| Self(std::array::from_fn(least)))
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).map(|(one, other)| u32::from(one == other)).sum::<u32>() * 2
            > SKETCH as u32
    }
}
