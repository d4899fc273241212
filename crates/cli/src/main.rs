//! The `inoculate` command.

mod arguments;
mod audit;
mod check;
mod json_lines;
mod log;
mod pins;
mod progress;
mod prompt;
mod scan;
mod status;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use inoculate_core::{Guard, Machine};

use arguments::{Arguments, Command, Strictness};
use status::{Outcome, Status, Stop, complain, error_at};

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    // Before changing folder, so that a relative INOCULATE_HOME means the same with `-C`.
    let machine = Machine::current();
    if let Some(folder) = &arguments.folder
        && let Err(error) = std::env::set_current_dir(folder)
    {
        complain(&error_at(folder.display(), error));
        return Status::Incomplete.into();
    }
    let mut out = BufWriter::with_capacity(1 << 16, UntilClosed(anstream::stdout().lock()));
    let outcome = run(&mut out, &machine, arguments.command);
    out.flush().map_err(Stop::from).and(outcome).unwrap_or_else(Stop::report).into()
}

fn run(out: &mut dyn Write, machine: &Machine, command: Command) -> Outcome {
    let guard = |strictness: &Strictness| {
        Guard::open_on(".", machine.clone())
            .map(|guard| if strictness.strict { guard.strict() } else { guard })
    };
    match command {
        Command::Audit(arguments) => audit::run(out, machine, arguments),
        Command::Scan(arguments) => {
            Ok(Status::of(scan::run(out, &arguments)?, arguments.output.fail_on))
        }
        Command::Pin(arguments) => pins::pin(out, machine, arguments),
        Command::Verify(arguments) => pins::verify(out, machine, arguments),
        Command::Diff(arguments) => pins::diff(out, machine, arguments),
        Command::Restore(arguments) => pins::restore(out, machine, arguments),
        Command::Prompt(arguments) => prompt::run(&guard(&arguments.strictness)?, arguments),
        Command::Check(strictness) => check::run(out, &guard(&strictness)?),
        Command::Log(arguments) => log::run(out, machine, arguments),
    }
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
