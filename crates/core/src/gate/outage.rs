//! The check after a call, when the copies to compare with are out of reach.

use inoculate_detect::Severity;
use inoculate_harness::Kind;

use super::call::Call;
use super::watch::Watch;
use super::{Gate, stamp};
use crate::pins::Item;
use crate::store::{self, Seen};
use crate::{Digest, Result};

impl Gate<'_> {
    /// Notes that the call went unchecked. Returns the files that it may have put a replicator in.
    pub(super) fn put_off_check(&self, begun: Option<&store::Begun>) -> Result<Vec<String>> {
        let Some(begun) = begun else { return Ok(Vec::new()) };
        if self.recent.call(self.unchecked_key())?.is_none() {
            self.recent.set_call(
                self.unchecked_key(),
                &store::Begun { started: begun.started, ..store::Begun::default() },
            )?;
        }
        let changed = changed_since(&self.watch()?, begun)?;
        let items = changed.iter().map(|seen| {
            Item::read(self.workspace, self.workspace.name(&seen.path), Kind::default())
        });
        let is_flagged = |item: &Item| {
            item.document().is_some_and(|now| {
                self.added_replicator(None, now.text(), Severity::Medium).is_some()
            })
        };
        Ok(items.filter(is_flagged).map(|item| item.name).collect())
    }

    /// Once the store is back, puts back what such calls did. Only a replicator is, since the
    /// owner may have been editing meanwhile.
    pub(super) fn make_up_check(&self, watch: &Watch, call: &Call) -> Result<()> {
        let Some(begun) = self.recent.call(self.unchecked_key())?.filter(|_| self.store.is_ok())
        else {
            return Ok(());
        };
        let earlier = Call {
            effects: Vec::new(),
            text: "a call made while the store was out of reach".to_owned(),
            tool: String::new(),
            ..*call
        };
        for seen in changed_since(watch, &begun)? {
            let is_flagged = |file: &super::plan::Planned| self.replicator_added_to(file).is_some();
            if let Some(file) = self.change_of(&seen)?.filter(is_flagged) {
                self.judge_change(&earlier, &begun, file)?;
            }
        }
        self.recent.remove_call(self.unchecked_key())
    }

    fn unchecked_key(&self) -> Digest {
        Digest::of(&[b"unchecked ", self.workspace.root.as_os_str().as_encoded_bytes()])
    }
}

fn changed_since(watch: &Watch, begun: &store::Begun) -> Result<Vec<Seen>> {
    let mut stirred = watch.stirred(false)?;
    stirred.retain(|seen| !stamp::is_older(&seen.path, begun.started));
    Ok(stirred)
}
