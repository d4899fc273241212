//! Posts alerts from a process of their own, so that a hook need not wait for the webhook.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use crate::status::{Outcome, Status};

pub fn hand_over(url: &str, body: &str) {
    let spawn = || {
        let mut command = Command::new(std::env::current_exe()?);
        // A harness may end a hook's whole group once the hook has answered.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .arg("post-alert")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        // The URL is a secret, so it is not an argument.
        child.stdin.take().map_or(Ok(()), |mut stdin| write!(stdin, "{url}\n{body}"))?;
        std::thread::Builder::new().spawn(move || child.wait())
    };
    // The ledger and the file have the alert.
    let _ = spawn();
}

pub fn post() -> Outcome {
    let request = io::read_to_string(io::stdin())?;
    let (url, body) = request.split_once('\n').unwrap_or_default();
    Ok(Status::unless_failed(!inoculate_core::post_alert(url, body)))
}
