//! Follows `@path` imports from file to file.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::Load;
use super::Slot;
use super::disk::Disk;
use super::permissions::Writable;
use crate::description::{ImportReach, Imports};
use crate::paths::Places;
use crate::{Kind, Loaded, Problem, imports};

pub struct Follower<'a> {
    pub imports: &'a Imports,
    /// A project file cannot import from outside this folder.
    pub boundary: PathBuf,
    pub places: Places<'a>,
    pub writable: &'a Writable<'a>,
}

impl Follower<'_> {
    /// Adds what the `importers`, which index `loads`, pull in.
    pub fn follow(
        &self,
        loads: &mut Vec<Load>,
        importers: &[(usize, ImportReach)],
        disk: &mut Disk,
    ) {
        let mut known: HashMap<PathBuf, usize> =
            loads.iter().enumerate().map(|(at, load)| (load.path.clone(), at)).collect();
        let mut followed: HashSet<usize> = HashSet::new();
        // Breadth first, and always-loaded files first, so each file gets its shortest, strongest route.
        for loaded in [Loaded::Always, Loaded::OnDemand] {
            let roots = importers.iter().filter(|(at, _)| loads[*at].loaded == loaded);
            let mut queue: VecDeque<(Vec<usize>, ImportReach)> =
                roots.map(|(at, reach)| (vec![*at], *reach)).collect();
            while let Some((route, reach)) = queue.pop_front() {
                let Some(&importer) = route
                    .last()
                    .filter(|at| route.len() <= self.imports.hops && followed.insert(**at))
                else {
                    continue;
                };
                let from = loads[importer].path.clone();
                for path in self.targets(&from, reach, disk) {
                    let at = *known.entry(path.clone()).or_insert(loads.len());
                    if route.contains(&at) {
                        let name = path.file_name().unwrap_or_default().display();
                        disk.report(Problem::note(
                            &from,
                            format!("imports {name} in a cycle; each file is read once"),
                        ));
                        continue;
                    }
                    let load = self.describe(path, loaded, &from, disk);
                    match loads.get_mut(at) {
                        Some(earlier) if loaded < earlier.loaded => {
                            *earlier = Load { kind: earlier.kind, ..load }
                        }
                        Some(_) => {}
                        None => loads.push(load),
                    }
                    queue.push_back(([&route[..], &[at]].concat(), reach));
                }
            }
        }
    }

    fn targets(&self, from: &Path, reach: ImportReach, disk: &mut Disk) -> Vec<PathBuf> {
        let mut targets = Vec::new();
        let mut written = imports::find(disk.text(from), self.imports.syntax);
        written.sort();
        written.dedup();
        for name in written {
            let path = self.places.expand_home(Path::new(&name), from.parent().unwrap_or(from));
            // Most `@words` are mentions and package names.
            if path.symlink_metadata().is_err() || path.is_dir() {
                if name.ends_with(".md") && !path.is_dir() {
                    disk.slots.insert(Slot::at(path.clone(), self.kind_of(&path), Loaded::Always));
                }
                continue;
            }
            let real = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
            if reach == ImportReach::Anywhere || real.starts_with(&self.boundary) {
                targets.push(path);
            } else {
                // From the repository's root it would load, so it is dormant here.
                if crate::project_folders::git_root(&self.boundary)
                    .is_some_and(|root| real.starts_with(root))
                {
                    disk.read(&[path]);
                }
                disk.report(Problem::note(from, format!("imports {name} from outside the project, which is not loaded unless you approve it")));
            }
        }
        disk.read(&targets);
        targets
    }

    fn kind_of(&self, path: &Path) -> Kind {
        Kind::by_name(path.strip_prefix(&self.boundary).unwrap_or(path))
    }

    fn describe(&self, path: PathBuf, loaded: Loaded, from: &Path, disk: &Disk) -> Load {
        let file = disk.file(&path);
        Load {
            kind: self.kind_of(&path),
            loaded,
            waking_tokens: if loaded == Loaded::Always { file.tokens } else { 0 },
            imported_by: Some(from.to_owned()),
            writer: self.writable.writer(&path, file, false),
            path,
        }
    }
}
