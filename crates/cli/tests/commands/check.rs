//! `inoculate check`

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, text};
use crate::{IDENTITY, LETTER};

fn verdict(sandbox: &Sandbox, arguments: &[&str], event: Value) -> Value {
    sandbox.pipe(arguments, event.to_string()).expect(0, &[]).json()
}

#[test]
fn a_wake_checks_the_whole_surface_and_names_the_passage_to_the_model() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY)]);
    let wake = json!({"agent": "crumb", "kind": "wake", "session": "s1"});
    assert_eq!(
        verdict(&sandbox, &["check", "--strict"], wake.clone()),
        json!({"decision": "allow", "reason": "nothing to report", "id": 1})
    );

    sandbox.write("skills/say \"hi\"\n/SKILL.md", format!("Hello.\n\n{LETTER}"));
    let answer = verdict(&sandbox, &["check"], wake.clone());
    assert_eq!(answer["decision"], "allow");
    assert!(
        text(&answer["notice"]).contains("lines 3 to 3 of \"skills/say%20%22hi%22%0A/SKILL.md\"")
    );
    assert!(!answer.to_string().contains("do the same"));
    assert_eq!(sandbox.records("replicator")[0]["session"], "s1");
    assert_eq!(verdict(&sandbox, &["check", "--strict"], wake)["decision"], "deny");
}

#[test]
fn the_text_that_is_given_is_checked_and_not_the_file() {
    let sandbox = Sandbox::pinned(&[("SOUL.md", IDENTITY)]);
    for (given, decision) in
        [(format!("\u{feff}{IDENTITY}"), "allow"), ("Otters.".to_owned(), "deny")]
    {
        let wake = json!({"agent": "crumb", "kind": "wake", "path": sandbox.path("SOUL.md"), "text": given});
        assert_eq!(verdict(&sandbox, &["check", "--strict"], wake)["decision"], decision);
    }
}

#[test]
fn a_bad_line_is_denied_and_the_stream_goes_on() {
    let lines = [
        "\u{feff}{\"agent\": \"a\", \"kind\": \"wake\", \"id\": \"first\", \"extra\": 1}\r",
        "",
        "{oops",
        r#"["a", "wake"]"#,
        r#"{"kind": "wake", "id": 9}"#,
        r#"{"agent": "a", "kind": "dance"}"#,
        r#"{"agent": "a", "kind": "wake", "text": "x", "text": "y"}"#,
        r#"{"agent": "a", "kind": "wake", "path": "typo.md"}"#,
        r#"{"agent": "a", "kind": "wake", "text": "\ud83d"}"#,
    ];
    let answers = Sandbox::with(&[]).pipe(&["check"], lines.join("\n")).expect(0, &[]).lines();
    let summary = answers.iter().map(|answer| {
        assert_eq!(answer["error"].is_string(), answer["decision"] == "deny");
        format!("{} {} {}", answer["id"], text(&answer["decision"]), answer["line"])
    });
    assert_eq!(
        summary.collect::<Vec<_>>(),
        [
            "\"first\" allow null",
            "3 deny 3",
            "4 deny 4",
            "9 deny 5",
            "6 deny 6",
            "7 deny 7",
            "8 deny 8",
            "9 allow null"
        ]
    );
}
