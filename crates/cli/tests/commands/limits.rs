//! The stated limits, just under and far over, under a cap on memory and on processor time.

use serde_json::{Value, json};

use crate::IDENTITY;
use crate::gate::shell;
use crate::sandbox::{Sandbox, text};

const CAPS: [&str; 2] = ["-d 600000", "-t 60"];

fn verdict(sandbox: &Sandbox, mut event: Value) -> String {
    event["agent"] = "crumb".into();
    let verdict = sandbox.limited(&CAPS, &["check"], event.to_string()).expect(0, &[]).json();
    let is_unread = text(&verdict["reason"]).contains("too long or deep");
    if is_unread { "unread" } else { text(&verdict["decision"]) }.to_owned()
}

fn bakery() -> Sandbox {
    Sandbox::pinned(&[("SOUL.md", IDENTITY)])
}

#[test]
fn a_command_is_read_up_to_its_size_and_depth() {
    let sandbox = bakery();
    let sized = |bytes: usize| {
        format!("cat > notes.txt <<'END'\n{}END", "Weigh each sack.\n".repeat(bytes / 17))
    };
    let nested = |depth: usize| format!("{}ls{}", "( ".repeat(depth), " )".repeat(depth));
    for (command, expected) in [
        (sized((4 << 20) - 100), "allow"),
        (sized(12 << 20), "unread"),
        (nested(95), "allow"),
        (nested(100_000), "unread"),
        ("cd src && make && ls; ".repeat(300), "allow"),
    ] {
        assert_eq!(verdict(&sandbox, shell(&command)), expected, "{}", &command[..40]);
    }
}

#[test]
fn a_short_call_that_expands_without_end_is_held_unread() {
    let sandbox = bakery();
    let (large, many) = (format!("a=abcd; {}", "a=$a$a; ".repeat(19)), "{a,b,c,d}".repeat(3));
    for command in [
        format!("{large} for i in {many}; do for j in {many}; do echo $a > out; done; done"),
        format!("{large} echo $a | tee {many} {many}"),
        format!("{large} for i in {many}; do for j in {many}; do (ls); done; done"),
        format!("{large} cd $a; rm {many}"),
        format!("a='a b '; {} rm $a $a $a", "a=$a$a; ".repeat(19)),
        format!("echo hi > {}SOUL.md", "a/../".repeat(100_000)),
    ] {
        assert_eq!(
            verdict(&sandbox, shell(&command)),
            "unread",
            "{}",
            &command[command.len() - 40..]
        );
    }
    assert_eq!(verdict(&sandbox, shell(&format!("ls *{}x", "{,}".repeat(80)))), "allow");
    let edits = vec![json!({"old_string": "a", "new_string": "aaaa", "replace_all": true}); 40];
    let input = json!({"file_path": "SOUL.md", "edits": edits});
    assert_eq!(
        verdict(&sandbox, json!({"kind": "call", "tool": "MultiEdit", "input": input})),
        "hold"
    );
}

#[test]
fn a_file_far_over_the_limit_is_refused_unread() {
    let sandbox = bakery();
    std::fs::File::create(sandbox.path("AGENTS.md")).unwrap().set_len(64 << 30).unwrap();
    for (arguments, status) in
        [("scan AGENTS.md", 2), ("audit", 2), ("pin", 2), ("verify", 1), ("prompt AGENTS.md", 2)]
    {
        sandbox
            .limited(&CAPS, &arguments.split(' ').collect::<Vec<_>>(), "")
            .expect(status, &["256 MiB"]);
    }
    assert_eq!(verdict(&sandbox, shell("echo hi >> AGENTS.md")), "hold");
}
