//! The format of the files under `harnesses/`.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::paths::Places;
use crate::{Machine, Tools};

macro_rules! described {
    ($($name:literal),*) => { [$(($name, include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json")))),*] };
}
const DESCRIPTIONS: [(&str, &str); 13] = described![
    "claude-code",
    "codex",
    "gemini",
    "openclaw",
    "opencode",
    "hermes",
    "cursor",
    "copilot",
    "windsurf",
    "cline",
    "aider",
    "nanobot",
    "agenthood"
];

/// What a file is for, which decides who may change it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The owner's standing orders, skills included.
    #[default]
    Instructions,
    /// The agent's own notes.
    Memory,
    /// Harness, hook and MCP configuration.
    Settings,
}

/// How much of a file reaches the prompt on waking, most first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loaded {
    /// All of it.
    #[default]
    Always,
    /// Its name and description.
    Summary,
    /// None, until the agent's work calls for it.
    OnDemand,
}

impl Kind {
    /// For a file that no description covers, by its path within the workspace.
    pub fn by_name(path: &Path) -> Self {
        let is_memory =
            ["MEMORY.md", "USER.md", "HEARTBEAT.md"].iter().any(|name| path.ends_with(name));
        if is_memory || path.starts_with("memory") { Self::Memory } else { Self::Instructions }
    }

    /// As in the config and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Memory => "memory",
            Self::Settings => "settings",
        }
    }
}

impl Loaded {
    /// As in the config and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Always => "always",
            Self::Summary => "summary",
            Self::OnDemand => "on-demand",
        }
    }
}

/// What a setting gives away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    /// Permission prompts are off.
    NoPrompts,
    /// Any shell command may run.
    FreeShell,
    /// Hooks do not run.
    HooksOff,
    /// Model requests go to another URL.
    Redirect,
}

/// A program that runs an agent.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Harness {
    /// As in `inoculate hook NAME`.
    pub name: String,
    /// It wakes by itself, where a coding agent is handed a task.
    pub autonomous: bool,
    /// Its tools stay in the folder that an earlier command went to, and its hooks are not told.
    pub hides_folder: bool,
    /// The job of each of its tools.
    pub tools: Tools,
    /// Paths that show that someone uses it.
    pub(crate) signs: Vec<String>,
    /// Its file names are too plain to mean anything without a sign.
    pub(crate) only_in_use: bool,
    /// The first of these that resolves is `{home}`.
    pub(crate) home: Vec<String>,
    /// Later files win.
    pub(crate) settings: Vec<Source>,
    /// Settings that hold prompt text.
    pub(crate) prompt_settings: Vec<String>,
    pub(crate) workspaces: Option<Workspaces>,
    /// The first source that loads a file decides how.
    pub(crate) files: Vec<Source>,
    pub(crate) imports: Option<Imports>,
    pub(crate) writes: Option<Writes>,
    pub(crate) checks: Vec<Check>,
    /// Folders, absolute or under `{home}`, through which its client finds a server that is already running.
    pub(crate) servers: Vec<String>,
    /// If any are given, its program hands the tools to a server unless it has one of these runs
    /// of arguments. Only an option may follow, or what a last `*` stands for.
    pub runs_tools_with: Vec<String>,
    /// Settings that it changes by itself, and that give nothing away.
    pub(crate) bookkeeping: Vec<String>,
    /// Settings in which it keeps its user's answers to its questions.
    pub(crate) answers: Vec<String>,
    /// Where it keeps its conversations.
    pub(crate) transcripts: Vec<String>,
    pub(crate) stand_ins: Vec<StandIns>,
}

/// Places where the real client was seen to ignore a stand-in.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StandIns {
    pub paths: Vec<String>,
    pub form: crate::StandIn,
    /// Names of files that it would stop loading.
    pub would_hide: Vec<String>,
}

/// For a harness whose agents have folders of their own, wherever it is started.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workspaces {
    /// A folder with this file is one.
    pub marker: String,
    /// The first of these that resolves is one.
    pub default: Vec<String>,
    pub others: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    pub id: Option<String>,
    #[serde(rename = "in")]
    pub folders: Folders,
    pub paths: Vec<String>,
    pub kind: Kind,
    pub loaded: Loaded,
    /// The first that fits replaces `loaded`.
    pub front_matter: Vec<FrontMatterRule>,
    /// In each folder, only the first path that exists loads.
    pub first: bool,
    /// An empty file does not count as existing, for `first` and for others' `unless`.
    pub skip_empty: bool,
    /// Loads only if the sources with these ids found nothing.
    pub unless: Vec<String>,
    pub when: Option<Condition>,
    /// Loads only the file that this setting names.
    pub selected_by: Option<String>,
    /// Does not load, but is one small step from it.
    pub dormant: bool,
    /// Paths whose names are too plain to mean anything without a sign of the harness.
    pub only_in_use: Vec<String>,
    pub imports: Option<ImportReach>,
    /// The agent never has to ask before writing here.
    pub agent_writes: bool,
    /// Each file is the prompt of a different agent, so their sizes do not add up.
    pub separate_prompts: bool,
}

/// Where a source's relative paths are tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Folders {
    #[default]
    Workspace,
    /// From the git root down to the workspace.
    Repository,
    /// The same, but from the file system's root when there is no repository.
    RepositoryOrAncestors,
    Ancestors,
    Below,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrontMatterRule {
    pub key: String,
    /// When empty, any value fits.
    #[serde(default)]
    pub is: Vec<String>,
    pub loaded: Loaded,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub key: String,
    pub is: Vec<Value>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Imports {
    pub syntax: ImportSyntax,
    pub hops: usize,
    /// The outermost of these folders bounds a project file's imports.
    pub within: Folders,
    #[serde(default)]
    pub only_in_use: bool,
}

/// Which text a harness looks for imports in.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImportSyntax {
    /// What Markdown shows as prose.
    Markdown,
    /// All but what is between backticks.
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImportReach {
    Project,
    Anywhere,
}

/// When the agent may write a file without asking.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Writes {
    pub grants: Vec<Grant>,
    /// Settings that list files which it must ask about.
    pub protected_by: Vec<String>,
    /// How to stop it, as the rest of a sentence.
    pub fix: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grant {
    pub when: Option<Condition>,
    pub unless: Option<Condition>,
    /// Outside the workspace too.
    pub anywhere: bool,
    /// Folders of the workspace that it leaves out.
    pub except: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub risk: Risk,
    pub key: String,
    /// When empty, any value is risky.
    #[serde(default)]
    pub is: Vec<Value>,
    /// The risk is the harness's default, until one of these is set.
    #[serde(default)]
    pub default_unless: Vec<String>,
}

impl Harness {
    /// The harnesses that Inoculate knows.
    pub fn built_in() -> &'static [Self] {
        static ALL: LazyLock<Vec<Harness>> =
            LazyLock::new(|| DESCRIPTIONS.map(|(_, text)| Harness::parse(text)).into());
        &ALL
    }

    /// One of them, without the cost of reading the others.
    pub fn named(name: &str) -> Option<&'static Self> {
        static READ: [OnceLock<Harness>; DESCRIPTIONS.len()] = [const { OnceLock::new() }; _];
        let at = DESCRIPTIONS.iter().position(|(known, _)| *known == name)?;
        Some(READ[at].get_or_init(|| Self::parse(DESCRIPTIONS[at].1)))
    }

    fn parse(text: &str) -> Self {
        let mut harness: Self =
            serde_json::from_str(text).expect("a built-in description is valid");
        // A skill's other pages are read when it is used.
        let pages = |source: &Source| {
            let folders = source.paths.iter().filter_map(|path| path.strip_suffix("/SKILL.md"));
            let paths = folders
                .map(|folder| format!("{}/**/*.md", folder.trim_end_matches("/**")))
                .collect();
            Source { paths, folders: source.folders, loaded: Loaded::OnDemand, ..Source::default() }
        };
        let pages: Vec<Source> =
            harness.files.iter().map(pages).filter(|source| !source.paths.is_empty()).collect();
        harness.files.extend(pages);
        harness
    }

    /// Its own folder, such as `~/.claude`, whether or not that exists.
    pub fn home_on(&self, machine: &Machine) -> Option<PathBuf> {
        let places = Places::without_settings(machine, None);
        let folder = std::env::current_dir().unwrap_or_default();
        self.home
            .iter()
            .flat_map(|template| places.resolve(template, &folder))
            .next()
            .map(|pattern| pattern.literal())
    }

    /// The files in which it has kept its conversations on this machine.
    pub fn transcripts(&self, machine: &Machine) -> Vec<PathBuf> {
        let home = self.home_on(machine);
        let places = Places::without_settings(machine, home.as_deref());
        let patterns =
            self.transcripts.iter().flat_map(|template| places.resolve(template, Path::new("")));
        patterns.flat_map(|pattern| crate::surface::matching(&pattern)).collect()
    }

    /// A user's own agent, which loads the files that each list of globs matches.
    pub fn custom(
        name: &str,
        files: impl IntoIterator<Item = (Vec<String>, Kind, Loaded)>,
    ) -> Self {
        let source = |(paths, kind, loaded)| Source { paths, kind, loaded, ..Source::default() };
        Self {
            name: name.to_owned(),
            autonomous: true,
            files: files.into_iter().map(source).collect(),
            ..Self::default()
        }
    }

    /// Whether it came from [`Harness::custom`].
    pub fn is_custom(&self) -> bool {
        self.signs.is_empty()
    }
}
