//! Work that no verdict depends on, which a busy server puts off and does in batches.

use std::sync::{Arc, MutexGuard};

use super::Gate;
use super::passing::Passing;
use crate::guard::locked;
use crate::store::Fingerprinted;
use crate::{Event, Guard, Result};

/// Past this, the work is done as it comes.
const MOST_BYTES: usize = 32 << 20;
/// Other work gets a turn after this many texts.
const BATCH: usize = 256;

#[derive(Debug, Default)]
pub struct Deferred {
    /// Unflagged ones, for alerts.
    pub(super) texts: Vec<(Event, Passing<'static>)>,
    /// Those that are not from the web, by conversation.
    pub(super) arrivals: Vec<(String, Fingerprinted)>,
    bytes: usize,
}

impl Guard {
    /// The same guard, except that what no verdict depends on waits for [`Guard::follow_deferred`].
    #[must_use]
    pub fn deferring(self) -> Self {
        Self { deferred: Some(Arc::default()), ..self }
    }

    /// Does that work, at far less cost than piece by piece.
    pub fn follow_deferred(&self) -> Result<()> {
        let Some(deferred) = &self.deferred else { return Ok(()) };
        let Deferred { texts, arrivals, .. } = std::mem::take(&mut *locked(deferred));
        let (nothing, nobody) = (Event::default(), self.conversation(""));
        for batch in arrivals.chunks(BATCH) {
            self.with_gate(&nothing, &nobody, |gate| {
                gate.recent.write(|| {
                    batch.iter().try_for_each(|(key, text)| gate.recent.add_arrival(key, text))
                })
            })?;
        }
        let (events, passings): (Vec<Event>, Vec<Passing>) = texts.into_iter().unzip();
        let texts: Vec<_> = events.iter().zip(passings).collect();
        texts
            .chunks(BATCH)
            .try_for_each(|batch| self.with_gate(&nothing, &nobody, |gate| gate.follow_all(batch)))
    }
}

impl Gate<'_> {
    /// `None` unless the guard defers, and has room for this many more bytes.
    pub(super) fn deferred(&self, bytes: usize) -> Option<MutexGuard<'_, Deferred>> {
        let mut deferred = locked(self.conversation.guard.deferred.as_ref()?);
        deferred.bytes =
            Some(deferred.bytes + bytes + size_of::<Event>()).filter(|all| *all < MOST_BYTES)?;
        Some(deferred)
    }

    pub(super) fn deferred_arrivals(&self, key: &str) -> Vec<Fingerprinted> {
        let Some(deferred) = &self.conversation.guard.deferred else { return Vec::new() };
        locked(deferred)
            .arrivals
            .iter()
            .filter(|(own, _)| own == key)
            .map(|(_, text)| text.clone())
            .collect()
    }
}
