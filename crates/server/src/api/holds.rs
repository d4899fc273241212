//! Reviewing holds.

use inoculate_core::{Document, Error, Guard, Hold};
use inoculate_report::{diff, json};
use serde::Deserialize;
use serde_json::json;

use super::{Asked, Done, change};
use crate::refusal::Refusal;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Approval {
    force_reason: Option<String>,
}

pub fn list(asked: &Asked) -> Done {
    let holds = asked.guard()?.holds(!asked.flag("all")?)?;
    let most = asked.parameter("limit")?.unwrap_or(usize::MAX);
    Ok(
        json!({"holds": holds.iter().rev().take(most).map(json::hold).collect::<Vec<_>>(), "total": holds.len()}),
    )
}

pub fn show(asked: &Asked) -> Done {
    let ((guard, hold), reveal) = (find(asked)?, asked.flag("reveal")?);
    let guard = guard
        .reopened_at(&hold.workspace)
        .ok()
        .filter(|there| there.root() != guard.root())
        .unwrap_or(guard);
    let mut shown = json::hold(&hold);
    shown["changes"] =
        guard.held_changes(&hold)?.iter().map(|difference| change(difference, reveal)).collect();
    shown["overtaken"] = guard.is_overtaken(&hold)?.into();
    shown["call"] =
        json!((!hold.is_write).then(|| diff::lines(&Document::from(hold.call), reveal)));
    Ok(shown)
}

pub fn approve(asked: &Asked) -> Done {
    let (Approval { force_reason }, (guard, hold)) = (asked.parsed()?, find(asked)?);
    let approved = guard
        .approve(hold.id, force_reason.as_deref().filter(|reason| !reason.trim().is_empty()))?;
    let written: Vec<_> = approved.written.iter().map(|path| path.to_string_lossy()).collect();
    Ok(
        json!({"status": guard.hold(hold.id)?.status.name(), "written": written, "pinned": approved.pinned}),
    )
}

pub fn reject(asked: &Asked) -> Done {
    let (guard, hold) = find(asked)?;
    guard.reject(hold.id)?;
    Ok(json!({"status": guard.hold(hold.id)?.status.name()}))
}

fn find(asked: &Asked) -> Result<(Guard, Hold), Refusal> {
    let guard = asked.guard()?;
    match guard.hold(asked.id) {
        Ok(hold) => Ok((guard, hold)),
        Err(Error::File { .. }) => {
            Err(Refusal::new(404, "there is no such hold; /inoculate/api/holds lists them"))
        }
        Err(error) => Err(error.into()),
    }
}
