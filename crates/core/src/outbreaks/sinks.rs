//! Where an alert goes after the ledger: a file of JSON lines, and the owner's webhook.

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use inoculate_outbreak::Alert;
use jiff::Timestamp;
use serde_json::json;

use crate::config::Config;
use crate::{excerpt, redact_secrets, store};

const FILE_NAME: &str = "alerts.ndjson";
const PATIENCE: Duration = Duration::from_secs(10);

static COURIER: OnceLock<fn(&str, &str)> = OnceLock::new();

/// Has `courier` take each alert's URL and body, in place of a thread that would end with a
/// short-lived process. It must not wait, and should see to it that [`post_alert`] is called.
pub fn deliver_alerts_with(courier: fn(&str, &str)) {
    COURIER.get_or_init(|| courier);
}

/// Posts an alert to a webhook, once, and returns whether it was accepted.
pub fn post_alert(url: &str, body: &str) -> bool {
    let request = ureq::post(url).config().timeout_global(Some(PATIENCE)).max_redirects(0).build();
    request.content_type("application/json").send(body).is_ok()
}

/// The ledger has the alert already, so a failure here loses nothing.
pub fn send(
    state: &Path,
    config: &Config,
    workspace: &Path,
    (alert, record): (&Alert, &str),
    passage: Option<&str>,
) {
    let evidence = alert.evidence.iter().map(|item| redact_secrets(item).into_owned()).collect();
    let mut line = json!(Alert {
        evidence,
        reason: redact_secrets(&alert.reason).into_owned(),
        ..alert.clone()
    });
    line["time"] = json!(Timestamp::now());
    line["workspace"] = json!(workspace.to_string_lossy());
    line["record"] = json!(record);
    line["excerpt"] =
        json!(passage.map(|passage| format!("«{}»", excerpt(&redact_secrets(passage)))));
    let body = format!("{line}\n");
    let _ = store::private()
        .append(true)
        .create(true)
        .open(state.join(FILE_NAME))
        .and_then(|mut file| file.write_all(body.as_bytes()));
    match (config.alerts.webhook.clone(), COURIER.get()) {
        (Some(url), Some(courier)) => courier(&url, &body),
        (Some(url), None) => {
            drop(std::thread::Builder::new().spawn(move || post_alert(&url, &body)))
        }
        (None, _) => {}
    }
}
