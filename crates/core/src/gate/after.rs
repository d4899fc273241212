//! The check after a call: what did it really do to the surface, and what did it bring back?

use std::path::PathBuf;

use inoculate_detect::{Document, Severity};
use inoculate_harness::{Effect, Kind};
use jiff::Timestamp;

use super::arrival::Arrival;
use super::call::Call;
use super::plan::Planned;
use super::watch::Watch;
use super::{Gate, paths, stamp};
use crate::holds::settle;
use crate::pins::{Item, Repin, memory};
use crate::prompt::wording;
use crate::store::{self, Cause, Seen};
use crate::{Digest, HoldStatus, Result, Untrusted, Verdict};

impl Gate<'_> {
    pub(super) fn after(&self) -> Result<(Verdict, Vec<Repin>)> {
        let call = Call::of(self.event, self.workspace, self.config);
        let (mut notices, mut warnings, mut repins) = (Vec::new(), Vec::new(), Vec::new());
        let begun = self.recent.call(call.key_in(&self.key))?;
        if let Some(why) = self
            .store
            .as_ref()
            .err()
            .filter(|_| call.is_unreadable() && self.workspace.rehearsed.is_none())
        {
            for name in self.put_off_check(begun.as_ref())? {
                notices.push(wording::flagged_in(&name));
                warnings.push(format!(
                    "{name} has a likely mind virus, and cannot be put back yet: {why}"
                ));
            }
        } else if call.may_change_files() && self.store.is_ok() {
            let watch = self.watch()?;
            let mut stirred = if call.is_unreadable() { watch.stirred(false)? } else { Vec::new() };
            let named = self.named_files(&watch, &call)?;
            let is_named = |seen: &Seen| named.iter().any(|named| named.path == seen.path);
            stirred.retain(|seen| !is_named(seen));
            // What changed before the call began is the owner's doing.
            let is_older = |seen: &Seen| {
                begun.as_ref().is_some_and(|begun| stamp::is_older(&seen.path, begun.started))
            };
            let (older, mut changed): (Vec<Seen>, Vec<Seen>) =
                stirred.into_iter().partition(is_older);
            self.take_as_owners(&watch, older)?;
            changed.extend(named);
            // Putting back a link's target may be all that the link needs.
            changed.sort_by_key(|seen| seen.path.is_symlink());

            let begun = begun.clone().unwrap_or_default();
            repins = self.granted(&begun)?;
            for seen in changed {
                let is_granted = repins
                    .iter()
                    .any(|repin| repin.path == paths::real(&seen.path) || repin.path == seen.path);
                let was_allowed = |file: &Planned| {
                    let is_own = begun.files.iter().any(|own| own.path == file.path);
                    !is_own
                        && !call.changed_paths().any(|path| paths::real(path) == file.path)
                        && matches!(self.recent.call(file.outcome()), Ok(Some(_)))
                };
                if let Some(file) =
                    self.change_of(&seen)?.filter(|file| !is_granted && !was_allowed(file))
                {
                    if begun.is_granted
                        && call.has(&Effect::ChangeSkills)
                        && file.known_as.ends_with("SKILL.md")
                    {
                        let [before, after] = [&file.before, &file.after]
                            .map(|document| document.as_ref().map(Digest::of_document));
                        repins.push(Repin { path: file.path, before, after });
                    } else if let Some((notice, warning)) =
                        self.judge_change(&call, &begun, file)?
                    {
                        notices.push(notice);
                        warnings.push(warning);
                    }
                }
                warnings.extend(self.take_as_owners(&watch, vec![seen])?);
            }
        }
        if let Some(hold) = self.asked_and_answered(begun)? {
            settle(self.store()?, &hold, HoldStatus::Approved, None)?;
        }
        // Whoever keeps the history has the result heard apart.
        if self.event.history.is_none() {
            notices.extend(call.delegates().then(|| Untrusted::REPLY_FOLLOWS.to_owned()));
            notices.extend(self.arrive(self.event, &Arrival::result(self.event, &call))?);
        }
        notices.dedup();
        Ok((Verdict::allow(warnings, notices), repins))
    }

    /// The hold that the person at the keyboard must have said yes to, since the call ran.
    fn asked_and_answered(&self, begun: Option<store::Begun>) -> Result<Option<crate::Hold>> {
        let begun = begun.filter(|begun| begun.is_granted && !self.event.failed);
        let hold = begun
            .and_then(|begun| begun.hold)
            .map(|id| self.store()?.hold(id))
            .transpose()?
            .flatten();
        Ok(hold.filter(|hold| hold.status == HoldStatus::Waiting))
    }

    /// The surface files that the call named, as they were last seen.
    fn named_files(&self, watch: &Watch, call: &Call) -> Result<Vec<Seen>> {
        let mut named: Vec<Seen> = Vec::new();
        for path in call.changed_paths() {
            let role = watch.role_of(path)?;
            let path: PathBuf =
                role.as_ref().map_or_else(|| paths::entry(path), |(_, known_as)| known_as.clone());
            let mut seen = watch.files_under(&path)?;
            if seen.is_empty() {
                seen.extend(role.map(|(role, _)| Seen {
                    path,
                    role: Some(role),
                    stamp: None,
                    version: None,
                }));
            }
            seen.retain(|seen| named.iter().all(|known| known.path != seen.path));
            named.extend(seen);
        }
        Ok(named)
    }

    /// The changes that the owner said yes to, where they came out as shown.
    fn granted(&self, begun: &store::Begun) -> Result<Vec<Repin>> {
        let (store, mut repins) = (self.store()?, Vec::new());
        for file in begun.files.iter().filter(|_| begun.is_granted) {
            let digest = |copy| {
                Ok::<_, crate::Error>(store.copy_of(copy)?.as_ref().map(Digest::of_document))
            };
            let now = Item::read(self.workspace, self.workspace.name(&file.path), Kind::default());
            let is_as_shown = match file.is_foreseen {
                true => digest(file.after)? == now.digest,
                false => self
                    .added_replicator(
                        store.copy_of(file.before)?.as_ref(),
                        now.document().map_or("", Document::text),
                        Severity::Medium,
                    )
                    .is_none(),
            };
            if is_as_shown {
                repins.push(Repin {
                    path: file.path.clone(),
                    before: digest(file.before)?,
                    after: now.digest,
                });
            }
        }
        Ok(repins)
    }

    /// Takes the files as they now are for the ones to compare with. Returns alerts about memory.
    pub(super) fn take_as_owners(&self, watch: &Watch, files: Vec<Seen>) -> Result<Vec<String>> {
        let (mut alerts, Ok(store)) = (Vec::new(), &self.store) else { return Ok(Vec::new()) };
        for seen in files {
            let stamp = stamp::stamp(&seen.path, Timestamp::now());
            if stamp.is_some() && stamp == seen.stamp {
                continue;
            }
            let item = Item::read(
                self.workspace,
                self.workspace.name(&seen.path),
                seen.role.unwrap_or_default().0,
            );
            if item.kind == Kind::Memory && !item.is_absent() {
                alerts.extend(
                    memory::journal(self.workspace, store, Some(&self.event.agent), &[&item])?
                        .iter()
                        .map(memory::Loss::message),
                );
            }
            if item.content.is_ok() {
                let version = item
                    .document()
                    .map(|document| {
                        store.write(|| store.keep_version(&seen.path, Cause::Seen, Some(document)))
                    })
                    .transpose()?;
                watch.remember(&Seen { stamp, version, ..seen })?;
            }
        }
        Ok(alerts)
    }
}
