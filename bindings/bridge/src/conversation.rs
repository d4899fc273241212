//! The calls on a conversation.

use std::path::PathBuf;

use inoculate_core::{Conversation, Untrusted};
use serde::Deserialize;
use serde_json::Value;

use crate::{Handle, Outcome, Reply, invalid};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Prompt { files: Vec<PathBuf>, texts: Vec<(String, String)>, context: Vec<Context> },
    Receive { kind: String, source: String },
    Screen { kind: String, source: String, rows: Vec<String> },
    Delegate(String),
    HandOff(String),
    ReceiveReply,
    PermittedTools(Vec<String>),
    CheckMessage(Option<String>),
    CheckWrite(PathBuf),
    CheckUpdate { name: String, before: Option<String> },
    CheckSend(Option<String>),
    CheckCall { tool: String, input: Value },
    CheckResult(Finished),
    Recall(Finished),
}

#[derive(Deserialize)]
pub struct Context {
    kind: String,
    source: String,
    text: String,
}

#[derive(Deserialize)]
pub struct Finished {
    tool: String,
    #[serde(default)]
    input: Value,
    /// Left out where it is the call's text.
    output: Option<Value>,
}

pub fn answer(on: &Conversation, request: Request, text: String, other: Option<Handle>) -> Outcome {
    let untrusted = |kind: &str| Untrusted::named(kind).map_err(invalid);
    match request {
        Request::Prompt { files, texts, context } => {
            let mut parts = files
                .into_iter()
                .fold(on.prompt().instructions(text), |parts, path| parts.file(path));
            parts = texts.into_iter().fold(parts, |parts, (name, text)| parts.text(&name, text));
            for Context { kind, source, text } in context {
                parts = parts.context(untrusted(&kind)?, &source, text);
            }
            let prompt = parts.assemble()?;
            Ok(Reply { text: prompt.text, ..Reply::of(prompt.warnings)? })
        }
        Request::Receive { kind, source } => {
            Reply::text(on.receive(untrusted(&kind)?, &source, &text)?)
        }
        Request::Screen { kind, source, rows } => {
            let screened = on.screen(untrusted(&kind)?, &source, &rows)?;
            Ok(Reply { text: screened.context, ..Reply::of(screened.withheld)? })
        }
        Request::Delegate(to) => {
            let job = on.delegate(&to, &text)?;
            Ok(Reply {
                text: job.task,
                ..Reply::handle(Handle::Conversation(job.delegate.into()))?
            })
        }
        Request::HandOff(to) => {
            Reply::handle(Handle::Conversation(on.hand_off(&to, &text)?.into()))
        }
        Request::ReceiveReply => match other {
            Some(Handle::Conversation(delegate)) => {
                Reply::text(on.receive_reply(&delegate, &text)?)
            }
            _ => Err(invalid("a reply must come from a delegate's conversation")),
        },
        Request::PermittedTools(tools) => {
            Reply::of(on.permitted_tools(tools.iter().map(String::as_str))?)
        }
        Request::CheckMessage(sender) => Reply::of(on.check_message(sender.as_deref(), &text)?),
        Request::CheckWrite(path) => Reply::of(on.check_write(path, &text)?),
        Request::CheckUpdate { name, before } => {
            Reply::of(on.check_update(&name, &text, before.as_deref())?)
        }
        Request::CheckSend(to) => Reply::of(on.check_send(to.as_deref(), &text)?),
        Request::CheckCall { tool, input } => Reply::of(on.check_call(&tool, input)?),
        Request::CheckResult(Finished { tool, input, output }) => {
            Reply::of(on.check_result(&tool, input, output.unwrap_or(text.into()))?)
        }
        Request::Recall(Finished { tool, input, output }) => {
            Reply::of(on.recall(&tool, input, output.unwrap_or(text.into()))?)
        }
    }
}
