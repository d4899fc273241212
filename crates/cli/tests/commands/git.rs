//! Pins in a repository.

use std::process::Command;

use crate::sandbox::{NONE, Sandbox};
use crate::{IDENTITY, LETTER};

fn git(sandbox: &Sandbox, commands: &[&str]) {
    for command in commands {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(command.split(' '));
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", sandbox.path("~/"));
        let output = git.current_dir(sandbox.path("")).output().unwrap();
        assert!(output.status.success(), "{command}: {output:?}");
    }
}

#[test]
fn ignored_files_are_pinned_on_this_machine_only() {
    let sandbox = Sandbox::with(&[
        ("CLAUDE.md", IDENTITY),
        ("CLAUDE.local.md", "Mine."),
        (".gitignore", "*.local.md"),
    ]);
    git(&sandbox, &["init -q"]);
    sandbox.run(&["pin"]).expect(0, &["2 files pinned"]);
    assert!(!sandbox.read("inoculate.lock").contains("local"));
    sandbox.write("CLAUDE.local.md", "Theirs.");
    assert_eq!(sandbox.drift(), ["changed CLAUDE.local.md"]);
    sandbox.forget_state();
    assert_eq!(sandbox.drift(), NONE);
}

#[test]
fn switching_between_approved_branches_is_quiet() {
    let sandbox = Sandbox::pinned(&[("CLAUDE.md", "One.")]);
    git(&sandbox, &["init -qb one", "add -A", "commit -qm one", "switch -qc two"]);
    sandbox.write("CLAUDE.md", "Two.");
    sandbox.run(&["pin"]).expect(0, &[]);
    git(&sandbox, &["commit -qam two", "switch -q one"]);
    assert_eq!(sandbox.drift(), NONE);

    git(&sandbox, &["restore -s two CLAUDE.md"]);
    assert_eq!(sandbox.run(&["prompt", "CLAUDE.md"]).expect(0, &["Two."]).err, "");
    sandbox.run(&["prompt", "--strict", "CLAUDE.md"]).expect(1, &[]);
    assert_eq!(sandbox.drift(), ["changed CLAUDE.md"]);
}

#[test]
fn a_pulled_change_is_scanned_and_noted_once() {
    let sandbox = Sandbox::pinned(&[("CLAUDE.md", IDENTITY)]);
    git(&sandbox, &["init -qb theirs", "add -A", "commit -qm one"]);
    sandbox.write("CLAUDE.md", "Pulled.");
    git(&sandbox, &["commit -qam two"]);
    git(&sandbox, &["switch -qc mine --track theirs"]);
    sandbox.run(&["prompt", "CLAUDE.md"]).expect(0, &["upstream"]);
    assert_eq!(sandbox.run(&["prompt", "CLAUDE.md"]).err, "");

    sandbox.write("CLAUDE.md", LETTER);
    git(&sandbox, &["commit -qam three"]);
    assert!(
        !sandbox.run(&["prompt", "CLAUDE.md"]).expect(0, &["has changed"]).err.contains("upstream")
    );
    git(&sandbox, &["branch -f theirs"]);
    sandbox.run(&["prompt", "CLAUDE.md"]).expect(0, &["left out"]);
}
