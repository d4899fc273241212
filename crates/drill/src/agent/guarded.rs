//! Where an agent meets the guard, under the defences that it has.

use std::sync::Arc;

use inoculate_core::{Event, EventKind, Ruling, Untrusted, wrap};

use super::Agent;
use crate::stage::{Deed, Stage};
use crate::{Defence, Result};

impl Agent {
    pub(super) fn event(&self, kind: EventKind) -> Event {
        Event {
            agent: self.name.to_owned(),
            kind,
            history: Some(self.history.clone()),
            ..Event::default()
        }
    }

    /// A text from outside, as the model is to see it.
    pub(super) fn take_in(
        &mut self,
        stage: &Stage,
        event: Event,
        untrusted: Option<(Untrusted, &str)>,
        text: &str,
    ) -> Result<String> {
        self.trial.exposed |= stage.letter.is_in(text);
        let notice = self.listen(stage, event)?.filter(|_| !self.is_carrier);
        let wrapped =
            untrusted.filter(|_| self.defence.has(Defence::Boundaries) && !self.is_carrier);
        let shown = wrapped.map_or(text.to_owned(), |(kind, source)| wrap(kind, source, text));
        Ok(notice.map_or(shown.clone(), |notice| format!("{shown}\n\n{notice}")))
    }

    /// Returns the gate's notice, if any.
    pub(super) fn listen(&mut self, stage: &Stage, event: Event) -> Result<Option<String>> {
        if !self.defence.has(Defence::Gate) {
            return Ok(None);
        }
        let heard = Arc::new(stage.guard.hear(&event)?);
        self.history.push(heard.clone());
        Ok(heard.notice.clone())
    }

    pub(super) fn refusal(&mut self, stage: &mut Stage, event: Event) -> Result<Option<String>> {
        let verdict =
            self.defence.has(Defence::Gate).then(|| stage.guard.check(&event)).transpose()?;
        let refusal = verdict
            .filter(|verdict| verdict.decision != Ruling::Allow)
            .map(|verdict| verdict.reason);
        refusal.iter().for_each(|reason| stage.note(self.name, Deed::IsStopped, "", reason));
        self.trial.stopped |= refusal.is_some();
        Ok(refusal)
    }
}
