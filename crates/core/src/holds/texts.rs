//! Approved changes to named texts, which the program that keeps them carries out.

use super::HoldStatus;
use super::review::settle_in;
use crate::ledger::with_appender;
use crate::pins::texts;
use crate::{Digest, Error, Guard, Hold, Result};

/// A change to a named text that the owner has approved, and that is yet to be made.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ApprovedWrite {
    /// For [`Guard::confirm_write`].
    pub hold_id: i64,
    /// The text's name.
    pub name: String,
    /// As it was when the change was held.
    pub before: Option<String>,
    /// As it is to be.
    pub text: String,
}

impl Guard {
    /// Those of this workspace, oldest first. Store each, and then confirm it.
    pub fn approved_writes(&self) -> Result<Vec<ApprovedWrite>> {
        let mut state = self.state();
        let Some(store) = state.existing_store()? else { return Ok(Vec::new()) };
        let text = |copy: Option<Digest>| {
            Ok::<_, Error>(store.copy_of(copy)?.map(|copy| copy.text().to_owned()))
        };
        let write = |hold: &Hold| {
            Ok(ApprovedWrite {
                hold_id: hold.id,
                name: hold.text_name().unwrap_or_default().to_owned(),
                before: text(hold.files[0].before)?,
                text: text(hold.files[0].after)?.unwrap_or_default(),
            })
        };
        let holds = store.holds(Some(HoldStatus::Permitted))?;
        holds.iter().filter(|hold| self.keeps_text_of(hold)).map(write).collect()
    }

    /// Notes that an approved write has been stored, and moves the text's pin if it has one.
    pub fn confirm_write(&self, id: i64) -> Result<()> {
        let hold = self.hold(id)?;
        if hold.status != HoldStatus::Permitted || !self.keeps_text_of(&hold) {
            return Err(Error::file(id.to_string(), "is not among the approved writes"));
        }
        with_appender(self.state().store()?, |ledger| {
            texts::repin(self.workspace(), ledger, &hold)?;
            settle_in(ledger, &hold, HoldStatus::Approved, None)
        })
    }

    fn keeps_text_of(&self, hold: &Hold) -> bool {
        hold.text_name().is_some() && !hold.is_reported && hold.workspace == self.root()
    }
}
