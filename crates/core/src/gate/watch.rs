//! The surface as it was last seen, so that one call need not discover it again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use inoculate_harness::{Kind, Loaded, Slot, read_file, walk};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::paths::{self, ignores_case, is_built};
use super::stamp::stamp;
use super::text::has_replicator;
use crate::config::{self, Config};
use crate::pins::{Inventory, Item, lockfile};
use crate::store::{Cause, Recent, Seen, Store};
use crate::workspace::Workspace;
use crate::{Digest, Result};

/// How far into a new folder the check after a call looks.
const NEW_FOLDER_DEPTH: usize = 4;

pub type Role = (Kind, Loaded);

#[derive(Serialize, Deserialize)]
struct Slots {
    ignores_case: bool,
    slots: Vec<Slot>,
}

pub struct Watch<'a> {
    workspace: &'a Workspace,
    recent: &'a Recent,
    config: &'a Config,
    slots: Slots,
}

impl<'a> Watch<'a> {
    /// `None` if the workspace has not been seen.
    pub fn load(
        workspace: &'a Workspace,
        recent: &'a Recent,
        config: &'a Config,
    ) -> Result<Option<Self>> {
        Ok(recent.slots(&workspace.root)?.map(|slots| Self { workspace, recent, config, slots }))
    }

    /// Starts again from an inventory, keeping each file's bytes so that it can be put back.
    pub fn begin(
        workspace: &'a Workspace,
        store: Option<&Store>,
        recent: &'a Recent,
        config: &'a Config,
        inventory: &Inventory,
    ) -> Result<Self> {
        let ignores_case = ignores_case(&workspace.root);
        let mut slots = inventory.slots.clone();
        for slot in slots.iter_mut().filter(|_| ignores_case) {
            (slot.folder, slot.glob) =
                (slot.folder.to_string_lossy().to_lowercase().into(), slot.glob.to_lowercase());
        }
        let watch = Self { workspace, recent, config, slots: Slots { ignores_case, slots } };

        let lock = Item::read(workspace, lockfile::FILE_NAME.to_owned(), Kind::Settings);
        let (mut files, mut folders) = (Vec::new(), BTreeSet::from([workspace.root.clone()]));
        let mut keep = || {
            for item in inventory.items.iter().chain([&lock]).filter(|item| item.content.is_ok()) {
                let path = workspace.root.join(&item.name);
                let version = store
                    .filter(|_| !item.is_absent())
                    .map(|store| store.keep_version(&path, Cause::Seen, item.document()))
                    .transpose()?;
                let role = Some((item.kind, item.loaded));
                if path.is_symlink() {
                    let target = paths::real(&path);
                    let version = store
                        .map(|store| store.keep_version(&target, Cause::Seen, item.document()))
                        .transpose()?;
                    files.push(Seen {
                        stamp: stamp(&target, inventory.taken),
                        path: target,
                        role,
                        version,
                    });
                }
                folders.extend(
                    path.ancestors()
                        .skip(1)
                        .take_while(|folder| folder.starts_with(&workspace.root))
                        .map(Path::to_owned),
                );
                files.push(Seen { stamp: stamp(&path, inventory.taken), path, role, version });
            }
            Ok(())
        };
        match store {
            Some(store) => store.write(keep)?,
            None => keep()?,
        }
        folders.extend(
            entries(&workspace.root).filter(|path| path.is_dir() && !path.ends_with(".git")),
        );
        // Other slots are watched as the files or folders that they name.
        let named = inventory.slots.iter().filter(|slot| slot.folder.is_absolute());
        let (literal, wild): (Vec<&Slot>, Vec<&Slot>) =
            named.partition(|slot| slot.glob.is_empty());
        folders.extend(wild.iter().map(|slot| slot.folder.clone()));
        folders.extend(literal.iter().filter_map(|slot| Some(slot.folder.parent()?.to_owned())));
        let folders = folders.into_iter().map(|path| seen_folder(path, inventory.taken));
        recent.write(|| {
            recent.begin_watch(&workspace.root, &watch.slots)?;
            folders.chain(files).try_for_each(|seen| watch.remember(&seen))
        })?;
        Ok(watch)
    }

    pub fn remember(&self, seen: &Seen) -> Result<()> {
        self.recent.set_seen(&self.workspace.root, &self.key(&seen.path), seen)
    }

    pub fn is_inside(&self, path: &Path) -> bool {
        path.starts_with(&self.workspace.root)
    }

    fn key(&self, path: &Path) -> String {
        let key = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if self.slots.ignores_case { key.to_lowercase() } else { key }
    }

    /// The files that were seen at this path or below it.
    pub fn files_at(&self, path: &Path) -> Result<Vec<Seen>> {
        let mut seen = self.recent.seen_at(&self.workspace.root, &self.key(path))?;
        seen.retain(|seen| seen.role.is_some());
        Ok(seen)
    }

    /// Those that moving or removing the path would take along.
    pub fn files_under(&self, path: &Path) -> Result<Vec<Seen>> {
        let is_built = |seen: &Seen| {
            seen.role.is_some_and(|(_, loaded)| is_built(self.workspace, &seen.path, loaded))
        };
        let mut seen = self.files_at(path)?;
        seen.retain(|seen| seen.path == path || !is_built(seen));
        Ok(seen)
    }

    /// What a file at this path is or would be, and which of its spellings the surface knows.
    pub fn role_of(&self, path: &Path) -> Result<Option<(Role, PathBuf)>> {
        for path in paths::spellings(path) {
            let key = self.key(&path);
            let seen = if path.is_dir() { Vec::new() } else { self.files_at(&path)? };
            let seen = seen
                .into_iter()
                .find(|seen| self.key(&seen.path) == key)
                .and_then(|seen| seen.role);
            if let Some(role) = seen.or_else(|| self.slot_role(&path)) {
                return Ok(Some((role, path)));
            }
        }
        Ok(None)
    }

    fn slot_role(&self, path: &Path) -> Option<Role> {
        let (key, name) = (self.key(path), self.workspace.name(path));
        let fitting = self.slots.slots.iter().filter(|slot| slot.fits(Path::new(&key)));
        let role = fitting
            .map(|slot| (slot.kind, slot.loaded))
            .reduce(|one, other| (one.0.max(other.0), one.1.min(other.1)));
        let by_name = || match Kind::by_name(Path::new(&name)) {
            _ if [config::FILE_NAME, lockfile::FILE_NAME]
                .iter()
                .any(|ours| path.ends_with(ours)) =>
            {
                Some((Kind::Settings, Loaded::Always))
            }
            Kind::Memory if name.ends_with(".md") => Some((
                Kind::Memory,
                if name.starts_with("memory/") { Loaded::OnDemand } else { Loaded::Always },
            )),
            _ => None,
        };
        role.or_else(by_name)
            .map(|(kind, loaded)| (self.config.kind_of(&name).unwrap_or(kind), loaded))
    }

    /// Whether a folder that is put at this path could bring instructions or settings with it.
    pub fn has_slots_in(&self, folder: &Path) -> bool {
        let key = PathBuf::from(self.key(folder));
        let mut slots = self
            .slots
            .slots
            .iter()
            .filter(|slot| slot.kind != Kind::Memory && slot.folder.is_absolute());
        !self.workspace.root.starts_with(folder)
            && slots.any(|slot| {
                slot.folder.starts_with(&key)
                    || (!slot.glob.is_empty()
                        && key.starts_with(&slot.folder)
                        && !self.workspace.root.starts_with(&slot.folder))
            })
    }

    /// The files that may have changed or appeared since they were seen, as they were then.
    pub fn stirred(&self, only_standing: bool) -> Result<Vec<Seen>> {
        let now = Timestamp::now();
        let seen = self.recent.all_seen(&self.workspace.root, only_standing)?;
        let known: std::collections::HashSet<&Path> =
            seen.iter().map(|seen| seen.path.as_path()).collect();
        let (mut stirred, mut folders, mut arrived) = (Vec::new(), Vec::new(), BTreeSet::new());
        for seen in
            seen.iter().filter(|seen| seen.stamp.is_none() || seen.stamp != stamp(&seen.path, now))
        {
            if seen.role.is_some() {
                stirred.push(seen.clone());
                continue;
            }
            folders.push(seen_folder(seen.path.clone(), now));
            for path in entries(&seen.path).filter(|path| !known.contains(path.as_path())) {
                if !path.is_dir() {
                    arrived.insert(path);
                } else if self.has_slots_in(&path)
                    && (path.starts_with(&self.workspace.root)
                        || seen.stamp.as_deref() == Some("")
                        || self.is_in_wild_slot(&path))
                {
                    for path in walk(&path, NEW_FOLDER_DEPTH, &|_, _| true).paths {
                        if path.is_dir() {
                            folders.push(seen_folder(path, now))
                        } else {
                            arrived.insert(path);
                        }
                    }
                    folders.push(seen_folder(path, now));
                } else if seen.path == self.workspace.root && !path.ends_with(".git") {
                    // A clone or a build may bring instruction files, and take them away again.
                    let is_flagged = |path: &PathBuf| {
                        self.slot_role(path).is_some()
                            && read_file(path).is_ok_and(|file| has_replicator(file.text()))
                    };
                    arrived.extend(entries(&path).filter(is_flagged));
                }
            }
        }
        let new = arrived.into_iter().filter(|path| !known.contains(path.as_path()));
        stirred.extend(new.filter_map(|path| {
            Some(Seen { role: Some(self.slot_role(&path)?), path, stamp: None, version: None })
        }));
        if !folders.is_empty() {
            self.recent.write(|| folders.iter().try_for_each(|folder| self.remember(folder)))?;
        }
        Ok(stirred)
    }

    /// Of the files' versions.
    pub fn digest(&self) -> Result<Digest> {
        let seen = self.recent.all_seen(&self.workspace.root, false)?;
        let versions = seen.iter().filter_map(|seen| Some((&seen.path, seen.version?)));
        Ok(Digest::of(&[format!("{:?}", versions.collect::<Vec<_>>()).as_bytes()]))
    }

    fn is_in_wild_slot(&self, folder: &Path) -> bool {
        let key = PathBuf::from(self.key(folder));
        self.slots.slots.iter().any(|slot| {
            slot.folder.is_absolute() && !slot.glob.is_empty() && key.starts_with(&slot.folder)
        })
    }
}

fn seen_folder(path: PathBuf, read_at: Timestamp) -> Seen {
    Seen { stamp: stamp(&path, read_at), path, role: None, version: None }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
