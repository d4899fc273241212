//! A machine with a store of its own reports to a server. No verdict waits for that.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::report::{Receipt, Report, ReportedHold};
use crate::ledger::{self, Head};
use crate::store::folder::{age, touch};
use crate::store::{self, Store};
use crate::workspace::write_whole;
use crate::{Digest, Error, Guard, Hold, HoldStatus, Result, redact_secrets};

/// Holds the [`Progress`]. Its time is that of the last try.
const PROGRESS_FILE: &str = "fleet.reported";
/// With nothing to tell, a machine that is at work asks for news this often.
const PAUSE: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(60);
const HOLDS_AT_ONCE: i64 = 16;
const SHOWN_BYTES: usize = 256 << 10;

static COURIER: OnceLock<fn(&Path)> = OnceLock::new();

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Progress {
    /// Of the server's copy of the chain.
    length: i64,
    /// The server's revision of the cleaned strains.
    cleaned: i64,
}

/// Has `courier` take the state folder when a report is due, in place of a thread that would end
/// with a short-lived process. It must not wait, and should see to it that [`Guard::sync`] is called.
pub fn deliver_reports_with(courier: fn(&Path)) {
    COURIER.get_or_init(|| courier);
}

/// Costs one look at a file on a machine that does not report.
pub fn report_soon(guard: &Guard) {
    let Some(folder) = guard.workspace().machine.state.as_deref() else { return };
    let Some(tried) = age(&folder.join(PROGRESS_FILE)) else { return };
    if tried < PAUSE && !is_written_since(folder, tried) {
        return;
    }
    // One that is under way looks again when it is done.
    if store::folder::try_lock(folder, "report").is_none() {
        return;
    }
    touch(&folder.join(PROGRESS_FILE));
    match (COURIER.get(), guard.reopened_at(guard.root())) {
        (Some(courier), _) => courier(folder),
        (None, Ok(guard)) => drop(std::thread::Builder::new().spawn(move || guard.sync())),
        (None, Err(_)) => {}
    }
}

/// Until it has reported them, a machine must not prune records.
pub fn reported_length(folder: &Path) -> Option<i64> {
    folder.join(PROGRESS_FILE).exists().then(|| progress(folder).length)
}

fn is_written_since(folder: &Path, tried: Duration) -> bool {
    let log = folder.join(format!("{}-wal", store::DATABASE));
    let log = Some(log).filter(|log| log.metadata().is_ok_and(|log| log.len() > 0));
    log.into_iter()
        .chain([folder.join(store::DATABASE)])
        .filter_map(|path| age(&path))
        .any(|age| age < tried)
}

fn progress(folder: &Path) -> Progress {
    serde_json::from_slice(&std::fs::read(folder.join(PROGRESS_FILE)).unwrap_or_default())
        .unwrap_or_default()
}

impl Guard {
    /// Tells the server nothing but who this is.
    pub(super) fn greet(&self, folder: &Path, server: &str, token: &str) -> Result<Receipt> {
        post(server, token, &Report::empty(Head::blank(folder)?, progress(folder).cleaned))
    }

    /// Returns why decisions could not be followed.
    pub(super) fn report_to(
        &self,
        folder: &Path,
        server: &str,
        token: &str,
    ) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        loop {
            let alone = store::lock(folder, "report")?;
            touch(&folder.join(PROGRESS_FILE));
            let before = self.state().store()?.last_row()?;
            self.exchange(folder, (server, token), &mut failures)?;
            drop(alone);
            if self.state().store()?.last_row()? == before {
                return Ok(failures);
            }
        }
    }

    fn exchange(
        &self,
        folder: &Path,
        (server, token): (&str, &str),
        failures: &mut Vec<String>,
    ) -> Result<()> {
        let mut receipt = self.greet(folder, server, token)?;
        loop {
            let known = progress(folder);
            let cleaned = receipt.cleaned.as_ref().map_or(known.cleaned, |(revision, _)| *revision);
            receipt.cleaned.iter().try_for_each(|(_, strains)| self.adopt_cleaned(strains))?;
            let now =
                Progress { length: receipt.head.as_ref().map_or(0, |head| head.length), cleaned };
            if now != known {
                let path = folder.join(PROGRESS_FILE);
                write_whole(&path, serde_json::json!(now).to_string().as_bytes(), None)
                    .map_err(|error| Error::state(&path, error))?;
            }
            failures.extend(self.follow_decisions(&receipt.decisions)?);

            let mut state = self.state();
            let store = state.store()?;
            let report = store.read(|| next_report(store, &receipt, cleaned))?;
            drop(state);
            if report.records.is_empty() && report.holds.is_empty() && report.decided.is_empty() {
                return Ok(());
            }
            receipt = post(server, token, &report)?;
        }
    }

    fn follow_decisions(&self, decisions: &[(i64, HoldStatus)]) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        for (id, status) in decisions {
            let followed = match status {
                HoldStatus::Rejected => self.reject(*id),
                _ => self.hold(*id).and_then(|hold| self.grant(&hold)),
            };
            failures.extend(followed.err().map(|error| error.to_string()));
        }
        failures.extend(self.carry_out_permitted()?);
        Ok(failures)
    }
}

fn next_report(store: &Store, receipt: &Receipt, cleaned: i64) -> Result<Report> {
    let (head, records) = ledger::next_records(store, receipt.head.as_ref())?;
    let holds = store.holds_after(receipt.last_hold, HOLDS_AT_ONCE)?.into_iter();
    Ok(Report {
        records,
        holds: holds
            .take_while(|hold| hold.chain() == head.chain)
            .map(|hold| reported(store, hold))
            .collect::<Result<_>>()?,
        statuses: store.hold_statuses()?,
        decided: receipt.decisions.iter().map(|(id, _)| *id).collect(),
        ..Report::empty(head, cleaned)
    })
}

/// The server only shows it. What is approved there is carried out from the copies here.
fn reported(store: &Store, hold: Hold) -> Result<ReportedHold> {
    let shown =
        |text: &str| redact_secrets(&text[..text.floor_char_boundary(SHOWN_BYTES)]).into_owned();
    let copy =
        |hash: Option<Digest>| Ok::<_, Error>(store.copy_of(hash)?.map(|copy| shown(copy.text())));
    let files = hold
        .files
        .iter()
        .map(|file| Ok((file.path.clone(), copy(file.before)?, copy(file.after)?)));
    Ok(ReportedHold {
        id: hold.id,
        status: hold.status,
        files: files.collect::<Result<_>>()?,
        hold: Hold { call: shown(&hold.call), note: hold.note.as_deref().map(shown), ..hold },
    })
}

fn post(server: &str, token: &str, report: &Report) -> Result<Receipt> {
    let failed = |why: &dyn std::fmt::Display| {
        Error::Fleet(format!(
            "could not report to {server}: {why}; nothing is lost, and `inoculate fleet join` takes another address or token"
        ))
    };
    let roots =
        server.starts_with("https:").then(|| rustls_native_certs::load_native_certs().certs);
    let roots = roots.iter().flatten().map(|root| Certificate::from_der(root).to_owned());
    let tls = TlsConfig::builder().root_certs(RootCerts::from(roots)).build();
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_global(Some(PATIENCE))
        .max_redirects(0)
        .http_status_as_error(false);
    let request = config
        .build()
        .new_agent()
        .post(format!("{server}/inoculate/api/report"))
        .header("authorization", format!("Bearer {token}"));
    let body = serde_json::to_vec(report).map_err(|error| failed(&error))?;
    let mut answer =
        request.content_type("application/json").send(&body[..]).map_err(|error| failed(&error))?;
    let text = answer
        .body_mut()
        .with_config()
        .limit(inoculate_harness::MAX_BYTES)
        .read_to_vec()
        .map_err(|error| failed(&error))?;
    serde_json::from_slice(&text).map_err(|_| {
        let refusal = serde_json::from_slice::<serde_json::Value>(&text).unwrap_or_default();
        failed(
            &refusal["error"]["message"]
                .as_str()
                .unwrap_or(&format!("its answer ({}) is not Inoculate's", answer.status())),
        )
    })
}
