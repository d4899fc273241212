//! `verify`: the whole workspace against its pins.

use super::{Baseline, Basis, Drift, Inventory, Item, Loss, memory};
use crate::store::Store;
use crate::{Guard, Result, Trouble};

/// The result of [`Guard::verify`].
#[derive(Clone, Debug)]
pub struct Verification {
    /// What the files were compared with.
    pub basis: Basis,
    /// How many match their pins.
    pub matching: usize,
    /// A fault in the lockfile comes first.
    pub drift: Vec<Drift>,
    /// Alerts, which do not fail the verification.
    pub losses: Vec<Loss>,
    /// What could not be checked.
    pub troubles: Vec<Trouble>,
}

impl Verification {
    /// There are pins, and nothing has drifted from them.
    pub fn passed(&self) -> bool {
        self.basis != Basis::NeverPinned && self.drift.is_empty()
    }
}

impl Guard {
    /// Compares the surface with the pins. Where the workspace is pinned, also journals memory.
    pub fn verify(&self) -> Result<Verification> {
        let mut state = self.state();
        let baseline = state.baseline()?;
        let inventory = Inventory::take(self.workspace(), &baseline.config, &baseline);
        self.verify_inventory(state.existing_store()?, &baseline, &inventory)
    }

    pub(super) fn verify_inventory(
        &self,
        store: Option<&Store>,
        baseline: &Baseline,
        inventory: &Inventory,
    ) -> Result<Verification> {
        let (workspace, mut losses) = (self.workspace(), Vec::new());
        if let Some(store) = store.filter(|_| baseline.basis == Basis::Approved) {
            let notes: Vec<&Item> =
                inventory.items.iter().filter(|item| baseline.is_memory(item)).collect();
            memory::journal(workspace, store, None, &notes)?;
            for item in notes {
                let before = store.before_loss(&workspace.path(&item.name))?;
                losses.extend(before.map(|before| Loss { path: item.name.clone(), before }));
            }
        }
        Ok(Verification {
            basis: baseline.basis,
            matching: inventory.items.iter().filter(|item| baseline.matches_pin(item)).count(),
            drift: baseline.compare(workspace, &inventory.items),
            losses,
            troubles: inventory.troubles.clone(),
        })
    }
}
