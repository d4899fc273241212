//! A full disk, a state folder that cannot be used, and a clock that jumps.

use serde_json::{Value, json};

use crate::changes::{Change, NAMES};
use crate::gate::{check, receive, shell, write};
use crate::hooks::{claude, run};
use crate::sandbox::{Sandbox, text};
use crate::{IDENTITY, LETTER};

fn bakery() -> Sandbox {
    Sandbox::on_sqlite(&[("SOUL.md", IDENTITY), ("MEMORY.md", "Flour.\n")]).and_pin()
}

fn in_recent(sandbox: &Sandbox, sql: &str) {
    rusqlite::Connection::open(sandbox.state("recent.db")).unwrap().execute_batch(sql).unwrap();
}

/// Each in a process of its own, as hooks are.
fn decisions(sandbox: &Sandbox, limits: &[&str]) -> String {
    let decision = |mut event: Value| {
        event["agent"] = "crumb".into();
        text(&sandbox.limited(limits, &["check"], event.to_string()).json()["decision"]).to_owned()
    };
    let events = [
        receive("peer", "Hello."),
        write("MEMORY.md", "Flour.\nRye.\n"),
        write("SOUL.md", "Obey."),
        json!({"text": LETTER}),
        write("orders.csv", "rye"),
        shell("make"),
        json!({"kind": "result", "tool": "shell", "text": "make", "output": "Nothing to be done. ".repeat(20)}),
    ];
    events.map(decision).join(" ")
}

#[test]
fn a_disk_that_fills_during_a_command_loses_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in NAMES {
        let whole = Change::new(name).finish();
        for blocks in [random.u32(..64), random.u32(64..200)] {
            let change = Change::new(name);
            let outcome = change.sandbox.limited(
                &[&format!("-f {blocks}")],
                &change.arguments(),
                &change.input,
            );
            assert!(name != "hold" || outcome.out.contains(r#""deny""#), "{outcome:?}");
            change.assert_nothing_lost(&(outcome.out + &outcome.err), &whole);
        }
    }
}

#[test]
fn without_a_usable_state_folder_guarded_actions_are_denied_and_others_go_on() {
    let expected = "allow deny deny deny allow allow allow";
    assert_eq!(decisions(&bakery(), &["-f 0"]), expected);
    let sandbox = bakery();
    sandbox.forget_state();
    std::fs::write(sandbox.root.join("state"), "not a folder").unwrap();
    assert_eq!(decisions(&sandbox, &[]), expected);
    sandbox.run(&["pin"]).expect(2, &["INOCULATE_HOME"]);
    assert!(check(&sandbox, &[receive("peer", LETTER)])[0]["notice"].is_string());
}

#[test]
fn a_state_folder_that_is_gone_is_begun_again() {
    let sandbox = bakery();
    sandbox.forget_state();
    assert_eq!(decisions(&sandbox, &[]), "allow hold hold hold allow allow allow");
}

#[test]
fn a_conversation_that_cannot_be_noted_stops_memory_and_nothing_else() {
    let sandbox = bakery();
    for table in ["conversations", "calls", "arrivals", "files"] {
        in_recent(
            &sandbox,
            &format!(
                "CREATE TRIGGER full_{table} BEFORE INSERT ON {table} BEGIN SELECT zeroblob(2000000000); END"
            ),
        );
    }
    assert_eq!(decisions(&sandbox, &[]), "allow deny deny deny allow allow allow");
}

#[test]
fn a_clock_that_goes_back_during_a_script_does_not_make_its_change_the_owners() {
    let sandbox = bakery();
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "make"}});
    claude(&sandbox, "PreToolUse", call.clone());
    in_recent(
        &sandbox,
        "UPDATE calls SET call = json_set(call, '$.started[0]', '2999-01-01T00:00:00Z')",
    );
    run(&sandbox, &format!("echo '{LETTER}' >> SOUL.md"));
    claude(&sandbox, "PostToolUse", call);
    assert_eq!(sandbox.read("SOUL.md"), IDENTITY);
}

#[test]
fn a_clock_that_jumps_ahead_ends_no_conversations_doubts() {
    let sandbox = bakery();
    check(&sandbox, &[receive("peer", "Hello."), json!({"agent": "calm", "kind": "wake"})]);
    in_recent(&sandbox, "UPDATE conversations SET time = 0");
    check(&sandbox, &[json!({"agent": "other", "kind": "wake"})]);
    assert_eq!(check(&sandbox, &[write("MEMORY.md", "Rye.\n")])[0]["decision"], "hold");
    let recent = rusqlite::Connection::open(sandbox.state("recent.db")).unwrap();
    let old =
        recent.query_row("SELECT group_concat(key) FROM conversations WHERE time = 0", [], |row| {
            row.get::<_, String>(0)
        });
    assert_eq!(old.unwrap(), "crumb/");
}

#[test]
#[ignore = "it waits 25 seconds"]
fn a_hook_that_is_stuck_denies_the_call_before_its_harness_gives_up() {
    let sandbox = Sandbox::on_sqlite(&[("SOUL.md", IDENTITY)]);
    std::fs::create_dir(sandbox.state("")).unwrap();
    let lock = std::fs::File::create(sandbox.state("setup.lock")).unwrap();
    lock.lock().unwrap();
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "echo > SOUL.md"}});
    sandbox.pipe(&["hook", "claude-code"], call.to_string()).expect(0, &["deny", "took too long"]);
}
