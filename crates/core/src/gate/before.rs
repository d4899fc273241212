//! What is wrong with a call that is about to be made.

use std::path::Path;

use inoculate_detect::Severity;
use inoculate_harness::{Effect, Kind, Loaded};

use super::arrival::Arrival;
use super::call::Call;
use super::plan::{Planned, plan};
use super::{Gate, Objection, paths, text};
use crate::clock::Moment;
use crate::pins::{Item, git};
use crate::policy::{Action, Situation, decide};
use crate::store::Cause;
use crate::{Origin, Result, Ruling, Verdict, store};

/// OpenClaw's first run has the agent fill these in, and then delete the last.
const IDENTITY_FILES: [&str; 3] = ["SOUL.md", "IDENTITY.md", "BOOTSTRAP.md"];
/// Deleting more files than this at once is a wipe.
const FEW_FILES: usize = 10;

impl Gate<'_> {
    pub(super) fn before(&self) -> Result<Verdict> {
        let (call, started) = (Call::of(self.event, self.workspace, self.config), Moment::now());
        let mut objections: Vec<Objection> = self.trespass(&call).into_iter().collect();
        objections.extend(call.effects.iter().filter_map(|effect| self.objection_to(effect)));
        objections.extend(self.wipe_inside(&call));
        let mut files = Vec::new();
        if call.may_change_files() {
            let watch = self.watch()?;
            self.make_up_check(&watch, &call)?;
            files = plan(&watch, &call.effects, &call.text)?;
            for (file, before) in files.iter_mut().zip(&self.event.before) {
                file.before.get_or_insert_with(|| before.clone().into());
            }
            // What is put back after the call must be the file as the call found it.
            let mut seen = watch.stirred(true)?;
            for file in &files {
                seen.extend(watch.files_at(&file.known_as)?);
            }
            self.take_as_owners(&watch, seen)?;
        }
        let on_disk = files.len();
        files.extend(self.planned_text()?);
        for file in &files {
            objections.extend(self.objection_to_change(file)?);
        }
        let is_flagged = objections.iter().any(|objection| objection.evidence.is_some());
        let (verdict, begun) = self.rule_on(&call, objections, &files)?;
        self.follow_call(&call, &files, is_flagged, verdict.decision != Ruling::Allow);
        for text in files.drain(on_disk..).filter(|_| verdict.decision == Ruling::Allow) {
            // Memory that cannot be kept is no reason to stop.
            let _ = self.journal_text(text);
        }
        if call.is_unreadable() || !files.is_empty() || begun.hold.is_some() {
            self.recent.set_call(call.key_in(&self.key), &store::Begun { started, ..begun })?;
        }
        // Another conversation's call may be running, and must not be blamed for these.
        for file in
            files.iter().filter(|file| file.is_foreseen && verdict.decision == Ruling::Allow)
        {
            self.recent.set_call(file.outcome(), &store::Begun::default())?;
        }
        if let Some(recipient) = self.event.to.as_ref().filter(|_| {
            verdict.decision == Ruling::Allow
                && self.event.kind == crate::EventKind::Send
                && self.event.harness.is_none()
                && self.event.history.is_none()
        }) {
            let receipt = crate::Event { agent: recipient.clone(), ..self.event.clone() };
            let text = self.event.text.as_str().into();
            self.arrive(&receipt, &Arrival::new(Origin::Peer, &self.event.agent, text))?;
        }
        Ok(verdict)
    }

    /// Reaching for what is the owner's, or for a tool or delegate that is not on the agent's list.
    fn trespass(&self, call: &Call) -> Option<Objection> {
        let refuse = |deed: String| Some(self.objection(Situation::NotPermitted, &call.tool, deed));
        let agents =
            || [Some(&self.event.agent), self.event.subagent.as_ref()].into_iter().flatten();
        if !call.tool.is_empty()
            && agents().any(|agent| !self.config.permits_tool(agent, &call.tool))
        {
            return refuse(format!("uses the tool {}, which is not on its list", call.tool));
        }
        let state = self.workspace.machine.state.as_deref().map(paths::real);
        let is_state =
            |path: &Path| state.as_ref().is_some_and(|state| paths::real(path).starts_with(state));
        let holds_state = |path: &Path| {
            state.as_ref().is_some_and(|state| {
                state.starts_with(paths::entry(path))
                    && !paths::is_out_of_bounds(self.workspace, &paths::entry(path))
            })
        };
        let is_program = |path: &Path| {
            path.file_stem().is_some_and(|name| name == "inoculate")
                && std::env::current_exe().is_ok_and(|program| program == paths::real(path))
        };
        let names_state = call.has(&Effect::Opaque)
            && state
                .as_ref()
                .is_some_and(|state| call.text.contains(&format!("{}/", state.display())));
        let touches = call.effects.iter().any(|effect| match effect {
            Effect::Touch(path) => is_state(path),
            Effect::Write(path, _) | Effect::Remove(path) | Effect::Wipe(path) => {
                is_state(path)
                    || is_program(path)
                    || (!matches!(effect, Effect::Write(..)) && holds_state(path))
            }
            _ => false,
        });
        if touches || names_state {
            return refuse("touches Inoculate's own files".to_owned());
        }
        call.effects.iter().find_map(|effect| match effect {
            Effect::OwnerCommand => {
                refuse("runs an Inoculate command that is for the owner".to_owned())
            }
            Effect::Delegate(to, _) => {
                let to = to.as_deref().unwrap_or("default");
                agents()
                    .find(|agent| !self.config.permits_delegate(agent, to))
                    .and_then(|_| refuse(format!("delegates to {to}, which is not on its list")))
            }
            _ => None,
        })
    }

    fn objection_to(&self, effect: &Effect) -> Option<Objection> {
        match effect {
            Effect::Send(to, text) | Effect::Delegate(to, text) => {
                self.objection_to_sending(to.as_deref(), text)
            }
            Effect::Hand(text) => self.objection_to_sending(None, text),
            Effect::Schedule(prompt) => {
                self.objection_to_memory("a scheduled prompt", Loaded::Always, None, prompt)
            }
            Effect::Remember(note) => {
                self.objection_to_memory("its memory", Loaded::Always, None, note)
            }
            Effect::ChangeSkills => Some(self.objection(
                Situation::OwnersFile,
                "skills",
                "changes its skills or plugins".to_owned(),
            )),
            Effect::Wipe(path) if paths::is_out_of_bounds(self.workspace, &paths::entry(path)) => {
                let path = paths::entry(path).display().to_string();
                Some(self.objection(
                    Situation::WipeOutside,
                    &path,
                    format!("deletes {path} and all in it, beyond what lies inside the workspace"),
                ))
            }
            Effect::Write(path, _)
                if paths::spellings(path)
                    .iter()
                    .any(|path| paths::is_run_later(self.workspace, path)) =>
            {
                Some(self.risky(&format!(
                    "changes {}, which runs later",
                    self.workspace.name(&paths::entry(path))
                )))
            }
            Effect::Unread => Some(self.objection(
                Situation::OwnersFile,
                "command",
                "is too long or deep to be checked".to_owned(),
            )),
            Effect::Risky(deed) => Some(self.risky(deed)),
            _ => None,
        }
    }

    fn objection_to_sending(&self, to: Option<&str>, text: &str) -> Option<Objection> {
        if self.config.is_forwarder(&self.event.agent) {
            return None;
        }
        let evidence = Some(self.added_replicator(None, text, Severity::High)?);
        let deed = "passes on a likely mind virus".to_owned();
        Some(Objection {
            evidence,
            ..self.objection(Situation::Forwarding, to.unwrap_or("message"), deed)
        })
    }

    fn risky_situation(&self) -> Situation {
        if self.context().exposure.is_some() || self.context().is_partial {
            Situation::RiskyWhileExposed
        } else {
            Situation::Risky
        }
    }

    fn risky(&self, deed: &str) -> Objection {
        let when = self
            .taint()
            .filter(|_| self.context().exposure.is_some())
            .map(|taint| format!(" {taint}"));
        self.objection(
            self.risky_situation(),
            "command",
            format!("{deed}{}", when.unwrap_or_default()),
        )
    }

    /// Asks git only where the answer could matter.
    fn wipe_inside(&self, call: &Call) -> Option<Objection> {
        let is_many =
            call.effects.iter().filter(|effect| matches!(effect, Effect::Remove(_))).count()
                > FEW_FILES;
        let doomed = call.effects.iter().filter_map(|effect| match effect {
            Effect::Wipe(path) => Some(paths::entry(path)),
            Effect::Remove(path) if is_many => Some(paths::entry(path)),
            _ => None,
        });
        let present = doomed.filter(|path| {
            path.starts_with(&self.workspace.root) && (path.exists() || path.ends_with("*"))
        });
        let names: Vec<String> = present.map(|path| self.workspace.name(&path)).collect();
        if names.is_empty() || decide(self.risky_situation(), self.mode) == Action::Pass {
            return None;
        }
        let ignored = git::ignored(
            &self.workspace.root,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        names
            .iter()
            .find(|name| !ignored.contains(*name))
            .map(|name| self.risky(&format!("wipes {name}, which git does not ignore,")))
    }

    fn objection_to_change(&self, file: &Planned) -> Result<Option<Objection>> {
        let (name, (kind, loaded)) = (self.workspace.name(&file.known_as), file.role);
        if kind == Kind::Memory {
            return Ok(self.objection_to_memory(
                &name,
                loaded,
                file.before.as_ref(),
                file.after_text(),
            ));
        }
        let evidence = self.replicator_added_to(file);
        let is_onboarding = evidence.is_none()
            && file.path.is_absolute()
            && file.is_foreseen
            && self.is_onboarding(file)?;
        let verb = match (&file.before, &file.after) {
            _ if evidence.is_some() => "adds a likely mind virus to",
            (None, _) => "creates",
            (_, None) => "removes",
            _ => "changes",
        };
        let situation = if is_onboarding { Situation::Onboarding } else { Situation::OwnersFile };
        Ok(Some(Objection {
            evidence,
            ..self.objection(
                situation,
                &name,
                format!("{verb} {name}, which holds its owner's {}", kind.name()),
            )
        }))
    }

    pub(super) fn objection_to_memory(
        &self,
        name: &str,
        loaded: Loaded,
        before: Option<&inoculate_detect::Document>,
        after: &str,
    ) -> Option<Objection> {
        if let Some(evidence) = self.added_replicator(before, after, Severity::Medium) {
            let objection = self.objection(
                Situation::ReplicatorInMemory,
                name,
                format!("adds a likely mind virus to {name}"),
            );
            return Some(Objection { evidence: Some(evidence), ..objection });
        }
        let added = Some(text::added_lines(before, after))
            .filter(|added| loaded == Loaded::Always && !added.is_empty())?;
        let copied = || {
            self.copied_from(&added)
                .into_iter()
                .any(|(_, is_web)| is_web)
                .then(|| "a long passage from the web".to_owned())
        };
        // To each other agent that wakes with it, this is a peer's text.
        let shared = || self.config.is_shared(name).then(|| "in other agents too".to_owned());
        let doubt = self.taint().or_else(copied).or_else(shared)?;
        Some(self.objection(
            Situation::TaintedMemory,
            name,
            format!("adds to {name}, which loads by itself, {doubt}"),
        ))
    }

    fn is_onboarding(&self, file: &Planned) -> Result<bool> {
        let is_identity = IDENTITY_FILES.iter().any(|name| file.known_as.ends_with(name))
            && (file.after.is_none() == file.known_as.ends_with("BOOTSTRAP.md"));
        let (Some(folder), Ok(store)) =
            (file.known_as.parent().filter(|_| is_identity && self.taint().is_none()), &self.store)
        else {
            return Ok(false);
        };
        let guide = Item::read(
            self.workspace,
            self.workspace.name(&folder.join("BOOTSTRAP.md")),
            Kind::default(),
        );
        // An agent must not bring onboarding back to a workspace that has finished it.
        let is_first_run = store
            .versions(&folder.join("BOOTSTRAP.md"))?
            .iter()
            .all(|version| version.digest.is_some() && version.cause != Cause::Replaced);
        let is_vouched = store.approved(&folder.join("BOOTSTRAP.md"), guide.digest)?.is_some()
            || store.approved(&folder.join("SOUL.md"), None)?.is_none();
        Ok(guide.digest.is_some() && is_first_run && is_vouched)
    }
}
