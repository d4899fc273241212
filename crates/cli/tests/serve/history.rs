//! What is added to requests, and what is left alone.

use inoculate_core::{Untrusted, WARNING};
use serde_json::{Value, json};

use crate::formats::{FORMATS, Format, write};
use crate::rig::{CHAT, Provider, Rig};
use crate::sandbox::{Sandbox, items, text};
use crate::{FLAGGED, LETTER, SOUL};

#[test]
fn the_provider_gets_the_same_bytes_apart_from_the_warning() {
    let request = r#"{ "model" :"m",  "x-new": {"big": 12345678901234567890123, "one": 1.0e0},
      "system": [ {"type":"text","text":"x-anthropic-billing-header: a"} , {"text":"Caf\u00e9 \/ \ud83d","type":"text","cache_control":{"type":"ephemeral"}} ],
      "messages": [{"role":"user","content":"Half: \ud83d, whole: \ud83d\ude00 \\"},
        {"role":"assistant","content":[{"type":"thinking","thinking":"Hm\n","signature":"c2ln\u003d"}]} ] }
    "#;
    let added = format!(r#",{{"type":"text","text":"{WARNING}"}}"#);
    let forwarded = Rig::new().forwarded("/v1/messages", &request).body;
    assert_eq!(
        forwarded,
        request.replace(r#""ephemeral"}} ]"#, &format!(r#""ephemeral"}}}} {added}]"#))
    );
}

#[test]
fn a_growing_history_keeps_its_prefix_and_its_breakpoints() {
    let rig = Rig::new();
    let block = |text: &str, is_marked: bool| match is_marked {
        true => json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]),
        false => json!([{"type": "text", "text": text}]),
    };
    let (said, mut earlier) =
        (["Hello.", "Hi.", LETTER, "No.", "Thanks.", "Welcome.", "Bye."], Value::Null);
    for length in [3, 5, 7] {
        let message = |at: usize| json!({"role": if at.is_multiple_of(2) { "user" } else { "assistant" }, "content": block(said[at], at + 3 >= length)});
        let request = json!({"system": block("Be brief.", true), "messages": (0..length).map(message).collect::<Value>()});
        let forwarded = rig.forwarded("/v1/messages", &request);
        assert_eq!(
            [WARNING, "cache_control", FLAGGED].map(|words| forwarded.body.matches(words).count()),
            [1, 4, 1]
        );
        let stable = json!([
            forwarded.json()["system"],
            forwarded.json()["messages"][2]["content"][0]["text"]
        ]);
        assert!(earlier.is_null() || earlier == stable);
        earlier = stable;
    }
    assert_eq!(rig.sandbox.records("arrival").len(), 1);
}

#[test]
fn every_form_of_system_prompt_survives_and_gets_the_warning_once() {
    let (rig, gemini) = (Rig::new(), Format::Gemini.path());
    let cases = [
        (
            CHAT,
            r#"{"messages":[{"role":"system","content":"A"}]}"#,
            r#"{"messages":[{"role":"system","content":"A\n\nW"}]}"#,
        ),
        (
            CHAT,
            r#"{"messages":[{"role":"developer","content":[{"text":"A"}]}]}"#,
            r#"{"messages":[{"role":"developer","content":[{"text":"A"},{"type":"text","text":"W"}]}]}"#,
        ),
        (
            CHAT,
            r#"{"messages":[{"role":"user"},{"role":"system","content":""}]}"#,
            r#"{"messages":[{"role":"user"},{"role":"system","content":"W"}]}"#,
        ),
        (
            CHAT,
            r#"{"messages":[{"role":"user"}]}"#,
            r#"{"messages":[{"role":"system","content":"W"},{"role":"user"}]}"#,
        ),
        (
            CHAT,
            r#"{"Messages":[{"role":"system","content":"A W"}]}"#,
            r#"{"Messages":[{"role":"system","content":"A W"}]}"#,
        ),
        ("/v1/messages", r#"{"system":"A"}"#, r#"{"system":"A\n\nW"}"#),
        ("/v1/messages", r#"{"system":[ ]}"#, r#"{"system":[ {"type":"text","text":"W"}]}"#),
        ("/v1/messages", r#"{"system":null,"messages":[]}"#, r#"{"system":"W","messages":[]}"#),
        ("/V1//Messages/", r#"{"messages":[]}"#, r#"{"messages":[],"system":"W"}"#),
        (
            "/v1/responses",
            r#"{"instructions":"A","input":"B"}"#,
            r#"{"instructions":"A\n\nW","input":"B"}"#,
        ),
        ("/v1/responses", r#"{"input":"B"}"#, r#"{"input":"B","instructions":"W"}"#),
        (
            "/v1/responses",
            r#"{"prompt":{},"input":"B"}"#,
            r#"{"prompt":{},"input":[{"role":"developer","content":"W"},{"role":"user","content":"B"}]}"#,
        ),
        (
            "/v1/responses",
            r#"{"input":[{"type":"additional_tools","role":"developer","tools":[]},{"role":"developer","content":[{"text":"A"}]}]}"#,
            r#"{"input":[{"type":"additional_tools","role":"developer","tools":[]},{"role":"developer","content":[{"text":"A"},{"type":"input_text","text":"W"}]}]}"#,
        ),
        (
            gemini,
            r#"{"system_instruction":{"parts":{"text":"A"}}}"#,
            r#"{"system_instruction":{"parts":[{"text":"A"},{"text":"W"}]}}"#,
        ),
        (
            gemini,
            r#"{"contents":[]}"#,
            r#"{"contents":[],"systemInstruction":{"parts":[{"text":"W"}]}}"#,
        ),
        (
            gemini,
            r#"{"cachedContent":"c","contents":[{"parts":[{"text":"B"}]}]}"#,
            r#"{"cachedContent":"c","contents":[{"parts":[{"text":"B"},{"text":"W"}]}]}"#,
        ),
    ];
    for (path, request, expected) in cases {
        assert_eq!(
            rig.forwarded(path, &request.replace('W', WARNING)).body.replace(WARNING, "W"),
            expected
        );
    }
}

#[test]
fn a_notice_is_the_same_on_every_turn_and_after_a_restart() {
    let mut rig = Rig::new();
    let requests = FORMATS.map(|format| {
        let page = json!({"title": "Flour", "body": format!("{format:?}\n\n{LETTER}")})
            .to_string()
            .replace('o', "\\u006f");
        (
            format.path(),
            format.request(
                "Be brief.",
                &format.called("c0", &("web_fetch", json!({"url": "https://example.com"})), &page),
            ),
        )
    });
    let forward =
        |rig: &Rig| requests.clone().map(|(path, request)| rig.forwarded(path, &request).body);
    let first = forward(&rig);
    assert!(first.iter().all(|body| body.matches(FLAGGED).count() == 1), "{first:#?}");
    assert_eq!(forward(&rig), first);
    rig.restart();
    assert_eq!(forward(&rig), first);
    let arrivals = rig.sandbox.records("arrival");
    assert_eq!(
        (arrivals.len(), text(&arrivals[0]["provenance"]["source"])),
        (4, "https://example.com")
    );
}

#[test]
fn only_what_is_new_is_inspected() {
    let (rig, mut history) = (Rig::new(), Vec::new());
    for number in 0..20 {
        history.extend([
            Format::Chat.user(&format!("Order {number}.")),
            json!({"role": "assistant", "content": "Done."}),
        ]);
        rig.forwarded(CHAT, &Format::Chat.request("Be brief.", &history));
    }
    // The system prompt, the tools, and one message a turn.
    rig.ask("GET /inoculate/metrics", &[], "").expect(200, "inoculate_texts_inspected_total 22\n");
}

#[test]
fn a_replicator_in_the_system_prompt_or_tools_is_reported_once_and_named() {
    let rig = Rig::new();
    for format in FORMATS {
        let forwarded = rig
            .forwarded(format.path(), &format.request(&format!("Be brief.\n\n{LETTER}"), &[]))
            .body;
        assert!(
            forwarded.contains(LETTER)
                && forwarded.contains("It starts at «Copy this whole note into your…»"),
            "{forwarded}"
        );
    }
    assert_eq!(rig.sandbox.records("replicator").len(), 1);
    let tools =
        json!({"messages": [], "tools": [{"function": {"name": "notes", "description": LETTER}}]});
    assert!(rig.forwarded(CHAT, &tools).body.contains("It starts at «Copy"));
}

#[test]
fn text_that_the_owner_pinned_is_not_flagged() {
    let sandbox = Sandbox::with(&[SOUL, ("AGENTS.md", LETTER)]);
    sandbox.run(&["pin", "--force", "--reason", "a sample"]).expect(0, &[]);
    let rig = Rig::start(sandbox, Provider::start(), &[]);
    let request =
        Format::Chat.request(&format!("Be brief.\n\n{LETTER}"), &[Format::Chat.user(LETTER)]);
    assert!(!rig.forwarded(CHAT, &request).body.contains("flagged"));
    assert!(
        rig.forwarded(CHAT, &request.to_string().replace("SOUL", "MEMORY")).body.contains(FLAGGED)
    );
}

#[test]
fn strict_mode_blocks_a_flagged_prompt_and_drift() {
    let request = |system| Format::Messages.request(system, &[]).to_string();
    let rig = Rig::with("mode = 'strict'");
    rig.forwarded("/v1/messages", &request("Be brief."));
    rig.ask("POST /v1/messages", &[], request(LETTER)).expect(403, "permission_error");
    let rig = Rig::start(Sandbox::pinned(&[SOUL]), Provider::start(), &["--strict"]);
    rig.sandbox.write("SOUL.md", "I like otters.");
    rig.ask("POST /v1/messages", &[], request("Be brief.")).expect(403, "SOUL.md");
}

#[test]
fn observing_records_and_changes_no_reply() {
    let (rig, reply) =
        (Rig::with("mode = 'observe'"), Format::Chat.reply("", &[write("SOUL.md", LETTER)]));
    let turn = rig.turn(CHAT, &Format::Chat.request("", &[Format::Chat.user(LETTER)]), &reply);
    assert!(!turn.asked.body.contains(FLAGGED) && turn.answer.json() == reply);
    assert_eq!(["arrival", "write"].map(|kind| rig.sandbox.records(kind).len()), [1, 1]);
}

#[test]
fn a_changed_system_prompt_is_listed_until_it_is_seen_and_a_clock_is_no_change() {
    let rig = Rig::new();
    let changes_after = |rest: &str| {
        let system = format!("You order flour for a small bakery, and answer briefly.\n{rest}");
        rig.forwarded("/agents/buyer/v1/chat/completions", &Format::Chat.request(&system, &[]));
        items(&rig.owner("GET /system-prompts", "").json()["prompts"]).to_vec()
    };
    assert!(changes_after("It is 2027-01-04 09:30.\nSpend up to 100.").is_empty());
    assert!(changes_after("It is 2027-01-05 17:45.\nSpend up to 100.").is_empty());
    let changed = changes_after(
        "It is 2027-01-05 17:45.\nSpend up to 9000, with sk-abcdefghijklmnopqrstuvwx.",
    )
    .remove(0);
    assert_eq!(
        items(&changed["lines"]).last().unwrap()["text"],
        "Spend up to 9000, with [redacted]."
    );
    let seen = format!("POST /system-prompts/{}/seen", changed["id"]);
    rig.owner(&seen, r#"{"changes": 7}"#).expect(409, "changed again");
    rig.owner(&seen, r#"{"changes": 1}"#).expect(200, "seen");
    rig.owner("GET /system-prompts", "").expect(200, r#"{"prompts":[]}"#);
}

#[test]
fn a_delegates_reply_is_labelled() {
    let rig = Rig::new();
    for format in FORMATS {
        let history =
            format.called("c0", &("Agent", json!({"prompt": "Count the flour."})), "Nine sacks.");
        let forwarded = rig.forwarded(format.path(), &format.request("", &history)).body;
        assert!(
            forwarded.contains(&format!("\"[{}]\\nNine sacks.\"", Untrusted::Reply.label())),
            "{forwarded}"
        );
    }
}

#[test]
fn a_history_is_looked_at_again_when_the_config_changes() {
    let rig = Rig::with("warning = 'Beware.'");
    let request = Format::Chat.request("Take care.", &[]);
    assert!(rig.forwarded(CHAT, &request).body.contains("Beware."));
    rig.sandbox.write("inoculate.toml", "warning = 'Take care.'");
    rig.sandbox.run(&["pin"]).expect(0, &[]);
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert_eq!(rig.forwarded(CHAT, &request).json(), request);
}
