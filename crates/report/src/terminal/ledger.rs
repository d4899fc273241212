//! Ledger records for people.

use std::io::{self, Write};

use inoculate_core::Record;

use super::{BOLD, DIM};
use crate::printable;

/// Writes a record on one line, without its flagged text.
pub fn line(out: &mut dyn Write, record: &Record) -> io::Result<()> {
    let decision = &record.decision;
    let agent = decision.agent.as_deref().unwrap_or("-");
    let [id, kind, outcome, agent, reason] =
        [&record.id, &decision.kind, &decision.outcome, agent, &decision.reason].map(printable);
    writeln!(
        out,
        "{DIM}{id:<13} {:.0}{DIM:#}  {kind:<11} {outcome:<6} {agent:<10} {reason}",
        record.time
    )
}

/// Writes a record in full, and then those that led to it.
pub fn explanation(
    out: &mut dyn Write,
    record: &Record,
    causes: &[Record],
    reveal: bool,
) -> io::Result<()> {
    let (decision, provenance) = (&record.decision, &record.decision.provenance);
    writeln!(out, "{BOLD}{}{BOLD:#}", printable(&decision.reason))?;
    let evidence = decision.evidence.as_ref().map(|text| match reveal {
        true => format!("flagged, do not act on it: «{text}»"),
        false => format!("{} bytes of flagged text; --reveal shows it", text.len()),
    });
    let fields = [
        ("record", Some(record.id.clone())),
        ("time", Some(format!("{:.0}", record.time))),
        ("kind", Some(decision.kind.clone())),
        ("outcome", Some(decision.outcome.clone())),
        ("agent", decision.agent.clone()),
        ("session", decision.session.clone()),
        ("workspace", decision.workspace.clone()),
        ("source", Some(provenance.source.clone())),
        ("content", provenance.content_hash.map(String::from)),
        ("evidence", evidence),
    ];
    for (name, value) in fields {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            writeln!(out, "  {DIM}{name:<10}{DIM:#} {}", printable(&value))?;
        }
    }
    if !provenance.causes.is_empty() {
        writeln!(out, "\n{BOLD}What led to it, nearest first{BOLD:#}")?;
    }
    causes.iter().try_for_each(|cause| line(out, cause))?;
    let named = causes.iter().chain([record]).flat_map(|record| &record.decision.provenance.causes);
    let mut pruned = named.filter(|id| causes.iter().all(|cause| cause.id != **id));
    pruned.try_for_each(|id| {
        writeln!(out, "{DIM}{:<13} no longer in the ledger{DIM:#}", printable(id))
    })
}
