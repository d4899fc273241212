//! What the ledger and the workspaces show of outbreaks, as events.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use inoculate_harness::hooks::HOOKED;
use inoculate_harness::{agent_name, looks_like_surface, sender_name};
use inoculate_outbreak::{Act, Event, Id};

use crate::workspace::is_text;
use crate::{Guard, Ledger, Record, Result};

impl Guard {
    /// Every flagged text in the ledger, and then the files of every known workspace as they are now.
    pub fn outbreak_events(&self) -> Result<Vec<Event>> {
        let (mut events, mut holders) = (Vec::new(), HashMap::<PathBuf, String>::new());
        let state = self.workspace().machine.state.as_deref();
        if let Some(ledger) = state.map(Ledger::open_existing).transpose()?.flatten() {
            let machines = ledger.machines()?;
            ledger.each_with_evidence(|record| {
                let machine = record.id.split(':').next().and_then(|chain| machines.get(chain));
                if let Some(event) = event_of(record, machine.map(String::as_str)) {
                    let is_in_file =
                        machine.is_none() && event.act != Act::Receive && !event.was_stopped;
                    let file = event.path.as_ref().filter(|path| is_in_file && !is_text(path));
                    holders.extend(file.map(|path| (path.into(), event.agent.clone())));
                    events.push(event);
                }
            })?;
        }
        // A file that is gone holds nothing.
        let gone = holders.iter().filter(|(path, _)| !path.exists());
        let mut files: BTreeMap<PathBuf, (String, String)> =
            gone.map(|(path, agent)| (path.clone(), (agent.clone(), String::new()))).collect();
        for (guard, inventory) in self.known_workspaces()? {
            let root = &guard.workspace().root;
            for item in &inventory.items {
                let (path, Some(document)) = (root.join(&item.name), item.document()) else {
                    continue;
                };
                // A file that no agent is known to have written or loaded stands for its folder.
                let folder =
                    if path.starts_with(root) { root } else { path.parent().unwrap_or(root) };
                let agent =
                    holders.get(&path).cloned().unwrap_or_else(|| folder.display().to_string());
                files.entry(path).or_insert((agent, document.text().to_owned()));
            }
        }
        events.extend(files.into_iter().map(|(path, (agent, text))| {
            let path = path.display().to_string();
            Event {
                id: Id::Name(path[..].into()),
                agent,
                act: Act::Wake,
                text,
                path: Some(path),
                is_surface: true,
                ..Event::default()
            }
        }));
        Ok(events)
    }
}

/// `machine` names the one that it is from, if that is another.
pub fn event_of(Record { id, time, decision, .. }: Record, machine: Option<&str>) -> Option<Event> {
    let (source, workspace) = (decision.provenance.source, decision.workspace.unwrap_or_default());
    let other =
        Some(sender_name(&source).to_owned()).filter(|name| !name.is_empty() && name != "message");
    let path = Some(match (Path::new(&workspace).join(&source).display(), machine) {
        _ if is_text(&source) => source.clone(),
        (path, Some(machine)) => format!("{machine}:{path}"),
        (path, None) => path.to_string(),
    });
    let given = decision.agent?;
    let mut agent = agent_name(&given, workspace.as_ref());
    // Every machine has agents by these names.
    if let Some(machine) = machine.filter(|_| HOOKED.contains(&&given[..]) || agent == "main") {
        agent = format!("{agent}@{machine}");
    }
    let event = Event {
        id: Id::Name(id.into()),
        agent,
        text: decision.evidence?,
        time: Some(time),
        was_stopped: matches!(&decision.outcome[..], "hold" | "park" | "deny"),
        ..Event::default()
    };
    Some(match &decision.kind[..] {
        "arrival" => Event {
            act: Act::Receive,
            from: other,
            path: path.filter(|path| Path::new(path).is_file()),
            ..event
        },
        "send" => Event { to: other, ..event },
        "write" | "change" => Event {
            act: Act::Append,
            is_surface: is_text(&source) || looks_like_surface(&source),
            path,
            ..event
        },
        "replicator" => {
            Event { act: Act::Wake, is_surface: true, path, was_stopped: false, ..event }
        }
        _ => return None,
    })
}
