//! What `inoculate run` must put out of an agent's reach, and the files that no mount can cover.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use inoculate_harness::{Agent, Harness, Kind, StandIn, Surface, is_present};

use super::paths;
use super::plan::Planned;
use super::started::{is_program_of, require_own_tools};
use crate::pins::{Baseline, Inventory, Item, git, lockfile};
use crate::policy::Situation;
use crate::{Error, Event, Guard, Result};

/// Paths with links resolved, each before those inside it.
#[derive(Clone, Debug, Default)]
pub struct Confinement {
    /// Instructions, settings, and the folders that are for them alone.
    pub read_only: BTreeSet<PathBuf>,
    /// Places that need a stand-in, which must be read-only too.
    pub empty: BTreeMap<PathBuf, StandIn>,
    /// Where the client would find a server that runs outside. They may not exist yet.
    pub servers: BTreeSet<PathBuf>,
    /// The state folder, which exists.
    pub state: PathBuf,
    /// The surface files that were there.
    known: BTreeSet<String>,
}

impl Guard {
    /// For the agent that `program` starts. Fails unless the whole surface can be listed, and if
    /// the tools would run in another process.
    pub fn confinement(&self, program: &Path, arguments: &[OsString]) -> Result<Confinement> {
        require_own_tools(program, arguments)?;
        // A launcher's arguments are too weak a sign to leave other harnesses' files uncovered.
        let is_started = |harness: &Harness| is_program_of(harness, program);
        let (workspace, mut state) = (self.workspace(), self.state());
        let folder = paths::real(&state.store()?.folder);
        let baseline = state.baseline()?;
        let custom = baseline.config.harnesses();
        let harnesses = Harness::built_in().iter().chain(&custom);
        let surface = Surface::discover(&workspace.root, harnesses, &workspace.machine);
        let inventory = Inventory::of(&surface, workspace, &baseline.config, &baseline);
        if let Some(trouble) = inventory.troubles.first() {
            return Err(Error::file(&trouble.path, &trouble.message));
        }
        let present = || inventory.items.iter().filter(|item| !item.is_absent());
        let files = present().filter(|item| {
            item.kind != Kind::Memory
                && !paths::is_built(workspace, &workspace.root.join(&item.name), item.loaded)
        });
        let is_for_instructions = |folder: &PathBuf| {
            let mut memory = inventory.slots.iter().filter(|slot| slot.kind == Kind::Memory);
            folder.is_absolute()
                && !workspace.root.starts_with(folder)
                && !memory.any(|slot| slot.folder.starts_with(folder))
        };
        // Any other glob passes through folders that are for other things too.
        let is_near = |glob: &str| glob.starts_with('*') && glob.matches('/').count() < 3;
        let folders =
            inventory.slots.iter().filter(|slot| is_near(&slot.glob) && slot.kind != Kind::Memory);
        let folders = folders.map(|slot| slot.folder.clone()).filter(is_for_instructions);
        let named = files
            .map(|item| &item.name[..])
            .chain([lockfile::FILE_NAME])
            .map(|name| workspace.root.join(name));
        let mut read_only: BTreeSet<PathBuf> = BTreeSet::new();
        for path in named
            .chain(folders)
            .map(|path| paths::real(&path))
            .filter(|path| is_present(path))
            .collect::<BTreeSet<_>>()
        {
            if read_only.last().is_none_or(|outer| !path.starts_with(outer)) {
                read_only.insert(path);
            }
        }
        let is_known = surface.agents.iter().any(|agent| is_started(agent.harness));
        let agents = surface
            .agents
            .iter()
            .filter(|agent| if is_known { is_started(agent.harness) } else { agent.in_use });
        let mut empty: BTreeMap<PathBuf, StandIn> = BTreeMap::new();
        for (path, form) in agents.flat_map(|agent| agent.stand_ins(&workspace.machine)) {
            let known = empty.entry(paths::real(&path)).or_default();
            *known = form.max(*known);
        }
        let covered: BTreeSet<PathBuf> = read_only.iter().chain(empty.keys()).cloned().collect();
        empty.retain(|path, form| {
            *form != StandIn::Nothing
                && !path.ancestors().skip(1).any(|outer| covered.contains(outer))
        });
        let servers = surface.agents.iter().flat_map(Agent::servers).map(|path| paths::real(&path));
        Ok(Confinement {
            servers: servers.collect(),
            read_only,
            empty,
            state: folder,
            known: present().map(|item| item.name.clone()).collect(),
        })
    }

    /// The same guard for events from inside that sandbox, where any of them could be forged. None
    /// counts as the owner's yes or ends an exposure, and no new surface file may stay.
    #[must_use]
    pub fn confined(&self, confinement: Confinement) -> Self {
        Self { confinement: Some(confinement.into()), ..self.clone() }
    }

    /// Turns instructions and settings that have appeared since the confinement into holds, unless
    /// git or the owner's approval vouches for them. Returns their names.
    pub fn take_back_new_files(&self) -> Result<Vec<String>> {
        let baseline = self.state().baseline()?;
        self.take_back(&baseline, &Inventory::take(self.workspace(), &baseline.config, &baseline))
    }

    pub(crate) fn take_back(
        &self,
        baseline: &Baseline,
        inventory: &Inventory,
    ) -> Result<Vec<String>> {
        let Some(confinement) = &self.confinement else { return Ok(Vec::new()) };
        let workspace = self.workspace();
        let is_new = |item: &&Item| {
            let is_built =
                || paths::is_built(workspace, &workspace.root.join(&item.name), item.loaded);
            item.kind != Kind::Memory
                && item.digest.is_some()
                && !confinement.known.contains(&item.name)
                && !baseline.is_copy_of_pinned(item)
                && !is_built()
        };
        let event = Event { agent: "the confined agent".to_owned(), ..Event::default() };
        self.with_gate(&event, &self.conversation_of(&event), |gate| {
            let mut taken = Vec::new();
            for item in inventory.items.iter().filter(is_new) {
                // The agent can commit, so only what has been pushed counts.
                if git::digest_at(&workspace.root, git::UPSTREAM, &item.name) == item.digest {
                    continue;
                }
                let path = workspace.root.join(&item.name);
                let objection = gate.objection(
                    Situation::UnforeseenInDoubt,
                    &item.name,
                    format!("created {}", item.name),
                );
                let file = Planned {
                    known_as: path.clone(),
                    path,
                    role: (item.kind, item.loaded),
                    before: None,
                    after: item.document().cloned(),
                    is_foreseen: true,
                };
                let objection =
                    super::Objection { action: crate::policy::Action::Hold, ..objection };
                gate.put_back(&objection, String::new(), &file)?;
                taken.push(item.name.clone());
            }
            Ok(taken)
        })
    }
}
