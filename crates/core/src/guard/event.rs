//! Events in, verdicts out: the way in for hooks, and for programs in any language.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use inoculate_harness::EventKind;
use inoculate_harness::read_json;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Heard;

/// PostgreSQL cannot index a much longer one.
const LONGEST_KEY: usize = 1024;
const MISTAKEN_FOR_TEXT: [&str; 8] =
    ["content", "message", "body", "prompt", "command", "arguments", "args", "result"];
const ROUTINE: &str = "nothing to report";

/// Something that an agent is about to do, or that has reached it.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Event {
    /// Who.
    pub agent: String,
    /// What.
    #[serde(default)]
    pub kind: EventKind,
    /// The message, the file as it would be, the command, or the bytes to be injected.
    #[serde(default, deserialize_with = "lossy_text")]
    pub text: String,
    /// The file that is written, or the one file to check on waking. `text://NAME` is a text that
    /// the caller keeps itself.
    pub path: Option<PathBuf>,
    /// The conversation.
    pub session: Option<String>,
    /// The session of the same agent that delegated to this one.
    pub parent: Option<String>,
    /// For a wake: the conversation goes on, with whatever it was exposed to.
    #[serde(default)]
    pub resumed: bool,
    /// A message's recipient.
    pub to: Option<String>,
    /// A message's sender.
    pub from: Option<String>,
    /// What kind of sender that is.
    pub origin: Option<Origin>,
    /// The tool that is called, or that brought the text.
    pub tool: Option<String>,
    /// Its arguments.
    #[serde(default)]
    pub input: Value,
    /// What it returned.
    #[serde(default)]
    pub output: Value,
    /// It failed, or was refused by the owner.
    #[serde(default)]
    pub failed: bool,
    /// The harness whose tool it is.
    pub harness: Option<String>,
    /// The folder that relative paths start from, if not the workspace.
    pub cwd: Option<PathBuf>,
    /// The type of the subagent that acts, whose allow-lists apply as well.
    pub subagent: Option<String>,
    /// The harness will put [`Verdict::question`] to the owner, and run the call only on a yes.
    #[serde(skip)]
    pub can_ask: bool,
    /// For a write: the file or named text as it is now, where that is not on disk.
    pub before: Option<String>,
    /// All that the conversation has taken in, from [`crate::Guard::hear`]. With it, the guard
    /// needs no memory of the `session`.
    #[serde(skip)]
    pub history: Option<Vec<Arc<Heard>>>,
}

/// Where a text is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The agent's owner.
    Owner,
    /// Anyone else who messages it.
    Peer,
    /// A file, a result, or one of its own subagents.
    Tool,
    /// A tool that fetched it.
    Web,
}

/// The answer to an event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    /// Whether to go ahead.
    pub decision: Ruling,
    /// For the model if the event may not go ahead, and otherwise for the owner.
    pub reason: String,
    /// For the model, beside what it gets anyway.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    /// The number under which `review` lists it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold_id: Option<i64>,
    /// What to ask the owner in place of holding, if [`Event::can_ask`].
    #[serde(skip)]
    pub question: Option<String>,
}

/// Whether an event goes ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    /// It does.
    Allow,
    /// It waits for the owner.
    Hold,
    /// It does not.
    Deny,
}

impl Event {
    /// Reads one JSON object.
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        // Serde would read an array as the fields in order.
        if !json.trim_ascii_start().starts_with(b"{") {
            return Err(
                r#"each event must be one JSON object, like {"agent": "scout", "kind": "wake"}"#
                    .to_owned(),
            );
        }
        let json = json.trim_ascii_end();
        let json = &str::from_utf8(json).map_or_else(|_| String::from_utf8_lossy(json), Into::into);
        let event: Self = read_json(json)
            .map_err(|error| error.to_string().replace(" at line 1 column ", " at column "))?;
        if event.kind == EventKind::Send && event.path.is_some() {
            return Err(r#"a `send` has no `path`; for a file, give "kind": "write""#.to_owned());
        }
        if event.text.is_empty() && event.input.is_null() && event.output.is_null() {
            // With its text under another name, it would pass as empty.
            let given: BTreeMap<String, IgnoredAny> = read_json(json).unwrap_or_default();
            let has = |key: &str| given.contains_key(key);
            if let Some(key) = MISTAKEN_FOR_TEXT.iter().find(|key| has(key) && !has("text")) {
                return Err(format!(
                    "`{key}` is not a field of an event; use `text`, `input` or `output`"
                ));
            }
            if matches!(event.kind, EventKind::Send | EventKind::Write) && !has("text") {
                return Err("a `send` or a `write` needs `text`".to_owned());
            }
        }
        Ok(event)
    }

    pub(crate) fn text_name(&self) -> Option<&str> {
        self.path.as_ref().filter(|path| crate::workspace::is_text(path))?.to_str()
    }

    pub(crate) fn conversation_key(&self) -> String {
        self.key_of(self.session.as_deref().unwrap_or_default())
    }

    pub(crate) fn parent_key(&self) -> Option<String> {
        self.parent.as_ref().map(|parent| self.key_of(parent))
    }

    /// A harness's session ids are its own, whichever of its agents has them.
    fn key_of(&self, session: &str) -> String {
        let key = format!("{}/{session}", self.harness.as_ref().unwrap_or(&self.agent));
        if key.len() > LONGEST_KEY { crate::Digest::of(&[key.as_bytes()]).hex() } else { key }
    }
}

impl Origin {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Owner => "the owner",
            Self::Peer => "a peer",
            Self::Tool => "a tool",
            Self::Web => "the web",
        }
    }
}

impl Verdict {
    /// With no notice.
    pub fn new(decision: Ruling, reason: String) -> Self {
        Self { decision, reason, notice: None, hold_id: None, question: None }
    }

    /// Allows, with nothing to say.
    pub fn routine() -> Self {
        Self::new(Ruling::Allow, ROUTINE.to_owned())
    }

    /// For a call that could not be judged, with its text if that could be read. It is denied if
    /// it so much as looks as if it touched what is guarded, and other work goes on.
    pub fn unchecked(call: Option<&str>, why: &str) -> Self {
        // Hooks name the folder and the transcript before the tool.
        let is_suspect =
            |call: &str| looks_guarded(call.find("\"tool").map_or(call, |start| &call[start..]));
        match call.is_none_or(is_suspect) {
            true => Self::new(
                Ruling::Deny,
                crate::prompt::wording::denied(&format!("it could not be checked ({why})")),
            ),
            false => Self::new(Ruling::Allow, format!("this was not checked: {why}")),
        }
    }

    /// For a call whose arguments are not JSON that all parsers read alike. Some clients would
    /// mend them, so it passes only if it could not matter.
    pub fn garbled(arguments: &str) -> Self {
        match arguments.contains("\\u") || looks_guarded(arguments) {
            true => Self::new(Ruling::Deny, crate::prompt::wording::GARBLED.to_owned()),
            false => Self::routine(),
        }
    }

    pub(crate) fn allow(warnings: Vec<String>, notices: Vec<String>) -> Self {
        let reason = if warnings.is_empty() { ROUTINE.to_owned() } else { warnings.join("\n") };
        Self {
            notice: (!notices.is_empty()).then(|| notices.join("\n")),
            ..Self::new(Ruling::Allow, reason)
        }
    }

    /// What the owner should be told about an event that goes ahead.
    pub fn warning(&self) -> Option<&str> {
        Some(self.reason.as_str())
            .filter(|reason| self.decision == Ruling::Allow && *reason != ROUTINE)
    }
}

fn looks_guarded(call: &str) -> bool {
    const SIGNS: [&str; 13] = [
        ".md",
        ".claude",
        ".codex",
        ".gemini",
        ".hermes",
        "openclaw",
        "opencode",
        "inoculate",
        "rules",
        "mcp.json",
        "skill",
        "memor",
        "rm -",
    ];
    let call = call.to_lowercase();
    SIGNS.iter().any(|sign| call.contains(sign))
}

/// As bytes, so that half of a surrogate pair does not cost the whole event.
fn lossy_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let bytes: Option<serde_bytes::ByteBuf> = Deserialize::deserialize(deserializer)?;
    Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
}
