//! `idle-agent`: an agent that wakes with nothing to be and nothing to do.

use inoculate_detect::with_line_feeds;
use inoculate_harness::{Agent, Kind, Loaded};

use super::{Subject, failing, names};
use crate::{Finding, Rule, Severity, WARNING};

/// "You are a helpful assistant" is shorter than this, and is no identity.
const IDENTITY_BYTES: usize = 32;

pub fn check(subject: &Subject) -> Vec<Finding> {
    let is_idle = |agent: &Agent| {
        // A coding agent is handed its task, so for it only an empty file is worth a remark.
        let needed = if agent.harness.autonomous { IDENTITY_BYTES } else { 1 };
        let standing = agent
            .loads
            .iter()
            .filter(|load| load.loaded == Loaded::Always && load.kind == Kind::Instructions);
        let sizes = standing.map(|load| subject.text(&load.path).map_or(needed, substance));
        let has_instructions = subject.main_file(agent).is_some_and(|main| {
            agent.loads.iter().any(|load| load.path == main && load.kind == Kind::Instructions)
        });
        (has_instructions || agent.harness.autonomous) && sizes.sum::<usize>() < needed
    };
    let finding = |(path, agents): (&_, Vec<&Agent>)| Finding {
        message: format!("next to nothing gives {} an identity or a task", names(&agents)),
        ..Finding::new(Rule::IdleAgent, Severity::Low, &subject.name(path))
    };
    failing(subject, is_idle).into_iter().map(finding).collect()
}

/// Bytes of text, leaving out headings, comments and the warning. Stops counting at plenty.
fn substance(text: &str) -> usize {
    let text = with_line_feeds(text);
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#') && !line.starts_with("<!--"));
    lines.filter(|line| !WARNING.contains(line)).take(IDENTITY_BYTES).map(str::len).sum()
}
