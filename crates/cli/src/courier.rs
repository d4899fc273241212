//! Posts alerts and reports from processes of their own, so that a hook need not wait for a network.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::status::{Outcome, Status};

pub fn hand_over(url: &str, body: &str) {
    // The URL is a secret, so it is not an argument. The ledger and the file have the alert.
    let _ = detach(|command| command.arg("post-alert"), &format!("{url}\n{body}"));
}

pub fn report(state: &Path) {
    // A later event tries again.
    let _ = detach(
        |command| command.args(["fleet", "sync"]).env("INOCULATE_HOME", state).current_dir(state),
        "",
    );
}

fn detach(prepare: impl FnOnce(&mut Command) -> &mut Command, input: &str) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    // A harness may end a hook's whole group once the hook has answered.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = prepare(&mut command)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input.as_bytes()))?;
    std::thread::Builder::new().spawn(move || child.wait()).map(drop)
}

pub fn post() -> Outcome {
    let request = io::read_to_string(io::stdin())?;
    let (url, body) = request.split_once('\n').unwrap_or_default();
    Ok(Status::unless_failed(!inoculate_core::post_alert(url, body)))
}
