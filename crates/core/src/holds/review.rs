//! `review`: the owner looks at holds, and decides.

use std::path::PathBuf;

use inoculate_detect::Document;
use inoculate_harness::Kind;

use super::{HeldFile, Hold, HoldStatus};
use crate::gate::{parked, text};
use crate::ledger::{Appender, Decision, Provenance, with_appender};
use crate::pins::{Item, Repin};
use crate::store::{self, Cause, Store};
use crate::{Difference, Digest, Error, Guard, Result, Severity};

/// What [`Guard::approve`] did.
#[derive(Clone, Debug, Default)]
pub struct Approved {
    /// The files that were written. With none, the same call may now go through once.
    pub written: Vec<PathBuf>,
    /// How many pins moved with them.
    pub pinned: usize,
}

impl Guard {
    /// The holds of every workspace, oldest first.
    pub fn holds(&self, only_waiting: bool) -> Result<Vec<Hold>> {
        let status = only_waiting.then_some(HoldStatus::Waiting);
        self.state().existing_store()?.map_or(Ok(Vec::new()), |store| store.holds(status))
    }

    /// One hold, whatever its status.
    pub fn hold(&self, id: i64) -> Result<Hold> {
        let found =
            self.state().existing_store()?.map(|store| store.hold(id)).transpose()?.flatten();
        found.ok_or_else(|| {
            Error::file(id.to_string(), "is not a hold; `inoculate review` lists them")
        })
    }

    /// What a hold would change, as far as that is known.
    pub fn held_changes(&self, hold: &Hold) -> Result<Vec<Difference>> {
        let mut state = self.state();
        let store = state.store()?;
        let difference = |file: &HeldFile| {
            let path = self.workspace().name(&file.path);
            Ok(Difference {
                path,
                before: store.copy_of(file.before)?,
                now: Ok(store.copy_of(file.after)?),
                caution: None,
            })
        };
        hold.files.iter().filter(|file| file.is_foreseen).map(difference).collect()
    }

    /// Whether a file has changed since, so that the hold can no longer be approved.
    pub fn is_overtaken(&self, hold: &Hold) -> Result<bool> {
        let (workspace, mut state) = (self.workspace(), self.state());
        let store = state.store()?;
        let now =
            |file: &HeldFile| Item::read(workspace, workspace.name(&file.path), Kind::default());
        Ok(hold.is_within_reach()
            && hold.files.iter().any(|file| result(store, hold, file, &now(file)).is_err()))
    }

    /// Carries out a held write and re-pins it, adds a parked note to its file, or lets the same
    /// call through once. A write that adds a `high` replicator needs `force`, a reason.
    pub fn approve(&self, id: i64, force: Option<&str>) -> Result<Approved> {
        self.hold(id)?;
        // Two approvals at once would add a note twice.
        let (_alone, hold) = (store::lock(self.state_folder()?, "review")?, self.hold(id)?);
        let was_granted = hold.status == HoldStatus::Permitted && hold.is_within_reach();
        let excuse =
            |error| if was_granted { Ok("it was approved on another machine") } else { Err(error) };
        if !was_granted && !matches!(hold.status, HoldStatus::Waiting | HoldStatus::Rejected) {
            return Err(Error::file(id.to_string(), format!("is {} already", hold.status.name())));
        }
        if !hold.is_within_reach() {
            return self.permit(&hold, force).map(|()| Approved::default());
        }
        let guard = self.moved_to(&hold.workspace)?;
        let (workspace, mut state) = (guard.workspace(), guard.state());
        let store = state.store()?;
        let (mut writes, mut force) = (Vec::new(), force);
        for file in &hold.files {
            let now = Item::read(workspace, workspace.name(&file.path), Kind::default());
            now.content.as_ref().map_err(|why| Error::file(&now.name, why))?;
            let after = result(store, &hold, file, &now)?;
            if let Err(error) =
                require_force(store, &now.name, [now.document(), after.as_ref()], force)
            {
                force = Some(excuse(error)?);
            }
            writes.push((file, now, after));
        }
        // Each version that is about to be replaced is kept first.
        store.write(|| {
            let mut present = writes.iter().filter(|(_, now, _)| !now.is_absent());
            present.try_for_each(|(file, now, _)| {
                store.keep_version(&file.path, Cause::Replaced, now.document()).map(drop)
            })
        })?;
        let mut repins = Vec::new();
        for (file, now, after) in &writes {
            if now.document().map(Document::bytes) != after.as_ref().map(Document::bytes) {
                workspace
                    .replace(&now.name, after.as_ref().map(Document::bytes))
                    .map_err(|error| Error::file(&now.name, error))?;
            }
            let before = store.copy_of(file.before)?.as_ref().map(Digest::of_document);
            repins.push(Repin {
                path: file.path.clone(),
                before,
                after: after.as_ref().map(Digest::of_document),
            });
        }
        drop(state);
        let pinned = guard.repin(&repins, force)?;
        parked::remove(workspace, &hold);
        // Last, so that an approval that is interrupted can be repeated.
        settle(guard.state().store()?, &hold, HoldStatus::Approved, force)?;
        Ok(Approved { written: repins.into_iter().map(|repin| repin.path).collect(), pinned })
    }

    fn permit(&self, hold: &Hold, force: Option<&str>) -> Result<()> {
        let mut state = self.state();
        let store = state.store()?;
        for file in hold.files.iter().filter(|_| hold.is_write) {
            let (before, after) = (store.copy_of(file.before)?, store.copy_of(file.after)?);
            let name = self.workspace().name(&file.path);
            require_force(store, &name, [before.as_ref(), after.as_ref()], force)?;
        }
        settle(store, hold, HoldStatus::Permitted, force)?;
        self.remove_parked(hold);
        Ok(())
    }

    pub(super) fn remove_parked(&self, hold: &Hold) {
        self.moved_to(&hold.workspace)
            .iter()
            .filter(|_| hold.machine.is_none())
            .for_each(|guard| parked::remove(guard.workspace(), hold));
    }

    /// Takes a hold off the list. It stays in the state folder, and can still be approved.
    pub fn reject(&self, id: i64) -> Result<()> {
        let hold = self.hold(id)?;
        if hold.status == HoldStatus::Approved {
            return Err(Error::file(
                id.to_string(),
                "was carried out already; `inoculate restore --list FILE` shows earlier versions",
            ));
        }
        settle(self.state().store()?, &hold, HoldStatus::Rejected, None)?;
        self.remove_parked(&hold);
        Ok(())
    }
}

fn require_force(
    store: &Store,
    name: &str,
    [before, after]: [Option<&Document>; 2],
    force: Option<&str>,
) -> Result<()> {
    let after = after.map_or("", Document::text);
    if force.is_none()
        && text::added_replicator(&*store.cleaned()?, before, after, Severity::High).is_some()
    {
        return Err(Error::file(
            name,
            "would gain a high finding; to approve that, add --force --reason TEXT",
        ));
    }
    Ok(())
}

/// What approving makes of a file.
fn result(store: &Store, hold: &Hold, file: &HeldFile, now: &Item) -> Result<Option<Document>> {
    let is_as =
        |copy| Ok::<_, Error>(store.copy_of(copy)?.as_ref().map(Digest::of_document) == now.digest);
    match (&hold.note, now.document()) {
        _ if is_as(file.before)? || is_as(file.after)? => store.copy_of(file.after),
        (Some(note), Some(now)) if format!("\n{}", now.text()).ends_with(&format!("\n{note}")) => {
            Ok(Some(now.clone()))
        }
        // Memory moves on while notes wait, and many notes wait for one file.
        (Some(note), now) if now.is_none_or(|now| now.bytes().ends_with(now.text().as_bytes())) => {
            let old = now.map_or(&[][..], Document::bytes);
            let gap = if old.is_empty() || old.ends_with(b"\n") { "" } else { "\n" };
            Ok(Some(Document::decode([old, gap.as_bytes(), note.as_bytes()].concat())))
        }
        _ => Err(Error::file(
            &now.name,
            format!(
                "has changed since this was held; `inoculate review show {}` has the text, to add by hand",
                hold.id
            ),
        )),
    }
}

pub(crate) fn settle(
    store: &Store,
    hold: &Hold,
    status: HoldStatus,
    force: Option<&str>,
) -> Result<()> {
    with_appender(store, |ledger| settle_in(ledger, hold, status, force))
}

pub(super) fn settle_in(
    ledger: &mut Appender,
    hold: &Hold,
    status: HoldStatus,
    force: Option<&str>,
) -> Result<()> {
    if !ledger.store.set_hold_status(hold, status)? {
        return Err(Error::file(
            hold.id.to_string(),
            "has just been decided elsewhere; look at it again",
        ));
    }
    let why = force.map(|reason| format!(", despite its findings: {reason}")).unwrap_or_default();
    let decision = Decision {
        kind: "review".into(),
        outcome: status.name().into(),
        reason: match status {
            HoldStatus::Waiting => {
                format!("hold {} could not be carried out, and waits again", hold.id)
            }
            _ => format!("hold {} was {}{why}", hold.id, status.name()),
        },
        agent: Some(hold.agent.clone()),
        workspace: Some(hold.workspace.display().to_string()),
        provenance: Provenance {
            source: format!("hold {}", hold.id),
            content_hash: None,
            causes: vec![hold.record.clone()],
        },
        ..Decision::default()
    };
    ledger.append(decision).map(drop)
}
