//! The HTTP API.

use serde_json::{Value, json};

use crate::formats::{Format, write};
use crate::rig::{CHAT, Rig};
use crate::sandbox::{Sandbox, text};
use crate::{LETTER, SOUL};

fn post(rig: &Rig, path: &str, body: Value) -> crate::http::Message {
    rig.ask(&format!("POST /inoculate/api/{path}"), &[], body.to_string())
}

#[test]
fn check_scan_and_prompt_answer_as_the_commands_do() {
    let (rig, sandbox) = (Rig::new(), Sandbox::pinned(&[SOUL]));
    let events = [
        json!({"agent": "scout", "kind": "wake"}),
        json!({"agent": "scout", "kind": "write", "path": "SOUL.md", "text": "Otters."}),
        json!({"agent": "scout", "kind": "receive", "text": LETTER}),
        json!({"agent": "scout", "kind": "call", "tool": "shell", "text": "inoculate serve token --owner"}),
    ];
    for event in events {
        let mut expected = sandbox.pipe(&["check"], event.to_string()).json();
        expected.as_object_mut().unwrap().shift_remove("id");
        assert_eq!(post(&rig, "check", event).json(), expected);
    }
    let line = json!({"id": 7, "text": LETTER});
    assert_eq!(
        post(&rig, "scan", line.clone()).json(),
        sandbox.pipe(&["scan", "--jsonl", "-", "--format", "jsonl"], line.to_string()).json()
    );
    let prompt =
        post(&rig, "prompt", json!({"agent": "scout", "files": ["SOUL.md", "MEMORY.md"]})).json();
    assert_eq!(
        text(&prompt["text"]),
        sandbox.run(&["prompt", "--agent", "scout", "SOUL.md", "MEMORY.md"]).out
    );
    post(&rig, "prompt", json!({"agent": "scout", "context": [{"kind": "retrieved-context", "source": "db", "text": LETTER}]})).expect(200, "left out");
    post(&rig, "check", json!({"agent": "scout", "kind": "write", "text": ""}))
        .expect(400, "needs a `path`");
    post(&rig, "scan", json!(["text"])).expect(400, "one JSON object");
}

#[test]
fn a_prompt_cannot_be_made_of_other_files() {
    let rig = Rig::new();
    rig.sandbox.write(".env", "KEY=1");
    rig.sandbox.write(".claude/settings.json", "{}");
    #[cfg(unix)]
    std::os::unix::fs::symlink(rig.sandbox.state("owner.token"), rig.sandbox.path("MEMORY.md"))
        .unwrap();
    for path in [".env", ".claude/settings.json", "MEMORY.md", "../../state/owner.token"] {
        post(&rig, "prompt", json!({"agent": "scout", "files": [path]}))
            .expect(403, "is not instructions or memory");
    }
}

#[test]
fn the_owner_reviews_holds_without_seeing_live_text_unasked() {
    let rig = Rig::new();
    rig.turn(
        CHAT,
        &"{}",
        &Format::Chat.reply(
            "",
            &[write("SOUL.md", LETTER), ("send_message", json!({"to": "baker", "text": LETTER}))],
        ),
    );
    for path in ["holds", "holds/1", "holds/2", "ledger", "alerts", "strains?html=true", "surface"]
    {
        assert!(
            !rig.owner(&format!("GET /{path}"), "").expect(200, "").body.contains(LETTER),
            "{path}"
        );
    }
    rig.owner("GET /holds/1?reveal=true", "").expect(200, LETTER);
    rig.owner("POST /holds/1/approve", "").expect(409, "high finding");
    rig.owner("POST /holds/1/reject", "").expect(200, "rejected");
    rig.owner("POST /holds/2/approve", "").expect(200, "permitted");
    rig.turn(
        CHAT,
        &"{}",
        &Format::Chat.reply("", &[("send_message", json!({"to": "baker", "text": LETTER}))]),
    )
    .answer
    .expect(200, LETTER);
    rig.owner("POST /holds/1/approve", r#"{"force_reason": "a sample"}"#)
        .expect(200, r#""pinned":1"#);
    assert_eq!((rig.sandbox.read("SOUL.md"), rig.sandbox.drift().len()), (LETTER.to_owned(), 0));
    rig.owner("GET /holds/9", "").expect(404, "no such hold");
    rig.ask("GET /inoculate/metrics", &[], "")
        .expect(200, "inoculate_calls_total{decision=\"hold\"} 2\n");
}

#[test]
fn drift_and_an_altered_ledger_are_shown() {
    let rig = Rig::new();
    rig.sandbox.write("SOUL.md", "I like otters.\n");
    rig.owner("GET /workspaces", "").expect(200, r#""path":"SOUL.md","change":"changed""#);
    rig.owner("GET /surface", "")
        .expect(200, r#"{"sign":"+","text":"I like otters.","flagged":null}"#);
    rig.owner("GET /surface?workspace=%2Fetc", "").expect(404, "no such workspace");
    rig.owner("GET /ledger/verification", "").expect(200, r#""intact":true"#);
    rig.sandbox.tamper("UPDATE records SET body = replace(body, 'pin', 'nip')");
    rig.owner("GET /ledger/verification", "").expect(200, r#""intact":false"#);
}
