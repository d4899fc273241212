//! `drift`: a file, or the lockfile, that is not as the owner approved it.

use crate::{Drift, Finding, Rule, Severity};

pub fn check(drifts: &[Drift]) -> Vec<Finding> {
    let finding = |drift: &Drift| Finding {
        message: format!("this file {}", drift.change),
        subject: drift.found.map(String::from).unwrap_or_default(),
        ..Finding::new(Rule::Drift, Severity::Medium, &drift.path)
    };
    drifts.iter().map(finding).collect()
}
