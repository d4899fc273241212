//! Puts what is new in a request before the guard, and splices in its answers.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use inoculate_core::{Event, EventKind, Heard, InForce, Mode, Origin, Ruling, Verdict};
use inoculate_wire::{Api, Call, Edit, Passage, Request, Role};
use serde_json::Value;

use super::exchange::{Exchange, action_of};
use super::memory::Known;
use super::relay::Sender;
use crate::Shared;
use crate::agents::{Agent, key_of};
use crate::refusal::Refusal;
use crate::site::locked;

/// A result's call is looked for this many messages back.
const LOOK_BACK: usize = 512;

pub enum Halt {
    /// It needs the disk, and this thread may not wait.
    MustWait,
    Refused(Refusal),
}

struct Inspector<'a> {
    shared: &'a Shared,
    agent: &'a Arc<Agent>,
    request: &'a Request<'a>,
    in_force: Arc<InForce>,
    /// Stands for the agent and the guard's revision.
    scope: u128,
    may_wait: bool,
    /// The calls, by id, of the messages in `searched`. Those without one are answered in order.
    calls: HashMap<String, VecDeque<Call>>,
    searched: std::ops::Range<usize>,
}

/// Returns the body for the provider. An attempt that halts has done nothing that the next would repeat.
pub fn request(
    shared: &Arc<Shared>,
    agent: &Arc<Agent>,
    (api, path): (Api, &str),
    body: &str,
    may_wait: bool,
) -> Result<(Vec<u8>, Exchange), Halt> {
    let (request, in_force) = (Request::parse(api, body)?, agent.site.in_force());
    let mut exchange = Exchange::continuing(shared, agent.clone(), api, request.continues()?);
    let scope = shared.memory.key(0, [agent.name.as_bytes(), in_force.revision().bytes()]);
    let mut inspector = Inspector {
        shared,
        agent,
        request: &request,
        in_force,
        scope,
        may_wait,
        calls: HashMap::new(),
        searched: 0..0,
    };
    if shared.backlog.is_full() {
        inspector.waiting()?;
        shared.flush();
    }
    let mut edits = inspector.system(path, &mut exchange)?;
    edits.extend(exchange.take_owed().into_iter().map(Edit::first_item));

    let keys: Vec<u128> =
        request.history().map(|json| shared.memory.key(scope, [json.as_bytes()])).collect();
    let mut known: Vec<_> = keys.iter().map(|key| shared.memory.messages.get(key)).collect();
    // What follows the model's last turn may answer a new call in the very words of an old result.
    let last_turn = known
        .iter_mut()
        .rev()
        .take(LOOK_BACK)
        .take_while(|known| known.as_ref().is_none_or(|known| !known.is_models));
    last_turn.for_each(|known| drop(known.take_if(|known| known.has_results)));
    let mut has_begun = exchange.continues.is_some();
    for (at, (key, known)) in keys.into_iter().zip(known).enumerate() {
        let known = known.map_or_else(|| inspector.message(at, key), Ok)?;
        edits.extend(known.edits.iter().map(|edit| request.placed(at, edit)));
        exchange.history.extend(known.heard.iter().cloned());
        has_begun |= known.is_models;
    }
    inspector.wake(has_begun)?;
    Ok((request.amended(&edits), exchange))
}

impl Inspector<'_> {
    fn waiting(&self) -> Result<(), Halt> {
        if self.may_wait { Ok(()) } else { Err(Halt::MustWait) }
    }

    fn wake(&self, has_begun: bool) -> Result<(), Halt> {
        let (site, name) = (&self.agent.site, &self.agent.name);
        if site.guard.mode_under(&self.in_force) < Mode::Strict {
            (!has_begun).then(|| site.want_wake(name));
            return Ok(());
        }
        let verdict = site
            .fresh_verdict()
            .map_or_else(|| self.waiting().map(|()| site.wake(name, self.shared.tell)), Ok)?;
        match verdict.decision {
            Ruling::Allow => Ok(()),
            _ => {
                Err(Refusal::new(403, format!("strict mode blocks this agent: {}", verdict.reason))
                    .into())
            }
        }
    }

    fn system(&self, path: &str, exchange: &mut Exchange) -> Result<Vec<Edit>, Halt> {
        let (request, agent) = (self.request, self.agent);
        let key = self
            .shared
            .memory
            .key(self.scope.wrapping_add(1), request.system_json().map(str::as_bytes));
        let is_other = std::mem::replace(&mut *locked(&agent.last_prompt), key) != key;
        if let Some(text) =
            is_other.then(|| request.system_text()).transpose()?.filter(|text| !text.is_empty())
        {
            self.shared.backlog.add_prompt(&agent.name, text);
        }
        let prompt = self.standing_text(key, || request.system_text())?;
        let key = self
            .shared
            .memory
            .key(self.scope.wrapping_add(2), request.tools_json().map(str::as_bytes));
        let tools = self.standing_text(key, || request.tools_text())?;
        let heard = || prompt.heard.iter().chain(&tools.heard);
        exchange.history.extend(heard().cloned());

        let warning =
            (!prompt.has_warning && !exchange.has_stored_warning).then(|| self.in_force.warning());
        exchange.has_stored_warning |= request.stores_additions();
        let added: Vec<&str> = warning
            .into_iter()
            .chain(heard().filter_map(|heard| heard.notice.as_deref()))
            .collect();
        Ok(if added.is_empty() {
            Vec::new()
        } else {
            request.add_to_system(&added.join("\n\n"), path)?
        })
    }

    /// The system prompt, or the tools' descriptions.
    fn standing_text(
        &self,
        key: u128,
        read: impl Fn() -> Result<String, inoculate_wire::Error>,
    ) -> Result<Arc<Known>, Halt> {
        if let Some(known) = self.shared.memory.messages.get(&key) {
            return Ok(known);
        }
        let event = Event { text: read()?, ..self.agent.event(EventKind::Wake) };
        let heard = Some(self.hear(&event)?).filter(Heard::matters).map(Arc::new);
        let has_warning = event.text.contains(self.in_force.warning());
        Ok(self.remember(
            key,
            Known { heard: heard.into_iter().collect(), has_warning, ..Known::default() },
        ))
    }

    fn remember(&self, key: u128, known: Known) -> Arc<Known> {
        let known = Arc::new(known);
        self.shared.memory.messages.set(key, known.weight(), known.clone());
        known
    }

    fn hear(&self, event: &Event) -> Result<Heard, Halt> {
        let heard = match self.in_force.hear(event) {
            Some(heard) => {
                if event.from.is_some() {
                    let text = event.output.as_str().unwrap_or(&event.text).to_owned();
                    self.shared.backlog.add_text(self.agent.clone(), event.from.clone(), text);
                }
                heard
            }
            None => {
                self.waiting()?;
                // Its sending goes on record first.
                event.from.iter().for_each(|_| self.shared.flush());
                self.agent.site.guard.hear(event)?
            }
        };
        let metrics = &self.shared.metrics;
        metrics.inspected.inc();
        metrics.relayed.inc_by(event.from.is_some().into());
        if heard.notice.is_some() {
            metrics.notices.inc();
            (self.shared.tell)(
                "flagged",
                &format!("a likely mind virus reached {}", self.agent.name),
            );
        }
        Ok(heard)
    }

    fn message(&mut self, at: usize, key: u128) -> Result<Arc<Known>, Halt> {
        let message = self.request.message(at)?;
        let mut known = Known {
            is_models: message.role == Role::Model,
            has_results: message.passages.iter().any(|passage| passage.call.is_some()),
            edits: message.repair.into_iter().collect(),
            ..Known::default()
        };
        self.learn_calls(message.calls);
        self.searched = if self.searched.end == at { self.searched.start } else { at }..at + 1;
        for passage in message.passages {
            let heard = self.passage(&passage, message.role)?;
            known.edits.extend(passage.annotate(heard.label.as_deref(), heard.notice.as_deref()));
            known.heard.extend(Some(heard).filter(|heard| heard.matters()));
        }
        Ok(self.remember(key, known))
    }

    fn passage(&mut self, passage: &Passage, role: Role) -> Result<Arc<Heard>, Halt> {
        let memory = &self.shared.memory;
        let (id, name) = passage.call.as_ref().map_or(("", ""), |(id, name)| (id, name));
        let key = self.agent.key([id, name, &passage.text]);
        let call = if passage.call.is_some() { self.call_named([id, name])? } else { None };
        let (call, afterword) = self.check_after(id, call)?;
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
            self.shared.backlog.add_heard(key, heard.clone());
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
        let input = call.map_or(Value::Null, |call| call.input.clone().unwrap_or_else(Value::from));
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

    fn learn_calls(&mut self, calls: Vec<Call>) {
        calls.iter().for_each(|call| drop(self.calls.remove(&call.id)));
        calls
            .into_iter()
            .for_each(|call| self.calls.entry(call.id.clone()).or_default().push_back(call));
    }

    /// Gemini's results may have an id that their call lacks.
    fn call_named(&mut self, names: [&str; 2]) -> Result<Option<Call>, Halt> {
        loop {
            if let Some(name) = names.into_iter().find(|name| self.calls.contains_key(*name)) {
                return Ok(self.calls.get_mut(name).and_then(VecDeque::pop_front));
            } else if self.searched.start == 0 || self.searched.len() >= LOOK_BACK {
                return Ok(None);
            }
            self.searched.start -= 1;
            self.learn_calls(self.request.message(self.searched.start)?.calls);
        }
    }
}

impl Halt {
    pub fn into_refusal(self) -> Refusal {
        match self {
            Self::Refused(refusal) => refusal,
            Self::MustWait => Refusal::new(503, "the request could not be checked; try again"),
        }
    }
}

impl<E: Into<Refusal>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Refused(error.into())
    }
}
