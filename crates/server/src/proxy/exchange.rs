//! One turn of a conversation, from the inspected request on: rules on the reply's calls, and notes
//! what has left the agent.

use std::sync::Arc;

use inoculate_core::{Event, EventKind, Heard, InForce, Job, Mode, Ruling, Verdict, in_place_of};
use inoculate_wire::{Api, Call, Summary};
use serde_json::Value;

use super::memory::{Released, Stored, weight_of};
use crate::Shared;
use crate::agents::Agent;

/// Of a history that the provider stores, this many texts' fingerprints are carried on.
const TEXTS_CARRIED: usize = 32;

#[derive(Clone)]
pub struct Exchange {
    pub shared: Arc<Shared>,
    agent: Arc<Agent>,
    pub api: Api,
    pub history: Vec<Arc<Heard>>,
    /// The id under which the provider stores what came before.
    pub continues: Option<String>,
    /// A later request may continue from the reply.
    pub is_stored: bool,
    pub has_stored_warning: bool,
    owed: Vec<String>,
}

impl Exchange {
    pub fn continuing(
        shared: &Arc<Shared>,
        agent: Arc<Agent>,
        api: Api,
        continues: Option<String>,
    ) -> Self {
        let key = continues.as_ref().map(|id| agent.key(["stored", id]));
        let stored = key.and_then(|key| shared.memory.stored.get(&key)).unwrap_or_default();
        let kept = key
            .filter(|_| stored.history.is_empty())
            .and_then(|key| shared.memory.notable.get(&key));
        Self {
            shared: shared.clone(),
            agent,
            api,
            history: stored.history.iter().cloned().chain(kept).collect(),
            continues,
            is_stored: true,
            has_stored_warning: stored.has_warning,
            owed: stored.owed.clone(),
        }
    }

    /// The results that the provider will demand for calls that the client never saw.
    pub fn take_owed(&mut self) -> Vec<String> {
        std::mem::take(&mut self.owed)
    }

    /// May wait for the disk.
    pub fn rule_on(&self, calls: Vec<Call>) -> Vec<inoculate_wire::Ruling> {
        self.agent.site.wake_if_due(self.shared.tell);
        let in_force = self.agent.site.guard.in_force();
        let rule = |call: Call| {
            let verdict = self.verdict_on(&call, self.agent.site.guard.mode_under(&in_force));
            let word = match verdict.decision {
                Ruling::Allow => "allow",
                Ruling::Hold => "hold",
                Ruling::Deny => "deny",
            };
            self.shared.metrics.count_call(word);
            if verdict.decision == Ruling::Allow {
                self.release(call, &in_force);
                return None;
            }
            let words = in_place_of(&call.name, &verdict.reason);
            (self.shared.tell)(
                "stopped",
                &format!(
                    "{}: {}",
                    self.agent.name,
                    words.split(" Do not ").next().unwrap_or_default()
                ),
            );
            Some(words)
        };
        calls.into_iter().map(rule).collect()
    }

    fn verdict_on(&self, call: &Call, mode: Mode) -> Verdict {
        let garbled = call
            .input
            .as_ref()
            .err()
            .filter(|_| mode > Mode::Observe)
            .map(|text| Verdict::garbled(text));
        if let Some(denial) = garbled.filter(|verdict| verdict.decision != Ruling::Allow) {
            return denial;
        }
        let event = Event {
            tool: Some(call.name.clone()),
            input: call.arguments(),
            history: Some(self.history.clone()),
            ..self.agent.event(EventKind::Call)
        };
        self.agent.site.guard.check(&event).unwrap_or_else(|error| {
            self.shared.metrics.faults.inc();
            Verdict::unchecked(Some(&event.input.to_string()), &error.to_string())
        })
    }

    fn release(&self, call: Call, in_force: &InForce) {
        let (memory, input) = (&self.shared.memory, call.input.as_ref().unwrap_or(&Value::Null));
        let job = in_force.job_of(&call.name, input);
        // A tool of the user's own may be how their agents talk.
        if matches!(job, None | Some(Job::Message | Job::Delegate)) {
            let delegating =
                (job == Some(Job::Delegate)).then(|| Arc::new(Heard::inherited(&self.history)));
            inoculate_harness::strings(input)
                .into_iter()
                .for_each(|text| self.shared.note_said(&self.agent.name, delegating.clone(), text));
        }
        let (action, history) = (action_of(&call), self.carried());
        let (keys, weight) = (
            [&call.id[..], &action].map(|name| self.agent.key([name])),
            action.len() + 256 + weight_of(&history),
        );
        // Without an id of its own, it is known only by what it does.
        let (is_nameless, released) =
            (call.id == call.name, Arc::new(Released { call, history, keys }));
        keys[usize::from(is_nameless)..]
            .iter()
            .for_each(|key| memory.released.set(*key, weight, released.clone()));
        self.agent.site.count_calls(1);
    }

    /// What of the history a later request needs and may not show.
    fn carried(&self) -> Vec<Arc<Heard>> {
        let inherited = Some(Heard::inherited(&self.history)).filter(Heard::taints).map(Arc::new);
        let fetched =
            self.history.iter().rev().filter(|heard| heard.is_from_web()).take(TEXTS_CARRIED);
        inherited
            .into_iter()
            .chain(fetched.cloned().collect::<Vec<_>>().into_iter().rev())
            .collect()
    }

    /// Takes what the model has said so far.
    pub fn conclude(&self, summary: &mut Summary) {
        let (shared, text) = (&self.shared, std::mem::take(&mut summary.text));
        if !text.is_empty() {
            shared.note_said(&self.agent.name, None, &text);
            shared.backlog.add_text(self.agent.clone(), None, text);
        }
        let id = std::mem::take(&mut summary.id);
        if id.is_empty() || !self.is_stored {
            return;
        }
        let stored = Stored {
            history: self.carried(),
            has_warning: self.has_stored_warning,
            owed: std::mem::take(&mut summary.owed),
        };
        let (weight, stored) =
            (weight_of(&stored.history) + stored.owed.concat().len(), Arc::new(stored));
        // A conversation keeps its id from turn to turn, and a reply is continued under its own.
        let conversation = self.continues.as_ref().filter(|id| id.starts_with("conv"));
        for key in conversation.into_iter().chain([&id]).map(|id| self.agent.key(["stored", id])) {
            shared.memory.stored.set(key, weight, stored.clone());
            stored
                .history
                .first()
                .filter(|heard| heard.taints())
                .into_iter()
                .for_each(|heard| shared.note_heard(key, heard.clone()));
        }
    }
}

/// The same for a call and its copy in a history.
pub fn action_of(call: &Call) -> String {
    format!("{} {}", call.name, call.input.as_ref().map_or_else(String::clone, Value::to_string))
}
