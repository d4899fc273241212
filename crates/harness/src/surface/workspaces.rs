//! Which folders a harness's agents work in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::loader::Installed;

/// Packages ship templates that look like workspaces.
const PACKAGE_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];

pub fn of(installed: &Installed, all: &[Installed], root: &Path, disk: &Disk) -> BTreeSet<PathBuf> {
    let Some(workspaces) = &installed.harness.workspaces else {
        let applies = !installed.harness.only_in_use || installed.is_in_use(root);
        return applies.then(|| root.to_owned()).into_iter().collect();
    };
    let resolve = |template: &String| installed.places().resolve(template, root);
    let default = workspaces.default.iter().flat_map(resolve).take(1);
    let configured = default.chain(workspaces.others.iter().flat_map(resolve));
    let configured = configured.filter_map(|pattern| dunce::canonicalize(pattern.literal()).ok());

    let mut marked = disk.folders_below(root, &[workspaces.marker.clone().into()]);
    marked.retain(|folder| !is_in_package(folder, root));
    marked.extend(crate::is_present(&root.join(&workspaces.marker)).then(|| root.to_owned()));
    // What lies in another harness's home is that harness's, unless it is a project of its own.
    let others = all.iter().filter(|other| other.harness.name != installed.harness.name);
    let claimed: Vec<&PathBuf> = others.filter_map(|other| other.home.as_ref()).collect();
    marked.retain(|folder| {
        !claimed.iter().any(|home| folder == *home || folder.parent() == Some(home))
    });
    configured.chain(marked).collect()
}

pub fn is_in_package(folder: &Path, root: &Path) -> bool {
    let mut inside = folder.strip_prefix(root).into_iter().flatten();
    inside.any(|name| PACKAGE_FOLDERS.iter().any(|packages| name == *packages))
}
