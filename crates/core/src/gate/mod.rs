//! The gate: judges what an agent sends, receives, writes and calls.

mod after;
mod aftermath;
mod alerting;
mod arrival;
mod before;
mod call;
mod confine;
mod deferred;
mod holding;
mod named_text;
mod outage;
pub(crate) mod parked;
mod passing;
mod paths;
mod plan;
pub(crate) mod stamp;
mod started;
pub(crate) mod text;
mod waking;
mod watch;

use std::cell::OnceCell;

use crate::config::Config;
use crate::guard::State;
use crate::pins::{Baseline, Basis, Inventory, Repin};
use crate::policy::{Action, Situation, decide};
use crate::store::{Context, Recent, Store};
use crate::workspace::Workspace;
use crate::{
    Conversation, Document, Error, Event, EventKind, Guard, Heard, Loaded, Mode, Result, Ruling,
    Severity, Verdict,
};
pub(crate) use arrival::Arrival;
pub(crate) use call::Call;
pub use confine::Confinement;
pub(crate) use deferred::Deferred;
pub(crate) use watch::Watch;

/// A delegate's conversation inherits from at most this many callers.
const MAX_ANCESTORS: usize = 16;

/// All that judging one event needs.
pub(crate) struct Gate<'a> {
    event: &'a Event,
    conversation: &'a Conversation,
    workspace: &'a Workspace,
    /// Without it, ordinary work goes on, and whatever needs a record does not.
    store: Result<&'a Store, String>,
    recent: &'a Recent,
    config: &'a Config,
    cleaned: &'a inoculate_outbreak::Catalog,
    mode: Mode,
    /// The conversation's.
    key: String,
    /// Looked up when first needed, which for most events is never.
    past: OnceCell<Past>,
}

/// What a conversation has taken in.
struct Past {
    /// Its key, and those of the conversations that it inherits from.
    lineage: Vec<String>,
    /// With what it inherits.
    context: Context,
}

/// A reason not to let an event simply pass.
#[derive(Clone, Debug)]
struct Objection {
    situation: Situation,
    action: Action,
    /// The file, tool or recipient.
    source: String,
    /// What the agent does, as the rest of a sentence.
    deed: String,
    evidence: Option<String>,
}

impl Guard {
    /// Judges any event but a wake.
    pub(crate) fn gate(&self, event: &Event, conversation: &Conversation) -> Result<Verdict> {
        let (verdict, repins) = self.with_gate(event, conversation, |gate| match gate.judge() {
            Err(Error::State(why)) => gate.judge_without_disk(why),
            judged => judged,
        })?;
        self.repin(&repins, None)?;
        Ok(verdict)
    }

    /// Whether a path leads to instructions or memory inside the workspace, and so may be shown to its agents.
    pub fn is_prompt_file(&self, path: &std::path::Path) -> Result<bool> {
        let (event, path) = (Event::default(), paths::real(&self.workspace.path(path)));
        let role =
            self.with_gate(&event, &self.conversation(""), |gate| gate.watch()?.role_of(&path))?;
        Ok(path.starts_with(self.root())
            && role.is_some_and(|((kind, _), _)| kind != crate::Kind::Settings))
    }

    pub(crate) fn with_gate<T>(
        &self,
        event: &Event,
        conversation: &Conversation,
        work: impl FnOnce(&Gate) -> Result<T>,
    ) -> Result<T> {
        let (workspace, mut state) = (self.workspace(), self.state());
        let in_force = state.in_force();
        let (store, recent) = State::stores(&mut state)?;
        let (config, cleaned) = (&in_force.config, &*in_force.cleaned);
        let store = in_force.fault.clone().map_or(store, Err);

        let mode = self.at_least(config.mode);
        let result = work(&Gate {
            event,
            conversation,
            workspace,
            store,
            recent,
            config,
            cleaned,
            mode,
            key: event.conversation_key(),
            past: OnceCell::new(),
        });
        if matches!(result, Err(Error::Damaged(_))) {
            state.forget_recent();
        }
        drop(state);
        self.report_soon();
        result
    }
}

impl Gate<'_> {
    fn judge(&self) -> Result<(Verdict, Vec<Repin>)> {
        match self.event.kind {
            EventKind::Receive => Ok((self.receive()?, Vec::new())),
            EventKind::Result => self.after(),
            _ => Ok((self.before()?, Vec::new())),
        }
    }

    /// After a write has failed, as on a full disk.
    fn judge_without_disk(&self, why: String) -> Result<(Verdict, Vec<Repin>)> {
        let why = Error::State(why).to_string();
        let (recent, store) = (&Recent::beside(None, true)?, Err(why.clone()));
        let gate = Gate { recent, store, key: self.key.clone(), past: OnceCell::new(), ..*self };
        let (mut verdict, repins) = gate.judge()?;
        if verdict.decision == Ruling::Allow && verdict.warning().is_none() {
            verdict.reason = why;
        }
        Ok((verdict, repins))
    }

    fn past(&self) -> &Past {
        self.past.get_or_init(|| {
            let (mut lineage, mut context) = (vec![self.key.clone()], Context::default());
            lineage.extend(self.event.parent_key());
            let mut at = 0;
            if let Some(history) = &self.event.history {
                let Heard { exposure, peer, .. } = Heard::inherited(history);
                (context.exposure, context.peer, at) = (exposure, peer, MAX_ANCESTORS);
            }
            while let Some(key) = lineage.get(at).filter(|_| at < MAX_ANCESTORS) {
                let found = self
                    .recent
                    .context(key)
                    .unwrap_or(Context { is_partial: true, ..Context::default() });
                context.exposure = context.exposure.or(found.exposure);
                context.peer = context.peer.or(found.peer);
                context.is_partial |= found.is_partial;
                lineage.extend(found.parent.filter(|parent| !lineage.contains(parent)));
                at += 1;
            }
            Past { lineage, context }
        })
    }

    fn context(&self) -> &Context {
        &self.past().context
    }

    fn objection(&self, situation: Situation, source: &str, deed: String) -> Objection {
        Objection {
            situation,
            action: decide(situation, self.mode),
            source: source.to_owned(),
            deed,
            evidence: None,
        }
    }

    fn store(&self) -> Result<&Store> {
        self.store.clone().map_err(Error::Damaged)
    }

    fn usable_store(&self) -> Option<&Store> {
        self.store.as_ref().ok().copied()
    }

    fn added_replicator(
        &self,
        before: Option<&Document>,
        after: &str,
        least: Severity,
    ) -> Option<String> {
        text::added_replicator(self.cleaned, before, after, least)
    }

    fn replicator_added_to(&self, file: &plan::Planned) -> Option<String> {
        self.added_replicator(file.before.as_ref(), file.after_text(), Severity::Medium)
    }

    /// Whether every replicator in a text is one that the owner pinned. A harness puts pinned files
    /// into its requests, where nothing else tells them from other text.
    pub(crate) fn is_approved_text(&self, text: &str) -> bool {
        let baseline = Baseline::load(self.workspace, self.usable_store(), &mut None);
        let Some(baseline) = baseline.ok().filter(|baseline| baseline.basis == Basis::Approved)
        else {
            return false;
        };
        let items = Inventory::take_for_agent(self.workspace, self.config, &baseline).items;
        let pinned = items
            .iter()
            .filter(|item| item.loaded != Loaded::OnDemand && baseline.matches_pin(item));
        let texts: Vec<&str> = pinned.filter_map(|item| Some(item.document()?.text())).collect();
        self.added_replicator(Some(&texts.join("\n\n").into()), text, Severity::High).is_none()
    }

    fn watch(&self) -> Result<Watch<'_>> {
        if let Some(watch) = Watch::load(self.workspace, self.recent, self.config)? {
            return Ok(watch);
        }
        let store = self.usable_store();
        let baseline = Baseline::load(self.workspace, store, &mut None)?;
        Watch::begin(
            self.workspace,
            store,
            self.recent,
            self.config,
            &Inventory::take_for_agent(self.workspace, self.config, &baseline),
        )
    }

    /// Why the conversation's own judgement is in doubt, as the rest of a sentence.
    fn taint(&self) -> Option<String> {
        let Context { exposure, peer, is_partial, .. } = self.context();
        let doubts = [
            (exposure.is_some(), "after a likely mind virus arrived"),
            (peer.is_some(), "after hearing from someone other than its owner"),
            (*is_partial, "while what it has heard cannot be looked up"),
        ];
        doubts.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why.to_owned())
    }
}
