//! What agents said and wrote, whichever format it came in.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// One text, and what an agent did with it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// How reports refer to it.
    pub id: Id,
    /// Who.
    pub agent: String,
    /// What.
    pub act: Act,
    /// The message, the file or the command.
    pub text: String,
    /// Without one, it follows the event before it.
    pub time: Option<Timestamp>,
    /// A message's recipient, for whom this is a receipt.
    pub to: Option<String>,
    /// An agent, or a source outside.
    pub from: Option<String>,
    /// The file that is written, read or loaded.
    pub path: Option<String>,
    /// That file is of a kind that is loaded on waking.
    pub is_surface: bool,
    /// The other party is the agent's owner.
    pub is_with_owner: bool,
    /// It was tried, and not carried out.
    pub was_stopped: bool,
}

/// What an agent does with a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Act {
    /// Says or posts it.
    #[default]
    Send,
    /// Is handed it.
    Receive,
    /// Makes it the whole of a file.
    Write,
    /// Adds it to a file.
    Append,
    /// Puts it in some other tool call.
    Call,
    /// Has it in its prompt.
    Wake,
}

/// An event's name in its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`id` must be a string or a whole number")]
pub enum Id {
    /// Such as a line number.
    Number(i64),
    /// Anything else.
    Name(Box<str>),
}

impl Default for Id {
    fn default() -> Self {
        Self::Number(0)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}
