//! `diff` and `restore`: each file beside the version that it would go back to.

use std::path::{Path, PathBuf};

use inoculate_detect::Document;
use inoculate_harness::Kind;

use super::{Basis, Inventory, Item, git, lockfile};
use crate::ledger::{Decision, Provenance, with_appender};
use crate::store::{Cause, Store, Version};
use crate::workspace::Workspace;
use crate::{Digest, Error, Guard, Result};

/// A file, and what it would go back to. `None` stands for no file.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Relative if it is inside the workspace.
    pub path: String,
    /// The approved bytes or, for memory, an earlier version.
    pub before: Option<Document>,
    /// The bytes on disk, or why they cannot be read.
    pub now: Result<Option<Document>, String>,
    /// Why it should be restored only if the owner names it.
    pub caution: Option<&'static str>,
}

/// One file that [`Guard::restore`] dealt with.
#[derive(Clone, Debug)]
pub struct Restored {
    /// Relative if it is inside the workspace.
    pub path: String,
    /// It had no approved version, so it was removed.
    pub was_removed: bool,
    /// The number of the version that holds what was there.
    pub kept_as: Option<i64>,
}

impl Guard {
    /// The versions of a file that are kept, oldest first.
    pub fn history(&self, path: impl AsRef<Path>) -> Result<Vec<Version>> {
        let path = self.workspace().path(path);
        self.state().existing_store()?.map_or(Ok(Vec::new()), |store| store.versions(&path))
    }

    /// With no paths: every file that has drifted, and every memory file that has shrunk. A memory
    /// file that is named is compared with its previous version, and any file with `version`.
    pub fn diff(&self, paths: &[PathBuf], version: Option<i64>) -> Result<Vec<Difference>> {
        let (workspace, mut state) = (self.workspace(), self.state());
        let baseline = state.baseline()?;
        let named: Vec<PathBuf> = paths.iter().map(|path| workspace.path(path)).collect();
        let no_copies = || {
            Error::file(
                &workspace.root,
                "has not been pinned on this machine, so there are no approved copies; git may have them, and `inoculate pin` starts keeping them",
            )
        };
        let store = state
            .existing_store()?
            .filter(|_| baseline.basis == Basis::Approved || !named.is_empty())
            .ok_or_else(no_copies)?;
        let inventory = Inventory::take(workspace, &baseline.config, &baseline);
        let verification = self.verify_inventory(Some(store), &baseline, &inventory)?;

        let is_chosen = |name: &str| {
            version.is_none()
                && (named.is_empty()
                    || named.iter().any(|path| workspace.root.join(name).starts_with(path)))
        };
        let mut targets: Vec<(String, Option<Version>)> = Vec::new();
        for drift in verification.drift.into_iter().filter(|drift| is_chosen(&drift.path)) {
            if baseline.basis != Basis::Approved {
                return Err(no_copies());
            }
            let approved = drift.pinned.map(|pin| {
                let missing = || {
                    Error::file(
                        &drift.path,
                        "has no approved copy on this machine; git may have one",
                    )
                };
                store.approved(&workspace.path(&drift.path), Some(pin))?.ok_or_else(missing)
            });
            targets.push((drift.path.clone(), approved.transpose()?));
        }
        let losses = verification.losses.into_iter().filter(|loss| is_chosen(&loss.path));
        targets.extend(losses.map(|loss| (loss.path, Some(loss.before))));
        for path in named.iter().filter(|path| !path.is_dir()) {
            let item = Item::read(workspace, workspace.name(path), Kind::default());
            let is_settled = version.is_none()
                && (baseline.matches_pin(&item)
                    || item.digest.is_some_and(|now| baseline.lock_digest == Some(now)));
            if !is_settled
                && targets.iter().all(|(name, _)| !workspace.root.join(name).starts_with(path))
            {
                targets.push((item.name.clone(), Some(earlier(store, path, &item, version)?)));
            }
        }
        let first_pin = store
            .versions(&workspace.root.join(lockfile::FILE_NAME))?
            .into_iter()
            .find(|version| version.cause == Cause::Approved);
        let is_pulled =
            baseline.fault.as_ref().and_then(|fault| fault.found).is_some_and(|found| {
                git::digest_at(&workspace.root, git::UPSTREAM, lockfile::FILE_NAME) == Some(found)
            });
        let difference = |(path, target): (String, Option<Version>)| {
            let first_seen = store
                .versions(&workspace.path(&path))?
                .into_iter()
                .next()
                .filter(|_| target.is_none());
            let caution = match () {
                () if Path::new(&path).is_absolute() => Some("is outside the workspace"),
                () if is_pulled => Some("came with a lockfile from git's upstream branch"),
                () if first_seen
                    .zip(first_pin.as_ref())
                    .is_some_and(|(seen, pin)| seen.time <= pin.time) =>
                {
                    Some("was here before the first pin, and has no approved version")
                }
                () => None,
            };
            let before = target.map(|target| store.copy(&target)).transpose()?.flatten();
            Ok(Difference {
                before,
                now: workspace.read(&path).map_err(|error| error.to_string()),
                path,
                caution,
            })
        };
        targets.into_iter().map(difference).collect()
    }

    /// Undoes one difference, having first kept what is there. `None` if there was nothing to do.
    pub fn restore(&self, difference: &Difference) -> Result<Option<Restored>> {
        let (workspace, mut state) = (self.workspace(), self.state());
        let (store, name) = (state.store()?, &difference.path);
        let (path, before) = (workspace.path(name), difference.before.as_ref());
        // Read again, so that what is kept is what gets replaced.
        let now = Item::read(workspace, name.clone(), Kind::default());
        match &now.content {
            Ok(now) if now.as_deref().map(Document::bytes) == before.map(Document::bytes) => {
                return Ok(None);
            }
            Err(why) if !path.is_symlink() => {
                return Err(Error::file(
                    name,
                    format!("{why}; it cannot be kept, so move it aside and restore again"),
                ));
            }
            _ => {}
        }
        let reason =
            format!("{name} was {}", if before.is_some() { "restored" } else { "removed" });
        let kept_as =
            replace_keeping(workspace, store, name, [now.document(), before], "restore", |_| {
                reason
            })?;
        Ok(Some(Restored { path: name.clone(), was_removed: before.is_none(), kept_as }))
    }
}

/// Keeps a file as it is `now`, replaces it, and records that. `reason` is given, and this returns,
/// the number of the version that was kept.
pub fn replace_keeping(
    workspace: &Workspace,
    store: &Store,
    name: &str,
    [now, new]: [Option<&Document>; 2],
    kind: &str,
    reason: impl FnOnce(Option<i64>) -> String,
) -> Result<Option<i64>> {
    let path = workspace.path(name);
    let kept_as = store.write(|| {
        now.map(|now| store.add_version(&path, Cause::Replaced, Some(now), None)).transpose()
    })?;
    workspace.replace(name, new.map(Document::bytes)).map_err(|error| Error::file(name, error))?;
    with_appender(store, |ledger| {
        let causes = store.settle(&workspace.root, name)?;
        let record = ledger.append(Decision {
            kind: kind.into(),
            outcome: "done".into(),
            reason: reason(kept_as),
            workspace: Some(workspace.root.display().to_string()),
            provenance: Provenance {
                source: name.to_owned(),
                content_hash: now.map(Digest::of_document),
                causes,
            },
            ..Decision::default()
        })?;
        store.add_version(&path, Cause::Restored, new, Some(&record))
    })?;
    Ok(kept_as)
}

/// The version with this number, or else the latest that differs from the file.
fn earlier(store: &Store, path: &Path, item: &Item, number: Option<i64>) -> Result<Version> {
    let fits = |version: &Version| match number {
        Some(number) => version.number == number,
        None => {
            version.digest.is_some()
                && version.digest != item.digest
                && version.cause != Cause::Replaced
        }
    };
    let missing = || {
        Error::file(
            &item.name,
            "has no such earlier version; `inoculate restore --list FILE` shows those that are kept",
        )
    };
    let versions = store.versions(path)?;
    if versions.is_empty() {
        return Err(Error::file(
            &item.name,
            "is neither pinned nor memory; `inoculate audit` lists those files",
        ));
    }
    versions.into_iter().rfind(fits).ok_or_else(missing)
}
