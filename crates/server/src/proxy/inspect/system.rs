//! The system prompt and the tools' descriptions, and what is added to them.

use std::sync::Arc;

use inoculate_core::{Event, EventKind, Heard};
use inoculate_wire::Edit;

use super::{Halt, Inspector};
use crate::locked;
use crate::proxy::exchange::Exchange;
use crate::proxy::memory::Known;

impl Inspector<'_> {
    pub(super) fn system(&self, path: &str, exchange: &mut Exchange) -> Result<Vec<Edit>, Halt> {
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
}
