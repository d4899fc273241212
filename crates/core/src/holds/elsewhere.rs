//! Holds that the owner approved on another machine, which only this one can carry out.

use super::review::settle;
use crate::{Error, Guard, Hold, HoldStatus, Result};

impl Guard {
    /// The machine where it was approved has asked for a reason, if one was needed.
    pub(crate) fn grant(&self, hold: &Hold) -> Result<()> {
        if !matches!(hold.status, HoldStatus::Waiting | HoldStatus::Rejected) {
            return Ok(());
        }
        settle(self.state().store()?, hold, HoldStatus::Permitted, None)?;
        self.remove_parked(hold);
        Ok(())
    }

    /// One whose file has changed since goes back to waiting. Returns why, for each of those.
    pub(crate) fn carry_out_permitted(&self) -> Result<Vec<String>> {
        let (holds, mut failures) =
            (self.state().store()?.holds(Some(HoldStatus::Permitted))?, Vec::new());
        for hold in holds.iter().filter(|hold| hold.is_within_reach()) {
            match self.approve(hold.id, None) {
                // Another process may have been first.
                Err(error @ Error::File { .. }) if self.hold(hold.id)?.status == hold.status => {
                    settle(self.state().store()?, hold, HoldStatus::Waiting, None)?;
                    failures.push(format!("hold {} waits again, because {error}", hold.id));
                }
                Ok(_) | Err(Error::File { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(failures)
    }
}
