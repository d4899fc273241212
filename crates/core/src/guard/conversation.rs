//! One agent at work: what it may call, and whom it may hand work to.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::locked;
use crate::config::Config;
use crate::ledger::{Decision, Provenance, with_appender};
use crate::policy::{Action, Situation, decide};
use crate::{
    Digest, Error, Event, EventKind, Guard, Heard, InForce, Mode, PromptBuilder, Result, Ruling,
    Untrusted,
};

/// Sets the library's sessions apart from those of hooks.
const HARNESS: &str = "library";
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
    history: Mutex<Vec<Arc<Heard>>>,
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
    pub(crate) fn conversation_of(&self, event: &Event) -> Conversation {
        Conversation { session: event.session.clone(), ..self.conversation(&event.agent) }
    }

    /// Starts or takes up a conversation that outlasts this value. What has reached any agent in
    /// that `session`, in any process, counts.
    pub fn resume(&self, agent: &str, session: &str) -> Conversation {
        Conversation { session: Some(session.to_owned()), ..self.conversation(agent) }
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
            history: Mutex::default(),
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
        let (in_force, mode) = self.rules()?;
        let config = &in_force.config;
        let is_enforced = decide(Situation::NotPermitted, mode) == Action::Block;
        Ok(tools
            .into_iter()
            .filter(|tool| !is_enforced || self.lacking(config, tool).is_none())
            .collect())
    }

    /// Call before each tool call. Fails with [`Error::Denied`] if it must not be made.
    pub fn use_tool(&self, tool: &str) -> Result<()> {
        let (in_force, mode) = self.rules()?;
        let config = &in_force.config;
        let limit = config.limits.tool_calls;
        if let Some(agent) = self.lacking(config, tool) {
            self.refuse(mode, tool, &format!("{agent} is not permitted to use the tool {tool}"))
        } else if self.tool_calls.fetch_add(1, Ordering::Relaxed) >= limit {
            self.refuse(mode, tool, &format!("this conversation has used its {limit} tool calls"))
        } else {
            Ok(())
        }
    }

    /// Hands a task to another agent. Fails with [`Error::Denied`] if that is not permitted.
    pub fn delegate(&self, to: &str, task: &str) -> Result<Delegation> {
        let (in_force, mode) = self.rules()?;
        let config = &in_force.config;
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
        self.pass_on(&in_force, to, task)?;
        let delegate = self.followed_by(&self.lineage, to);
        Ok(Delegation { task: delegate.receive(Untrusted::Task, agent, task)?, delegate })
    }

    /// Gives the conversation itself to another agent, with a `note` for it. That agent takes this
    /// one's place, and so keeps its own tools. Fails as [`Conversation::delegate`] does.
    pub fn hand_off(&self, to: &str, note: &str) -> Result<Self> {
        let ((in_force, mode), agent) = (self.rules()?, self.agent());
        if !in_force.config.permits_delegate(agent, to) {
            self.refuse(mode, to, &format!("{agent} is not permitted to hand off to {to}"))?;
        }
        self.pass_on(&in_force, to, note)?;
        Ok(self.followed_by(&self.lineage[..self.lineage.len() - 1], to))
    }

    fn pass_on(&self, in_force: &InForce, to: &str, text: &str) -> Result<()> {
        let verdict =
            in_force.replicator_in(text).map(|_| self.check_send(Some(to), text)).transpose()?;
        verdict
            .filter(|verdict| verdict.decision != Ruling::Allow)
            .map_or(Ok(()), |verdict| Err(Error::Denied(verdict.reason)))
    }

    fn followed_by(&self, callers: &[String], agent: &str) -> Self {
        Self {
            lineage: [callers, &[agent.to_owned()]].concat(),
            session: self.session.clone(),
            tool_calls: self.tool_calls.clone(),
            causes: Mutex::new(self.causes()),
            history: Mutex::new(self.history().clone()),
            ..self.guard.conversation(agent)
        }
    }

    /// Fails if a broken config is the only one: the defaults would drop its mode and allow-lists.
    pub(super) fn rules(&self) -> Result<(Arc<InForce>, Mode)> {
        let in_force = self.guard.in_force();
        match &in_force.config.fault {
            Some(why) => Err(Error::file(crate::config::FILE_NAME, why)),
            None => Ok((in_force.clone(), self.guard.mode_under(&in_force))),
        }
    }

    /// With what the conversation has taken in, unless the gate remembers that by its session.
    pub(super) fn event(&self, kind: EventKind) -> Event {
        Event {
            agent: self.agent().to_owned(),
            kind,
            session: self.session.clone(),
            harness: Some(HARNESS.to_owned()),
            history: self.session.is_none().then(|| self.history().clone()),
            ..Event::default()
        }
    }

    pub(super) fn has_session(&self) -> bool {
        self.session.is_some()
    }

    pub(super) fn history(&self) -> MutexGuard<'_, Vec<Arc<Heard>>> {
        locked(&self.history)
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

    pub(super) fn causes(&self) -> Vec<String> {
        locked(&self.causes).clone()
    }

    /// Makes these records causes of whatever this conversation does next.
    pub(super) fn follow_from(&self, records: impl IntoIterator<Item = String>) {
        let mut causes = locked(&self.causes);
        for record in records {
            causes.retain(|known| *known != record);
            causes.insert(0, record);
            causes.truncate(CAUSES_KEPT);
        }
    }
}
