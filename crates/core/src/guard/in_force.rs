//! The config and the cleaned strains, read again only when they may have changed.

use std::sync::Arc;
use std::time::Instant;

use inoculate_harness::{Job, guess, unwrapped};
use inoculate_outbreak::Catalog;
use jiff::Timestamp;
use serde_json::Value;

use super::{State, locked};
use crate::config::{self, Config};
use crate::gate::stamp::stamp;
use crate::store::{LEASE, Store};
use crate::workspace::Workspace;
use crate::{Digest, Error, Guard, Mode};

/// What any of a guard's states read last.
#[derive(Clone, Debug)]
pub struct LastRead {
    time: Instant,
    /// The store's revision and the config file's stamp, if both can be trusted.
    pub sign: Option<(Option<(i64, i64)>, String)>,
    in_force: Arc<InForce>,
}

/// What the guard goes by at one moment. Using it touches no database.
#[derive(Debug)]
pub struct InForce {
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) config: Config,
    pub(crate) cleaned: Arc<Catalog>,
    /// Why the approvals could not be read.
    pub(crate) fault: Option<String>,
    revision: Digest,
}

impl Guard {
    /// Takes microseconds, unless another thread is using this guard.
    pub fn in_force(&self) -> Arc<InForce> {
        self.state().in_force()
    }

    /// The config's mode, unless this guard was made [`Guard::strict`].
    pub fn mode_under(&self, in_force: &InForce) -> Mode {
        self.at_least(in_force.config.mode)
    }
}

impl State {
    pub fn in_force(&mut self) -> Arc<InForce> {
        let (workspace, last_read) = (self.workspace.clone(), self.last_read.clone());
        let (store, unopened) =
            self.existing_store().map_or_else(|error| (None, Some(error)), |store| (store, None));
        let file = stamp(&workspace.root.join(config::FILE_NAME), Timestamp::now());
        let (last, time) = (locked(&last_read).clone(), Instant::now());
        let is_leased =
            |last: &&LastRead| store.is_some_and(Store::is_shared) && time - last.time < LEASE;
        if let Some(LastRead { sign: Some((_, then)), in_force, .. }) =
            last.as_ref().filter(is_leased)
            && Some(then) == file.as_ref()
        {
            return in_force.clone();
        }
        let sign =
            store.map(Store::revision).transpose().ok().zip(file).filter(|_| unopened.is_none());
        let in_force = match last {
            Some(last) if sign.is_some() && last.sign == sign => last.in_force,
            last => {
                let (config, fault) = Config::in_force(&workspace, store);
                let cleaned = store.map(Store::cleaned).transpose();
                let fault = unopened
                    .as_ref()
                    .or(fault.as_ref())
                    .or(cleaned.as_ref().err())
                    .map(Error::to_string);
                // While the store is out of reach, what was last approved stays in force.
                let (config, cleaned) = match last.filter(|_| fault.is_some()) {
                    Some(last) => (last.in_force.config.clone(), last.in_force.cleaned.clone()),
                    None => (config, cleaned.ok().flatten().unwrap_or_default()),
                };
                let revision =
                    Digest::of(&[format!("{config:?} {}", cleaned.wordings()).as_bytes()]);
                Arc::new(InForce { workspace, config, cleaned, fault, revision })
            }
        };
        let sign = sign.filter(|_| in_force.fault.is_none());
        *locked(&last_read) = Some(LastRead { time, sign, in_force: in_force.clone() });
        in_force
    }
}

impl InForce {
    /// Changes when the same text could get another answer.
    pub fn revision(&self) -> Digest {
        self.revision
    }

    pub(crate) fn replicator_in(&self, text: &str) -> Option<String> {
        crate::gate::text::added_replicator(&self.cleaned, None, text, crate::Severity::High)
    }

    /// The warning for every prompt.
    pub fn warning(&self) -> &str {
        self.config.warning()
    }

    /// What a tool is for, as far as can be told.
    pub fn job_of(&self, tool: &str, input: &Value) -> Option<Job> {
        let (job, tool, input) = unwrapped(&self.config.tools, None, tool, input);
        job.or_else(|| guess(tool, input))
    }
}
