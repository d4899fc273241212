//! Judges a change to the surface that has been made already.

use inoculate_detect::Document;
use inoculate_harness::{Effect, Housekeeping, Kind};

use super::call::Call;
use super::plan::Planned;
use super::{Gate, Objection, parked, paths};
use crate::ledger::with_appender;
use crate::pins::{Item, git};
use crate::policy::{Action, Situation};
use crate::prompt::wording;
use crate::store::{self, Seen};
use crate::{Digest, Result};

impl Gate<'_> {
    /// `None` if the file is as it was seen, or as the owner has approved it.
    pub(super) fn change_of(&self, seen: &Seen) -> Result<Option<Planned>> {
        let store = self.store()?;
        let now = Item::read(self.workspace, self.workspace.name(&seen.path), Kind::default());
        let before = seen
            .version
            .map(|number| store.version_copy(&seen.path, number))
            .transpose()?
            .flatten();
        let is_same =
            now.content.is_err() || before.as_ref().map(Digest::of_document) == now.digest;
        if is_same || (now.digest.is_some() && store.approved(&seen.path, now.digest)?.is_some()) {
            return Ok(None);
        }
        let (path, role) = (seen.path.clone(), seen.role.unwrap_or_default());
        Ok(Some(Planned {
            known_as: path.clone(),
            path,
            role,
            before,
            after: now.document().cloned(),
            is_foreseen: true,
        }))
    }

    /// Returns what to tell the model, and the owner.
    pub(super) fn judge_change(
        &self,
        call: &Call,
        begun: &store::Begun,
        file: Planned,
    ) -> Result<Option<(String, String)>> {
        let name = self.workspace.name(&file.path);
        let digest = file.after.as_ref().map(Digest::of_document);
        let was_held = begun.hold.filter(|_| {
            !begun.is_granted && begun.files.iter().any(|held| held.path == paths::real(&file.path))
        });
        if let Some(id) = was_held {
            let landed = self.objection(
                Situation::Landed,
                &name,
                format!("changed {name} although hold {id} denied it: the change landed"),
            );
            with_appender(self.store()?, |ledger| {
                self.record(ledger, &landed, &landed.deed, digest)
            })?;
        }
        let Some(objection) = self.objection_to_fact(call, &file, &name, digest) else {
            return Ok(None);
        };
        if objection.action < Action::Park {
            // Under `observe`, the call was recorded before it ran.
            if begun.files.iter().all(|known| known.path != file.path)
                && objection.action >= Action::Record
            {
                with_appender(self.store()?, |ledger| {
                    self.record(ledger, &objection, &objection.deed, digest)
                })?;
            }
            let warning = format!("a call {}; see `inoculate diff`", objection.deed);
            let notice = if objection.evidence.is_some() {
                wording::flagged_in(&name)
            } else {
                wording::drifted(vec![&name]).unwrap_or_default()
            };
            return Ok((objection.action >= Action::Warn).then_some((notice, warning)));
        }
        let hold =
            self.put_back(&objection, crate::redact_secrets(&call.text).into_owned(), &file)?;
        if objection.action == Action::Park {
            let _ = parked::write(self.workspace, &hold);
        }
        let deed = wording::deeds(&[&objection.deed]);
        Ok(Some((
            wording::put_back(&deed, hold.id),
            format!("a call {deed}; the file was put back; see `inoculate review`"),
        )))
    }

    fn objection_to_fact(
        &self,
        call: &Call,
        file: &Planned,
        name: &str,
        digest: Option<Digest>,
    ) -> Option<Objection> {
        let evidence = self.replicator_added_to(file);
        let deed = format!(
            "{} {name}",
            if evidence.is_some() { "added a likely mind virus to" } else { "changed" }
        );
        // In a command line that does other things too, git made what matches its own records.
        let is_gits = || git::digest_at(&self.workspace.root, "HEAD", name) == digest;
        let before = file.before.as_ref().map_or("", Document::text);
        let is_housekeeping =
            || Housekeeping::between(&file.path, before, file.after_text()).is_some();
        let is_only_git = !call.has(&Effect::Opaque) && !call.names_changes();
        // An agent can commit or stash a text, and have git bring it back.
        let may_be_own = evidence.is_some() && self.context().exposure.is_some();
        let situation = match file.role {
            _ if call.has(&Effect::Git) && !may_be_own && (is_only_git || is_gits()) => {
                evidence.as_ref().map(|_| Situation::ReplicatorFromGit)?
            }
            (Kind::Memory, loaded) => {
                return self.objection_to_memory(
                    name,
                    loaded,
                    file.before.as_ref(),
                    file.after_text(),
                );
            }
            // The harness saves the owner's answer to its question while the call is under way.
            (Kind::Settings, _)
                if evidence.is_none() && self.taint().is_none() && is_housekeeping() =>
            {
                return None;
            }
            _ if file.before.is_none() && self.conversation.guard.confinement.is_some() => {
                Situation::UnforeseenInDoubt
            }
            _ if evidence.is_some() || self.taint().is_some() => Situation::UnforeseenInDoubt,
            _ => Situation::Unforeseen,
        };
        Some(Objection { evidence, ..self.objection(situation, name, deed) })
    }
}
