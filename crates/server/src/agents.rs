//! The agents that use the server.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{Arc, Mutex};

use inoculate_core::{Digest, Event, EventKind, Guard, Result, ServedAgent};
use quick_cache::sync::Cache;

use crate::refusal::Refusal;
use crate::site::Site;

const UNNAMED: &str = "default";
const REMEMBERED: usize = 20_000;
const NAME_BYTES: usize = 128;

pub struct Agents {
    /// The server's own workspace first.
    pub sites: Vec<Arc<Site>>,
    configured: BTreeMap<String, Arc<Agent>>,
    others: Cache<String, Arc<Agent>>,
}

pub struct Agent {
    pub name: String,
    pub settings: ServedAgent,
    pub site: Arc<Site>,
    /// Requests that were checked, and posts that were passed on unread, since the server started.
    pub checked: AtomicU64,
    pub unread: AtomicU64,
    /// In seconds.
    pub last_seen: AtomicI64,
    pub last_prompt: Mutex<u128>,
}

/// Says what is wrong with an agent's name, if anything.
pub fn check_name(name: &str) -> Result<(), &'static str> {
    let is_fit =
        !name.trim().is_empty() && name.len() <= NAME_BYTES && !name.contains(char::is_control);
    if is_fit {
        Ok(())
    } else {
        Err("an agent's name must have 1 to 128 bytes, and no control characters")
    }
}

impl Agents {
    pub fn new(guard: &Guard, settings: &BTreeMap<String, ServedAgent>) -> Result<Self> {
        let (mut sites, mut configured) = (vec![Arc::new(Site::new(guard)?)], BTreeMap::new());
        for (name, settings) in settings {
            let guard = guard.reopened_at(settings.workspace.as_deref().unwrap_or(guard.root()))?;
            let at = sites
                .iter()
                .position(|site| site.guard.root() == guard.root())
                .unwrap_or(sites.len());
            if at == sites.len() {
                sites.push(Arc::new(Site::new(&guard)?));
            }
            configured.insert(name.clone(), Agent::new(name, settings.clone(), &sites[at]));
        }
        Ok(Self { sites, configured, others: Cache::new(REMEMBERED) })
    }

    pub fn home(&self) -> &Arc<Site> {
        &self.sites[0]
    }

    pub fn named(&self, name: Option<&str>) -> Result<Arc<Agent>, Refusal> {
        let name = name.unwrap_or(UNNAMED);
        check_name(name).map_err(|why| Refusal::new(400, why))?;
        if let Some(agent) = self.configured.get(name) {
            return Ok(agent.clone());
        }
        let new = || Ok::<_, Infallible>(Agent::new(name, ServedAgent::default(), self.home()));
        let Ok(agent) = self.others.get_or_insert_with(name, new);
        Ok(agent)
    }

    pub fn all(&self) -> impl Iterator<Item = Arc<Agent>> {
        self.configured.values().cloned().chain(self.others.iter().map(|(_, agent)| agent))
    }
}

impl Agent {
    fn new(name: &str, settings: ServedAgent, site: &Arc<Site>) -> Arc<Self> {
        let (checked, unread, last_seen, last_prompt) = Default::default();
        Arc::new(Self {
            name: name.to_owned(),
            settings,
            site: site.clone(),
            checked,
            unread,
            last_seen,
            last_prompt,
        })
    }

    /// With an empty history.
    pub fn event(&self, kind: EventKind) -> Event {
        Event { agent: self.name.clone(), kind, history: Some(Vec::new()), ..Event::default() }
    }

    pub fn key<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> Digest {
        key_of(&self.name, parts)
    }
}

/// A cache key that no other agent, and no other list of parts, has.
pub fn key_of<'a>(agent: &str, parts: impl IntoIterator<Item = &'a str>) -> Digest {
    // This byte is in no UTF-8.
    let parts = parts.into_iter().flat_map(|part| [b"\xff", part.as_bytes()]);
    Digest::of(&[agent.as_bytes()].into_iter().chain(parts).collect::<Vec<_>>())
}
