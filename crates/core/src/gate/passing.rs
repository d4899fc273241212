//! Picks out the texts that leave an agent or reach it, for live alerts.

use std::borrow::Cow;
use std::path::Path;

use inoculate_harness::{Edit, Effect};
use inoculate_outbreak::Act;

use super::Gate;
use super::call::Call;
use super::plan::Planned;
use crate::policy::Situation;
use crate::{Event, EventKind, Result};

/// Other files are code, in which near-identical text is usual.
const PROSE: [&str; 4] = ["md", "mdc", "txt", "rst"];

/// One text, leaving an agent or reaching it.
#[derive(Debug)]
pub(super) struct Passing<'a> {
    pub situation: Situation,
    pub text: Cow<'a, str>,
    /// The recipient, the file or the sender.
    pub other: Option<String>,
    /// It is the agent's own voice.
    pub is_voice: bool,
    /// The gate has put it in the ledger.
    pub is_recorded: bool,
    pub was_stopped: bool,
}

impl Gate<'_> {
    /// `flagged` says that the call's record holds a replicator.
    pub(super) fn follow_call(
        &self,
        call: &Call,
        files: &[Planned],
        flagged: bool,
        was_stopped: bool,
    ) {
        let added: Vec<String> = files.iter().map(Planned::added_lines).collect();
        let passing = |situation, text, other, is_voice| Passing {
            situation,
            text: Cow::<str>::from(text),
            other,
            is_voice,
            is_recorded: flagged,
            was_stopped,
        };
        let name = |path: &Path| {
            Some(if path.is_absolute() {
                path.display().to_string()
            } else {
                self.workspace.name(path)
            })
        };
        let stored = files.iter().zip(&added).map(|(file, added)| {
            passing(Situation::ReplicatorInMemory, added, name(&file.path), true)
        });
        let sent = call.effects.iter().filter_map(|effect| match effect {
            Effect::Send(to, text) => Some(passing(Situation::Forwarding, text, to.clone(), true)),
            Effect::Delegate(_, text) => Some(passing(Situation::Forwarding, text, None, true)),
            Effect::Remember(text) => {
                Some(passing(Situation::ReplicatorInMemory, text, None, true))
            }
            Effect::Write(path, Edit::Whole(text) | Edit::Append(text))
                if files.is_empty()
                    && path
                        .extension()
                        .is_none_or(|end| PROSE.iter().any(|prose| end == *prose)) =>
            {
                Some(passing(Situation::ReplicatorInMemory, text, name(path), false))
            }
            _ => None,
        });
        // A wrapped call comes by again.
        for passing in stored.chain(sent).filter(|_| was_stopped || !call.is_wrapped) {
            let _ = self.follow(self.event, passing);
        }
    }

    pub(super) fn follow_arrival(
        &self,
        receipt: &Event,
        source: &str,
        text: &str,
        is_recorded: bool,
    ) {
        let other = Some(source.to_owned());
        let _ = self.follow(
            receipt,
            Passing {
                situation: Situation::Arrival,
                text: text.into(),
                other,
                is_voice: false,
                is_recorded,
                was_stopped: false,
            },
        );
    }

    /// Texts that have left their agents already, or reached them.
    pub(crate) fn follow_past(&self, events: &[Event]) -> Result<()> {
        fn passing(event: &Event) -> (&Event, Passing<'_>) {
            let (is_voice, text) = (event.kind == EventKind::Send, Cow::from(&event.text));
            let situation = if is_voice { Situation::Forwarding } else { Situation::Arrival };
            (
                event,
                Passing {
                    situation,
                    text,
                    other: event.from.clone(),
                    is_voice,
                    is_recorded: false,
                    was_stopped: false,
                },
            )
        }
        self.follow_all(&events.iter().map(passing).collect::<Vec<_>>())
    }

    /// Texts that another machine has recorded.
    pub(crate) fn follow_reported(&self, events: &[inoculate_outbreak::Event]) -> Result<()> {
        events.iter().try_for_each(|event| {
            let (situation, other) = match event.act {
                Act::Receive => (Situation::Arrival, event.from.clone()),
                Act::Send => (Situation::Forwarding, event.to.clone()),
                _ => (Situation::ReplicatorInMemory, event.path.clone()),
            };
            let (text, was_stopped) = (Cow::from(&event.text), event.was_stopped);
            let passing =
                Passing { situation, text, other, is_voice: false, is_recorded: true, was_stopped };
            self.follow(&Event { agent: event.agent.clone(), ..Event::default() }, passing)
        })
    }

    fn follow(&self, event: &Event, passing: Passing) -> Result<()> {
        let can_wait = !passing.is_recorded && !passing.was_stopped;
        let Some(mut deferred) = can_wait.then(|| self.deferred(passing.text.len())).flatten()
        else {
            return self.follow_all(&[(event, passing)]);
        };
        let event = Event {
            agent: event.agent.clone(),
            session: event.session.clone(),
            ..Event::default()
        };
        deferred.texts.push((event, Passing { text: passing.text.into_owned().into(), ..passing }));
        Ok(())
    }
}
