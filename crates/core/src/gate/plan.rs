//! The surface files as a call would leave them.

use std::path::{Path, PathBuf};

use inoculate_detect::Document;
use inoculate_harness::{Edit, Effect, Kind, Loaded, is_stand_in, read_file};

use super::paths;
use super::watch::{Role, Watch};
use crate::{Digest, Result};

/// One surface file that a call would change.
#[derive(Debug)]
pub struct Planned {
    /// With links resolved.
    pub path: PathBuf,
    /// As the surface knows it.
    pub known_as: PathBuf,
    pub role: Role,
    pub before: Option<Document>,
    /// `None` for no file. Unless `is_foreseen`, the old text with all that the call might add.
    pub after: Option<Document>,
    pub is_foreseen: bool,
}

/// `call_text` stands for whatever cannot be told in advance.
pub fn plan(watch: &Watch, effects: &[Effect], call_text: &str) -> Result<Vec<Planned>> {
    let mut files: Vec<Planned> = Vec::new();
    for effect in effects {
        match effect {
            Effect::Write(path, edit) => {
                for (from, to) in carried(watch, path, edit)? {
                    if let Some((role, known_as)) = watch.role_of(&to)? {
                        planned(&mut files, paths::real(&to), known_as, role)
                            .edit(&Edit::CopyOf(from), call_text);
                    }
                }
                let role = match watch.role_of(path)? {
                    None if matches!(edit, Edit::CopyOf(source) if !source.is_file())
                        && watch.has_slots_in(&paths::entry(path)) =>
                    {
                        Some(((Kind::Instructions, Loaded::OnDemand), paths::entry(path)))
                    }
                    role => role,
                };
                if let Some((role, known_as)) = role {
                    planned(&mut files, paths::real(path), known_as, role).edit(edit, call_text);
                }
            }
            Effect::Remove(path) | Effect::Wipe(path) => {
                let entry = paths::entry(path);
                let mut doomed: Vec<(Role, PathBuf)> = watch
                    .role_of(&entry)?
                    .filter(|(_, known_as)| *known_as == entry)
                    .into_iter()
                    .collect();
                doomed.extend(
                    watch
                        .files_under(&entry)?
                        .into_iter()
                        .filter_map(|seen| Some((seen.role?, seen.path))),
                );
                for (role, path) in doomed {
                    let file = planned(&mut files, path.clone(), path, role);
                    (file.after, file.is_foreseen) = (None, true);
                }
            }
            _ => {}
        }
    }
    files.retain(|file| {
        !file.is_foreseen
            || file.before.as_ref().map(Document::bytes) != file.after.as_ref().map(Document::bytes)
    });
    Ok(files)
}

/// Where each surface file in a copied folder would land, if that is inside the workspace.
fn carried(watch: &Watch, target: &Path, edit: &Edit) -> Result<Vec<(PathBuf, PathBuf)>> {
    let Edit::CopyOf(source) = edit else { return Ok(Vec::new()) };
    let (source, target) = (paths::real(source), paths::real(target));
    let inside = if source.is_dir() && watch.is_inside(&target) {
        watch.files_under(&source)?
    } else {
        Vec::new()
    };
    Ok(inside
        .into_iter()
        .filter_map(|seen| {
            Some((seen.path.clone(), target.join(seen.path.strip_prefix(&source).ok()?)))
        })
        .collect())
}

fn planned(files: &mut Vec<Planned>, path: PathBuf, known_as: PathBuf, role: Role) -> &mut Planned {
    let at = files.iter().position(|file| file.path == path).unwrap_or_else(|| {
        let before = read_file(&path).ok();
        let is_foreseen = before.is_some() || !path.exists() || is_stand_in(&path);
        files.push(Planned { path, known_as, role, after: before.clone(), before, is_foreseen });
        files.len() - 1
    });
    &mut files[at]
}

impl Planned {
    fn edit(&mut self, edit: &Edit, call_text: &str) {
        let old = self.after.as_ref().map_or("", Document::text);
        // Editing the decoded text of another encoding would not give the bytes that the tool writes.
        let is_plain = self.is_foreseen
            && self.after.as_ref().is_none_or(|old| old.bytes() == old.text().as_bytes());
        let guessed = |added: &str| (format!("{old}\n{added}").into(), false);
        let (after, is_foreseen) = match edit {
            Edit::Whole(text) => (Document::decode(text.clone().into()), true),
            Edit::Append(text) => (format!("{old}{text}").into(), is_plain),
            Edit::Replace(replacements) => match replacements
                .iter()
                .try_fold(old.to_owned(), |text, replacement| replacement.apply(&text))
            {
                Some(text) => (text.into(), is_plain),
                None => guessed(
                    &replacements
                        .iter()
                        .map(|replacement| replacement.new.as_str())
                        .collect::<Vec<_>>()
                        .join("\n"),
                ),
            },
            Edit::CopyOf(source) => read_file(Path::new(source))
                .map_or_else(|_| guessed(call_text), |copy| (copy, true)),
            Edit::Unknown => guessed(call_text),
        };
        (self.after, self.is_foreseen) = (Some(after), is_foreseen);
    }

    /// The same wherever this file comes to have this text.
    pub fn outcome(&self) -> Digest {
        let text = self.after.as_ref().map(Digest::of_document).unwrap_or_default();
        Digest::of(&[self.path.as_os_str().as_encoded_bytes(), &text.0])
    }

    pub fn added_lines(&self) -> String {
        super::text::added_lines(self.before.as_ref(), self.after_text())
    }

    pub fn after_text(&self) -> &str {
        self.after.as_ref().map_or("", Document::text)
    }
}
