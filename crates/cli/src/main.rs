//! The `inoculate` command.

mod arguments;
mod audit;
mod progress;
mod scan;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use inoculate_core::Trouble;
use inoculate_report::terminal::{self, Tally};

use arguments::{Arguments, Command};

const FOUND: u8 = 1;
const INCOMPLETE: u8 = 2;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if let Some(folder) = &arguments.folder
        && let Err(error) = std::env::set_current_dir(folder)
    {
        complain(&error_at(folder.display(), error));
        return INCOMPLETE.into();
    }

    let mut out = BufWriter::with_capacity(1 << 16, UntilClosed(anstream::stdout().lock()));
    let (result, fail_on) = match &arguments.command {
        Command::Audit(audit) => (audit::run(&mut out, audit), audit.output.fail_on),
        Command::Scan(scan) => (scan::run(&mut out, scan), scan.output.fail_on),
    };
    match result.and_then(|tally| out.flush().map(|()| tally)) {
        Ok(Tally { errors: 1.., .. }) => INCOMPLETE.into(),
        Ok(tally) if tally.reaches(fail_on) => FOUND.into(),
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            complain(&error_at("cannot write the report", error));
            INCOMPLETE.into()
        }
    }
}

fn error_at(path: impl ToString, message: impl ToString) -> Trouble {
    Trouble { path: path.to_string(), message: message.to_string(), is_error: true }
}

fn complain(trouble: &Trouble) {
    // There is nowhere left to report a failure of stderr.
    let _ = terminal::trouble(&mut anstream::stderr(), trouble);
}

/// Drops output once its reader has gone, so that `| head` leaves the exit status true.
struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush())
    }
}

fn unless_closed(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
