//! Carries events out of the sandbox, and their answers back. It accepts nothing else.
//!
//! A request is the name of a harness or of `check` on a line, and then that command's input.

use std::io::{self, BufRead, BufReader, Read, Write, stdin};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};

use inoculate_core::{Guard, Machine};
use inoculate_harness::hooks::HOOKED;
use inoculate_harness::read_stream;
use tempfile::TempDir;

use crate::status::{Outcome, Status};
use crate::{check, hook};

/// Inside the sandbox, this is all that the state folder holds.
pub const SOCKET: &str = "broker.sock";

/// Serves until the process ends, on a socket in the folder that it returns.
pub fn start(guard: &Guard, machine: &Machine) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new()
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir()?;
    let listener = UnixListener::bind(folder.path().join(SOCKET))?;
    let shared = (guard.clone(), machine.clone());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (guard, machine) = shared.clone();
            std::thread::spawn(move || serve(stream, guard, machine).is_ok());
        }
    });
    Ok(folder)
}

fn serve(mut stream: UnixStream, guard: Guard, machine: Machine) -> Outcome {
    let (mut reader, mut name) = (BufReader::new(stream.try_clone()?), String::new());
    (&mut reader).take(32).read_line(&mut name)?;
    match name.trim_end() {
        "check" => check::answer_all(&mut io::BufWriter::new(stream), &guard, reader)?,
        "check --strict" => {
            check::answer_all(&mut io::BufWriter::new(stream), &guard.strict(), reader)?
        }
        harness if HOOKED.contains(&harness) => {
            hook::answer(&mut stream, harness, machine, Some(guard), read_stream(reader))?
        }
        _ => {}
    }
    Ok(Status::Fine)
}

/// `None` outside a sandbox.
pub fn state_inside(machine: &Machine) -> Option<&std::path::Path> {
    machine.state.as_deref().filter(|state| state.join(SOCKET).exists())
}

/// Has the broker answer stdin as `name` would. `None` outside a sandbox.
pub fn relay(out: &mut dyn Write, machine: &Machine, name: &str) -> Option<Outcome> {
    let state = state_inside(machine)?;
    let mut relay = || {
        // A socket's address is short, and the state folder's path may not be.
        std::env::set_current_dir(state)?;
        let answers = UnixStream::connect(SOCKET)?;
        let mut events = answers.try_clone()?;
        writeln!(events, "{name}")?;
        std::thread::spawn(move || {
            io::copy(&mut stdin(), &mut events).and(events.shutdown(Shutdown::Write))
        });
        for line in BufReader::new(answers).lines() {
            writeln!(out, "{}", line?)?;
            out.flush()?;
        }
        Ok(Status::Fine)
    };
    Some(relay())
}
