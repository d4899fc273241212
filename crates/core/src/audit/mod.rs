//! The audit: the surface of a folder, and what is wrong with it.

mod accept;
mod entries;
mod rules;

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use inoculate_harness::{Agent, Harness, Kind, Loaded, Machine, Problem, Surface};
use rayon::prelude::*;

use crate::config::{self, Config};
use crate::{Finding, Trouble, scan_document};
pub use entries::{AgentSummary, Entry};

/// The result of [`audit`]. Paths inside the folder are relative, and others absolute.
#[derive(Clone, Debug)]
pub struct Audit {
    /// The audited folder.
    pub root: PathBuf,
    /// What the harnesses load: always-loaded files first.
    pub files: Vec<Entry>,
    /// Files that are overridden, retired or switched off. They are scanned too.
    pub dormant: Vec<String>,
    /// The harnesses that would load something.
    pub agents: Vec<AgentSummary>,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// What could not be checked, and notes.
    pub troubles: Vec<Trouble>,
}

/// Audits a folder, calling `progress` with the number of files as each is scanned. Fails only if there is
/// no such folder; other errors are among the result's troubles.
pub fn audit(
    folder: &Path,
    machine: &Machine,
    progress: &(dyn Fn(usize) + Sync),
) -> io::Result<Audit> {
    let root = dunce::canonicalize(folder)?;
    if !root.is_dir() {
        return Err(io::Error::other("is not a folder; use `inoculate scan` for a single file"));
    }
    let config_path = root.join(config::FILE_NAME);
    let mut problems = Vec::new();
    let config =
        Config::read(&config_path).map_err(|problem| problems.push(problem)).unwrap_or_default();
    let custom = config.harnesses();
    let surface = Surface::discover(&root, Harness::built_in().iter().chain(&custom), machine);
    let subject = Subject { root: &root, config: &config, surface: &surface };

    let scan = |(path, file): (&PathBuf, &inoculate_harness::File)| {
        let found =
            file.document.as_ref().map(|document| scan_document(&subject.name(path), document));
        progress(surface.files.len());
        found.unwrap_or_default()
    };
    let mut findings: Vec<Finding> = surface.files.par_iter().flat_map_iter(scan).collect();
    findings.extend(rules::check(&subject, &findings));
    findings.sort_by_key(Finding::rank);
    for unused in accept::mark(&mut findings, &config.accept) {
        let message = format!("the [[accept]] for {unused} matches no finding; remove it");
        problems.push(Problem::note(&config_path, message));
    }

    let (files, dormant) = entries::list(&subject);
    let trouble = |problem: &Problem| Trouble {
        path: subject.name(&problem.path),
        message: problem.message.clone(),
        is_error: problem.is_error,
    };
    let troubles = problems.iter().chain(&surface.problems).map(trouble).collect();
    Ok(Audit {
        files,
        dormant,
        agents: entries::agents(&subject),
        findings,
        troubles,
        root: root.clone(),
    })
}

/// What the rules and the listing look at.
struct Subject<'a> {
    root: &'a Path,
    config: &'a Config,
    surface: &'a Surface<'a>,
}

impl Subject<'_> {
    fn name(&self, path: &Path) -> String {
        match path.strip_prefix(self.root).unwrap_or(path).to_string_lossy() {
            name if name.is_empty() => ".".to_owned(),
            name => name.replace(MAIN_SEPARATOR, "/"),
        }
    }

    fn text(&self, path: &Path) -> Option<&str> {
        Some(self.surface.files.get(path)?.document.as_ref()?.text())
    }

    /// The agents whose set-up is worth advice. A lone AGENTS.md shows no harness in particular,
    /// so then all that would load something count.
    fn active_agents(&self) -> impl Iterator<Item = &Agent<'_>> {
        let any_in_use =
            self.surface.agents.iter().any(|agent| agent.in_use && !agent.harness.is_custom());
        self.surface.agents.iter().filter(move |agent| agent.in_use || !any_in_use)
    }

    /// The file that advice about an agent's whole prompt is attached to: its first always-loaded
    /// instructions, for preference in its workspace.
    fn main_file<'b>(&self, agent: &'b Agent) -> Option<&'b Path> {
        let candidates = agent
            .loads
            .iter()
            .filter(|load| load.loaded == Loaded::Always && load.kind != Kind::Settings);
        let rank =
            |load: &&inoculate_harness::Load| (load.kind, !load.path.starts_with(&agent.workspace));
        candidates.min_by_key(rank).map(|load| load.path.as_path())
    }
}
