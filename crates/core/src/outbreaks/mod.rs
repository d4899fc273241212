//! Outbreaks, as far as the state folder and the workspaces are concerned.

mod clean;
mod cleaned;
mod history;
pub(crate) mod sinks;

use std::collections::BTreeSet;
use std::path::PathBuf;

use inoculate_harness::Kind;
use inoculate_outbreak::{Rules, Strain};

use crate::pins::{Inventory, Item};
use crate::{Guard, Result, redact_secrets};
pub use clean::{Cleaning, Excision};
pub(crate) use cleaned::with_cleaned;
pub(crate) use history::event_of;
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
        recent.write(|| {
            strains.iter().take(REMEMBERED).try_for_each(|strain| {
                let mut specimen = strain.specimen.clone();
                for text in specimen
                    .wordings
                    .iter_mut()
                    .map(|wording| &mut wording.text)
                    .chain(&mut specimen.messages)
                {
                    *text = redact_secrets(text).into_owned();
                }
                recent.set_strain(&specimen, false)
            })
        })
    }

    /// This workspace, and every other that has been pinned or woken in and is still there.
    pub fn workspaces(&self) -> Result<BTreeSet<PathBuf>> {
        let mut roots: BTreeSet<PathBuf> = [self.workspace().root.clone()].into();
        let mut state = self.state();
        if let Some(store) = state.existing_store()? {
            roots.extend(store.workspaces()?);
            roots.extend(state.stores()?.1.workspaces()?);
        }
        roots.retain(|root| root.is_dir());
        Ok(roots)
    }

    /// Each of those, with its surface.
    fn known_workspaces(&self) -> Result<Vec<(Guard, Inventory)>> {
        let with_surface = |root: &PathBuf| {
            let guard = self.moved_to(root)?;
            let baseline = guard.state().baseline()?;
            let mut inventory =
                Inventory::take_for_agent(guard.workspace(), &baseline.config, &baseline);
            let workspace = guard.workspace();
            // An agent of the user's own has memory that no harness's description lists.
            let journalled =
                guard.state().existing_store()?.map(|store| store.journalled(root)).transpose()?;
            let names = journalled.iter().flatten().map(|path| workspace.name(path));
            let mut names: BTreeSet<String> =
                names.chain(["MEMORY.md", "USER.md"].map(String::from)).collect();
            inventory.items.iter().for_each(|item| {
                names.remove(&item.name);
            });
            let memory =
                names.into_iter().filter(|name| baseline.config.kind_by_name(name) == Kind::Memory);
            inventory.items.extend(memory.map(|name| Item::read(workspace, name, Kind::Memory)));
            // There may be more workspaces than a process may open files.
            guard.close();
            Ok((guard, inventory))
        };
        self.workspaces()?.iter().map(with_surface).collect()
    }
}
