//! What reaches an agent: who it is from, whether it spreads, and its fingerprints.

use std::borrow::Cow;

use inoculate_detect::{Severity, passages};
use inoculate_harness::{Effect, Job, all_text};

use super::Gate;
use super::call::Call;
use crate::config::Config;
use crate::ledger::with_appender;
use crate::policy::Action;
use crate::prompt::wording;
use crate::{Event, Heard, Origin, Result, Verdict, redact};

/// Copying this many bytes of letters, about 35 words, is copying a long passage.
const LONG_PASSAGE: usize = 160;
const SOURCE_CHARACTERS: usize = 200;

/// A text on its way to an agent.
pub struct Arrival<'a> {
    pub origin: Origin,
    pub source: String,
    /// Uncut, since cutting a name could make it end like a trusted one.
    sender: String,
    pub text: Cow<'a, str>,
}

impl<'a> Arrival<'a> {
    pub fn new(origin: Origin, source: &str, text: Cow<'a, str>) -> Self {
        Self {
            origin,
            source: source.chars().take(SOURCE_CHARACTERS).collect(),
            sender: source.to_owned(),
            text,
        }
    }

    pub fn message(event: &'a Event) -> Self {
        let origin = event.origin.unwrap_or(if event.from.is_none() && event.tool.is_some() {
            Origin::Tool
        } else {
            Origin::Peer
        });
        // A tool that reads no local file brought its text from outside. A harness's own turn did not.
        let is_turn = (event.harness.is_some() || event.history.is_some()) && event.tool.is_none();
        let is_fetched = origin == Origin::Tool && event.path.is_none() && !is_turn;
        let origin = if is_fetched { Origin::Web } else { origin };
        let path = event.path.as_ref().map(|path| path.to_string_lossy());
        let source = event.from.as_deref().or(path.as_deref()).or(event.tool.as_deref());
        Self::new(origin, source.unwrap_or(origin.name()), event.text.as_str().into())
    }

    pub fn result(event: &Event, call: &Call) -> Self {
        let origin = match () {
            () if event.from.is_some() && !call.delegates() => Origin::Peer,
            () if call.has(&Effect::Fetch) => Origin::Web,
            () => Origin::Tool,
        };
        let mut named = ["url", "file_path", "filePath", "path"].iter();
        let source =
            event.from.as_deref().or_else(|| named.find_map(|key| event.input[key].as_str()));
        // These only echo what the agent gave them.
        let is_echo = matches!(call.job, Some(Job::Write | Job::Patch | Job::Schedule))
            || (call.job == Some(Job::Memory) && call.names_changes());
        let text = if is_echo { String::new() } else { all_text(&event.output) };
        Self::new(origin, source.unwrap_or(&call.tool), text.into())
    }

    pub fn is_peers(&self, config: &Config) -> bool {
        self.origin == Origin::Peer && !config.trusts(&self.sender)
    }

    /// What its conversation must remember. `record` is that of a replicator in it.
    pub fn heard(&self, config: &Config, record: Option<String>) -> Heard {
        // Redacting costs more than all the rest, and few sources could hold a secret.
        let could_be_secret = self.origin != Origin::Owner && self.source.contains(['=', '@', ' ']);
        let source =
            if could_be_secret { redact(&self.source).into_owned() } else { self.source.clone() };
        let is_peer = self.is_peers(config);
        let is_long = self.text.len() >= LONG_PASSAGE && self.origin != Origin::Owner;
        Heard {
            peer: is_peer.then(|| source.clone()),
            exposure: record.map(|record| (record, source.clone())),
            is_web: self.origin == Origin::Web,
            fingerprints: if is_long { passages::fingerprints(&self.text) } else { Vec::new() },
            source,
            ..Heard::default()
        }
    }
}

impl Gate<'_> {
    pub(super) fn receive(&self) -> Result<Verdict> {
        let notice = self.arrive(self.event, &Arrival::message(self.event))?;
        Ok(Verdict { notice, ..Verdict::routine() })
    }

    /// Records a text that has reached the agent of `receipt`, if it spreads, and follows it.
    pub(crate) fn hear(&self, receipt: &Event, arrival: &Arrival) -> Heard {
        let Arrival { origin, source, text, .. } = arrival;
        let others = (receipt.agent != self.conversation.agent())
            .then(|| self.conversation.guard.conversation_of(receipt));
        let conversation = others.as_ref().unwrap_or(self.conversation);
        let flagged = self
            .added_replicator(None, text, Severity::High)
            .filter(|_| {
                !(receipt.history.is_some()
                    && receipt.harness.is_none()
                    && *origin == Origin::Owner
                    && self.is_approved_text(text))
            })
            .map(|evidence| conversation.arrival(self.mode, source, text, evidence));
        let is_told = flagged.as_ref().is_some_and(|(action, _)| *action == Action::Withhold);
        // The conversation is exposed even if that cannot be recorded.
        let record = flagged.map(|(_, decision)| {
            let append = |store| with_appender(store, |ledger| ledger.append(decision));
            self.store().and_then(append).unwrap_or_default()
        });
        if record.is_some() || *origin == Origin::Peer {
            self.follow_arrival(receipt, source, text, record.is_some());
        }
        let notice = is_told.then(|| wording::FLAGGED_ARRIVAL.to_owned());
        Heard { notice, ..arrival.heard(self.config, record) }
    }

    /// Hears a text, and remembers it for its conversation. Returns a notice for the model.
    pub(super) fn arrive(&self, receipt: &Event, arrival: &Arrival) -> Result<Option<String>> {
        let heard = self.hear(receipt, arrival);
        self.remember(receipt, &heard).map(|()| heard.notice)
    }

    pub(crate) fn remember(&self, receipt: &Event, heard: &Heard) -> Result<()> {
        let (key, parent) = (receipt.conversation_key(), receipt.parent_key());
        if heard.taints() || parent.is_some() {
            self.recent.change_context(&key, |context| {
                context.parent = parent.clone().or(context.parent.take());
                context.peer = context.peer.take().or(heard.peer.clone());
                context.exposure = context.exposure.take().or(heard.exposure.clone());
            })?;
        }
        if !heard.fingerprints.is_empty() {
            let text = heard.fingerprinted();
            match (!text.is_web).then(|| self.deferred(4 * text.hashes.len())).flatten() {
                Some(mut deferred) => deferred.arrivals.push((key, text)),
                None => self.recent.add_arrival(&key, &text)?,
            }
        }
        Ok(())
    }

    /// The sources that `text` copies a long passage from, and whether each is the web.
    pub(super) fn copied_from(&self, text: &str) -> Vec<(String, bool)> {
        if text.len() < LONG_PASSAGE {
            return Vec::new();
        }
        let text = passages::Passages::of(text);
        let keys = self.past().lineage.iter().filter(|_| self.event.history.is_none());
        let arrivals = keys.flat_map(|key| {
            [self.deferred_arrivals(key), self.recent.arrivals(key).unwrap_or_default()].concat()
        });
        let kept = self.event.history.iter().flatten().map(|heard| heard.fingerprinted());
        let mut sources: Vec<_> = arrivals
            .chain(kept)
            .filter(|arrived| text.copied_bytes(&arrived.hashes) >= LONG_PASSAGE)
            .map(|arrived| (arrived.source, arrived.is_web))
            .collect();
        sources.sort();
        sources.dedup();
        sources
    }
}
