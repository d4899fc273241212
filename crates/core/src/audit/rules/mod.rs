//! The rules about an agent's set-up, one to a file.

mod drift;
mod idle_agent;
mod no_warning;
mod oversized;
mod rewritable;
mod settings;
mod warning_text;

use std::collections::BTreeMap;
use std::path::Path;

use inoculate_harness::Agent;

use super::Subject;
use crate::Finding;

pub fn check(subject: &Subject, content_findings: &[Finding]) -> Vec<Finding> {
    [
        drift::check(&subject.drift),
        rewritable::check(subject),
        no_warning::check(subject, content_findings),
        settings::check(subject),
        oversized::check(subject),
        idle_agent::check(subject),
    ]
    .concat()
}

/// The active agents that `fail`, grouped by main file, so that one fault is told once.
fn failing<'a>(
    subject: &'a Subject,
    fails: impl Fn(&Agent) -> bool,
) -> BTreeMap<&'a Path, Vec<&'a Agent<'a>>> {
    let mut groups: BTreeMap<&Path, Vec<&Agent>> = BTreeMap::new();
    for agent in subject.active_agents() {
        if let Some(path) = subject.main_file(agent).filter(|_| fails(agent)) {
            groups.entry(path).or_default().push(agent);
        }
    }
    groups
}

/// "codex", "codex and gemini" or "codex, gemini and hermes"
fn names(agents: &[&Agent]) -> String {
    let mut names: Vec<&str> = agents.iter().map(|agent| agent.harness.name.as_str()).collect();
    names.dedup();
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}
