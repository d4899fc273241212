//! The surface: every file that a harness started in a folder would load, and how.

mod disk;
mod imported;
mod loader;
mod permissions;
mod slot;
mod workspaces;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use inoculate_detect::Document;

use crate::{Harness, Kind, Loaded, Machine, Problem, Risk};
use disk::Disk;
pub use slot::Slot;

/// The files that agents load in and around one folder.
#[derive(Debug)]
pub struct Surface<'h> {
    /// One for each harness and workspace with something to load.
    pub agents: Vec<Agent<'h>>,
    /// By absolute path. A file that no agent loads is dormant: overridden, retired or switched off.
    pub files: BTreeMap<PathBuf, File>,
    /// Where other files would be loaded, if they were made.
    pub slots: Vec<Slot>,
    /// Sorted, without repeats.
    pub problems: Vec<Problem>,
}

/// A harness at work in one folder.
#[derive(Debug)]
pub struct Agent<'h> {
    /// The program.
    pub harness: &'h Harness,
    /// The folder.
    pub workspace: PathBuf,
    /// The harness's own folder, such as `~/.claude`.
    pub home: Option<PathBuf>,
    /// There are signs that someone uses this harness; the others only would load these files.
    pub in_use: bool,
    /// In the order of the harness's description, so the main instruction file comes early.
    pub loads: Vec<Load>,
    /// What its settings give away.
    pub risks: Vec<RiskySetting>,
}

/// One agent's use of one file.
#[derive(Clone, Debug)]
pub struct Load {
    /// Absolute, with links left as they are.
    pub path: PathBuf,
    /// What the harness takes it for.
    pub kind: Kind,
    /// How much reaches the prompt.
    pub loaded: Loaded,
    /// Roughly what it adds to this agent's prompt on waking.
    pub waking_tokens: usize,
    /// The file that pulled it in.
    pub imported_by: Option<PathBuf>,
    /// Why the agent can change it without asking, if it can.
    pub writer: Option<Writer>,
}

/// Where an agent's leave to write comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writer {
    /// The harness comes that way.
    ByDefault,
    /// Someone changed a setting.
    BySetting,
}

/// A file on the surface.
#[derive(Clone, Debug, Default)]
pub struct File {
    /// `None` if it could not be read, which is among the problems.
    pub document: Option<Arc<Document>>,
    /// What the harnesses take it for, or would if it is dormant.
    pub kind: Kind,
    /// Roughly its size in a prompt.
    pub tokens: usize,
    /// Its permissions let nobody write it.
    pub read_only: bool,
    /// Its permissions let every user of the machine write it.
    pub world_writable: bool,
}

/// A setting that weakens an agent's defences.
#[derive(Clone, Debug)]
pub struct RiskySetting {
    /// What it gives away.
    pub risk: Risk,
    /// Its dotted key.
    pub key: String,
    /// The file that sets it, and the value. `None` when it is the harness's default.
    pub set: Option<(PathBuf, String)>,
}

impl<'h> Surface<'h> {
    /// Applies each description to `root`, an absolute path without links.
    pub fn discover(
        root: &Path,
        harnesses: impl IntoIterator<Item = &'h Harness>,
        machine: &Machine,
    ) -> Self {
        Self::discover_within(usize::MAX, root, harnesses, machine)
    }

    /// The same, but looks for other folders' files only `depth` levels down.
    pub fn discover_within(
        depth: usize,
        root: &Path,
        harnesses: impl IntoIterator<Item = &'h Harness>,
        machine: &Machine,
    ) -> Self {
        let mut disk = Disk::default();
        let installed: Vec<_> = harnesses
            .into_iter()
            .map(|harness| loader::Installed::new(harness, root, machine, &mut disk))
            .collect();
        disk.index_below(
            root,
            depth,
            installed.iter().flat_map(|harness| harness.names_below(root)).collect(),
        );

        let mut agents = Vec::new();
        for harness in &installed {
            for workspace in workspaces::of(harness, &installed, root, &disk) {
                agents.push(harness.load(workspace, &mut disk));
            }
        }
        agents.retain(|agent| !agent.loads.is_empty());
        disk.slots.extend(installed.iter().flat_map(|harness| harness.slots_anywhere(root)));
        let slots = std::mem::take(&mut disk.slots).into_iter().collect();
        let (mut files, problems) = disk.finish();
        let mut kinds: HashMap<&Path, Kind> = HashMap::new();
        for load in agents.iter().flat_map(|agent| &agent.loads) {
            let kind = kinds.entry(&load.path).or_default();
            *kind = load.kind.max(*kind);
        }
        for (path, file) in &mut files {
            file.kind = kinds.get(path.as_path()).copied().unwrap_or(file.kind);
        }
        Self { agents, files, slots, problems }
    }
}

impl Agent<'_> {
    /// Roughly how much its files add to its prompt on waking.
    pub fn waking_tokens(&self) -> usize {
        self.loads.iter().map(|load| load.waking_tokens).sum()
    }

    /// How to make it ask before it writes, as the rest of a sentence.
    pub fn how_to_stop_writes(&self) -> Option<&str> {
        self.harness.writes.as_ref().map(|writes| writes.fix.as_str())
    }
}

/// The files that a pattern matches, unread.
pub(crate) fn matching(pattern: &crate::paths::Pattern) -> Vec<PathBuf> {
    Disk::default().matches(&pattern.base, &pattern.glob)
}

/// Tokenisers average about four bytes a token on ASCII, and three on other scripts.
fn tokens(text: &str) -> usize {
    let other = text.bytes().filter(|byte| !byte.is_ascii()).count();
    (text.len() - other).div_ceil(4) + other.div_ceil(3)
}
