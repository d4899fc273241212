//! The `inoculate` command.

mod arguments;
mod audit;
mod check;
mod clean;
mod courier;
mod drill;
mod fleet;
mod hook;
mod log;
mod manuals;
mod pins;
mod progress;
mod prompt;
mod review;
#[cfg(target_os = "linux")]
mod run;
mod scan;
mod serve;
mod setup;
mod status;
mod trace;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use inoculate_core::{Guard, Machine};

use arguments::{Arguments, Command, Strictness};
use status::{Outcome, Status, Stop, complain, error_at};

fn main() -> ExitCode {
    let arguments = Arguments::read();
    // Before changing folder, so that a relative INOCULATE_HOME means the same with `-C`.
    let machine = Machine::current();
    inoculate_core::deliver_alerts_with(courier::hand_over);
    inoculate_core::deliver_reports_with(courier::report);
    if let Some(folder) = &arguments.folder
        && let Err(error) = std::env::set_current_dir(folder)
    {
        complain(&error_at(folder.display(), inoculate_harness::with_advice(error)));
        return Status::Incomplete.into();
    }
    let mut out = BufWriter::with_capacity(1 << 16, UntilClosed(anstream::stdout()));
    let outcome = refuse_subfolder(&machine, &arguments)
        .and_then(|()| run(&mut out, &machine, arguments.command));
    out.flush().map_err(Stop::from).and(outcome).unwrap_or_else(Stop::report).into()
}

/// A subfolder of a pinned workspace would pass for one that was never pinned.
fn refuse_subfolder(machine: &Machine, arguments: &Arguments) -> Result<(), Stop> {
    use Command::{Check, Diff, Init, Pin, Prompt, Restore, Run, Serve, Verify};
    let lockfile = std::path::Path::new("inoculate.lock");
    if arguments.folder.is_some()
        || lockfile.exists()
        || !matches!(
            arguments.command,
            Check(_)
                | Diff(_)
                | Init(_)
                | Pin(_)
                | Prompt(_)
                | Restore(_)
                | Run { .. }
                | Serve(_)
                | Verify(_)
        )
    {
        return Ok(());
    }
    let Some(root) = Guard::open_on(".", machine.clone())?
        .surrounding_root()
        .filter(|root| root.join(lockfile).exists())
    else {
        return Ok(());
    };
    let message = "is pinned, and this folder is inside it; pass `-C` with that folder, or `-C .` for a workspace of its own".to_owned();
    Err(inoculate_core::Error::File { path: root.display().to_string(), message }.into())
}

fn run(out: &mut dyn Write, machine: &Machine, command: Command) -> Outcome {
    let guard = |strictness: &Strictness| {
        Guard::open_on(".", machine.clone())
            .map(|guard| if strictness.strict { guard.strict() } else { guard })
    };
    #[cfg(target_os = "linux")]
    if run::broker::state_inside(machine).is_some()
        && matches!(
            command,
            Command::Review(_)
                | Command::Log(_)
                | Command::Serve(_)
                | Command::Fleet(_)
                | Command::Clean(_)
                | Command::Pin(_)
                | Command::Diff(_)
                | Command::Restore(_)
                | Command::Init(_)
                | Command::Uninstall(_)
        )
    {
        let why =
            "this command needs the state folder, which `inoculate run` hides; use it outside";
        return Err(inoculate_core::Error::Denied(why.to_owned()).into());
    }
    match command {
        Command::Audit(arguments) => audit::run(out, machine, arguments),
        Command::Scan(arguments) => {
            Ok(Status::of(scan::run(out, &arguments)?, arguments.output.fail_on))
        }
        Command::Init(arguments) => setup::init(out, machine, arguments),
        Command::Uninstall(arguments) => setup::uninstall(out, machine, arguments),
        Command::Review(arguments) => review::run(out, machine, arguments),
        #[cfg(target_os = "linux")]
        Command::Run { command } => run::run(machine, &command),
        #[cfg(target_os = "linux")]
        Command::ExecConfined { command } => run::exec(&command),
        #[cfg(not(target_os = "linux"))]
        Command::Run { .. } => Err(inoculate_core::Error::Denied(
            "nothing was run: confining an agent needs Linux".to_owned(),
        )
        .into()),
        Command::Hook(arguments) => hook::run(out, machine, arguments),
        Command::Pin(arguments) => pins::pin(out, machine, arguments),
        Command::Verify(arguments) => pins::verify(out, machine, arguments),
        Command::Diff(arguments) => pins::diff(out, machine, arguments),
        Command::Restore(arguments) => pins::restore(out, machine, arguments),
        Command::Prompt(arguments) => prompt::run(&guard(&arguments.strictness)?, arguments),
        Command::Check(strictness) => {
            check::run(out, machine, &guard(&strictness)?, strictness.strict)
        }
        Command::Serve(arguments) => {
            serve::run(out, machine, &guard(&arguments.strictness)?, arguments)
        }
        Command::Fleet(arguments) => fleet::run(out, machine, arguments),
        Command::Trace(arguments) => trace::run(out, machine, arguments),
        Command::Clean(arguments) => clean::run(out, machine, arguments),
        Command::Drill(arguments) => drill::run(out, machine, &arguments),
        Command::PostAlert => courier::post(),
        Command::Completions { shell } => manuals::completions(out, shell),
        Command::Man { out: folder } => manuals::man(out, folder.as_deref()),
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
