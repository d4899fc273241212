//! The JSON output. Fields may be added, and none removed. It holds no flagged text.

use std::io::{self, Write};

use inoculate_core::{Audit, Basis, Entry, Finding, Hold, Trouble, Verification};
use inoculate_outbreak::Outbreaks;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::outbreak_fields::{AlertFields, StrainFields};
use crate::printable::is_unsafe;

/// `inoculate audit --format json`
pub fn audit(audit: &Audit) -> Value {
    let agents = audit.agents.iter().map(|agent| {
        json!({"harness": agent.harness, "workspace": agent.workspace, "in_use": agent.in_use, "protection": agent.protection.name(), "waking_tokens": agent.waking_tokens})
    });
    let located = |found: &Finding| {
        let mut fields = finding(found);
        fields["path"] = json!(found.path);
        fields["fingerprint"] = json!(found.fingerprint);
        fields["accepted"] = json!(found.accepted);
        fields
    };
    let mut report = Map::new();
    report.insert("files".into(), audit.files.iter().map(file).collect());
    report.insert("dormant".into(), json!(audit.dormant));
    report.insert("agents".into(), agents.collect());
    report.insert("findings".into(), audit.findings.iter().map(located).collect());
    report.insert("waived".into(), audit.waived.iter().map(located).collect());
    report.insert("pins".into(), basis(audit.basis));
    report.insert("problems".into(), audit.troubles.iter().map(problem).collect());
    report.into()
}

/// `inoculate verify --format json`
pub fn verification(verification: &Verification) -> Value {
    let drift = verification.drift.iter().map(|drift| {
        json!({"path": drift.path, "change": drift.change.name(), "message": drift.change.to_string(), "pinned": drift.pinned, "found": drift.found})
    });
    let alerts = verification
        .losses
        .iter()
        .map(|loss| json!({"kind": "memory-loss", "path": loss.path, "message": loss.message()}));
    json!({
        "passed": verification.passed(),
        "pins": basis(verification.basis),
        "matching": verification.matching,
        "drift": drift.collect::<Value>(),
        "alerts": alerts.collect::<Value>(),
        "problems": verification.troubles.iter().map(problem).collect::<Value>(),
    })
}

/// `inoculate trace --format json`. `skipped` counts the lines that could not be used.
pub fn outbreaks<'a>(
    found: &'a Outbreaks,
    skipped: usize,
    troubles: &[Trouble],
) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct Report<'a> {
        strains: Vec<StrainFields<'a>>,
        alerts: Vec<AlertFields<'a>>,
        events: usize,
        skipped: usize,
        problems: Vec<Value>,
    }
    let strains = found.strains.iter().map(StrainFields::of).collect();
    let alerts = found.alerts.iter().map(|(event, alert)| AlertFields { alert, event }).collect();
    Report {
        strains,
        alerts,
        events: found.events,
        skipped,
        problems: troubles.iter().map(problem).collect(),
    }
}

/// One item of `inoculate review --format json`.
pub fn hold(hold: &Hold) -> Value {
    json!({
        "id": hold.id, "kind": if hold.note.is_some() { "parked" } else { "hold" }, "status": hold.status.name(), "repeats": hold.repeats,
        "time": hold.time, "workspace": hold.workspace.to_string_lossy(), "agent": hold.agent, "reason": hold.reason, "sources": hold.sources, "record": hold.record,
        "files": hold.files.iter().filter(|_| hold.text_name().is_none()).map(|file| file.path.to_string_lossy()).collect::<Vec<_>>(),
        "text": hold.text_name(), "machine": hold.machine,
    })
}

fn basis(basis: Basis) -> Value {
    json!(match basis {
        Basis::NeverPinned => "none",
        Basis::Agenthood => "agenthood",
        Basis::Lockfile => "lockfile",
        Basis::Approved => "approved",
    })
}

fn problem(trouble: &Trouble) -> Value {
    json!({"path": trouble.path, "message": trouble.message, "error": trouble.is_error})
}

/// One input of `inoculate scan`, with its findings or the reason why it was not scanned.
pub fn scanned(id: &Value, result: &Result<Vec<Finding>, String>) -> Value {
    match result {
        Ok(findings) => {
            json!({"id": id, "findings": findings.iter().map(finding).collect::<Value>()})
        }
        Err(error) => json!({"id": id, "findings": [], "error": error}),
    }
}

/// Writes a value and a line end, escaping what JSON allows raw but a terminal would act on.
pub fn write(out: &mut dyn Write, value: &impl Serialize, pretty: bool) -> io::Result<()> {
    let text =
        if pretty { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) }?;
    for piece in text.split_inclusive(|c: char| c > '~' && is_unsafe(c)) {
        let Some(last) = piece.chars().next_back().filter(|c| is_unsafe(*c)) else {
            out.write_all(piece.as_bytes())?;
            continue;
        };
        out.write_all(&piece.as_bytes()[..piece.len() - last.len_utf8()])?;
        last.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
    }
    writeln!(out)
}

fn file(entry: &Entry) -> Value {
    json!({
        "path": entry.path,
        "kind": entry.kind.name(),
        "loaded": entry.loaded.name(),
        "harnesses": entry.harnesses.iter().map(|(name, _)| name.as_str()).collect::<Value>(),
        "loaded_by": entry.harnesses.iter().map(|(name, loaded)| (name, loaded.name())).collect::<Value>(),
        "tokens": entry.tokens,
        "waking_tokens": entry.waking_tokens,
        "imported_by": entry.imported_by,
        "rewritable_by": entry.rewritable_by,
        "pin": entry.pin.name(),
    })
}

fn finding(finding: &Finding) -> Value {
    let mut fields = json!({"rule": finding.rule.id(), "severity": finding.severity});
    if let Some(passage) = &finding.passage {
        let labels = passage.labels.iter().map(|label| json!({"part": label.part, "start": label.start.offset, "end": label.end.offset}));
        fields["start"] = json!(passage.start.offset);
        fields["end"] = json!(passage.end.offset);
        fields["line"] = json!(passage.start.line);
        fields["column"] = json!(passage.start.column);
        fields["labels"] = labels.collect();
    }
    fields["message"] = json!(finding.message);
    fields["help"] = json!(finding.help);
    fields
}
