//! The kinds of event, which the guard and the reader of event lines share.

use serde::Deserialize;

/// What an event does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// Sends a message.
    #[default]
    Send,
    /// Is handed a text.
    Receive,
    /// Writes a file.
    Write,
    /// Calls a tool.
    Call,
    /// Has called one.
    Result,
    /// Starts, with its prompt.
    Wake,
}
