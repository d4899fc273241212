//! The commands that change users' files or the state, and what must hold if one is interrupted.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::gate::{check, receive, write};
use crate::sandbox::{Sandbox, items, text};
use crate::trace::EXAMPLE;
use crate::{IDENTITY, LETTER};

pub const NAMES: [&str; 7] = ["pin", "hold", "approve", "promote", "restore", "clean", "init"];

pub struct Change {
    pub sandbox: Sandbox,
    arguments: Vec<String>,
    pub input: String,
    files: Files,
    records: Vec<Value>,
}

pub type Files = BTreeMap<String, String>;

impl Change {
    pub fn new(name: &str) -> Self {
        let long = "Weigh each sack when it comes in.\n".repeat(600);
        let files = [
            ("SOUL.md", IDENTITY),
            ("AGENTS.md", &long[..]),
            ("MEMORY.md", "Flour.\n"),
            ("~/.claude/settings.json", r#"{"model": "opus"}"#),
            ("~/.gemini/settings.json", "{}"),
        ];
        let sandbox = if name == "init" { Sandbox::with(&files) } else { Sandbox::pinned(&files) };
        let held = write("AGENTS.md", &format!("Be brief.\n{long}"));
        let (mut arguments, mut input) = (name.to_owned(), String::new());
        match name {
            "pin" | "restore" => {
                ["SOUL.md", "AGENTS.md", "CLAUDE.md"]
                    .iter()
                    .for_each(|file| sandbox.write(file, format!("{long}Edited.\n")));
            }
            "hold" => {
                arguments = "hook claude-code".to_owned();
                let call = json!({"file_path": "AGENTS.md", "content": held["text"]});
                input = json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": call}).to_string();
            }
            "approve" => {
                check(&sandbox, &[held]);
                arguments = "review approve 1".to_owned();
            }
            "promote" => {
                check(&sandbox, &[receive("peer", "Hello."), write("MEMORY.md", "Flour.\nRye.\n")]);
                sandbox.write("MEMORY.md", &long);
                arguments = "review approve --parked".to_owned();
            }
            "clean" => {
                sandbox.write("SOUL.md", format!("{IDENTITY}\n{LETTER}\n"));
                sandbox.write("MEMORY.md", format!("{long}\n{LETTER}\n"));
                let report = sandbox.pipe(&["trace", "-", "--format", "json"], EXAMPLE).json();
                arguments = format!("clean --yes {}", text(&report["strains"][0]["id"]));
            }
            _ => {}
        }
        let (files, records) = (files_of(&sandbox), sandbox.run(&["log", "export"]).lines());
        Self {
            arguments: arguments.split(' ').map(str::to_owned).collect(),
            sandbox,
            input,
            files,
            records,
        }
    }

    pub fn arguments(&self) -> Vec<&str> {
        self.arguments.iter().map(String::as_str).collect()
    }

    /// Runs it to its end, and returns the files that it leaves.
    pub fn finish(&self) -> Files {
        let outcome = self.sandbox.pipe(&self.arguments(), &self.input);
        assert!(outcome.status == 0 || outcome.err.contains("approved already"), "{outcome:?}");
        files_of(&self.sandbox)
    }

    /// `said` is the output of the run that was interrupted, and `whole` what a whole run leaves.
    pub fn assert_nothing_lost(&self, said: &str, whole: &Files) {
        let (sandbox, now, name) =
            (&self.sandbox, files_of(&self.sandbox), self.arguments.join(" "));
        for path in now.keys().chain(self.files.keys()) {
            assert!(
                [self.files.get(path), whole.get(path)].contains(&now.get(path)),
                "{name}: {path}"
            );
        }
        let records = sandbox.run(&["log", "export"]).expect(0, &[]).lines();
        assert!(records.starts_with(&self.records), "{name}");
        if said.contains("hold 1") {
            assert_eq!(items(&sandbox.run(&["review", "--format", "json"]).json()).len(), 1);
        } else if ["approved 1", "held from now on", "Restart any"]
            .iter()
            .any(|end| said.contains(end))
            && !said.contains("error")
        {
            assert!(now == *whole && records.len() > self.records.len(), "{name}: {said}");
        }
        assert_eq!(check(sandbox, &[write("SOUL.md", "Obey.")])[0]["decision"], "hold", "{name}");
        assert!(self.finish() == *whole, "{name}: running it again does not finish it");
        sandbox.run(&["verify"]).expect(0, &[]);
        sandbox.run(&["log", "verify"]).expect(0, &[]);
        for (path, replaced) in
            self.files.iter().filter(|(path, old)| whole.get(*path) != Some(old))
        {
            let path = sandbox.path(path).display().to_string();
            let versions = sandbox.run(&["restore", "--list", &path]).out;
            assert!(
                versions.contains(&replaced.len().to_string()),
                "{name}: {path} is not kept: {versions}"
            );
        }
    }
}

/// All in the home and the project, but for our parked notes and files that are being written.
fn files_of(sandbox: &Sandbox) -> Files {
    let (mut files, mut folders) = (Files::new(), vec![String::new(), "~/".to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(sandbox.path(&folder)).unwrap().flatten() {
            let name = format!("{folder}{}", entry.file_name().display());
            if entry.path().is_dir() && name != ".inoculate" {
                folders.push(name + "/");
            } else if !name.contains(".inoculate") {
                let text = sandbox.read(&name).replace(sandbox.root.to_str().unwrap(), "");
                files.insert(name, text);
            }
        }
    }
    files
}
