//! `pin`: the owner approves files as they are now.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use inoculate_detect::Document;
use inoculate_harness::{Kind, Loaded};

use super::compare::local_only;
use super::lockfile::{self, Pins};
use super::{Baseline, Basis, Change, Inventory, Item, Loss, memory, unapproved};
use crate::config;
use crate::gate::Watch;
use crate::ledger::{Appender, Decision, Provenance, with_appender};
use crate::store::{Cause, Store};
use crate::workspace::Workspace;
use crate::{Digest, Error, Finding, Guard, Result, Trouble};

/// What [`Guard::pin`] is to approve.
#[derive(Clone, Debug, Default)]
pub struct PinOptions {
    /// Files, on the surface or not, and folders. None means the whole surface.
    pub paths: Vec<PathBuf>,
    /// Why files with `high` findings are to be approved all the same.
    pub force: Option<String>,
    /// Drops the pins of `paths`, for files that no harness loads any more.
    pub forget: bool,
}

/// The result of [`Guard::pin`].
#[derive(Clone, Debug, Default)]
pub struct Pinned {
    /// The files whose pins were added, replaced or removed.
    pub changes: Vec<(String, Change)>,
    /// How many files are pinned now.
    pub files: usize,
    /// How many memory files were journalled.
    pub journalled: usize,
    /// Findings whose files were left as they were.
    pub refused: Vec<Finding>,
    /// Memory that had lost most of its text, which is now accepted.
    pub losses: Vec<Loss>,
    /// What could not be read, and so was left too.
    pub troubles: Vec<Trouble>,
}

/// A file to approve, and the reason for doing so despite a finding.
type Approval<'a> = (&'a Item, Option<&'a str>);

/// A change that the owner has said yes to.
#[derive(Clone, Debug)]
pub struct Repin {
    /// With links resolved.
    pub path: PathBuf,
    pub before: Option<Digest>,
    pub after: Option<Digest>,
}

impl Guard {
    /// Approves files as they are now: keeps their bytes, records it, and writes the lockfile.
    pub fn pin(&self, options: &PinOptions) -> Result<Pinned> {
        let workspace = self.workspace();
        let named: Vec<PathBuf> = options.paths.iter().map(|path| workspace.path(path)).collect();
        self.pin_chosen(options, &named, &|baseline, item| {
            // A first approval takes in the config, and what an inherited lockfile already lists.
            let is_first = baseline.basis != Basis::Approved;
            named.is_empty()
                || named.iter().any(|path| workspace.root.join(&item.name).starts_with(path))
                || (is_first && (item.name == config::FILE_NAME || baseline.matches_pin(item)))
        })
    }

    /// The pin that a command was stopped before moving, if the file is `now` just what `edit`
    /// makes of its approved copy.
    pub(crate) fn unmoved_pin(
        &self,
        name: &str,
        now: &Document,
        edit: impl FnOnce(Option<&Document>) -> Option<Document>,
    ) -> Result<Option<Repin>> {
        let (path, mut state) = (self.workspace().path(name), self.state());
        let Some(store) = state.existing_store()? else { return Ok(None) };
        let approved = store.approved(&path, None)?;
        let before = approved.as_ref().and_then(|version| version.digest);
        let after = Some(Digest::of_document(now));
        if before == after {
            return Ok(None);
        }
        let copy = approved.map(|version| store.copy(&version)).transpose()?.flatten();
        let is_unmoved = edit(copy.as_ref()).as_ref().map(Digest::of_document) == after;
        Ok(is_unmoved.then_some(Repin { path, before, after }))
    }

    /// Moves the pins of files that were as pinned before a change, and are as shown after it.
    /// Returns how many.
    pub(crate) fn repin(&self, changes: &[Repin], force: Option<&str>) -> Result<usize> {
        let is_settled =
            |baseline: Baseline| baseline.basis == Basis::Approved && baseline.fault.is_none();
        if changes.is_empty() || !is_settled(self.state().baseline()?) {
            return Ok(0);
        }
        let options = PinOptions { force: force.map(str::to_owned), ..PinOptions::default() };
        let pinned = self.pin_chosen(&options, &[], &|baseline, item| {
            let path = self.workspace().root.join(&item.name);
            let is_shown = |change: &Repin| {
                (change.before, change.after) == (baseline.pin_of(&item.name), item.digest)
                    && (path == change.path
                        || dunce::canonicalize(&path).is_ok_and(|real| real == change.path))
            };
            changes.iter().any(is_shown) && !baseline.is_memory(item)
        });
        Ok(pinned?.changes.len())
    }

    fn pin_chosen(
        &self,
        options: &PinOptions,
        named: &[PathBuf],
        chooses: &dyn Fn(&Baseline, &Item) -> bool,
    ) -> Result<Pinned> {
        let (workspace, mut state) = (self.workspace(), self.state());
        let _alone = crate::store::lock(&state.store()?.folder, "pin")?;
        let old_lock = workspace.read(lockfile::FILE_NAME).unwrap_or_default();
        let baseline = state.baseline()?;
        if let Some(fault) = &baseline.fault
            && old_lock.as_ref().is_some_and(|lock| lockfile::is_from_later_release(lock.text()))
        {
            return Err(Error::file(&fault.path, &fault.change));
        }
        let config = match chooses(&baseline, &Item::of_config(&baseline)) {
            true => baseline.parse_config_file().map_err(|why| {
                Error::file(config::FILE_NAME, format!("{why}; nothing was pinned"))
            })?,
            false => baseline.config.clone(),
        };
        let mut inventory = Inventory::take(workspace, &config, &baseline);
        add_named(workspace, &config, named, &mut inventory.items)?;
        let mut items: Vec<Item> =
            inventory.items.iter().filter(|item| chooses(&baseline, item)).cloned().collect();
        if options.forget {
            if named.is_empty() || baseline.basis != Basis::Approved {
                return Err(Error::file(
                    &workspace.root,
                    "name the files to forget, after pinning on this machine",
                ));
            }
            items =
                items.into_iter().map(|item| Item::new(item.name, item.kind, Ok(None))).collect();
            inventory.items.retain(|item| !chooses(&baseline, item));
        }

        let (store, recent) = state.stores()?;
        let store = store.map_err(Error::Damaged)?;
        let notes: Vec<&Item> =
            items.iter().filter(|item| baseline.is_memory(item) && !options.forget).collect();
        let losses = memory::journal(workspace, store, None, &notes)?;
        let troubles = [&inventory.troubles[..], &inventory.notes].concat();
        let mut pinned = Pinned { troubles, losses, ..Pinned::default() };
        let force = options.force.as_deref().filter(|reason| !reason.trim().is_empty());
        let approvals = screen(workspace, store, &baseline, &items, force, &mut pinned)?;
        let (lock, local) = new_pins(workspace, &baseline, &approvals, &mut pinned);
        with_appender(store, |ledger| {
            approvals
                .iter()
                .try_for_each(|(item, force)| approve(workspace, ledger, item, *force))?;
            // So that `restore` can tell the files that were passed over from those that came later.
            for item in inventory
                .items
                .iter()
                .filter(|item| item.digest.is_some() && !baseline.is_memory(item))
            {
                store.keep_version(
                    &workspace.root.join(&item.name),
                    Cause::Seen,
                    item.document(),
                )?;
            }
            approve(workspace, ledger, &lock, None)?;
            store.set_local_pins(&workspace.root, &local)
        })?;
        // A crash before this leaves the old lockfile, which was approved in its time.
        if old_lock.as_ref().map(Digest::of_document) != lock.digest {
            let bytes = lock.document().map(Document::bytes);
            workspace.replace(&lock.name, bytes).map_err(|error| Error::file(&lock.name, error))?;
        }
        Watch::begin(workspace, Some(store), recent, &config, &inventory)?;
        Ok(pinned)
    }
}

/// Adds the files that were named, and are not on the surface.
fn add_named(
    workspace: &Workspace,
    config: &config::Config,
    named: &[PathBuf],
    items: &mut Vec<Item>,
) -> Result<()> {
    for path in named {
        if !items.iter().any(|item| workspace.root.join(&item.name).starts_with(path)) {
            let name = workspace.name(path);
            let item = Item::read(workspace, name.clone(), config.kind_by_name(&name));
            if item.is_absent() || name == lockfile::FILE_NAME {
                return Err(Error::file(
                    name,
                    "is neither a pinned file nor one that can be pinned; check the path, as no pin changed",
                ));
            }
            items.push(item);
        }
    }
    Ok(())
}

/// Sets aside the items that cannot be read or have `high` findings.
fn screen<'a>(
    workspace: &Workspace,
    store: &Store,
    baseline: &Baseline,
    items: &'a [Item],
    force: Option<&'a str>,
    pinned: &mut Pinned,
) -> Result<Vec<Approval<'a>>> {
    let mut approvals = Vec::new();
    for item in items {
        let is_nameable = !item.name.contains(char::REPLACEMENT_CHARACTER);
        if let Some(why) = item
            .content
            .as_ref()
            .err()
            .map(String::as_str)
            .or((!is_nameable).then_some("has a name that is not valid Unicode; rename it"))
        {
            pinned.troubles.push(Trouble {
                path: item.name.clone(),
                message: why.to_owned(),
                is_error: true,
            });
            continue;
        }
        // Only a config that was approved earlier can accept a finding.
        let findings = unapproved::findings(workspace, Some(store), baseline, item)?;
        match force {
            _ if findings.is_empty() => approvals.push((item, None)),
            Some(_) => approvals.push((item, force)),
            None => pinned.refused.extend(findings),
        }
    }
    Ok(approvals)
}

/// The new lockfile, and the pins that stay on this machine.
fn new_pins(
    workspace: &Workspace,
    baseline: &Baseline,
    approvals: &[Approval],
    pinned: &mut Pinned,
) -> (Item, BTreeMap<String, Option<Digest>>) {
    let mut pins: BTreeMap<String, Option<Digest>> = baseline.local.clone();
    pins.extend(baseline.locked.iter().map(|(name, pin)| (name.clone(), Some(*pin))));
    if baseline.basis != Basis::Approved {
        pins.retain(|name, _| pinned.refused.iter().all(|finding| finding.path != *name));
    }
    for (item, _) in approvals {
        let is_memory = item.kind == Kind::Memory;
        let pin = item.digest.filter(|_| !is_memory);
        let change = match (pins.remove(&item.name).flatten(), pin) {
            (None, Some(_)) => Some(Change::New),
            (Some(_), None) => Some(Change::Missing),
            (old, new) => (old != new).then_some(Change::Changed),
        };
        pinned.changes.extend(change.map(|change| (item.name.clone(), change)));
        pinned.journalled += usize::from(is_memory && !item.is_absent());
        let is_watched = is_memory
            && !item.is_absent()
            && (item.loaded == Loaded::Always || Path::new(&item.name).ends_with("MEMORY.md"));
        if pin.is_some() || is_watched {
            pins.insert(item.name.clone(), pin);
        }
    }
    pinned.changes.sort_by(|one, other| one.1.cmp(&other.1));
    pinned.files = pins.values().flatten().count();
    let local: HashSet<String> = local_only(workspace, pins.keys().map(String::as_str));
    let shared = pins.extract_if(.., |name, pin| pin.is_some() && !local.contains(name));
    let shared: Pins = shared.filter_map(|(name, pin)| Some((name, pin?))).collect();
    let lock = Document::from(lockfile::write(shared));
    (Item::new(lockfile::FILE_NAME.to_owned(), Kind::Settings, Ok(Some(lock.into()))), pins)
}

/// Does nothing for a version that is already the last one approved.
pub(super) fn approve(
    workspace: &Workspace,
    ledger: &mut Appender,
    item: &Item,
    force: Option<&str>,
) -> Result<()> {
    let (store, path) = (ledger.store, workspace.path(&item.name));
    let causes = store.settle(&workspace.root, &item.name)?;
    let is_memory = item.kind == Kind::Memory;
    let last = if is_memory { store.latest(&path)? } else { store.approved(&path, None)? };
    let is_current = match &last {
        Some(last) => last.cause == Cause::Approved && last.digest == item.digest,
        None => item.is_absent(),
    };
    if is_current && causes.is_empty() {
        return Ok(());
    }
    let reason = match force {
        Some(reason) => format!("{} was approved despite a high finding: {reason}", item.name),
        None if item.is_absent() => format!("{} is no longer pinned", item.name),
        None => format!("{} was approved", item.name),
    };
    let decision = Decision {
        kind: "pin".into(),
        outcome: if force.is_some() { "forced" } else { "done" }.into(),
        reason,
        workspace: Some(workspace.root.display().to_string()),
        provenance: Provenance { source: item.name.clone(), content_hash: item.digest, causes },
        ..Decision::default()
    };
    // Daily notes make no noise in the ledger either.
    let is_routine = is_memory && force.is_none();
    let record = if is_routine { None } else { Some(ledger.append(decision)?) };
    store.add_version(&path, Cause::Approved, item.document(), record.as_deref()).map(drop)
}
