//! Merges what each agent loads into one row for each file.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use inoculate_harness::{Kind, Loaded};

use super::Subject;
use crate::{Basis, PinState, config};

/// A file on the surface.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// Relative if it is inside the audited folder.
    pub path: String,
    /// What it is for.
    pub kind: Kind,
    /// The fullest way in which any harness loads it.
    pub loaded: Loaded,
    /// Each harness that would load it, and how.
    pub harnesses: Vec<(String, Loaded)>,
    /// Roughly its whole size.
    pub tokens: usize,
    /// Roughly how much of it reaches a prompt on waking.
    pub waking_tokens: usize,
    /// The file that pulled it in.
    pub imported_by: Option<String>,
    /// The harnesses in use whose agents can change it without asking.
    pub rewritable_by: Vec<String>,
    /// How it stands to the pins.
    pub pin: PinState,
    /// Its permissions let nobody write it.
    pub read_only: bool,
    /// Its permissions let every user of the machine write it.
    pub world_writable: bool,
}

/// A harness at work in one folder.
#[derive(Clone, Debug)]
pub struct AgentSummary {
    /// The harness's name.
    pub harness: String,
    /// The folder.
    pub workspace: String,
    /// There are signs that someone uses this harness.
    pub in_use: bool,
    /// Whether its calls go through the gate.
    pub protection: crate::Protection,
    /// Roughly how much its files add to its prompt on waking.
    pub waking_tokens: usize,
}

/// The loaded files, and the dormant ones.
pub fn list(subject: &Subject) -> (Vec<Entry>, Vec<String>) {
    let mut entries: BTreeMap<&Path, Entry> = BTreeMap::new();
    for agent in &subject.surface.agents {
        for load in &agent.loads {
            let entry = entries.entry(&load.path).or_insert_with(|| {
                let file = &subject.surface.files[&load.path];
                Entry {
                    path: subject.name(&load.path),
                    kind: file.kind,
                    loaded: load.loaded,
                    tokens: file.tokens,
                    read_only: file.read_only,
                    world_writable: file.world_writable,
                    ..Entry::default()
                }
            });
            entry.loaded = entry.loaded.min(load.loaded);
            entry.waking_tokens = entry.waking_tokens.max(load.waking_tokens);
            entry.imported_by = entry
                .imported_by
                .take()
                .or(load.imported_by.as_deref().map(|path| subject.name(path)));
            match entry.harnesses.last_mut().filter(|(name, _)| *name == agent.harness.name) {
                Some((_, loaded)) => *loaded = load.loaded.min(*loaded),
                None => entry.harnesses.push((agent.harness.name.clone(), load.loaded)),
            }
        }
    }
    for agent in subject.unguarded_agents() {
        for load in agent.loads.iter().filter(|load| load.writer.is_some()) {
            let Some(entry) = entries.get_mut(load.path.as_path()) else { continue };
            entry.rewritable_by.push(agent.harness.name.clone());
            entry.rewritable_by.dedup();
        }
    }

    let dormant = subject.surface.files.keys().filter(|path| !entries.contains_key(path.as_path()));
    let dormant = dormant.map(|path| subject.name(path)).collect();
    let mut entries: Vec<Entry> = entries.into_values().collect();
    for entry in &mut entries {
        entry.kind = subject.config.kind_of(&entry.path).unwrap_or(entry.kind);
    }
    if subject.workspace.root.join(config::FILE_NAME).is_file() {
        let harnesses = vec![("inoculate".to_owned(), Loaded::Always)];
        entries.push(Entry {
            path: config::FILE_NAME.to_owned(),
            kind: Kind::Settings,
            harnesses,
            ..Entry::default()
        });
    }
    let drifted: HashSet<&str> = subject.drift.iter().map(|drift| drift.path.as_str()).collect();
    for entry in &mut entries {
        entry.pin = match subject.baseline.pin_of(&entry.path) {
            _ if drifted.contains(entry.path.as_str()) => PinState::Drifted,
            Some(_) => PinState::Pinned,
            None if entry.kind == Kind::Memory && subject.baseline.basis == Basis::Approved => {
                PinState::Journalled
            }
            None => PinState::Unpinned,
        };
    }
    entries.sort_by_key(|entry| {
        (entry.kind == Kind::Settings, entry.loaded, Path::new(&entry.path).is_absolute())
    });
    (entries, dormant)
}

pub fn agents(subject: &Subject) -> Vec<AgentSummary> {
    let summary = |agent: &inoculate_harness::Agent| AgentSummary {
        harness: agent.harness.name.clone(),
        workspace: subject.name(&agent.workspace),
        in_use: agent.in_use,
        protection: crate::Protection::of(agent),
        waking_tokens: agent.waking_tokens(),
    };
    subject.surface.agents.iter().map(summary).collect()
}
