//! `inoculate run`

pub mod broker;
mod signals;
mod stand_ins;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::process::Command;

use inoculate_core::{Confinement, Error, Guard, Machine};

pub use signals::exec;

use crate::status::{Outcome, Status, remark};

/// Returns the command's own exit status.
pub fn run(machine: &Machine, command: &[OsString]) -> Outcome {
    let guard = Guard::open_on(".", machine.clone())?;
    let confinement = guard.confinement(command[0].as_ref(), &command[1..])?;
    let guard = guard.confined(confinement.clone());
    // From here on there is tidying up to do, however the run ends.
    let signals = signals::catch()?;
    let _stand_ins = stand_ins::StandIns::make(&confinement.empty)?;
    let broker = broker::start(&guard, machine).map_err(|error| Error::File {
        path: std::env::temp_dir().display().to_string(),
        message: format!("cannot hold the broker's socket ({error}); set TMPDIR"),
    })?;
    let sandbox = |command: &[OsString]| bubblewrap(&confinement, broker.path(), command);

    // The sandbox's own failure could not be told from the command's, so it is tried first.
    let why = match sandbox(&["true".into()]).and_then(|mut trial| trial.output()) {
        Ok(trial) if trial.status.success() => None,
        Ok(trial) if trial.status.code() == Some(signals::NOT_FOUND.into()) => {
            Some("bwrap is missing; install your distribution's bubblewrap package".to_owned())
        }
        Ok(trial) => Some(String::from_utf8_lossy(&trial.stderr).trim().to_owned()),
        Err(error) => Some(error.to_string()),
    };
    if let Some(why) = why {
        return Err(Error::Denied(format!(
            "nothing was run, because it cannot be confined here ({why})"
        ))
        .into());
    }

    let status = signals::wait(sandbox(command)?.spawn()?, signals)?;
    for name in guard.take_back_new_files()? {
        remark(
            "held",
            &format!("{name} appeared during the run, and was taken out; see `inoculate review`"),
        );
    }
    Ok(Status::Of(status))
}

fn bubblewrap(
    confinement: &Confinement,
    private: &Path,
    command: &[OsString],
) -> io::Result<Command> {
    let (program, state) = (std::env::current_exe()?, &confinement.state);
    let mut bwrap = signals::deaf_to_them("bwrap");
    bwrap.args(["--bind", "/", "/", "--unshare-pid", "--die-with-parent", "--cap-drop", "ALL"]);
    let stand_ins = || confinement.empty.keys().filter(|path| path.exists());
    let protected = || {
        confinement.read_only.iter().chain(stand_ins()).chain([&program]).map(AsRef::<Path>::as_ref)
    };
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
    for folder in &confinement.servers {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        bwrap.args(["--perms", "0700", "--tmpfs"]).arg(folder);
    }
    if let Some((list, text)) = stand_ins::git_excludes(&confinement.empty) {
        std::fs::write(private.join("exclude"), text)?;
        bwrap.arg("--ro-bind").args([private.join("exclude"), list]);
    }
    bwrap
        .arg("--tmpfs")
        .arg(state)
        .arg("--bind")
        .arg(private.join(broker::SOCKET))
        .arg(state.join(broker::SOCKET))
        .arg("--remount-ro")
        .arg(state);
    bwrap
        .arg("--chdir")
        .arg(std::env::current_dir()?)
        .arg("--")
        .arg(&program)
        .args(["exec-confined", "--"])
        .args(command);
    Ok(bwrap)
}
