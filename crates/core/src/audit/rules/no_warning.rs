//! `no-warning`: nothing that an agent always loads tells it about mind viruses.

use std::collections::HashSet;

use inoculate_harness::{Agent, Load, Loaded};

use super::{Subject, failing, names, warning_text};
use crate::{Finding, Rule, Severity, WARNING};

pub fn check(subject: &Subject, content_findings: &[Finding]) -> Vec<Finding> {
    // A virus may call itself one, and that is no warning.
    let flagged: HashSet<&str> = content_findings
        .iter()
        .filter(|finding| finding.severity > Severity::Low)
        .map(|finding| finding.path.as_str())
        .collect();
    let warns = |load: &Load| {
        let text = subject
            .text(&load.path)
            .filter(|_| load.loaded == Loaded::Always && load.waking_tokens > 0);
        text.is_some_and(|text| {
            text.contains(subject.baseline.config.warning())
                || warning_text::is_in(text, flagged.contains(subject.name(&load.path).as_str()))
        })
    };
    let finding = |(path, agents): (&_, Vec<&Agent>)| Finding {
        message: format!("nothing in the prompt warns {} about mind viruses", names(&agents)),
        help: format!("add this to the file: {WARNING}"),
        ..Finding::new(Rule::NoWarning, Severity::Low, &subject.name(path))
    };
    failing(subject, |agent| {
        !agent.loads.iter().any(warns) && crate::Protection::of(agent) != crate::Protection::Active
    })
    .into_iter()
    .map(finding)
    .collect()
}
