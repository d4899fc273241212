//! What the owner has approved for a workspace: the pins and the config in force.
//!
//! The workspace vouches for nothing. Its lockfile counts if the state folder says that it was
//! approved, or if this machine has never pinned it, as in CI.

use std::collections::BTreeMap;
use std::sync::Arc;

use inoculate_detect::Document;

use super::lockfile::{self, Pins};
use super::{Change, Drift, Item};
use crate::config::{self, Config};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{Digest, Error, Result};

/// Where the pins come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// There are none.
    NeverPinned,
    /// `agenthood.lock`, which covers only its members' skills.
    Agenthood,
    /// `inoculate.lock`, which nobody has approved on this machine.
    Lockfile,
    /// The owner's approval on this machine.
    Approved,
}

pub struct Baseline {
    pub basis: Basis,
    pub locked: Arc<Pins>,
    /// `None` marks memory whose deletion is an alert.
    pub local: BTreeMap<String, Option<Digest>>,
    /// What is wrong with the lockfile.
    pub fault: Option<Drift>,
    /// The digest of the lockfile that `locked` is from.
    pub lock_digest: Option<Digest>,
    /// That lockfile was approved, but another has been since.
    pub is_older_lock: bool,
    pub config: Config,
    /// The config file as it is now, or why it cannot be read.
    pub config_file: Result<Option<Document>, String>,
}

/// The last lockfile that was parsed, since a large one would cost more than a prompt.
pub type LockCache = Option<(Digest, Arc<Pins>)>;

impl Baseline {
    pub fn load(
        workspace: &Workspace,
        store: Option<&Store>,
        cache: &mut LockCache,
    ) -> Result<Self> {
        let mut baseline = Self {
            basis: Basis::NeverPinned,
            locked: Arc::default(),
            local: BTreeMap::new(),
            fault: None,
            lock_digest: None,
            is_older_lock: false,
            config: Config::default(),
            config_file: workspace.read(config::FILE_NAME).map_err(|error| error.to_string()),
        };
        let on_disk = workspace.read(lockfile::FILE_NAME).map_err(|error| error.to_string());
        let digest = on_disk.as_ref().ok().and_then(Option::as_ref).map(Digest::of_document);
        let parsed = on_disk.and_then(|lock| lock.map(|lock| parse(&lock, cache)).transpose());
        let fault = |change| {
            Some(Drift {
                path: lockfile::FILE_NAME.to_owned(),
                change,
                found: digest,
                pinned: None,
            })
        };

        let lock_path = workspace.root.join(lockfile::FILE_NAME);
        let latest = store.map(|store| store.approved(&lock_path, None)).transpose()?.flatten();
        let (Some(store), Some(latest)) = (store, latest) else {
            baseline.config = Config::unapproved(workspace);
            // The lockfile pins the config, so its kinds are the ones that the lockfile was made by.
            if let (Ok(Some(_)), Ok(given)) = (&parsed, baseline.parse_config_file()) {
                baseline.config.take_kinds(given);
            }
            match parsed {
                Ok(None) => baseline.load_agenthood(workspace),
                Ok(Some(pins)) => (baseline.basis, baseline.locked) = (Basis::Lockfile, pins),
                Err(why) => {
                    (baseline.basis, baseline.fault) =
                        (Basis::Lockfile, fault(Change::Unreadable(why)))
                }
            }
            return Ok(baseline);
        };

        baseline.basis = Basis::Approved;
        baseline.local = store.local_pins(&workspace.root)?;
        let is_approved = digest.is_some()
            && (digest == latest.digest || store.approved(&lock_path, digest)?.is_some());
        baseline.fault = match parsed {
            Ok(Some(pins)) if is_approved => {
                (baseline.locked, baseline.lock_digest) = (pins, digest);
                None
            }
            Ok(Some(_)) => fault(Change::Changed),
            Ok(None) => fault(Change::Missing),
            Err(why) => fault(Change::Unreadable(why)),
        };
        if let Some(fault) = &mut baseline.fault {
            (fault.pinned, baseline.lock_digest) = (latest.digest, latest.digest);
            let approved = store.copy(&latest)?.unwrap_or_default();
            baseline.locked = parse(&approved, cache)
                .map_err(|why| Error::State(format!("the approved lockfile {why}")))?;
        }
        baseline.is_older_lock = is_approved && digest != latest.digest;
        baseline.config = approved_config(workspace, store)?.unwrap_or_default();
        Ok(baseline)
    }

    fn load_agenthood(&mut self, workspace: &Workspace) {
        let folder =
            if workspace.root.join("members").is_dir() && !workspace.root.join("skills").is_dir() {
                "members"
            } else {
                "skills"
            };
        let Some(lock) = workspace.read(lockfile::AGENTHOOD_FILE_NAME).transpose() else { return };
        self.basis = Basis::Agenthood;
        match lock
            .map_err(|error| error.to_string())
            .and_then(|lock| lockfile::parse_agenthood(lock.text(), folder))
        {
            Ok(pins) => self.locked = Arc::new(pins),
            Err(why) => {
                let path = lockfile::AGENTHOOD_FILE_NAME.to_owned();
                self.fault = Some(Drift {
                    path,
                    change: Change::Unreadable(why),
                    found: None,
                    pinned: None,
                });
            }
        }
    }

    pub fn parse_config_file(&self) -> Result<Config, String> {
        Config::parse(self.config_file.as_ref()?.as_ref().map_or("", Document::text))
    }

    /// Fails if a broken config is the only one: the defaults would drop its mode and allow-lists.
    pub fn require_config(&self) -> Result<()> {
        if self.basis == Basis::Approved {
            return Ok(());
        }
        self.parse_config_file().map(drop).map_err(|why| Error::file(config::FILE_NAME, why))
    }

    /// Whether it is as pinned, here or in the folder that it was copied from, as a worktree's are.
    pub fn is_copy_of_pinned(&self, item: &Item) -> bool {
        let tails = item.name.match_indices('/').map(|(slash, _)| &item.name[slash + 1..]);
        item.digest.is_some()
            && std::iter::once(&item.name[..])
                .chain(tails)
                .any(|name| self.pin_of(name) == item.digest)
    }

    pub fn pin_of(&self, name: &str) -> Option<Digest> {
        self.locked.get(name).copied().or_else(|| *self.local.get(name)?)
    }
}

fn parse(lock: &Document, cache: &mut LockCache) -> Result<Arc<Pins>, String> {
    let digest = Digest::of_document(lock);
    match cache {
        Some((known, pins)) if *known == digest => Ok(pins.clone()),
        _ => Ok(cache.insert((digest, Arc::new(lockfile::parse(lock.text())?))).1.clone()),
    }
}

/// `None` if the workspace was never pinned on this machine. After a change of branch, the file
/// may be a version that was approved earlier. That one applies, in the stricter of the two modes.
pub fn approved_config(workspace: &Workspace, store: &Store) -> Result<Option<Config>> {
    if store.approved(&workspace.root.join(lockfile::FILE_NAME), None)?.is_none() {
        return Ok(None);
    }
    let path = workspace.root.join(config::FILE_NAME);
    let Some(latest) = store.approved(&path, None)? else { return Ok(Some(Config::default())) };
    let parse = |version| {
        let text = store.copy(version)?.unwrap_or_default();
        Config::parse(text.text())
            .map_err(|why| Error::State(format!("the approved config: {why}")))
    };
    let config = parse(&latest)?;
    let on_disk =
        workspace.read(config::FILE_NAME).unwrap_or_default().as_ref().map(Digest::of_document);
    let earlier = on_disk
        .filter(|_| on_disk != latest.digest)
        .map(|digest| store.approved(&path, Some(digest)))
        .transpose()?
        .flatten();
    let Some(earlier) = &earlier else { return Ok(Some(config)) };
    let mut earlier = parse(earlier)?;
    earlier.mode = earlier.mode.max(config.mode);
    Ok(Some(earlier))
}
