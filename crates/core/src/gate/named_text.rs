//! Writes to texts that a program keeps itself.

use inoculate_detect::Document;
use inoculate_harness::{Kind, Loaded};

use super::Gate;
use super::plan::Planned;
use crate::pins::{Item, memory, texts};
use crate::{EventKind, Result};

impl Gate<'_> {
    /// What a write would make of a named text.
    pub(super) fn planned_text(&self) -> Result<Option<Planned>> {
        let Some(name) = self.event.text_name().filter(|_| self.event.kind == EventKind::Write)
        else {
            return Ok(None);
        };
        let path = self.workspace.path(name);
        let (is_pinned, before) = match (self.usable_store(), &self.event.before) {
            // It may be pinned, for all that can be told.
            (None, given) => {
                (self.workspace.rehearsed.is_none(), given.clone().map(Document::from))
            }
            (Some(store), given) => {
                let last_seen = || store.latest(&path)?.map_or(Ok(None), |last| store.copy(&last));
                let before = given.clone().map_or_else(last_seen, |text| Ok(Some(text.into())))?;
                (texts::pin_of(self.workspace, store, name)?.is_some(), before)
            }
        };
        let kind = if is_pinned { Kind::Instructions } else { self.config.kind_by_name(name) };
        let is_same = self.event.before.as_ref() == Some(&self.event.text);
        Ok((!is_same).then(|| Planned {
            known_as: path.clone(),
            path,
            role: (kind, Loaded::Always),
            before,
            after: Some(self.event.text.clone().into()),
            is_foreseen: true,
        }))
    }

    /// Keeps both versions of memory, since no check comes after the write.
    pub(super) fn journal_text(&self, text: Planned) -> Result<()> {
        let (store, name) = (self.store()?, self.workspace.name(&text.path));
        let mut versions =
            [text.before, text.after].into_iter().flatten().filter(|_| text.role.0 == Kind::Memory);
        versions.try_for_each(|version| {
            let item = Item::new(name.clone(), Kind::Memory, Ok(Some(version.into())));
            memory::journal(self.workspace, store, Some(&self.event.agent), &[&item]).map(drop)
        })
    }
}
