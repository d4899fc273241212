//! The agents, their files and their system prompts.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use inoculate_core::{Document, Guard, SystemPrompt};
use inoculate_report::{diff, json};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Asked, Done, change};
use crate::refusal::Refusal;

const AGENTS_LISTED: usize = 500;
const PROMPTS_LISTED: usize = 50;
const CHANGES_LISTED: usize = 50;

pub fn status(asked: &Asked) -> Done {
    let (shared, home) = (&asked.shared, asked.shared.agents.home());
    let mut agents: Vec<_> =
        shared.agents.all().map(|agent| (agent.last_seen.load(Relaxed), agent)).collect();
    agents.sort_by_key(|(seen, _)| -seen);
    let listed = agents.iter().take(AGENTS_LISTED).map(|(seen, agent)| {
        json!({
            "name": agent.name, "workspace": agent.site.guard.root().to_string_lossy(),
            "checked": agent.checked.load(Relaxed), "unread": agent.unread.load(Relaxed),
            "last_seen": Timestamp::from_second(*seen).ok().filter(|_| *seen > 0),
        })
    });
    Ok(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "mode": format!("{:?}", home.guard.mode_under(&home.guard.in_force())).to_lowercase(),
        "revision": home.guard.revision()?.hex(),
        "home": shared.machine.home.as_ref().map(|home| home.to_string_lossy()),
        "upstreams": shared.upstreams.listed().collect::<Value>(),
        "machines": home.guard.members()?,
        "open_replies": shared.metrics.streams.get(),
        "agents": listed.collect::<Value>(),
    }))
}

fn roots(asked: &Asked, guard: &Guard) -> Result<BTreeSet<PathBuf>, Refusal> {
    let served = asked.shared.agents.sites.iter().map(|site| site.guard.root().to_owned());
    Ok(guard.workspaces()?.into_iter().chain(served).collect())
}

pub fn workspaces(asked: &Asked) -> Done {
    let guard = asked.guard()?;
    let verified = |root: PathBuf| {
        let verification = guard.reopened_at(&root).and_then(|guard| guard.verify());
        let mut fields = verification.map_or_else(
            |error| json!({"error": error.to_string()}),
            |found| json::verification(&found),
        );
        fields["path"] = root.to_string_lossy().into();
        fields
    };
    Ok(json!({"workspaces": roots(asked, &guard)?.into_iter().map(verified).collect::<Value>()}))
}

pub fn surface(asked: &Asked) -> Done {
    let (guard, reveal) = (asked.guard()?, asked.flag("reveal")?);
    let root = asked.parameter("workspace")?.unwrap_or(guard.root().to_owned());
    if !roots(asked, &guard)?.contains(&root) {
        return Err(Refusal::new(404, "there is no such workspace"));
    }
    let guard = guard.reopened_at(root)?;
    let mut report = json::audit(&guard.audit(&|_| {})?);
    // Without approved copies there is nothing to compare with.
    let changes = guard.diff(&[], None).unwrap_or_default();
    report["changes"] =
        changes.iter().take(CHANGES_LISTED).map(|difference| change(difference, reveal)).collect();
    Ok(report)
}

pub fn system_prompts(asked: &Asked) -> Done {
    let reveal = asked.flag("reveal")?;
    asked.shared.flush();
    let shown = |SystemPrompt { id, agent, changed, changes, seen, latest }| {
        let is_new = seen.is_empty();
        let [seen, latest] =
            [seen, latest].map(|text| (!text.is_empty()).then(|| Document::from(text + "\n")));
        let lines = diff::between(seen.as_ref(), latest.as_ref(), reveal);
        json!({"id": id, "agent": agent, "time": changed, "changes": changes, "new": is_new, "lines": lines})
    };
    Ok(
        json!({"prompts": asked.guard()?.changed_prompts(PROMPTS_LISTED)?.into_iter().map(shown).collect::<Value>()}),
    )
}

pub fn mark_seen(asked: &Asked) -> Done {
    #[derive(Deserialize)]
    struct Seen {
        changes: i64,
    }
    match asked.guard()?.mark_prompt_seen(asked.id, asked.parsed::<Seen>()?.changes)? {
        true => Ok(json!({"status": "seen"})),
        false => Err(Refusal::new(
            409,
            "this prompt has changed again, or is not listed; look at it anew",
        )),
    }
}
