//! `inoculate audit`

use std::io::{self, Write};
use std::path::Path;

use inoculate_core::{Error, Guard, Machine};
use inoculate_harness::tidy;
use inoculate_report::terminal::{self, Options, Tally};
use inoculate_report::{json, sarif};

use crate::arguments::{Audit, AuditFormat};
use crate::progress::Progress;
use crate::status::{Outcome, Status, complain};

pub fn run(out: &mut dyn Write, machine: &Machine, arguments: Audit) -> Outcome {
    let progress = Progress::start();
    let mut audit =
        Guard::open_on(&arguments.dir, arguments.scope.of(machine))?.audit(&|total| {
            progress.set_total(total);
            progress.advance();
        })?;
    drop(progress);
    if arguments.trust_config {
        audit.waived.extend(audit.findings.extract_if(.., |finding| finding.accepted.is_some()));
    }
    if let Some(path) = &arguments.sarif {
        save_sarif(path, &audit).map_err(|error| Error::file(path, error))?;
    }

    let options = Options {
        all: arguments.output.all,
        reveal: arguments.output.reveal,
        home: machine.home.as_deref(),
    };
    match arguments.format {
        AuditFormat::Text => terminal::audit(out, &audit, options)?,
        AuditFormat::Json => json::write(out, &json::audit(&audit), true)?,
        AuditFormat::Sarif => sarif::write(out, &audit.root, &audit.findings, &audit.troubles)?,
    }
    out.flush()?;
    audit.troubles.iter().for_each(complain);
    Ok(Status::of(Tally::of(&audit), arguments.output.fail_on))
}

/// Dashboards take paths to start at the repository's root, which is where CI runs.
fn save_sarif(path: &Path, audit: &inoculate_core::Audit) -> io::Result<()> {
    let here = Path::new(".").canonicalize()?;
    let (root, folder) = audit
        .root
        .strip_prefix(&here)
        .map_or((&audit.root, Path::new("")), |folder| (&here, folder));
    let (mut findings, mut troubles, mut text) =
        (audit.findings.clone(), audit.troubles.clone(), Vec::new());
    let paths = findings.iter_mut().map(|finding| &mut finding.path);
    for path in paths.chain(troubles.iter_mut().map(|trouble| &mut trouble.path)) {
        *path = tidy(&folder.join(&*path)).display().to_string();
    }
    sarif::write(&mut text, root, &findings, &troubles)?;
    std::fs::write(path, text)
}
