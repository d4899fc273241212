//! The guard of one workspace: gathers facts, asks the policy, records, and answers.

mod conversation;
mod event;
mod recording;
mod wake;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use inoculate_harness::Machine;

use crate::pins::{Baseline, LockCache};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{Error, Mode, Result};
pub use conversation::{Conversation, Delegation};
pub use event::{Event, EventKind, Ruling, Verdict};
pub(crate) use wake::Waking;

/// Guards the agents of one workspace. Clones share it, and any thread may use it. Every call
/// sees the latest pins and approved config, so one guard can serve a long-running program.
#[derive(Clone, Debug)]
pub struct Guard {
    workspace: Arc<Workspace>,
    state: Arc<Mutex<State>>,
    least_mode: Mode,
}

/// The state folder, which is opened when first needed, and created only to be written.
#[derive(Debug)]
pub(crate) struct State {
    workspace: Arc<Workspace>,
    store: Option<Store>,
    lock: LockCache,
}

impl Guard {
    /// For the user that this process runs as.
    pub fn open(workspace: impl AsRef<Path>) -> Result<Self> {
        Self::open_on(workspace, Machine::current())
    }

    /// With another home and state folder.
    pub fn open_on(workspace: impl AsRef<Path>, machine: Machine) -> Result<Self> {
        let folder = workspace.as_ref();
        let workspace =
            Arc::new(Workspace::open(folder, machine).map_err(|error| Error::file(folder, error))?);
        let state = State { workspace: workspace.clone(), store: None, lock: None };
        Ok(Self { workspace, state: Arc::new(Mutex::new(state)), least_mode: Mode::Observe })
    }

    /// The same guard in strict mode, whatever the config says.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { least_mode: Mode::Strict, ..self }
    }

    pub(crate) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        // A panic rolls its transaction back, and leaves nothing half done.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn mode(&self, baseline: &Baseline) -> Mode {
        baseline.config.mode.max(self.least_mode)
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
