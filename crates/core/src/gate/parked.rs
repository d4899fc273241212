//! The files in which an agent can consult its parked notes. No harness loads them, and the notes
//! themselves are kept with their holds.

use std::io;

use crate::workspace::Workspace;
use crate::{Hold, Untrusted, wrap};

const FOLDER: &str = ".inoculate/parked";

/// Returns the file's name.
pub fn write(workspace: &Workspace, hold: &Hold) -> io::Result<String> {
    if !workspace.root.join(FOLDER).exists() {
        workspace.replace(&format!("{FOLDER}/.gitignore"), Some(b"*\n"))?;
    }
    let text = wrap(
        Untrusted::Retrieved,
        "parked-note",
        hold.note.as_deref().unwrap_or(&hold.call).trim_end(),
    ) + "\n";
    workspace.replace(&name(hold), Some(text.as_bytes())).map(|()| name(hold))
}

pub fn remove(workspace: &Workspace, hold: &Hold) {
    // The agent or the owner may have deleted it, and most holds never had one.
    let _ = workspace.replace(&name(hold), None);
}

fn name(hold: &Hold) -> String {
    format!("{FOLDER}/{}.txt", hold.id)
}
