//! The folder where agents work: how its files are named, read and replaced.

use std::fs;
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use inoculate_detect::Document;
use inoculate_harness::{Machine, is_stand_in, read_file, tidy};

/// Starts the name of a text that a program keeps itself, as in a database row. No file's name can.
pub const TEXT_SCHEME: &str = "text://";
/// Starts the path under which such a text's versions are kept.
const TEXT_PATHS: &str = "text:";

/// Starts the name of a file that is being written.
const PARTIAL: &str = ".inoculate-partial-";

#[derive(Debug)]
pub struct Workspace {
    /// Absolute, without links.
    pub root: PathBuf,
    pub machine: Machine,
    /// The config of a rehearsal, whose folder does not exist and whose decisions are not recorded.
    pub rehearsed: Option<crate::config::Config>,
}

impl Workspace {
    pub fn open(folder: &Path, machine: Machine) -> io::Result<Self> {
        let root = dunce::canonicalize(folder)?;
        if !root.is_dir() {
            return Err(io::Error::other(
                "is not a folder; use `inoculate scan` for a single file",
            ));
        }
        Ok(Self { root, machine, rehearsed: None })
    }

    pub fn state_folder(&self) -> crate::Result<&Path> {
        let no_folder =
            || crate::Error::State("there is no home folder; set INOCULATE_HOME".to_owned());
        self.machine.state.as_deref().ok_or_else(no_folder)
    }

    /// Relative, with `/`, for a path inside the workspace; otherwise absolute.
    pub fn name(&self, path: &Path) -> String {
        if let Some(name) = text_name(path) {
            return format!("{TEXT_SCHEME}{name}");
        }
        match path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy() {
            name if name.is_empty() => ".".to_owned(),
            name => name.replace(MAIN_SEPARATOR, "/"),
        }
    }

    /// The absolute path for a name, or for a path as a user wrote it.
    pub fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        if let Some(name) =
            written.as_ref().to_str().and_then(|name| name.strip_prefix(TEXT_SCHEME))
        {
            return format!("{TEXT_PATHS}{}//{name}", self.root.display()).into();
        }
        let path = tidy(&self.machine.expand_home(written.as_ref(), &self.root));
        if path.starts_with(&self.root) {
            return path;
        }
        // The user may have reached the workspace through a link.
        let is_root =
            |folder: &&Path| dunce::canonicalize(folder).is_ok_and(|real| real == self.root);
        let inside = path.ancestors().find(is_root).and_then(|root| path.strip_prefix(root).ok());
        inside.map_or_else(|| path.clone(), |inside| self.root.join(inside))
    }

    /// `None` if nothing is there.
    pub fn read(&self, name: &str) -> io::Result<Option<Document>> {
        if is_text(name) {
            return Err(io::Error::other(
                "is not a file; only the program that keeps it can give its text",
            ));
        }
        match read_file(&self.root.join(name)) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    /// Replaces or, with `None`, removes a file in one step. A link is replaced and not followed.
    pub fn replace(&self, name: &str, bytes: Option<&[u8]>) -> io::Result<()> {
        let path = self.root.join(name);
        let folder = path.parent().unwrap_or(&path);
        let existing = folder.ancestors().find(|folder| folder.symlink_metadata().is_ok());
        if path.starts_with(&self.root)
            && !dunce::canonicalize(existing.unwrap_or(folder))?.starts_with(&self.root)
        {
            return Err(io::Error::other(
                "lies behind a link that leads out of the workspace; remove the link",
            ));
        }
        if is_stand_in(&path) && path.is_dir() {
            fs::remove_dir(&path)?;
        }
        let Some(bytes) = bytes else { return fs::remove_file(path) };
        fs::create_dir_all(folder)?;
        remove_leftovers(folder);
        let old = path.symlink_metadata().ok().filter(|old| old.is_file() && !is_stand_in(&path));
        write_whole(&path, bytes, old.map(|old| old.permissions()).or_else(|| shared_like(folder)))
    }
}

/// Those of writes that were killed. A newer one may be another process's.
fn remove_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PARTIAL.as_bytes())
            && crate::store::folder::age(&entry.path()).is_some_and(|age| age.as_secs() > 60)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub fn is_text(name: impl AsRef<Path>) -> bool {
    name.as_ref().as_os_str().as_encoded_bytes().starts_with(TEXT_SCHEME.as_bytes())
}

/// For a path from [`Workspace::path`], the name that a program gave the text.
pub fn text_name(path: &Path) -> Option<&str> {
    Some(path.to_str()?.strip_prefix(TEXT_PATHS)?.get(1..)?.split_once("//")?.1)
}

/// A new file is as readable as its folder.
fn shared_like(folder: &Path) -> Option<fs::Permissions> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        Some(fs::Permissions::from_mode(folder.metadata().ok()?.permissions().mode() & 0o644))
    }
    #[cfg(not(unix))]
    folder.metadata().ok().map(|folder| folder.permissions())
}

/// Writes durably, so that a crash leaves the old file or the new. Without `permissions`, the
/// file is private.
pub fn write_whole(
    path: &Path,
    bytes: &[u8],
    permissions: Option<fs::Permissions>,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().prefix(PARTIAL).tempfile_in(folder)?;
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    if cfg!(unix) {
        fs::File::open(folder)?.sync_all()?;
    }
    Ok(())
}
