//! `inoculate.toml`; docs/config.md describes it.

use std::collections::BTreeMap;
use std::path::Path;

use inoculate_harness::{Harness, Kind, Loaded, Problem, read_file};
use serde::Deserialize;

pub const FILE_NAME: &str = "inoculate.toml";
const VERSION: i64 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Checked before the rest, by [`Config::read`].
    #[serde(rename = "version")]
    _version: i64,
    files: Vec<Files>,
    kinds: BTreeMap<String, Kind>,
    pub accept: Vec<Acceptance>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Files {
    paths: Vec<String>,
    agent: Option<String>,
    #[serde(default)]
    kind: Kind,
    #[serde(default)]
    loaded: Loaded,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub fingerprint: String,
    pub reason: String,
}

impl Config {
    /// The defaults, if there is no such file.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        if path.symlink_metadata().is_err() {
            return Ok(Self::default());
        }
        let document = read_file(path).map_err(|error| Problem::error(path, error))?;
        Self::parse(document.text())
            .map_err(|message| Problem::error(path, format!("{message}; the config was not used")))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let explain = |error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            format!(
                "line {}: {}",
                before.filter(|byte| *byte == b'\n').count() + 1,
                error.message()
            )
        };
        let table: toml::Table = toml::from_str(text).map_err(explain)?;
        if let Some(version) = table
            .get("version")
            .and_then(toml::Value::as_integer)
            .filter(|version| *version > VERSION)
        {
            return Err(format!(
                "has format version {version}, and this release reads up to {VERSION}; upgrade Inoculate"
            ));
        }
        let config: Self = toml::from_str(text).map_err(explain)?;
        match config.accept.iter().find(|accepted| accepted.reason.trim().is_empty()) {
            Some(accepted) => {
                Err(format!("the [[accept]] for {} needs a reason", accepted.fingerprint))
            }
            None => Ok(config),
        }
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

    /// The kind that the config gives a path. The longest matching glob wins.
    pub fn kind_of(&self, path: &str) -> Option<Kind> {
        let matching = self.kinds.iter().filter(|(glob, _)| fast_glob::glob_match(glob, path));
        matching.max_by_key(|(glob, _)| glob.len()).map(|(_, kind)| *kind)
    }
}
