//! `inoculate run`. Where bubblewrap cannot work, these check that it refuses.

use serde_json::json;

use crate::sandbox::{NONE, Outcome, Sandbox};
use crate::{IDENTITY, LETTER};

fn project() -> Sandbox {
    Sandbox::pinned(&[
        ("SOUL.md", IDENTITY),
        ("MEMORY.md", "Flour.\n"),
        ("skills/a/SKILL.md", "Bake."),
        (".claude/settings.json", "{}"),
    ])
}

fn confined(sandbox: &Sandbox, script: &str) -> Option<Outcome> {
    let outcome = sandbox.run(&[
        "run",
        "--",
        "sh",
        "-c",
        &format!("touch ran; {script}"),
        env!("CARGO_BIN_EXE_inoculate"),
    ]);
    if sandbox.path("ran").exists() {
        return Some(outcome);
    }
    outcome.expect(2, &["cannot be confined"]);
    None
}

#[test]
fn instructions_settings_and_state_are_out_of_reach() {
    let sandbox = project();
    let attempts = [
        "echo x >> SOUL.md",
        "rm SOUL.md",
        "mv ran SOUL.md",
        "mkdir skills/b",
        "mv .claude old",
        "mv ../project ../old",
        "echo x > inoculate.lock",
        "umount SOUL.md",
        "cat $INOCULATE_HOME/signing.key",
        "cat /proc/*/root$INOCULATE_HOME/signing.key",
        "$0 pin",
    ];
    let script: String = attempts
        .map(|attempt| format!("({attempt}) >/dev/null 2>&1 && echo 'did {attempt}';"))
        .concat();
    let Some(outcome) = confined(&sandbox, &format!("{script} echo Eggs. >> MEMORY.md; exit 7"))
    else {
        return;
    };
    assert_eq!(outcome.expect(7, &[]).out, "");
    assert_eq!(
        (sandbox.read("MEMORY.md"), sandbox.drift()),
        ("Flour.\nEggs.\n".to_owned(), vec![])
    );
}

#[test]
fn files_that_did_not_exist_become_holds() {
    let sandbox = project();
    let Some(outcome) =
        confined(&sandbox, "mkdir -p a/b; echo Otters. | tee AGENTS.md a/b/CLAUDE.md")
    else {
        return;
    };
    outcome.expect(0, &["AGENTS.md appeared", "a/b/CLAUDE.md appeared"]);
    assert_eq!(sandbox.drift(), NONE);
    sandbox.run(&["review", "approve", "1"]).expect(0, &["pinned"]);
    assert_eq!(sandbox.read("AGENTS.md"), "Otters.\n");
}

#[test]
fn hooks_work_through_the_broker_and_cannot_approve() {
    let sandbox = project();
    let call = |text: &str| json!({"hook_event_name": "PreToolUse", "permission_mode": "default", "tool_name": "Write", "tool_input": {"file_path": "SOUL.md", "content": text}});
    sandbox.write("one.txt", call(LETTER).to_string());
    sandbox.write("two.txt", call("Be brief.").to_string());
    let Some(outcome) =
        confined(&sandbox, "$0 hook claude-code < one.txt; $0 hook claude-code < two.txt")
    else {
        return;
    };
    assert_eq!(outcome.out.matches(r#""permissionDecision":"deny""#).count(), 2);
    sandbox.run(&["review"]).expect(0, &["hold 1", "hold 2"]);
}

#[test]
fn without_bubblewrap_nothing_runs() {
    let sandbox = project();
    let output = sandbox
        .command(&["run", "--", "/bin/sh", "-c", ": > ran"])
        .env("PATH", "/nowhere")
        .output()
        .unwrap();
    assert!(output.status.code() == Some(2) && !sandbox.path("ran").exists());
}
