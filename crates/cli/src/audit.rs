//! `inoculate audit`

use std::io::{self, Write};

use inoculate_core::Machine;
use inoculate_report::terminal::{self, Options, Tally};
use inoculate_report::{json, sarif};

use crate::arguments::{Audit, AuditFormat};
use crate::progress::Progress;
use crate::{complain, error_at};

pub fn run(out: &mut dyn Write, arguments: &Audit) -> io::Result<Tally> {
    let machine = Machine::current();
    let progress = Progress::start();
    let result = inoculate_core::audit(&arguments.dir, &machine, &|total| {
        progress.set_total(total);
        progress.advance();
    });
    drop(progress);
    let audit = match result {
        Ok(audit) => audit,
        Err(error) => {
            complain(&error_at(arguments.dir.display(), error));
            return Ok(Tally { errors: 1, ..Tally::default() });
        }
    };

    let options = Options {
        all: arguments.output.all,
        reveal: arguments.output.reveal,
        home: machine.home.as_deref(),
    };
    match arguments.format {
        AuditFormat::Text => terminal::audit(out, &audit, options)?,
        AuditFormat::Json => json::audit(out, &audit)?,
        AuditFormat::Sarif => sarif::write(out, &audit.root, &audit.findings, &audit.troubles)?,
    }
    out.flush()?;
    audit.troubles.iter().for_each(complain);
    Ok(Tally::of(&audit))
}
