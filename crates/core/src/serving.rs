//! The config's `[serve]`; docs/serve.md describes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::config::{Config, FILE_NAME};
use crate::{Error, Guard, Result};

/// How `inoculate serve` is set up.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Serving {
    /// Providers' URLs, by name.
    pub upstreams: BTreeMap<String, String>,
    /// By name.
    pub agents: BTreeMap<String, ServedAgent>,
    /// What is refused.
    pub limits: ServingLimits,
}

/// What the proxy knows of one agent.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServedAgent {
    /// The only one that it may use.
    pub upstream: Option<String>,
    /// Where its files are, if not in the server's own workspace.
    pub workspace: Option<PathBuf>,
    /// Its user messages come from strangers, and not from its owner.
    pub public: bool,
}

/// What the server refuses.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServingLimits {
    /// Of a body that must be read, once decompressed.
    pub body_mib: u16,
    /// Open at once.
    pub connections: u32,
    /// Of silence from a client.
    pub client_idle_seconds: u32,
    /// Of silence from a provider.
    pub provider_idle_seconds: u32,
}

impl Default for ServingLimits {
    fn default() -> Self {
        Self {
            body_mib: 64,
            connections: 4096,
            client_idle_seconds: 120,
            provider_idle_seconds: 1800,
        }
    }
}

impl Serving {
    pub(crate) fn check(&self) -> Result<(), String> {
        let ServingLimits { body_mib, connections, client_idle_seconds, provider_idle_seconds } =
            self.limits;
        if [body_mib.into(), connections, client_idle_seconds, provider_idle_seconds].contains(&0) {
            return Err("each of `[serve.limits]` must be 1 or more".to_owned());
        }
        let mut wanted = self.agents.values().filter_map(|agent| agent.upstream.as_ref());
        match wanted.find(|name| !self.upstreams.contains_key(*name)) {
            Some(name) => Err(format!("`[serve.upstreams]` has no `{name}`")),
            None => Ok(()),
        }
    }
}

impl Guard {
    /// The approved `[serve]`, and whether the file has another, which waits for `pin`.
    pub fn serving(&self) -> Result<(Serving, bool)> {
        let mut state = self.state();
        state.store()?;
        let baseline = state.baseline()?;
        let written: Config =
            baseline.parse_config_file().map_err(|why| Error::file(FILE_NAME, why))?;
        let is_waiting = written.serve != baseline.config.serve;
        Ok((baseline.config.serve, is_waiting))
    }
}
