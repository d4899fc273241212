//! One agent at work: what it may call, whom it may hand work to, and what reaches it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use inoculate_detect::Severity;

use crate::config::Config;
use crate::gate::text;
use crate::ledger::{Decision, Provenance, with_appender};
use crate::policy::{Action, Situation, decide};
use crate::prompt::boundary;
use crate::store::Store;
use crate::{Digest, Error, Guard, Mode, PromptBuilder, Result, Untrusted};

/// A record names at most this many of its conversation's earlier records.
const CAUSES_KEPT: usize = 8;

/// One agent's context, from waking to its end.
#[derive(Debug)]
pub struct Conversation {
    pub(crate) guard: Guard,
    /// The agent, after those who delegated to it.
    lineage: Vec<String>,
    session: Option<String>,
    delegations: AtomicUsize,
    /// Shared with delegates, so that delegating does not buy more calls.
    tool_calls: Arc<AtomicUsize>,
    causes: Mutex<Vec<String>>,
}

/// The result of [`Conversation::delegate`].
#[derive(Debug)]
pub struct Delegation {
    /// The delegate's own conversation.
    pub delegate: Conversation,
    /// The task, wrapped, to be its first message.
    pub task: String,
}

impl Guard {
    pub(crate) fn conversation_of(&self, event: &crate::Event) -> Conversation {
        Conversation { session: event.session.clone(), ..self.conversation(&event.agent) }
    }

    /// Starts a conversation for the named agent.
    pub fn conversation(&self, agent: &str) -> Conversation {
        Conversation {
            guard: self.clone(),
            lineage: vec![agent.to_owned()],
            session: None,
            delegations: AtomicUsize::new(0),
            tool_calls: Arc::default(),
            causes: Mutex::default(),
        }
    }
}

impl Conversation {
    /// The agent's name.
    pub fn agent(&self) -> &str {
        self.lineage.last().map_or("", String::as_str)
    }

    /// Begins this agent's system prompt.
    pub fn prompt(&self) -> PromptBuilder<'_> {
        PromptBuilder::new(self)
    }

    /// Wraps text that is about to reach this agent. One that holds a replicator is recorded, and
    /// delivered whole with a notice.
    pub fn receive(&self, kind: Untrusted, source: &str, text: &str) -> Result<String> {
        let Some(evidence) = self.replicator_in(text) else {
            return Ok(boundary::wrap(kind, source, text));
        };
        let (action, decision) = self.arrival(self.rules()?.1, source, text, evidence);
        self.follow_from([self.record(decision)?]);
        Ok(boundary::wrap_flagged(kind, source, text, action == Action::Withhold))
    }

    /// The decision on a text that has arrived with a replicator, `evidence`, in it.
    pub(crate) fn arrival(
        &self,
        mode: Mode,
        source: &str,
        text: &str,
        evidence: String,
    ) -> (Action, Decision) {
        let action = decide(Situation::Arrival, mode);
        let reason = format!("text from {source} asks to be passed from agent to agent");
        let provenance = self.provenance(source, Some(Digest::of(&[text.as_bytes()])));
        (
            action,
            Decision {
                evidence: Some(evidence),
                ..self.decision(Situation::Arrival, action, &reason, provenance)
            },
        )
    }

    /// Those of `tools` that this agent may be offered: on its own list and on every caller's.
    pub fn permitted_tools<'a>(
        &self,
        tools: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<&'a str>> {
        let (config, mode) = self.rules()?;
        let is_enforced = decide(Situation::NotPermitted, mode) == Action::Block;
        Ok(tools
            .into_iter()
            .filter(|tool| !is_enforced || self.lacking(&config, tool).is_none())
            .collect())
    }

    /// Call before each tool call. Fails with [`Error::Denied`] if it must not be made.
    pub fn use_tool(&self, tool: &str) -> Result<()> {
        let (config, mode) = self.rules()?;
        let limit = config.limits.tool_calls;
        if let Some(agent) = self.lacking(&config, tool) {
            self.refuse(mode, tool, &format!("{agent} is not permitted to use the tool {tool}"))
        } else if self.tool_calls.fetch_add(1, Ordering::Relaxed) >= limit {
            self.refuse(mode, tool, &format!("this conversation has used its {limit} tool calls"))
        } else {
            Ok(())
        }
    }

    /// Hands a task to another agent. Fails with [`Error::Denied`] if that is not permitted.
    pub fn delegate(&self, to: &str, task: &str) -> Result<Delegation> {
        let (config, mode) = self.rules()?;
        let (agent, limits) = (self.agent(), config.limits);
        if !config.permits_delegate(agent, to) {
            self.refuse(mode, to, &format!("{agent} is not permitted to delegate to {to}"))?;
        } else if self.lineage.len() > limits.depth {
            self.refuse(
                mode,
                to,
                &format!("delegation may go {} deep, and no further", limits.depth),
            )?;
        } else if self.delegations.fetch_add(1, Ordering::Relaxed) >= limits.fan_out {
            self.refuse(mode, to, &format!("{agent} has used its {} delegations", limits.fan_out))?;
        }
        if self.replicator_in(task).is_some() {
            let send = crate::Event {
                agent: agent.to_owned(),
                text: task.to_owned(),
                ..Default::default()
            };
            let verdict = self.guard.gate(&send, self)?;
            if verdict.decision != crate::Ruling::Allow {
                return Err(Error::Denied(verdict.reason));
            }
        }
        let delegate = Self {
            lineage: [&self.lineage[..], &[to.to_owned()]].concat(),
            session: self.session.clone(),
            tool_calls: self.tool_calls.clone(),
            causes: Mutex::new(self.causes()),
            ..self.guard.conversation(to)
        };
        Ok(Delegation { task: delegate.receive(Untrusted::Task, agent, task)?, delegate })
    }

    /// Wraps a delegate's answer for this agent.
    pub fn receive_reply(&self, delegate: &Self, reply: &str) -> Result<String> {
        self.follow_from(delegate.causes());
        self.receive(Untrusted::Reply, delegate.agent(), reply)
    }

    fn replicator_in(&self, text: &str) -> Option<String> {
        // Scanning is done outside the lock, which other threads are waiting for.
        let cleaned = self.guard.state().existing_store().ok().flatten().map(Store::cleaned);
        text::added_replicator(
            &cleaned.and_then(Result::ok).unwrap_or_default(),
            None,
            text,
            Severity::High,
        )
    }

    fn rules(&self) -> Result<(Config, Mode)> {
        let (baseline, _) = self.guard.state().baseline_at_least()?;
        baseline.require_config()?;
        let mode = self.guard.mode(&baseline);
        Ok((baseline.config, mode))
    }

    /// This agent, or else a caller, that may not use the tool.
    fn lacking(&self, config: &Config, tool: &str) -> Option<&String> {
        self.lineage.iter().rfind(|agent| !config.permits_tool(agent, tool))
    }

    fn refuse(&self, mode: Mode, source: &str, reason: &str) -> Result<()> {
        let action = decide(Situation::NotPermitted, mode);
        self.record(self.decision(
            Situation::NotPermitted,
            action,
            reason,
            self.provenance(source, None),
        ))?;
        match action {
            Action::Block => Err(Error::Denied(crate::prompt::wording::denied(reason))),
            _ => Ok(()),
        }
    }

    fn record(&self, decision: Decision) -> Result<String> {
        if self.guard.workspace().rehearsed.is_some() {
            return Ok(String::new());
        }
        with_appender(self.guard.state().store()?, |ledger| ledger.append(decision))
    }

    fn provenance(&self, source: &str, content_hash: Option<Digest>) -> Provenance {
        Provenance { source: source.to_owned(), content_hash, causes: self.causes() }
    }

    pub(crate) fn decision(
        &self,
        situation: Situation,
        action: Action,
        reason: &str,
        provenance: Provenance,
    ) -> Decision {
        Decision {
            kind: situation.kind().to_owned(),
            outcome: action.outcome().to_owned(),
            reason: reason.to_owned(),
            agent: Some(self.agent().to_owned()),
            session: self.session.clone(),
            workspace: Some(self.guard.workspace().root.display().to_string()),
            provenance,
            evidence: None,
        }
    }

    fn causes(&self) -> Vec<String> {
        self.causes.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Makes these records causes of whatever this conversation does next.
    pub(super) fn follow_from(&self, records: impl IntoIterator<Item = String>) {
        let mut causes = self.causes.lock().unwrap_or_else(PoisonError::into_inner);
        for record in records {
            causes.retain(|known| *known != record);
            causes.insert(0, record);
            causes.truncate(CAUSES_KEPT);
        }
    }
}
