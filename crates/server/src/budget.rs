//! Keeps the requests that are in memory within the limits, one by one and all together.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::refusal::Refusal;

/// The bodies in memory may add up to this many of the largest.
const LARGEST_AT_ONCE: usize = 8;

/// The bytes of all bodies in memory.
#[derive(Clone, Default)]
pub struct Budget(Arc<AtomicUsize>);

/// A body, which counts against the budget until it is dropped.
pub struct Counted {
    bytes: Vec<u8>,
    budget: Budget,
    limit: usize,
    taken: usize,
}

impl Counted {
    pub fn new(budget: &Budget, limit: usize, announced: u64) -> Result<Self, Refusal> {
        let room = usize::try_from(announced).ok().filter(|length| *length <= limit);
        let bytes = Vec::with_capacity(room.ok_or_else(|| too_large(limit))?);
        Ok(Self { bytes, budget: budget.clone(), limit, taken: 0 })
    }

    pub fn extend(&mut self, more: &[u8]) -> Result<(), Refusal> {
        if self.bytes.len() + more.len() > self.limit {
            return Err(too_large(self.limit));
        }
        self.taken += more.len();
        if self.budget.0.fetch_add(more.len(), Relaxed) + more.len() > LARGEST_AT_ONCE * self.limit
        {
            return Err(Refusal::new(
                503,
                "too many large requests are arriving at once; try again",
            ));
        }
        self.bytes.extend_from_slice(more);
        Ok(())
    }

    /// Other bytes, of about the same length, in its place.
    pub fn replaced(mut self, bytes: Vec<u8>) -> Self {
        self.bytes = bytes;
        self
    }
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.budget.0.fetch_sub(self.taken, Relaxed);
    }
}

fn too_large(limit: usize) -> Refusal {
    let mib = limit >> 20;
    Refusal::new(
        413,
        format!("the body is over the limit of {mib} MiB; `body_mib` in [serve.limits] sets it"),
    )
}
