//! Texts that a program keeps itself, as in database rows. They go by name, and are memory unless
//! they are pinned. A text's pin is its last approved version, and is in no lockfile.

use inoculate_detect::Document;
use inoculate_harness::Kind;

use super::approve::approve;
use super::{Baseline, Item, unapproved};
use crate::ledger::{Appender, with_appender};
use crate::store::Store;
use crate::workspace::{TEXT_SCHEME, Workspace, is_text};
use crate::{Digest, Error, Guard, Hold, Result};

impl Guard {
    /// Approves a named text as given, or with `None` drops its pin. One with a `high` finding
    /// needs `force`, a reason.
    pub fn pin_text(&self, name: &str, text: Option<&str>, force: Option<&str>) -> Result<()> {
        let (workspace, mut state) = (self.workspace(), self.state());
        let item = item(full_name(name), text.map(|text| Document::decode(text.into())));
        let (baseline, store) = (state.baseline()?, state.store()?);
        let is_flagged =
            !unapproved::findings(workspace, Some(store), &baseline, &item)?.is_empty();
        let force = force.filter(|reason| is_flagged && !reason.trim().is_empty());
        if is_flagged && force.is_none() {
            let why =
                "has a high finding, and was not pinned; to approve it, give a reason as `force`";
            return Err(Error::file(&item.name, why));
        }
        with_appender(store, |ledger| approve(workspace, ledger, &item, force))
    }

    /// A named text as it was last pinned, for putting it back.
    pub fn pinned_text(&self, name: &str) -> Result<Option<String>> {
        let (path, mut state) = (self.workspace().path(full_name(name)), self.state());
        let copy = state.existing_store()?.map(|store| store.approved_copy(&path, None));
        Ok(copy.transpose()?.flatten().map(|copy| copy.text().to_owned()))
    }
}

impl Baseline {
    /// Takes in the pins of the named texts among `items`.
    pub fn add_texts(
        &mut self,
        workspace: &Workspace,
        store: &Store,
        items: &[Item],
    ) -> Result<()> {
        for item in items.iter().filter(|item| is_text(&item.name)) {
            self.local.insert(item.name.clone(), pin_of(workspace, store, &item.name)?);
        }
        Ok(())
    }
}

/// As events, the config and the ledger spell it.
pub fn full_name(name: &str) -> String {
    format!("{TEXT_SCHEME}{}", name.trim_prefix(TEXT_SCHEME))
}

pub fn pin_of(workspace: &Workspace, store: &Store, name: &str) -> Result<Option<Digest>> {
    Ok(store.approved(&workspace.path(name), None)?.and_then(|version| version.digest))
}

/// Moves the pins of the named texts that an approved hold changes.
pub fn repin(workspace: &Workspace, ledger: &mut Appender, hold: &Hold) -> Result<()> {
    for file in &hold.files {
        let name = workspace.name(&file.path);
        if is_text(&name) && pin_of(workspace, ledger.store, &name)?.is_some() {
            let item = item(name, ledger.store.copy_of(file.after)?);
            approve(workspace, ledger, &item, None)?;
        }
    }
    Ok(())
}

fn item(name: String, document: Option<Document>) -> Item {
    Item::new(name, Kind::Instructions, Ok(document.map(Into::into)))
}
