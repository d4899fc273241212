//! Puts what is new in a request before the guard, and splices in its answers.

mod calls;
mod passage;
mod system;

use std::sync::Arc;

use inoculate_core::{Event, Heard, InForce, Mode, Ruling};
use inoculate_wire::{Api, Edit, Request, Role};

use super::exchange::Exchange;
use super::memory::Known;
use crate::Shared;
use crate::agents::Agent;
use crate::refusal::Refusal;
use calls::{Calls, LOOK_BACK};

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
    calls: Calls,
}

/// Returns the body for the provider. An attempt that halts has done nothing that the next would repeat.
pub fn request(
    shared: &Arc<Shared>,
    agent: &Arc<Agent>,
    (api, path): (Api, &str),
    body: &str,
    may_wait: bool,
) -> Result<(Vec<u8>, Exchange), Halt> {
    let (request, in_force) =
        (Request::parse(api, body)?, agent.site.in_force(may_wait).ok_or(Halt::MustWait)?);
    let mut exchange = Exchange::continuing(shared, agent.clone(), api, request.continues()?);
    exchange.is_stored = request.is_stored()?;
    let scope = shared.memory.key(0, [agent.name.as_bytes(), in_force.revision().bytes()]);
    let mut inspector = Inspector {
        shared,
        agent,
        request: &request,
        in_force,
        scope,
        may_wait,
        calls: Calls::default(),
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
        self.calls.move_to(at, message.calls);
        for passage in message.passages {
            let heard = self.passage(&passage, message.role)?;
            known.edits.extend(passage.annotate(heard.label.as_deref(), heard.notice.as_deref()));
            known.heard.extend(Some(heard).filter(|heard| heard.matters()));
        }
        Ok(self.remember(key, known))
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
