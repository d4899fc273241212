//! The calls on a guard.

use std::path::PathBuf;

use inoculate_core::{Error, Event, Guard, PinOptions};
use inoculate_report::json;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Handle, Outcome, Reply, invalid_json};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Conversation { agent: String, session: Option<String> },
    Check(Box<RawValue>),
    Audit,
    Verify,
    Pin { paths: Vec<PathBuf>, force: Option<String> },
    PinText { name: String, force: Option<String> },
    UnpinText(String),
    PinnedText(String),
    Holds { all: bool },
    Approve { id: i64, force: Option<String> },
    Reject(i64),
    ApprovedWrites,
    ConfirmWrite(i64),
    Close,
}

pub fn answer(guard: &Guard, request: Request, text: String) -> Outcome {
    match request {
        Request::Conversation { agent, session } => {
            let begun = session.map_or_else(
                || guard.conversation(&agent),
                |session| guard.resume(&agent, &session),
            );
            Reply::handle(Handle::Conversation(begun.into()))
        }
        Request::Check(event) => {
            let event = Event::parse(event.get().as_bytes()).map_err(invalid_json)?;
            Reply::of(guard.check(&Event { text, ..event })?)
        }
        Request::Audit => Reply::of(json::audit(&guard.audit(&|_| {})?)),
        Request::Verify => Reply::of(json::verification(&guard.verify()?)),
        Request::Pin { paths, force } => pin(guard, &PinOptions { paths, force, forget: false }),
        Request::PinText { name, force } => {
            Reply::of(guard.pin_text(&name, Some(&text), force.as_deref())?)
        }
        Request::UnpinText(name) => Reply::of(guard.pin_text(&name, None, None)?),
        Request::PinnedText(name) => Reply::of(guard.pinned_text(&name)?),
        Request::Holds { all } => {
            Reply::of(guard.holds(!all)?.iter().map(json::hold).collect::<Vec<_>>())
        }
        Request::Approve { id, force } => Reply::of(guard.approve(id, force.as_deref()).map(drop)?),
        Request::Reject(id) => Reply::of(guard.reject(id)?),
        Request::ApprovedWrites => Reply::of(guard.approved_writes()?),
        Request::ConfirmWrite(id) => Reply::of(guard.confirm_write(id)?),
        Request::Close => {
            guard.close();
            Reply::of(())
        }
    }
}

/// A file that was left unpinned is an error, so that it cannot go unnoticed.
fn pin(guard: &Guard, options: &PinOptions) -> Outcome {
    let pinned = guard.pin(options)?;
    let refused = pinned.refused.iter().map(|finding| {
        Error::file(
            &finding.path,
            "has a high finding, and was not pinned; to approve it, give a reason as `force`",
        )
    });
    let troubles = pinned.troubles.iter().filter(|trouble| trouble.is_error);
    match refused.chain(troubles.map(|trouble| Error::file(&trouble.path, &trouble.message))).next()
    {
        Some(error) => Err(error.into()),
        None => Reply::of(pinned.changes.iter().map(|(name, _)| name).collect::<Vec<_>>()),
    }
}
