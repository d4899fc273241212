//! Outbreaks, as far as the state folder and the workspaces are concerned.

mod clean;
mod history;
pub(crate) mod sinks;

use std::collections::BTreeSet;
use std::path::PathBuf;

use inoculate_outbreak::{Rules, Specimen, Strain};

use crate::pins::Inventory;
use crate::{Guard, Result, redact_secrets};
pub use clean::{Cleaning, Excision};
pub use sinks::{deliver_alerts_with, post_alert};

/// `clean` can name this many of the strains in one report.
const REMEMBERED: usize = 200;

impl Guard {
    /// The thresholds and forwarders that are in force.
    pub fn alert_rules(&self) -> Rules {
        self.config().alert_rules()
    }

    /// Keeps strains' wordings for a week, so that [`Guard::plan_cleaning`] knows their names.
    pub fn remember(&self, strains: &[Strain]) -> Result<()> {
        if strains.is_empty() {
            return Ok(());
        }
        let mut state = self.state();
        let (store, recent) = state.stores()?;
        store.map_err(crate::Error::Damaged)?;
        let redacted =
            |texts: &[String]| texts.iter().map(|text| redact_secrets(text).into_owned()).collect();
        recent.write(|| {
            strains.iter().take(REMEMBERED).try_for_each(|Strain { specimen, .. }| {
                let (wordings, messages) =
                    (redacted(&specimen.wordings), redacted(&specimen.messages));
                recent.set_strain(
                    &Specimen { name: specimen.name.clone(), wordings, messages },
                    false,
                )
            })
        })
    }

    /// This one, and every other that has been pinned or woken in, with its surface.
    fn known_workspaces(&self) -> Result<Vec<(Guard, Inventory)>> {
        let mut roots: BTreeSet<PathBuf> = [self.workspace().root.clone()].into();
        let mut state = self.state();
        if let Some(store) = state.existing_store()? {
            roots.extend(store.workspaces()?);
            roots.extend(state.stores()?.1.workspaces()?);
        }
        drop(state);
        let with_surface = |root: &PathBuf| {
            let guard = self.moved_to(root)?;
            let baseline = guard.state().baseline()?;
            let inventory =
                Inventory::take_for_agent(guard.workspace(), &baseline.config, &baseline);
            // There may be more workspaces than a process may open files.
            guard.state().close();
            Ok((guard, inventory))
        };
        roots.iter().filter(|root| root.is_dir()).map(with_surface).collect()
    }
}
