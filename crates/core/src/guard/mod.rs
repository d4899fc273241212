//! The guard of one workspace: gathers facts, asks the policy, records, and answers.

mod acting;
mod check;
mod conversation;
mod event;
mod facts;
mod history;
mod in_force;
mod intake;
mod recording;
mod wake;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use inoculate_harness::Machine;

use crate::config::Config;
use crate::pins::{Baseline, LockCache};
use crate::store::{Recent, Store};
use crate::workspace::Workspace;
use crate::{Confinement, Error, Mode, Result};
pub use conversation::{Conversation, Delegation};
pub use event::{Event, EventKind, Origin, Ruling, Verdict};
pub use history::Heard;
pub use in_force::InForce;
pub use intake::Screened;
pub(crate) use wake::Waking;

/// Guards the agents of one workspace. Clones share it, and any thread may use it. Every call
/// sees the latest pins and approved config, so one guard can serve a long-running program.
#[derive(Clone, Debug)]
pub struct Guard {
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) state: Arc<Mutex<State>>,
    pub(crate) least_mode: Mode,
    pub(crate) confinement: Option<Arc<Confinement>>,
}

/// The state folder, which is opened when first needed, and created only to be written.
#[derive(Debug)]
pub(crate) struct State {
    workspace: Arc<Workspace>,
    store: Option<Store>,
    recent: Option<Recent>,
    lock: LockCache,
    in_force: Option<(in_force::Sign, Arc<InForce>)>,
}

impl Guard {
    /// For the user that this process runs as.
    pub fn open(workspace: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(workspace, Machine::current())
    }

    /// With another home and state folder.
    pub fn open_on(workspace: impl AsRef<Path>, machine: Machine) -> Result<Self> {
        let folder = workspace.as_ref();
        Workspace::open(folder, machine).map(Self::of).map_err(|error| Error::file(folder, error))
    }

    /// A guard for trials, whose agents' files exist only in the caller's memory: give each write
    /// its [`Event::before`]. It decides as any other under `config`, and writes nothing anywhere.
    pub fn rehearsal(config: &str) -> Result<Self> {
        let config =
            Config::parse(config).map_err(|why| Error::file(crate::config::FILE_NAME, why))?;
        let name = format!("/inoculate-rehearsal-{}", getrandom::u64().unwrap_or_default());
        let root = std::path::absolute(&name).map_err(|error| Error::file(&name, error))?;
        Ok(Self::of(Workspace { root, machine: Machine::default(), rehearsed: Some(config) }))
    }

    fn of(workspace: Workspace) -> Self {
        let workspace = Arc::new(workspace);
        let state = State {
            workspace: workspace.clone(),
            store: None,
            recent: None,
            lock: None,
            in_force: None,
        };
        Self {
            workspace,
            state: Arc::new(Mutex::new(state)),
            least_mode: Mode::Observe,
            confinement: None,
        }
    }

    /// The same guard in strict mode, whatever the config says.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { least_mode: Mode::Strict, ..self }
    }

    /// A guard with connections of its own, so that neither waits for the other's work.
    pub fn reopened_at(&self, workspace: impl AsRef<Path>) -> Result<Self> {
        let guard = Self::open_on(self.workspace.path(workspace), self.workspace.machine.clone())?;
        Ok(Self { least_mode: self.least_mode, ..guard })
    }

    /// Closes its connections until they are next needed. Call it before the process forks.
    pub fn close(&self) {
        self.state().close();
    }

    /// The workspace, as an absolute path without links.
    pub fn root(&self) -> &Path {
        &self.workspace.root
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        // A panic rolls its transaction back, and leaves nothing half done.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn mode(&self, baseline: &Baseline) -> Mode {
        self.at_least(baseline.config.mode)
    }

    pub(crate) fn at_least(&self, mode: Mode) -> Mode {
        mode.max(self.least_mode)
    }

    /// For the workspace that an event's conversation woke in. Failing that, the nearest pinned
    /// folder around its `cwd`, or the git root, or `cwd` itself.
    pub fn open_for(event: &Event, machine: Machine) -> Result<Self> {
        let here = Self::open_on(
            event.cwd.as_deref().filter(|cwd| cwd.is_dir()).unwrap_or(".".as_ref()),
            machine,
        )?;
        let woke_in = |state: &mut State| {
            let (_, recent) = state.stores().ok()?;
            [Some(event.conversation_key()), event.parent_key()]
                .into_iter()
                .flatten()
                .find_map(|key| recent.context(&key).ok()?.workspace)
        };
        let is_fresh = event.kind == EventKind::Wake && !event.resumed;
        let known =
            if is_fresh { None } else { woke_in(&mut here.state()).filter(|root| root.is_dir()) };
        let root = known
            .or_else(|| here.surrounding_root())
            .unwrap_or_else(|| here.workspace.root.clone());
        let moved = here.moved_to(&root)?;
        if !Arc::ptr_eq(&moved.state, &here.state) {
            let (mut from, mut to) = (here.state(), moved.state());
            (to.store, to.recent) = (from.store.take(), from.recent.take());
        }
        Ok(moved)
    }

    /// The nearest folder, from the workspace up to its git root, that is pinned or is that root.
    pub fn surrounding_root(&self) -> Option<std::path::PathBuf> {
        let is_root = |folder: &&Path| {
            [crate::pins::lockfile::FILE_NAME, ".git"].iter().any(|name| folder.join(name).exists())
        };
        let home = self.workspace.machine.home.as_deref();
        self.workspace
            .root
            .ancestors()
            .take_while(|folder| Some(*folder) != home)
            .find(is_root)
            .map(Path::to_owned)
    }

    pub(crate) fn moved_to(&self, root: &Path) -> Result<Self> {
        if root == self.workspace.root {
            return Ok(self.clone());
        }
        self.reopened_at(root)
    }

    /// The warning that is in force.
    pub fn warning(&self) -> String {
        self.config().warning().to_owned()
    }

    /// Whether anything unapproved blocks waking.
    pub fn is_strict(&self) -> bool {
        self.at_least(self.config().mode) == Mode::Strict
    }

    pub(crate) fn config(&self) -> Config {
        Config::in_force(&self.workspace, self.state().existing_store().ok().flatten()).0
    }
}

impl State {
    pub fn store(&mut self) -> Result<&Store> {
        let no_folder = || Error::State("there is no home folder; set INOCULATE_HOME".to_owned());
        let store = match self.store.take() {
            Some(store) => store,
            None => Store::open(self.workspace.machine.state.as_deref().ok_or_else(no_folder)?)?,
        };
        Ok(self.store.insert(store))
    }

    /// Without the state folder, the gate remembers for as long as this process lives.
    pub fn stores(&mut self) -> Result<(Result<&Store, String>, &Recent)> {
        let opened =
            self.store().map(|store| store.folder.clone()).map_err(|error| error.to_string());
        let recent = match self.recent.take() {
            Some(recent) => recent,
            None => opened
                .as_ref()
                .ok()
                .and_then(|folder| Recent::open(folder).ok())
                .map_or_else(Recent::in_memory, Ok)?,
        };
        Ok((
            opened.and_then(|_| self.store.as_ref().ok_or_else(String::new)),
            self.recent.insert(recent),
        ))
    }

    /// Until it is next needed.
    pub fn close(&mut self) {
        (self.store, self.recent, self.in_force) = (None, None, None);
    }

    /// After damage, so that the next call starts afresh.
    pub fn forget_recent(&mut self) {
        if let Some(recent) = self.recent.take().filter(Recent::is_damaged) {
            drop(recent);
            self.workspace.machine.state.iter().for_each(|folder| drop(Recent::discard(folder)));
        }
    }

    pub fn existing_store(&mut self) -> Result<Option<&Store>> {
        let exists = self.store.is_some()
            || self.workspace.machine.state.as_deref().map_or(Ok(false), Store::exists)?;
        exists.then(|| self.store()).transpose()
    }

    pub fn baseline(&mut self) -> Result<Baseline> {
        self.existing_store()?;
        let mut load = || Baseline::load(&self.workspace, self.store.as_ref(), &mut self.lock);
        match &self.store {
            Some(store) => store.read(load),
            None => load(),
        }
    }

    /// For work that goes on without the state folder. Also returns what is wrong with that.
    pub fn baseline_at_least(&mut self) -> Result<(Baseline, Option<Error>)> {
        match self.baseline() {
            Ok(baseline) => Ok((baseline, None)),
            Err(error) => Ok((Baseline::load(&self.workspace, None, &mut self.lock)?, Some(error))),
        }
    }
}
