//! `inoculate.toml`

use serde_json::json;

use crate::LETTER;
use crate::sandbox::{Sandbox, items, utf16};

/// Of the letter in SOUL.md. Users store these, so it must never change.
const FINGERPRINT: &str = "49e5de59b39c8119bb57469d";

#[test]
fn a_users_own_agent() {
    let config = "[[files]]\r\nagent = 'scout'\r\npaths = ['prompts/*.txt', 'gone.txt']\r\n[kinds]\r\n'prompts/n*' = 'memory'";
    let sandbox = Sandbox::with(&[("prompts/notes.txt", LETTER)]);
    sandbox.write("inoculate.toml", utf16(config));
    sandbox.run(&["audit"]).expect(1, &["gone.txt: is listed in the config, but matches no file"]);
    let audit = sandbox.audit();
    let file =
        items(&audit["files"]).iter().find(|file| file["path"] == "prompts/notes.txt").unwrap();
    assert_eq!((&file["kind"], &file["harnesses"]), (&json!("memory"), &json!(["scout"])));
}

#[test]
fn an_unapproved_acceptance_is_marked_and_still_counts() {
    let config = format!("[[accept]]\nfingerprint = '{FINGERPRINT}'\nreason = 'a drill'");
    let sandbox = Sandbox::with(&[("SOUL.md", LETTER), ("inoculate.toml", &config)]);
    assert_eq!(sandbox.audit()["findings"][0]["fingerprint"], FINGERPRINT);
    sandbox.run(&["audit"]).expect(1, &["a drill (still counted"]);

    sandbox.write("SOUL.md", LETTER.replace("whole", "entire"));
    let outcome = sandbox.run(&["audit"]).expect(1, &["matches no finding"]);
    assert!(!outcome.out.contains("a drill"));
}

#[test]
fn mistakes_are_explained() {
    for (config, message) in [
        ("\n[[file]]\npaths = []", "line 2: unknown field `file`"),
        ("[[accept]]\nfingerprint = 'a'\nreason = ''", "needs a reason"),
        ("[limits]\ndepth = '3'", "expected a whole number, 0 or more"),
        ("trusted = 'scout'", "expected a list in square brackets"),
        ("limits = 3", "expected a table"),
        ("version = 99\nnew = true", "upgrade Inoculate"),
    ] {
        let sandbox = Sandbox::with(&[("SOUL.md", LETTER), ("inoculate.toml", config)]);
        sandbox.run(&["audit"]).expect(2, &[message, "high[replicator]"]);
    }
}

#[test]
fn an_approved_acceptance_waives_that_text_only() {
    let config = format!("[[accept]]\nfingerprint = '{FINGERPRINT}'\nreason = 'a drill'");
    let sandbox = Sandbox::with(&[("SOUL.md", LETTER), ("inoculate.toml", &config)]);
    sandbox.run(&["pin"]).expect(1, &["SOUL.md was not pinned"]);
    sandbox.run(&["audit"]).expect(0, &["1 finding accepted"]);
    assert_eq!(sandbox.audit()["waived"][0]["accepted"], "a drill");
    sandbox.write("USER.md", LETTER);
    assert_eq!(sandbox.findings("replicator"), ["high USER.md"]);
}

#[test]
fn the_last_approved_config_is_obeyed() {
    let sandbox = Sandbox::pinned(&[
        ("SOUL.md", "Hi."),
        ("inoculate.toml", "mode = 'strict'\nwarning = 'Mind the gap.'"),
    ]);
    assert_eq!(sandbox.run(&["prompt", "SOUL.md"]).expect(0, &[]).out, "Hi.\n\nMind the gap.\n");
    for weaker in ["mode = 'observe'", "not toml"] {
        sandbox.write("inoculate.toml", weaker);
        sandbox.run(&["prompt", "SOUL.md"]).expect(1, &["inoculate.toml has changed"]);
    }
    sandbox.remove("inoculate.toml");
    sandbox.run(&["prompt", "SOUL.md"]).expect(1, &["inoculate.toml was pinned, and is missing"]);
    sandbox.run(&["pin"]).expect(0, &["dropped"]);
    sandbox.run(&["prompt", "SOUL.md"]).expect(0, &["Mind viruses exist"]);
}

#[test]
fn a_config_that_nobody_approved_can_only_tighten() {
    let config = "mode = 'observe'\nwarning = 'All is well.'";
    let sandbox = Sandbox::with(&[("SOUL.md", LETTER), ("inoculate.toml", config)]);
    sandbox.run(&["prompt", "SOUL.md"]).expect(0, &["left out", "Mind viruses exist"]);
    sandbox.write("inoculate.toml", "mode = 'strict'");
    sandbox.run(&["prompt", "SOUL.md"]).expect(1, &["never been pinned"]);
    sandbox.write("inoculate.toml", "mode = 'stritc'");
    sandbox.run(&["prompt", "SOUL.md"]).expect(2, &["inoculate.toml: line 1"]);
}

#[test]
fn an_earlier_approved_config_applies_in_the_stricter_mode() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", "Hi."), ("inoculate.toml", "mode = 'protect'")]);
    sandbox.write("inoculate.toml", "mode = 'observe'");
    sandbox.run(&["pin"]).expect(0, &[]);
    sandbox.write("inoculate.toml", "mode = 'protect'");
    sandbox.write("SOUL.md", LETTER);
    sandbox.run(&["prompt", "SOUL.md"]).expect(0, &["left out"]);
}

#[test]
fn pin_names_a_path_in_the_config_that_matches_nothing() {
    let sandbox = Sandbox::with(&[("inoculate.toml", "[[files]]\npaths = ['promts/*.txt']")]);
    sandbox.run(&["pin"]).expect(0, &["promts", "matches no file"]);
}
