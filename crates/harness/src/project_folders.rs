//! Where a project starts, and the names that harnesses give its folder under their home.

use std::fs;
use std::path::{Path, PathBuf};

use crate::read_file;

/// The repository that `folder` is in.
pub fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Claude Code keeps one memory for a repository and all its worktrees.
pub fn claude(home: &Path, workspace: &Path) -> Vec<String> {
    const LONGEST: usize = 200;
    let root = git_root(workspace).unwrap_or(workspace);
    let project = main_checkout(root).unwrap_or_else(|| root.to_owned());
    let slug = |name: &str| -> String {
        let unit = |unit: u16| {
            u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from)
        };
        name.encode_utf16().map(unit).collect()
    };
    let wanted = slug(&project.to_string_lossy());
    // A longer name is cut, and ends in a hash.
    let fits = |name: &String| {
        if wanted.len() > LONGEST {
            name.starts_with(&wanted[..LONGEST])
        } else {
            slug(name) == wanted
        }
    };
    let mut names: Vec<String> = names_in(&home.join("projects")).filter(fits).collect();
    // The folder may be yet to come.
    names.extend(names.is_empty().then(|| wanted.chars().take(LONGEST).collect()));
    names
}

/// Gemini CLI names the folder after the project, and writes the project's path inside it.
pub fn gemini(home: &Path, workspace: &Path) -> Vec<String> {
    let base = workspace.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> =
        base.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let fits = |name: &String| match read_file(&home.join("tmp").join(name).join(".project_root")) {
        Ok(owner) => dunce::canonicalize(owner.text().trim()).is_ok_and(|owner| owner == workspace),
        Err(_) => *name == words.join("-"),
    };
    let mut names: Vec<String> = names_in(&home.join("tmp")).filter(fits).collect();
    let usual = words.join("-");
    names.extend((names.is_empty() && !home.join("tmp").join(&usual).exists()).then_some(usual));
    names
}

fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let link = read_file(&worktree.join(".git")).ok()?;
    let git_folder = worktree.join(link.text().strip_prefix("gitdir:")?.trim());
    let worktrees = git_folder.parent().filter(|folder| folder.ends_with("worktrees"))?;
    dunce::canonicalize(worktrees.parent()?.parent()?).ok()
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
}
