//! A guard's connections to what is stored.

use std::sync::{Arc, Mutex};

use super::in_force::LastRead;
use super::locked;
use crate::pins::{Baseline, LockCache};
use crate::store::{Recent, Store};
use crate::workspace::Workspace;
use crate::{Error, Result};

/// The state folder, which is opened when first needed, and created only to be written.
#[derive(Debug)]
pub(crate) struct State {
    pub(super) workspace: Arc<Workspace>,
    pub(super) store: Option<Store>,
    pub(super) recent: Option<Recent>,
    lock: LockCache,
    /// Shared by all of a guard's states.
    pub(super) last_read: Arc<Mutex<Option<LastRead>>>,
}

impl State {
    pub fn several(workspace: &Arc<Workspace>, count: usize) -> Arc<[Mutex<Self>]> {
        let last_read = Arc::<Mutex<_>>::default();
        let state = |_| {
            let (store, recent, lock) = Default::default();
            Mutex::new(Self {
                workspace: workspace.clone(),
                store,
                recent,
                lock,
                last_read: last_read.clone(),
            })
        };
        (0..count).map(state).collect()
    }

    pub fn store(&mut self) -> Result<&Store> {
        let store = match self.store.take() {
            Some(store) => store,
            None => Store::open(self.workspace.state_folder()?)?,
        };
        Ok(self.store.insert(store))
    }

    /// Without the state folder, the gate remembers for as long as this process lives.
    pub fn stores(&mut self) -> Result<(Result<&Store, String>, &Recent)> {
        let opened = self.store().map(drop).map_err(|error| error.to_string());
        let beside = || Recent::beside(self.store.as_ref(), self.workspace.machine.state.is_some());
        let recent = self.recent.take().map_or_else(beside, Ok)?;
        Ok((
            opened.and_then(|()| self.store.as_ref().ok_or_else(String::new)),
            self.recent.insert(recent),
        ))
    }

    /// Until it is next needed.
    pub fn close(&mut self) {
        (self.store, self.recent) = (None, None);
        // Another SQLite connection counts its revisions afresh.
        locked(&self.last_read).iter_mut().for_each(|last| last.sign = None);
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
