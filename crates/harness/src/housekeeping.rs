//! Changes that a harness makes to its own settings in ordinary use.

use std::path::Path;

use serde_json::Value;

use crate::{Harness, settings};

/// What such a change amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Housekeeping {
    /// Counters, and notices that have been seen.
    Bookkeeping,
    /// Also answers such as "don't ask again".
    Answers,
}

impl Housekeeping {
    /// `None` if anything else differs between two versions of a settings file.
    pub fn between(path: &Path, before: &str, after: &str) -> Option<Self> {
        let is_in_folder_of = |harness: &&Harness| {
            let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
            harness.home.iter().any(|home| Path::new(home).ends_with(folder))
        };
        let harness = Harness::built_in().iter().find(is_in_folder_of)?;
        let mut versions =
            [settings::parse(path, before).ok()?, settings::parse(path, after).ok()?];
        let classes =
            [(Self::Bookkeeping, &harness.bookkeeping), (Self::Answers, &harness.answers)];
        classes.into_iter().filter(|(_, keys)| !keys.is_empty()).find_map(|(class, keys)| {
            for version in &mut versions {
                keys.iter().for_each(|key| remove(version, key));
            }
            (versions[0] == versions[1]).then_some(class)
        })
    }
}

/// A table that is left empty is the same as none.
fn remove(value: &mut Value, key: &str) {
    let Some(table) = value.as_object_mut() else { return };
    let (first, rest) = key.split_once('.').unwrap_or((key, ""));
    let is_gone = table.get_mut(first).is_some_and(|inner| {
        remove(inner, rest);
        rest.is_empty() || inner.is_null()
    });
    if is_gone {
        table.remove(first);
    }
    if table.is_empty() {
        *value = Value::Null;
    }
}
