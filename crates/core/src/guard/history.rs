//! For a caller that is handed each conversation whole, again and again, as a proxy is. It has each
//! text heard once, keeps the answers, and passes them with the conversation's calls.

use std::sync::Arc;

use inoculate_detect::Document;
use inoculate_harness::Kind;
use serde::{Deserialize, Serialize};

use super::{InForce, Waking};
use crate::gate::{Arrival, Call};
use crate::pins::Item;
use crate::policy::Action;
use crate::prompt::wording;
use crate::store::Fingerprinted;
use crate::{Digest, Event, EventKind, Guard, Origin, Result, Untrusted};

const SYSTEM_PROMPT: &str = "system prompt";

/// What one text means for the conversation that it is in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heard {
    /// For the model, before the text.
    pub label: Option<String>,
    /// For the model, after it.
    pub notice: Option<String>,
    pub(crate) source: String,
    pub(crate) is_web: bool,
    pub(crate) peer: Option<String>,
    /// The record of a replicator in it, and where that came from.
    pub(crate) exposure: Option<(String, String)>,
    #[serde(skip)]
    pub(crate) fingerprints: Vec<u32>,
}

impl Heard {
    /// What a history hands down to a delegate, or to a later part of its conversation.
    pub fn inherited(history: &[Arc<Self>]) -> Self {
        Self {
            peer: history.iter().find_map(|heard| heard.peer.clone()),
            exposure: history.iter().find_map(|heard| heard.exposure.clone()),
            ..Self::default()
        }
    }

    /// Whether it holds a replicator or is from a peer.
    pub fn taints(&self) -> bool {
        self.peer.is_some() || self.exposure.is_some()
    }

    /// Whether it holds a replicator.
    pub fn is_exposure(&self) -> bool {
        self.exposure.is_some()
    }

    /// Whether copying from it into memory is suspect.
    pub fn is_from_web(&self) -> bool {
        self.is_web
    }

    /// Whether it could bear on a later verdict.
    pub fn matters(&self) -> bool {
        self.taints() || !self.fingerprints.is_empty()
    }

    pub(crate) fn fingerprinted(&self) -> Fingerprinted {
        Fingerprinted {
            source: self.source.clone(),
            is_web: self.is_web,
            hashes: self.fingerprints.clone(),
        }
    }

    /// Roughly its bytes of memory.
    pub fn weight(&self) -> usize {
        let words = [&self.label, &self.notice].into_iter().flatten().map(String::len);
        size_of::<Self>()
            + self.source.len()
            + words.sum::<usize>()
            + 4 * self.fingerprints.capacity()
    }

    /// A task comes with its sender's doubts, which are the event's history.
    fn labelled(mut self, event: &Event, kind: Option<Untrusted>) -> Self {
        self.label = kind.map(|kind| format!("[{}]", kind.label()));
        if kind == Some(Untrusted::Task) {
            let handed = Self::inherited(event.history.as_deref().unwrap_or_default());
            (self.peer, self.exposure) =
                (self.peer.or(handed.peer), self.exposure.or(handed.exposure));
        }
        self
    }
}

impl InForce {
    /// [`Guard::hear`] for the usual text, which needs no record. `None` for any other.
    /// One from another agent is yet to be passed to [`Guard::overhear`].
    pub fn hear(&self, event: &Event) -> Option<Heard> {
        let (arrival, kind) = self.arrival(event);
        let is_usual = self.replicator_in(&arrival.text).is_none();
        is_usual.then(|| arrival.heard(&self.config, None).labelled(event, kind))
    }

    fn arrival<'a>(&self, event: &'a Event) -> (Arrival<'a>, Option<Untrusted>) {
        let (arrival, kind) = match event.kind {
            EventKind::Wake => {
                (Arrival::new(Origin::Owner, SYSTEM_PROMPT, event.text.as_str().into()), None)
            }
            EventKind::Result => {
                let call = Call::of(event, &self.workspace, &self.config);
                (Arrival::result(event, &call), call.delegates().then_some(Untrusted::Reply))
            }
            _ => (Arrival::message(event), event.parent.as_ref().map(|_| Untrusted::Task)),
        };
        // Among a turn's own texts, a subagent's is the only one from a tool.
        let is_message = match arrival.origin {
            Origin::Peer => event.from.is_some() && arrival.is_peers(&self.config),
            origin => origin == Origin::Tool && event.kind == EventKind::Receive,
        };
        (arrival, kind.or(is_message.then_some(Untrusted::Message)))
    }
}

impl Guard {
    /// Takes in a `receive`, a `result`'s output, or a `wake`'s system prompt. A `receive` with a
    /// `parent` is a delegated task. Fails with [`crate::Error::Blocked`] if the prompt may not be used.
    pub fn hear(&self, event: &Event) -> Result<Heard> {
        let (in_force, conversation) = (self.in_force(), self.conversation_of(event));
        let (arrival, kind) = in_force.arrival(event);
        if event.kind != EventKind::Wake {
            let heard =
                self.with_gate(event, &conversation, |gate| Ok(gate.hear(event, &arrival)))?;
            return Ok(heard.labelled(event, kind));
        }
        let is_approved =
            |_| self.with_gate(event, &conversation, |gate| Ok(gate.is_approved_text(&event.text)));
        if in_force.replicator_in(&event.text).map_or(Ok(true), is_approved)? {
            return Ok(Heard::default());
        }
        let name = format!("{SYSTEM_PROMPT} of {}", event.agent);
        let prompt =
            Item::new(name, Kind::default(), Ok(Some(Document::from(event.text.clone()).into())));
        let woken =
            conversation.wake(|_| Ok(Waking { files: Vec::new(), context: vec![prompt] }))?;
        let flagged: Vec<_> =
            woken.concerns.iter().filter(|concern| concern.evidence.is_some()).collect();
        let named = flagged.iter().filter(|concern| concern.action == Action::Withhold);
        Ok(Heard {
            notice: wording::flagged_in_prompt(
                named.map(|concern| &event.text[concern.span.clone()]),
            ),
            ..arrival.heard(
                &in_force.config,
                flagged.first().map(|concern| concern.record.clone().unwrap_or_default()),
            )
        })
    }

    /// Follows `send`s and `receive`s that have happened already, for alerts and `trace`.
    pub fn overhear(&self, events: &[Event]) -> Result<()> {
        let Some(first) = events.first() else { return Ok(()) };
        self.with_gate(first, &self.conversation_of(first), |gate| gate.follow_past(events))
    }

    /// Keeps answers for a week, so that their conversations read the same after a restart.
    pub fn keep_heard(&self, answers: &[(Digest, Arc<Heard>)]) -> Result<()> {
        if answers.is_empty() {
            return Ok(());
        }
        let mut state = self.state();
        let (_, recent) = state.stores()?;
        recent.write(|| answers.iter().try_for_each(|(key, heard)| recent.set_heard(*key, heard)))
    }

    /// The latest that were kept, oldest first.
    pub fn kept_heard(&self) -> Result<Vec<(Digest, Heard)>> {
        self.state().stores()?.1.all_heard()
    }

    /// Drops what is remembered of traffic older than a week.
    pub fn expire(&self) -> Result<()> {
        self.state().stores()?.1.expire()
    }
}
