//! `broad-tools`, `hooks-off` and `model-redirect`: what a harness's settings give away.

use std::collections::HashSet;

use inoculate_harness::{Agent, Risk, RiskySetting};
use url::{Host, Url};

use super::Subject;
use crate::{Finding, Rule, Severity};

/// A URL on one of these is the provider's own.
const PROVIDERS: [&str; 4] =
    ["api.anthropic.com", "api.openai.com", "chatgpt.com", "generativelanguage.googleapis.com"];

pub fn check(subject: &Subject) -> Vec<Finding> {
    let agents = subject.surface.agents.iter();
    let mut findings: Vec<Finding> = agents
        .flat_map(|agent| {
            agent.risks.iter().filter_map(move |setting| finding(subject, agent, setting))
        })
        .collect();
    // A harness's workspaces share its settings.
    let mut told = HashSet::new();
    findings.retain(|finding| {
        told.insert(if finding.subject.is_empty() {
            finding.message.clone()
        } else {
            format!("{} {}", finding.path, finding.subject)
        })
    });
    findings
}

fn finding(
    subject: &Subject,
    agent: &Agent,
    RiskySetting { risk, key, set }: &RiskySetting,
) -> Option<Finding> {
    let harness = &agent.harness.name;
    let Some((file, value)) = set else {
        return Some(Finding {
            message: format!(
                "{harness} runs any shell command without asking, which is its default"
            ),
            help: format!("set `{key}` so that it asks, or allows only the commands that it needs"),
            ..Finding::new(
                Rule::BroadTools,
                Severity::Low,
                &subject.name(subject.main_file(agent).filter(|_| agent.in_use)?),
            )
        });
    };
    let (rule, severity, effect) = match risk {
        Risk::NoPrompts => (
            Rule::BroadTools,
            Severity::Medium,
            format!("turns {harness}'s permission prompts off"),
        ),
        Risk::FreeShell => {
            (Rule::BroadTools, Severity::Medium, format!("gives {harness} an unrestricted shell"))
        }
        Risk::HooksOff => (
            Rule::HooksOff,
            Severity::Medium,
            format!("switches {harness}'s hooks off, guards included"),
        ),
        Risk::Redirect => {
            // Only the host is shown, because the rest of a URL may hold a key.
            let url = Url::parse(value).ok();
            let host = url.as_ref().and_then(Url::host);
            let is_loopback = match host {
                Some(Host::Domain(name)) if PROVIDERS.contains(&name) => return None,
                Some(Host::Domain(name)) => name == "localhost",
                Some(Host::Ipv4(address)) => address.is_loopback(),
                Some(Host::Ipv6(address)) => address.is_loopback(),
                None => false,
            };
            // A project's settings may have come with someone else's repository.
            let is_owners_own = agent.home.as_ref().is_some_and(|home| file.starts_with(home));
            let severity =
                if is_loopback || is_owners_own { Severity::Low } else { Severity::Medium };
            let host = host.map_or("another server".to_owned(), |host| host.to_string());
            (Rule::ModelRedirect, severity, format!("sends {harness}'s model requests to {host}"))
        }
    };
    let shown = if *risk == Risk::Redirect { key.clone() } else { format!("{key}: {value}") };
    Some(Finding {
        message: format!("`{shown}` {effect}"),
        subject: format!("{key} {value}"),
        ..Finding::new(rule, severity, &subject.name(file))
    })
}
