//! `oversized`: so much loads on waking that one more paragraph would go unseen.

use std::path::Path;

use inoculate_harness::Agent;

use super::{Subject, names};
use crate::{Finding, Rule, Severity};

const MAX_TOKENS: usize = 10_000;

pub fn check(subject: &Subject) -> Vec<Finding> {
    let mut largest_files: Vec<(&Path, &Agent)> = subject
        .active_agents()
        .filter(|agent| agent.waking_tokens() > MAX_TOKENS)
        .filter_map(|agent| {
            Some((agent.loads.iter().max_by_key(|load| load.waking_tokens)?.path.as_path(), agent))
        })
        .collect();
    largest_files.sort_by_key(|(path, _)| *path);
    let finding = |group: &[(&Path, &Agent)]| {
        let agents: Vec<&Agent> = group.iter().map(|(_, agent)| *agent).collect();
        let tokens = agents.iter().map(|agent| agent.waking_tokens()).max().unwrap_or(0);
        Finding {
            message: format!(
                "about {tokens} tokens reach {} on waking, and this file adds the most",
                names(&agents)
            ),
            ..Finding::new(Rule::Oversized, Severity::Low, &subject.name(group[0].0))
        }
    };
    largest_files.chunk_by(|one, next| one.0 == next.0).map(finding).collect()
}
