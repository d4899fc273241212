//! Events in, verdicts out: the way in for programs in any language.

use std::path::PathBuf;

use inoculate_detect::Document;
use inoculate_harness::Kind;
use serde::{Deserialize, Serialize};

use super::Waking;
use crate::pins::{Baseline, Inventory, Item};
use crate::policy::{Action, Situation};
use crate::prompt::wording;
use crate::{Error, Guard, Result};

/// Something that an agent is about to do.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Event {
    /// Who.
    pub agent: String,
    /// What.
    #[serde(default)]
    pub kind: EventKind,
    /// For a wake: the bytes to be injected, if the caller has read them already.
    #[serde(default, deserialize_with = "lossy_text")]
    pub text: String,
    /// For a wake: the one file to check. Without it, the whole surface is.
    pub path: Option<PathBuf>,
    /// The conversation.
    pub session: Option<String>,
}

/// What an event does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// Sends a message.
    #[default]
    Send,
    /// Is handed one.
    Receive,
    /// Writes a file.
    Write,
    /// Calls a tool.
    Call,
    /// Starts, with its prompt.
    Wake,
}

/// The answer to an event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    /// Whether to go ahead.
    pub decision: Ruling,
    /// For the owner.
    pub reason: String,
    /// For the model: add it to the prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

/// Whether an event goes ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ruling {
    /// It does.
    Allow,
    /// It does not.
    Deny,
}

impl Guard {
    /// Judges a wake for a harness that assembles its own prompt. Other kinds are an error, which
    /// callers must take as a denial.
    pub fn check(&self, event: &Event) -> Result<Verdict> {
        if event.kind != EventKind::Wake {
            return Err(Error::Denied(
                "this release checks only events whose `kind` is `wake`".to_owned(),
            ));
        }
        let mut conversation = self.conversation(&event.agent);
        conversation.session = event.session.clone();
        let woken = match conversation.wake(|baseline| Ok(self.waking(event, baseline))) {
            Err(Error::Blocked(reasons)) => {
                return Ok(Verdict {
                    decision: Ruling::Deny,
                    reason: reasons.join("\n"),
                    notice: None,
                });
            }
            woken => woken?,
        };
        let drifted = woken.concerns.iter().filter(|concern| concern.situation == Situation::Drift);
        let flagged = woken.concerns.iter().filter(|concern| concern.action == Action::Withhold);
        let notices: Vec<String> = flagged
            .map(|concern| wording::flagged_at(&concern.name, concern.lines))
            .chain(wording::drifted(drifted.map(|concern| concern.name.as_str()).collect()))
            .collect();
        Ok(Verdict {
            decision: Ruling::Allow,
            reason: if woken.warnings.is_empty() {
                "nothing to report".to_owned()
            } else {
                woken.warnings.join("\n")
            },
            notice: (!notices.is_empty()).then(|| notices.join("\n")),
        })
    }

    fn waking(&self, event: &Event, baseline: &Baseline) -> Waking {
        let workspace = self.workspace();
        let given = |name: String, kind| {
            Item::new(name, kind, Ok(Some(Document::decode(event.text.clone().into()).into())))
        };
        let Some(path) = &event.path else {
            let context = (!event.text.is_empty())
                .then(|| given(format!("the prompt of {}", event.agent), Kind::default()));
            return Waking {
                files: Inventory::take(workspace, &baseline.config, baseline).items,
                context: context.into_iter().collect(),
            };
        };
        let name = workspace.name(&workspace.path(path));
        let kind = baseline.config.kind_by_name(&name);
        let file = if event.text.is_empty() {
            Item::read(workspace, name, kind)
        } else {
            given(name, kind)
        };
        Waking { files: vec![file], context: Vec::new() }
    }
}

/// As bytes, so that half of a surrogate pair does not cost the whole event.
fn lossy_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let bytes: Option<serde_bytes::ByteBuf> = Deserialize::deserialize(deserializer)?;
    Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
}
