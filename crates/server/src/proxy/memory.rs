//! What the proxy remembers between requests, each part within a fixed number of bytes.

use std::sync::Arc;

use inoculate_core::{Digest, Heard};
use inoculate_wire::{Call, Edit};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use xxhash_rust::xxh3::xxh3_128_with_secret;

use super::relay::Relay;

/// What an entry costs beside its value.
const OVERHEAD: usize = 192;

/// Each value comes with its size.
pub struct Bounded<T, K = Digest>(Cache<K, (usize, Arc<T>), BySize>);

#[derive(Clone)]
struct BySize;

pub struct Memory {
    /// By a message's bytes, so that a history is inspected only where it has grown.
    pub messages: Bounded<Known, u128>,
    /// By a text, since clients move cache marks from message to message. With the guard's revision.
    pub usual: Bounded<(Digest, Arc<Heard>)>,
    /// The same for texts that got a label or notice, which other traffic must not push out.
    pub notable: Bounded<Heard>,
    /// Calls that have gone to a client, by id and by what they do, since some clients change ids.
    pub released: Bounded<Released>,
    /// By the id of a reply or conversation that the provider stores.
    pub stored: Bounded<Stored>,
    pub relay: Relay,
    /// Without it, one could make a text that passes for another.
    secret: [u8; 192],
}

/// A message, or a system prompt, that has been inspected.
#[derive(Default)]
pub struct Known {
    pub heard: Vec<Arc<Heard>>,
    pub edits: Vec<Edit>,
    pub is_models: bool,
    pub has_results: bool,
    pub has_warning: bool,
}

/// A call that passed the gate.
pub struct Released {
    pub call: Call,
    pub history: Vec<Arc<Heard>>,
    pub keys: [Digest; 2],
}

/// What a request that continues at the provider does not show.
#[derive(Default)]
pub struct Stored {
    pub history: Vec<Arc<Heard>>,
    pub has_warning: bool,
    pub owed: Vec<String>,
}

impl Memory {
    pub fn new(kept: Vec<(Digest, Heard)>, is_fleet: bool) -> inoculate_core::Result<Self> {
        let mut secret = [0; 192];
        getrandom::fill(&mut secret)
            .map_err(|error| inoculate_core::Error::State(error.to_string()))?;
        let notable = Bounded::of_mib(12);
        kept.into_iter().for_each(|(key, heard)| notable.set(key, heard.weight(), Arc::new(heard)));
        Ok(Self {
            secret,
            messages: Bounded::of_mib(20),
            usual: Bounded::of_mib(8),
            notable,
            released: Bounded::of_mib(16),
            stored: Bounded::of_mib(8),
            relay: Relay::new(is_fleet),
        })
    }

    /// A key of `messages`. `scope` sets it apart from the same bytes elsewhere.
    pub fn key<'a>(&self, scope: u128, parts: impl IntoIterator<Item = &'a [u8]>) -> u128 {
        parts
            .into_iter()
            .fold(scope, |key, part| key.rotate_left(7) ^ xxh3_128_with_secret(part, &self.secret))
    }
}

impl Known {
    pub fn weight(&self) -> usize {
        weight_of(&self.heard) + self.edits.iter().map(Edit::weight).sum::<usize>()
    }
}

pub fn weight_of(history: &[Arc<Heard>]) -> usize {
    history.iter().map(|heard| heard.weight()).sum()
}

impl<T, K: Eq + std::hash::Hash> Bounded<T, K> {
    fn of_mib(mib: usize) -> Self {
        let options = quick_cache::OptionsBuilder::new()
            .shards(2)
            .estimated_items_capacity(mib << 10)
            .weight_capacity((mib << 20) as u64)
            .build();
        Self(Cache::with_options(
            options.expect("the options are valid"),
            BySize,
            Default::default(),
            Default::default(),
        ))
    }

    pub fn get(&self, key: &K) -> Option<Arc<T>> {
        self.0.get(key).map(|(_, value)| value)
    }

    pub fn take(&self, key: &K) -> Option<Arc<T>> {
        self.0.remove(key).map(|(_, (_, value))| value)
    }

    pub fn set(&self, key: K, bytes: usize, value: Arc<T>) {
        self.0.insert(key, (bytes + OVERHEAD, value));
    }
}

impl<T, K> Weighter<K, (usize, T)> for BySize {
    fn weight(&self, _: &K, (bytes, _): &(usize, T)) -> u64 {
        *bytes as u64
    }
}
