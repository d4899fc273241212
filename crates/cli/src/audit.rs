//! `inoculate audit`

use std::io::Write;

use inoculate_core::{Guard, Machine};
use inoculate_report::terminal::{self, Options, Tally};
use inoculate_report::{json, sarif};

use crate::arguments::{Audit, AuditFormat};
use crate::progress::Progress;
use crate::status::{Outcome, Status, complain};

pub fn run(out: &mut dyn Write, machine: &Machine, arguments: Audit) -> Outcome {
    let progress = Progress::start();
    let audit = Guard::open_on(&arguments.dir, machine.clone())?.audit(&|total| {
        progress.set_total(total);
        progress.advance();
    })?;
    drop(progress);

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
