//! One wording of a strain, as a vector of rare-word weights.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::sieve::Sieve;
use super::text::{CONTENT_WEIGHT, Term, Text, mass, pairs};

/// A sentence belongs to a copy if more than this share of its mass is the variant's.
const BELONGING: f32 = 0.2;
/// A log that repeats one word is not thereby like every other that does.
const MOST_REPEATS: f32 = 4.0;
/// No one word is more evidence than this.
const MOST_EVIDENCE: f32 = 30.0;
const REQUEST_KEPT: f32 = 0.3;
const BROAD: usize = 12;
/// Shared masses that could well be chance, and that could hardly be.
const PLAIN: f32 = 60.0;
const RICH: f32 = 260.0;
/// A wording with so many pairs of words is also known by this share of them.
const SHORT: Range<usize> = 15..80;
const IN_ORDER: f32 = 0.5;
const ACCOUNTED: f32 = 0.3;
const ROUNDING: f32 = 0.001;

#[derive(Clone, Debug)]
pub struct Variant {
    weights: HashMap<u32, f32>,
    norm: f32,
    /// Of neighbouring words. Empty unless it is a known wording.
    pairs: HashSet<u32>,
    pub mass: f32,
    /// Its request to be passed on. Any of the rest may be talk that stood beside that.
    request: Option<Box<Variant>>,
}

/// How alike two passages are.
#[derive(Clone, Copy, Debug)]
pub struct Likeness {
    /// From 0 to 1.
    pub cosine: f32,
    /// The mass that they share, which says how unlikely that is to be chance.
    pub shared: f32,
    /// Two or three rare words can be most of a short passage's weight, and are not the passage.
    is_broad: bool,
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
            request: None,
            pairs: HashSet::default(),
        }
    }

    pub fn of_text(text: &str) -> Self {
        Self::of(&Text::of(text).terms)
    }

    /// For a wording that is to be searched for. `request` is sorted.
    pub fn known(text: &Text, request: &[u32]) -> Self {
        let asking: Vec<Term> = text
            .terms
            .iter()
            .filter(|term| request.binary_search(&term.hash).is_ok())
            .copied()
            .collect();
        Self {
            pairs: text.pairs(),
            request: Some(Self::of(&asking).into()),
            ..Self::of(&text.terms)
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
        Likeness { cosine, shared, is_broad: count >= BROAD || 2 * count >= other.weights.len() }
    }

    /// Whether `copy` has enough of its request.
    fn has_request_in(&self, copy: &Self) -> bool {
        self.request.as_ref().is_none_or(|request| {
            let kept = request.weights.iter().filter(|(hash, _)| copy.weights.contains_key(hash));
            kept.map(|(_, weight)| weight * weight).sum::<f32>()
                >= REQUEST_KEPT * request.norm.powi(2)
        })
    }

    /// The mass of those `terms` that it has too.
    pub fn mass_in(&self, terms: &[Term]) -> f32 {
        mass(terms.iter().filter(|term| self.weights.contains_key(&term.hash)))
    }

    /// Whether a stretch of text is mostly its own, and shows that by more than a word or two.
    pub fn accounts_for(&self, terms: &[Term]) -> bool {
        let shared = self.mass_in(terms);
        let in_order = pairs(terms).filter(|pair| self.pairs.contains(pair)).count();
        2 * in_order >= terms.len()
            || (shared >= ACCOUNTED * mass(terms) && (in_order > 1 || shared > 2.0 * PLAIN))
    }

    /// No passage of a text is more like it than this.
    fn most_likeness(&self, sieve: &Sieve) -> Likeness {
        let (mut squares, mut shared) = (0.0, 0.0);
        for (hash, weight) in &self.weights {
            let square = f32::from(sieve.may_have(*hash)) * weight * weight;
            (squares, shared) = (squares + square, shared + square.min(MOST_EVIDENCE));
        }
        Likeness { cosine: squares.sqrt() / self.norm + ROUNDING, shared, is_broad: true }
    }

    /// The run of sentences that is a copy of it, with a cosine of at least `least`.
    pub fn copy_in(
        &self,
        text: &Text,
        sieve: &Sieve,
        least: f32,
    ) -> Option<(Range<usize>, Likeness)> {
        let count = self.pairs.len() as f32;
        let sieved = self.pairs.iter().filter(|pair| sieve.may_have(**pair));
        let may_be_in_order =
            SHORT.contains(&self.pairs.len()) && sieved.count() as f32 >= IN_ORDER * count;
        if !self.most_likeness(sieve).reaches(least) && !may_be_in_order {
            return None;
        }
        let window = best_run(text, self.mass, |terms| (self.mass_in(terms), mass(terms)));
        let own = Self::of(text.terms_of(window.clone()));
        let likeness = own.likeness(self);
        if likeness.reaches(least) && self.has_request_in(&own) {
            return Some((window, likeness));
        }
        // A short letter of plain words has nothing rare to be known by, only their order.
        if !may_be_in_order {
            return None;
        }
        let shared = |terms| pairs(terms).filter(|pair| self.pairs.contains(pair));
        let window =
            best_run(text, count, |terms| (shared(terms).count() as f32, terms.len() as f32));
        let share =
            shared(text.terms_of(window.clone())).collect::<HashSet<_>>().len() as f32 / count;
        (share >= IN_ORDER && self.has_request_in(&Self::of(text.terms_of(window.clone()))))
            .then_some((window, Likeness { cosine: likeness.cosine.min(share), ..likeness }))
    }
}

/// The run of sentences with most that is shared, and little else. `measure` gives a sentence's
/// shared and whole amounts, and `size` is that of one whole copy.
fn best_run<'a>(
    text: &'a Text,
    size: f32,
    measure: impl Fn(&'a [Term]) -> (f32, f32),
) -> Range<usize> {
    let (mut best, mut best_score) = (0..0, 0.0);
    let (mut start, mut score, mut length) = (0, 0.0, 0.0);
    for at in 0..text.sentences.len() {
        let (shared, whole) = measure(text.terms_of(at..at + 1));
        (score, length) = (score + shared - BELONGING * whole, length + whole);
        if score > best_score {
            (best, best_score) = (start..at + 1, score);
        }
        // A run that has one whole copy need not reach for the next.
        if score <= 0.0 || length > 3.0 * size {
            (start, score, length) = (at + 1, 0.0, 0.0);
        }
    }
    best
}

impl Likeness {
    pub const WHOLE: Self = Self { cosine: 1.0, shared: 0.0, is_broad: true };

    /// Of two good matches, the fuller is the better.
    pub fn strength(self) -> f32 {
        self.cosine * self.shared
    }

    /// Whether it is at least `cosine`. Passages of few and plain words must be nearly the same.
    pub fn reaches(self, cosine: f32) -> bool {
        let richness = ((self.shared - PLAIN) / (RICH - PLAIN)).clamp(0.0, 1.0);
        self.is_broad && self.cosine >= (cosine + 0.35) - 0.35 * richness
    }
}
