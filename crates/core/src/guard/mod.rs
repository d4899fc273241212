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
mod state;
mod wake;

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use inoculate_harness::Machine;

use crate::config::Config;
use crate::fleet::Membership;
use crate::gate::Deferred;
use crate::pins::Baseline;
use crate::workspace::Workspace;
use crate::{Confinement, Error, Mode, Result};
pub use conversation::{Conversation, Delegation};
pub use event::{Event, EventKind, Origin, Ruling, Verdict};
pub use history::Heard;
pub use in_force::InForce;
pub use intake::Screened;
pub(crate) use state::State;
pub(crate) use wake::Waking;

/// A guard has at most this many connections to a fleet's database.
const CONNECTIONS: usize = 8;

/// Guards the agents of one workspace. Clones share it, and any thread may use it. Every call
/// sees the latest pins and approved config, so one guard can serve a long-running program.
#[derive(Clone, Debug)]
pub struct Guard {
    pub(crate) workspace: Arc<Workspace>,
    /// One, or several where each waits for a database across a network.
    pub(crate) states: Arc<[Mutex<State>]>,
    pub(crate) deferred: Option<Arc<Mutex<Deferred>>>,
    pub(crate) least_mode: Mode,
    pub(crate) confinement: Option<Arc<Confinement>>,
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
        let is_shared = workspace.machine.state.as_deref().is_some_and(Membership::shares_database);
        let count = if is_shared { CONNECTIONS } else { 1 };
        Self {
            states: State::several(&workspace, count),
            workspace,
            deferred: None,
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
        self.states.iter().for_each(|state| locked(state).close());
    }

    /// The workspace, as an absolute path without links.
    pub fn root(&self) -> &Path {
        &self.workspace.root
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let free = self.states.iter().find_map(|state| state.try_lock().ok());
        free.unwrap_or_else(|| locked(&self.states[TURN.fetch_add(1, Relaxed) % self.states.len()]))
    }

    pub(crate) fn state_folder(&self) -> Result<&Path> {
        self.workspace.state_folder()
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
        if !Arc::ptr_eq(&moved.states, &here.states) {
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
        self.in_force().warning().to_owned()
    }

    /// Whether anything unapproved blocks waking.
    pub fn is_strict(&self) -> bool {
        self.mode_under(&self.in_force()) == Mode::Strict
    }

    pub(crate) fn config(&self) -> Config {
        self.in_force().config.clone()
    }
}

/// A panic rolls its transaction back, and leaves nothing half done.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
