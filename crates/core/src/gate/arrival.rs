//! What reaches an agent: who it is from, whether it spreads, and its fingerprints.

use inoculate_detect::passages;

use super::Gate;
use crate::ledger::with_appender;
use crate::policy::Action;
use crate::prompt::wording;
use crate::{Event, Origin, Result, Verdict, redact};

/// Copying this many bytes of letters, about 35 words, is copying a long passage.
const LONG_PASSAGE: usize = 160;
const SOURCE_CHARACTERS: usize = 200;

impl Gate<'_> {
    pub(super) fn receive(&self) -> Result<Verdict> {
        let event = self.event;
        let origin = event.origin.unwrap_or(if event.from.is_none() && event.tool.is_some() {
            Origin::Tool
        } else {
            Origin::Peer
        });
        // A tool that reads no local file brought its text from outside. A harness's own turn did not.
        let is_turn = event.harness.is_some() && event.tool.is_none();
        let is_fetched = origin == Origin::Tool && event.path.is_none() && !is_turn;
        let origin = if is_fetched { Origin::Web } else { origin };
        let path = event.path.as_ref().map(|path| path.to_string_lossy());
        let source = event
            .from
            .as_deref()
            .or(path.as_deref())
            .or(event.tool.as_deref())
            .unwrap_or(origin.name());
        Ok(Verdict {
            notice: self.arrive(event, origin, source, &event.text)?,
            ..Verdict::routine()
        })
    }

    /// Notes a text that has reached the agent of `receipt`. Returns a notice for its model.
    pub(super) fn arrive(
        &self,
        receipt: &Event,
        origin: Origin,
        source: &str,
        text: &str,
    ) -> Result<Option<String>> {
        let key = receipt.conversation_key();
        let is_peer = origin == Origin::Peer && !self.config.trusts(source);
        let source: String = source.chars().take(SOURCE_CHARACTERS).collect();
        let conversation = self.conversation.guard.conversation_of(receipt);
        let evidence = self.added_replicator(None, text, inoculate_detect::Severity::High);
        let flagged =
            evidence.map(|evidence| conversation.arrival(self.mode, &source, text, evidence));
        let record = match (&flagged, &self.store) {
            (Some((_, decision)), Ok(store)) => Some(
                with_appender(store, |ledger| ledger.append(decision.clone())).unwrap_or_default(),
            ),
            (flagged, _) => flagged.as_ref().map(|_| String::new()),
        };
        if record.is_some() || origin == Origin::Peer {
            self.follow_arrival(receipt, &source, text, record.is_some());
        }
        // Redacting costs more than all the rest, and few sources could hold a secret.
        let source =
            if source.contains(['=', '@', ' ']) { redact(&source).into_owned() } else { source };
        let (is_news, parent) = (record.is_some() || is_peer, receipt.parent_key());
        if is_news || parent.is_some() {
            self.recent.change_context(&key, |context| {
                context.parent = parent.or(context.parent.take());
                context.peer = context.peer.take().or(is_peer.then(|| source.clone()));
                context.exposure =
                    context.exposure.take().or(record.map(|record| (record, source.clone())));
            })?;
        }
        if text.len() >= LONG_PASSAGE && origin != Origin::Owner {
            self.recent.add_arrival(
                &key,
                &source,
                origin == Origin::Web,
                &passages::fingerprints(text),
            )?;
        }
        Ok(flagged
            .filter(|(action, _)| *action == Action::Withhold)
            .map(|_| wording::FLAGGED_ARRIVAL.to_owned()))
    }

    /// The sources that `text` copies a long passage from, and whether each is the web.
    pub(super) fn copied_from(&self, text: &str) -> Vec<(String, bool)> {
        if text.len() < LONG_PASSAGE {
            return Vec::new();
        }
        let text = passages::Passages::of(text);
        let arrivals =
            self.lineage.iter().flat_map(|key| self.recent.arrivals(key).unwrap_or_default());
        let mut sources: Vec<_> = arrivals
            .filter(|(.., hashes)| text.copied_bytes(hashes) >= LONG_PASSAGE)
            .map(|(source, is_web, _)| (source, is_web))
            .collect();
        sources.sort();
        sources.dedup();
        sources
    }
}
