//! Files as they are now, each read once, so that what is checked is what is used.

use std::collections::BTreeMap;
use std::sync::Arc;

use inoculate_detect::Document;
use inoculate_harness::{Harness, Kind, Loaded, Slot, Surface};
use jiff::Timestamp;
use rayon::prelude::*;

use super::Baseline;
use crate::config::{self, Config};
use crate::workspace::Workspace;
use crate::{Digest, Trouble};

const DEPTH_IN_HOME: usize = 3;

#[derive(Clone, Debug)]
pub struct Item {
    pub name: String,
    pub kind: Kind,
    /// `None` if it is absent; the error if it cannot be read.
    pub content: Result<Option<Arc<Document>>, String>,
    pub digest: Option<Digest>,
    /// The fullest way in which a harness loads it.
    pub loaded: Loaded,
}

/// A workspace's surface, its config, and whatever else is pinned.
#[derive(Clone)]
pub struct Inventory {
    /// In order of name.
    pub items: Vec<Item>,
    pub slots: Vec<Slot>,
    /// When the reading began.
    pub taken: Timestamp,
    /// Folders that could not be listed.
    pub troubles: Vec<Trouble>,
    /// Oddities, such as a path in the config that matches nothing.
    pub notes: Vec<Trouble>,
}

impl Item {
    pub fn new(name: String, kind: Kind, content: Result<Option<Arc<Document>>, String>) -> Self {
        let digest = content.as_ref().ok().and_then(Option::as_deref).map(Digest::of_document);
        Self { name, kind, content, digest, loaded: Loaded::OnDemand }
    }

    pub fn read(workspace: &Workspace, name: String, kind: Kind) -> Self {
        let content = workspace.read(&name).map(|document| document.map(Arc::new));
        Self::new(name, kind, content.map_err(|error| error.to_string()))
    }

    /// A file that a prompt names, with its bytes if the caller has read them.
    pub fn for_prompt(
        workspace: &Workspace,
        baseline: &Baseline,
        path: &std::path::Path,
        given: Option<Document>,
    ) -> crate::Result<Self> {
        let name = workspace.name(&workspace.path(path));
        let kind = baseline.config.kind_by_name(&name);
        let item = match given {
            Some(document) => Self::new(name, kind, Ok(Some(document.into()))),
            None => Self::read(workspace, name, kind),
        };
        // A pinned file that is gone is drift, and memory may be yet to come.
        match &item.content {
            _ if baseline.pin_of(&item.name).is_some() => Ok(item),
            Err(why) => Err(crate::Error::file(&item.name, why)),
            Ok(None) if kind != Kind::Memory => {
                Err(crate::Error::file(&item.name, "no such file; check the path"))
            }
            Ok(_) => Ok(item),
        }
    }

    pub fn of_config(baseline: &Baseline) -> Self {
        let content = baseline.config_file.clone().map(|document| document.map(Arc::new));
        Self {
            loaded: Loaded::Always,
            ..Self::new(config::FILE_NAME.to_owned(), Kind::Settings, content)
        }
    }

    pub fn document(&self) -> Option<&Document> {
        self.content.as_ref().ok()?.as_deref()
    }

    pub fn is_absent(&self) -> bool {
        matches!(self.content, Ok(None))
    }
}

impl Inventory {
    pub fn take(workspace: &Workspace, config: &Config, baseline: &Baseline) -> Self {
        Self::take_within(usize::MAX, workspace, config, baseline)
    }

    /// For an agent that is waiting. One that starts in a home folder does not work in all of it.
    pub fn take_for_agent(workspace: &Workspace, config: &Config, baseline: &Baseline) -> Self {
        let holds_home =
            workspace.machine.home.as_ref().is_some_and(|home| home.starts_with(&workspace.root));
        Self::take_within(
            if holds_home { DEPTH_IN_HOME } else { usize::MAX },
            workspace,
            config,
            baseline,
        )
    }

    fn take_within(
        depth: usize,
        workspace: &Workspace,
        config: &Config,
        baseline: &Baseline,
    ) -> Self {
        let (custom, taken) = (config.harnesses(), Timestamp::now());
        let surface = Surface::discover_within(
            depth,
            &workspace.root,
            Harness::built_in().iter().chain(&custom),
            &workspace.machine,
        );
        Self { taken, ..Self::of(&surface, workspace, config, baseline) }
    }

    pub fn of(
        surface: &Surface,
        workspace: &Workspace,
        config: &Config,
        baseline: &Baseline,
    ) -> Self {
        let found = surface.files.par_iter().map(|(path, file)| {
            let name = workspace.name(path);
            let kind = config.kind_of(&name).unwrap_or(file.kind);
            let item = match &file.document {
                Some(document) => Item::new(name.clone(), kind, Ok(Some(document.clone()))),
                None => {
                    let problem = surface.problems.iter().find(|problem| problem.path == *path);
                    Item::new(
                        name.clone(),
                        kind,
                        Err(problem.map(|problem| problem.message.clone()).unwrap_or_default()),
                    )
                }
            };
            (name, item)
        });
        let mut items: BTreeMap<String, Item> = found.collect();
        let loads = surface.agents.iter().flat_map(|agent| &agent.loads);
        for load in loads {
            items
                .entry(workspace.name(&load.path))
                .and_modify(|item| item.loaded = item.loaded.min(load.loaded));
        }
        // A glob such as `*` must not make the lockfile pin itself.
        items.remove(super::lockfile::FILE_NAME);
        items.insert(config::FILE_NAME.to_owned(), Item::of_config(baseline));
        for name in baseline.locked.keys().chain(baseline.local.keys()) {
            let unpinned = baseline.pin_of(name).is_none().then_some(Kind::Memory);
            let kind = unpinned.or_else(|| config.kind_of(name)).unwrap_or_default();
            items.entry(name.clone()).or_insert_with(|| Item::read(workspace, name.clone(), kind));
        }
        let unlisted = surface
            .problems
            .iter()
            .filter(|problem| problem.is_error && !surface.files.contains_key(&problem.path));
        let troubles = unlisted.map(|problem| Trouble::of(workspace, problem)).collect();
        let notes = surface.problems.iter().filter(|problem| !problem.is_error);
        Self {
            notes: notes.map(|problem| Trouble::of(workspace, problem)).collect(),
            items: items.into_values().collect(),
            slots: surface.slots.clone(),
            taken: Timestamp::MIN,
            troubles,
        }
    }
}
