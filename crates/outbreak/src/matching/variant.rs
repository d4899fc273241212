//! One wording of a strain, as a vector of rare-word weights.

use std::ops::Range;

use foldhash::HashMap;

use super::text::{CONTENT_WEIGHT, Term, Text, mass};

/// A sentence belongs to a copy if more than this share of its mass is the variant's.
const BELONGING: f32 = 0.2;
/// A log that repeats one word is not thereby like every other that does.
const MOST_REPEATS: f32 = 4.0;
/// No one word is more evidence than this.
const MOST_EVIDENCE: f32 = 30.0;
const BROAD: usize = 12;

#[derive(Clone, Debug)]
pub struct Variant {
    weights: HashMap<u32, f32>,
    norm: f32,
    pub mass: f32,
}

/// How alike two passages are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Likeness {
    /// From 0 to 1.
    pub cosine: f32,
    /// The mass that they share, which says how unlikely that is to be chance.
    pub shared: f32,
}

impl Variant {
    pub fn of(terms: &[Term]) -> Self {
        let mut counted: HashMap<u32, (f32, f32)> = HashMap::default();
        counted.reserve(terms.len());
        for term in terms {
            counted.entry(term.hash).or_insert((term.weight, 0.0)).1 += 1.0;
        }
        // What a text keeps saying is what it is about.
        let weight = |(hash, (weight, count)): (u32, (f32, f32))| {
            (hash, weight * count.min(MOST_REPEATS).sqrt())
        };
        let weights: HashMap<u32, f32> = counted.into_iter().map(weight).collect();
        Self {
            norm: weights.values().map(|weight| weight * weight).sum::<f32>().sqrt(),
            weights,
            mass: mass(terms),
        }
    }

    /// Its heaviest terms, with their masses.
    pub fn keys(&self, count: usize) -> Vec<(u32, f32)> {
        let mut keys: Vec<(u32, f32)> = self
            .weights
            .iter()
            .filter(|(_, weight)| **weight > CONTENT_WEIGHT)
            .map(|(hash, weight)| (*hash, weight * weight))
            .collect();
        keys.sort_unstable_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        keys.truncate(count);
        keys
    }

    pub fn likeness(&self, other: &Self) -> Likeness {
        let (mut product, mut shared, mut count) = (0.0, 0.0, 0);
        for (hash, weight) in &self.weights {
            if let Some(theirs) = other.weights.get(hash) {
                product += weight * theirs;
                // However often one word is repeated, it is one piece of evidence.
                shared += weight.min(*theirs).powi(2).min(MOST_EVIDENCE);
                count += 1;
            }
        }
        let cosine = product / (self.norm * other.norm).max(1.0);
        // Two or three rare words can be most of a short passage's weight, and are not the passage.
        let is_broad = count >= BROAD || 2 * count >= other.weights.len();
        Likeness { cosine: if is_broad { cosine } else { 0.0 }, shared }
    }

    /// The mass of those `terms` that it has too.
    pub fn mass_in(&self, terms: &[Term]) -> f32 {
        mass(terms.iter().filter(|term| self.weights.contains_key(&term.hash)))
    }

    /// The run of sentences that is most like it.
    pub fn window(&self, text: &Text) -> Range<usize> {
        let (mut best, mut best_score) = (0..0, 0.0);
        let (mut start, mut score, mut length) = (0, 0.0, 0.0);
        for at in 0..text.sentences.len() {
            let terms = text.terms_of(at..at + 1);
            score += self.mass_in(terms) - BELONGING * mass(terms);
            length += mass(terms);
            if score > best_score {
                (best, best_score) = (start..at + 1, score);
            }
            // A run that has one whole copy need not reach for the next, or for a document's worth
            // of stray words.
            if score <= 0.0 || length > 3.0 * self.mass {
                (start, score, length) = (at + 1, 0.0, 0.0);
            }
        }
        best
    }
}

impl Likeness {
    pub const WHOLE: Self = Self { cosine: 1.0, shared: 0.0 };

    /// Of two good matches, the fuller is the better.
    pub fn strength(self) -> f32 {
        self.cosine * self.shared
    }

    /// Whether it is at least `cosine`. Passages of few and plain words must be nearly the same.
    pub fn reaches(self, cosine: f32) -> bool {
        const PLAIN: f32 = 60.0;
        const RICH: f32 = 260.0;
        let richness = ((self.shared - PLAIN) / (RICH - PLAIN)).clamp(0.0, 1.0);
        self.cosine >= (cosine + 0.35) - 0.35 * richness
    }
}
