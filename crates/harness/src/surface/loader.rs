//! Follows one harness's description, as the harness would on waking.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::permissions::{self, Writable};
use super::{Agent, Load, Slot, imported, tokens};
use crate::description::{Folders, Source};
use crate::paths::{Pattern, Places};
use crate::project_folders::git_root;
use crate::settings::{self, Settings};
use crate::{Harness, Kind, Loaded, Machine, Problem, front_matter, is_present};

/// A harness with its home folder and settings on this machine.
pub struct Installed<'h, 'm> {
    pub harness: &'h Harness,
    pub home: Option<PathBuf>,
    machine: &'m Machine,
    settings: Settings,
    /// It is in use at the root.
    has_signs: bool,
}

impl<'h, 'm> Installed<'h, 'm> {
    pub fn new(harness: &'h Harness, root: &Path, machine: &'m Machine, disk: &mut Disk) -> Self {
        let mut installed = Self {
            harness,
            home: harness.home_on(machine),
            machine,
            settings: Settings::default(),
            has_signs: false,
        };
        installed.has_signs = installed.is_in_use(root);
        for source in &harness.settings {
            for path in installed.found(source, Kind::Settings, root, disk).into_iter().flatten() {
                if installed.settings.0.iter().all(|(known, _)| *known != path) {
                    let parsed = settings::parse(&path, disk.text(&path));
                    let value =
                        parsed.map_err(|message| disk.report(Problem::error(&path, message)));
                    installed.settings.0.push((path, value.unwrap_or_default()));
                }
            }
        }
        installed
    }

    pub fn places(&self) -> Places<'_> {
        Places {
            machine: self.machine,
            harness_home: self.home.as_deref(),
            settings: &self.settings,
        }
    }

    pub fn is_in_use(&self, workspace: &Path) -> bool {
        let mut signs =
            self.harness.signs.iter().flat_map(|sign| self.places().resolve(sign, workspace));
        self.harness.is_custom() || signs.any(|sign| is_present(&sign.literal()))
    }

    /// The names to look for in every folder under the root.
    pub fn names_below(&self, root: &Path) -> Vec<OsString> {
        let sources = self.harness.files.iter().filter(|source| source.folders == Folders::Below);
        let marker =
            self.harness.workspaces.iter().map(|workspaces| workspaces.marker.clone().into());
        sources.flat_map(|source| self.first_names(source, root)).chain(marker).collect()
    }

    /// The files that it would load from any folder.
    pub fn slots_anywhere(&self, root: &Path) -> Vec<Slot> {
        let below = self.harness.files.iter().filter(|source| source.folders == Folders::Below);
        let slots = below.flat_map(|source| {
            let patterns = self.patterns(source, root);
            patterns.map(|pattern| Slot::anywhere(&pattern.glob, source.kind, source.loaded))
        });
        let markers = self.harness.workspaces.iter().map(|workspaces| {
            Slot::anywhere(&workspaces.marker, Kind::Instructions, Loaded::Always)
        });
        slots.chain(markers).collect()
    }

    fn first_names(&self, source: &Source, workspace: &Path) -> Vec<OsString> {
        let patterns = self.patterns(source, workspace);
        patterns.filter_map(|pattern| Some(pattern.glob.split('/').next()?.into())).collect()
    }

    fn patterns(&self, source: &Source, folder: &Path) -> impl Iterator<Item = Pattern> {
        let applies = |template: &&String| self.has_signs || !source.only_in_use.contains(template);
        source
            .paths
            .iter()
            .filter(applies)
            .flat_map(|template| self.places().resolve(template, folder))
    }

    /// A source's files, in one list for each folder.
    fn found(
        &self,
        source: &Source,
        kind: Kind,
        workspace: &Path,
        disk: &mut Disk,
    ) -> Vec<Vec<PathBuf>> {
        let folders = match source.folders {
            Folders::Below => {
                let mut below = disk.folders_below(workspace, &self.first_names(source, workspace));
                // Nobody starts in a package, and a repository is a workspace of its own.
                let is_start = |folder: &Path| {
                    !super::workspaces::is_in_package(folder, workspace)
                        && !folder.join(".git").exists()
                };
                below.retain(|folder| !source.dormant || is_start(folder));
                below
            }
            chain => folders_above(chain, workspace),
        };
        let in_folder = |folder: &PathBuf| {
            let patterns = self.patterns(source, folder);
            let find = |pattern| {
                if source.folders != Folders::Below {
                    disk.slots.insert(Slot::new(&pattern, kind, source.loaded));
                }
                disk.find(&pattern)
            };
            patterns.flat_map(find).collect()
        };
        folders.iter().map(in_folder).collect()
    }

    pub fn load(&self, workspace: PathBuf, disk: &mut Disk) -> Agent<'h> {
        let in_use = self.is_in_use(&workspace);
        let writable = Writable::new(self.harness, self.places(), &workspace);
        let mut loads = Vec::new();
        let mut importers = Vec::new();
        let mut seen: HashSet<PathBuf> = HashSet::new();
        let mut sources_with_files: HashSet<&str> = HashSet::new();
        for source in &self.harness.files {
            let is_off = source.dormant
                || source.unless.iter().any(|id| sources_with_files.contains(id.as_str()))
                || source.when.iter().any(|condition| !self.settings.meets(condition));
            // Files that stay off are found all the same, which makes them dormant.
            for mut paths in self.found(source, source.kind, &workspace, disk) {
                paths.iter().for_each(|path| disk.suggest(path, source.kind));
                let counts =
                    |path: &PathBuf| !source.skip_empty || !disk.text(path).trim().is_empty();
                if source.first {
                    paths = paths
                        .iter()
                        .find(|path| counts(path))
                        .or(paths.first())
                        .cloned()
                        .into_iter()
                        .collect();
                }
                for path in paths {
                    if is_off
                        || !self.is_selected(source, &path, disk)
                        || !seen.insert(path.clone())
                    {
                        continue;
                    }
                    sources_with_files.extend(source.id.as_deref().filter(|_| counts(&path)));
                    importers.extend(source.imports.map(|reach| (loads.len(), reach)));
                    loads.push(describe(source, path, disk, &writable));
                }
            }
            if self.harness.is_custom() {
                self.report_unmatched(source, &workspace, disk);
            }
        }
        if let Some(imports) =
            self.harness.imports.as_ref().filter(|imports| in_use || !imports.only_in_use)
        {
            let boundary = folders_above(imports.within, &workspace).swap_remove(0);
            imported::Follower { imports, boundary, places: self.places(), writable: &writable }
                .follow(&mut loads, &importers, disk);
        }
        loads.extend(self.settings_loads(disk, &writable));
        Agent {
            harness: self.harness,
            home: self.home.clone(),
            in_use,
            loads,
            risks: permissions::risks(self.harness, &self.settings),
            workspace,
        }
    }

    fn is_selected(&self, source: &Source, path: &Path, disk: &Disk) -> bool {
        let Some(key) = &source.selected_by else { return true };
        self.settings.strings(key).last().is_some_and(|(_, name)| {
            path.file_stem().is_some_and(|stem| stem == name)
                || front_matter::field(disk.text(path), "name").as_deref() == Some(name)
        })
    }

    /// A typing mistake in the config must not leave a prompt unchecked in silence.
    fn report_unmatched(&self, source: &Source, workspace: &Path, disk: &mut Disk) {
        for pattern in self.patterns(source, workspace) {
            if disk.find(&pattern).is_empty() {
                let advice = if pattern.literal().is_dir() {
                    "; end a folder's path with `/**`"
                } else {
                    ""
                };
                disk.report(Problem::note(
                    &pattern.literal(),
                    format!("is listed in the config, but matches no file{advice}"),
                ));
            }
        }
    }

    fn settings_loads(&self, disk: &Disk, writable: &Writable) -> Vec<Load> {
        let mut prompt_tokens: HashMap<&Path, usize> = HashMap::new();
        for (file, prompt) in
            self.harness.prompt_settings.iter().flat_map(|key| self.settings.strings(key))
        {
            *prompt_tokens.entry(file).or_default() += tokens(prompt);
        }
        let load = |(path, _): &(PathBuf, _)| Load {
            path: path.clone(),
            kind: Kind::Settings,
            loaded: Loaded::Always,
            waking_tokens: prompt_tokens.get(path.as_path()).copied().unwrap_or(0),
            imported_by: None,
            writer: writable.writer(path, disk.file(path), false),
        };
        self.settings.0.iter().map(load).collect()
    }
}

/// Outermost first, and never empty.
fn folders_above(folders: Folders, workspace: &Path) -> Vec<PathBuf> {
    let top = match folders {
        Folders::Workspace | Folders::Below => Some(workspace),
        Folders::Repository => git_root(workspace).or(Some(workspace)),
        Folders::RepositoryOrAncestors => git_root(workspace),
        Folders::Ancestors => None,
    };
    let within = |folder: &&Path| top.is_none_or(|top| folder.starts_with(top));
    let mut chain: Vec<PathBuf> =
        workspace.ancestors().filter(within).map(Path::to_owned).collect();
    chain.reverse();
    chain
}

fn describe(source: &Source, path: PathBuf, disk: &Disk, writable: &Writable) -> Load {
    let field = |key: &str| front_matter::field(disk.text(&path), key);
    let rule = source.front_matter.iter().find(|rule| {
        field(&rule.key).is_some_and(|value| rule.is.is_empty() || rule.is.contains(&value))
    });
    let loaded = rule.map_or(source.loaded, |rule| rule.loaded);
    let waking_tokens = match loaded {
        _ if source.separate_prompts || source.kind == Kind::Settings => 0,
        Loaded::Always => disk.file(&path).tokens,
        Loaded::Summary => {
            ["name", "description"].into_iter().filter_map(field).map(|text| tokens(&text)).sum()
        }
        Loaded::OnDemand => 0,
    };
    let writer = writable.writer(&path, disk.file(&path), source.agent_writes);
    Load { path, kind: source.kind, loaded, waking_tokens, imported_by: None, writer }
}
