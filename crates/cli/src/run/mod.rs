//! `inoculate run`

pub mod broker;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use inoculate_core::{Confinement, Error, Guard, Machine};

use crate::status::{Outcome, Status, remark};

/// Returns the command's own exit status.
pub fn run(machine: &Machine, command: &[OsString]) -> Outcome {
    let guard = Guard::open_on(".", machine.clone())?;
    let confinement = guard.confinement()?;
    let broker = broker::start(&guard, machine, &confinement)?;
    let sandbox = |command: &[OsString]| {
        bubblewrap(&confinement, &broker.path().join(broker::SOCKET), command)
    };

    // The sandbox's own failure could not be told from the command's, so it is tried first.
    let why = match sandbox(&["true".into()]).and_then(|mut trial| trial.output()) {
        Ok(trial) if trial.status.success() => None,
        Ok(trial) => Some(String::from_utf8_lossy(&trial.stderr).trim().to_owned()),
        Err(error) => {
            Some(format!("bwrap: {error}; install your distribution's bubblewrap package"))
        }
    };
    if let Some(why) = why {
        return Err(Error::Denied(format!(
            "nothing was run, because it cannot be confined here ({why})"
        ))
        .into());
    }

    // Ctrl-C is for the command; we still have new files to look for.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Default::default())?;
    let status = sandbox(command)?.status()?;
    take_back(&guard, &confinement)?;
    Ok(Status::Of(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(130)))
}

fn take_back(guard: &Guard, confinement: &Confinement) -> Result<(), Error> {
    for name in guard.take_back_new_files(confinement)? {
        remark(
            "held",
            &format!("{name} appeared during the run, and was taken out; see `inoculate review`"),
        );
    }
    Ok(())
}

fn bubblewrap(
    confinement: &Confinement,
    socket: &Path,
    command: &[OsString],
) -> io::Result<Command> {
    let (program, state) = (std::env::current_exe()?, &confinement.state);
    let mut bwrap = Command::new("bwrap");
    bwrap.args(["--bind", "/", "/", "--unshare-pid", "--die-with-parent", "--cap-drop", "ALL"]);
    let protected = || confinement.read_only.iter().chain([&program]).map(AsRef::<Path>::as_ref);
    // A mount point cannot be renamed, so no folder can be moved aside and made anew.
    let folders: BTreeSet<&Path> =
        protected().chain([state.as_path()]).flat_map(|path| path.ancestors().skip(1)).collect();
    for folder in folders
        .into_iter()
        .filter(|folder| folder.parent().is_some() && !folder.starts_with("/dev"))
    {
        bwrap.arg("--bind").args([folder, folder]);
    }
    bwrap.args(["--dev", "/dev", "--proc", "/proc"]);
    for path in protected() {
        bwrap.arg("--ro-bind").args([path, path]);
    }
    bwrap
        .arg("--tmpfs")
        .arg(state)
        .arg("--bind")
        .arg(socket)
        .arg(state.join(broker::SOCKET))
        .arg("--remount-ro")
        .arg(state);
    bwrap.arg("--chdir").arg(std::env::current_dir()?).arg("--").args(command);
    Ok(bwrap)
}
