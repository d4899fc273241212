//! What reaches a conversation, and what it must remember of that.

use std::sync::Arc;

use crate::gate::Arrival;
use crate::prompt::boundary;
use crate::{Conversation, EventKind, Heard, Origin, Result, Untrusted, Verdict};

/// A conversation keeps the fingerprints of this many texts.
const TEXTS_KEPT: usize = 512;

/// The result of [`Conversation::screen`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Screened {
    /// The places of the rows that must not reach the model.
    pub withheld: Vec<usize>,
    /// The others, each in a boundary.
    pub context: String,
}

impl Conversation {
    /// Wraps text that is about to reach this agent. One that holds a replicator is recorded, and
    /// delivered whole with a notice.
    pub fn receive(&self, kind: Untrusted, source: &str, text: &str) -> Result<String> {
        let is_flagged = self.take_in(&Arrival::new(kind.origin(), source, text.into()))?.is_some();
        Ok(boundary::wrap_flagged(kind, source, text, is_flagged))
    }

    /// Wraps a delegate's answer for this agent.
    pub fn receive_reply(&self, delegate: &Self, reply: &str) -> Result<String> {
        self.follow_from(delegate.causes());
        self.receive(Untrusted::Reply, delegate.agent(), reply)
    }

    /// Takes in a message that will reach the model as it is, from `sender` or else from the owner.
    /// Give the model the verdict's notice.
    pub fn check_message(&self, sender: Option<&str>, text: &str) -> Result<Verdict> {
        let origin = if sender.is_some() { Origin::Peer } else { Origin::Owner };
        let notice =
            self.take_in(&Arrival::new(origin, sender.unwrap_or(origin.name()), text.into()))?;
        Ok(Verdict { notice, ..Verdict::routine() })
    }

    /// Sets aside the retrieved rows that hold a replicator, and records them.
    pub fn screen(
        &self,
        kind: Untrusted,
        source: &str,
        rows: &[impl AsRef<str>],
    ) -> Result<Screened> {
        let (mut withheld, mut kept, mut heard) = (Vec::new(), Vec::new(), Vec::new());
        for (at, row) in rows.iter().map(AsRef::as_ref).enumerate() {
            let found = self.hear(&Arrival::new(kind.origin(), source, row.into()))?;
            if found.notice.is_some() {
                withheld.push(at);
            } else {
                kept.push(boundary::wrap(kind, source, row));
                heard.push(found);
            }
        }
        self.remember(heard)?;
        Ok(Screened { withheld, context: kept.join("\n\n") })
    }

    /// Returns a notice for the model.
    pub(super) fn take_in(&self, arrival: &Arrival) -> Result<Option<String>> {
        let mut heard = self.hear(arrival)?;
        let notice = heard.notice.take();
        self.remember(vec![heard]).map(|()| notice)
    }

    fn hear(&self, arrival: &Arrival) -> Result<Heard> {
        // The usual text is scanned outside the lock, which other threads are waiting for.
        let in_force = self.guard.in_force();
        if arrival.origin != Origin::Peer && in_force.replicator_in(&arrival.text).is_none() {
            return Ok(arrival.heard(&in_force.config, None));
        }
        let event = self.event(EventKind::Receive);
        let heard = self.guard.with_gate(&event, self, |gate| Ok(gate.hear(&event, arrival)))?;
        self.follow_from(
            heard
                .exposure
                .iter()
                .map(|(record, _)| record.clone())
                .filter(|record| !record.is_empty()),
        );
        Ok(heard)
    }

    pub(crate) fn remember(&self, mut heard: Vec<Heard>) -> Result<()> {
        heard.retain(Heard::matters);
        if heard.is_empty() {
            return Ok(());
        }
        if self.has_session() {
            let event = self.event(EventKind::Receive);
            return self.guard.with_gate(&event, self, |gate| {
                heard.iter().try_for_each(|heard| gate.remember(&event, heard))
            });
        }
        let mut history = self.history();
        history.extend(heard.into_iter().map(Arc::new));
        if let Some(surplus @ 1..) = history.len().checked_sub(TEXTS_KEPT) {
            let doubts = Arc::new(Heard::inherited(&history[..=surplus]));
            history.splice(..=surplus, [doubts]);
        }
        Ok(())
    }
}

impl Untrusted {
    pub(crate) fn origin(self) -> Origin {
        match self {
            Self::Message => Origin::Peer,
            Self::Retrieved => Origin::Web,
            Self::Project | Self::Skills | Self::Task | Self::Reply => Origin::Tool,
        }
    }
}
