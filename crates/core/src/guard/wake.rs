//! The check on waking: the texts for a prompt against the pins, the detector and the policy.

use inoculate_detect::Span;

use super::facts::Facts;
use super::{Conversation, State, recording};
use crate::config::Config;
use crate::pins::{Baseline, Item, lockfile, memory};
use crate::policy::{Action, Situation};
use crate::workspace::is_text;
use crate::{Digest, Error, Mode, Result};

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
        let (mut baseline, state_error) = state.baseline_at_least()?;
        let mut waking = gather(&baseline)?;
        if !waking.files.iter().any(|item| item.name == crate::config::FILE_NAME) {
            waking.files.push(Item::of_config(&baseline));
        }
        let store = if state_error.is_some() { None } else { state.existing_store()? };
        if let Some(store) = store {
            baseline.add_texts(workspace, store, &waking.files)?;
        }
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
        if state_error.is_none() && workspace.rehearsed.is_none() {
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
            _ if is_text(&self.name) => "; put it right, or pin it as it is",
            Situation::Drift
            | Situation::ApprovedBefore
            | Situation::Upstream
            | Situation::Answers => "; see `inoculate verify`",
            Situation::NeverPinned => "; run `inoculate pin` to be told of changes",
            Situation::Replicator => "; see `inoculate scan`, and remove it",
            _ => "",
        };
        format!("{}{advice}", self.reason)
    }
}
