//! Turns the path templates of a description into places on this machine.
//!
//! A template may start with `~`, `$VARIABLE` or `{home}`, and may hold `{setting:KEY}`,
//! `{setting-beside:KEY}` (relative to the file that sets it), `{claude_project}` or
//! `{gemini_project}`. The rest is a glob.

use std::collections::HashMap;
use std::env;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use crate::project_folders;
use crate::settings::Settings;

/// The user's home folder and environment.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// Without one, home-level files are left out.
    pub home: Option<PathBuf>,
    /// Inoculate's state folder. Without one, nothing can be pinned or recorded.
    pub state: Option<PathBuf>,
    /// Some variables move a harness's folder.
    pub variables: HashMap<OsString, OsString>,
}

impl Machine {
    /// The one that this process runs on.
    pub fn current() -> Self {
        let home = env::home_dir().map(|home| dunce::canonicalize(&home).unwrap_or(home));
        let state = match env::var_os("INOCULATE_HOME").filter(|folder| !folder.is_empty()) {
            Some(folder) => std::path::absolute(folder).ok(),
            None => {
                dirs::state_dir().or_else(dirs::data_local_dir).map(|base| base.join("inoculate"))
            }
        };
        Self { home, state, variables: env::vars_os().collect() }
    }

    /// A path that may start with `~`, or be relative to `folder`. Any `..` is left in it.
    pub fn expand_home(&self, path: &Path, folder: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => folder.join(path),
        }
    }
}

/// A folder, which is never read as a glob, and a glob below it.
#[derive(Debug)]
pub struct Pattern {
    pub base: PathBuf,
    pub glob: String,
}

impl Pattern {
    pub fn literal(&self) -> PathBuf {
        tidy(&self.base.join(&self.glob))
    }
}

#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub machine: &'a Machine,
    pub harness_home: Option<&'a Path>,
    pub settings: &'a Settings,
}

impl<'a> Places<'a> {
    /// For templates that name no setting.
    pub fn without_settings(machine: &'a Machine, harness_home: Option<&'a Path>) -> Self {
        static NONE: Settings = Settings(Vec::new());
        Self { machine, harness_home, settings: &NONE }
    }

    /// Everything that `template` can stand for, with relative paths taken from `folder`.
    pub fn resolve(&self, template: &str, folder: &Path) -> Vec<Pattern> {
        let (first, rest) = template.split_once('/').unwrap_or((template, ""));
        let start = match first {
            "~" => self.machine.home.clone(),
            "{home}" => self.harness_home.map(Path::to_owned),
            _ if first.starts_with('$') => {
                let value = self
                    .machine
                    .variables
                    .get(&OsString::from(&first[1..]))
                    .filter(|value| !value.is_empty());
                value.map(|value| self.expand_home(Path::new(value), folder))
            }
            _ => return self.fill(template, folder, folder),
        };
        start.map_or(Vec::new(), |start| self.fill(rest, &start, folder))
    }

    /// A path as a user wrote it.
    pub fn expand_home(&self, path: &Path, folder: &Path) -> PathBuf {
        tidy(&self.machine.expand_home(path, folder))
    }

    fn fill(&self, template: &str, base: &Path, workspace: &Path) -> Vec<Pattern> {
        let placeholder = template.split('/').find_map(|part| {
            let name = part.strip_circumfix('{', '}').filter(|name| !name.contains(','))?;
            Some((name, template.split_once(part)?))
        });
        let Some((name, (before, after))) = placeholder else {
            return vec![Pattern { base: base.to_owned(), glob: template.to_owned() }];
        };
        let base = base.join(before);
        let below = |name: String| Pattern {
            base: base.join(name),
            glob: after.trim_start_matches('/').to_owned(),
        };
        let setting =
            |base: &Path, value: &str| match (value.strip_prefix("~/"), &self.machine.home) {
                (Some(rest), Some(home)) => {
                    Pattern { base: home.clone(), glob: format!("{rest}{after}") }
                }
                _ => Pattern { base: base.to_owned(), glob: format!("{value}{after}") },
            };
        let home = self.harness_home.unwrap_or(&base);
        match name.split_once(':').unwrap_or((name, "")) {
            ("claude_project", _) => {
                project_folders::claude(home, workspace).into_iter().map(below).collect()
            }
            ("gemini_project", _) => {
                project_folders::gemini(home, workspace).into_iter().map(below).collect()
            }
            ("setting", key) => {
                self.settings.strings(key).map(|(_, value)| setting(&base, value)).collect()
            }
            ("setting-beside", key) => self
                .settings
                .strings(key)
                .map(|(file, value)| setting(file.parent().unwrap_or(&base), value))
                .collect(),
            _ => vec![below(format!("{{{name}}}"))],
        }
    }
}

/// Removes `.` and `..` by name, as the harnesses do.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            tidied.pop();
        } else {
            tidied.push(component);
        }
    }
    tidied
}

/// The folder that a glob's plain beginning names, and the rest. `None` if it is all plain.
pub fn split_glob<'a>(base: &Path, glob: &'a str) -> Option<(PathBuf, &'a str)> {
    let wild = glob.find(['*', '?', '[', '{'])?;
    let (literal, rest) = glob.split_at(glob[..wild].rfind('/').map_or(0, |slash| slash + 1));
    Some((tidy(&base.join(literal)), rest))
}
