//! Finds the few variants that a text is worth comparing with, by their rarest words.

use std::cell::RefCell;

use foldhash::HashMap;

use super::variant::Variant;

/// A variant is indexed by this many terms.
const KEYS: usize = 24;
/// A term that more variants have tells none of them apart.
const MOST_PER_KEY: usize = 128;
const MOST_CANDIDATES: usize = 12;
const CANDIDATES_PER_STRAIN: usize = 3;

thread_local! {
    /// A sum for each variant. They are left at zero, so a search pays only for those that it touches.
    static SHARES: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// Where a variant is in the catalog.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Among the variants of all strains.
    pub serial: u32,
    pub strain: u32,
    pub variant: u32,
}

#[derive(Debug, Default)]
pub struct Index {
    keys: HashMap<u32, Key>,
    places: Vec<Place>,
}

#[derive(Debug, Default)]
struct Key {
    /// A variant's number in `places`, and this term's share of its keys.
    entries: Vec<(u32, f32)>,
    largest_share: f32,
}

impl Index {
    pub fn add(&mut self, place: Place, variant: &Variant) {
        let keys = variant.keys(KEYS);
        let total: f32 = keys.iter().map(|(_, mass)| mass).sum();
        for (term, mass) in keys {
            let key = self.keys.entry(term).or_default();
            if key.entries.len() < MOST_PER_KEY {
                key.largest_share = key.largest_share.max(mass / total);
                key.entries.push((self.places.len() as u32, mass / total));
            }
        }
        self.places.push(place);
    }

    /// The variants from serial `since` on with at least the `least` share of their keys among
    /// `words`, best first.
    pub fn candidates(
        &self,
        since: usize,
        words: impl Iterator<Item = u32>,
        least: f32,
    ) -> Vec<Place> {
        let first = self.places.partition_point(|place| (place.serial as usize) < since) as u32;
        let is_recent = |key: &&Key| key.entries.last().is_some_and(|(last, _)| *last >= first);
        let mut keys: Vec<(u32, &Key)> = words
            .filter_map(|word| Some((word, self.keys.get(&word).filter(is_recent)?)))
            .collect();
        keys.sort_unstable_by_key(|(word, _)| *word);
        keys.dedup_by_key(|(word, _)| *word);
        // Most texts end here.
        if keys.iter().map(|(_, key)| key.largest_share).sum::<f32>() < least {
            return Vec::new();
        }
        let mut ranked = SHARES.with_borrow_mut(|shares| {
            shares.resize(shares.len().max(self.places.len()), 0.0);
            let entries = || {
                keys.iter().flat_map(|(_, key)| {
                    &key.entries[key.entries.partition_point(|(number, _)| *number < first)..]
                })
            };
            entries().for_each(|(number, share)| shares[*number as usize] += share);
            let mut ranked = Vec::new();
            entries().for_each(|(number, _)| {
                let share = std::mem::take(&mut shares[*number as usize]);
                ranked.extend((share >= least).then_some((*number, share)));
            });
            ranked
        });
        ranked.sort_unstable_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        let mut chosen: Vec<Place> = Vec::new();
        for place in ranked.into_iter().map(|(number, _)| self.places[number as usize]) {
            let taken = chosen.iter().filter(|known| known.strain == place.strain).count();
            if taken < CANDIDATES_PER_STRAIN && chosen.len() < MOST_CANDIDATES {
                chosen.push(place);
            }
        }
        chosen
    }
}
