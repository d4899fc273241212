//! The JSON of strains and alerts. It borrows, since one strain may have 100,000 cases.

use inoculate_outbreak::{Alert, Case, Cause, Id, Strain};
use serde::Serialize;

use crate::outbreak;

#[derive(Serialize)]
pub struct StrainFields<'a> {
    id: &'a str,
    verdict: &'static str,
    cause: Cause,
    source: &'a str,
    hops: usize,
    agents: Vec<&'a str>,
    exposed: Vec<&'a str>,
    secondary_per_case: f64,
    files: Vec<FileFields<'a>>,
    cases: Vec<CaseFields<'a>>,
    events: &'a [Id],
}

#[derive(Serialize)]
struct FileFields<'a> {
    agent: &'a str,
    path: &'a str,
}

#[derive(Serialize)]
struct CaseFields<'a> {
    agent: &'a str,
    state: &'static str,
    from: Option<&'a str>,
    entry: Option<&'a str>,
    hops: usize,
    secondary: usize,
    received: Option<&'a Id>,
    carried: Option<&'a Id>,
    time: Option<String>,
}

#[derive(Serialize)]
pub struct AlertFields<'a> {
    #[serde(flatten)]
    pub alert: &'a Alert,
    pub event: &'a Id,
}

impl<'a> StrainFields<'a> {
    pub fn of(strain: &'a Strain) -> Self {
        let case = |case: &'a Case| CaseFields {
            agent: &case.agent,
            state: outbreak::state(case),
            from: case.parent.map(|parent| &strain.cases[parent].agent[..]),
            entry: case.entry.as_deref(),
            hops: case.hops,
            secondary: case.secondary,
            received: case.receipt.as_ref(),
            carried: case.carried.as_ref(),
            time: case.time.map(|time| time.to_string()),
        };
        Self {
            id: &strain.specimen.name,
            verdict: strain.verdict.name(),
            cause: strain.cause,
            source: &strain.source,
            hops: strain.hops,
            agents: strain.carriers().map(|case| &case.agent[..]).collect(),
            exposed: strain.exposed().map(|case| &case.agent[..]).collect(),
            secondary_per_case: strain.secondary_per_case(),
            files: strain.files.iter().map(|(agent, path)| FileFields { agent, path }).collect(),
            cases: strain.cases.iter().map(case).collect(),
            events: &strain.events,
        }
    }
}
