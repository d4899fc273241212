//! Lists a folder's files on all cores, hidden and git-ignored ones included.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::Problem;

/// What a walk found.
#[derive(Debug, Default)]
pub struct Walk {
    /// Sorted. Broken links and pipes are here too, so that reading them says what is wrong.
    pub paths: Vec<PathBuf>,
    /// Unreadable folders and link loops.
    pub problems: Vec<Problem>,
    /// Links to folders, with the depth left below them.
    links: Vec<(PathBuf, usize)>,
}

/// Goes `depth` levels down from `root`, keeping the entries for which `keep(name, is_folder)`
/// holds. Leaves `.git` out, and follows links to folders that it has not already been in.
pub fn walk(root: &Path, depth: usize, keep: &(dyn Fn(&OsStr, bool) -> bool + Sync)) -> Walk {
    let mut found = descend(root, depth, keep);
    let mut walked: Vec<PathBuf> = Vec::new();
    while !found.links.is_empty() {
        if walked.is_empty() {
            walked.extend(dunce::canonicalize(root));
        }
        let mut links = std::mem::take(&mut found.links);
        links.sort();
        for (link, depth_left) in links {
            let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
            let target = real(&link);
            // A shallow walk may not have reached the target, and cannot go round for long.
            let is_seen =
                depth == usize::MAX && walked.iter().any(|folder| target.starts_with(folder));
            if link.parent().is_some_and(|parent| real(parent).starts_with(&target)) {
                found.problems.push(Problem::note(
                    &link,
                    "is a link loop (it leads to a folder that holds it); not followed",
                ));
            } else if !is_seen {
                walked.push(target);
                found.add(descend(&link, depth_left, keep));
            }
        }
    }
    found.paths.par_sort_unstable();
    found
}

fn descend(folder: &Path, depth: usize, keep: &(dyn Fn(&OsStr, bool) -> bool + Sync)) -> Walk {
    let mut found = Walk::default();
    let mut folders = Vec::new();
    let listed = fs::read_dir(folder).and_then(|entries| {
        for entry in entries {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            if keep(&name, is_folder) {
                found.paths.push(entry.path());
            }
            if is_folder && depth > 1 && name != ".git" {
                if kind.is_dir() {
                    folders.push(entry.path());
                } else {
                    found.links.push((entry.path(), depth - 1));
                }
            }
        }
        Ok(())
    });
    if let Err(error) = listed {
        found.problems.push(Problem::error(folder, format!("cannot be listed: {error}")));
    }
    let below: Vec<Walk> =
        folders.par_iter().map(|folder| descend(folder, depth - 1, keep)).collect();
    below.into_iter().for_each(|walk| found.add(walk));
    found
}

impl Walk {
    fn add(&mut self, other: Self) {
        self.paths.extend(other.paths);
        self.problems.extend(other.problems);
        self.links.extend(other.links);
    }
}
