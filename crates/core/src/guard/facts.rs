//! What is wrong with the texts that an agent is about to wake with.

use std::collections::HashMap;
use std::path::Path;

use inoculate_detect::Rule as Content;
use inoculate_harness::{Housekeeping, Kind, Loaded};

use super::wake::Concern;
use crate::pins::{Baseline, Basis, Change, Drift, Item, git, lockfile, unapproved};
use crate::policy::{Situation, decide};
use crate::store::Store;
use crate::workspace::{Workspace, is_text};
use crate::{Digest, Error, Mode, Result, Rule};

pub struct Facts<'a> {
    pub workspace: &'a Workspace,
    pub store: Option<&'a Store>,
    pub baseline: &'a Baseline,
    pub mode: Mode,
    pub concerns: Vec<Concern>,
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

    pub fn add_basis(&mut self, state_error: Option<&Error>, files: &[Item]) -> Result<()> {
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
        } else if baseline.basis == Basis::NeverPinned && !self.goes_by_texts(files) {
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

    /// An agent with a pinned text and no files has nothing to put in a lockfile.
    fn goes_by_texts(&self, files: &[Item]) -> bool {
        files.iter().all(|item| is_text(&item.name) || item.is_absent())
            && files.iter().any(|item| self.baseline.pin_of(&item.name).is_some())
    }

    pub fn add_drift(&mut self, files: &[Item]) -> Result<()> {
        let drifts = self.baseline.compare(self.workspace, files);
        let by_name: HashMap<&str, &Item> = files
            .iter()
            .filter(|_| !drifts.is_empty())
            .map(|item| (item.name.as_str(), item))
            .collect();
        let mut situations = Vec::new();
        for drift in &drifts {
            let item = by_name.get(drift.path.as_str()).copied();
            let earlier = self
                .store
                .filter(|_| drift.found.is_some())
                .map(|store| store.approved(&self.workspace.path(&drift.path), drift.found));
            let is_copy = |item: &Item| {
                item.loaded == Loaded::OnDemand && self.baseline.is_copy_of_pinned(item)
            };
            let is_known = earlier.transpose()?.flatten().is_some()
                || (drift.change == Change::New && item.is_some_and(is_copy));
            situations.push(match self.housekeeping(drift, item)? {
                Some(Housekeeping::Bookkeeping) => Situation::Bookkeeping,
                _ if is_known => Situation::ApprovedBefore,
                Some(Housekeeping::Answers) => Situation::Answers,
                None => Situation::Drift,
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

    fn housekeeping(&self, drift: &Drift, item: Option<&Item>) -> Result<Option<Housekeeping>> {
        let item = item.filter(|item| item.kind == Kind::Settings);
        let Some((store, now)) = self.store.zip(item.and_then(Item::document)) else {
            return Ok(None);
        };
        let path = self.workspace.path(&drift.path);
        let before = drift.pinned.map_or(Ok(None), |pin| store.approved_copy(&path, Some(pin)))?;
        Ok(Housekeeping::between(&path, before.unwrap_or_default().text(), now.text()))
    }

    /// Whether each drift is just what git's upstream branch has.
    fn pulled<'d>(&self, drifts: &'d [Drift]) -> HashMap<&'d str, bool> {
        let inside: Vec<&Drift> = drifts
            .iter()
            .filter(|drift| Path::new(&drift.path).is_relative() && !is_text(&drift.path))
            .collect();
        if inside.is_empty() {
            return HashMap::new();
        }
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

    pub fn add_replicators(&mut self, item: &Item) -> Result<()> {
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
