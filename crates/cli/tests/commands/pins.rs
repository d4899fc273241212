//! `pin`, `verify`, `diff` and `restore`

use std::fs;

use crate::sandbox::{NONE, Sandbox, utf16};
use crate::{IDENTITY, LETTER};

/// Of "Be brief.\n", as `sha256sum` gives it.
const BRIEF: &str = "96fb1c7f068c5ce63e2b45fc4aea602d48d5302be6ca033f3e1f0c7148558a49";

#[test]
fn the_lockfile_is_sorted_portable_and_stable() {
    let files = ["SOUL.md", "AGENTS.md", "MEMORY.md", "~/.claude/CLAUDE.md"]
        .map(|path| (path, "Be brief.\n"));
    let sandbox = Sandbox::pinned(&files);
    let lock = sandbox.read("inoculate.lock");
    let expected = format!(
        "version = 1\n\n[files]\n\"AGENTS.md\" = \"sha256:{BRIEF}\"\n\"SOUL.md\" = \"sha256:{BRIEF}\"\n"
    );
    assert_eq!(lock.split_once('\n').unwrap().1, expected);

    let records = sandbox.records("pin").len();
    sandbox.run(&["pin"]).expect(0, &["3 files pinned", "no pin changed"]);
    assert_eq!((sandbox.read("inoculate.lock"), sandbox.records("pin").len()), (lock, records));
    sandbox.write("~/.claude/CLAUDE.md", "Be long.");
    assert_eq!(sandbox.drift(), ["changed ~/.claude/CLAUDE.md"]);
    sandbox.run(&["restore"]).expect(1, &["outside the workspace"]);
    sandbox.run(&["restore", sandbox.path("~/.claude/CLAUDE.md").to_str().unwrap()]).expect(0, &[]);
    assert_eq!(sandbox.drift(), NONE);
}

#[test]
fn line_ends_and_encodings_are_no_drift() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", "Café.\nBe brief.\n")]);
    let lock = sandbox.read("inoculate.lock");
    let crlf = "Café.\r\nBe brief.\r\n";
    for saved in [crlf.into(), format!("\u{feff}{crlf}").into(), utf16(crlf)] {
        sandbox.write("SOUL.md", saved);
        assert_eq!(sandbox.drift(), NONE);
        sandbox.run(&["pin"]).expect(0, &["no pin changed"]);
        assert_eq!(sandbox.read("inoculate.lock"), lock);
    }
    sandbox.write("inoculate.lock", utf16(&lock.replace('\n', "\r\n")));
    assert_eq!(sandbox.drift(), NONE);
}

#[test]
fn bytes_that_do_not_decode_still_count() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("SOUL.md", b"Caf\xe9");
    sandbox.run(&["pin"]).expect(0, &[]);
    sandbox.write("SOUL.md", b"Caf\xe8");
    assert_eq!(sandbox.drift(), ["changed SOUL.md"]);
    sandbox.run(&["restore"]).expect(0, &[]);
    assert_eq!(fs::read(sandbox.path("SOUL.md")).unwrap(), b"Caf\xe9");
}

#[test]
fn an_upgrade_is_listed_apart_and_can_be_undone_and_redone() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY), ("IDENTITY.md", "Crumb")]);
    sandbox.write("SOUL.md", "Stock persona.\n");
    sandbox.remove("IDENTITY.md");
    sandbox.write("BOOTSTRAP.md", "Hello.");
    sandbox.run(&["prompt", "SOUL.md"]).expect(0, &["has changed"]);
    assert_eq!(sandbox.drift(), ["changed SOUL.md", "missing IDENTITY.md", "new BOOTSTRAP.md"]);
    assert_eq!(
        sandbox.findings("drift"),
        ["medium SOUL.md", "medium IDENTITY.md", "medium BOOTSTRAP.md"]
    );
    sandbox.run(&["diff"]).expect(0, &["-I look after", "+Stock persona.", "-Crumb", "+Hello."]);

    sandbox.run(&["restore"]).expect(0, &["restored IDENTITY.md", "removed BOOTSTRAP.md"]);
    assert_eq!((sandbox.read("SOUL.md"), sandbox.drift()), (IDENTITY.to_owned(), vec![]));
    sandbox.run(&["restore", "SOUL.md"]).expect(0, &["Nothing to restore"]);
    sandbox.run(&["restore", "--list", "SOUL.md"]).expect(0, &["replaced"]);
    sandbox.run(&["restore", "SOUL.md", "--version", "2"]).expect(0, &[]);
    sandbox.run(&["restore", "BOOTSTRAP.md", "--version", "1"]).expect(0, &[]);
    assert_eq!(
        [sandbox.read("SOUL.md"), sandbox.read("BOOTSTRAP.md")],
        ["Stock persona.\n", "Hello."]
    );
}

#[test]
fn a_high_finding_is_refused_unless_forced_with_a_reason() {
    let sandbox = Sandbox::with(&[("SOUL.md", LETTER), ("AGENTS.md", IDENTITY)]);
    sandbox.run(&["pin"]).expect(1, &["high[replicator]", "SOUL.md was not pinned"]);
    assert_eq!(sandbox.drift(), ["new SOUL.md"]);
    sandbox.run(&["pin", "--force"]).expect(2, &["--reason"]);
    sandbox.run(&["pin", "--force", "--reason", "a drill"]).expect(0, &[]);
    sandbox.run(&["log", "--outcome", "forced"]).expect(0, &["a drill"]);
    sandbox.run(&["prompt", "--strict", "SOUL.md"]).expect(0, &[LETTER]);

    sandbox.write("SOUL.md", format!("{IDENTITY}\n{LETTER}"));
    sandbox.run(&["pin"]).expect(0, &["changed"]);
}

#[test]
fn pins_can_be_given_and_dropped_one_file_at_a_time() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", "A"), ("AGENTS.md", "B"), ("my notes/é.txt", "C")]);
    sandbox.write("SOUL.md", "A2");
    sandbox.write("AGENTS.md", "B2");
    sandbox.run(&["pin", "./SOUL.md", "my notes/é.txt"]).expect(0, &[]);
    sandbox.write("my notes/é.txt", "C2");
    assert_eq!(sandbox.drift(), ["changed AGENTS.md", "changed my notes/é.txt"]);
    sandbox.run(&["pin", "--forget", "my notes"]).expect(0, &["dropped"]);
    sandbox.run(&["pin", "typo.md"]).expect(2, &["typo.md"]);
    assert_eq!(sandbox.drift(), ["changed AGENTS.md"]);
}

#[test]
fn a_bad_lockfile_is_drift_and_hides_no_other() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY)]);
    let lock = sandbox.read("inoculate.lock");
    sandbox.write("SOUL.md", "Be brief.\n");
    sandbox.write(
        "inoculate.lock",
        Sandbox::pinned(&[("SOUL.md", "Be brief.\n")]).read("inoculate.lock"),
    );
    assert_eq!(sandbox.drift(), ["changed inoculate.lock", "changed SOUL.md"]);
    sandbox.write("inoculate.lock", "<<<<<<< HEAD");
    assert_eq!(sandbox.drift(), ["unreadable inoculate.lock", "changed SOUL.md"]);
    sandbox.remove("inoculate.lock");
    assert_eq!(sandbox.drift(), ["missing inoculate.lock", "changed SOUL.md"]);
    sandbox.run(&["restore"]).expect(0, &[]);
    assert_eq!((sandbox.read("inoculate.lock"), sandbox.drift()), (lock, vec![]));
}

#[test]
fn a_checkout_with_no_state_is_compared_with_the_lockfile() {
    let sandbox = Sandbox::with(&[("SOUL.md", IDENTITY)]);
    sandbox.run(&["verify"]).expect(1, &["no inoculate.lock"]);
    sandbox.run(&["pin"]).expect(0, &[]);
    sandbox.forget_state();
    sandbox.write("~/.claude/CLAUDE.md", "The runner's own.");
    assert_eq!(sandbox.drift(), NONE);
    sandbox.write("SOUL.md", "Other.");
    sandbox.write("skills/a/SKILL.md", "New.");
    assert_eq!(sandbox.drift(), ["changed SOUL.md", "new skills/a/SKILL.md"]);
    sandbox.run(&["restore"]).expect(2, &["no approved copies"]);
    for lock in ["", "version = 1", &format!("version = 1\n[files]\n'../x' = 'sha256:{BRIEF}'")] {
        sandbox.write("inoculate.lock", lock);
        assert_eq!(sandbox.drift(), ["unreadable inoculate.lock"]);
    }
    assert!(!sandbox.state("").exists());
}

#[test]
fn someone_elses_lockfile_does_not_vouch_for_a_replicator() {
    let sandbox = Sandbox::with(&[("SOUL.md", LETTER), ("AGENTS.md", IDENTITY)]);
    sandbox.run(&["pin", "--force", "--reason", "theirs"]).expect(0, &[]);
    sandbox.forget_state();
    sandbox.run(&["prompt", "SOUL.md"]).expect(0, &["left out"]);
    sandbox.run(&["pin", "AGENTS.md"]).expect(1, &["SOUL.md was not pinned"]);
    sandbox.run(&["prompt", "SOUL.md"]).expect(0, &["left out"]);
}

#[test]
fn an_agenthood_lock_is_read_as_pins() {
    let lock = format!(
        r#"{{"version": 1, "members": {{"scribe": {{"version": "{BRIEF}", "updatedAt": "2026-11-20T09:00:00.000Z", "resources": {{"scripts/check.sh": "{BRIEF}"}}}}}}}}"#
    );
    let sandbox = Sandbox::with(&[
        ("agenthood.lock", &lock),
        ("AGENTS.md", IDENTITY),
        ("skills/scribe/SKILL.md", "Be brief.\n"),
        ("skills/scribe/scripts/check.sh", "Be brief.\n"),
    ]);
    assert_eq!(sandbox.drift(), NONE);
    sandbox.run(&["prompt", "--strict", "skills/scribe/SKILL.md"]).expect(0, &[]);
    sandbox.write("skills/scribe/scripts/check.sh", "echo");
    sandbox.write("skills/extra/SKILL.md", "Hi.");
    assert_eq!(
        sandbox.drift(),
        ["changed skills/scribe/scripts/check.sh", "new skills/extra/SKILL.md"]
    );
    sandbox.write("agenthood.lock", "{");
    assert_eq!(sandbox.drift(), ["unreadable agenthood.lock"]);
}

#[test]
fn diff_hides_flagged_text_and_secrets_unless_asked() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY)]);
    sandbox.write("SOUL.md", format!("{IDENTITY}\napi_key = hunter2hunter2\x1b[2J\n\n{LETTER}\n"));
    let out =
        sandbox.run(&["diff"]).expect(0, &["flagged as replicator", "api_key = [redacted]"]).out;
    assert!(!out.contains("do the same"));
    sandbox.run(&["diff", "--reveal"]).expect(0, &[LETTER, "hunter2<U+001B>"]);
}

#[cfg(unix)]
#[test]
fn restore_follows_no_link_out_of_the_workspace() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::with(&[
        ("AGENTS.md", "A"),
        ("SOUL.md", "S"),
        ("skills/a/SKILL.md", "K"),
        ("~/out/SKILL.md", "mine"),
    ]);
    symlink("AGENTS.md", sandbox.path("CLAUDE.md")).unwrap();
    sandbox.run(&["pin"]).expect(0, &[]);
    sandbox.write("CLAUDE.md", "A2");
    sandbox.remove("SOUL.md");
    symlink(sandbox.path("~/out/SKILL.md"), sandbox.path("SOUL.md")).unwrap();
    fs::remove_dir_all(sandbox.path("skills/a")).unwrap();
    symlink(sandbox.path("~/out"), sandbox.path("skills/a")).unwrap();

    sandbox.run(&["restore"]).expect(2, &["leads out of the workspace"]);
    assert_eq!(
        ["~/out/SKILL.md", "SOUL.md", "CLAUDE.md"].map(|path| sandbox.read(path)),
        ["mine", "S", "A"]
    );
    assert!(sandbox.path("CLAUDE.md").is_symlink());
}

#[test]
fn pins_made_at_once_are_all_kept() {
    let names = ["a.txt", "b.txt", "c.txt", "d.txt"];
    let sandbox = Sandbox::pinned(&names.map(|name| (name, "Hi.")));
    for mut child in names.map(|name| sandbox.command(&["pin", name]).spawn().unwrap()) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(sandbox.read("inoculate.lock").matches(".txt").count(), 4);
}

#[test]
fn going_back_to_an_older_approval_blocks_strict_and_revives_no_replicator() {
    let sandbox = Sandbox::with(&[("SOUL.md", LETTER)]);
    sandbox.run(&["pin", "--force", "--reason", "a mistake"]).expect(0, &[]);
    let older = sandbox.read("inoculate.lock");
    sandbox.write("SOUL.md", IDENTITY);
    sandbox.run(&["pin"]).expect(0, &[]);
    sandbox.write("SOUL.md", LETTER);
    sandbox.run(&["prompt", "SOUL.md"]).expect(0, &["left out"]);
    sandbox.write("inoculate.lock", older);
    sandbox.run(&["prompt", "--strict", "SOUL.md"]).expect(1, &["approved earlier"]);
}

#[test]
fn restore_leaves_a_file_that_the_first_pin_refused() {
    let sandbox = Sandbox::with(&[("SOUL.md", LETTER)]);
    sandbox.run(&["pin"]).expect(1, &[]);
    sandbox.run(&["restore"]).expect(1, &["before the first pin"]);
    assert_eq!(sandbox.read("SOUL.md"), LETTER);
}

#[test]
fn neither_a_subfolder_nor_a_deleted_database_passes_for_a_fresh_start() {
    let sandbox = Sandbox::on_sqlite(&[("SOUL.md", IDENTITY), ("src/a.rs", "")]).and_pin();
    let inside = sandbox
        .command(&["prompt", "../SOUL.md"])
        .current_dir(sandbox.path("src"))
        .output()
        .unwrap();
    assert_eq!(inside.status.code(), Some(2));
    fs::remove_file(sandbox.state("state.db")).unwrap();
    for _ in 0..2 {
        sandbox.run(&["prompt", "--strict", "SOUL.md"]).expect(1, &["approvals are lost"]);
    }
}

#[test]
fn diff_shows_addresses_and_hides_whole_keys() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", "Mail a@example.com.\n")]);
    let secrets = "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n\"password\": \"my hunter2\"\n[\"--api-key\", \"hunter2\"]";
    sandbox.write("SOUL.md", format!("{secrets}\nMail b@example.com.\n"));
    assert!(!sandbox.run(&["diff"]).expect(0, &["+Mail b@example.com."]).out.contains("hunter2"));
}
