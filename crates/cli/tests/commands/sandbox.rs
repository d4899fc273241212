//! A temporary machine: a home, a state folder and a project, with nothing from the real ones.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

#[path = "database.rs"]
pub mod database;

use database::Database;

pub const NONE: [&str; 0] = [];

pub struct Sandbox {
    _folder: TempDir,
    pub root: PathBuf,
    database: Option<Database>,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    /// Paths are relative to the project, or to the home if they start with `~/`.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self { database: Database::new(), ..Self::on_sqlite(files) };
        sandbox.database.iter().for_each(|database| {
            drop(sandbox.run(&["fleet", "join", &database.url]).expect(0, &[]))
        });
        sandbox
    }

    /// For tests of the state folder's own files, which start without one.
    pub fn on_sqlite(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let sandbox =
            Self { root: folder.path().canonicalize().unwrap(), _folder: folder, database: None };
        fs::create_dir_all(sandbox.path("")).unwrap();
        fs::create_dir_all(sandbox.path("~/")).unwrap();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    pub fn pinned(files: &[(&str, &str)]) -> Self {
        Self::with(files).and_pin()
    }

    pub fn and_pin(self) -> Self {
        self.run(&["pin"]).expect(0, &[]);
        self
    }

    /// Runs SQL on the store, behind the program's back.
    pub fn tamper(&self, sql: &str) {
        match &self.database {
            Some(database) => database.execute(sql),
            None => rusqlite::Connection::open(self.state("state.db"))
                .unwrap()
                .execute_batch(sql)
                .unwrap(),
        }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    pub fn state(&self, name: &str) -> PathBuf {
        self.root.join("state").join(name)
    }

    /// As on a machine that has only the checkout.
    pub fn forget_state(&self) {
        fs::remove_dir_all(self.state("")).unwrap();
    }

    pub fn records(&self, kind: &str) -> Vec<Value> {
        self.run(&["log", "export", "--kind", kind]).expect(0, &[]).lines()
    }

    /// "CHANGE PATH" for each drift.
    pub fn drift(&self) -> Vec<String> {
        let outcome = self.run(&["verify", "--format", "json"]);
        let drift = items(&outcome.json()["drift"]).to_vec();
        assert_eq!(outcome.status, i32::from(!drift.is_empty()), "{outcome:?}");
        drift
            .iter()
            .map(|drift| format!("{} {}", text(&drift["change"]), self.short(&drift["path"])))
            .collect()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("~/") {
            Some(rest) => self.root.join("home").join(rest),
            None => self.root.join("work/project").join(path),
        }
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inoculate"));
        command.args(arguments).current_dir(self.path("")).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.path("~/")).env("INOCULATE_HOME", self.root.join("state"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(self.command(arguments), input.as_ref())
    }

    /// Under the options of a shell's `ulimit`. A file that may not grow is as a full disk.
    pub fn limited(&self, limits: &[&str], arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        let (plain, mut shell) = (self.command(arguments), Command::new("sh"));
        let limits: String = limits.iter().map(|limit| format!("ulimit {limit}; ")).collect();
        shell.args(["-c", &format!("trap '' XFSZ; {limits}exec \"$@\""), "sh"]);
        shell.arg(plain.get_program()).args(arguments).current_dir(self.path("")).env_clear();
        shell.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Outcome::of(shell, input.as_ref())
    }

    pub fn audit(&self) -> Value {
        self.run(&["audit", "--format", "json"]).json()
    }

    /// A reported path, as [`Sandbox::with`] spells it.
    pub fn short(&self, path: &Value) -> String {
        let root = self.root.to_str().unwrap();
        let path = path.as_str().unwrap();
        path.replace(&format!("{root}/home"), "~").replace(&format!("{root}/work"), "..")
    }

    /// "SEVERITY PATH" for each of the audit's findings of one rule.
    pub fn findings(&self, rule: &str) -> Vec<String> {
        let audit = self.audit();
        let found = items(&audit["findings"]).iter().filter(|finding| finding["rule"] == rule);
        found
            .map(|found| format!("{} {}", text(&found["severity"]), self.short(&found["path"])))
            .collect()
    }
}

impl Outcome {
    fn of(mut command: Command, input: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // It may refuse the input before the end.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self {
            status: output.status.code().unwrap_or_else(|| panic!("it crashed: {err}")),
            out,
            err,
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    pub fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks the status, and that stdout or stderr has each of the phrases.
    #[track_caller]
    pub fn expect(self, status: i32, phrases: &[&str]) -> Self {
        let has = |phrase: &&str| self.out.contains(phrase) || self.err.contains(phrase);
        assert!(
            self.status == status && phrases.iter().all(has),
            "wanted {status} and {phrases:?}, got {}:\n{}\n{}",
            self.status,
            self.out,
            self.err
        );
        self
    }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
