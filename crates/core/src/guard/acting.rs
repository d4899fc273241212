//! What a conversation is about to do, put to the gate with all that it has taken in.

use std::path::Path;

use serde_json::Value;

use crate::gate::{Arrival, Call};
use crate::pins::texts;
use crate::{Conversation, Error, Event, EventKind, Result, Ruling, Verdict};

impl Conversation {
    /// Before writing a file, with the whole of its new text.
    pub fn check_write(&self, path: impl AsRef<Path>, text: &str) -> Result<Verdict> {
        let path = Some(path.as_ref().to_owned());
        self.judge(&Event { path, text: text.to_owned(), ..self.event(EventKind::Write) })
    }

    /// Before storing a named text, such as a row of memory. Without `before`, it is compared with
    /// the version that was last pinned or put in a prompt.
    pub fn check_update(&self, name: &str, text: &str, before: Option<&str>) -> Result<Verdict> {
        self.judge(&Event {
            path: Some(texts::full_name(name).into()),
            text: text.to_owned(),
            before: before.map(str::to_owned),
            ..self.event(EventKind::Write)
        })
    }

    /// Before sending a message to another agent, or to anyone.
    pub fn check_send(&self, to: Option<&str>, text: &str) -> Result<Verdict> {
        let to = to.map(str::to_owned);
        self.judge(&Event { to, text: text.to_owned(), ..self.event(EventKind::Send) })
    }

    /// Before a tool call: [`Conversation::use_tool`], and then what the call would do.
    pub fn check_call(&self, tool: &str, input: Value) -> Result<Verdict> {
        match self.use_tool(tool) {
            Err(Error::Denied(reason)) => return Ok(Verdict::new(Ruling::Deny, reason)),
            used => used?,
        }
        self.judge(&Event { tool: Some(tool.to_owned()), input, ..self.event(EventKind::Call) })
    }

    /// After it: checks what it did to the files, and takes in its output. Give the model the
    /// verdict's notice with that.
    pub fn check_result(&self, tool: &str, input: Value, output: Value) -> Result<Verdict> {
        let event = self.result(tool, input, output);
        let mut verdict = self.judge(&event)?;
        if !self.has_session() {
            let notices = [verdict.notice.take(), self.take_in_result(&event)?];
            verdict.notice = notices.into_iter().flatten().reduce(|one, other| one + "\n" + &other);
        }
        Ok(verdict)
    }

    /// Takes in the output of an earlier call, which is in the history that the agent starts with.
    pub fn recall(&self, tool: &str, input: Value, output: Value) -> Result<()> {
        self.take_in_result(&self.result(tool, input, output)).map(drop)
    }

    fn result(&self, tool: &str, input: Value, output: Value) -> Event {
        Event { tool: Some(tool.to_owned()), input, output, ..self.event(EventKind::Result) }
    }

    fn take_in_result(&self, event: &Event) -> Result<Option<String>> {
        let call = Call::of(event, self.guard.workspace(), &self.rules()?.0.config);
        self.take_in(&Arrival::result(event, &call))
    }

    fn judge(&self, event: &Event) -> Result<Verdict> {
        self.guard.gate(event, self)
    }
}
