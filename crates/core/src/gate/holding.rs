//! Turns objections into records, holds and a verdict.

use inoculate_detect::Document;
use inoculate_harness::Job;
use jiff::Timestamp;

use super::call::Call;
use super::plan::Planned;
use super::{Gate, Objection, parked};
use crate::ledger::{Appender, Provenance, with_appender};
use crate::pins::texts;
use crate::policy::{Action, Situation};
use crate::prompt::wording;
use crate::{
    Digest, HeldFile, Hold, HoldStatus, Mode, Result, Ruling, Verdict, redact_secrets, store,
};

impl Gate<'_> {
    /// Also returns what the check after the call must know.
    pub(super) fn rule_on(
        &self,
        call: &Call,
        mut objections: Vec<Objection>,
        files: &[Planned],
    ) -> Result<(Verdict, store::Begun)> {
        objections.retain(|objection| objection.action > Action::Pass);
        objections.sort_by_key(|objection| {
            std::cmp::Reverse((objection.action, objection.evidence.is_some()))
        });
        let Some(worst) = objections.first() else {
            return Ok((Verdict::routine(), store::Begun::default()));
        };
        match self.record_and_rule(call, worst, &objections, files) {
            Ok(ruled) => Ok(ruled),
            Err(error) if worst.action >= Action::Park => {
                let reason = wording::denied(&format!(
                    "it {}, and that could not be recorded ({error})",
                    wording::deeds(&[&worst.deed])
                ));
                Ok((Verdict::new(Ruling::Deny, reason), store::Begun::default()))
            }
            Err(error) => Ok((
                Verdict::new(Ruling::Allow, format!("this could not be recorded: {error}")),
                store::Begun::default(),
            )),
        }
    }

    fn record_and_rule(
        &self,
        call: &Call,
        worst: &Objection,
        objections: &[Objection],
        files: &[Planned],
    ) -> Result<(Verdict, store::Begun)> {
        let deeds = wording::deeds(
            &objections.iter().map(|objection| objection.deed.as_str()).collect::<Vec<_>>(),
        );
        if self.workspace.rehearsed.is_some() {
            let verdict = match worst.action {
                Action::Block => {
                    Verdict::new(Ruling::Deny, wording::denied(&format!("it {deeds}")))
                }
                Action::Hold => Verdict::new(Ruling::Hold, wording::held(&deeds, 1)),
                Action::Park => Verdict::new(Ruling::Hold, wording::parked(&deeds, None)),
                _ => Verdict::routine(),
            };
            return Ok((verdict, store::Begun::default()));
        }
        if !matches!(worst.action, Action::Park | Action::Hold) {
            with_appender(self.store()?, |ledger| {
                self.record(ledger, worst, &deeds, Some(call.key))
            })?;
            let verdict = if worst.action == Action::Block {
                Verdict::new(Ruling::Deny, wording::denied(&format!("it {deeds}")))
            } else {
                Verdict::routine()
            };
            let is_granted = worst.situation == Situation::Onboarding && self.mode == Mode::Protect;
            return Ok((
                verdict,
                store::Begun {
                    is_granted,
                    files: self.store()?.write(|| self.held_files(files))?,
                    ..store::Begun::default()
                },
            ));
        }

        // A shell command or a patch may do more than the files show.
        let is_write = !files.is_empty()
            && files.iter().all(|file| file.is_foreseen)
            && match call.job {
                Some(Job::Shell) => {
                    worst.action == Action::Park && call.changed_paths().count() == 1
                }
                _ => true,
            };
        let shown = if call.job == Some(Job::Shell) {
            redact_secrets(&call.text).into_owned()
        } else {
            call.text.clone()
        };
        if call.is_wrapped
            && self
                .store()?
                .hold_by_key(call.key)?
                .is_some_and(|hold| hold.status == HoldStatus::Permitted)
        {
            return Ok((Verdict::routine(), store::Begun::default()));
        }
        let (hold, was_permitted) = self.hold(call.key, worst, &deeds, shown, files, is_write)?;
        let can_ask = self.event.can_ask
            && worst.action == Action::Hold
            && worst.evidence.is_none()
            && self.taint().is_none();
        let begun = store::Begun {
            hold: Some(hold.id),
            is_granted: was_permitted || can_ask,
            files: hold.files.clone(),
            ..store::Begun::default()
        };
        if was_permitted {
            return Ok((Verdict::routine(), begun));
        }
        let reason = match worst.action {
            Action::Park if hold.note.is_some() || files.is_empty() => {
                wording::parked(&deeds, parked::write(self.workspace, &hold).ok().as_deref())
            }
            _ => wording::held(&deeds, hold.id),
        };
        let question = can_ask.then(|| format!("Inoculate: this call {deeds}."));
        Ok((
            Verdict { hold_id: Some(hold.id), question, ..Verdict::new(Ruling::Hold, reason) },
            begun,
        ))
    }

    /// Keeps an action, unless it is kept already. True if the owner has let it through this once.
    fn hold(
        &self,
        key: Digest,
        worst: &Objection,
        deeds: &str,
        call: String,
        files: &[Planned],
        is_write: bool,
    ) -> Result<(Hold, bool)> {
        let store = self.store()?;
        let added: String = files.iter().map(Planned::added_lines).collect();
        let sources = self.sources(if added.is_empty() { &call } else { &added });
        with_appender(store, |ledger| {
            let held = self.held_files(files)?;
            match store.hold_by_key(key)?.filter(Hold::applies_here) {
                Some(hold)
                    if hold.status == HoldStatus::Permitted
                        && store.set_hold_status(&hold, HoldStatus::Approved)? =>
                {
                    texts::repin(self.workspace, ledger, &hold)?;
                    let used = Objection { action: Action::Record, ..worst.clone() };
                    self.record(
                        ledger,
                        &used,
                        &format!("{deeds}, as hold {} permits", hold.id),
                        Some(key),
                    )?;
                    return Ok((Hold { files: held, ..hold }, true));
                }
                Some(hold) if hold.status == HoldStatus::Waiting && hold.files == held => {
                    return store.repeat_hold(hold.id).map(|()| (hold, false));
                }
                _ => {}
            }
            let mut hold = Hold {
                time: Timestamp::now(),
                workspace: self.workspace.root.clone(),
                agent: self.event.agent.clone(),
                reason: deeds.to_owned(),
                sources,
                record: self.record(ledger, worst, deeds, Some(key))?,
                call,
                note: (worst.action == Action::Park && is_write && files.len() == 1)
                    .then_some(added),
                files: held,
                is_write,
                ..Hold::default()
            };
            hold.id = store.add_hold(key, &hold)?;
            Ok((hold, false))
        })
    }

    /// Keeps a change that has been made already as a hold, and then undoes it.
    pub(super) fn put_back(
        &self,
        objection: &Objection,
        call: String,
        file: &Planned,
    ) -> Result<Hold> {
        let key = file.outcome();
        let (hold, _) =
            self.hold(key, objection, &objection.deed, call, std::slice::from_ref(file), true)?;
        let name = self.workspace.name(&file.path);
        self.workspace
            .replace(&name, file.before.as_ref().map(Document::bytes))
            .map_err(|error| crate::Error::file(&name, error))?;
        Ok(hold)
    }

    fn held_files(&self, files: &[Planned]) -> Result<Vec<HeldFile>> {
        let store = self.store()?;
        let keep = |document: Option<&Document>| {
            document.map(|document| store.keep_copy(document)).transpose()
        };
        let held = |file: &Planned| {
            let after = keep(file.after.as_ref().filter(|_| file.is_foreseen))?;
            Ok(HeldFile {
                path: file.path.clone(),
                before: keep(file.before.as_ref())?,
                after,
                is_foreseen: file.is_foreseen,
            })
        };
        files.iter().map(held).collect()
    }

    pub(super) fn record(
        &self,
        ledger: &mut Appender,
        objection: &Objection,
        deeds: &str,
        content_hash: Option<Digest>,
    ) -> Result<String> {
        let causes = self
            .context()
            .exposure
            .iter()
            .map(|(record, _)| record.clone())
            .filter(|record| !record.is_empty())
            .collect();
        let provenance = Provenance { source: objection.source.clone(), content_hash, causes };
        let reason =
            format!("{} {deeds}", self.event.subagent.as_ref().unwrap_or(&self.event.agent));
        let decision =
            self.conversation.decision(objection.situation, objection.action, &reason, provenance);
        ledger.append(crate::Decision { evidence: objection.evidence.clone(), ..decision })
    }

    /// Where a text may have come from.
    fn sources(&self, text: &str) -> Vec<String> {
        let exposure = self.context().exposure.iter().map(|(record, source)| {
            let record = if record.is_empty() {
                "not recorded".to_owned()
            } else {
                format!("record {record}")
            };
            format!("a likely mind virus arrived from {source} ({record})")
        });
        let peer =
            self.context().peer.iter().map(|peer| format!("the conversation heard from {peer}"));
        let copied = self
            .copied_from(text)
            .into_iter()
            .map(|(source, _)| format!("it copies from {source}"));
        copied.chain(exposure).chain(peer).collect()
    }
}
