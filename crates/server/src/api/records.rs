//! The ledger, and the alerts and strains in it.

use std::ops::ControlFlow;

use inoculate_core::{Error, Filter, Ledger, Record, excerpt};
use inoculate_report::{html, json};
use serde_json::{Value, json};

use super::{Asked, Done};
use crate::refusal::Refusal;

const USUAL_LIMIT: usize = 100;
const HIGHEST_LIMIT: usize = 10_000;

fn open(asked: &Asked) -> Result<Option<Ledger>, Error> {
    Ok(asked.shared.machine.state.as_deref().map(Ledger::open_existing).transpose()?.flatten())
}

/// The newest records that match any of the filters.
fn newest(asked: &Asked, filters: &[Filter]) -> Result<Vec<Value>, Refusal> {
    let (most, reveal) = (
        asked.parameter("limit")?.unwrap_or(USUAL_LIMIT).min(HIGHEST_LIMIT),
        asked.flag("reveal")?,
    );
    let (ledger, mut records) = (open(asked)?, Vec::<Record>::new());
    for (ledger, filter) in filters.iter().filter_map(|filter| Some((ledger.as_ref()?, filter))) {
        let enough = records.len() + most;
        ledger.each(filter, true, |record| {
            records.push(record);
            if records.len() < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
    }
    if filters.len() > 1 {
        records.sort_by_key(|record| std::cmp::Reverse(record.time));
    }
    let shown = |mut record: Record| {
        let evidence = record.decision.evidence.take_if(|_| !reveal);
        let mut fields = json!(record);
        fields["excerpt"] = json!(
            evidence.or(record.decision.evidence).map(|text| format!("«{}»", excerpt(&text)))
        );
        fields
    };
    Ok(records.into_iter().take(most).map(shown).collect())
}

pub fn ledger(asked: &Asked) -> Done {
    let given = |name: &str| asked.query.get(name).cloned().filter(|value| !value.is_empty());
    let filter = Filter {
        agent: given("agent"),
        kind: given("kind"),
        outcome: given("outcome"),
        source: given("source"),
        since: asked.parameter("since")?,
    };
    Ok(json!({"records": newest(asked, &[filter])?}))
}

pub fn alerts(asked: &Asked) -> Done {
    let since = asked.parameter("since")?;
    asked.shared.flush();
    let filters = ["alert", "flag"].map(|outcome| Filter {
        outcome: Some(outcome.to_owned()),
        since,
        ..Filter::default()
    });
    Ok(json!({"alerts": newest(asked, &filters)?}))
}

pub fn verification(asked: &Asked) -> Done {
    match open(asked).and_then(|ledger| ledger.map(|ledger| ledger.verify(None)).transpose()) {
        Ok(Some(verified)) => Ok(
            json!({"intact": true, "records": verified.records, "pruned": verified.pruned, "checkpoint": verified.checkpoint}),
        ),
        Ok(None) => Ok(json!({"intact": true, "records": 0, "pruned": 0})),
        Err(Error::Damaged(problem)) => Ok(json!({"intact": false, "problem": problem})),
        Err(error) => Err(error.into()),
    }
}

pub fn strains(asked: &Asked) -> Done {
    let (wants_html, reveal, guard) = (asked.flag("html")?, asked.flag("reveal")?, asked.guard()?);
    asked.shared.flush();
    let events = guard.outbreak_events()?;
    let found = inoculate_outbreak::trace(&guard.alert_rules(), |take| {
        events.chunks(1024).for_each(|batch| take(batch.to_vec()))
    });
    guard.remember(&found.strains)?;
    let mut report = json!(json::outbreaks(&found, 0, &[]));
    if wants_html {
        let mut page = Vec::new();
        html::strains(&mut page, &found.strains, reveal)?;
        report["html"] = String::from_utf8_lossy_owned(page).into();
    }
    Ok(report)
}

pub fn report(asked: &Asked) -> Done {
    Ok(json!(
        asked.shared.agents.home().guard.take_report(asked.caller.machine()?, &asked.parsed()?)?
    ))
}
