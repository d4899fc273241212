//! One text of a history: who it is from, what the guard says of it, and what its call did.

use std::sync::Arc;

use inoculate_core::{Event, EventKind, Heard, Origin, Verdict};
use inoculate_wire::{Call, Passage, Role};
use serde_json::Value;

use super::{Halt, Inspector};
use crate::agents::key_of;
use crate::proxy::exchange::action_of;
use crate::proxy::relay::Sender;

impl Inspector<'_> {
    pub(super) fn passage(&mut self, passage: &Passage, role: Role) -> Result<Arc<Heard>, Halt> {
        let memory = &self.shared.memory;
        let (id, name) = passage.call.as_ref().map_or(("", ""), |(id, name)| (id, name));
        let key = self.agent.key([id, name, &passage.text]);
        let call = if passage.call.is_some() {
            self.calls.answered_by([id, name], self.request)?
        } else {
            None
        };
        let (call, afterword) =
            if passage.is_interim { (call, None) } else { self.check_after(id, call)? };
        let usual = memory.usual.get(&key);
        let current = usual
            .as_ref()
            .filter(|usual| usual.0 == self.in_force.revision())
            .map(|usual| usual.1.clone());
        let mut heard = match memory.notable.get(&key).or(current) {
            Some(heard) if afterword.is_none() => return Ok(heard),
            Some(heard) => Heard::clone(&heard),
            None => {
                let event = self.event_of(passage, role, call);
                // A text that was the owner's does not become a peer's when another agent repeats it.
                self.hear(&if usual.is_none() {
                    self.with_sender(event, &passage.text)
                } else {
                    event
                })?
            }
        };
        heard.notice = [heard.notice.take(), afterword]
            .into_iter()
            .flatten()
            .reduce(|one, other| one + "\n" + &other);
        let (weight, heard) = (heard.weight(), Arc::new(heard));
        if heard.label.is_some() || heard.notice.is_some() || heard.is_exposure() {
            memory.notable.set(key, weight, heard.clone());
            self.shared.note_heard(key, heard.clone());
        } else {
            memory.usual.set(key, weight, Arc::new((self.in_force.revision(), heard.clone())));
        }
        Ok(heard)
    }

    /// If a result answers a call that went through the gate, has the guard look at what the call
    /// really did. Returns the call, and words for the model.
    fn check_after(
        &self,
        id: &str,
        call: Option<Call>,
    ) -> Result<(Option<Call>, Option<String>), Halt> {
        let calls = &self.shared.memory.released;
        let find = |name: &str| calls.get(&self.agent.key([name]));
        let by_id = Some(id).filter(|id| !id.is_empty()).and_then(find);
        let Some(released) = by_id.or_else(|| find(&action_of(call.as_ref()?))) else {
            return Ok((call, None));
        };
        self.waiting()?;
        released.keys.iter().for_each(|key| drop(calls.take(key)));
        self.agent.site.count_calls(-1);
        let event = Event {
            history: Some(released.history.clone()),
            ..self.call_event(Some(&released.call), "")
        };
        // The result goes on even if the surface cannot be checked.
        let verdict = self
            .agent
            .site
            .guard
            .check(&event)
            .unwrap_or_else(|error| Verdict::unchecked(Some(""), &error.to_string()));
        verdict.warning().iter().for_each(|warning| (self.shared.tell)("warning", warning));
        Ok((call.or_else(|| Some(released.call.clone())), verdict.notice))
    }

    fn call_event(&self, call: Option<&Call>, name: &str) -> Event {
        let tool = call.map_or(if name.is_empty() { "a tool" } else { name }, |call| &call.name);
        let input = call.map_or(Value::Null, Call::arguments);
        Event { tool: Some(tool.to_owned()), input, ..self.agent.event(EventKind::Result) }
    }

    fn event_of(&self, passage: &Passage, role: Role, call: Option<Call>) -> Event {
        let text = passage.text.clone();
        if let Some((_, name)) = &passage.call {
            return Event { output: text.into(), ..self.call_event(call.as_ref(), name) };
        }
        let origin = match role {
            Role::User if self.agent.settings.public => Origin::Peer,
            Role::Teammate => Origin::Tool,
            _ => Origin::Owner,
        };
        Event { text, origin: Some(origin), ..self.agent.event(EventKind::Receive) }
    }

    fn with_sender(&self, mut event: Event, text: &str) -> Event {
        let is_message = event.kind == EventKind::Receive;
        // An owner who gives two agents one task is not the first agent, though that one quoted it.
        let is_quoting = |sender: &Sender| {
            sender.bytes > text.trim().len()
                && self.shared.memory.usual.get(&key_of(&sender.agent, ["", "", text])).is_some()
        };
        let is_other = |sender: &Sender| *sender.agent != *self.agent.name && !is_quoting(sender);
        let Some(sender) = self.shared.memory.relay.sender_of(text, |sender| {
            is_other(sender) || (is_message && sender.delegating.is_some())
        }) else {
            return event;
        };
        if is_other(&sender) {
            (event.from, event.origin) = (Some(sender.agent.to_string()), Some(Origin::Peer));
        } else {
            event.origin = Some(Origin::Tool);
        }
        if let Some(handed) = sender.delegating.filter(|_| is_message) {
            (event.parent, event.history) = (Some(sender.agent.to_string()), Some(vec![handed]));
        }
        event
    }
}
