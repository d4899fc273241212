//! Lets signals reach the command as they would without a sandbox. Bubblewrap stands in between,
//! and would die of them and take the command with it.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::status::{Outcome, Status, complain, error_at};

/// As shells have it.
pub const NOT_FOUND: u8 = 127;

pub fn catch() -> io::Result<Signals> {
    Signals::new([SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD])
}

pub fn deaf_to_them(program: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"trap "" INT QUIT TERM HUP; exec "$0" "$@""#, program]);
    shell
}

/// Runs inside the sandbox. Signals that are caught, unlike ignored ones, are reset by `exec`.
pub fn exec(command: &[OsString]) -> Outcome {
    let _caught = catch()?;
    complain(&error_at(command[0].display(), Command::new(&command[0]).args(&command[1..]).exec()));
    Ok(Status::Of(NOT_FOUND))
}

/// Returns the exit status.
pub fn wait(mut bwrap: Child, mut signals: Signals) -> io::Result<u8> {
    loop {
        if let Some(status) = bwrap.try_wait()? {
            let code = status.code().or(status.signal().map(|signal| 128 + signal));
            return Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX));
        }
        // The terminal sends the others to the command as well.
        if signals.wait().any(|signal| signal == SIGTERM) {
            match first_child(Pid::from_child(&bwrap)).and_then(first_child) {
                Some(command) => drop(kill_process(command, Signal::TERM)),
                None => bwrap.kill()?,
            }
        }
    }
}

fn first_child(parent: Pid) -> Option<Pid> {
    let children = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children")).ok()?;
    Pid::from_raw(children.split(' ').next()?.parse().ok()?)
}
