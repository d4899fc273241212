//! What an agent's settings let it do.

use std::path::Path;

use serde_json::Value;

use super::{File, RiskySetting, Writer};
use crate::Harness;
use crate::description::Grant;
use crate::paths::Places;
use crate::settings::Settings;

pub fn risks(harness: &Harness, settings: &Settings) -> Vec<RiskySetting> {
    let mut found = Vec::new();
    for check in &harness.checks {
        for setting in settings.all(&check.key) {
            if check.is.contains(setting.value) || (check.is.is_empty() && setting.value != "") {
                let value =
                    setting.value.as_str().map_or_else(|| setting.value.to_string(), str::to_owned);
                found.push(RiskySetting {
                    risk: check.risk,
                    key: setting.key,
                    set: Some((setting.file.to_owned(), value)),
                });
            }
        }
        if !check.default_unless.is_empty()
            && check.default_unless.iter().all(|key| settings.all(key).is_empty())
        {
            found.push(RiskySetting { risk: check.risk, key: check.key.clone(), set: None });
        }
    }
    found
}

/// The writes that one agent may make without asking.
pub struct Writable<'a> {
    workspace: &'a Path,
    grants: Vec<&'a Grant>,
    /// Globs of absolute paths, or of paths inside the workspace.
    protected: Vec<String>,
}

impl<'a> Writable<'a> {
    pub fn new(harness: &'a Harness, places: Places, workspace: &'a Path) -> Self {
        let settings = places.settings;
        let in_force = |grant: &&Grant| {
            grant.when.iter().all(|condition| settings.meets(condition))
                && !grant.unless.iter().any(|condition| settings.meets(condition))
        };
        let lists = harness
            .writes
            .iter()
            .flat_map(|writes| &writes.protected_by)
            .flat_map(|key| settings.all(key));
        let globs = lists.flat_map(|setting| protected_globs(setting.value));
        let anchored = |glob: &str| match glob {
            _ if glob.starts_with("//") => glob[1..].to_owned(),
            _ if glob.starts_with("~/") => {
                places.expand_home(Path::new(glob), workspace).to_string_lossy().into_owned()
            }
            _ if !glob.contains('/') => format!("**/{glob}"),
            _ => glob.trim_start_matches("./").trim_start_matches('/').to_owned(),
        };
        let grants =
            harness.writes.iter().flat_map(|writes| &writes.grants).filter(in_force).collect();
        Self { workspace, grants, protected: globs.map(anchored).collect() }
    }

    pub fn writer(&self, path: &Path, file: &File, is_agents_own: bool) -> Option<Writer> {
        let inside = path.strip_prefix(self.workspace).ok();
        let is_protected = |glob: &String| {
            inside
                .into_iter()
                .chain([path])
                .any(|path| fast_glob::glob_match(glob, path.as_os_str().as_encoded_bytes()))
        };
        if file.read_only || self.protected.iter().any(is_protected) {
            return None;
        }
        let covers = |grant: &&&Grant| {
            grant.anywhere
                || inside
                    .is_some_and(|path| !grant.except.iter().any(|folder| path.starts_with(folder)))
        };
        let granted =
            self.grants.iter().filter(covers).map(|grant| {
                if grant.when.is_some() { Writer::BySetting } else { Writer::ByDefault }
            });
        granted.chain(is_agents_own.then_some(Writer::ByDefault)).max()
    }
}

/// Claude Code lists `Edit(GLOB)`; opencode maps a glob to an action.
fn protected_globs(value: &Value) -> Vec<&str> {
    match value {
        Value::String(rule) if rule == "Edit" => vec!["**"],
        Value::String(rule) => rule.strip_circumfix("Edit(", ')').into_iter().collect(),
        Value::Object(rules) => rules
            .iter()
            .filter(|(_, action)| *action != "allow")
            .map(|(glob, _)| glob.as_str())
            .collect(),
        _ => Vec::new(),
    }
}
