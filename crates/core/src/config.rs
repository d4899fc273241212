//! `inoculate.toml`; docs/config.md describes it.

use std::collections::BTreeMap;
use std::path::Path;

use inoculate_harness::{Harness, Kind, Loaded, Tools};
use inoculate_outbreak::Rules;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::check_version;
use crate::pins::approved_config;
use crate::store::Store;
use crate::workspace::{Workspace, is_text};
use crate::{Error, Mode, Serving, WARNING};

pub const FILE_NAME: &str = "inoculate.toml";
const VERSION: i64 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Checked before the rest, by [`parse_toml`].
    #[serde(rename = "version")]
    _version: i64,
    pub mode: Mode,
    warning: Option<String>,
    files: Vec<Files>,
    kinds: BTreeMap<String, Kind>,
    pub accept: Vec<Acceptance>,
    agents: BTreeMap<String, Permissions>,
    pub limits: Limits,
    trusted: Vec<String>,
    shared: Vec<String>,
    pub tools: Tools,
    pub alerts: Alerts,
    pub serve: Serving,
    /// Why the file, which nobody has approved, could not be used.
    #[serde(skip)]
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    enabled: Option<bool>,
    pub webhook: Option<String>,
    recipients: Option<usize>,
    window_minutes: Option<u32>,
    cooldown_minutes: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Files {
    paths: Vec<String>,
    agent: Option<String>,
    #[serde(default)]
    kind: Kind,
    #[serde(default)]
    loaded: Loaded,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub fingerprint: String,
    pub reason: String,
}

/// A missing list permits everything.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Permissions {
    tools: Option<Vec<String>>,
    delegates: Option<Vec<String>>,
    #[serde(default)]
    forwarder: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub depth: usize,
    pub fan_out: usize,
    pub tool_calls: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { depth: 3, fan_out: 16, tool_calls: 1000 }
    }
}

/// Reads one of our TOML files, whose format version is at most `version`.
pub fn parse_toml<T: DeserializeOwned>(text: &str, version: i64) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<i64>,
    }
    let explain = |error: toml::de::Error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        format!(
            "line {}: {}",
            before.filter(|byte| *byte == b'\n').count() + 1,
            in_users_words(error.message().trim_end())
        )
    };
    let versioned: Versioned = toml::from_str(text).map_err(explain)?;
    check_version(versioned.version.unwrap_or(0), version)?;
    toml::from_str(text).map_err(explain)
}

/// Serde names Rust's types.
fn in_users_words(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else {
        return message.to_owned();
    };
    let expected = match expected {
        "i64" => "a whole number",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number, 0 or more",
        "a boolean" => "true or false",
        "a sequence" => "a list in square brackets",
        _ if expected == "a map" || expected.starts_with("struct ") => "a table",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, String> {
        let config: Self = parse_toml(text, VERSION)?;
        if let Some(accepted) =
            config.accept.iter().find(|accepted| accepted.reason.trim().is_empty())
        {
            return Err(format!("the [[accept]] for {} needs a reason", accepted.fingerprint));
        }
        if config.warning().is_empty() {
            return Err("`warning` is empty; remove it to get the standard one".to_owned());
        }
        let is_web = |url: &String| {
            url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
        };
        if !config.alerts.webhook.iter().all(is_web) {
            return Err("`alerts.webhook` must be an http or https URL".to_owned());
        }
        config.serve.check().map(|()| config)
    }

    /// The approved one, or else what may be obeyed of the file. Also returns why the approvals
    /// could not be read.
    pub fn in_force(workspace: &Workspace, store: Option<&Store>) -> (Self, Option<Error>) {
        match store.map_or(Ok(None), |store| approved_config(workspace, store)) {
            Ok(Some(config)) => (config, None),
            other => (Self::unapproved(workspace), other.err()),
        }
    }

    /// What may be obeyed before the owner has approved it: nothing that weakens the defaults.
    pub fn unapproved(workspace: &Workspace) -> Self {
        if let Some(config) = &workspace.rehearsed {
            return config.clone();
        }
        let file = workspace.read(FILE_NAME).map_err(|error| error.to_string());
        file.and_then(|file| Self::parse(file.unwrap_or_default().text()))
            .unwrap_or_else(|why| Self { fault: Some(why), ..Self::default() })
            .tightening_only()
    }

    fn tightening_only(mut self) -> Self {
        self.agents.values_mut().for_each(|agent| agent.forwarder = false);
        self.kinds.retain(|_, kind| *kind != Kind::Memory);
        self.files.retain(|files| files.kind != Kind::Memory);
        (self.trusted, self.tools, self.alerts, self.serve) = Default::default();
        let (given, usual) = (self.limits, Limits::default());
        let limits = Limits {
            depth: given.depth.min(usual.depth),
            fan_out: given.fan_out.min(usual.fan_out),
            tool_calls: given.tool_calls.min(usual.tool_calls),
        };
        Self {
            mode: self.mode.max(Mode::default()),
            warning: None,
            accept: Vec::new(),
            limits,
            ..self
        }
    }

    pub fn take_kinds(&mut self, other: Self) {
        (self.files, self.kinds) = (other.files, other.kinds);
    }

    pub fn warning(&self) -> &str {
        self.warning.as_deref().unwrap_or(WARNING).trim()
    }

    pub fn trusts(&self, sender: &str) -> bool {
        self.trusted.iter().any(|glob| fast_glob::glob_match(glob, sender))
    }

    pub fn is_shared(&self, path: &str) -> bool {
        self.shared.iter().any(|glob| fast_glob::glob_match(glob, path))
    }

    pub fn is_forwarder(&self, agent: &str) -> bool {
        self.agents.get(agent).is_some_and(|agent| agent.forwarder)
    }

    pub fn has_alerts(&self) -> bool {
        self.alerts.enabled != Some(false)
    }

    pub fn alert_rules(&self) -> Rules {
        let (given, usual) = (&self.alerts, Rules::default());
        let seconds = |minutes: u32| i64::from(minutes) * 60;
        Rules {
            recipients: given.recipients.unwrap_or(usual.recipients).max(2),
            window: given.window_minutes.map_or(usual.window, seconds),
            cooldown: given.cooldown_minutes.map_or(usual.cooldown, seconds),
            forwarders: self
                .agents
                .keys()
                .filter(|agent| self.is_forwarder(agent))
                .cloned()
                .collect(),
        }
    }

    pub fn permits_tool(&self, agent: &str, tool: &str) -> bool {
        self.permits(agent, |permissions| &permissions.tools, tool)
    }

    pub fn permits_delegate(&self, agent: &str, delegate: &str) -> bool {
        self.permits(agent, |permissions| &permissions.delegates, delegate)
    }

    fn permits(
        &self,
        agent: &str,
        list: fn(&Permissions) -> &Option<Vec<String>>,
        name: &str,
    ) -> bool {
        let globs =
            [agent, "*"].into_iter().find_map(|agent| list(self.agents.get(agent)?).as_ref());
        globs.is_none_or(|globs| globs.iter().any(|glob| fast_glob::glob_match(glob, name)))
    }

    /// The user's own agents.
    pub fn harnesses(&self) -> Vec<Harness> {
        let mut agents: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for files in &self.files {
            agents.entry(files.agent.as_deref().unwrap_or("custom")).or_default().push((
                files.paths.clone(),
                files.kind,
                files.loaded,
            ));
        }
        agents.into_iter().map(|(name, files)| Harness::custom(name, files)).collect()
    }

    /// The kind that `[kinds]` gives a path. The longest matching glob wins.
    pub fn kind_of(&self, path: &str) -> Option<Kind> {
        let matching = self.kinds.iter().filter(|(glob, _)| fast_glob::glob_match(glob, path));
        matching.max_by_key(|(glob, _)| glob.len()).map(|(_, kind)| *kind)
    }

    /// The kind of a file that was named, and not found on the surface.
    pub fn kind_by_name(&self, name: &str) -> Kind {
        let lists =
            |files: &&Files| files.paths.iter().any(|glob| fast_glob::glob_match(glob, name));
        let listed = || self.files.iter().filter(lists).map(|files| files.kind).max();
        let usual = || if is_text(name) { Kind::Memory } else { Kind::by_name(Path::new(name)) };
        self.kind_of(name).or_else(listed).unwrap_or_else(usual)
    }
}
