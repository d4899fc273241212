//! Memory is the agent's to change, so its versions are kept and not pinned.

use super::Item;
use crate::Result;
use crate::ledger::{Decision, Provenance, with_appender};
use crate::policy::{Action, Situation};
use crate::store::{Cause, Store, Version};
use crate::workspace::Workspace;

/// A smaller file has too little to lose.
const WORTH_BYTES: i64 = 400;
/// A file has shrunk when less than one part in this many is left.
const SHRUNK_BY: i64 = 4;
const SCHEDULES: [&str; 2] = ["scheduled_tasks.json", "cron/jobs.json"];

/// A memory file that lost most of its text.
#[derive(Clone, Debug)]
pub struct Loss {
    /// Relative if it is inside the workspace.
    pub path: String,
    /// The version from before.
    pub before: Version,
}

impl Loss {
    /// What happened, and how to undo it.
    pub fn message(&self) -> String {
        let (path, size) = (&self.path, self.before.size);
        format!(
            "{path} lost most of its {size} bytes; `inoculate restore` goes back to that version, and `inoculate pin` accepts the loss"
        )
    }
}

/// Keeps each item that differs from its last version. Returns the losses that are new.
pub fn journal(
    workspace: &Workspace,
    store: &Store,
    agent: Option<&str>,
    items: &[&Item],
) -> Result<Vec<Loss>> {
    let changed = || -> Result<Vec<(&Item, Option<Version>)>> {
        let mut changed = Vec::new();
        for item in items.iter().filter(|item| item.content.is_ok()) {
            let last = store.latest(&workspace.path(&item.name))?;
            if last.as_ref().and_then(|last| last.digest) != item.digest {
                changed.push((*item, last));
            }
        }
        Ok(changed)
    };
    // Most calls write nothing. The others look again, since another process may have been first.
    if store.read(changed)?.is_empty() {
        return Ok(Vec::new());
    }
    with_appender(store, |ledger| {
        let mut losses = Vec::new();
        for (item, last) in changed()? {
            let size = item.document().map_or(0, |document| document.bytes().len() as i64);
            let path = workspace.path(&item.name);
            // A harness takes prompts off its schedule as they run.
            let is_schedule = SCHEDULES.iter().any(|name| item.name.ends_with(name));
            let Some(before) = last.filter(|last| {
                last.size >= WORTH_BYTES && size * SHRUNK_BY < last.size && !is_schedule
            }) else {
                store.add_version(&path, Cause::Seen, item.document(), None)?;
                continue;
            };
            let record = ledger.append(Decision {
                kind: Situation::MemoryLoss.kind().into(),
                outcome: Action::Note.outcome().into(),
                reason: format!("{} shrank from {} to {size} bytes", item.name, before.size),
                agent: agent.map(str::to_owned),
                workspace: Some(workspace.root.display().to_string()),
                provenance: Provenance {
                    source: item.name.clone(),
                    content_hash: item.digest,
                    causes: before.record.iter().cloned().collect(),
                },
                ..Decision::default()
            })?;
            store.add_version(&path, Cause::Shrunk, item.document(), Some(&record))?;
            losses.push(Loss { path: item.name.clone(), before });
        }
        Ok(losses)
    })
}
