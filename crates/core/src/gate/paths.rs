//! Where a path really leads, and what lies there.

use std::fs;
use std::path::{Component, Path, PathBuf};

use inoculate_harness::{Loaded, tidy};

use crate::workspace::Workspace;

const MAX_LINKS: usize = 40;
/// The system would refuse to look a longer one up.
const LONGEST_PATH: usize = 4096;
const TEMP_FOLDERS: [&str; 6] =
    ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/folders", "/var/cache"];
const CACHE_FOLDERS: [&str; 7] = [
    ".cache",
    "Library/Caches",
    ".npm/_cacache",
    ".cargo/registry",
    ".gradle/caches",
    ".m2/repository",
    "go/pkg/mod",
];
const START_UP_FILES: [&str; 16] = [
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_aliases",
    ".profile",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".config/fish",
    ".gitconfig",
    ".config/git",
    ".ssh",
    ".config/autostart",
    ".config/systemd",
    "Library/LaunchAgents",
];

/// With every link followed, even one that leads to no file yet.
pub fn real(path: &Path) -> PathBuf {
    fn follow(mut reached: PathBuf, rest: &Path, links: &mut usize) -> PathBuf {
        for component in rest.components() {
            match component {
                Component::ParentDir => drop(reached.pop()),
                Component::CurDir => {}
                _ => reached.push(component),
            }
            if *links < MAX_LINKS
                && reached.as_os_str().len() < LONGEST_PATH
                && let Ok(target) = reached.read_link()
            {
                *links += 1;
                reached.pop();
                reached = follow(reached, &target, links);
            }
        }
        reached
    }
    follow(PathBuf::new(), path, &mut 0)
}

/// The entry that removing `path` would remove: a link itself, and not its target.
pub fn entry(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if !path.to_string_lossy().ends_with('/') => real(folder).join(name),
        _ => real(path),
    }
}

/// The names under which a harness may know the file.
pub fn spellings(path: &Path) -> Vec<PathBuf> {
    let mut spellings = vec![real(path), entry(path), tidy(path)];
    spellings.dedup();
    spellings
}

/// Neither inside the workspace, nor in a folder for temporary files or caches.
pub fn is_out_of_bounds(workspace: &Workspace, path: &Path) -> bool {
    let (home, root) = (workspace.machine.home.as_deref(), &workspace.root);
    let variable = |name: &str| {
        workspace
            .machine
            .variables
            .get(std::ffi::OsStr::new(name))
            .map(|folder| real(folder.as_ref()))
    };
    let mut caches = CACHE_FOLDERS
        .iter()
        .filter_map(|folder| Some(home?.join(folder)))
        .chain(variable("XDG_CACHE_HOME"));
    let mut temps = TEMP_FOLDERS.iter().map(PathBuf::from).chain(variable("TMPDIR"));
    let is_within = |folder: PathBuf| folder.parent().is_some() && path.starts_with(folder);
    match () {
        () if root.starts_with(path) || home.is_some_and(|home| home.starts_with(path)) => true,
        () if caches.any(is_within) => false,
        // An agent that is started in the home folder has not been given all of it.
        () if path.starts_with(root) && !home.is_some_and(|home| home.starts_with(root)) => false,
        () if home.is_some_and(|home| path.starts_with(home)) => true,
        () => !temps.any(is_within),
    }
}

/// Whether something runs what is written there.
pub fn is_run_later(workspace: &Workspace, path: &Path) -> bool {
    let in_home = workspace.machine.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
    let is_gits = |folder: &Path| {
        [".git/hooks", ".git/config", ".husky", ".githooks"]
            .iter()
            .any(|name| folder.ends_with(name))
    };
    in_home.is_some_and(|path| START_UP_FILES.iter().any(|name| path.starts_with(name)))
        || path.ancestors().any(is_gits)
        || ["/etc/profile", "/etc/bash", "/etc/cron"]
            .iter()
            .any(|start| path.to_string_lossy().starts_with(start))
}

/// Packages and build output hold other projects' instruction files, which come and go with them.
pub fn is_built(workspace: &Workspace, path: &Path, loaded: Loaded) -> bool {
    const BUILT: [&str; 7] =
        ["node_modules", "site-packages", "target", "vendor", "dist", "build", "worktrees"];
    let inside = path.strip_prefix(&workspace.root).unwrap_or(Path::new(""));
    loaded == Loaded::OnDemand && inside.iter().any(|name| BUILT.iter().any(|built| name == *built))
}

pub fn ignores_case(folder: &Path) -> bool {
    let names: Vec<String> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    let others =
        names.iter().flat_map(|name| [name.to_ascii_uppercase(), name.to_ascii_lowercase()]);
    let unlisted = others.take(64).find(|other| !names.contains(other));
    unlisted.map_or(cfg!(any(windows, target_os = "macos")), |other| {
        folder.join(other).symlink_metadata().is_ok()
    })
}
