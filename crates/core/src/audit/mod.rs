//! The audit: the surface of a folder, and what is wrong with it.

mod accept;
mod entries;
mod rules;

use std::path::{Path, PathBuf};

use inoculate_harness::{Agent, Harness, Kind, Loaded, Problem, Surface};
use rayon::prelude::*;

use crate::config::{self, Config};
use crate::pins::{Baseline, Basis, Inventory, Item};
use crate::workspace::Workspace;
use crate::{Drift, Finding, Guard, Result, Trouble, scan_document};
pub use accept::fingerprint;
pub use entries::{AgentSummary, Entry};

/// The result of [`Guard::audit`]. Paths inside the folder are relative, and others absolute.
#[derive(Clone, Debug)]
pub struct Audit {
    /// The audited folder.
    pub root: PathBuf,
    /// What the files were compared with.
    pub basis: Basis,
    /// What the harnesses load: always-loaded files first.
    pub files: Vec<Entry>,
    /// Files that are overridden, retired or switched off. They are scanned too.
    pub dormant: Vec<String>,
    /// The harnesses that would load something.
    pub agents: Vec<AgentSummary>,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// Findings that the approved config accepts.
    pub waived: Vec<Finding>,
    /// What could not be checked, and notes.
    pub troubles: Vec<Trouble>,
}

impl Guard {
    /// Audits the workspace, calling `progress` with the number of files as each is scanned. What
    /// could not be checked is among the result's troubles.
    pub fn audit(&self, progress: &(dyn Fn(usize) + Sync)) -> Result<Audit> {
        let workspace = self.workspace();
        let (baseline, state_error) = self.state().baseline_at_least()?;
        let config_path = workspace.root.join(config::FILE_NAME);
        let mut problems: Vec<Problem> = Vec::new();
        problems.extend(state_error.map(|error| {
            Problem::note(
                &workspace.root,
                format!("compared with the lockfile alone, because {error}"),
            )
        }));
        // The file on disk says what to list, so that a new `[[files]]` shows before it is approved.
        let config = baseline.parse_config_file().unwrap_or_else(|why| {
            problems.push(Problem::error(&config_path, format!("{why}; the config was not used")));
            baseline.config.clone()
        });
        let mut custom = config.harnesses();
        if baseline.basis == Basis::Approved && !baseline.matches_pin(&Item::of_config(&baseline)) {
            custom.extend(baseline.config.harnesses());
        }
        let surface = Surface::discover(
            &workspace.root,
            Harness::built_in().iter().chain(&custom),
            &workspace.machine,
        );
        let drift = match baseline.basis {
            Basis::NeverPinned => Vec::new(),
            _ => baseline
                .compare(workspace, &Inventory::of(&surface, workspace, &config, &baseline).items),
        };
        let subject =
            Subject { workspace, config: &config, baseline: &baseline, surface: &surface, drift };

        let scan = |(path, file): (&PathBuf, &inoculate_harness::File)| {
            let found =
                file.document.as_ref().map(|document| scan_document(&subject.name(path), document));
            progress(surface.files.len());
            found.unwrap_or_default()
        };
        let mut findings: Vec<Finding> = surface.files.par_iter().flat_map_iter(scan).collect();
        findings.extend(rules::check(&subject, &findings));
        findings.sort_by_key(Finding::rank);
        for unused in accept::mark(&mut findings, &config.accept, &baseline.config.accept) {
            let message = format!("the [[accept]] for {unused} matches no finding; remove it");
            problems.push(Problem::note(&config_path, message));
        }

        let (files, dormant) = entries::list(&subject);
        let (waived, findings) = findings.into_iter().partition(|finding| finding.is_waived);
        let troubles = problems
            .iter()
            .chain(&surface.problems)
            .map(|problem| Trouble::of(workspace, problem))
            .collect();
        let (root, basis, agents) =
            (workspace.root.clone(), baseline.basis, entries::agents(&subject));
        Ok(Audit { root, basis, files, dormant, agents, findings, waived, troubles })
    }
}

/// What the rules and the listing look at.
struct Subject<'a> {
    workspace: &'a Workspace,
    config: &'a Config,
    baseline: &'a Baseline,
    surface: &'a Surface<'a>,
    drift: Vec<Drift>,
}

impl Subject<'_> {
    fn name(&self, path: &Path) -> String {
        self.workspace.name(path)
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

    fn unguarded_agents(&self) -> impl Iterator<Item = &Agent<'_>> {
        self.active_agents().filter(|agent| {
            crate::Protection::of(agent) != crate::Protection::Active
                || self.baseline.config.mode == crate::Mode::Observe
        })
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
