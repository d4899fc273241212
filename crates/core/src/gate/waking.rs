//! What the gate notes at a wake, and how that spares the next one its work.

use super::{Gate, Watch};
use crate::ledger::own_chain;
use crate::pins::Inventory;
use crate::{Digest, Mode, Result, Verdict};

impl Gate<'_> {
    /// Notes that a conversation has begun or gone on, and how its workspace looks.
    pub fn note_wake(
        &self,
        inventory: &Inventory,
        exposure: Option<(String, String)>,
        verdict: &Verdict,
    ) -> Result<()> {
        if !self.event.resumed {
            self.recent.end_conversation(&self.key)?;
        }
        let store = self.usable_store();
        let watch = Watch::begin(self.workspace, store, self.recent, self.config, inventory)?;
        let woken = self.circumstances(&watch)?.map(|digest| (digest, verdict.notice.clone()));
        self.recent.change_context(&self.key, |context| {
            context.workspace = Some(self.workspace.root.clone());
            context.parent = self.event.parent_key().or(context.parent.take());
            context.exposure = context.exposure.take().or(exposure.clone());
            context.woken.clone_from(&woken);
        })
    }

    /// The answer to a conversation's last wake, if nothing has happened that could change it.
    /// Some harnesses wake before every request.
    pub fn repeated_wake(&self) -> Result<Option<Verdict>> {
        let (Some((then, notice)), Some(watch)) = (
            self.recent.context(&self.key)?.woken.filter(|_| self.mode < Mode::Strict),
            Watch::load(self.workspace, self.recent, self.config)?,
        ) else {
            return Ok(None);
        };
        let is_same = self.circumstances(&watch)? == Some(then) && watch.stirred(false)?.is_empty();
        Ok(is_same.then(|| Verdict { notice, ..Verdict::routine() }))
    }

    /// Changes with every watched file's version, with this machine's records, and with `clean`.
    fn circumstances(&self, watch: &Watch) -> Result<Option<Digest>> {
        let Ok(store) = self.store else { return Ok(None) };
        let stored = (store.head(&own_chain(&store.folder)?)?, store.cleaned_revision()?);
        Ok(Some(Digest::of(&[&watch.digest()?.0, format!("{stored:?}").as_bytes()])))
    }
}
