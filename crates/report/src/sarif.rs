//! SARIF 2.1.0, for code-scanning dashboards. It holds no flagged text.

use std::io::{self, Write};
use std::path::Path;

use inoculate_core::{Finding, Position, Rule, Severity, Trouble};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Writes one run. Relative paths are relative to `root`.
pub fn write(
    out: &mut dyn Write,
    root: &Path,
    findings: &[Finding],
    troubles: &[Trouble],
) -> io::Result<()> {
    let rules = Rule::ALL.map(|rule| json!({"id": rule.id(), "shortDescription": {"text": rule.summary()}, "help": {"text": rule.help()}}));
    let notifications = troubles.iter().map(|trouble| {
        let level = if trouble.is_error { "error" } else { "note" };
        json!({"level": level, "message": message(&trouble.message), "locations": [location(&trouble.path, None)]})
    });
    let root = uri(&root.to_string_lossy());
    let run = json!({
        "tool": {"driver": {"name": "Inoculate", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "originalUriBaseIds": {"ROOT": {"uri": format!("{}/", root.trim_suffix('/'))}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{
            "executionSuccessful": !troubles.iter().any(|trouble| trouble.is_error),
            "toolExecutionNotifications": notifications.collect::<Value>(),
        }],
        "results": findings.iter().map(result).collect::<Value>(),
    });
    let log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]});
    crate::json::write(out, &log, true)
}

fn result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    };
    let region = finding.passage.as_ref().map(|passage| (passage.start, passage.end));
    let labels = finding.passage.iter().flat_map(|passage| &passage.labels).enumerate().map(
        |(id, label)| {
            let mut related = location(&finding.path, Some((label.start, label.end)));
            related["id"] = json!(id);
            related["message"] = message(label.part.describe());
            related
        },
    );
    // Acceptance is a property and not a suppression, which dashboards would hide.
    let mut result = json!({
        "ruleId": finding.rule.id(),
        "level": level,
        "message": message(&format!("{}; {}", finding.message, finding.help)),
        "locations": [location(&finding.path, region)],
        "relatedLocations": labels.collect::<Value>(),
        "properties": {"severity": finding.severity, "accepted": finding.accepted},
    });
    if let Some(fingerprint) = &finding.fingerprint {
        result["partialFingerprints"] = json!({"inoculate/v1": fingerprint});
    }
    result
}

/// Square brackets would start a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn location(path: &str, region: Option<(Position, Position)>) -> Value {
    let mut place = json!({"artifactLocation": {"uri": uri(path)}});
    if !Path::new(path).is_absolute() {
        place["artifactLocation"]["uriBaseId"] = json!("ROOT");
    }
    if let Some((start, end)) = region {
        place["region"] = json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column});
    }
    json!({"physicalLocation": place})
}

fn uri(path: &str) -> String {
    let escaped =
        utf8_percent_encode(&path.replace(std::path::MAIN_SEPARATOR, "/"), ESCAPED_IN_PATHS)
            .to_string();
    if Path::new(path).is_absolute() {
        format!("file:///{}", escaped.trim_start_matches('/'))
    } else {
        escaped
    }
}
