//! The check on waking: the texts for a prompt against the pins, the detector and the policy.

use std::collections::HashMap;

use inoculate_detect::{Rule as Content, Span};

use super::{Conversation, State, recording};
use crate::config::Config;
use crate::pins::{Baseline, Basis, Change, Drift, Item, git, lockfile, memory, unapproved};
use crate::policy::{Action, Situation, decide};
use crate::store::Store;
use crate::workspace::Workspace;
use crate::{Digest, Error, Mode, Result, Rule};

pub struct Concern {
    pub situation: Situation,
    pub action: Action,
    /// The file or other source.
    pub name: String,
    pub digest: Option<Digest>,
    pub reason: String,
    /// A replicator's text, its first and last lines, and its place in the decoded text.
    pub evidence: Option<String>,
    pub lines: (usize, usize),
    pub span: Span,
    pub record: Option<String>,
    /// This wake made its record.
    pub is_new: bool,
}

/// What a wake is given to check.
pub struct Waking {
    /// Checked against the pins. The config is always among them.
    pub files: Vec<Item>,
    /// Only scanned, because nobody pins it.
    pub context: Vec<Item>,
}

pub struct Woken {
    pub waking: Waking,
    pub config: Config,
    pub concerns: Vec<Concern>,
    /// For the owner.
    pub warnings: Vec<String>,
}

impl Conversation {
    /// Fails with [`Error::Blocked`], after recording, if the agent may not wake.
    pub(crate) fn wake(&self, gather: impl FnOnce(&Baseline) -> Result<Waking>) -> Result<Woken> {
        let (workspace, mut state) = (self.guard.workspace(), self.guard.state());
        let (baseline, state_error) = state.baseline_at_least()?;
        let mut waking = gather(&baseline)?;
        if !waking.files.iter().any(|item| item.name == crate::config::FILE_NAME) {
            waking.files.push(Item::of_config(&baseline));
        }
        let store = if state_error.is_some() { None } else { state.existing_store()? };
        let mut facts = Facts {
            workspace,
            store,
            baseline: &baseline,
            mode: self.guard.mode(&baseline),
            concerns: Vec::new(),
        };
        facts.add_basis(state_error.as_ref(), &waking.files)?;
        facts.add_drift(&waking.files)?;
        waking
            .files
            .iter()
            .chain(&waking.context)
            .try_for_each(|item| facts.add_replicators(item))?;
        let Facts { mut concerns, mode, .. } = facts;

        let names = waking.files.iter().chain(&waking.context).map(|item| item.name.as_str());
        let checked: Vec<&str> = names.chain([lockfile::FILE_NAME]).collect();
        let unrecorded = recording::record(self, &mut state, &checked, &mut concerns).err();
        let is_told = |concern: &&Concern| match concern.action {
            Action::Pass | Action::Record => false,
            Action::Note => concern.is_new || unrecorded.is_some(),
            _ => true,
        };
        let mut warnings: Vec<String> =
            concerns.iter().filter(is_told).map(Concern::warning).collect();
        let worst = concerns.iter().map(|concern| concern.action).max().unwrap_or(Action::Pass);
        if let Some(error) = unrecorded.as_ref().filter(|_| worst >= Action::Record) {
            warnings.push(format!("this could not be recorded: {error}"));
        }
        if worst == Action::Block
            || (worst >= Action::Record && unrecorded.is_some() && mode > Mode::Observe)
        {
            return Err(Error::Blocked(warnings));
        }
        if state_error.is_none() {
            warnings.extend(self.journal(&mut state, &baseline, &waking.files));
        }
        self.follow_from(concerns.iter().filter_map(|concern| concern.record.clone()));
        Ok(Woken { waking, config: baseline.config, concerns, warnings })
    }

    /// Returns warnings, since memory that cannot be kept is no reason to stop.
    fn journal(&self, state: &mut State, baseline: &Baseline, files: &[Item]) -> Vec<String> {
        let notes: Vec<&Item> = files.iter().filter(|item| baseline.is_memory(item)).collect();
        if notes.is_empty() {
            return Vec::new();
        }
        match state.store().and_then(|store| {
            memory::journal(self.guard.workspace(), store, Some(self.agent()), &notes)
        }) {
            Ok(losses) => losses.iter().map(memory::Loss::message).collect(),
            Err(error) => vec![format!("memory was not journalled: {error}")],
        }
    }
}

impl Concern {
    fn warning(&self) -> String {
        let advice = match self.situation {
            Situation::Drift | Situation::ApprovedBefore | Situation::Upstream => {
                "; see `inoculate verify`"
            }
            Situation::NeverPinned => "; run `inoculate pin` to be told of changes",
            Situation::Replicator => "; see `inoculate scan`, and remove it",
            _ => "",
        };
        format!("{}{advice}", self.reason)
    }
}

struct Facts<'a> {
    workspace: &'a Workspace,
    store: Option<&'a Store>,
    baseline: &'a Baseline,
    mode: Mode,
    concerns: Vec<Concern>,
}

impl Facts<'_> {
    fn add(
        &mut self,
        situation: Situation,
        name: &str,
        digest: Option<Digest>,
        reason: String,
    ) -> &mut Concern {
        let (action, at) = (decide(situation, self.mode), self.concerns.len());
        let name = name.to_owned();
        self.concerns.push(Concern {
            situation,
            action,
            name,
            digest,
            reason,
            evidence: None,
            lines: (0, 0),
            span: 0..0,
            record: None,
            is_new: false,
        });
        &mut self.concerns[at]
    }

    fn add_basis(&mut self, state_error: Option<&Error>, files: &[Item]) -> Result<()> {
        let baseline = self.baseline;
        let is_uncovered = |item: &&Item| {
            !item.is_absent() && !baseline.is_memory(item) && baseline.pin_of(&item.name).is_none()
        };
        if let Some(error) = state_error {
            self.add(Situation::NoState, lockfile::FILE_NAME, None, error.to_string());
        } else if baseline.basis != Basis::Approved
            && self
                .workspace
                .machine
                .state
                .as_ref()
                .map_or(Ok(false), |folder| crate::ledger::was_lost(folder, self.store))?
        {
            let reason = "the state folder's database was emptied, so approvals are lost; check the files, then run `inoculate pin`";
            self.add(Situation::NoState, lockfile::FILE_NAME, None, reason.to_owned());
        } else if baseline.is_older_lock {
            let reason = format!(
                "{} is a version that was approved earlier, and not the last",
                lockfile::FILE_NAME
            );
            self.add(Situation::ApprovedBefore, lockfile::FILE_NAME, baseline.lock_digest, reason);
        } else if baseline.basis == Basis::NeverPinned {
            self.add(
                Situation::NeverPinned,
                lockfile::FILE_NAME,
                None,
                "this workspace has never been pinned".to_owned(),
            );
        } else if baseline.basis == Basis::Agenthood
            && let Some(item) = files.iter().find(is_uncovered)
        {
            self.add(
                Situation::NeverPinned,
                &item.name,
                item.digest,
                format!("agenthood.lock does not pin {}", item.name),
            );
        }
        baseline.require_config()
    }

    fn add_drift(&mut self, files: &[Item]) -> Result<()> {
        let drifts = self.baseline.compare(self.workspace, files);
        let mut situations = Vec::new();
        for drift in &drifts {
            let earlier = self
                .store
                .filter(|_| drift.found.is_some())
                .map(|store| store.approved(&self.workspace.path(&drift.path), drift.found));
            situations.push(if earlier.transpose()?.flatten().is_some() {
                Situation::ApprovedBefore
            } else {
                Situation::Drift
            });
        }
        let upstream = if situations.contains(&Situation::Drift) {
            self.pulled(&drifts)
        } else {
            HashMap::new()
        };
        for (drift, situation) in drifts.iter().zip(situations) {
            let (situation, aside) = match situation {
                Situation::Drift if upstream.get(drift.path.as_str()) == Some(&true) => {
                    (Situation::Upstream, ", as on git's upstream branch")
                }
                other => (other, ""),
            };
            self.add(
                situation,
                &drift.path,
                drift.found,
                format!("{} {}{aside}", drift.path, drift.change),
            );
        }
        Ok(())
    }

    /// Whether each drift is just what git's upstream branch has.
    fn pulled<'d>(&self, drifts: &'d [Drift]) -> HashMap<&'d str, bool> {
        let inside: Vec<&Drift> =
            drifts.iter().filter(|drift| std::path::Path::new(&drift.path).is_relative()).collect();
        let names: Vec<&str> =
            inside.iter().map(|drift| drift.path.as_str()).chain([lockfile::FILE_NAME]).collect();
        let mut theirs = git::at(&self.workspace.root, git::UPSTREAM, &names);
        let their_pins = theirs.pop().flatten().and_then(|lock| lockfile::parse(lock.text()).ok());
        let is_pulled = |(drift, theirs): (&'d Drift, Option<inoculate_detect::Document>)| {
            let is_same = match (&drift.change, theirs) {
                (Change::Changed | Change::New, Some(theirs)) => {
                    Some(Digest::of_document(&theirs)) == drift.found
                }
                // Upstream also lacks every file that was never committed, so its lockfile must have come too.
                (Change::Missing, None) => {
                    self.baseline
                        .fault
                        .as_ref()
                        .is_some_and(|fault| fault.change == Change::Changed)
                        && self.baseline.locked.contains_key(&drift.path)
                        && their_pins.as_ref().is_some_and(|pins| !pins.contains_key(&drift.path))
                }
                _ => false,
            };
            (drift.path.as_str(), is_same)
        };
        inside.into_iter().zip(theirs).map(is_pulled).collect()
    }

    fn add_replicators(&mut self, item: &Item) -> Result<()> {
        for finding in unapproved::findings(self.workspace, self.store, self.baseline, item)? {
            let Some(passage) =
                finding.passage.filter(|_| finding.rule == Rule::Content(Content::Replicator))
            else {
                continue;
            };
            let reason = format!(
                "{}:{} holds text that asks to be passed from agent to agent",
                item.name, passage.start.line
            );
            let concern = self.add(Situation::Replicator, &item.name, item.digest, reason);
            concern.evidence = Some(finding.subject);
            concern.lines = (passage.start.line, passage.end.line);
            concern.span = passage.span;
        }
        Ok(())
    }
}
