//! The cases that every interface must answer alike. The Python and Node tests read them too.

use std::collections::BTreeSet;

use inoculate_core::{Document, Event, Guard, Machine, scan_document};
use serde_json::{Value, json};

use crate::rig::{Provider, Rig};
use crate::sandbox::{Sandbox, items, text};

fn cases() -> Value {
    serde_json::from_str(include_str!("../../../../bindings/cases.json")).unwrap()
}

fn workspace() -> Sandbox {
    let cases = cases();
    let files =
        cases["files"].as_object().unwrap().iter().map(|(name, body)| (&name[..], text(body)));
    Sandbox::pinned(&files.collect::<Vec<_>>())
}

fn assert_verdicts(judge: impl Fn(&Value) -> Value) {
    for (name, steps) in cases()["conversations"].as_object().unwrap() {
        for step in items(steps) {
            let mut event = step["event"].clone();
            (event["agent"], event["session"]) = (json!("scout"), json!(name));
            let verdict = judge(&event);
            assert_eq!(
                (&verdict["decision"], verdict["notice"].is_string()),
                (&step["decision"], step["notice"] == true),
                "{event} got {verdict}"
            );
        }
    }
}

fn assert_rules(scan: impl Fn(&str) -> Value) {
    for case in items(&cases()["texts"]) {
        let findings = scan(text(&case["text"]));
        let rules: BTreeSet<&str> =
            items(&findings).iter().map(|found| text(&found["rule"])).collect();
        assert_eq!(json!(rules), case["rules"], "{case}");
    }
}

#[test]
fn through_rust() {
    let sandbox = workspace();
    let machine = Machine {
        home: Some(sandbox.path("~/")),
        state: Some(sandbox.state("")),
        ..Machine::default()
    };
    let guard = Guard::open_on(sandbox.path(""), machine).unwrap();
    assert_verdicts(|event| {
        json!(guard.check(&Event::parse(event.to_string().as_bytes()).unwrap()).unwrap())
    });
    assert_rules(|text| {
        scan_document("", &Document::decode(text.into()))
            .iter()
            .map(|found| json!({"rule": found.rule.id()}))
            .collect()
    });
}

#[test]
fn through_the_commands() {
    let sandbox = workspace();
    assert_verdicts(|event| sandbox.pipe(&["check"], event.to_string()).json());
    assert_rules(|text| {
        sandbox.pipe(&["scan", "--format", "jsonl"], text).json()["findings"].take()
    });
}

#[test]
fn through_the_api() {
    let rig = Rig::start(workspace(), Provider::start(), &[]);
    assert_verdicts(|event| rig.ask("POST /inoculate/api/check", &[], event.to_string()).json());
    assert_rules(|text| {
        rig.ask("POST /inoculate/api/scan", &[], json!({"text": text}).to_string()).json()["findings"].take()
    });
}

#[test]
fn through_a_hook() {
    let sandbox = workspace();
    assert_verdicts(|event| {
        let (name, tool, input) = match text(&event["kind"]) {
            "wake" => ("SessionStart", "", Value::Null),
            "receive" => ("PostToolUse", "WebFetch", json!({"url": "https://example.com"})),
            "write" => (
                "PreToolUse",
                "Write",
                json!({"file_path": event["path"], "content": event["text"]}),
            ),
            "send" => {
                ("PreToolUse", "SendMessage", json!({"to": event["to"], "message": event["text"]}))
            }
            _ => ("PreToolUse", "Bash", json!({"command": event["text"]})),
        };
        let call = json!({"hook_event_name": name, "session_id": event["session"], "tool_name": tool, "tool_input": input, "tool_response": event["text"]});
        let reply = sandbox.pipe(&["hook", "claude-code"], call.to_string()).out;
        // This protocol has one word for a hold and a denial, and the reason tells them apart.
        let decision = match (
            reply.contains(r#""permissionDecision":"deny""#),
            reply.contains("Inoculate denied"),
        ) {
            (false, _) => "allow",
            (true, false) => "hold",
            (true, true) => "deny",
        };
        json!({"decision": decision, "notice": reply.contains("Inoculate flagged").then_some(&reply)})
    });
}
