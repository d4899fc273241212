//! The program, with a temporary home, state folder and workspace.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use inoculate_core::{Guard, Machine};

use crate::Result;

pub struct Installation(tempfile::TempDir);

pub struct Server {
    pub process: Running,
    pub address: SocketAddr,
}

/// Ends when it is dropped.
pub struct Running(pub Child);

impl Installation {
    pub fn new() -> Result<Self> {
        let installation = Self(tempfile::tempdir()?);
        installation.write("SOUL.md", "I look after orders and stock for a small bakery.\n")?;
        Ok(installation)
    }

    /// From the workspace.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn state(&self) -> PathBuf {
        self.0.path().join("state")
    }

    pub fn write(&self, name: &str, text: &str) -> Result {
        fs::create_dir_all(self.path(name).parent().ok_or("it has no folder")?)?;
        Ok(fs::write(self.path(name), text)?)
    }

    /// Has any program run in the workspace, with nothing of the real home.
    pub fn inside(&self, mut command: Command) -> Command {
        command.current_dir(self.path("")).env_clear();
        command.env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.0.path().join("home")).env("INOCULATE_HOME", self.state());
        command
    }

    /// Spaces separate the arguments.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.inside(Command::new(env!("CARGO_BIN_EXE_inoculate")));
        command.args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> Result<String> {
        output_of(&mut self.command(arguments))
    }

    pub fn guard(&self) -> Result<Guard> {
        let (home, state) = (Some(self.0.path().join("home")), Some(self.state()));
        Ok(Guard::open_on(self.path(""), Machine { home, state, ..Machine::default() })?)
    }

    pub fn serve(&self, upstream: Option<SocketAddr>) -> Result<Server> {
        let mut command = self.command("serve --listen 127.0.0.1:0");
        command.args(upstream.map(|address| format!("--upstream=http://{address}")));
        let mut process = Running(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?);
        let mut lines = BufReader::new(process.0.stderr.take().ok_or("no stderr")?).lines();
        let first = lines.next().ok_or("the server did not start")??;
        std::thread::spawn(move || lines.count());
        let address = first.trim_start_matches("listening: http://").parse().map_err(|_| first)?;
        Ok(Server { process, address })
    }
}

/// Status 1 stands for findings, and is no failure.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    match output.status.code() {
        Some(0 | 1) => Ok(String::from_utf8(output.stdout)?),
        _ => Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

impl Running {
    /// A size from Linux's `/proc`, such as `VmRSS`.
    pub fn megabytes(&self, field: &str) -> Option<u64> {
        let status = self.read("status");
        let line = status.lines().find(|line| line.starts_with(field))?;
        Some(line.split_whitespace().nth(1)?.parse::<u64>().ok()? * 1024 / 1_000_000)
    }

    /// User and system time, of all its threads.
    pub fn cpu(&self) -> std::time::Duration {
        let stat = self.read("stat");
        let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
        let ticks: u64 = fields.skip(11).take(2).flat_map(str::parse::<u64>).sum();
        std::time::Duration::from_millis(10 * ticks)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).unwrap_or_default()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
