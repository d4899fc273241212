//! Judges one event: a wake here, and any other at the gate.

use inoculate_detect::Document;
use inoculate_harness::{Kind, Loaded};

use super::Waking;
use crate::pins::{Baseline, Inventory, Item};
use crate::policy::{Action, Situation};
use crate::prompt::wording;
use crate::{Conversation, Error, Event, EventKind, Guard, Result, Ruling, Verdict};

impl Guard {
    /// Callers must take an error as a denial.
    pub fn check(&self, event: &Event) -> Result<Verdict> {
        let distrusted = self.confinement.as_ref().map(|_| Event {
            can_ask: false,
            resumed: true,
            ..event.clone()
        });
        let event = distrusted.as_ref().unwrap_or(event);
        let conversation = self.conversation_of(event);
        match event.kind {
            EventKind::Wake => self.check_wake(event, &conversation),
            EventKind::Write if event.path.is_none() => {
                Err(Error::Denied("a `write` needs a `path`".to_owned()))
            }
            EventKind::Call | EventKind::Result if event.tool.is_none() => {
                Err(Error::Denied("a `call` needs a `tool`".to_owned()))
            }
            _ => self.gate(event, &conversation),
        }
    }

    /// For a harness that assembles its own prompt.
    fn check_wake(&self, event: &Event, conversation: &Conversation) -> Result<Verdict> {
        let mut inventory = None;
        if event.path.is_none() {
            if event.resumed
                && event.text.is_empty()
                && let Some(verdict) =
                    self.with_gate(event, conversation, |gate| gate.repeated_wake())?
            {
                return Ok(verdict);
            }
            if self.confinement.is_some() {
                let baseline = self.state().baseline()?;
                let found =
                    Inventory::take_for_agent(self.workspace(), &baseline.config, &baseline);
                inventory = self.take_back(&baseline, &found)?.is_empty().then_some(found);
            }
        }
        let woken = match conversation.wake(|baseline| self.waking(event, baseline, &mut inventory))
        {
            Err(Error::Blocked(reasons)) => {
                return Ok(Verdict::new(Ruling::Deny, reasons.join("\n")));
            }
            woken => woken?,
        };
        let drifted = woken.concerns.iter().filter(|concern| concern.situation == Situation::Drift);
        let flagged = || woken.concerns.iter().filter(|concern| concern.action == Action::Withhold);
        let notices: Vec<String> = flagged()
            .map(|concern| wording::flagged_at(&concern.name, concern.lines))
            .chain(wording::drifted(drifted.map(|concern| concern.name.as_str()).collect()))
            .collect();
        let verdict = Verdict::allow(woken.warnings, notices);
        if let Some(inventory) = inventory {
            let is_unread = |name: &str| {
                inventory
                    .items
                    .iter()
                    .any(|item| item.name == name && item.loaded != Loaded::Always)
            };
            let exposure = flagged().find(|concern| !is_unread(&concern.name));
            let exposure = exposure
                .map(|concern| (concern.record.clone().unwrap_or_default(), concern.name.clone()));
            self.with_gate(event, conversation, |gate| {
                gate.note_wake(&inventory, exposure, &verdict)
            })?;
        }
        Ok(verdict)
    }

    fn waking(
        &self,
        event: &Event,
        baseline: &Baseline,
        inventory: &mut Option<Inventory>,
    ) -> Result<Waking> {
        let workspace = self.workspace();
        let given = (!event.text.is_empty() || event.text_name().is_some())
            .then(|| Document::decode(event.text.clone().into()));
        let Some(path) = &event.path else {
            let context = given
                .map(|text| Item::new("prompt".to_owned(), Kind::default(), Ok(Some(text.into()))));
            let files = inventory
                .get_or_insert_with(|| {
                    Inventory::take_for_agent(workspace, &baseline.config, baseline)
                })
                .items
                .clone();
            return Ok(Waking { files, context: context.into_iter().collect() });
        };
        Ok(Waking {
            files: vec![Item::for_prompt(workspace, baseline, path, given)?],
            context: Vec::new(),
        })
    }
}
