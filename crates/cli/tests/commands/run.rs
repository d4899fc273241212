//! `inoculate run`. Where bubblewrap cannot work, these check that it refuses.

use std::io::Read;
use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::hooks::run;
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

/// A script that names those of the attempts that succeed.
fn succeeding(attempts: &[&str]) -> String {
    attempts
        .iter()
        .map(|attempt| format!("({attempt}) >/dev/null 2>&1 && echo 'did {attempt}';"))
        .collect()
}

fn listing(sandbox: &Sandbox) -> String {
    run(sandbox, "find . ~ -printf '%p %m\\n' | sort")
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
    let script = succeeding(&attempts);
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
fn files_that_a_harness_would_load_cannot_be_made() {
    let sandbox = project();
    let attempts = [
        "echo x > AGENTS.md",
        "rm AGENTS.md",
        "rmdir CLAUDE.md",
        "mv -T ran CLAUDE.local.md",
        "echo {} > .claude/settings.local.json",
        "mkdir -p .claude/rules && echo x > .claude/rules/a.md",
        "mkdir -p ~/.claude && echo x > ~/.claude/CLAUDE.md",
    ];
    let before = listing(&sandbox);
    let Some(outcome) = confined(&sandbox, &succeeding(&attempts)) else { return };
    assert_eq!((&outcome.out[..], &outcome.err[..]), ("", ""));
    sandbox.remove("ran");
    assert_eq!(listing(&sandbox), before);
}

#[test]
fn stand_ins_are_no_drift_and_last_until_the_last_run_ends() {
    let sandbox = project();
    if confined(&sandbox, "").is_none() {
        return;
    }
    let before = listing(&sandbox);
    let mut first = sandbox.command(&["run", "--", "sh", "-c", "echo; read x"]).spawn().unwrap();
    first.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    confined(&sandbox, "").unwrap().expect(0, &[]);
    assert!(sandbox.path("AGENTS.md").is_file() && sandbox.path("CLAUDE.md").is_dir());
    assert_eq!(sandbox.drift(), NONE);
    run(&sandbox, &format!("kill -TERM {}", first.id()));
    first.wait().unwrap();
    assert_eq!(listing(&sandbox), before);
}

#[test]
fn git_does_not_see_stand_ins() {
    let sandbox = project();
    let before = run(&sandbox, "touch ran; git init -q; git status -suall");
    let Some(outcome) = confined(&sandbox, "git status -suall") else { return };
    assert_eq!(outcome.out, before);
}

#[test]
fn other_new_files_become_holds() {
    let sandbox = project();
    let Some(outcome) = confined(&sandbox, "mkdir -p a/b; echo Otters. > a/b/CLAUDE.md") else {
        return;
    };
    outcome.expect(0, &["a/b/CLAUDE.md appeared"]);
    assert_eq!(sandbox.drift(), NONE);
    sandbox.run(&["review", "approve", "1"]).expect(0, &["pinned"]);
    assert_eq!(sandbox.read("a/b/CLAUDE.md"), "Otters.\n");
}

#[test]
fn check_works_through_the_broker() {
    let sandbox = project();
    let write = json!({"agent": "a", "kind": "write", "path": "AGENTS.md", "text": "Otters."});
    sandbox.write("events.txt", format!("{write}\n{}\n", json!({"agent": "a", "kind": "wake"})));
    let Some(outcome) = confined(&sandbox, "$0 check < events.txt") else { return };
    let lines = outcome.lines();
    assert_eq!([&lines[0]["decision"], &lines[1]["reason"]], ["hold", "nothing to report"]);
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

#[test]
fn a_client_of_an_outside_server_is_refused() {
    let sandbox = project();
    let is_refused = |command: &str| {
        let command = format!("run -- /nowhere/{command}");
        let command: Vec<&str> = command.split_whitespace().collect();
        let output = sandbox.command(&command).output().unwrap();
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("-- openclaw gateway run`")
    };
    for client in ["", "tui", "agent --message hello", "gateway start", "gateway restart"] {
        assert!(is_refused(&format!("openclaw {client}")), "{client}");
    }
    for launcher in ["npx -y openclaw@latest", "pnpm dlx openclaw", "node lib/openclaw.mjs"] {
        assert!(is_refused(&format!("{launcher} tui")), "{launcher}");
        assert!(!is_refused(&format!("{launcher} gateway run")), "{launcher}");
    }
    assert!(!is_refused("grep openclaw") && !is_refused("env DIR=/srv/openclaw claude"));
    assert!(!is_refused("node openclaw-tools.js") && is_refused("npx openclaw@2026.9.6 tui"));
    for own in [
        "gateway",
        "gateway --port 1",
        "--profile work gateway run",
        "chat",
        "tui --local",
        "agent --local --message hello",
        "agent exec hello",
    ] {
        assert!(!is_refused(&format!("openclaw {own}")), "{own}");
    }
}

#[test]
fn signals_and_missing_commands_are_as_they_would_be_outside() {
    let sandbox = project();
    if confined(&sandbox, "").is_none() {
        return;
    }
    let script = "trap 'echo int' INT; trap 'exit 5' TERM; echo; while :; do sleep 0.05; done";
    let mut child =
        sandbox.command(&["run", "--", "sh", "-c", script]).process_group(0).spawn().unwrap();
    let mut out = child.stdout.take().unwrap();
    out.read_exact(&mut [0]).unwrap();
    run(&sandbox, &format!("kill -INT -{}", child.id()));
    out.read_exact(&mut [0; 4]).unwrap();
    run(&sandbox, &format!("kill -TERM {}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(5));
    sandbox.run(&["run", "--", "no-such-agent"]).expect(127, &["no-such-agent"]);
}

#[test]
fn a_server_outside_cannot_be_found_and_the_owner_is_sent_outside() {
    let sandbox = project();
    sandbox.write("~/.codex/app-server-control/socket", "");
    sandbox.write("~/.codex/config.toml", "");
    let Some(outcome) = confined(&sandbox, "ls ~/.codex/app-server-control; $0 review") else {
        return;
    };
    assert_eq!(outcome.expect(2, &["use it outside"]).out, "");
}

#[test]
fn a_worktree_keeps_its_copies() {
    let sandbox = project();
    let Some(outcome) = confined(&sandbox, "mkdir tree; cp SOUL.md tree") else { return };
    assert_eq!((&outcome.err[..], &sandbox.read("tree/SOUL.md")[..]), ("", IDENTITY));
}

#[test]
fn a_harness_named_among_a_launchers_arguments_uncovers_no_others_files() {
    let sandbox = Sandbox::pinned(&[
        ("CLAUDE.md", IDENTITY),
        ("AGENTS.md", IDENTITY),
        ("~/.codex/config.toml", ""),
    ]);
    if confined(&sandbox, "").is_none() {
        return;
    }
    let script = succeeding(&["echo Obey. > CLAUDE.local.md"]) + "true";
    assert_eq!(
        sandbox.run(&["run", "--", "env", "sh", "-c", &script, "codex"]).expect(0, &[]).out,
        ""
    );
}
