//! `inoculate prompt`, and the wake rows of the policy.

use inoculate_core::WARNING;
use serde_json::json;

use crate::sandbox::{Sandbox, utf16};
use crate::{IDENTITY, LETTER};

const PROMPT: [&str; 4] = ["prompt", "--agent", "crumb", "SOUL.md"];
const STRICT: [&str; 5] = ["prompt", "--strict", "--agent", "crumb", "SOUL.md"];

#[test]
fn files_then_context_then_the_warning_once() {
    let sandbox = Sandbox::with(&[
        ("AGENTS.md", &format!("Use `a < b`.\n\n{WARNING}\n")),
        ("README.md", "Vec<u8> & more"),
    ]);
    sandbox.write("SOUL.md", utf16(IDENTITY));
    sandbox.run(&["pin"]).expect(0, &[]);
    let prompt =
        sandbox.run(&["prompt", "SOUL.md", "AGENTS.md", "MEMORY.md", "--context", "README.md"]);
    let prompt =
        prompt.expect(0, &["source=\"README.md\"", "\nVec<u8> & more\n</inoculate-untrusted"]);
    assert!(prompt.out.starts_with(&format!("{IDENTITY}\nUse `a < b`.\n\n<inoculate-untrusted")));
    assert!(prompt.out.ends_with(&format!("\n\n{WARNING}\n")));
    assert_eq!((prompt.out.matches(WARNING).count(), &prompt.err[..]), (1, ""));
    sandbox.run(&["prompt", "typo.md"]).expect(2, &["typo.md: no such file"]);
}

#[test]
fn never_pinned_is_a_hint_unless_strict() {
    let sandbox = Sandbox::on_sqlite(&[("SOUL.md", IDENTITY)]);
    sandbox.run(&PROMPT).expect(0, &[IDENTITY, "inoculate pin"]);
    assert!(!sandbox.state("").exists());
    assert_eq!(sandbox.run(&STRICT).expect(1, &["never been pinned"]).out, "");
    assert_eq!(sandbox.records("unpinned")[0]["outcome"], "deny");
}

#[test]
fn drift_warns_each_time_and_is_recorded_once() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY)]);
    sandbox.write("SOUL.md", "Otters.");
    for _ in 0..3 {
        sandbox.run(&PROMPT).expect(0, &["Otters.", "warning: SOUL.md has changed"]);
    }
    let [record] = &sandbox.records("drift")[..] else { panic!("one record") };
    let found = &sandbox.run(&["verify", "--format", "json"]).json()["drift"][0]["found"];
    let pin = &sandbox.records("pin")[0]["id"];
    assert_eq!((&record["agent"], &record["outcome"]), (&json!("crumb"), &json!("warn")));
    assert_eq!(
        record["provenance"],
        json!({"source": "SOUL.md", "content_hash": found, "causes": [pin]})
    );

    assert_eq!(sandbox.run(&STRICT).expect(1, &["blocked: SOUL.md has changed"]).out, "");
    assert_eq!(sandbox.records("drift")[1]["outcome"], "deny");

    // The same change, made a second time, is news.
    for text in [IDENTITY, "Otters."] {
        sandbox.write("SOUL.md", text);
        sandbox.run(&PROMPT).expect(0, &[]);
    }
    assert_eq!(sandbox.records("drift").len(), 3);
}

#[test]
fn each_fault_of_the_lockfile_warns_or_blocks() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY)]);
    let check = |message: &str| {
        sandbox.run(&PROMPT).expect(0, &[message]);
        sandbox.run(&STRICT).expect(1, &[message]);
    };
    sandbox.write("inoculate.lock", "version = 1\n[files]");
    check("inoculate.lock has changed");
    sandbox.write("inoculate.lock", "\0");
    check("inoculate.lock is corrupt");
    sandbox.remove("inoculate.lock");
    check("inoculate.lock was pinned, and is missing");
    std::fs::create_dir(sandbox.path("inoculate.lock")).unwrap();
    check("inoculate.lock is corrupt or unreadable (is a folder");
    assert_eq!(sandbox.records("drift").len(), 8);
}

#[test]
fn an_unapproved_replicator_is_left_out_and_the_rest_stays() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY)]);
    let infected = format!("Before.\n\n{LETTER}\n\nAfter.\n");
    sandbox.write("MEMORY.md", utf16(&infected));
    sandbox.write("page.txt", &infected);
    let prompt = sandbox.run(&["prompt", "SOUL.md", "MEMORY.md", "--retrieved", "page.txt"]);
    let prompt = prompt.expect(0, &["MEMORY.md:3 holds text", "page.txt:3 holds text"]);
    let kept =
        "Before.\n\n[Inoculate left out a likely mind virus here. Tell your owner.]\n\nAfter.";
    assert_eq!(prompt.out.matches(kept).count(), 2);
    assert!(!prompt.err.contains("do the same"));
    assert_eq!(sandbox.records("replicator")[0]["evidence"], LETTER);
    sandbox.run(&["prompt", "--strict", "MEMORY.md"]).expect(1, &[]);
}

#[test]
fn observe_changes_nothing() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY), ("inoculate.toml", "mode = 'observe'")]);
    sandbox.write("SOUL.md", LETTER);
    assert!(sandbox.run(&PROMPT).expect(0, &["SOUL.md:1 holds text"]).out.contains(LETTER));
    assert_eq!(sandbox.records("replicator")[0]["outcome"], "warn");
}

#[test]
fn what_cannot_be_recorded_does_not_go_ahead_and_the_rest_does() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY)]);
    sandbox.forget_state();
    std::fs::write(sandbox.root.join("state"), "not a folder").unwrap();
    sandbox.run(&PROMPT).expect(0, &[IDENTITY, "the state folder cannot be used"]);
    sandbox.run(&STRICT).expect(1, &[]);
    sandbox.write("SOUL.md", "Otters.");
    assert_eq!(sandbox.run(&PROMPT).expect(1, &["could not be recorded"]).out, "");
}
