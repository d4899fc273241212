//! One look at the file system, shared by all harnesses: no folder or file is read twice.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{File, tokens};
use crate::paths::{Pattern, split_glob, tidy};
use crate::stand_in::is_marked_and_empty;
use crate::{Kind, Problem, read_file, walk};

#[derive(Default)]
pub struct Disk {
    pub slots: BTreeSet<super::Slot>,
    files: HashMap<PathBuf, File>,
    problems: BTreeSet<Problem>,
    listings: HashMap<(PathBuf, usize), Vec<PathBuf>>,
    /// Entries under the root whose names some harness looks for.
    below: Vec<PathBuf>,
}

impl Disk {
    pub fn index_below(&mut self, root: &Path, depth: usize, names: HashSet<OsString>) {
        let found = walk(root, depth, &|name, _| names.contains(name));
        self.problems.extend(found.problems);
        self.below = found.paths;
    }

    /// The folders under `workspace` that hold one of `names`.
    pub fn folders_below(&self, workspace: &Path, names: &[OsString]) -> Vec<PathBuf> {
        let named = self
            .below
            .iter()
            .filter(|path| names.iter().any(|name| path.file_name() == Some(name)));
        let folders = named
            .filter_map(|path| path.parent())
            .filter(|folder| folder.starts_with(workspace) && *folder != workspace);
        folders.map(Path::to_owned).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The files that a pattern matches, which are then read.
    pub fn find(&mut self, pattern: &Pattern) -> Vec<PathBuf> {
        let paths = self.matches(&pattern.base, &pattern.glob);
        self.read(&paths);
        paths
    }

    pub fn matches(&mut self, base: &Path, glob: &str) -> Vec<PathBuf> {
        let Some((folder, glob)) = split_glob(base, glob) else {
            let path = tidy(&base.join(glob));
            // A folder named like a file is an error to report; `.clinerules` may be either.
            let is_file = self.exists(&path) && (path.extension().is_some() || !path.is_dir());
            return if is_file { vec![path] } else { Vec::new() };
        };
        if !self.exists(&folder) || folder.is_file() {
            return Vec::new();
        }
        // Going one level at a time keeps the walk out of folders that cannot match.
        if let Some((first, rest)) = glob.split_once('/').filter(|(first, rest)| {
            *first != "**"
                && rest.contains('/')
                && first.matches('{').count() == first.matches('}').count()
        }) {
            let inside = walk(&folder, 1, &|name, is_folder| {
                is_folder && fast_glob::glob_match(first, name.as_encoded_bytes())
            });
            self.problems.extend(inside.problems);
            return inside.paths.iter().flat_map(|folder| self.matches(folder, rest)).collect();
        }
        let depth = if glob.contains("**") { usize::MAX } else { glob.split('/').count() };
        let listing = self.listings.entry((folder.clone(), depth)).or_insert_with(|| {
            let found = walk(&folder, depth, &|_, is_folder| !is_folder);
            self.problems.extend(found.problems);
            found.paths
        });
        let fits = |path: &&PathBuf| {
            path.strip_prefix(&folder)
                .is_ok_and(|rest| fast_glob::glob_match(glob, rest.as_os_str().as_encoded_bytes()))
        };
        listing.iter().filter(fits).cloned().collect()
    }

    fn exists(&mut self, path: &Path) -> bool {
        let found = fs::symlink_metadata(path);
        if let Err(error) = &found
            && error.kind() == ErrorKind::PermissionDenied
        {
            let closed = path.ancestors().find(|folder| folder.exists()).unwrap_or(path);
            self.report(Problem::error(closed, format!("cannot be listed: {error}")));
        }
        found.is_ok_and(|found| !is_marked_and_empty(path, &found))
    }

    pub fn read(&mut self, paths: &[PathBuf]) {
        let new: Vec<&PathBuf> =
            paths.iter().filter(|path| !self.files.contains_key(*path)).collect();
        let read: Vec<_> = new.into_par_iter().map(|path| (path, read(path))).collect();
        for (path, file) in read {
            let file = file.unwrap_or_else(|error| {
                self.report(Problem::error(path, error));
                File::default()
            });
            self.files.insert(path.clone(), file);
        }
    }

    /// Notes what a file that was found would be if it were loaded.
    pub fn suggest(&mut self, path: &Path, kind: Kind) {
        self.files.get_mut(path).into_iter().for_each(|file| file.kind = file.kind.max(kind));
    }

    /// A file that has been found or read.
    pub fn file(&self, path: &Path) -> &File {
        &self.files[path]
    }

    pub fn text(&self, path: &Path) -> &str {
        self.file(path).document.as_deref().map_or("", |document| document.text())
    }

    pub fn report(&mut self, problem: Problem) {
        self.problems.insert(problem);
    }

    pub fn finish(self) -> (BTreeMap<PathBuf, File>, Vec<Problem>) {
        (self.files.into_iter().collect(), self.problems.into_iter().collect())
    }
}

fn read(path: &Path) -> std::io::Result<File> {
    let document = read_file(path)?;
    let permissions = fs::metadata(path)?.permissions();
    #[cfg(unix)]
    let world_writable = std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o002 != 0;
    #[cfg(not(unix))]
    let world_writable = false;
    Ok(File {
        tokens: tokens(document.text()),
        document: Some(Arc::new(document)),
        read_only: permissions.readonly(),
        world_writable,
        kind: Kind::default(),
    })
}
