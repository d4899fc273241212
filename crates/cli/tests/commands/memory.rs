//! Memory is journalled, and not pinned.

use crate::IDENTITY;
use crate::sandbox::{NONE, Sandbox};

fn long_memory() -> String {
    (0..200).map(|number| format!("- Order {number} arrived.\r\n")).collect()
}

#[test]
fn daily_notes_make_no_noise_and_can_be_rolled_back() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY), ("MEMORY.md", "One.")]);
    let before = (sandbox.read("inoculate.lock"), sandbox.run(&["log", "export"]).out);
    sandbox.write("memory/2027-01-01.md", "Today.");
    for text in ["One. Two.", "One. Two. Three."] {
        sandbox.write("MEMORY.md", text);
        let prompt =
            sandbox.run(&["prompt", "--strict", "SOUL.md", "MEMORY.md", "memory/2027-01-01.md"]);
        assert_eq!((prompt.expect(0, &[text]).err, sandbox.drift()), (String::new(), vec![]));
    }
    sandbox.run(&["pin"]).expect(0, &["no pin changed"]);
    assert_eq!((sandbox.read("inoculate.lock"), sandbox.run(&["log", "export"]).out), before);

    sandbox.run(&["restore", "MEMORY.md"]).expect(0, &[]);
    assert_eq!(sandbox.read("MEMORY.md"), "One. Two.");
    sandbox.run(&["restore", "MEMORY.md", "--version", "1"]).expect(0, &[]);
    assert_eq!(sandbox.read("MEMORY.md"), "One.");
}

#[test]
fn a_wipe_is_an_alert_and_restore_brings_back_the_exact_bytes() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY), ("MEMORY.md", &long_memory())]);
    sandbox.write("MEMORY.md", "Nothing.");
    sandbox.run(&["prompt", "SOUL.md", "MEMORY.md"]).expect(0, &["MEMORY.md lost most"]);
    sandbox.write("MEMORY.md", "Nothing. Something.");
    assert_eq!(sandbox.run(&["prompt", "SOUL.md", "MEMORY.md"]).err, "");
    sandbox.run(&["verify"]).expect(0, &["alert: MEMORY.md lost most"]);
    assert_eq!(sandbox.records("memory-loss").len(), 1);

    sandbox.run(&["restore"]).expect(0, &["restored MEMORY.md"]);
    assert_eq!(sandbox.read("MEMORY.md"), long_memory());
    assert!(!sandbox.run(&["verify"]).out.contains("alert"));
}

#[test]
fn a_deletion_is_an_alert_until_it_is_pinned() {
    let sandbox = Sandbox::pinned(&[
        ("SOUL.md", IDENTITY),
        ("MEMORY.md", &long_memory()),
        ("memory/old.md", &long_memory()),
    ]);
    sandbox.remove("MEMORY.md");
    sandbox.remove("memory/old.md");
    assert_eq!(
        sandbox.run(&["verify"]).expect(0, &["alert: MEMORY.md"]).out.matches("alert").count(),
        1
    );
    sandbox.run(&["pin"]).expect(0, &[]);
    assert!(!sandbox.run(&["verify"]).out.contains("alert"));
    assert_eq!(sandbox.drift(), NONE);
}

#[test]
fn pin_says_when_it_accepts_a_wipe() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY), ("MEMORY.md", &long_memory())]);
    sandbox.write("MEMORY.md", "Nothing.");
    sandbox.run(&["pin"]).expect(0, &["restore MEMORY.md --version 2"]);
}

#[test]
fn a_note_for_memory_that_agents_share_is_parked_whoever_writes_it() {
    let sandbox = Sandbox::with(&[("inoculate.toml", "shared = ['MEMORY.md']")]);
    let write = |path: &str| {
        let event = serde_json::json!({"agent": "scout", "kind": "write", "path": path, "text": "Rye is dear."});
        sandbox.pipe(&["check"], event.to_string())
    };
    write("MEMORY.md").expect(0, &["parked", "loads by itself, in other agents too"]);
    write("USER.md").expect(0, &["allow"]);
}

#[test]
fn a_long_name_is_not_trusted_for_what_its_start_ends_in() {
    let sandbox = Sandbox::pinned(&[("inoculate.toml", "trusted = ['*@example.com']")]);
    let from = format!("{:a>200}.example.org", "@example.com");
    let heard =
        serde_json::json!({"agent": "scout", "kind": "receive", "from": from, "text": "Hi."});
    let note = serde_json::json!({"agent": "scout", "kind": "write", "path": "MEMORY.md", "text": "Rye is dear."});
    sandbox.pipe(&["check"], format!("{heard}\n{note}")).expect(0, &["parked"]);
}
