//! How files differ from their pins.

use std::fmt;
use std::path::Path;

use inoculate_harness::Kind;

use super::{Baseline, Basis, Item, git, lockfile};
use crate::Digest;
use crate::workspace::{Workspace, is_text};

/// A difference from what was approved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drift {
    /// Relative if it is inside the workspace.
    pub path: String,
    /// What happened to it.
    pub change: Change,
    /// What it hashes to now.
    pub found: Option<Digest>,
    /// What it should hash to.
    pub pinned: Option<Digest>,
}

/// The ways to drift, in the order in which reports list them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It differs from its pin.
    Changed,
    /// It is pinned, and gone.
    Missing,
    /// It is on the surface, and has no pin.
    New,
    /// It cannot be read or, for a lockfile, understood. Holds the reason.
    Unreadable(String),
}

/// How a file stands to the pins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PinState {
    /// No pins cover it.
    #[default]
    Unpinned,
    /// It is as approved.
    Pinned,
    /// It is memory, whose versions are kept instead.
    Journalled,
    /// See its [`Drift`].
    Drifted,
}

impl Baseline {
    pub fn is_memory(&self, item: &Item) -> bool {
        item.kind == Kind::Memory && self.pin_of(&item.name).is_none()
    }

    pub fn matches_pin(&self, item: &Item) -> bool {
        let Some((pin, document)) = self.pin_of(&item.name).zip(item.document()) else {
            return false;
        };
        // Agenthood hashes line ends as they are.
        item.digest == Some(pin)
            || (self.basis == Basis::Agenthood && Digest::of(&[document.bytes()]) == pin)
    }

    /// The lockfile's fault, if any, and then the items' drift, grouped by change.
    pub fn compare(&self, workspace: &Workspace, items: &[Item]) -> Vec<Drift> {
        let mut drifts: Vec<Drift> = items.iter().filter_map(|item| self.drift_of(item)).collect();
        if self.basis == Basis::Lockfile {
            let new = drifts.iter().filter(|drift| drift.pinned.is_none() && !is_text(&drift.path));
            let local = local_only(workspace, new.map(|drift| drift.path.as_str()));
            drifts.retain(|drift| !local.contains(&drift.path));
        }
        drifts.sort_by(|one, other| one.change.cmp(&other.change));
        self.fault.clone().into_iter().chain(drifts).collect()
    }

    fn drift_of(&self, item: &Item) -> Option<Drift> {
        let pinned = self.pin_of(&item.name);
        let is_covered = match self.basis {
            Basis::NeverPinned => false,
            // With no pins to go by, calling every file new would bury the cause.
            Basis::Agenthood | Basis::Lockfile if self.fault.is_some() => false,
            Basis::Agenthood => fast_glob::glob_match("{skills,members}/*/SKILL.md", &item.name),
            Basis::Lockfile | Basis::Approved => item.kind != Kind::Memory && !item.is_absent(),
        };
        let change = match &item.content {
            _ if (pinned.is_none() && !is_covered) || self.matches_pin(item) => return None,
            Err(why) => Change::Unreadable(why.clone()),
            Ok(None) => Change::Missing,
            Ok(Some(_)) if pinned.is_some() => Change::Changed,
            Ok(Some(_)) => Change::New,
        };
        Some(Drift { path: item.name.clone(), change, found: item.digest, pinned })
    }
}

/// The files that another checkout would not have: those outside it, and those that git ignores.
pub fn local_only<'a>(
    workspace: &Workspace,
    names: impl Iterator<Item = &'a str>,
) -> std::collections::HashSet<String> {
    let (outside, mut inside): (Vec<&str>, Vec<&str>) =
        names.partition(|name| Path::new(name).is_absolute());
    // Git refuses the whole question if one path lies beyond a link.
    let is_link = |folder: &Path| workspace.root.join(folder).is_symlink();
    inside.retain(|name| !Path::new(name).ancestors().skip(1).any(is_link));
    if !inside.is_empty() {
        inside.push(lockfile::FILE_NAME);
    }
    let mut local = git::ignored(&workspace.root, &inside);
    // A lockfile that is itself ignored goes nowhere, so it may as well list everything.
    if local.contains(lockfile::FILE_NAME) {
        local.clear();
    }
    local.extend(outside.into_iter().map(str::to_owned));
    local
}

impl Change {
    /// `changed`, `missing`, `new` or `unreadable`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Missing => "missing",
            Self::New => "new",
            Self::Unreadable(_) => "unreadable",
        }
    }
}

impl fmt::Display for Change {
    /// What follows a file's name in a sentence.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Changed => write!(formatter, "has changed since it was pinned"),
            Self::Missing => write!(formatter, "was pinned, and is missing"),
            Self::New => write!(formatter, "is new, and not pinned"),
            Self::Unreadable(why) => write!(formatter, "is corrupt or unreadable ({why})"),
        }
    }
}

impl PinState {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unpinned => "unpinned",
            Self::Pinned => "pinned",
            Self::Journalled => "journalled",
            Self::Drifted => "drifted",
        }
    }
}
