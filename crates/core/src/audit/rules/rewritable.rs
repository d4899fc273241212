//! `rewritable`: standing instructions that an agent, or any user, can change without asking.

use std::collections::BTreeMap;
use std::path::Path;

use inoculate_harness::{Agent, Kind, Load, Loaded, Writer};

use super::{Subject, names};
use crate::{Finding, Rule, Severity};

pub fn check(subject: &Subject) -> Vec<Finding> {
    // The config can add files to this rule, but it cannot take any out.
    let is_standing = |load: &&Load| {
        load.loaded == Loaded::Always
            && (load.kind == Kind::Instructions
                || subject.config.kind_of(&subject.name(&load.path)) == Some(Kind::Instructions))
    };
    let mut files: BTreeMap<&Path, Vec<(&Agent, Writer)>> = BTreeMap::new();
    for agent in subject.unguarded_agents() {
        for load in agent.loads.iter().filter(is_standing) {
            files.entry(&load.path).or_default().extend(load.writer.map(|writer| (agent, writer)));
        }
    }
    files.into_iter().filter_map(|(path, writers)| finding(subject, path, &writers)).collect()
}

fn finding(subject: &Subject, path: &Path, writers: &[(&Agent, Writer)]) -> Option<Finding> {
    let agents: Vec<&Agent> = writers.iter().map(|(agent, _)| *agent).collect();
    let was_granted = writers.iter().any(|(_, writer)| *writer == Writer::BySetting);
    let severity = if was_granted { Severity::Medium } else { Severity::Low };
    let mut finding = Finding::new(Rule::Rewritable, severity, &subject.name(path));
    if let Some(first) = agents.first() {
        finding.message =
            format!("{} can rewrite these instructions without asking", names(&agents));
        finding.help += &format!(", or for {} {}", first.harness.name, first.how_to_stop_writes()?);
    } else if subject.surface.files[path].world_writable {
        finding.message = "every user of this machine can rewrite these instructions".to_owned();
    } else {
        return None;
    }
    Some(finding)
}
