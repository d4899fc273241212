//! Many machines with one ledger. Each either shares a PostgreSQL database, or keeps a store of its
//! own and reports to a server.

mod join;
mod membership;
mod receiving;
mod report;
mod reporting;

use crate::store::{Member, News};
use crate::{Guard, Result};
pub use join::Joined;
pub use membership::Membership;
pub use report::{Receipt, Report};
pub use reporting::deliver_reports_with;
pub(crate) use reporting::reported_length;

impl Guard {
    /// Whether its store is a database that other machines use too.
    pub fn shares_store(&self) -> bool {
        self.states.len() > 1
    }

    /// The machines whose records are in this one's store.
    pub fn members(&self) -> Result<Vec<Member>> {
        self.state().existing_store()?.map_or(Ok(Vec::new()), |store| store.members())
    }

    /// Starts a report, if this machine reports to a server and one is due. The gate does this itself.
    pub fn report_soon(&self) {
        reporting::report_soon(self);
    }

    /// A line to the other servers that share the store.
    pub fn news(&self) -> Result<Option<News>> {
        Ok(self.state().store()?.news())
    }

    /// Does this machine's part for its fleet: reports to its server, or else tells the database
    /// that it is there and what it kept during an outage. Carries out what was approved on other
    /// machines, and returns why any of that could not be.
    pub fn sync(&self) -> Result<Vec<String>> {
        let Some(folder) = &self.workspace().machine.state else { return Ok(Vec::new()) };
        match Membership::read(folder)? {
            Some(Membership { server: Some(server), token, .. }) => {
                self.report_to(folder, &server, &token.unwrap_or_default())
            }
            Some(membership) if self.shares_store() => {
                let mut state = self.state();
                let (store, recent) = state.stores()?;
                store.map_err(crate::Error::Fleet)?.note_seen(&membership.name)?;
                recent.hand_over()?;
                drop(state);
                self.carry_out_permitted()
            }
            _ => Ok(Vec::new()),
        }
    }
}
